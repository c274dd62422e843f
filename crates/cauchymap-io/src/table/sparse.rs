//! Sparse blocks from the forms that files store, checked and put in order; and transposing.

use std::ops::AddAssign;

use rayon::prelude::*;

use super::{Block, Floats, Sparsity, either_precision};
use crate::error::{Result, ensure};

const MISFIT: &str =
    "the sparse matrix's indices do not fit its shape; the file is damaged, so save it again";

/// The entries of a sparse matrix in any order. Repeats add up.
#[derive(Default)]
pub(crate) struct Entries {
    pub rows: Vec<u32>,
    pub columns: Vec<u32>,
    pub values: Floats,
}

impl Block {
    /// A sparse file states its shape without storing it, so a few bytes could ask for any amount of memory.
    pub(crate) fn check_sparse_shape(rows: usize, columns: usize, entries: usize) -> Result<()> {
        let most = entries.saturating_mul(100).saturating_add(1 << 24).min(u32::MAX as usize);
        ensure!(
            rows.max(columns) <= most,
            "a sparse matrix of {rows} by {columns} with {entries} entries is past the limit of {most} rows \
             or columns; if the file is not damaged, remove the empty ones"
        );
        Ok(())
    }

    /// From compressed sparse rows or columns, whose indices may be out of order or repeated.
    pub(crate) fn from_compressed(
        sparsity: Sparsity,
        values: Floats,
        shape: [usize; 2],
        by_column: bool,
    ) -> Result<Self> {
        Self::check_sparse_shape(shape[0], shape[1], values.len())?;
        let [outer, inner] = if by_column { [shape[1], shape[0]] } else { shape };
        let block = Self::from_rows(sparsity, values, inner)?;
        ensure!(block.rows == outer, "{MISFIT}");
        Ok(if by_column { block.transposed() } else { block })
    }

    fn from_rows(sparsity: Sparsity, mut values: Floats, columns: usize) -> Result<Self> {
        let Sparsity { mut offsets, mut indices } = sparsity;
        ensure!(
            offsets.first() == Some(&0)
                && offsets.is_sorted()
                && offsets.last() == Some(&(values.len() as u64))
                && indices.len() == values.len()
                && indices.par_iter().max().is_none_or(|&last| (last as usize) < columns),
            "{MISFIT}"
        );
        let rows = offsets.len() - 1;
        either_precision!(&mut values, values => {
            if sort_rows(&offsets, &mut indices, values) {
                sum_repeats(&mut offsets, &mut indices, values);
            }
        });
        Ok(Self { sparsity: Some(Sparsity { offsets, indices }), ..Self::dense("X", values, rows, columns) })
    }

    pub(crate) fn from_entries(entries: Entries, rows: usize, columns: usize) -> Result<Self> {
        let Entries { rows: row_of, columns: indices, values } = entries;
        Self::check_sparse_shape(rows, columns, values.len())?;
        ensure!(
            row_of.len() == values.len()
                && indices.len() == values.len()
                && row_of.iter().all(|&row| (row as usize) < rows),
            "{MISFIT}"
        );
        let (sparsity, values) = if row_of.is_sorted() {
            (Sparsity { offsets: offsets_of(&row_of, rows), indices }, values)
        } else {
            group_by_row(&row_of, rows, indices.into_iter(), &values)
        };
        Self::from_rows(sparsity, values, columns)
    }

    /// Rows become columns. The names of the columns are dropped.
    pub(crate) fn transposed(self) -> Self {
        let (rows, columns) = (self.columns, self.rows);
        let Some(Sparsity { offsets, indices }) = &self.sparsity else {
            return Self::dense(self.name, self.values.transposed(rows * columns, rows), rows, columns);
        };
        let old_rows = (0..).zip(offsets.windows(2));
        let old_rows =
            old_rows.flat_map(|(row, span)| std::iter::repeat_n(row, (span[1] - span[0]) as usize));
        let (sparsity, values) = group_by_row(indices, rows, old_rows, &self.values);
        Self { sparsity: Some(sparsity), ..Self::dense(self.name, values, rows, columns) }
    }
}

fn offsets_of(row_of: &[u32], rows: usize) -> Vec<u64> {
    let mut offsets = vec![0; rows + 1];
    row_of.iter().for_each(|&row| offsets[row as usize + 1] += 1);
    (0..rows).for_each(|row| offsets[row + 1] += offsets[row]);
    offsets
}

/// A counting sort, which keeps the order within each row.
fn group_by_row(
    row_of: &[u32],
    rows: usize,
    columns: impl Iterator<Item = u32>,
    values: &Floats,
) -> (Sparsity, Floats) {
    let offsets = offsets_of(row_of, rows);
    let (mut next, mut indices) = (offsets.clone(), vec![0; row_of.len()]);
    let values = either_precision!(values, values => {
        let mut grouped = vec![0.0; values.len()];
        for ((&row, column), &value) in row_of.iter().zip(columns).zip(values) {
            let at = next[row as usize] as usize;
            next[row as usize] += 1;
            (indices[at], grouped[at]) = (column, value);
        }
        grouped.into()
    });
    (Sparsity { offsets, indices }, values)
}

/// Sorts each row by column, and says whether some row repeats one.
fn sort_rows<T: Copy + Send>(offsets: &[u64], indices: &mut [u32], values: &mut [T]) -> bool {
    if offsets.len() > 256 {
        let middle = offsets.len() / 2;
        let at = (offsets[middle] - offsets[0]) as usize;
        let (indices, values) = (indices.split_at_mut(at), values.split_at_mut(at));
        let (above, below) = rayon::join(
            || sort_rows(&offsets[..=middle], indices.0, values.0),
            || sort_rows(&offsets[middle..], indices.1, values.1),
        );
        return above || below;
    }
    let (mut repeats, mut pairs) = (false, Vec::new());
    for span in offsets.windows(2) {
        let span = (span[0] - offsets[0]) as usize..(span[1] - offsets[0]) as usize;
        let (indices, values) = (&mut indices[span.clone()], &mut values[span]);
        if !indices.is_sorted_by(|a, b| a < b) {
            pairs.clear();
            pairs.extend(indices.iter().copied().zip(values.iter().copied()));
            pairs.sort_by_key(|pair| pair.0);
            pairs.iter().enumerate().for_each(|(at, &pair)| (indices[at], values[at]) = pair);
            repeats |= indices.array_windows().any(|[one, next]| one == next);
        }
    }
    repeats
}

fn sum_repeats<T: Copy + AddAssign>(offsets: &mut [u64], indices: &mut Vec<u32>, values: &mut Vec<T>) {
    let (mut kept, mut start) = (0, 0);
    for end in &mut offsets[1..] {
        for at in start..*end as usize {
            let value = values[at];
            if at > start && indices[at] == indices[kept - 1] {
                values[kept - 1] += value;
            } else {
                (indices[kept], values[kept]) = (indices[at], value);
                kept += 1;
            }
        }
        start = std::mem::replace(end, kept as u64) as usize;
    }
    indices.truncate(kept);
    values.truncate(kept);
}
