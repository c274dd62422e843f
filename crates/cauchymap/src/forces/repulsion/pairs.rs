//! Repulsion pair by pair: eight points, a lane each, against one other point at a time.

use std::ops::Range;

use rayon::prelude::*;

use super::bounds::{Bounds, adjacent_cells};
use super::kernel::near;
use crate::error::Result;
use crate::runner::{Job, pieces};
use crate::simd::*;

/// The sums of eight points.
struct Sums<S: Simd, const D: usize> {
    own: [f32x8<S>; D],
    push: [f32x8<S>; D],
    total: f32x8<S>,
    limit: f32,
}

impl<S: Simd, const D: usize> Sums<S, D> {
    /// The sums among the group's own points, none with itself.
    #[inline(always)]
    fn among<const ENDS: bool>(simd: S, group: &[[f32; D]], reach: f32) -> Self {
        let zero = f32x8::splat(simd, 0.0);
        let mut sums = Self {
            own: leading(simd, group),
            push: [zero; D],
            total: zero,
            limit: 1.0 / (1.0 + reach * reach),
        };
        for (lane, point) in group.iter().enumerate() {
            let base =
                lane_numbers(simd).simd_eq(lane as u32).select(f32x8::splat(simd, f32::INFINITY), zero + 1.0);
            sums.add::<ENDS>(simd, point, base);
        }
        sums
    }

    #[inline(always)]
    fn add<const ENDS: bool>(&mut self, simd: S, other: &[f32; D], base: f32x8<S>) {
        let (gaps, stretch) = separation(&self.own, other.map(|value| f32x8::splat(simd, value)), base);
        let (weight, force) = near::<S, ENDS>(stretch, self.limit);
        self.total += weight;
        for (push, gap) in self.push.iter_mut().zip(gaps) {
            *push = force.mul_add(gap, *push);
        }
    }

    #[inline(always)]
    fn add_all<const ENDS: bool>(&mut self, simd: S, others: &[[f32; D]]) {
        for other in others {
            self.add::<ENDS>(simd, other, f32x8::splat(simd, 1.0));
        }
    }

    /// Adds the forces to the group's, and returns its part of Z.
    #[inline(always)]
    fn finish(self, forces: &mut [[f32; D]]) -> f64 {
        for (lane, force) in forces.iter_mut().enumerate() {
            force.iter_mut().zip(&self.push).for_each(|(force, push)| *force += push[lane]);
        }
        f64::from(self.total.as_slice().iter().take(forces.len()).sum::<f32>())
    }
}

/// Adds the whole kernel over all pairs, and returns its sum.
pub(super) fn add_all<const D: usize>(
    points: &[[f32; D]],
    forces: &mut [[f32; D]],
    job: &Job,
) -> Result<f64> {
    let rows_a_task = (65_536 / points.len()).max(1).next_multiple_of(LANES);
    let sums = forces.par_chunks_mut(rows_a_task).enumerate().with_max_len(1).map(|(task, forces)| {
        let mut total = 0.0;
        dispatch!(job.level, simd => for (first, forces) in (task * rows_a_task..).step_by(LANES).zip(forces.chunks_mut(LANES)) {
            let last = first + forces.len();
            let mut sums = Sums::among::<false>(simd, &points[first..last], f32::INFINITY);
            sums.add_all::<false>(simd, &points[..first]);
            sums.add_all::<false>(simd, &points[last..]);
            total += sums.finish(forces);
        });
        job.check().map(|()| total)
    });
    Ok(sums.collect::<Result<Vec<f64>>>()?.iter().sum())
}

/// Points sorted into tubes that run along the first axis, a reach wide,
/// each in order along that axis. All points within reach of a point lie in a stretch of its own tube
/// and of each adjacent one.
struct Tubes<const D: usize> {
    points: Vec<[f32; D]>,
    /// Where each sorted point came from.
    sources: Vec<u32>,
    starts: Vec<usize>,
    /// What to add to a tube's number to reach itself and each adjacent tube.
    adjacent: Vec<isize>,
}

