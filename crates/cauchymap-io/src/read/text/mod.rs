//! Delimited text, and the cells of a sheet, which have titles and headers of the same kinds.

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

pub(crate) use fields::Document;
pub(crate) use infer::{Inferred, counted, infer};
use layout::Layout;

use super::ReadOptions;
use crate::error::{Error, Result, ensure};
use crate::table::{Source, Table};

pub(super) fn read(text: String, options: &ReadOptions) -> Result<Table> {
    let start = &text.as_bytes()[..text.len().min(4096)];
    let controls = start.iter().filter(|&&byte| byte < 9 || (14..26).contains(&byte)).count();
    ensure!(
        controls * 50 <= start.len() || controls <= 2 || options.separator.is_some_and(char::is_control),
        "this is neither text nor a format that can be read, or its start is damaged; save it as CSV in UTF-8, \
         Parquet or .npy"
    );
    let mut skipped = options.skip_lines;
    let after = |lines: usize| {
        let first = fields::rows(&text, fields::NO_SEPARATOR).find(|row| row.line as usize > lines);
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
            return Err(Error::Usage(format!("{given:?} cannot be a separator; give one such as , or ;")));
        }
        None => hinted.unwrap_or_else(|| separator::detect(after(skipped))),
    };
    let rows = fields::rows(&text, separator).filter(|row| row.line as usize > skipped).collect();
    let usual_mark = match separator {
        b',' => Some(b'.'),
        b';' => Some(b','),
        _ => None,
    };
    let mut table = from_document(Document { text, separator, rows }, usual_mark, options)?;
    if !matches!(separator, b',' | b'\t' | fields::NO_SEPARATOR) && options.separator.is_none() {
        table.notes.insert(0, format!("fields are separated by {}", separator::name(separator)));
    }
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
    let mut layout = Layout::find(&document, usual_mark, options)?;
    if options.transpose {
        document = transpose::transposed(&document, &layout)?;
        let turned = ReadOptions {
            decimal: Some(layout.decimal_mark.into()),
            transpose: true,
            ..ReadOptions::default()
        };
        layout = Layout { notes: layout.notes, ..Layout::find(&document, usual_mark, &turned)? };
    }
    // `1,5` between commas is two fields, so only quoted numbers, which take the slow way, have decimal commas.
    if layout.decimal_mark == document.separator {
        layout.wordy.fill(true);
    }
    document.rows = std::mem::take(&mut layout.rows);
    let document = Arc::new(document);
    let mut columns = scan::columns(&document, &layout, options)?;

    let is_void = |inferred: &Inferred| {
        inferred.column.name.is_empty()
            && inferred.column.numbers().is_some_and(|values| values.iter().all(f64::is_nan))
    };
    if !layout.header.is_empty() {
        columns.retain(|inferred| !is_void(inferred));
    }
    while columns.len() > 1 && columns.pop_if(|last| is_void(last)).is_some() {}
    if let [first, second, ..] = &mut columns[..] {
        // pandas reads a blank name back as `Unnamed: 0`.
        let blank = matches!(first.column.name.as_str(), "" | "Unnamed: 0");
        let counts =
            first.column.numbers().is_none_or(|values| values.iter().all(|value| value.fract() == 0.0));
        first.column.names_rows = blank && counts && !second.column.name.is_empty();
    }
    let lines =
        if options.transpose { Vec::new() } else { document.rows.iter().map(|row| row.line).collect() };
    let mut table = from_inferred(columns, lines)?;
    table.notes.splice(0..0, layout.notes);
    Ok(table)
}

/// A table of typed columns, with a note for each of the first few remarks. `lines` may be empty.
pub(super) fn from_inferred(columns: Vec<Inferred>, lines: Vec<u32>) -> Result<Table> {
    let (columns, remarks): (Vec<_>, Vec<_>) =
        columns.into_iter().map(|each| (each.column, each.remark)).unzip();
    let mut table = Table::new(columns, None)?;
    table.columns.iter_mut().for_each(infer::recognise_serial_dates);
    let mut remarks =
        table.columns.iter().zip(remarks).filter_map(|(column, remark)| Some((&column.name, remark?)));
    for (name, (row, remark)) in remarks.by_ref().take(5) {
        let place = lines.get(row).map_or(format!("in row {}", row + 1), |line| format!("on line {line}"));
        table.notes.push(format!("column `{name}` {remark} {place}"));
    }
    if let more @ 1.. = remarks.count() {
        table.notes.push(format!("words are also mixed with numbers in {}", counted(more, "more column")));
    }
    table.sources = vec![Source { lines, ..Source::default() }];
    Ok(table)
}
