//! Finding the header among a table's first rows, and the names in it.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use super::numbers;
use super::sample::{Cut, Kind, Sample};

/// The rows of the header. With no header the range is empty, and lies where the data starts.
/// `apart` says of each row whether a blank line sets it off from the next.
pub(super) fn find(head: &[Cut], apart: &[bool], sample: &Sample) -> Range<usize> {
    let is_whole = |row: &Cut| sample.fits(row) && sample.is_full(row);
    let mostly_numbers = |row: &Cut| {
        let (numbers, words) = sample.numbers_and_words(row);
        numbers > words
    };
    let Some(data) = head.iter().position(|row| is_whole(row) && mostly_numbers(row)) else {
        // Only words: the first whole row is a header unless its words are found again below.
        let first = head.iter().position(is_whole).unwrap_or(0);
        let fuller = head.get(first + 1).is_some_and(|next| next.filled > head[first].filled);
        let first = first + usize::from(fuller && is_groups(&head[first]));
        return first..first + usize::from(!sample.recurs(&head[first]));
    };
    let named = rows_of_words(&head[..data], apart, sample);
    let complete =
        named.as_ref().is_some_and(|rows| head[rows.clone()].iter().any(|row| is_complete(row, sample)));
    if !complete && numbers_are_names(&head[data], sample) {
        return named.filter(|rows| rows.end == data).map_or(data, |rows| rows.start)..data + 1;
    }
    named.unwrap_or_else(|| {
        // Rows with few values may come before the first full one.
        let is_data = |row: &Cut| {
            let no_words =
                sample.numbers_and_words(row).1 == 0 && (could_name(row, sample) || sample.is_numeric(0));
            sample.fits(row) && (no_words || sample.recurs(row))
        };
        let first = head[..data].iter().rposition(|row| !is_data(row)).map_or(0, |title| title + 1);
        first..first
    })
}

/// The header among the rows above the first full row of numbers, if it is one of words.
fn rows_of_words(head: &[Cut], apart: &[bool], sample: &Sample) -> Option<Range<usize>> {
    let has_names = |row: &Cut| {
        let (numbers, words) = sample.numbers_and_words(row);
        // pandas' index, which has no name, may be the only column of numbers.
        let over_index =
            row.kinds[0] == Kind::Empty && sample.is_numeric(0) && row.filled + 1 == sample.reach;
        could_name(row, sample) && (words > 0 || over_index) && words >= numbers && !sample.recurs(row)
    };
    let last = head.iter().rposition(has_names)?;
    let belongs = |at: usize| !apart[at] && could_name(&head[at], sample);
    let first = (0..last).rfind(|&at| !belongs(at)).map_or(0, |title| title + 1);
    if !head[first..=last].iter().any(|row| sample.is_full(row) && has_names(row)) {
        return None;
    }
    // Below a complete row of names, anything that could be data is.
    let complete =
        (first..=last).find(|&at| has_names(&head[at]) && is_complete(&head[at], sample)).unwrap_or(last);
    let end = (complete + 1..=last).find(|&at| could_be_data(&head[at], sample)).unwrap_or(last + 1);
    let Some(next) = head.get(end) else { return Some(first..end) };
    let is_rule = next.cells.iter().all(|cell| cell.chars().all(|c| matches!(c, '-' | ':')));
    // Below a header of several levels, pandas gives the name of the index a row of its own.
    let names_index = end - first > 1
        && next.reach() == 1
        && head[first..end].iter().all(|row| row.kinds[0] == Kind::Empty);
    Some(first..end + usize::from(is_rule || names_index))
}

fn could_name(row: &Cut, sample: &Sample) -> bool {
    let is_title = row.filled == 1 && row.kinds[0] != Kind::Empty && sample.filled > 1;
    sample.fits(row) && row.filled > 0 && !is_title
}

fn is_complete(row: &Cut, sample: &Sample) -> bool {
    distinct(row) * 2 > sample.filled
}

/// Tells `S1,failed,failed` from a row of units or of questions.
fn could_be_data(row: &Cut, sample: &Sample) -> bool {
    let (numbers, words) = sample.numbers_and_words(row);
    let has_identifier = row.cells[0].ends_with(|c: char| c.is_ascii_digit());
    let among_values = |cell: &Cow<str>| {
        let mut values = sample.rows.iter().filter(|other| other.cells.contains(cell));
        values.any(|other| sample.numbers_and_words(other).0 > 0)
    };
    let mut its_words = row.cells.iter().zip(&row.kinds).filter(|(_, kind)| **kind == Kind::Word).take(20);
    numbers > 0 || words == 0 || has_identifier || its_words.any(|(cell, _)| among_values(cell))
}

