//! Files that are cut short, corrupted, or claim impossible sizes.

use cauchymap_io::{ReadOptions, read};

use crate::fixtures::*;
use crate::*;

const MARKET: &str = "%%MatrixMarket matrix coordinate real general\n";

fn binary_files() -> Vec<Vec<u8>> {
    let records = npy("[('x', '<f4'), ('name', '|S2')]", false, "(2,)", &[b'a'; 12]);
    let sparse =
        sparse_npz("csc", [2, 3], [("data", &[1, 2, 3]), ("indices", &[0, 0, 1]), ("indptr", &[0, 1, 1, 3])]);
    let dense = npy("'<u2'", true, "(2, 3, 2)", &[1; 24]);
    let market = format!("{MARKET}2 3 2\n1 1 1\n2 3 5").into();
    vec![
        dense,
        records,
        sparse,
        market,
        flow(),
        gzip(b"a,b\n1,2\n3,4\n"),
        parquet(),
        arrow_file(),
        workbook(),
        tenx(),
        h5ad(["a", "b", "c"]),
    ]
}

#[test]
fn a_file_cut_short_is_an_error() {
    for file in binary_files() {
        for length in (16..file.len()).step_by(file.len() / 40 + 1) {
            assert_mentions(&failure(&file[..length]), "input: ");
        }
    }
}

#[test]
fn impossible_sizes_are_refused_before_any_memory_is_taken() {
    let huge = 4_000_000_000;
    for (file, cause) in [
        (npy("'<f8'", false, "(1000000000000, 784)", &[0; 64]), "more than the file holds"),
        (npy("'<f8'", false, "(4294967296, 4294967296, 2)", &[0; 64]), "more than the file holds"),
        (gzip(&npy("'<f8'", false, "(1000000000000000, 784)", &[0; 64])), "do not fit in memory"),
        (npz(&[("x", npy("'<f8'", false, "(1000000000, 784)", &[0; 64]))]), "more than the file holds"),
        (sparse_npz("coo", [huge, 3], [("data", &[1]), ("row", &[0]), ("col", &[0])]), "past the limit"),
        (sparse_npz("csr", [1, 3], [("data", &[1]), ("indices", &[3]), ("indptr", &[0, 1])]), "do not fit"),
        (format!("{MARKET}{huge} 3 1\n1 1 1\n").into(), "past the limit"),
        (format!("{MARKET}{huge} {huge} 1000000000000\n1 1 1\n").into(), "the file has 1"),
        (format!("{MARKET}2 3 1\n3 1 1\n").into(), "line 3"),
        (fcs("$PAR/1/$TOT/99999999999/$DATATYPE/F/$BYTEORD/1,2,3,4/$P1B/32/", &[0; 8]), "the file holds 2"),
        (fcs("$PAR/99999999999/$TOT/1/$DATATYPE/F/$BYTEORD/1,2,3,4/$P1B/32/", &[0; 8]), "$P2B"),
    ] {
        assert_mentions(&failure(file), cause);
    }
}

fn mutated(file: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    const PIECES: [&str; 18] = [
        ",",
        ";",
        "\t",
        " ",
        "\n",
        "\r",
        "\"",
        "#",
        "-",
        ".",
        "0",
        "9999999999",
        "é",
        "[",
        "]",
        "\\",
        "/",
        "\u{a0}",
    ];
    let mut file = file.to_vec();
    for _ in 0..random.usize(1..6) {
        let at = random.usize(..file.len().max(1));
        let end = file.len().min(at + random.usize(1..12));
        let piece = match random.u8(..6) {
            0 => Vec::new(),
            1 => file[at..end].repeat(2),
            2 => [random.choice(PIECES).unwrap().as_bytes(), &file[at..end]].concat(),
            3 => vec![random.choice([0, 0x7f, 0xff]).unwrap(); end - at],
            _ => std::iter::once(random.u8(..))
                .chain(file[at..end].iter().skip(1).copied())
                .take(end - at)
                .collect(),
        };
        file.splice(at..end, piece);
    }
    file
}

/// `CAUCHYMAP_FUZZ_ROUNDS` makes this a longer search.
#[test]
fn a_corrupted_file_gives_a_sound_table_or_an_error() {
    let rounds = std::env::var("CAUCHYMAP_FUZZ_ROUNDS").map_or(250, |rounds| rounds.parse().unwrap());
    let mut files = binary_files();
    files.extend([
        "Title\n# note\n,G,,\nid,a,b,day\n,m,kg,\n\"x\"\"y\",1.5,(2),2024-01-02\nz,NA,3e4,1 Feb 2020\nTotal,1,2,\n\nSource: x\n".into(),
        "\"a\" \"b\"\n\"1\" 1,5 2\n\"2\" 3,25 4\n".into(),
        "0;1;2\n1;0;3\n2;3;0\n".into(),
        "{\"a\": {\"b\": 1}, \"e\": [0.5, NaN]}\n{\"a\": \"\\u00e9\", \"e\": [1, 2]}\n".into(),
        b"%%MatrixMarket matrix array real symmetric\n2 2\n1\n2\n3\n".into(),
        arrow_stream(),
    ]);
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(rounds));
    for file in files.iter().cycle().take(files.len() * rounds as usize) {
        let options = ReadOptions {
            transpose: random.u8(..5) == 0,
            distances: random.u8(..9) == 0,
            ..ReadOptions::default()
        };
        match read(&[folder.file("input", mutated(file, &mut random))], &options) {
            Err(error) => assert_mentions(&error.to_string(), "input"),
            Ok(table) => {
                assert!(
                    table.rows > 0 && table.columns.iter().all(|column| column.spelled().len() == table.rows)
                );
                assert!(table.block.is_none_or(|block| block.column(block.columns - 1).len() == table.rows));
            }
        }
    }
}
