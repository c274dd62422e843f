//! Deciding whether a column of texts holds numbers, dates or words.

use std::collections::HashSet;

use super::dates::is_date;
use super::numbers::{self, Evidence};
use crate::error::Result;
use crate::table::{Cells, Column, Floats, Spelling, Texts};

/// A column and what the user should know of its reading.
pub(crate) struct Inferred {
    pub column: Column,
    /// A remark, with the first row that it applies to.
    pub remark: Option<(usize, String)>,
}

/// Types a column. Its own numbers decide the decimal mark where they can, and otherwise `mark` does.
pub(crate) fn infer(name: &str, texts: Texts, mark: u8) -> Result<Inferred> {
    let mut tally = Tally { rows_in_all: Some(texts.len()), ..Tally::default() };
    let readings = tally.add(&texts, mark, |row| row);
    Ok(Inferred { column: tally.typed(name, texts, mark, |_| readings)?, remark: tally.remark(mark) })
}

/// What is known of some numbers.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Seen {
    pub least: f64,
    pub most: f64,
    pub has_gap: bool,
    pub has_fraction: bool,
}

impl Default for Seen {
    fn default() -> Self {
        Self { least: f64::INFINITY, most: f64::NEG_INFINITY, has_gap: false, has_fraction: false }
    }
}

impl Seen {
    /// `None` unless the column holds numbers.
    pub fn of(column: &Column) -> Option<Self> {
        let mut seen = Self::default();
        seen.add(column.numbers()?.iter());
        Some(seen)
    }

    pub fn add(&mut self, values: impl Iterator<Item = f64>) {
        for value in values {
            (self.least, self.most) = (self.least.min(value), self.most.max(value));
            self.has_gap |= value.is_nan();
            self.has_fraction = self.has_fraction || (!value.is_nan() && value.fract() != 0.0);
        }
    }

    /// Whether every number is missing.
    pub fn is_void(&self) -> bool {
        self.least > self.most
    }
}

/// How many values are of some kind, and the first with its place.
#[derive(Clone, Default)]
struct Examples {
    count: usize,
    first: Option<(usize, String)>,
}

impl Examples {
    fn add(&mut self, place: usize, text: &str) {
        self.count += 1;
        self.first.get_or_insert_with(|| (place, text.chars().take(40).collect()));
    }

    fn remark(&self, what: &str) -> Option<(usize, String)> {
        let (place, shown) = self.first.as_ref()?;
        Some((*place, format!("has {} {what}, such as {shown:?}", counted(self.count, "value"))))
    }
}

/// A text's value with a decimal point and with a decimal comma.
type Reading = [f64; 2];

/// All that decides a column's type, gathered from its texts in any number of parts.
#[derive(Clone, Default)]
pub(crate) struct Tally {
    /// Where it is known, the count of numbers ends once most rows are words.
    rows_in_all: Option<usize>,
    numbers: usize,
    words: Examples,
    limits: Examples,
    evidence: Evidence,
    /// The first two.
    units: Vec<String>,
    /// For each decimal mark, the numbers; and the first few that differ.
    seen: [Seen; 2],
    distinct: [HashSet<u64>; 2],
    has_value: bool,
    has_other_than_date: bool,
    zero_padded: bool,
}

/// A column with more whole numbers than this is measured.
const MOST_CLASSES: usize = 30;

impl Tally {
    /// Counts more rows, and reads them. `place` numbers a row for a remark.
    pub fn add(&mut self, texts: &Texts, mark: u8, place: impl Fn(usize) -> usize) -> Vec<Reading> {
        let mut readings = Vec::new();
        for (row, text) in texts.iter().enumerate() {
            let number = numbers::typed(text).filter(|number| !number.value(mark).is_nan());
            if let Some(number) = &number {
                self.numbers += 1;
                self.evidence.add(number);
                if !number.unit.is_empty()
                    && self.units.len() < 2
                    && !self.units.iter().any(|u| u == number.unit)
                {
                    self.units.push(number.unit.into());
                }
                if number.limit {
                    self.limits.add(place(row), text);
                }
            } else if !numbers::is_gap(text) {
                self.words.add(place(row), text);
                if self.rows_in_all.is_some_and(|rows| self.words.count * 2 > rows) {
                    break;
                }
            }
            readings.push(number.map_or([f64::NAN; 2], |number| [number.value(b'.'), number.value(b',')]));
        }
        for (side, (seen, distinct)) in self.seen.iter_mut().zip(&mut self.distinct).enumerate() {
            let values = readings.iter().map(|reading| reading[side]);
            seen.add(values.clone());
            for value in values.filter(|value| !value.is_nan()) {
                if distinct.len() > MOST_CLASSES {
                    break;
                }
                distinct.insert(value.to_bits());
            }
        }
        let is_code =
            |text: &str| text.len() > 1 && text.starts_with('0') && text.bytes().all(|b| b.is_ascii_digit());
        let mut given = texts.iter().filter(|text| !crate::is_missing(text));
        self.has_value = self.has_value || given.clone().next().is_some();
        self.has_other_than_date = self.has_other_than_date || !given.all(is_date);
        self.zero_padded = self.zero_padded || texts.iter().any(|text| is_code(text.trim()));
        readings
    }

    fn side(&self, mark: u8) -> usize {
        usize::from(self.evidence.mark().unwrap_or(mark) == b',')
    }

    /// What is known of the column's numbers, if that is what it holds.
    pub fn numbers(&self, mark: u8) -> Option<Seen> {
        let (side, count, words) = (self.side(mark), self.numbers, self.words.count);
        // A few words among measurements are gaps; among a few whole numbers (chromosomes) they are categories.
        let measured = self.seen[side].has_fraction || self.distinct[side].len() > MOST_CLASSES;
        let few_odd = (words + self.limits.count) * 50 <= count || (words * 4 <= count && measured);
        let numeric = if count == 0 { !self.has_value } else { self.units.len() <= 1 && few_odd };
        numeric.then_some(self.seen[side])
    }

    /// What the user should know of the column's reading, with the place of the first row that it applies to.
    pub fn remark(&self, mark: u8) -> Option<(usize, String)> {
        let Self { words, limits, .. } = self;
        match self.numbers(mark) {
            Some(_) => {
                words.remark("read as missing among its numbers").or(limits.remark("read as the limit given"))
            }
            None => {
                words.remark("other than a number and is read as text").filter(|_| self.numbers > words.count)
            }
        }
    }

    /// Some of the texts that were counted, as the type of them all.
    pub fn column(&self, name: &str, texts: Texts, mark: u8) -> Result<Column> {
        self.typed(name, texts, mark, |texts| Self::default().add(texts, mark, |row| row))
    }

    fn typed(
        &self,
        name: &str,
        texts: Texts,
        mark: u8,
        read: impl FnOnce(&Texts) -> Vec<Reading>,
    ) -> Result<Column> {
        if self.numbers(mark).is_none() {
            let cells = if self.has_other_than_date { Cells::Text(texts) } else { Cells::Dates(texts) };
            return Ok(Column::new(name, cells));
        }
        let side = self.side(mark);
        let values: Vec<f64> = read(&texts).iter().map(|reading| reading[side]).collect();
        let column = Column::from_numbers(name, Floats::exact(&values)?);
        Ok(Column { zero_padded: self.zero_padded, spelling: Spelling::Kept(texts), ..column })
    }
}

/// `1 value`, `2 values`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
