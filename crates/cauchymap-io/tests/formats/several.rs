//! Several inputs, annotations from a second file, and tables of distances.

use cauchymap_io::{Block, Column, Origin, ReadOptions, read};

use crate::*;

#[test]
fn inputs_are_joined_by_column_name() {
    let folder = Folder::new();
    let paths = [
        folder.file("a.csv", "id,x,y\n007,1.50,2\n008,3.25,4\n"),
        folder.file("b.csv", "Y;x;id;z\n\n6;5,5;k9;1\n"),
    ];
    let joined = read(&paths, &ReadOptions::default()).unwrap();
    assert_eq!(summary(&joined), "id:007,008,k9 x=1.5,3.25,5.5 y=2,4,6 z=NaN,NaN,1 file:a.csv,a.csv,b.csv");
    assert_eq!(joined.columns[1].spelled().iter().collect::<Vec<_>>(), ["1.50", "3.25", "5,5"]);
    assert_eq!(
        joined.columns.iter().map(|column| column.annotation).collect::<Vec<_>>(),
        [false, false, false, true, true]
    );
    assert_mentions(&joined.place(2), "line 3 of ");
    let apart = [paths[0].clone(), folder.file("c.csv", "p,q\n1,2\n")];
    assert_mentions(&read(&apart, &ReadOptions::default()).unwrap_err().to_string(), "same columns");
}

#[test]
fn cells_are_joined_by_gene_and_not_by_their_own_components() {
    let folder = Folder::new();
    let paths = [
        folder.file("a.h5ad", fixtures::h5ad(["g1", "g2", "g3"])),
        folder.file("b.h5ad", fixtures::h5ad(["g3", "g9", "g1"])),
    ];
    let joined = read(&paths, &ReadOptions::default()).unwrap();
    assert_eq!(block_rows(&joined), "1,2;0,3;2,1;3,0");
    assert_eq!(joined.block.unwrap().column_names, ["g1", "g3"]);
}

#[test]
fn a_folder_of_shards_is_one_table() {
    let folder = Folder::new();
    for name in ["set=10/part.parquet", "set=9%20a/part.parquet", "_SUCCESS"] {
        folder.file(name, fixtures::parquet());
    }
    let shards = read(&[folder.path("")], &ReadOptions::default()).unwrap();
    assert!(summary(&shards).ends_with("set:9 a,9 a,9 a,10,10,10"));
    assert_eq!(shards.block.unwrap().rows, 6);
}

#[test]
fn annotations_match_by_identifier_or_by_order() {
    let folder = Folder::new();
    let annotated = |input: &[u8], annotations: &[u8]| {
        let options =
            ReadOptions { annotations: Some(folder.file("notes", annotations)), ..ReadOptions::default() };
        read_with(input, &options).map_or_else(|error| error.to_string(), |table| summary(&table))
    };
    let named = b"cell,x\np,1\nq,2\nr,3\n";
    assert_eq!(annotated(named, b"kind,id\nB,r\nT,p\nT,z\n"), "cell:p,q,r x=1,2,3 kind:T,,B");
    assert_eq!(annotated(named, b"r,B\nq,NK\np,T\n"), "cell:p,q,r x=1,2,3 label:T,NK,B");
    let numbers = fixtures::npy_list(&[1, 2, 3]);
    assert_eq!(annotated(&numbers, b"cat\ndog\nsea lion\n"), "label:cat,dog,sea lion");
    assert_eq!(annotated(&numbers, b"pet\ncat\ndog\ncat\n"), "pet:cat,dog,cat");
    assert_eq!(annotated(&numbers, &fixtures::npy_list(&[7, 8, 7])), "label=7,8,7");
    assert_mentions(&annotated(&numbers, b"1\n2\n"), "2 rows for the input's 3");
}

#[test]
fn distances_are_square_or_a_triangle() {
    let options = ReadOptions { distances: true, ..ReadOptions::default() };
    for file in [
        ",a,b,c\na,0,1,12\nb,1,0,11\nc,12,11,0\n",
        ",a,b,c\na,,,\nb,1,,\nc,12,11,\n",
        ",1,2,3\n1,0,1,12\n2,0,0,11\n3,0,0,0\n",
        "0 1 12\n1 0 11\n12 11 0\n",
    ] {
        let read = read_with(file, &options).unwrap();
        assert_eq!(
            (block_rows(&read).as_str(), read.origin),
            ("0,1,12;1,0,11;12,11,0", Origin::Distances),
            "{file}"
        );
    }
    for (file, cause) in
        [("0,5\n7,0\n", "symmetric"), ("1,.5\n.5,1\n", "similarities"), ("0,5,4\n5,0,3\n", "square")]
    {
        assert_mentions(&read_with(file, &options).unwrap_err().to_string(), cause);
    }
}

#[test]
fn columns_are_laid_side_by_side() {
    let column = |at: usize| {
        Column::from_numbers("c", (0..10_000).map(|row| (3 * row + at) as f32).collect::<Vec<_>>())
    };
    let block = Block::from_columns("X", (0..3).map(column).collect());
    assert_eq!(block.values, (0..30_000).map(|value| value as f32).collect::<Vec<_>>().into());
}