fn is_groups(row: &Cut) -> bool {
    row.filled * 2 <= row.cells.len()
}

fn distinct(row: &Cut) -> usize {
    row.cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty()).collect::<HashSet<_>>().len()
}

/// Whether a first row of numbers names the columns: years, wavelengths, sample numbers or pandas' 0, 1, 2.
fn numbers_are_names(row: &Cut, sample: &Sample) -> bool {
    const CORNERS: [&str; 8] = ["id", "name", "gene", "sample", "country", "label", "class", "index"];
    let values_of = |row: &Cut| -> Vec<f64> {
        let cells = row.cells.iter().zip(&row.kinds).filter(|(_, kind)| **kind == Kind::Number);
        cells.filter_map(|(cell, _)| Some(numbers::typed(cell)?.value(b'.'))).collect()
    };
    if distinct(row) < row.filled
        || row.kinds.iter().take(sample.reach).skip(1).any(|&kind| kind == Kind::Gap)
    {
        return false;
    }
    let values = values_of(row);
    let others: Vec<_> = sample.rows.iter().filter(|other| other.cells != row.cells).collect();
    let below: Vec<_> = others.iter().take(30).map(|other| values_of(other)).collect();
    let whole = |values: &[f64]| values.iter().all(|value| value.fract() == 0.0);
    let monotonic = |values: &[f64]| values.is_sorted_by(|a, b| a < b) || values.is_sorted_by(|a, b| a > b);
    let years = |values: &[f64]| whole(values) && values.iter().all(|value| (1800.0..2200.0).contains(value));
    let counts = |values: &[f64]| values.iter().zip(0..).all(|(&value, count)| value == f64::from(count));
    let only_here = |test: &dyn Fn(&[f64]) -> bool| {
        test(&values)
            && !below.is_empty()
            && below.iter().filter(|other| other.len() > 1 && test(other)).count() * 10 < below.len()
    };

    let blank_corner =
        row.kinds[0] == Kind::Empty && others.iter().all(|other| other.kinds[0] != Kind::Empty);
    let named_corner = CORNERS.iter().any(|corner| row.cells[0].eq_ignore_ascii_case(corner));
    let word_over_numbers =
        [0, sample.reach - 1].iter().any(|&at| row.kinds[at] == Kind::Word && sample.is_numeric(at));
    let small_counts_below =
        below.iter().all(|other| whole(other) && other.iter().all(|value| value.abs() < 10.0));
    let largest_below = below.iter().flatten().fold(0.0, |largest: f64, value| largest.max(value.abs()));
    let far_above = below.len() > 1 && values.iter().all(|&value| value > 10.0 * largest_below);
    let orderly = whole(&values) || monotonic(&values);
    ((blank_corner || named_corner || word_over_numbers) && orderly)
        || (values.len() >= 2 && only_here(&counts) && (values.len() >= 6 || !small_counts_below))
        || (values.len() >= 2 && only_here(&years))
        || (values.len() >= 5 && only_here(&whole) && (monotonic(&values) || row.kinds[0] == Kind::Word))
        || (values.len() >= 3 && monotonic(&values) && far_above)
        || (values.len() >= 10 && only_here(&monotonic))
}

/// A name for each column. Of several rows, the one with most distinct cells gives the names, and the others
/// fill its blanks. If it repeats a name, all rows are joined, with each group's name carried to the right.
pub(super) fn names(header: &[Cut], width: usize) -> Vec<String> {
    fn cell<'a>(row: &'a Cut, at: usize) -> &'a str {
        row.cells.get(at).map_or("", |cell| cell.trim())
    }
    let Some(best) = header.iter().rev().max_by_key(|row| distinct(row)) else {
        return vec![String::new(); width];
    };
    let repeats = distinct(best) < best.filled || is_groups(best);
    let mut groups = vec![""; header.len()];
    let name = |at: usize| {
        let mut parts: Vec<_> = header.iter().map(|row| cell(row, at)).collect();
        if !repeats {
            let other = parts.into_iter().rfind(|part| !part.chars().all(|c| c == '-')).unwrap_or("");
            return if cell(best, at).is_empty() { other } else { cell(best, at) }.to_owned();
        }
        for level in 0..header.len() - 1 {
            if parts[level].is_empty() && parts[level + 1..].iter().any(|part| !part.is_empty()) {
                parts[level] = groups[level];
            }
            groups[level] = parts[level];
        }
        parts.retain(|part| !part.is_empty());
        parts.join(" ")
    };
    (0..width).map(name).collect()
}
