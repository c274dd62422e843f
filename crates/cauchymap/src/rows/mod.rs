//! Rows as the kernels read them: single precision, near the origin and near unit scale.

mod frame;

pub(crate) use frame::Frame;

use crate::memory::zeroed;
use crate::simd::LANES;

/// Rows padded with zeros to whole vectors.
#[derive(Debug, Clone, Default)]
pub(crate) struct Dense {
    pub width: usize,
    pub stride: usize,
    pub values: Vec<f32>,
}

impl Dense {
    pub fn zeros(rows: usize, width: usize) -> Self {
        let stride = width.next_multiple_of(LANES);
        Self { width, stride, values: zeroed(rows * stride) }
    }

    pub fn len(&self) -> usize {
        self.values.len() / self.stride
    }

    /// A row with its padding.
    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.stride..][..self.stride]
    }

    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.values[row * self.stride..][..self.stride]
    }

    pub fn select(&self, rows: &[u32]) -> Self {
        Self { values: crate::graph::rearranged(&self.values, self.stride, rows), ..*self }
    }
}

/// Sparse rows: a graph from rows to columns.
#[derive(Debug, Clone)]
pub(crate) struct Sparse {
    pub width: usize,
    pub entries: crate::graph::Graph,
    /// Under correlation, √columns times the mean that each row would lose if it could be centred.
    pub shifts: Vec<f32>,
}

#[derive(Debug, Clone)]
pub(crate) enum Rows {
    Dense(Dense),
    Sparse(Sparse),
}

impl Rows {
    pub fn len(&self) -> usize {
        match self {
            Self::Dense(rows) => rows.len(),
            Self::Sparse(rows) => rows.entries.rows(),
        }
    }

    pub fn width(&self) -> usize {
        match self {
            Self::Dense(rows) => rows.width,
            Self::Sparse(rows) => rows.width,
        }
    }

    pub fn stored(&self) -> usize {
        match self {
            Self::Dense(rows) => rows.values.len(),
            Self::Sparse(rows) => rows.entries.values.len(),
        }
    }

    /// A row's stored values.
    pub fn values_mut(&mut self, row: usize) -> &mut [f32] {
        match self {
            Self::Dense(rows) => rows.row_mut(row),
            Self::Sparse(rows) => {
                let span = rows.entries.span(row..row + 1);
                &mut rows.entries.values[span]
            }
        }
    }
}
