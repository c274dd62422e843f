//! Finding the values that are missing or unusable.

use rayon::prelude::*;

use super::inputs::entries;
use super::options::Fill;
use crate::error::{Result, bail};
use crate::read::counted;
use crate::table::{Block, Floats, Table};

/// The first cell that passes a test, as its value and a description of its place.
pub(super) fn first_cell(
    table: &Table,
    block: &Block,
    test: impl Fn(f64) -> bool + Sync,
) -> Option<(f64, String)> {
    let found = |row| entries(block, row).find(|&(_, value)| test(value)).map(|(at, value)| (row, at, value));
    let (row, at, value) = (0..block.rows).into_par_iter().find_map_first(found)?;
    let column = block.column_names.get(at).map_or((at + 1).to_string(), |name| format!("`{name}`"));
    Some((value, format!("{}, column {column}", table.place(row))))
}

fn all_finite(values: &Floats) -> bool {
    // With no early exit within a chunk, the compiler uses vectors.
    match values {
        Floats::F32(values) => {
            values.par_chunks(1 << 16).all(|c| c.iter().fold(true, |all, v| all & v.is_finite()))
        }
        Floats::F64(values) => {
            values.par_chunks(1 << 16).all(|c| c.iter().fold(true, |all, v| all & v.is_finite()))
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Gaps {
    /// The rows that have no value at all, rising.
    pub empty_rows: Vec<usize>,
    /// How many other rows still lack a value.
    pub incomplete_rows: usize,
}

/// Refuses what cannot be filled, takes the empty rows out of the block, and fills in zeros if asked to.
pub(super) fn screen(table: &Table, block: &mut Block, fill: Fill, notes: &mut Vec<String>) -> Result<Gaps> {
    table.check_cancelled()?;
    if all_finite(&block.values) {
        return Ok(Gaps::default());
    }
    if let Some((_, place)) = first_cell(table, block, f64::is_infinite) {
        bail!("infinity at {place}; correct it, or have it filled in with --missing inf");
    }
    let is_sparse = block.sparsity.is_some();
    if let Some((_, place)) = (fill == Fill::Error || (is_sparse && fill != Fill::Zero))
        .then(|| first_cell(table, block, f64::is_nan))
        .flatten()
    {
        bail!(
            "NaN (a missing value) at {place}; correct it, or fit with --fill {}",
            if is_sparse { "zero" } else { "neighbors" }
        );
    }
    let width = block.columns;
    let lacking: Vec<usize> = (0..block.rows)
        .into_par_iter()
        .map(|row| entries(block, row).filter(|e| e.1.is_nan()).count())
        .collect();
    let is_empty = |row: usize| !is_sparse && lacking[row] == width;
    let empty_rows: Vec<usize> = (0..block.rows).filter(|&row| is_empty(row)).collect();
    let (values, rows) = (0..block.rows)
        .filter(|&row| lacking[row] > 0 && !is_empty(row))
        .fold((0, 0), |n, row| (n.0 + lacking[row], n.1 + 1));
    if rows > 0 {
        let method = match fill {
            Fill::Zero => "zero",
            Fill::Mean => "the column's mean",
            _ => "values from similar rows",
        };
        notes.push(format!(
            "missing: {} in {}, filled in with {method} (--fill)",
            counted(values, "value"),
            counted(rows, "row")
        ));
    }
    if let Some(&first) = empty_rows.first() {
        let (rows, first) = (counted(empty_rows.len(), "row"), table.place(first));
        notes.push(format!(
            "empty: {rows} with no value at all, kept with empty coordinates; the first is {first}"
        ));
        let mut kept = (0..block.rows).flat_map(|row| std::iter::repeat_n(!is_empty(row), width));
        match &mut block.values {
            Floats::F32(values) => values.retain(|_| kept.next() == Some(true)),
            Floats::F64(values) => values.retain(|_| kept.next() == Some(true)),
        }
        block.rows -= empty_rows.len();
    }
    if fill == Fill::Zero {
        match &mut block.values {
            Floats::F32(values) => values.iter_mut().filter(|v| v.is_nan()).for_each(|v| *v = 0.0),
            Floats::F64(values) => values.iter_mut().filter(|v| v.is_nan()).for_each(|v| *v = 0.0),
        }
    }
    Ok(Gaps { empty_rows, incomplete_rows: if fill == Fill::Zero { 0 } else { rows } })
}

/// Refuses a negative value, which the `step` cannot take.
pub(super) fn refuse_negatives(table: &Table, block: &Block, step: &str, remedy: &str) -> Result<()> {
    match first_cell(table, block, |value| value < 0.0) {
        Some((value, place)) => bail!("{step} cannot take {value} at {place}; {remedy}"),
        None => Ok(()),
    }
}
