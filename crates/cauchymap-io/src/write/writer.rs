//! A table that is written a batch of rows at a time.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::whole::{Unfinished, folder_of};
use super::{Output, TableFormat, check_output, delimited, fcs, npy, parquet, xlsx};
use crate::error::{Error, Result, ensure};
use crate::table::{Column, Floats, Source};

enum Format {
    Delimited(u8),
    Npy,
    Parquet(Box<parquet::Waiting>),
    /// These two are held until the end: a sheet has few rows, and FCS output needs the results alone.
    Xlsx(Vec<Column>),
    Fcs(Vec<Column>),
}

/// Writes the file that [`super::write_table`] would write of all the batches together. It appears when
/// [`finish`](Self::finish) succeeds; if the writer is dropped before that, nothing is left behind.
pub struct TableWriter {
    path: PathBuf,
    format: Format,
    /// `None` for standard output.
    file: Option<Unfinished>,
    sources: Vec<Source>,
    rows: usize,
    written: usize,
    /// The cells that a spreadsheet would have run.
    formulas: usize,
    is_closed: bool,
}

impl TableWriter {
    /// A writer of this many rows in all, in the format of the path's extension. `sources` and `inputs` are
    /// as in [`Output`].
    pub fn new(path: &Path, rows: usize, sources: &[Source], inputs: &[PathBuf]) -> Result<Self> {
        let format = match TableFormat::of(path) {
            Some(TableFormat::Csv) => Format::Delimited(b','),
            Some(TableFormat::Tsv) => Format::Delimited(b'\t'),
            Some(TableFormat::Npy) => Format::Npy,
            Some(TableFormat::Parquet) => {
                Format::Parquet(parquet::Waiting::new(folder_of(path).into()).into())
            }
            Some(TableFormat::Xlsx) => xlsx::check_rows(rows).map(|()| Format::Xlsx(Vec::new()))?,
            Some(TableFormat::Fcs) => Format::Fcs(Vec::new()),
            None => {
                let formats = ".csv, .tsv, .parquet, .xlsx, .npy or .fcs";
                return Err(Error::Usage(format!("{} does not end in {formats}", path.display())));
            }
        };
        check_output(path, inputs)?;
        let file = (path.as_os_str() != "-").then(|| Unfinished::new(path)).transpose();
        let (file, path) = match file.map_err(Error::writing(path))? {
            Some(file) => (Some(file), path.into()),
            None => (None, "standard output".into()),
        };
        let sources = if let Format::Fcs(_) = format { sources.to_vec() } else { Vec::new() };
        Ok(Self { path, format, file, sources, rows, written: 0, formulas: 0, is_closed: false })
    }

    /// Whether the reader of a pipe, such as `head`, has all that it wants.
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// Adds rows: see [`Output`]. Every batch has the same columns.
    pub fn append(&mut self, results: &[Column], annotations: &[Column]) -> Result<()> {
        let columns = Output { results, annotations, sources: &[], inputs: &[] }.named_columns();
        let (rows, numbers) = (results.first().map_or(0, Column::len), named_numbers(results));
        ensure!(columns.iter().all(|(_, column)| column.len() == rows), "every column must have {rows} rows");
        let is_first = self.written == 0;
        self.written += rows;
        let count = |formulas| self.formulas += formulas;
        let written = match (&mut self.format, &self.file) {
            (Format::Xlsx(held), _) => return hold(held, &columns),
            (Format::Fcs(held), _) => return hold(held, &columns[..results.len()]),
            (Format::Parquet(waiting), _) => {
                waiting.append(&columns, results.len()).map_err(io::Error::other)
            }
            (Format::Npy, Some(file)) => {
                file.fill(|out| npy::write(out, &numbers, is_first.then_some(self.rows)))
            }
            (&mut Format::Delimited(separator), Some(file)) => {
                file.fill(|out| delimited::write(out, &columns, separator, is_first).map(count))
            }
            (_, None) => {
                let mut out = io::BufWriter::new(io::stdout().lock());
                delimited::write(&mut out, &columns, b',', is_first).map(count).and_then(|()| out.flush())
            }
        };
        match written {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => self.is_closed = true,
            other => other.map_err(Error::writing(&self.path))?,
        }
        Ok(())
    }

    /// Completes the file, and returns notes for the user.
    pub fn finish(self) -> Result<Vec<String>> {
        let mut notes = Vec::from_iter(delimited::formulas_note(self.formulas));
        let Some(file) = self.file.filter(|_| !self.is_closed) else { return Ok(notes) };
        ensure!(self.written == self.rows, "{} rows were given for a table of {}", self.written, self.rows);
        let filled = match self.format {
            Format::Delimited(_) | Format::Npy => Ok(()),
            Format::Parquet(waiting) => file.fill(|out| waiting.write(out).map_err(io::Error::other)),
            Format::Xlsx(columns) => file
                .fill(|out| out.write_all(&xlsx::workbook(&columns, &mut notes).map_err(io::Error::other)?)),
            Format::Fcs(results) => {
                let events = fcs::Events::new(&self.sources, &named_numbers(&results), &mut notes)?;
                file.fill(|out| events.write(out))
            }
        };
        filled.and_then(|()| file.finish()).map_err(Error::writing(&self.path))?;
        Ok(notes)
    }
}

fn named_numbers(columns: &[Column]) -> Vec<(&str, &Floats)> {
    columns.iter().filter_map(|column| Some((column.name.as_str(), column.numbers()?))).collect()
}

fn hold(held: &mut Vec<Column>, columns: &[(String, &Column)]) -> Result<()> {
    let mut below = columns.iter().map(|(name, column)| Column { name: name.clone(), ..(*column).clone() });
    if held.is_empty() {
        held.extend(&mut below);
    }
    held.iter_mut().zip(below).try_for_each(|(column, below)| column.append(below))
}
