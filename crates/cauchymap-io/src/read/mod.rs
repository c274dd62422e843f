//! From paths to one table.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::error::{Result, bail};
use crate::table::Table;

/// What the files cannot say for themselves. The default reads them as they are.
#[derive(Debug, Clone, Default)]
pub struct ReadOptions {
    /// The file's columns are the things to map, and its rows their features (`--transpose`).
    pub transpose: bool,
    /// The sheet of a workbook, by name or by number from 1 (`--sheet`).
    pub sheet: Option<String>,
    /// The block to read (`--matrix`): a list column, an array of an .npz file, or `X`, `raw`, a layer or an
    /// `obsm` key of an .h5ad file. By default the longest vectors, the largest array, and `X_pca` or else `X`.
    pub block: Option<String>,
    /// Names that the user gave, such as for `--color`. Where one is not a column but a gene, or another
    /// named column of a block, a copy is added as an annotation. Other names are passed over.
    pub wanted_columns: Vec<String>,
    /// A second table that annotates the rows (`--annotations`), matched by a shared identifier or by order.
    pub annotations: Option<PathBuf>,
    /// The input is a square table of distances (`--metric precomputed`).
    pub distances: bool,
    /// The separator of a text file (`--separator`).
    pub separator: Option<char>,
    /// The decimal mark of a text file, `.` or `,` (`--decimal`).
    pub decimal: Option<char>,
    /// How many rows of names head a text file or a sheet, 0 for none (`--header-rows`).
    pub header_rows: Option<usize>,
    /// How many lines of a text file or rows of a sheet to pass over first (`--skip-lines`).
    pub skip_lines: usize,
    /// Set from another thread, this ends reading with [`cauchymap::Error::Cancelled`].
    pub cancel: Option<Arc<AtomicBool>>,
}

/// Reads files or folders, or standard input for `-`, into one table. Several inputs are joined by column
/// name, with an annotation `file` that says which one each row came from.
pub fn read(paths: &[impl AsRef<Path>], options: &ReadOptions) -> Result<Table> {
    let _ = options;
    bail!("no reader yet for these {} inputs", paths.len())
}
