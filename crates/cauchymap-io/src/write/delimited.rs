//! CSV and TSV.

use std::io::{self, Write};

use crate::read::counted;
use crate::table::Column;

/// Whether a spreadsheet would run this text. Numbers are not run, nor are bare signs such as `-/-`.
fn is_formula(text: &str) -> bool {
    let text = text.trim_start();
    match text.chars().next() {
        Some('=' | '＝') => text.chars().count() > 1,
        Some('+' | '-' | '@' | '＋' | '－' | '＠') => {
            let is_number = text.parse::<f64>().is_ok()
                || (text.is_ascii()
                    && text[1..]
                        .trim_end_matches('%')
                        .bytes()
                        .all(|byte| byte.is_ascii_digit() || b".,".contains(&byte)));
            !is_number && text.contains(|c: char| c.is_alphanumeric() || matches!(c, '(' | '"'))
        }
        _ => false,
    }
}

/// Returns how many cells would have been run as formulas.
pub(super) fn write(
    out: &mut impl Write,
    columns: &[(String, &Column)],
    separator: u8,
    with_header: bool,
) -> io::Result<usize> {
    let mut escaped = 0;
    let mut write_row = |cells: &mut dyn Iterator<Item = &str>| {
        for (at, cell) in cells.enumerate() {
            out.write_all(&[separator][..at.min(1)])?;
            let prefix = if is_formula(cell) { "'" } else { "" };
            escaped += prefix.len();
            // Semicolons and tabs are quoted too, since a spreadsheet may split on them instead.
            let special = cell.bytes().any(|byte| byte == separator || b"\"\r\n\t;".contains(&byte));
            if special || cell.trim_matches(' ').len() < cell.len() || (columns.len() == 1 && cell.is_empty())
            {
                write!(out, "\"{prefix}{}\"", cell.replace('"', "\"\""))?;
            } else {
                out.write_all(prefix.as_bytes())?;
                out.write_all(cell.as_bytes())?;
            }
        }
        out.write_all(b"\n")
    };
    if with_header {
        write_row(&mut columns.iter().map(|(name, _)| name.as_str()))?;
    }
    let texts: Vec<_> = columns.iter().map(|(_, column)| column.spelled()).collect();
    for row in 0..texts.first().map_or(0, |texts| texts.len()) {
        write_row(&mut texts.iter().map(|texts| texts.get(row)))?;
    }
    Ok(escaped)
}

pub(super) fn formulas_note(formulas: usize) -> Option<String> {
    let cells = counted(formulas, "cell");
    (formulas > 0).then(|| format!("put an apostrophe before {cells} that a spreadsheet would run as a formula; .xlsx and .parquet need none"))
}
