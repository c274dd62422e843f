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
mod shard;
mod stream;
mod text;
mod vectors;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use input::Input;
use rayon::prelude::*;
pub use stream::Stream;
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
    /// The input is an even sample of a longer table, in its order, that is prepared to judge the other rows
    /// by. A column of whole numbers that only rises is then a counter, and a constant column is a feature.
    pub sampled: bool,
    /// Set from another thread, this ends reading, and the table's preparation, with [`cauchymap::Error::Cancelled`].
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
        crate::table::check_cancelled(&self.cancel)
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
    check_request(&paths, options)?;
    let mut table = match options.distances {
        true => distances::read(paths[0], options)?,
        false => Walk::whole(options, |walk| walk.all(&paths, true))?,
    };
    if let Some(path) = &options.annotations {
        annotations::attach(&mut table, path, options)?;
    }
    copy_wanted_columns_of_own_block(&mut table, options);
    Ok(Table { sampled: options.sampled, cancel: options.cancel.clone(), ..table })
}

fn check_request(paths: &[&Path], options: &ReadOptions) -> Result<()> {
    if paths.is_empty() || (paths.len() > 1 && options.distances) {
        return Err(Error::Usage("name at least one input, and only one if it holds distances".into()));
    }
    if !matches!(options.decimal, None | Some('.' | ',')) {
        return Err(Error::Usage("the decimal mark is either . or ,".into()));
    }
    Ok(())
}

/// Goes through files and folders, and joins the tables that it is given for the files.
struct Walk<'a> {
    options: &'a ReadOptions,
    /// Reads a file, given whether its table will be joined with others.
    file: &'a (dyn Fn(&Path, bool) -> Result<Table> + Sync),
    in_parallel: bool,
}

impl Walk<'_> {
    /// Walks with each file read whole.
    fn whole(options: &ReadOptions, walk: impl FnOnce(&Walk) -> Result<Table>) -> Result<Table> {
        let file = |path: &Path, joined| read_opened(path, Input::open(path), options, joined);
        walk(&Walk { options, file: &file, in_parallel: true })
    }

    fn all(&self, paths: &[&Path], name_files: bool) -> Result<Table> {
        let one = |path: &&Path| self.one(path, paths.len() > 1);
        let tables = match self.in_parallel {
            true => paths.par_iter().map(one).collect::<Vec<_>>().into_iter().collect::<Result<_>>(),
            false => paths.iter().map(one).collect(),
        };
        join::join(tables?, name_files.then_some(paths))
    }

    fn one(&self, path: &Path, joined: bool) -> Result<Table> {
        self.options.check_cancelled()?;
        if path.is_dir() { folder::read(path, self, joined) } else { (self.file)(path, joined) }
    }
}

/// One file or folder, whole.
fn read_one(path: &Path, options: &ReadOptions) -> Result<Table> {
    Walk::whole(options, |walk| walk.one(path, false))
}

fn read_opened(path: &Path, input: Result<Input>, options: &ReadOptions, joined: bool) -> Result<Table> {
    let mut table = input.and_then(|input| read_input(input, options, joined)).map_err(in_file(path))?;
    let lines = table.sources.pop().map(|source| source.lines).unwrap_or_default();
    table.sources =
        vec![crate::Source { path: path.into(), rows: 0..table.rows, lines, positions: Vec::new() }];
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

/// What a file's first bytes say that it is.
enum Format {
    Npy,
    Fcs,
    Parquet,
    Arrow,
    Hdf5,
    MatrixMarket,
    /// A workbook or an .npz file.
    Archive,
    Json,
    Text,
}

impl Format {
    fn of(start: &[u8]) -> Self {
        let has = |signature: &[u8]| start.starts_with(signature);
        match () {
            _ if has(npy::SIGNATURE) => Self::Npy,
            _ if has(b"FCS2.") || has(b"FCS3.") => Self::Fcs,
            _ if has(b"PAR1\x15") => Self::Parquet,
            _ if has(b"ARROW1\0") || has(b"\xff\xff\xff\xff") => Self::Arrow,
            _ if has(b"\x89HDF\r\n") => Self::Hdf5,
            _ if start.get(..14).is_some_and(|s| s.eq_ignore_ascii_case(b"%%MatrixMarket")) => {
                Self::MatrixMarket
            }
            _ if has(b"PK\x03\x04") || has(b"\xd0\xcf\x11\xe0") => Self::Archive,
            _ if json::is_json(start) => Self::Json,
            _ => Self::Text,
        }
    }
}

fn read_input(input: Input, options: &ReadOptions, joined: bool) -> Result<Table> {
    let mut transposed = false;
    let mut table = match Format::of(input.start()) {
        Format::Npy => npy::read(input, options)?,
        Format::Fcs => fcs::read(input, options)?,
        Format::Parquet | Format::Arrow => arrow::read(input, options)?,
        Format::Hdf5 => hdf5::read(input.into_file()?, options, joined)?,
        Format::MatrixMarket => matrix_market::read(input, options)?,
        Format::Archive => {
            let file = input.into_file()?;
            transposed = !npz::is_npz(&file)?;
            if transposed { excel::read(&file, options)? } else { npz::read(&file, options)? }
        }
        Format::Json => json::read(&input.into_text(options)?, options)?,
        Format::Text => {
            input.refuse_other_formats()?;
            transposed = true;
            let path = input.path.clone();
            let table = text::read(input.into_text(options)?, options)?;
            projector::with_metadata(table, &path, options)?
        }
    };
    if table.block.is_none()
        && let Some(vectors) = vectors::InText::find(&table, options)?
    {
        vectors.lift(&mut table, 0, options)?;
    }
    if options.transpose && !transposed {
        table = transpose(table)?;
    }
    check_rows(&table).map(|()| table)
}

fn check_rows(table: &Table) -> Result<()> {
    ensure!(table.rows > 0, "there are no rows; check the step that wrote the file");
    ensure!(
        table.block.as_ref().is_none_or(|block| block.columns > 0),
        "the rows have no values; check the step that wrote the file"
    );
    Ok(())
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

fn copy_wanted_columns_of_own_block(table: &mut Table, options: &ReadOptions) {
    if let Some(block) = table.block.take() {
        copy_wanted_columns(table, &block, &options.wanted_columns);
        table.block = Some(block);
    }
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
