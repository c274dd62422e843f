//! The formats other than delimited text.

use cauchymap_io::{Floats, Origin, ReadOptions, read};

use crate::fixtures::*;
use crate::*;

fn named(block: &str) -> ReadOptions {
    ReadOptions { block: Some(block.into()), ..ReadOptions::default() }
}

#[test]
fn npy_of_every_type_and_order_gives_the_same_rows() {
    let values = [1u8, 0, 2, 0, 0, 3];
    let bytes = |convert: fn(u8) -> Vec<u8>| values.into_iter().flat_map(convert).collect::<Vec<_>>();
    for file in [
        npy("'|u1'", false, "(2, 3)", &values),
        npy("'|u1'", true, "(2L, 3L)", &[1, 0, 0, 0, 2, 3]),
        npy("'>i2'", false, "(2, 3)", &bytes(|v| i16::from(v).to_be_bytes().into())),
        npy("'<f2'", false, "(2, 3)", &bytes(|v| half::f16::from(v).to_le_bytes().into())),
        npy("'>f4'", false, "(2, 1, 3)", &bytes(|v| f32::from(v).to_be_bytes().into())),
        gzip(&npy("'<f8'", false, "(2, 3)", &bytes(|v| f64::from(v).to_le_bytes().into()))),
    ] {
        assert_eq!(block_rows(&table(file)), MATRIX);
    }
    let images = npy("'|i1'", true, "(2, 2, 2)", &[0, 4, 2, 6, 1, 5, 3, 255]);
    assert_eq!(block_rows(&table(images)), "0,1,2,3;4,5,6,-1");
    let records = npy("[('x', '|u1'), ('name', '<U1')]", false, "(2,)", b"\x05a\0\0\0\x06b\0\0\0");
    assert_eq!(summary(&table(records)), "x=5,6 name:a,b");
    assert_mentions(&failure(npy("'|O'", false, "(2,)", b"..")), "pickled");
}

#[test]
fn double_precision_is_kept_where_it_matters() {
    let bytes: Vec<_> = [1.0f64, 1e6 + 1e-6].iter().flat_map(|value| value.to_le_bytes()).collect();
    assert_eq!(
        table(npy("'<f8'", false, "(2,)", &bytes)).block.unwrap().values,
        Floats::F64(vec![1.0, 1e6 + 1e-6])
    );
}

#[test]
fn sparse_forms_give_the_same_rows() {
    for file in [
        sparse_npz(
            "csr",
            [2, 3],
            [("data", &[1, 1, 1, 3]), ("indices", &[2, 0, 2, 2]), ("indptr", &[0, 3, 4])],
        ),
        sparse_npz("csc", [2, 3], [("data", &[1, 2, 3]), ("indices", &[0, 0, 1]), ("indptr", &[0, 1, 1, 3])]),
        sparse_npz("coo", [2, 3], [("data", &[3, 2, 1]), ("row", &[1, 0, 0]), ("col", &[2, 2, 0])]),
        "%%MatrixMarket matrix coordinate real general\n% c\n2 3 3\n2 3 3.0\n1 1 1\n1 3 2e0".into(),
        "%%MatrixMarket matrix array integer general\r\n2 3\r\n1\r\n0\r\n0\r\n0\r\n2\r\n3\r\n".into(),
    ] {
        let turned = read_with(&file, &ReadOptions { transpose: true, ..ReadOptions::default() }).unwrap();
        assert_eq!(block_rows(&turned), "1,0;0,0;2,3");
        assert_eq!(block_rows(&table(&file)), MATRIX);
        assert_eq!(table(&file).block.unwrap().into_matrix().unwrap().columns(), 3);
    }
    let triangle = "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n";
    assert_eq!(block_rows(&table(triangle)), "1,1;1,0");
}

#[test]
fn npz_gives_its_largest_array_with_the_lists_that_fit_it() {
    let file = npz(&[
        ("small", npy("'|u1'", false, "(2, 2)", &[9; 4])),
        ("x", npy("'|u1'", false, "(2, 3)", &[1, 0, 2, 0, 0, 3])),
        ("y", npy_list(&[7, 8])),
    ]);
    assert_eq!((block_rows(&table(&file)), summary(&table(&file))), (MATRIX.into(), "y=7,8".into()));
    assert_eq!(block_rows(&read_with(&file, &named("small")).unwrap()), "9,9;9,9");
    assert_mentions(&read_with(&file, &named("z")).unwrap_err().to_string(), "`small`, `x`");
}

#[test]
fn parquet_and_arrow_give_the_longest_list_as_vectors() {
    for file in [parquet(), gzip(&parquet()), arrow_file(), arrow_stream()] {
        let read = table(&file);
        assert_eq!(block_rows(&read), format!("NaN,NaN,NaN;{MATRIX}"));
        assert_mentions(&summary(&read), "kind:a,,a day@1970-01-01,1970-01-02,1971-01-01 box:[1, 2]");
        assert_eq!(read.columns[0].spelled().iter().collect::<Vec<_>>(), ["1152921504606846977", "", "3"]);
        assert_eq!(read_with(&file, &named("box")).unwrap().block.unwrap().columns, 2);
    }
}