impl<const D: usize> Tubes<D> {
    fn new(points: &[[f32; D]], bounds: &Bounds<D>, reach: f32) -> Self {
        // An empty tube on every side spares all tests for the edge.
        let counts = bounds.cell(&bounds.high, reach).map(|last| last + 3);
        let (adjacent, tubes) = adjacent_cells(&counts[1..]);
        let tube_of = |point: &[f32; D]| {
            let cell = bounds.cell(point, reach);
            (1..D).fold(0, |tube, axis| tube * counts[axis] + cell[axis] + 1) as u32
        };
        let homes: Vec<u32> = points.par_iter().with_min_len(4096).map(tube_of).collect();
        let mut starts = vec![0; tubes + 1];
        homes.iter().for_each(|&tube| starts[tube as usize] += 1);
        (1..starts.len()).for_each(|tube| starts[tube] += starts[tube - 1]);
        let mut keys = vec![0u64; points.len()];
        for (source, (&tube, point)) in homes.iter().zip(points).enumerate() {
            // The bits of a float rise with it once those of the negative ones are flipped.
            let along = point[0].to_bits() ^ ((point[0].to_bits() as i32 >> 31) as u32 | 1 << 31);
            starts[tube as usize] -= 1;
            keys[starts[tube as usize]] = u64::from(along) << 32 | source as u64;
        }
        let lengths = starts.windows(2).map(|span| span[1] - span[0]);
        pieces(&mut keys, lengths).into_par_iter().for_each(|tube| tube.sort_unstable());
        let (sources, points) =
            keys.par_iter().with_min_len(4096).map(|&key| (key as u32, points[key as u32 as usize])).unzip();
        Self { points, sources, starts, adjacent }
    }

    fn span(&self, tube: usize) -> Range<usize> {
        self.starts[tube]..self.starts[tube + 1]
    }

    /// Adds the forces on a stretch of one tube, and returns its part of Z.
    #[inline(always)]
    fn add<S: Simd>(&self, simd: S, tube: usize, first: usize, forces: &mut [[f32; D]], reach: f32) -> f64 {
        let mut total = 0.0;
        for (first, forces) in (first..).step_by(LANES).zip(forces.chunks_mut(LANES)) {
            let last = first + forces.len();
            let mut sums = Sums::among::<true>(simd, &self.points[first..last], reach);
            let (from, to) = (self.points[first][0] - reach, self.points[last - 1][0] + reach);
            for &offset in &self.adjacent {
                let span = self.span(tube.wrapping_add_signed(offset));
                let others = &self.points[span.clone()];
                let begin = span.start + others.partition_point(|other| other[0] < from);
                let end = span.start + others.partition_point(|other| other[0] <= to);
                if offset == 0 {
                    sums.add_all::<true>(simd, &self.points[begin..first]);
                    sums.add_all::<true>(simd, &self.points[last..end]);
                } else {
                    sums.add_all::<true>(simd, &self.points[begin..end]);
                }
            }
            total += sums.finish(forces);
        }
        total
    }
}

/// Adds the part of the kernel that ends at `reach`, and returns its sum.
pub(super) fn add_within<const D: usize>(
    points: &[[f32; D]],
    bounds: &Bounds<D>,
    reach: f32,
    forces: &mut [[f32; D]],
    job: &Job,
) -> Result<f64> {
    const ROWS_A_TASK: usize = 256;
    let tubes = Tubes::new(points, bounds, reach);
    let stretches = |tube: usize| {
        let span = tubes.span(tube);
        span.clone().step_by(ROWS_A_TASK).map(move |first| (tube, first..span.end.min(first + ROWS_A_TASK)))
    };
    let tasks: Vec<(usize, Range<usize>)> = (0..tubes.starts.len() - 1).flat_map(stretches).collect();
    let mut sorted = vec![[0.0; D]; points.len()];
    let of_task = pieces(&mut sorted, tasks.iter().map(|task| task.1.len()));
    let sums = tasks.into_par_iter().zip(of_task).with_max_len(1).map(|((tube, span), forces)| {
        let total = dispatch!(job.level, simd => tubes.add(simd, tube, span.start, forces, reach));
        job.check().map(|()| total)
    });
    let total = sums.collect::<Result<Vec<f64>>>()?.iter().sum();
    super::add_at(forces, &tubes.sources, &sorted, 1.0);
    Ok(total)
}
