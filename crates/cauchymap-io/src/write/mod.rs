//! From a map and its annotations to a file.

mod delimited;
mod fcs;
mod npy;
mod parquet;
mod whole;
mod writer;
mod xlsx;

use std::io::{self, Write};
use std::path::Path;

pub use whole::{abandon_writes, check_output, write_whole};
pub use writer::TableWriter;

use crate::error::{Result, ensure};
use crate::table::{Column, Floats, Origin, Source, Spelling, Table};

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
    pub fn check(self, table: &Table) -> Result<()> {
        match self {
            Self::Xlsx => xlsx::check_rows(table.rows),
            Self::Fcs => {
                let events = matches!(table.origin, Origin::Cytometry(_));
                ensure!(
                    events && table.sources.iter().all(|source| source.path.is_file()),
                    "only a map of FCS files can be written as FCS; write .csv or .parquet instead"
                );
                Ok(())
            }
            _ => Ok(()),
        }
    }
}

/// A table to write, with one row for each input row.
#[derive(Debug, Clone, Copy)]
pub struct Output<'a> {
    /// What was computed, such as `tsne1` and `tsne2`, with NaN for a row that has none. An array or an FCS
    /// file takes those that are numbers.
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
    let rows = output.results.first().map_or(0, Column::len);
    let mut writer = TableWriter::new(path, rows, output.sources, output.inputs)?;
    writer.append(output.results, output.annotations)?;
    writer.finish()
}

impl<'a> Output<'a> {
    /// The results and then the annotations, each under a name of its own.
    fn named_columns(&self) -> Vec<(String, &'a Column)> {
        let mut named: Vec<_> = self.results.iter().map(|column| (column.name.clone(), column)).collect();
        for column in self.annotations {
            let mut name = column.name.clone();
            let others =
                |name: &str| name != column.name && self.annotations.iter().any(|other| other.name == name);
            while self.results.iter().any(|result| result.name == name) || others(&name) {
                name.push_str("_input");
            }
            named.push((name, column));
        }
        named
    }
}

/// The values of a column that loses nothing as numbers: no leading zeros, no words, no integers too long.
fn lossless_numbers(column: &Column) -> Option<&Floats> {
    let values = column.numbers().filter(|_| !column.zero_padded)?;
    let (Spelling::Single | Spelling::Double | Spelling::Decimals(_)) = column.spelling else {
        let is_kept = |(text, value): (&str, f64)| match text.parse::<f64>() {
            // Codes such as 008.45, and telephone numbers.
            Ok(_) if matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..] | [b'+', _, _, _, _, _, _, _, ..]) => {
                false
            }
            Ok(_) => text.len() < 16 || text.contains(['.', 'e', 'E']),
            Err(_) => crate::is_missing(text) || !(value.is_nan() || text.starts_with(['<', '>', '≤', '≥'])),
        };
        return column.spelled().iter().zip(values.iter()).all(is_kept).then_some(values);
    };
    Some(values)
}

fn all_single<'a>(columns: impl IntoIterator<Item = &'a Floats>) -> bool {
    columns.into_iter().all(|values| matches!(values, Floats::F32(_)))
}

/// Writes little-endian floats, row after row: of single precision if every column is.
fn write_rows(out: &mut impl Write, columns: &[&Floats], rows: usize) -> io::Result<()> {
    let single = all_single(columns.iter().copied());
    let mut values = (0..rows).flat_map(|row| columns.iter().map(move |values| values.get(row)));
    values.try_for_each(|value| {
        if single {
            out.write_all(&(value as f32).to_le_bytes())
        } else {
            out.write_all(&value.to_le_bytes())
        }
    })
}
