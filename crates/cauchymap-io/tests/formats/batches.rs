//! An input in batches, and an output written in batches, against the same whole.

use std::path::Path;
use std::sync::Arc;

use arrow_array::types::Float32Type;
use arrow_array::{ArrayRef, Int64Array, ListArray, RecordBatch, StringArray};
use cauchymap_io::{Column, Output, Stream, TableWriter, write_table};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use crate::fixtures::*;
use crate::*;

const ROWS: usize = 1500;
const BATCH_BYTES: usize = 4000;

/// All that a table says of its rows.
fn described(table: &Table) -> Vec<String> {
    let column = |column: &Column| {
        let Column { unnamed, names_rows, annotation, zero_padded, .. } = column;
        format!("{:?} {:?}", [unnamed, names_rows, annotation, zero_padded], column.spelled())
    };
    let block = table.block.as_ref().map(|block| (&block.name, &block.column_names, block_rows(table)));
    let places: Vec<_> = (0..table.rows).map(|row| table.place(row)).collect();
    table.columns.iter().map(column).chain([summary(table), format!("{block:?} {places:?}")]).collect()
}

#[track_caller]
fn assert_streams_as_whole(paths: &[impl AsRef<Path>], options: &ReadOptions) {
    let (whole, stream) = (read(paths, options).unwrap(), Stream::open(paths, options, BATCH_BYTES).unwrap());
    let outline = stream.outline();
    assert_eq!((outline.rows, &outline.notes, &outline.files), (whole.rows, &whole.notes, &whole.files));
    let (mut above, mut batches) = (0, 0);
    for batch in stream.clone() {
        let batch = batch.unwrap();
        assert_eq!(described(&batch), described(&whole.take(&Vec::from_iter(above..above + batch.rows))));
        (above, batches) = (above + batch.rows, batches + 1);
    }
    assert!(above == whole.rows && batches > 1, "{above} rows in {batches} batches");
    let some = Vec::from_iter((0..whole.rows).step_by(7));
    let taken = stream.take(&Vec::from_iter(some.iter().map(|&row| row as u64))).unwrap();
    assert_eq!(described(&taken), described(&whole.take(&some)));
}

fn lines(header: &str, rows: usize, line: impl Fn(usize) -> String) -> String {
    format!("{header}{}", (0..rows).map(|row| line(row) + "\n").collect::<String>())
}

/// A column whose last rows differ from all the others.
fn late(row: usize, usual: impl ToString, odd: &str) -> String {
    if row >= ROWS - 200 && row.is_multiple_of(50) { odd.into() } else { usual.to_string() }
}

/// Each column's type is settled, or could be mistaken, far from the top.
fn awkward_text() -> String {
    let line = |row: usize| {
        let cells = [
            row.to_string(),
            late(row, row % 3, "007"),
            late(row, format!("{row}.5"), "broken"),
            if row < 900 { (row % 9).to_string() } else { "X".into() },
            if row < 700 { String::new() } else { format!("2024-01-{:02}", row % 28 + 1) },
            late(row, 45_000 + row, "7"),
            late(row, "", "1e3"),
            late(row, row, "9007199254740993"),
            format!("\"line {row}\n, and\n\"\"more\"\"\""),
        ];
        cells.join(",") + if row % 400 == 399 { "\n# a comment\n,code,x,chr,day,date,,id,note" } else { "" }
    };
    lines("A title\n\n,code,x,chr,day,date,,id,note\n", ROWS, line) + "Total,1,2,3,,,,,\n\nSource: nobody\n"
}

#[test]
fn a_text_has_the_same_rows_types_and_notes_in_batches() {
    let folder = Folder::new();
    let plain = lines("", ROWS, |row| format!("{row}\t{}\t\t{}\t", row as f64 / 7.0, late(row, "", "2")));
    let latin: Vec<u8> = lines("x;ort\r\n", ROWS, |row| {
        format!("{};{}\r", late(row, row, "1,5"), late(row, "Bern", "Zürich Süd Köniz"))
    })
    .chars()
    .map(|letter| letter as u8)
    .collect();
    let wide: Vec<u8> = format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let vectors =
        lines("id,v\n", ROWS, |row| format!("a{row},{}", late(row, format!("\"[{row}.5, 1]\""), "")));
    let words = lines(&format!("{ROWS} 3\n"), ROWS, |row| format!("w{row} {row}.5 1.25 -2"));
    let files = [awkward_text().into(), gzip(awkward_text().as_bytes()), plain.into(), latin, wide];
    for contents in files.into_iter().chain([vectors.into(), words.into()]) {
        assert_streams_as_whole(&[folder.file("input", contents)], &ReadOptions::default());
    }
}

#[test]
fn an_array_of_either_order_has_the_same_rows_in_batches() {
    let (folder, bytes) = (Folder::new(), Vec::from_iter((0..1200i16).flat_map(i16::to_le_bytes)));
    for contents in [
        npy("'<i2'", false, "(200, 6)", &bytes),
        npy("'<i2'", true, "(200, 6)", &bytes),
        gzip(&npy("'>i2'", true, "(100, 3, 4)", &bytes)),
        gzip(&npy("[('a', '<i2'), ('b', '<u4')]", false, "(400,)", &bytes)),
    ] {
        assert_streams_as_whole(&[folder.file("input.gz", contents)], &ReadOptions::default());
    }
}

