//! A column's cells as numbers or as levels, with the codes for a missing value taken out.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::table::{Cells, Column, Floats, Texts};

/// The numbers and words that the user says stand for a missing value.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Codes(Vec<String>);

impl Codes {
    pub fn new(given: &[String]) -> Self {
        let codes = given.iter().flat_map(|codes| codes.split(',')).map(|code| code.trim().to_lowercase());
        Self(codes.filter(|code| code != "none").collect())
    }

    /// Infinity stands for both its signs.
    pub fn numbers(&self) -> Vec<f64> {
        let numbers = self.0.iter().filter_map(|code| code.parse::<f64>().ok());
        numbers.flat_map(|code| [code, if code.is_infinite() { -code } else { code }]).collect()
    }

    /// A cell's text in lower case, unless it is missing.
    pub fn level(&self, texts: &Texts, row: usize) -> Option<String> {
        texts.value(row).map(str::to_lowercase).filter(|level| !self.0.contains(level))
    }

    /// How many rows have each level, whatever its letter case. Counting ends after `most` levels.
    pub fn levels(&self, texts: &Texts, most: usize) -> BTreeMap<String, usize> {
        let mut levels = BTreeMap::new();
        for level in (0..texts.len()).filter_map(|row| self.level(texts, row)) {
            *levels.entry(level).or_default() += 1;
            if levels.len() > most {
                break;
            }
        }
        levels
    }
}

/// A number among text. A limit of detection, `<0.01`, counts as that limit.
///
/// This is stricter than the table reader, which has a whole column's evidence. In a column of text, `18-` is a
/// band, `(5)` a code and `661 856 734` a telephone, and no digit groups can be told from decimals.
pub(super) fn parse(text: &str) -> Option<f64> {
    let text = text.trim_start_matches(['<', '>', '≤', '≥', '=', ' ']);
    match text.split_once(',') {
        // Three digits after a comma may be thousands.
        Some((whole, part)) if part.len() != 3 || whole == "0" => format!("{whole}.{part}").parse().ok(),
        _ => text.parse().ok(),
    }
}

/// The cells as numbers, with NaN for any other text and for the codes.
pub(super) fn numbers<'a>(column: &'a Column, codes: &[f64]) -> Cow<'a, Floats> {
    let mut values = match &column.cells {
        Cells::Numbers(values) => Cow::Borrowed(values),
        Cells::Text(texts) | Cells::Dates(texts) => {
            let values = (0..texts.len()).map(|row| texts.value(row).and_then(parse).unwrap_or(f64::NAN));
            Cow::Owned(values.collect::<Vec<_>>().into())
        }
    };
    if !codes.is_empty() {
        blank(values.to_mut(), codes);
    }
    values
}

/// Replaces the codes with NaN.
pub(super) fn blank(values: &mut Floats, codes: &[f64]) {
    match values {
        Floats::F32(values) => {
            values.iter_mut().filter(|v| codes.iter().any(|&c| c as f32 == **v)).for_each(|v| *v = f32::NAN)
        }
        Floats::F64(values) => values.iter_mut().filter(|v| codes.contains(v)).for_each(|v| *v = f64::NAN),
    }
}

/// The rows whose text is neither a number nor missing.
pub(super) fn strays<'a>(texts: &'a Texts, codes: &'a Codes) -> impl Iterator<Item = usize> + 'a {
    (0..texts.len()).filter(|&row| codes.level(texts, row).is_some_and(|text| parse(&text).is_none()))
}

pub(super) fn is_whole(value: f64) -> bool {
    value == value as i64 as f64
}

/// What one pass over a column's numbers shows.
#[derive(Debug, Clone, Copy)]
pub(super) struct Profile {
    pub filled: usize,
    pub least: f64,
    pub most: f64,
    pub whole: bool,
}

impl Profile {
    pub fn of(values: impl Iterator<Item = f64>) -> Self {
        let start = Self { filled: 0, least: f64::INFINITY, most: f64::NEG_INFINITY, whole: true };
        values.filter(|value| !value.is_nan()).fold(start, |seen, value| Self {
            filled: seen.filled + 1,
            least: if value < seen.least { value } else { seen.least },
            most: if value > seen.most { value } else { seen.most },
            whole: seen.whole && is_whole(value),
        })
    }

    pub fn within(&self, least: f64, most: f64) -> bool {
        self.least >= least && self.most <= most
    }

    /// An extreme such as -999 that cannot be one of the column's own values. `high` allows 99 and 999 too,
    /// which a wide table of counts holds by chance.
    pub fn missing_code(&self, values: &Floats, high: bool) -> Option<f64> {
        let nines = |value: f64| {
            let whole = value.abs().trunc();
            let part = ((value.abs() - whole) * 100.0).round();
            (1..=9).any(|digits| whole == 10f64.powi(digits) - 1.0)
                && (is_whole(value) || (whole > 9.0 && [25.0, 90.0, 99.0].contains(&part)))
        };
        let candidates = [(self.least, self.least < 0.0), (self.most, high && self.most > 10.0)];
        candidates.into_iter().filter(|&(code, allowed)| allowed && nines(code)).map(|c| c.0).find(|&code| {
            let rest = Self::of(values.iter().filter(|&value| value != code));
            let (range, repeated) = (rest.most - rest.least, self.filled - rest.filled > 1);
            let far = (rest.least - code).max(code - rest.most) > 3.0 * range;
            let out_of_place = code < 0.0 && rest.least >= 0.0;
            range > 0.0 && (far || out_of_place) && (repeated || code.abs() > 900.0)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn only_plain_numbers_and_limits_are_read_among_text() {
        assert_eq!(
            ["1.234", "0,123", "2,5", "=<0.5", "-3"].map(parse),
            [1.234, 0.123, 2.5, 0.5, -3.0].map(Some)
        );
        assert_eq!(["1,234", "2.534.097", "18-", "(5)", "661 856 734", "3 kg"].map(parse), [None; 6]);
    }
}
