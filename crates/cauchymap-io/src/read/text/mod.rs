//! Delimited text, and the cells of a sheet, which have titles and headers of the same kinds.

mod batches;
mod dates;
mod fields;
mod header;
mod infer;
mod layout;
mod numbers;
mod sample;
mod scan;
mod separator;
mod transpose;

use std::sync::Arc;

pub(super) use batches::Survey;
pub(crate) use fields::Document;
use infer::Seen;
pub(crate) use infer::{Inferred, Tally, counted, infer};
use layout::Layout;
use rayon::prelude::*;

use super::ReadOptions;
use crate::error::{Error, Result, ensure};
use crate::table::{Cells, Column, Source, Table};

/// How a text is cut into fields, and how many of its lines are passed over first.
#[derive(Clone, Copy)]
struct Dialect {
    separator: u8,
    skipped: usize,
}

impl Dialect {
    fn find(text: &str, options: &ReadOptions) -> Result<Self> {
        let start = &text.as_bytes()[..text.len().min(4096)];
        let controls = start.iter().filter(|&&byte| byte < 9 || (14..26).contains(&byte)).count();
        ensure!(
            controls * 50 <= start.len() || controls <= 2 || options.separator.is_some_and(char::is_control),
            "this is neither text nor a format that can be read, or its start is damaged; save it as CSV in \
             UTF-8, Parquet or .npy"
        );
        let mut skipped = options.skip_lines;
        let after = |lines: usize| {
            let first = fields::rows(text, fields::NO_SEPARATOR).find(|row| row.line as usize > lines);
            &text[first.map_or(text.len(), |row| row.start)..]
        };
        // Excel takes its separator from a first line such as `sep=;`.
        let hinted = match after(skipped).trim_start_matches('"').as_bytes() {
            [b's', b'e', b'p', b'=', separator, b'\r' | b'\n' | b'"', ..] if separator.is_ascii() => {
                Some(*separator)
            }
            _ => None,
        };
        skipped += usize::from(hinted.is_some());
        let separator = match options.separator {
            Some(given) if given.is_ascii() && !matches!(given, '"' | '\n' | '\r') => given as u8,
            Some(given) => {
                return Err(Error::Usage(format!(
                    "{given:?} cannot be a separator; give one such as , or ;"
                )));
            }
            None => hinted.unwrap_or_else(|| separator::detect(after(skipped))),
        };
        Ok(Self { separator, skipped })
    }

    fn usual_mark(&self) -> Option<u8> {
        match self.separator {
            b',' => Some(b'.'),
            b';' => Some(b','),
            _ => None,
        }
    }

    fn note(&self, options: &ReadOptions) -> Option<String> {
        let is_usual = matches!(self.separator, b',' | b'\t' | fields::NO_SEPARATOR);
        (!is_usual && options.separator.is_none())
            .then(|| format!("fields are separated by {}", separator::name(self.separator)))
    }
}

pub(super) fn read(text: String, options: &ReadOptions) -> Result<Table> {
    let dialect @ Dialect { separator, skipped } = Dialect::find(&text, options)?;
    let rows = fields::rows(&text, separator).filter(|row| row.line as usize > skipped).collect();
    let mut table = from_document(Document { text, separator, rows }, dialect.usual_mark(), options)?;
    table.notes.splice(0..0, dialect.note(options));
    Ok(table)
}

/// Reads a sheet from its rows that are not empty, each with its number and with the same count of cells.
pub(super) fn read_cells<'a>(
    rows: impl Iterator<Item = (u32, impl Iterator<Item = &'a str>)>,
    options: &ReadOptions,
) -> Result<Table> {
    let mut document = Document { text: String::new(), separator: b'\t', rows: Vec::new() };
    for (line, cells) in rows.filter(|(line, _)| *line as usize > options.skip_lines) {
        let start = document.text.len();
        for cell in cells {
            fields::push_field(&mut document.text, cell);
            document.text.push('\t');
        }
        document.text.pop();
        document.end_row(start, line);
    }
    from_document(document, Some(b'.'), options)
}

