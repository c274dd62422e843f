//! The one table that every format gives.

mod block;
mod column;
mod cytometry;
mod floats;
mod sparse;
mod spelling;
mod take;
mod texts;

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub use block::{Block, Sparsity};
pub use column::{Cells, Column};
pub use cytometry::{Acquisition, Channel, Spillover};
pub use floats::Floats;
pub(crate) use floats::{append, either_precision, room_for};
pub(crate) use sparse::Entries;
pub(crate) use spelling::Spelling;
pub use texts::{Texts, is_missing};

use crate::error::{Result, ensure};

/// Named columns and at most one large block of numbers, all with the same rows.
#[derive(Debug, Clone, Default)]
pub struct Table {
    /// The number of rows.
    pub rows: usize,
    /// The columns in the file's order. Their names differ and none is empty.
    pub columns: Vec<Column>,
    /// The array, count matrix or vector column, where the input has one.
    pub block: Option<Block>,
    /// The names of the blocks that [`crate::ReadOptions::block`] could have chosen instead.
    pub other_blocks: Vec<String>,
    /// What kind of data the format says that this is.
    pub origin: Origin,
    /// The inputs, in row order. Empty for a table built in memory.
    pub sources: Vec<Source>,
    /// Every file that was read, companions included; none of them may be overwritten.
    pub files: Vec<PathBuf>,
    /// How the input was read, a line for each decision.
    pub notes: Vec<String>,
    /// The rows are an even sample of a longer table, in its order; see [`crate::ReadOptions::sampled`].
    pub sampled: bool,
    /// The [`crate::ReadOptions::cancel`] that it was read with, which ends its preparation too.
    pub cancel: Option<Arc<AtomicBool>>,
}

/// What kind of data a table holds, as far as its format tells.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Origin {
    /// Nothing is known.
    #[default]
    Plain,
    /// Cells from an .h5ad file or from 10x. The block is `X`, a layer or an `obsm` key.
    SingleCell,
    /// Events from FCS files, with one acquisition for each of the table's sources.
    Cytometry(Vec<Acquisition>),
    /// The block is a square table of distances, symmetric with a zero diagonal.
    Distances,
}

/// One input, and the rows that it gave.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Source {
    /// The path as the user gave it; `-` is standard input.
    pub path: PathBuf,
    /// Its rows in the table.
    pub rows: Range<usize>,
    /// The line or sheet row of each of its rows, counting from 1; empty where the format has none.
    pub lines: Vec<u32>,
    /// The position in the input of each of its rows, counting from 0; empty where the table has them all.
    pub positions: Vec<usize>,
}

impl Source {
    fn position(&self, row: usize) -> usize {
        self.positions.get(row).copied().unwrap_or(row)
    }
}

impl Table {
    /// A table from columns and a block in memory. Empty and repeated column names are made distinct.
    pub fn new(columns: Vec<Column>, block: Option<Block>) -> Result<Self> {
        let rows = block.as_ref().map(|block| block.rows).or(columns.first().map(Column::len)).unwrap_or(0);
        for column in &columns {
            ensure!(
                column.len() == rows,
                "column `{}` has {} rows and the rest have {rows}; give every column the same rows",
                column.name,
                column.len()
            );
        }
        let mut table = Self { rows, columns, block, ..Self::default() };
        table.make_names_distinct();
        Ok(table)
    }

    /// The position of the column with this name; failing that, of the only one that differs from it in
    /// letter case or surrounding spaces.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name == name).or_else(|| {
            let wanted = name.trim().to_lowercase();
            let mut alike =
                (0..self.columns.len()).filter(|&at| self.columns[at].name.to_lowercase() == wanted);
            alike.next().filter(|_| alike.next().is_none())
        })
    }

    /// Where a row (counting from 0) is found, for a message: `line 12 of a.csv` or `row 11 of b.npy`.
    pub fn place(&self, row: usize) -> String {
        let Some(source) = self.sources.iter().find(|source| source.rows.contains(&row)) else {
            return format!("row {}", row + 1);
        };
        let (row, file) = (row - source.rows.start, shown(&source.path));
        match source.lines.get(row) {
            Some(line) => format!("line {line} of {file}"),
            None => format!("row {} of {file}", source.position(row) + 1),
        }
    }

    pub(crate) fn check_cancelled(&self) -> Result<()> {
        check_cancelled(&self.cancel)
    }

    pub(crate) fn make_names_distinct(&mut self) {
        let mut taken = std::collections::HashMap::<String, usize>::new();
        for (at, column) in self.columns.iter_mut().enumerate() {
            if column.name.is_empty() {
                column.name = format!("column{}", at + 1);
                column.unnamed = true;
            }
            let stem = column.name.clone();
            while taken.contains_key(&column.name) {
                let count = taken.entry(stem.clone()).or_default();
                *count += 1;
                column.name = format!("{stem}_{count}");
            }
            taken.insert(column.name.clone(), 1);
        }
    }
}

pub(crate) fn check_cancelled(flag: &Option<Arc<AtomicBool>>) -> Result<()> {
    match flag {
        Some(flag) if flag.load(Ordering::Relaxed) => Err(cauchymap::Error::Cancelled.into()),
        _ => Ok(()),
    }
}

/// A path as messages show it.
pub(crate) fn shown(path: &std::path::Path) -> String {
    if path.as_os_str() == "-" { "standard input".into() } else { path.display().to_string() }
}
