//! Weighted edges listed by the row that they leave, and the order in which rows are kept.

use std::ops::Range;

use rayon::prelude::*;

use crate::error::Result;
use crate::matrix::Matrix;
use crate::memory::zeroed;
use crate::runner::pieces;

#[derive(Debug, Clone)]
pub(crate) struct Graph {
    pub offsets: Vec<u64>,
    pub ends: Vec<u32>,
    pub values: Vec<f32>,
}

impl Default for Graph {
    fn default() -> Self {
        Self { offsets: vec![0], ends: Vec::new(), values: Vec::new() }
    }
}

/// Consecutive rows of a graph, open for writing.
pub(crate) struct Block<'a> {
    pub rows: Range<usize>,
    offsets: &'a [u64],
    pub ends: &'a mut [u32],
    pub values: &'a mut [f32],
}

impl Block<'_> {
    pub fn row(&mut self, row: usize) -> (&mut [u32], &mut [f32]) {
        let at = |row: usize| (self.offsets[row] - self.offsets[self.rows.start]) as usize;
        let span = at(row)..at(row + 1);
        (&mut self.ends[span.clone()], &mut self.values[span])
    }
}

/// `0..total` in stretches of `size`.
pub(crate) fn stretches(total: usize, size: usize) -> Vec<Range<usize>> {
    (0..total).step_by(size.max(1)).map(|start| start..total.min(start + size.max(1))).collect()
}

/// The permutation that undoes `order`.
pub(crate) fn inverse(order: &[u32]) -> Vec<u32> {
    let mut place = zeroed(order.len());
    for (at, &row) in order.iter().enumerate() {
        place[row as usize] = at as u32;
    }
    place
}

/// Rows of `width` values, rearranged so that row `i` is the old row `from[i]`.
pub(crate) fn rearranged<T: Copy + Default>(values: &[T], width: usize, from: &[u32]) -> Vec<T> {
    let mut result = zeroed(from.len() * width);
    for (into, &row) in result.chunks_exact_mut(width).zip(from) {
        into.copy_from_slice(&values[row as usize * width..][..width]);
    }
    result
}

impl Graph {
    /// A graph of zeros with these row lengths.
    pub fn with_lengths(lengths: impl IntoIterator<Item = usize>) -> Self {
        let mut edges = 0;
        let mut offsets = vec![0];
        offsets.extend(lengths.into_iter().map(|length| {
            edges += length;
            edges as u64
        }));
        Self { offsets, ends: zeroed(edges), values: zeroed(edges) }
    }

    pub fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline(always)]
    pub fn span(&self, rows: Range<usize>) -> Range<usize> {
        self.offsets[rows.start] as usize..self.offsets[rows.end] as usize
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> (&[u32], &[f32]) {
        let span = self.span(row..row + 1);
        (&self.ends[span.clone()], &self.values[span])
    }

    pub fn longest_row(&self) -> usize {
        self.offsets.array_windows().map(|[start, end]| (end - start) as usize).max().unwrap_or(0)
    }

    /// Stretches of rows with enough edges to make a task.
    pub fn tasks(&self) -> Vec<Range<usize>> {
        stretches(self.rows(), ((1 << 15) * self.rows() / self.ends.len().max(1)).clamp(1, 512))
    }

    /// The graph cut into consecutive stretches of rows that begin at row 0.
    pub fn blocks(&mut self, stretches: Vec<Range<usize>>) -> Vec<Block<'_>> {
        let lengths: Vec<usize> = stretches.iter().map(|rows| self.span(rows.clone()).len()).collect();
        let ends = pieces(&mut self.ends, lengths.iter().copied());
        let values = pieces(&mut self.values, lengths);
        let block = |((rows, ends), values)| Block { rows, offsets: &self.offsets, ends, values };
        stretches.into_iter().zip(ends).zip(values).map(block).collect()
    }

    /// The rows of several graphs, one after another.
    pub fn joined(parts: Vec<Self>) -> Self {
        let lengths = parts.iter().flat_map(|part| (0..part.rows()).map(|row| part.row(row).0.len()));
        let mut whole = Self::with_lengths(lengths);
        let sizes = || parts.iter().map(|part| part.ends.len());
        let places = (pieces(&mut whole.ends, sizes()), pieces(&mut whole.values, sizes()));
        (parts, places.0, places.1).into_par_iter().for_each(|(part, ends, values)| {
            ends.copy_from_slice(&part.ends);
            values.copy_from_slice(&part.values);
        });
        whole
    }

    /// Graphs over the same rows, each row's edges one graph after another.
    pub fn side_by_side(parts: &[&Self]) -> Self {
        let length = |row: usize| parts.iter().map(|part| part.row(row).0.len()).sum();
        let mut whole = Self::with_lengths((0..parts[0].rows()).map(length));
        whole.blocks(parts[0].tasks()).into_par_iter().for_each(|block| {
            let mut at = 0;
            for (ends, values) in block.rows.flat_map(|row| parts.iter().map(move |part| part.row(row))) {
                block.ends[at..][..ends.len()].copy_from_slice(ends);
                block.values[at..][..ends.len()].copy_from_slice(values);
                at += ends.len();
            }
        });
        whole
    }

    /// The graph as a square sparse matrix in the caller's row order, its values times `unit`.
    pub fn to_matrix(&self, order: &[u32], unit: f64) -> Result<Matrix<'static>> {
        let (mut offsets, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        let mut entries = Vec::new();
        for at in inverse(order) {
            let (ends, weights) = self.row(at as usize);
            entries.clear();
            entries.extend(ends.iter().map(|&end| order[end as usize]).zip(weights));
            entries.sort_unstable_by_key(|entry| entry.0);
            columns.extend(entries.iter().map(|entry| entry.0));
            values.extend(entries.iter().map(|entry| f64::from(*entry.1) * unit));
            offsets.push(columns.len() as u64);
        }
        Matrix::sparse(offsets, columns, values, self.rows())
    }
}