fn from_document(mut document: Document, usual_mark: Option<u8>, options: &ReadOptions) -> Result<Table> {
    let mut layout = Layout::find(&document, usual_mark, true, options)?;
    if options.transpose {
        document = transpose::transposed(&document, &layout)?;
        let turned = ReadOptions {
            decimal: Some(layout.decimal_mark.into()),
            transpose: true,
            ..ReadOptions::default()
        };
        layout = Layout { notes: layout.notes, ..Layout::find(&document, usual_mark, true, &turned)? };
    }
    // `1,5` between commas is two fields, so only quoted numbers, which take the slow way, have decimal commas.
    if layout.decimal_mark == document.separator {
        layout.wordy.fill(true);
    }
    document.rows = std::mem::take(&mut layout.rows);
    let document = Arc::new(document);
    let typed = |column: Column| match column.cells {
        Cells::Text(texts) => infer(&column.name, texts, layout.decimal_mark),
        _ => Ok(Inferred { column, remark: None }),
    };
    let columns = scan::columns(&document, &layout, options)?.into_par_iter().map(typed);
    let columns: Vec<Inferred> = columns.collect::<Result<_>>()?;
    let shape = Shape::find(&layout, |at| Seen::of(&columns[at].column));
    let lines =
        if options.transpose { Vec::new() } else { document.rows.iter().map(|row| row.line).collect() };
    let mut table = shaped(columns, &shape, lines)?;
    table.notes.splice(0..0, layout.notes);
    Ok(table)
}

/// What becomes of the typed columns, by what is seen in all of their rows.
struct Shape {
    /// The places of the columns that are kept, and of those that hold dates as numbers.
    kept: Vec<usize>,
    dates: Vec<usize>,
    first_names_rows: bool,
}

impl Shape {
    /// Keeps every column.
    fn of<'a>(names: impl Iterator<Item = &'a String> + Clone, seen: impl Fn(usize) -> Option<Seen>) -> Self {
        let dates =
            names.clone().enumerate().filter(|&(at, name)| dates::holds_serial_dates(name, || seen(at)));
        let dates = dates.map(|(at, _)| at).collect();
        Self { kept: (0..names.count()).collect(), dates, first_names_rows: false }
    }

    /// Leaves out columns with neither name nor values, and finds one that names the rows.
    fn find(layout: &Layout, seen: impl Fn(usize) -> Option<Seen>) -> Self {
        let (names, mut shape) = (&layout.names, Self::of(layout.names.iter(), &seen));
        let is_void = |&at: &usize| names[at].is_empty() && seen(at).is_some_and(|seen| seen.is_void());
        if !layout.header.is_empty() {
            shape.kept.retain(|at| !is_void(at));
        }
        while shape.kept.len() > 1 && shape.kept.pop_if(|last| is_void(last)).is_some() {}
        if let [first, second, ..] = shape.kept[..] {
            // pandas reads a blank name back as `Unnamed: 0`.
            shape.first_names_rows = matches!(names[first].as_str(), "" | "Unnamed: 0")
                && !names[second].is_empty()
                && seen(first).is_none_or(|seen| !seen.has_gap && !seen.has_fraction);
        }
        shape
    }

    fn table(&self, columns: Vec<Column>) -> Result<Table> {
        let kept = columns.into_iter().enumerate().filter(|(at, _)| self.kept.binary_search(at).is_ok());
        let shaped = |(at, column): (usize, Column)| match self.dates.contains(&at) {
            true => Column::new(&column.name, Cells::Dates(column.spelled().into_owned())),
            false => Column { names_rows: self.first_names_rows && at == self.kept[0], ..column },
        };
        Table::new(kept.map(shaped).collect(), None)
    }
}

/// A table of typed columns, with a note for each of the first few remarks. `lines` may be empty.
pub(super) fn from_inferred(columns: Vec<Inferred>, lines: Vec<u32>) -> Result<Table> {
    let shape = Shape::of(columns.iter().map(|each| &each.column.name), |at| Seen::of(&columns[at].column));
    shaped(columns, &shape, lines)
}

fn shaped(columns: Vec<Inferred>, shape: &Shape, lines: Vec<u32>) -> Result<Table> {
    let remarks = shape.kept.iter().map(|&at| columns[at].remark.clone()).collect();
    let mut table = shape.table(columns.into_iter().map(|each| each.column).collect())?;
    let place =
        |row: usize| lines.get(row).map_or(format!("in row {}", row + 1), |line| format!("on line {line}"));
    note_remarks(&mut table, remarks, place);
    table.sources = vec![Source { lines, ..Source::default() }];
    Ok(table)
}

/// Each column may have a remark, with the number of a row that `place` spells out.
fn note_remarks(table: &mut Table, remarks: Vec<Option<(usize, String)>>, place: impl Fn(usize) -> String) {
    let mut remarks =
        table.columns.iter().zip(remarks).filter_map(|(column, remark)| Some((&column.name, remark?)));
    for (name, (row, remark)) in remarks.by_ref().take(5) {
        table.notes.push(format!("column `{name}` {remark} {}", place(row)));
    }
    if let more @ 1.. = remarks.count() {
        table.notes.push(format!("words are also mixed with numbers in {}", counted(more, "more column")));
    }
}
