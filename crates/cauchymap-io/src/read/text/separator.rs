//! Finding the separator.

use super::fields::{self, Fields, NO_SEPARATOR, SPACES};
use super::numbers;
use super::sample::{commonest, first_rows};

/// How well one separator cuts the first rows.
#[derive(Clone, Copy)]
struct Trial {
    separator: u8,
    rows: usize,
    width: usize,
    /// The rows of that width.
    agreeing: usize,
    numbers: usize,
    words: usize,
}

fn try_separator(text: &str, separator: u8) -> Option<Trial> {
    let lines = || fields::rows(text, separator).map(|row| &text[row.start..row.end]);
    let mut sample = first_rows(lines().filter(|line| !line.starts_with('#')), |line| line.len());
    if sample.len() < 3 {
        sample =
            first_rows(lines().filter(|line| !super::sample::is_surely_comment(line)), |line| line.len());
    }
    let (mut widths, mut numbers, mut words) = (Vec::new(), 0, 0);
    for line in sample {
        let mut fields = Fields::new(line, separator);
        let mut width = 0;
        for field in fields.by_ref().take(1000) {
            width += 1;
            match numbers::typed(&field) {
                Some(number) if number.unit.is_empty() => numbers += 1,
                _ => words += usize::from(!numbers::is_gap(&field)),
            }
        }
        widths.push(width + fields.count());
    }
    let rows = widths.len();
    widths.retain(|&width| width > 1);
    let (width, agreeing) = commonest(&widths)?;
    (widths.len() * 2 >= rows).then_some(Trial { separator, rows, width, agreeing, numbers, words })
}

/// The separator that gives the most rows of one width, and then the most numbers. Spaces also occur inside
/// fields, so they must do better on both numbers and words.
pub(super) fn detect(text: &str) -> u8 {
    // Of equals the last wins: `1,5;2,5` is two numbers with decimal commas.
    let trials = b",|;\t".iter().filter_map(|&separator| try_separator(text, separator));
    let marked = trials.max_by_key(|trial| {
        (trial.agreeing, trial.numbers, if trial.numbers == 0 { trial.width } else { 0 })
    });
    match (marked, try_separator(text, SPACES)) {
        (Some(marked), Some(spaces)) => {
            let aligned = marked.separator == b'\t'
                && marked.agreeing * 10 < marked.rows * 8
                && spaces.agreeing == spaces.rows;
            let better = spaces.numbers > marked.numbers
                && spaces.words < marked.words
                && spaces.agreeing >= marked.agreeing;
            if aligned || better { SPACES } else { marked.separator }
        }
        (Some(marked), None) => marked.separator,
        (None, Some(spaces)) => {
            let regular =
                spaces.agreeing * 10 >= spaces.rows * 9 && (spaces.width > 2 || text.starts_with('"'));
            if regular || spaces.numbers > spaces.rows { SPACES } else { NO_SEPARATOR }
        }
        (None, None) => NO_SEPARATOR,
    }
}

pub(super) fn name(separator: u8) -> String {
    match separator {
        b',' => "commas".into(),
        b';' => "semicolons".into(),
        b'\t' => "tabs".into(),
        SPACES => "spaces".into(),
        NO_SEPARATOR => "line ends only".into(),
        other => format!("`{}`", other as char),
    }
}
