//! Cutting text into rows and fields.
//!
//! A field is quoted only if its closing quote ends it, so a stray quote is an ordinary character and
//! cannot swallow the rest of the file.

use std::borrow::Cow;

use memchr::{memchr, memchr2, memchr3};
use rayon::prelude::*;

use super::numbers::{self, Form};
use crate::table::Texts;

/// As a separator, any run of spaces and tabs.
pub(super) const SPACES: u8 = b' ';
/// As a separator, none: each line is one field.
pub(super) const NO_SEPARATOR: u8 = b'\n';

/// Where a row lies in the text, without its line end.
#[derive(Debug, Clone, Copy)]
pub(super) struct Row {
    pub start: usize,
    pub end: usize,
    /// The line that it starts on, counting from 1.
    pub line: u32,
}

/// A text and its rows.
pub(crate) struct Document {
    pub(super) text: String,
    pub(super) separator: u8,
    pub(super) rows: Vec<Row>,
}

impl std::fmt::Debug for Document {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "a text of {} rows", self.rows.len())
    }
}

impl Document {
    pub(super) fn line(&self, row: Row) -> &str {
        &self.text[row.start..row.end]
    }

    pub(super) fn fields(&self, row: Row) -> Fields<'_> {
        Fields::new(self.line(row), self.separator)
    }

    /// Whether a row has nothing but separators.
    pub(super) fn is_bare(&self, row: Row) -> bool {
        self.fields(row).all(|field| field.is_empty())
    }

    /// Some fields of every row, which must rise. Each row is split once.
    pub(crate) fn columns(&self, fields: &[usize]) -> Vec<Texts> {
        let of_rows = |rows: &[Row]| {
            let mut columns = vec![Texts::default(); fields.len()];
            for &row in rows {
                let (mut rest, mut next) = (self.fields(row), 0);
                for (column, &field) in columns.iter_mut().zip(fields) {
                    column.push(&rest.nth(field - next).unwrap_or_default());
                    next = field + 1;
                }
            }
            columns
        };
        let parts: Vec<Vec<Texts>> = self.rows.par_chunks(1024).map(of_rows).collect();
        (0..fields.len())
            .into_par_iter()
            .map(|at| parts.iter().flat_map(|part| part[at].iter()).collect())
            .collect()
    }

    /// One field of every row.
    pub(crate) fn column(&self, field: usize) -> Texts {
        self.columns(&[field]).remove(0)
    }

    /// A copy of some rows.
    pub(crate) fn take(&self, rows: &[usize]) -> Self {
        let mut excerpt = Self { text: String::new(), separator: self.separator, rows: Vec::new() };
        for row in rows.iter().map(|&row| self.rows[row]) {
            let start = excerpt.text.len();
            excerpt.text.push_str(self.line(row));
            excerpt.end_row(start, row.line);
        }
        excerpt
    }

    /// Adds a row made of the text since `start`.
    pub(super) fn end_row(&mut self, start: usize, line: u32) {
        self.rows.push(Row { start, end: self.text.len(), line });
    }
}

/// Appends a field to a tab-separated row, in quotes if it needs them.
pub(super) fn push_field(row: &mut String, field: &str) {
    if field.starts_with(['"', ' ']) || field.ends_with(' ') || field.contains('\t') {
        row.extend(["\"", &field.replace('"', "\"\""), "\""]);
    } else {
        row.push_str(field);
    }
}

/// The position of the quote that closes the field opened at `open`, and of the field's end.
fn closing_quote(bytes: &[u8], open: usize, separator: u8) -> Option<(usize, usize)> {
    let mut at = open + 1;
    loop {
        let quote = at + memchr(b'"', &bytes[at..])?;
        // R's write.table puts a backslash before a quote inside a field.
        let escaped = bytes[quote - 1] == b'\\';
        at = quote + 1;
        if escaped && separator == SPACES {
            continue;
        }
        if bytes.get(at) == Some(&b'"') {
            at += 1;
            continue;
        }
        let padding = bytes[at..].iter().take_while(|&&byte| byte == b' ' && separator != SPACES).count();
        match bytes.get(at + padding) {
            Some(&next) if !separates(next, separator) && next != b'\n' && next != b'\r' => {
                if !escaped {
                    return None;
                }
            }
            _ => return Some((quote, at + padding)),
        }
    }
}

