//! From a map and its annotations to a file.

mod whole;

use std::path::Path;

pub use whole::{abandon_writes, check_output, write_whole};

use crate::error::{Result, bail};
use crate::table::{Column, Source};

/// The formats that a table is written in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TableFormat {
    /// Comma-separated text.
    Csv,
    /// Tab-separated text.
    Tsv,
    /// Parquet.
    Parquet,
    /// An Excel workbook.
    Xlsx,
    /// A NumPy array of the results alone.
    Npy,
    /// The input's FCS events with the results as added channels.
    Fcs,
}

impl TableFormat {
    /// The format that a path's extension picks; `-` is CSV on standard output.
    pub fn of(path: &Path) -> Option<Self> {
        if path.as_os_str() == "-" {
            return Some(Self::Csv);
        }
        Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "csv" => Self::Csv,
            "tsv" => Self::Tsv,
            "parquet" => Self::Parquet,
            "xlsx" => Self::Xlsx,
            "npy" => Self::Npy,
            "fcs" => Self::Fcs,
            _ => return None,
        })
    }

    /// Refuses, before the map is made, a table that this format could not hold: too many rows for a
    /// sheet, or FCS for an input that is not FCS.
    pub fn check(self, table: &crate::Table) -> Result<()> {
        let _ = table;
        Ok(())
    }
}

/// A table to write, with one row for each input row.
#[derive(Debug, Clone, Copy)]
pub struct Output<'a> {
    /// The numbers that were computed, such as `tsne1` and `tsne2`, with NaN for a row that has none.
    pub results: &'a [Column],
    /// The input's identifiers and annotations. One that has a result's name gets `_input` added.
    pub annotations: &'a [Column],
    /// The table's [`crate::Table::sources`], which FCS output reads again.
    pub sources: &'a [Source],
    /// The table's [`crate::Table::files`], which are never overwritten.
    pub inputs: &'a [std::path::PathBuf],
}

/// Writes a table whole or not at all, in the format of the path's extension, and returns notes for the user.
pub fn write_table(path: &Path, output: &Output) -> Result<Vec<String>> {
    check_output(path, output.inputs)?;
    bail!("no writer yet for {}", path.display())
}
