//! What a sample of rows shows of a table's width and of each column.

use std::borrow::Cow;
use std::collections::HashMap;

use super::fields::{Document, Fields, Row};
use super::numbers::{self, Evidence};
use crate::error::{Result, ensure};

/// The most columns that a text table may have.
pub(super) const MAX_COLUMNS: usize = 2_000_000;

/// The first few hundred rows, or fewer if they are long.
pub(super) fn first_rows<T>(rows: impl Iterator<Item = T>, length: impl Fn(&T) -> usize) -> Vec<T> {
    let (mut count, mut bytes) = (0, 0);
    let more = |row: &T| {
        count += 1;
        bytes += length(row);
        count <= 12 || (count <= 300 && bytes < 100_000)
    };
    rows.take_while(more).collect()
}

/// The commonest width, the larger of equals, and its count.
pub(super) fn commonest(widths: &[usize]) -> Option<(usize, usize)> {
    let mut counts = HashMap::<usize, usize>::new();
    widths.iter().for_each(|&width| *counts.entry(width).or_default() += 1);
    counts.into_iter().max_by_key(|&(width, count)| (count, width))
}

/// `#FF0000` and `#12` may begin a row of data.
pub(super) fn is_surely_comment(line: &str) -> bool {
    line.strip_prefix('#').is_some_and(|rest| rest.is_empty() || rest.starts_with([' ', '#']))
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Empty,
    /// A missing value spelled out.
    Gap,
    Number,
    /// A number with a unit.
    Quantity,
    Word,
}

/// A row cut into fields.
pub(super) struct Cut<'a> {
    pub cells: Vec<Cow<'a, str>>,
    pub kinds: Vec<Kind>,
    /// How many cells are not empty.
    pub filled: usize,
}

impl<'a> Cut<'a> {
    pub fn new(fields: Fields<'a>) -> Self {
        let cells: Vec<_> = fields.take(MAX_COLUMNS + 1).collect();
        let kind = |cell: &Cow<str>| match () {
            _ if cell.trim().is_empty() => Kind::Empty,
            _ if numbers::bare(cell, b'.').is_some_and(|(value, _)| !value.is_nan()) => Kind::Number,
            _ if numbers::is_gap(cell) => Kind::Gap,
            _ => numbers::typed(cell)
                .map_or(Kind::Word, |n| if n.unit.is_empty() { Kind::Number } else { Kind::Quantity }),
        };
        let kinds: Vec<_> = cells.iter().map(kind).collect();
        Self { filled: kinds.iter().filter(|&&kind| kind != Kind::Empty).count(), cells, kinds }
    }

    /// The number of cells up to the last that is not empty.
    pub fn reach(&self) -> usize {
        self.kinds.iter().rposition(|&kind| kind != Kind::Empty).map_or(0, |last| last + 1)
    }

    /// Moves the cells one to the right.
    pub fn indent(&mut self) {
        self.cells.insert(0, "".into());
        self.kinds.insert(0, Kind::Empty);
    }
}

/// Rows from the start of a table and from all through it.
pub(super) struct Sample<'a> {
    /// Those of the usual width.
    pub rows: Vec<Cut<'a>>,
    pub width: usize,
    /// The width without the empty columns at the end, which a row may leave off.
    pub reach: usize,
    /// What each column mostly holds.
    pub columns: Vec<Kind>,
    /// How many cells a typical row fills.
    pub filled: usize,
}