#[test]
fn json_records_and_vectors_spelled_as_text() {
    for file in [
        "{\"m\": {\"id\": \"a\"}, \"e\": [1, 0, 2], \"x\": NaN}\n\n{\"x\": 2, \"e\": [0, 0, 3], \"m\": {\"id\": \"NaN b\"}}",
        "[{\"m.id\": \"a\", \"e\": [1, 0, 2]},\n {\"m.id\": \"NaN b\", \"e\": [0, 0, 3], \"x\": 2}]",
        "m.id,e,x\na,\"[1, 0, 2]\",\nNaN b,[0. 0. 3.],2\n",
    ] {
        assert_eq!(
            (block_rows(&table(file)), summary(&table(file))),
            (MATRIX.into(), "m.id:a,NaN b x=NaN,2".into())
        );
    }
    assert_eq!(block_rows(&table("// vectors\n[1, 0, 2]\n[0, 0, 3],\n")), MATRIX);
    assert_mentions(&failure("{\"x\": 1}\n{\"x\": \n"), "line 2");
    assert_mentions(
        &failure("{\"e\": [0.5, 1]}\n{\"e\": [0.5, 1]}\n{\"e\": [1, 2, 3]}\n"),
        "row 3 has 3 numbers",
    );
    assert_mentions(
        &failure("a,e\n1,[0.1 0.2 0.3 ... 0.7 0.8 0.9]\n2,[0.1 0.2 0.3 ... 0.7 0.8 0.9]\n"),
        "shortened",
    );
}

#[test]
fn a_workbook_gives_its_sheet_of_data() {
    let read = table(workbook());
    assert_eq!(summary(&read), "code=7,10 x=1.5,-2 day@2024-02-03,2024-02-05");
    assert_eq!(read.columns[0].spelled().get(0), "007");
    assert_mentions(&read.place(1), "line 6");
    let sheet = |name: &str| {
        read_with(workbook(), &ReadOptions { sheet: Some(name.into()), ..ReadOptions::default() })
    };
    assert_eq!(summary(&sheet("1").unwrap()), "about:a survey");
    assert_mentions(&sheet("nope").unwrap_err().to_string(), "`Cover`, `Data`");
}

#[test]
fn tenx_as_a_folder_and_as_hdf5_agree() {
    let folder = Folder::new();
    folder.file(
        "s_matrix.mtx.gz",
        gzip(b"%%MatrixMarket matrix coordinate integer general\n3 2 3\n3 1 2\n1 1 1\n3 2 3\n"),
    );
    folder.file("s_barcodes.tsv", "AA\nCC\n");
    folder.file(
        "s_features.tsv.gz",
        gzip(b"e1\tg1\tGene Expression\ne2\tg2\tGene Expression\ne3\tg3\tAntibody Capture\n"),
    );
    let (from_folder, from_hdf5) =
        (read(&[folder.path("")], &ReadOptions::default()).unwrap(), table(tenx()));
    assert_eq!((&from_folder.block, &from_folder.origin), (&from_hdf5.block, &Origin::SingleCell));
    assert_eq!((block_rows(&from_hdf5), summary(&from_hdf5)), (MATRIX.into(), "barcode:AA,CC".into()));
    assert_eq!(from_folder.files.len(), 3);
}

#[test]
fn h5ad_gives_its_components_unless_another_matrix_is_named() {
    let file = h5ad(["g1", "g2", "g3"]);
    let read = read_with(&file, &ReadOptions { wanted_columns: vec!["G3".into()], ..ReadOptions::default() })
        .unwrap();
    assert_eq!(block_rows(&read), "0.5,1;1.5,2");
    assert_eq!(summary(&read), "barcode:AA,CC type:,B cell old:20,10 age=4,NaN g3=2,3");
    assert_eq!(block_rows(&read_with(&file, &named("X")).unwrap()), MATRIX);
}

#[test]
fn fcs_gives_stored_values_and_what_is_needed_to_scale_them() {
    let read = table(flow());
    assert_eq!(summary(&read), "FL1=256,512 SSC=65536,7");
    let Origin::Cytometry(acquisitions) = &read.origin else { panic!("{:?}", read.origin) };
    let [first, second] = &acquisitions[0].channels[..] else { panic!("not two channels") };
    assert_eq!((first.stain.as_str(), first.decades, first.offset, second.gain), ("CD4/8", 4.0, 1.0, 2.0));
    assert_eq!(acquisitions[0].keywords["$CYT"], "Bench");
    assert_eq!(acquisitions[0].spillover.as_ref().unwrap().channels, ["FL1", "SSC"]);
}

#[test]
fn projector_metadata_is_taken_line_by_line() {
    let folder = Folder::new();
    let vectors = folder.file("vectors.tsv", "1\t0\t2\n0\t0\t3\n0.5\t0\t0\n");
    folder.file("metadata.tsv", "#\n\n\"a, b\n");
    for path in [vectors, folder.path("")] {
        let read = read(&[path], &ReadOptions::default()).unwrap();
        assert_eq!((summary(&read).as_str(), read.block.unwrap().vectors), ("label:#,,\"a, b", true));
    }
}

#[test]
fn an_open_document_sheet_is_read_unless_it_has_a_password() {
    assert_eq!(summary(&table(ods(""))), "name:a,b x=1.5,2");
    assert_mentions(&failure(ods("<manifest:encryption-data/>")), "protected by a password");
}
