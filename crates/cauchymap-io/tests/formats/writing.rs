//! The outputs, read back.

use std::io::{self, Write};

use cauchymap_io::{Column, Origin, Output, ReadOptions, read, write_table, write_whole};

use crate::*;

fn write(path: &std::path::Path, table: &Table) -> Result<Vec<String>> {
    let results = [
        Column::from_numbers("tsne1", vec![-0.5f32, f32::NAN]),
        Column::from_numbers("tsne2", vec![2.0f32, 0.25]),
    ];
    write_table(
        path,
        &Output {
            results: &results,
            annotations: &table.columns,
            sources: &table.sources,
            inputs: &table.files,
        },
    )
}

#[test]
fn annotations_come_back_unchanged_from_every_format() {
    let (folder, input) =
        (Folder::new(), table("id,tsne1,n,note\n007,1,9007199254740993,\"a,\"\"b\"\"\nc\"\n010,2,1,NA\n"));
    for name in ["map.csv", "map.TSV", "map.parquet", "map.xlsx"] {
        assert_eq!(write(&folder.path(name), &input).unwrap(), [""; 0]);
        let back = read(&[folder.path(name)], &ReadOptions::default()).unwrap();
        assert_mentions(&summary(&back), "tsne1=-0.5,NaN tsne2=2,0.25 id");
        assert_mentions(&summary(&back), "tsne1_input=1,2");
        for (before, after) in input.columns.iter().zip(&back.columns[2..]) {
            assert_eq!(before.spelled(), after.spelled(), "{name}");
        }
    }
    write(&folder.path("map.npy"), &input).unwrap();
    assert_eq!(
        block_rows(&read(&[folder.path("map.npy")], &ReadOptions::default()).unwrap()),
        "-0.5,2;NaN,0.25"
    );
}

#[test]
fn formulas_stay_text_and_harmless_signs_are_left_alone() {
    let (folder, input) = (Folder::new(), table("=a,b,c,n\n=1+1,-/-,@SUM(A1),-3\n\" +cmd|x\",+/+,-2+3,4\n"));
    assert_mentions(&write(&folder.path("map.csv"), &input).unwrap()[0], "5 cells");
    let expected = "tsne1,tsne2,'=a,b,c,n\n-0.5,2,'=1+1,-/-,'@SUM(A1),-3\n,0.25,\"' +cmd|x\",+/+,'-2+3,4\n";
    assert_eq!(std::fs::read_to_string(folder.path("map.csv")).unwrap(), expected);
    write(&folder.path("map.xlsx"), &input).unwrap();
    assert_mentions(
        &summary(&read(&[folder.path("map.xlsx")], &ReadOptions::default()).unwrap()),
        "=a:=1+1, +cmd|x",
    );
}

#[test]
fn fcs_output_adds_channels_on_a_linear_scale() {
    let folder = Folder::new();
    let input = read(&[folder.file("in.fcs", fixtures::flow())], &ReadOptions::default()).unwrap();
    write(&folder.path("map.fcs"), &input).unwrap();
    let back = read(&[folder.path("map.fcs")], &ReadOptions::default()).unwrap();
    assert_eq!(summary(&back), "FL1=10,100 SSC=65536,7 tsne1=-0.5,NaN tsne2=2,0.25");
    let Origin::Cytometry(acquisitions) = &back.origin else { panic!("{:?}", back.origin) };
    let channels = &acquisitions[0].channels;
    assert_eq!((channels[0].stain.as_str(), channels[0].decades, channels[1].gain), ("CD4/8", 0.0, 2.0));
    assert!(acquisitions[0].spillover.is_some());
}

#[test]
fn an_input_is_never_overwritten_under_any_name() {
    let (folder, text) = (Folder::new(), "a,b\n1,2\n3,4\n");
    let input = read(&[folder.file("sub/in.csv", text)], &ReadOptions::default()).unwrap();
    std::fs::hard_link(folder.path("sub/in.csv"), folder.path("link.csv")).unwrap();
    for name in ["sub/../sub/in.csv", "link.csv"] {
        assert_mentions(&write(&folder.path(name), &input).unwrap_err().to_string(), "never overwritten");
        assert_eq!(std::fs::read_to_string(folder.path(name)).unwrap(), text);
    }
}

#[test]
fn a_failed_write_keeps_the_old_file_and_leaves_nothing() {
    let folder = Folder::new();
    let path = folder.file("map.csv", "old");
    let full =
        write_whole(&path, |out| out.write_all(&[0; 1 << 20]).and(Err(io::ErrorKind::StorageFull.into())));
    assert_mentions(&full.unwrap_err().to_string(), "map.csv");
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "old");
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 1);
}
