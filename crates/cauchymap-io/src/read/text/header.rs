//! Finding the header among a table's first rows, and the names in it.

use std::collections::HashSet;
use std::ops::Range;

use super::numbers;
use super::sample::{Cut, Kind, Sample};

/// The rows of the header. With no header the range is empty, and lies where the data starts.
pub(super) fn find(head: &[Cut], sample: &Sample) -> Range<usize> {
    let fits = |at: usize| sample.fits(&head[at]);
    let mostly_numbers = |row: &Cut| {
        let (numbers, words) = sample.numbers_and_words(row);
        numbers > words
    };
    let Some(data) =
        (0..head.len()).find(|&at| fits(at) && sample.is_full(&head[at]) && mostly_numbers(&head[at]))
    else {
        // Only words: the first full row is a header unless its words are found again below.
        let first = (0..head.len()).find(|&at| fits(at) && sample.is_full(&head[at])).unwrap_or(0);
        let first = first
            + usize::from(
                first + 1 < head.len()
                    && is_groups(&head[first])
                    && head[first + 1].filled > head[first].filled,
            );
        return first..first + usize::from(!sample.recurs(&head[first]));
    };
    let could_name = |row: &Cut| {
        let is_title = row.filled == 1 && row.kinds[0] != Kind::Empty && sample.filled > 1;
        sample.fits(row) && row.filled > 0 && !is_title
    };
    let has_names = |row: &Cut| {
        let (numbers, words) = sample.numbers_and_words(row);
        // pandas' index, which has no name, may be the only column of numbers.
        let over_index = numbers == 0
            && row.kinds[0] == Kind::Empty
            && sample.is_numeric(0)
            && row.filled + 1 == sample.reach;
        could_name(row) && (words > 0 || over_index) && words >= numbers && !sample.recurs(row)
    };
    let named = (0..data).rfind(|&at| has_names(&head[at])).map(|last| {
        let above =
            |&at: &usize| could_name(&head[at]) && !(sample.recurs(&head[at]) && sample.is_full(&head[at]));
        (0..last).rev().take_while(above).take(7).last().unwrap_or(last)..last + 1
    });
    let named = named.filter(|rows| head[rows.clone()].iter().any(|row| sample.is_full(row)));
    let complete =
        |rows: &Range<usize>| head[rows.clone()].iter().any(|row| distinct(row) * 2 > sample.filled);
    if !named.as_ref().is_some_and(complete) && numbers_are_names(&head[data], sample) {
        return named.filter(|rows| rows.end == data).map_or(data, |rows| rows.start)..data + 1;
    }
    let Some(mut rows) = named else {
        let is_data = |&at: &usize| {
            fits(at)
                && sample.numbers_and_words(&head[at]).1 == 0
                && (could_name(&head[at]) || sample.is_numeric(0))
        };
        let first = (0..data)
            .rev()
            .take_while(|at| is_data(at) || (fits(*at) && sample.recurs(&head[*at])))
            .last()
            .unwrap_or(data);
        return first..first;
    };
    if rows.end < data {
        let next = &head[rows.end];
        let is_rule =
            next.filled > 0 && next.cells.iter().all(|cell| cell.chars().all(|c| matches!(c, '-' | ':')));
        // Below a header of several levels, pandas gives the name of the index a row of its own.
        let names_index = rows.len() > 1
            && next.reach() == 1
            && head[rows.clone()].iter().all(|row| row.kinds[0] == Kind::Empty);
        rows.end += usize::from(is_rule || names_index);
    }
    rows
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
    let orderly = whole(&values) || monotonic(&values);
    ((blank_corner || named_corner || word_over_numbers) && orderly)
        || (values.len() >= 2 && only_here(&counts) && (values.len() >= 6 || !small_counts_below))
        || (values.len() >= 2 && only_here(&years))
        || (values.len() >= 5 && only_here(&whole) && (monotonic(&values) || row.kinds[0] == Kind::Word))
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