#[inline(always)]
fn separates(byte: u8, separator: u8) -> bool {
    byte == separator || (separator == SPACES && byte == b'\t')
}

/// The rows of a text that are not blank. A line end inside quotes does not end a row.
pub(super) fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let bytes = text.as_bytes();
    let (mut at, mut line) = (if text.starts_with('\u{feff}') { 3 } else { 0 }, 1u32);
    let all = std::iter::from_fn(move || {
        let (start, first_line) = (at, line);
        if start >= bytes.len() {
            return None;
        }
        let end = loop {
            let Some(found) = memchr3(b'\n', b'\r', b'"', &bytes[at..]).map(|found| at + found) else {
                break bytes.len();
            };
            if bytes[found] != b'"' {
                break found;
            }
            let before = bytes[start..found].iter().rev().find(|&&byte| byte != b' ' || separator == SPACES);
            let opens = before.is_none_or(|&byte| separates(byte, separator));
            at = found + 1;
            if opens && let Some((close, _)) = closing_quote(bytes, found, separator) {
                line =
                    line.saturating_add(bytes[found..close].iter().filter(|&&b| b == b'\n').count() as u32);
                at = close + 1;
            }
        };
        at = end + if bytes[end..].starts_with(b"\r\n") { 2 } else { 1 };
        line = line.saturating_add(1);
        Some(Row { start, end, line: first_line })
    });
    // Old DOS programs end a file with Ctrl-Z.
    let blank = move |byte: &u8| matches!(byte, b' ' | 0x1a) || (*byte == b'\t' && separator != b'\t');
    all.filter(move |row| !bytes[row.start..row.end].iter().all(blank))
}

/// The fields of one row, without quotes, and without the spaces around them.
pub(super) struct Fields<'a> {
    row: &'a str,
    /// Where the next field starts; past the end once the last has been given.
    at: usize,
    separator: u8,
}

impl<'a> Fields<'a> {
    pub fn new(row: &'a str, separator: u8) -> Self {
        let row = if separator == SPACES { row.trim_matches([' ', '\t']) } else { row };
        Self { row, at: 0, separator }
    }

    /// The next field if it is a bare number, which is then passed; otherwise nothing changes.
    #[inline(always)]
    pub fn next_number(&mut self, mark: u8, seen: Form) -> Option<(f64, Form)> {
        let rest = self.row.as_bytes().get(self.at..)?;
        let (value, length, form) = numbers::leading(rest, mark, seen)?;
        if rest.get(length).is_some_and(|&next| next != self.separator) {
            return None;
        }
        self.pass(self.at + length);
        Some((value, form))
    }

    #[inline(always)]
    fn pass(&mut self, end: usize) {
        self.at = end + 1;
        if self.separator == SPACES {
            while self.row.as_bytes().get(self.at).is_some_and(|&byte| separates(byte, SPACES)) {
                self.at += 1;
            }
        }
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = Cow<'a, str>;

    fn next(&mut self) -> Option<Self::Item> {
        let bytes = self.row.as_bytes();
        let start = self.at + bytes.get(self.at..)?.iter().take_while(|&&byte| byte == b' ').count();
        if bytes.get(start) == Some(&b'"')
            && let Some((close, end)) = closing_quote(bytes, start, self.separator)
            && bytes.get(end).is_none_or(|&next| separates(next, self.separator))
        {
            self.pass(end);
            let inside = &self.row[start + 1..close];
            return Some(match inside.contains('"') {
                false => inside.into(),
                true if inside.contains("\"\"") => inside.replace("\"\"", "\"").into(),
                true => inside.replace("\\\"", "\"").into(),
            });
        }
        let other = if self.separator == SPACES { b'\t' } else { self.separator };
        let end =
            memchr2(self.separator, other, &bytes[start..]).map_or(bytes.len(), |length| start + length);
        self.pass(end);
        Some(self.row[start..end].trim_end_matches(' ').into())
    }
}
