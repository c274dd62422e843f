//! From paths to one table. A file's first bytes tell its format, whatever its name.

mod annotations;
mod arrow;
mod distances;
mod element;
mod excel;
mod fcs;
mod folder;
mod guard;
mod hdf5;
mod input;
mod join;
mod json;
mod matrix_market;
mod npy;
mod npz;
mod projector;
mod text;
mod vectors;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use input::Input;
use rayon::prelude::*;
pub(crate) use text::{Document, counted};

use crate::error::{Error, Result, bail, ensure};
use crate::table::{Block, Cells, Column, Floats, Origin, Table, shown};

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

impl ReadOptions {
    /// The options with which to read again, if these gave a table that passed over the matrix that a model
    /// was `fitted` on, and named no other.
    pub fn for_fitted(self, fitted: Option<&str>, table: &Table) -> Option<Self> {
        let passed_over = table.other_blocks.iter().find(|&name| Some(&**name) == fitted)?;
        self.block.is_none().then(|| Self { block: Some(passed_over.clone()), ..self })
    }

    fn check_cancelled(&self) -> Result<()> {
        match &self.cancel {
            Some(flag) if flag.load(Ordering::Relaxed) => Err(cauchymap::Error::Cancelled.into()),
            _ => Ok(()),
        }
    }

    /// The options for a file that accompanies the input.
    fn for_companion(&self) -> Self {
        Self { cancel: self.cancel.clone(), ..Self::default() }
    }
}

/// Reads files or folders, or standard input for `-`, into one table. Several inputs are joined by column
/// name, with an annotation `file` that says which one each row came from.
pub fn read(paths: &[impl AsRef<Path>], options: &ReadOptions) -> Result<Table> {
    let paths: Vec<&Path> = paths.iter().map(AsRef::as_ref).collect();
    if paths.is_empty() || (paths.len() > 1 && options.distances) {
        return Err(Error::Usage("name at least one input, and only one if it holds distances".into()));
    }
    if !matches!(options.decimal, None | Some('.' | ',')) {
        return Err(Error::Usage("the decimal mark is either . or ,".into()));
    }
    let mut table = if options.distances {
        distances::read(paths[0], options)?
    } else {
        read_all(&paths, options, true)?
    };
    if let Some(path) = &options.annotations {
        annotations::attach(&mut table, path, options)?;
    }
    if let Some(block) = table.block.take() {
        copy_wanted_columns(&mut table, &block, &options.wanted_columns);
        table.block = Some(block);
    }
    Ok(table)
}

fn read_all(paths: &[&Path], options: &ReadOptions, name_files: bool) -> Result<Table> {
    let tables: Vec<_> = paths.par_iter().map(|path| read_one(path, options, paths.len() > 1)).collect();
    join::join(tables.into_iter().collect::<Result<_>>()?, name_files)
}

/// `joined` says that the table will be joined with others.
fn read_one(path: &Path, options: &ReadOptions, joined: bool) -> Result<Table> {
    options.check_cancelled()?;
    if path.is_dir() {
        return folder::read(path, options, joined);
    }
    let mut table =
        Input::open(path).and_then(|input| read_input(input, options, joined)).map_err(in_file(path))?;
    let lines = table.sources.pop().map(|source| source.lines).unwrap_or_default();
    table.sources = vec![crate::Source { path: path.into(), rows: 0..table.rows, lines }];
    table.files.push(path.into());
    Ok(table)
}

/// Puts the file's name before a message about its contents.
fn in_file(path: &Path) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::Data(message) => Error::Data(format!("{}: {message}", shown(path))),
        other => other,
    }
}

