//! Reading and writing files. Every fixture is made here.

mod batches;
mod binary;
mod damage;
mod fixtures;
mod several;
mod text;
mod writing;

use std::path::PathBuf;

use cauchymap_io::{Cells, ReadOptions, Result, Table, read};

/// A temporary folder of files.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn file(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }
}

fn read_with(contents: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Table> {
    read(&[Folder::new().file("input", contents)], options)
}

fn table(contents: impl AsRef<[u8]>) -> Table {
    read_with(contents, &ReadOptions::default()).unwrap()
}

fn failure(contents: impl AsRef<[u8]>) -> String {
    read_with(contents, &ReadOptions::default()).unwrap_err().to_string()
}

#[track_caller]
fn assert_mentions(message: &str, part: &str) {
    assert!(message.contains(part), "{message:?} lacks {part:?}");
}

/// The columns as `x=1,2.5 name:a,b day@2020-01-01`, for numbers, text and dates.
fn summary(table: &Table) -> String {
    let columns = table.columns.iter().map(|column| {
        let (kind, values): (_, Vec<_>) = match &column.cells {
            Cells::Numbers(values) => ('=', values.iter().map(|value| value.to_string()).collect()),
            Cells::Text(texts) => (':', texts.iter().map(String::from).collect()),
            Cells::Dates(texts) => ('@', texts.iter().map(String::from).collect()),
        };
        format!("{}{kind}{}", column.name, values.join(","))
    });
    columns.collect::<Vec<_>>().join(" ")
}

/// The block's rows as `1,2;3,4`.
fn block_rows(table: &Table) -> String {
    let block = table.block.as_ref().unwrap();
    let columns: Vec<_> = (0..block.columns).map(|at| block.column(at)).collect();
    let row = |row: usize| columns.iter().map(|column| column[row].to_string()).collect::<Vec<_>>().join(",");
    (0..block.rows).map(row).collect::<Vec<_>>().join(";")
}