impl<'a> Sample<'a> {
    pub fn new(document: &'a Document) -> Result<Self> {
        let rows_without = |comment: fn(&str) -> bool| -> Vec<Row> {
            let wanted = |row: &Row| !comment(document.line(*row)) && !document.is_bare(*row);
            let length = |row: &Row| row.end - row.start;
            let mut rows = first_rows(document.rows.iter().copied().filter(wanted), length);
            let later = &document.rows[document
                .rows
                .partition_point(|row| rows.last().is_none_or(|last| row.start <= last.start))..];
            let spread = later.iter().copied().step_by(later.len().div_ceil(rows.len().max(1)).max(1));
            rows.extend(spread.filter(wanted));
            rows
        };
        let mut rows = rows_without(|line| line.starts_with('#'));
        if rows.len() < 3 {
            rows = rows_without(is_surely_comment);
        }
        let mut rows: Vec<_> = rows.into_iter().map(|row| Cut::new(document.fields(row))).collect();
        let mut widths: Vec<_> = rows.iter().map(|row| row.cells.len()).collect();
        if widths.iter().any(|&width| width > 1) {
            widths.retain(|&width| width > 1);
        }
        let width = commonest(&widths).map_or(0, |(width, _)| width);
        ensure!(
            width > 0,
            "there are no rows, only blank lines or comments; check the step that wrote the file"
        );
        ensure!(
            width <= MAX_COLUMNS,
            "rows of more than {MAX_COLUMNS} fields are past the limit; save the table as .npy"
        );
        rows.retain(|row| row.cells.len() == width);
        let kind = |at: usize| {
            let count = |kind: Kind| rows.iter().filter(|row| row.kinds[at] == kind).count();
            match (count(Kind::Number), count(Kind::Quantity), count(Kind::Word)) {
                (0, 0, 0) => Kind::Empty,
                (numbers, quantities, words) if numbers + quantities < words => Kind::Word,
                (numbers, quantities, _) if quantities > numbers => Kind::Quantity,
                _ => Kind::Number,
            }
        };
        let columns = (0..width).map(kind).collect();
        let mut filled: Vec<_> = rows.iter().map(|row| row.filled).collect();
        filled.sort_unstable();
        let reach = rows.iter().map(Cut::reach).max().unwrap_or(width);
        Ok(Self { width, reach, columns, filled: filled[filled.len() / 2], rows })
    }

    /// The sample without its document, with only the first cell of each row.
    pub fn into_owned(self) -> Sample<'static> {
        let owned = |row: Cut| Cut {
            cells: row.cells.iter().take(1).map(|cell| cell.to_string().into()).collect(),
            kinds: Vec::new(),
            filled: row.filled,
        };
        let Self { rows, width, reach, columns, filled } = self;
        Sample { rows: rows.into_iter().map(owned).collect(), width, reach, columns, filled }
    }

    pub fn is_numeric(&self, column: usize) -> bool {
        matches!(self.columns.get(column), Some(Kind::Number | Kind::Quantity))
    }

    /// Whether a row has the table's width, empty cells at the end aside.
    pub fn fits(&self, row: &Cut) -> bool {
        row.cells.len() >= self.reach && row.reach() <= self.width
    }

    /// Whether a row fills at least half as many cells as a typical one, and is more than a title.
    pub fn is_full(&self, row: &Cut) -> bool {
        row.filled * 2 >= self.filled && (row.filled > 1 || self.filled == 1 || row.kinds[0] != Kind::Word)
    }

    /// How many numbers and how many words a row has in the columns of numbers.
    pub fn numbers_and_words(&self, row: &Cut) -> (usize, usize) {
        let (mut numbers, mut words) = (0, 0);
        for (&kind, &column) in row.kinds.iter().zip(&self.columns) {
            match (kind, column) {
                (Kind::Number, Kind::Number | Kind::Quantity) | (Kind::Quantity, Kind::Quantity) => {
                    numbers += 1
                }
                (Kind::Word | Kind::Quantity, Kind::Number | Kind::Quantity) => words += 1,
                _ => {}
            }
        }
        (numbers, words)
    }

    /// Whether at least half of a row's words are found again in their columns, as values are and names are not.
    pub fn recurs(&self, row: &Cut) -> bool {
        let words = (0..self.width.min(row.cells.len())).filter(|&at| row.kinds[at] == Kind::Word).take(200);
        let copies = self.rows.iter().filter(|other| other.cells == row.cells).count();
        // A header that is repeated, as in files glued together, is still a header.
        let own = if self.numbers_and_words(row).1 > 0 { copies.max(1) } else { 1 };
        let again =
            |&at: &usize| self.rows.iter().filter(|other| other.cells[at] == row.cells[at]).count() > own;
        let count = words.clone().filter(again).count();
        count > 0 && count * 2 >= words.count()
    }

    /// What the numbers show of the decimal mark, and a number with a comma that could be read either way.
    pub fn decimal_evidence(&self) -> (Evidence, Option<&str>) {
        let (mut evidence, mut doubtful) = (Evidence::default(), None);
        let cells = self.rows.iter().flat_map(|row| row.cells.iter().enumerate());
        for (_, cell) in cells.filter(|(at, cell)| self.is_numeric(*at) && cell.contains(['.', ','])) {
            if let Some(number) = numbers::typed(cell) {
                evidence.add(&number);
                doubtful = doubtful.or(cell.contains(',').then_some(&**cell));
            }
        }
        (evidence, doubtful)
    }
}