fn read_input(input: Input, options: &ReadOptions, joined: bool) -> Result<Table> {
    let start = input.start();
    let has = |signature: &[u8]| start.starts_with(signature);
    let mut transposed = false;
    let mut table = if has(npy::SIGNATURE) {
        npy::read(input, options)?
    } else if has(b"FCS2.") || has(b"FCS3.") {
        fcs::read(input, options)?
    } else if has(b"PAR1\x15") {
        arrow::read_parquet(input.into_file()?, options)?
    } else if has(b"ARROW1\0") || has(b"\xff\xff\xff\xff") {
        arrow::read_ipc(input, options)?
    } else if has(b"\x89HDF\r\n") {
        hdf5::read(input.into_file()?, options, joined)?
    } else if start.get(..14).is_some_and(|start| start.eq_ignore_ascii_case(b"%%MatrixMarket")) {
        matrix_market::read(input, options)?
    } else if has(b"PK\x03\x04") || has(b"\xd0\xcf\x11\xe0") {
        let file = input.into_file()?;
        transposed = !npz::is_npz(&file)?;
        if transposed { excel::read(&file, options)? } else { npz::read(&file, options)? }
    } else if json::is_json(start) {
        json::read(&input.into_text(options)?, options)?
    } else {
        input.refuse_other_formats()?;
        transposed = true;
        let path = input.path.clone();
        let table = text::read(input.into_text(options)?, options)?;
        projector::with_metadata(table, &path, options)?
    };
    if table.block.is_none() {
        vectors::lift_from_text(&mut table, options)?;
    }
    if options.transpose && !transposed {
        table = transpose(table)?;
    }
    ensure!(table.rows > 0, "there are no rows; check the step that wrote the file");
    ensure!(
        table.block.as_ref().is_none_or(|block| block.columns > 0),
        "the rows have no values; check the step that wrote the file"
    );
    Ok(table)
}

/// Turns a table's block, or else its columns of numbers. The rows' names become the columns' names.
fn transpose(mut table: Table) -> Result<Table> {
    let is_text = |column: &Column| matches!(column.cells, Cells::Text(_));
    let named =
        table.columns.iter().position(|column| column.names_rows).or(table.columns.iter().position(is_text));
    let names = named.map(|at| table.columns.remove(at).spelled().iter().map(String::from).collect());
    let mut block = table.block.unwrap_or_else(|| Block::from_columns("X", table.columns));
    ensure!(block.columns > 0, "there are no numbers to transpose; leave out --transpose");
    let row_names = std::mem::take(&mut block.column_names);
    let columns = Vec::from_iter((!row_names.is_empty()).then(|| Column::row_names("name", row_names)));
    let block = Block { column_names: names.unwrap_or_default(), ..block.transposed() };
    if table.origin == Origin::SingleCell {
        table.notes.push("--transpose maps the genes; without it this format gives the cells".into());
    }
    Ok(Table { files: table.files, notes: table.notes, ..Table::new(columns, Some(block))? })
}

/// The position of a name among a block's columns; failing that, in another letter case.
fn find_name(names: &[String], wanted: &str) -> Option<usize> {
    names
        .iter()
        .position(|name| name == wanted)
        .or_else(|| names.iter().position(|name| name.eq_ignore_ascii_case(wanted)))
}

fn copy_wanted_columns(table: &mut Table, block: &Block, names: &[String]) {
    for wanted in names {
        if table.position(wanted).is_none()
            && let Some(at) = find_name(&block.column_names, wanted)
        {
            let values: Floats = match block.values {
                Floats::F32(_) => {
                    block.column(at).into_iter().map(|value| value as f32).collect::<Vec<_>>().into()
                }
                Floats::F64(_) => block.column(at).into(),
            };
            table
                .columns
                .push(Column { annotation: true, ..Column::from_numbers(&block.column_names[at], values) });
        }
    }
}

/// The position of the block that the user named, if they named one.
fn named_block(names: &[String], options: &ReadOptions) -> Result<Option<usize>> {
    let Some(wanted) = &options.block else { return Ok(None) };
    match find_name(names, wanted) {
        None if !names.is_empty() => bail!("there is no matrix `{wanted}`; choose among {}", listed(names)),
        found => Ok(found),
    }
}

/// The first names of a list, for a message.
fn listed(names: &[impl AsRef<str>]) -> String {
    let first: Vec<_> = names.iter().take(12).map(|name| format!("`{}`", name.as_ref())).collect();
    first.join(", ") + if names.len() > first.len() { " and more" } else { "" }
}
