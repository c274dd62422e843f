//! Small files in each binary format. The matrix in most of them is `MATRIX`.

use std::io::{Cursor, Write};
use std::sync::Arc;

use arrow_array::types::{Float32Type, Int8Type};
use arrow_array::{ArrayRef, Date32Array, DictionaryArray, Int64Array, ListArray, RecordBatch};
use hdf5_pure::{AttrValue, FileBuilder, GroupBuilder};
use parquet::file::properties::WriterProperties;

pub const MATRIX: &str = "1,0,2;0,0,3";

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

pub fn npy(descr: &str, fortran: bool, shape: &str, bytes: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), bytes].concat()
}

pub fn npy_list(values: &[i64]) -> Vec<u8> {
    let bytes: Vec<_> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
    npy("'<i8'", false, &format!("({},)", values.len()), &bytes)
}

pub fn npz(arrays: &[(&str, Vec<u8>)]) -> Vec<u8> {
    zipped(arrays, ".npy")
}

/// An OpenDocument sheet of two columns, with what `manifest` says of its contents.
pub fn ods(manifest: &str) -> Vec<u8> {
    let cells = |cells: [&str; 2]| {
        let cell = |text: &str| match text.parse::<f64>() {
            Ok(_) => format!(r#"<table:table-cell office:value-type="float" office:value="{text}"/>"#),
            Err(_) => {
                format!(r#"<table:table-cell office:value-type="string" office:string-value="{text}"/>"#)
            }
        };
        format!("<table:table-row>{}</table:table-row>", cells.map(cell).concat())
    };
    let rows = [["name", "x"], ["a", "1.5"], ["b", "2"]].map(cells).concat();
    let members = [
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet".into()),
        ("META-INF/manifest.xml", format!("<manifest:file-entry>{manifest}</manifest:file-entry>")),
        ("content.xml", format!(r#"<table:table table:name="birds">{rows}</table:table>"#)),
    ];
    zipped(&members.map(|(name, text): (_, String)| (name, text.into_bytes())), "")
}

fn zipped(arrays: &[(&str, Vec<u8>)], suffix: &str) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, array) in arrays {
        archive.start_file(format!("{name}{suffix}"), zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(array).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn sparse_npz(format: &str, shape: [i64; 2], parts: [(&str, &[i64]); 3]) -> Vec<u8> {
    let mut arrays =
        vec![("format", npy("'|S3'", false, "()", format.as_bytes())), ("shape", npy_list(&shape))];
    arrays.extend(parts.map(|(name, values)| (name, npy_list(values))));
    npz(&arrays)
}

/// An FCS file whose keywords are given as `KEY/value/KEY/value/`.
pub fn fcs(keywords: &str, events: &[u8]) -> Vec<u8> {
    let first = 59 + keywords.len();
    let last = first + events.len() - 1;
    [format!("FCS3.0    {:8}{:8}{first:8}{last:8}{:16}/{keywords}", 58, first - 1, "").as_bytes(), events]
        .concat()
}

/// Two events of a 16-bit logarithmic channel, with flag bits set, and a 24-bit linear one.
pub fn flow() -> Vec<u8> {
    let keywords = "$PAR/2/$TOT/2/$MODE/L/$DATATYPE/I/$BYTEORD/4,3,2,1/$P1N/FL1/$P1S/CD4//8/$P1B/16/$P1R/1024/\
                    $P1E/4,0/$P2N/SSC/$P2S//$P2B/24/$P2R/100000/$P2G/2/$cyt/Bench/SPILL/2,FL1,2,1,0.1,0,1/";
    fcs(keywords, &[0x81, 0, 1, 0, 0, 2, 0, 0, 0, 7])
}

fn batch() -> RecordBatch {
    let lists = |rows: [Option<&[f32]>; 3]| {
        let rows = rows.map(|row| row.map(|row| row.iter().copied().map(Some)));
        Arc::new(ListArray::from_iter_primitive::<Float32Type, _, _>(rows)) as ArrayRef
    };
    RecordBatch::try_from_iter([
        ("id", Arc::new(Int64Array::from(vec![Some((1 << 60) + 1), None, Some(3)])) as ArrayRef),
        ("kind", Arc::new([Some("a"), None, Some("a")].into_iter().collect::<DictionaryArray<Int8Type>>())),
        ("day", Arc::new(Date32Array::from(vec![0, 1, 365]))),
        ("box", lists([Some(&[1.0, 2.0]); 3])),
        ("embedding", lists([None, Some(&[1.0, 0.0, 2.0]), Some(&[0.0, 0.0, 3.0])])),
    ])
    .unwrap()
}

pub fn parquet() -> Vec<u8> {
    let (batch, properties) =
        (batch(), WriterProperties::builder().set_max_row_group_row_count(Some(2)).build());
    let mut writer =
        parquet::arrow::ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties)).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

pub fn arrow_file() -> Vec<u8> {
    let mut writer = arrow_ipc::writer::FileWriter::try_new(Vec::new(), &batch().schema()).unwrap();
    writer.write(&batch()).unwrap();
    writer.into_inner().unwrap()
}

pub fn arrow_stream() -> Vec<u8> {
    let mut writer = arrow_ipc::writer::StreamWriter::try_new(Vec::new(), &batch().schema()).unwrap();
    [batch().slice(0, 2), batch().slice(2, 1)].iter().for_each(|part| writer.write(part).unwrap());
    writer.into_inner().unwrap()
}

pub fn workbook() -> Vec<u8> {
    use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
    let mut workbook = Workbook::new();
    workbook.add_worksheet().set_name("Cover").unwrap().write_column(0, 0, ["about", "a survey"]).unwrap();
    let sheet = workbook.add_worksheet().set_name("Data").unwrap();
    sheet.write(0, 1, "A title").unwrap().write_row(2, 1, ["code", "x", "day"]).unwrap();
    for (row, code, x) in [(3, "007", 1.5), (5, "010", -2.0)] {
        let day = ExcelDateTime::from_ymd(2024, 2, row as u8).unwrap();
        sheet.write(row, 1, code).unwrap().write(row, 2, x).unwrap();
        sheet.write_with_format(row, 3, &day, &Format::new().set_num_format("dd/mm/yyyy")).unwrap();
    }
    workbook.save_to_buffer().unwrap()
}

fn add_texts(group: &mut GroupBuilder, name: &str, texts: &[&str]) {
    group.create_dataset(name).with_vlen_strings(texts);
}

/// `MATRIX` in compressed rows, with the columns of a row out of order as 10x writes them.
fn add_counts(group: &mut GroupBuilder) {
    group.create_dataset("data").with_i32_data(&[2, 1, 3]);
    group.create_dataset("indices").with_i64_data(&[2, 0, 2]);
    group.create_dataset("indptr").with_i64_data(&[0, 2, 3]);
}

pub fn tenx() -> Vec<u8> {
    let mut file = FileBuilder::new();
    let mut matrix = file.create_group("matrix");
    add_counts(&mut matrix);
    add_texts(&mut matrix, "barcodes", &["AA", "CC"]);
    matrix.create_dataset("shape").with_i32_data(&[3, 2]);
    let mut features = matrix.create_group("features");
    add_texts(&mut features, "name", &["g1", "g2", "g3"]);
    add_texts(&mut features, "feature_type", &["Gene Expression", "Gene Expression", "Antibody Capture"]);
    matrix.add_group(features.finish());
    file.add_group(matrix.finish());
    file.finish().unwrap()
}

pub fn h5ad(genes: [&str; 3]) -> Vec<u8> {
    let mut file = FileBuilder::new();
    let [mut x, mut obs, mut var, mut obsm] = ["X", "obs", "var", "obsm"].map(|name| file.create_group(name));
    add_counts(&mut x);
    x.set_attr("encoding-type", AttrValue::String("csr_matrix".into()));
    x.set_attr("shape", AttrValue::I64Array(vec![2, 3]));
    add_texts(&mut var, "_index", &genes);
    obsm.create_dataset("X_pca").with_f32_data(&[0.5, 1.0, 1.5, 2.0]).with_shape(&[2, 2]);

    obs.set_attr("column-order", AttrValue::StringArray(["type", "old", "age"].map(String::from).into()));
    add_texts(&mut obs, "_index", &["AA", "CC"]);
    obs.create_dataset("old").with_i8_data(&[1, 0]);
    let [mut kind, mut old, mut age] = ["type", "__categories", "age"].map(|name| obs.create_group(name));
    kind.create_dataset("codes").with_i8_data(&[-1, 0]);
    add_texts(&mut kind, "categories", &["B cell"]);
    old.create_dataset("old").with_i64_data(&[10, 20]);
    age.create_dataset("values").with_i64_data(&[4, 0]);
    age.create_dataset("mask").with_u8_data(&[0, 1]);
    [kind, old, age].into_iter().for_each(|group| obs.add_group(group.finish()));
    [x, obs, var, obsm].into_iter().for_each(|group| file.add_group(group.finish()));
    file.finish().unwrap()
}
