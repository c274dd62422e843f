//! The box around a set of points.

use rayon::prelude::*;

use crate::simd::*;

#[derive(Debug, Clone, Copy)]
pub(super) struct Bounds<const D: usize> {
    pub low: [f32; D],
    pub high: [f32; D],
}

impl<const D: usize> Bounds<D> {
    pub const EMPTY: Self = Self { low: [f32::INFINITY; D], high: [f32::NEG_INFINITY; D] };

    pub fn of(level: Level, points: &[[f32; D]]) -> Self {
        let part = |points: &[[f32; D]]| {
            dispatch!(level, simd => {
                let mut low = leading(simd, points);
                let mut high = low;
                for points in points.chunks(LANES) {
                    let axes = leading(simd, points);
                    for axis in 0..D {
                        (low[axis], high[axis]) = (low[axis].min(axes[axis]), high[axis].max(axes[axis]));
                    }
                }
                Self { low: low.map(|lanes| lanes.reduce_min()), high: high.map(|lanes| lanes.reduce_max()) }
            })
        };
        points.par_chunks(16_384).map(part).reduce(|| Self::EMPTY, Self::joined)
    }

    pub fn joined(self, other: Self) -> Self {
        Self {
            low: std::array::from_fn(|axis| self.low[axis].min(other.low[axis])),
            high: std::array::from_fn(|axis| self.high[axis].max(other.high[axis])),
        }
    }

    pub fn sides(&self) -> [f32; D] {
        std::array::from_fn(|axis| self.high[axis] - self.low[axis])
    }

    pub fn longest(&self) -> f32 {
        self.sides().into_iter().fold(0.0, f32::max)
    }

    /// The cell that holds a point, along each axis, in a grid of this side laid from the low corner.
    #[inline(always)]
    pub fn cell(&self, point: &[f32; D], side: f32) -> [usize; D] {
        std::array::from_fn(|axis| ((point[axis] - self.low[axis]) / side) as usize)
    }
}

/// In a grid with these sides, the last contiguous: what to add to a cell's number to reach itself and each
/// cell that touches it, and the number of cells.
pub(super) fn adjacent_cells(sides: &[usize]) -> (Vec<isize>, usize) {
    let (mut offsets, mut cells) = (vec![0], 1);
    for &side in sides.iter().rev() {
        offsets = offsets.iter().flat_map(|offset| [offset - cells, *offset, offset + cells]).collect();
        cells *= side as isize;
    }
    (offsets, cells as usize)
}