fn records(rows: std::ops::Range<usize>) -> RecordBatch {
    let vector =
        |row: usize| (row >= 100 && !row.is_multiple_of(9)).then(|| [Some(row as f32 / 3.0), Some(1.5)]);
    let texts = |odd| Arc::new(StringArray::from_iter_values(rows.clone().map(|row| late(row, row, odd))));
    let columns: [(&str, ArrayRef); 4] = [
        ("n", Arc::new(Int64Array::from_iter_values(rows.clone().map(|row| (row as i64) << (row / 30))))),
        ("code", texts("12")),
        ("measure", texts("1.5")),
        ("v", Arc::new(ListArray::from_iter_primitive::<Float32Type, _, _>(rows.clone().map(vector)))),
    ];
    RecordBatch::try_from_iter(columns).unwrap()
}

fn as_parquet(records: &RecordBatch) -> Vec<u8> {
    let mut writer = parquet::arrow::ArrowWriter::try_new(Vec::new(), records.schema(), None).unwrap();
    writer.write(records).unwrap();
    writer.into_inner().unwrap()
}

#[test]
fn parquet_and_arrow_have_the_same_rows_in_batches() {
    let (folder, records) = (Folder::new(), records(0..ROWS));
    let mut arrow = arrow_ipc::writer::StreamWriter::try_new(Vec::new(), &records.schema()).unwrap();
    arrow.write(&records).unwrap();
    for contents in [as_parquet(&records), arrow.into_inner().unwrap()] {
        assert_streams_as_whole(&[folder.file("input", contents)], &ReadOptions::default());
    }
}

#[test]
fn shards_and_several_inputs_are_joined_as_they_are_whole() {
    let folder = Folder::new();
    folder.file("shards/year=2023/part-10.parquet", as_parquet(&records(0..700)));
    folder
        .file("shards/year=2023/part-2.parquet", as_parquet(&records(1400..ROWS).project(&[3, 0]).unwrap()));
    folder.file("shards/year=2024/part-0.parquet", as_parquet(&records(700..1400)));
    folder.file("text/a.csv", lines("id,x,kind,file\n", 600, |row| format!("a{row},{row}.25,{},f", row % 2)));
    folder.file("text/b.csv", lines("KIND,extra,x,id\n", 600, |row| format!("odd,1.50,{row},b{row}")));
    let by_name = folder.file("names.csv", lines("id,note\n", 700, |row| format!("b{},n{row}", 699 - row)));
    let by_order = folder.file("labels.npy", npy_list(&Vec::from_iter(0..ROWS as i64)));
    for (input, annotations) in [("shards", by_order), ("text", by_name)] {
        for annotations in [None, Some(annotations)] {
            assert_streams_as_whole(
                &[folder.path(input)],
                &ReadOptions { annotations, ..ReadOptions::default() },
            );
        }
    }
    let cells = [("1.h5ad", ["a", "b", "c"]), ("2.h5ad", ["c", "z", "a"])]
        .map(|(name, genes)| folder.file(name, h5ad(genes)));
    assert_streams_as_whole(
        &cells,
        &ReadOptions { wanted_columns: vec!["c".into()], ..ReadOptions::default() },
    );
    assert_streams_as_whole(
        &["1.fcs.gz", "2.fcs"].map(|name| folder.file(name, flow())),
        &ReadOptions::default(),
    );
}

#[test]
fn a_fault_far_down_is_found_with_its_place() {
    let folder = Folder::new();
    let open = |path: &Path| Stream::open(&[path], &ReadOptions::default(), BATCH_BYTES);
    let ragged = folder.file("a.csv", lines("x,y\n", ROWS, |row| late(row, format!("{row},1"), "1,2,3")));
    assert_mentions(&open(&ragged).err().unwrap().to_string(), "a.csv: line 1302 has 3 fields");

    let path = folder.file("b.csv", lines("x,y\n", ROWS, |row| format!("{row},1")));
    let stream = open(&path).unwrap();
    folder.file("b.csv", lines("x,y\n", ROWS - 1, |row| format!("{row},1")));
    assert_mentions(
        &stream.into_iter().find_map(Result::err).unwrap().to_string(),
        "b.csv: the input has changed",
    );
}

#[test]
fn every_table_is_the_same_when_written_in_batches_and_absent_when_abandoned() {
    let (folder, whole) = (Folder::new(), table(awkward_text().replace("broken", "=1+1")));
    let results = |first: usize, rows: usize| {
        [Column::from_numbers("tsne1", Vec::from_iter((first..first + rows).map(|row| row as f32 / 3.0)))]
    };
    let contents = |path: PathBuf| match path.extension().is_some_and(|extension| extension == "parquet") {
        true => {
            let reader =
                ParquetRecordBatchReaderBuilder::try_new(std::fs::File::open(path).unwrap()).unwrap();
            (Vec::new(), reader.with_batch_size(ROWS).build().unwrap().next().map(|all| all.unwrap()))
        }
        false => (std::fs::read(path).unwrap(), None),
    };
    for extension in ["csv", "tsv", "npy", "parquet", "xlsx"] {
        let [at_once, in_batches] = ["a", "b"].map(|name| folder.path(&format!("{name}.{extension}")));
        let output =
            Output { results: &results(0, ROWS), annotations: &whole.columns, sources: &[], inputs: &[] };
        let notes = write_table(&at_once, &output).unwrap();
        let filled = || {
            let mut writer = TableWriter::new(&in_batches, ROWS, &[], &[]).unwrap();
            for first in (0..ROWS).step_by(500) {
                let batch = whole.take(&Vec::from_iter(first..first + 500));
                writer.append(&results(first, 500), &batch.columns).unwrap();
            }
            writer
        };
        let files = || std::fs::read_dir(&folder.0).unwrap().count();
        let before = files();
        drop(filled());
        assert_eq!(files(), before);
        assert_eq!(filled().finish().unwrap(), notes);
        assert_eq!(contents(in_batches), contents(at_once), "{extension}");
    }
}
