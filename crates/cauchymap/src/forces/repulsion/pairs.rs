//! Repulsion pair by pair: eight points, a lane each, against one other point at a time.

use std::ops::Range;

use rayon::prelude::*;

use super::bounds::{Bounds, adjacent_cells};
use super::split::{Part, cauchy_part};
use super::{Pushes, Sources};
use crate::error::Result;
use crate::forces::Kernel;
use crate::runner::{Job, pieces};
use crate::simd::*;

/// The sums of eight points. `ENDS` is whether the part of the kernel has a finite reach.
struct Sums<'a, S: Simd, const D: usize, const ENDS: bool> {
    sources: Sources<'a, D>,
    part: &'a Part,
    own: [f32x8<S>; D],
    push: [f32x8<S>; D],
    total: f32x8<S>,
    /// For the Cauchy kernel with no charges, which has a loop of its own: 1/(1 + R²).
    plain_limit: Option<f32>,
}

impl<'a, S: Simd, const D: usize, const ENDS: bool> Sums<'a, S, D, ENDS> {
    /// The sums among the group's own points, none with itself.
    #[inline(always)]
    fn among(simd: S, sources: Sources<'a, D>, group: Range<usize>, part: &'a Part) -> Self {
        let (zero, own) = (f32x8::splat(simd, 0.0), leading(simd, &sources.points[group.clone()]));
        let is_plain = part.kernel == Kernel::CAUCHY && sources.charges.is_empty();
        let plain_limit = is_plain.then(|| 1.0 / (1.0 + part.reach * part.reach));
        let mut sums = Self { sources, part, own, push: [zero; D], total: zero, plain_limit };
        for (lane, at) in group.enumerate() {
            let itself = lane_numbers(simd).simd_eq(lane as u32);
            if let Some(limit) = plain_limit {
                sums.add_plain(
                    simd,
                    &sources.points[at],
                    itself.select(zero + f32::INFINITY, zero + 1.0),
                    limit,
                );
            } else {
                sums.add_any(simd, &sources.points[at], itself.select(zero, zero + sources.charge(at)));
            }
        }
        sums
    }

    #[inline(always)]
    fn add_plain(&mut self, simd: S, other: &[f32; D], base: f32x8<S>, limit: f32) {
        let (gaps, stretch) = separation(&self.own, other.map(|value| f32x8::splat(simd, value)), base);
        self.add(gaps, cauchy_part::<S, ENDS>(stretch, limit));
    }

    #[inline(always)]
    fn add_any(&mut self, simd: S, other: &[f32; D], charge: f32x8<S>) {
        let other = other.map(|value| f32x8::splat(simd, value));
        let (gaps, square) = separation(&self.own, other, f32x8::splat(simd, 0.0));
        let (weight, force) = self.part.at_lanes(simd, square);
        self.add(gaps, (weight * charge, force * charge));
    }

    #[inline(always)]
    fn add(&mut self, gaps: [f32x8<S>; D], (weight, force): (f32x8<S>, f32x8<S>)) {
        self.total += weight;
        for (push, gap) in self.push.iter_mut().zip(gaps) {
            *push = force.mul_add(gap, *push);
        }
    }

    #[inline(always)]
    fn add_all(&mut self, simd: S, others: Range<usize>) {
        let points = &self.sources.points[others.clone()];
        if let Some(limit) = self.plain_limit {
            for other in points {
                self.add_plain(simd, other, f32x8::splat(simd, 1.0), limit);
            }
        } else {
            for (at, other) in others.zip(points) {
                self.add_any(simd, other, f32x8::splat(simd, self.sources.charge(at)));
            }
        }
    }

    /// Adds the pushes to the group's, and returns the sum of its potentials.
    #[inline(always)]
    fn finish(self, forces: &mut [[f32; D]], potentials: &mut [f32]) -> f64 {
        add_by_axis(self.total.simd, forces, self.push);
        add_by_axis(self.total.simd, potentials.as_chunks_mut().0, [self.total]);
        f64::from(self.total.as_slice().iter().take(forces.len()).sum::<f32>())
    }
}

/// The groups of eight among some points that begin at `first`, each with its forces and potentials.
#[inline(always)]
fn groups<const D: usize>(
    first: usize,
    Pushes { forces, potentials }: Pushes<'_, D>,
) -> impl Iterator<Item = (Range<usize>, &mut [[f32; D]], &mut [f32])> {
    let both = forces.chunks_mut(LANES).zip(potentials.chunks_mut(LANES));
    (first..)
        .step_by(LANES)
        .zip(both)
        .map(|(first, (forces, potentials))| (first..first + forces.len(), forces, potentials))
}

/// Adds the whole kernel over all pairs, and returns the sum of the potentials.
pub(super) fn add_all<const D: usize>(
    sources: Sources<D>,
    whole: Part,
    pushes: &mut Pushes<D>,
    job: &Job,
) -> Result<f64> {
    let count = sources.points.len();
    let rows_a_task = (65_536 / count).max(1).next_multiple_of(LANES);
    let tasks = pushes.forces.par_chunks_mut(rows_a_task).zip(pushes.potentials.par_chunks_mut(rows_a_task));
    let sums = tasks.enumerate().with_max_len(1).map(|(task, (forces, potentials))| {
        let mut total = 0.0;
        dispatch!(job.level, simd => for (group, forces, potentials) in groups(task * rows_a_task, Pushes { forces, potentials }) {
            let mut sums = Sums::<_, D, false>::among(simd, sources, group.clone(), &whole);
            for others in [0..group.start, group.end..count] {
                sums.add_all(simd, others);
            }
            total += sums.finish(forces, potentials);
        });
        job.check().map(|()| total)
    });
    Ok(sums.collect::<Result<Vec<f64>>>()?.iter().sum())
}

/// Points sorted into tubes that run along the first axis, a reach wide,
/// each in order along that axis. All points within reach of a point lie in a stretch of its own tube
/// and of each adjacent one.
pub(super) struct Tubes<const D: usize> {
    points: Vec<[f32; D]>,
    charges: Vec<f32>,
    /// Where each sorted point came from.
    origins: Vec<u32>,
    starts: Vec<usize>,
    /// What to add to a tube's number to reach itself and each adjacent tube.
    adjacent: Vec<isize>,
}

impl<const D: usize> Tubes<D> {
    pub fn new(sources: Sources<D>, bounds: &Bounds<D>, reach: f32) -> Self {
        let points = sources.points;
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
        let lengths = starts.array_windows().map(|[start, end]| end - start);
        pieces(&mut keys, lengths).into_par_iter().for_each(|tube| tube.sort_unstable());
        let (origins, points): (Vec<u32>, _) =
            keys.par_iter().with_min_len(4096).map(|&key| (key as u32, points[key as u32 as usize])).unzip();
        Self { points, charges: sources.charges_of(&origins), origins, starts, adjacent }
    }

    fn span(&self, tube: usize) -> Range<usize> {
        self.starts[tube]..self.starts[tube + 1]
    }

    /// Adds the pushes on a stretch of one tube, and returns the sum of its potentials.
    #[inline(always)]
    fn add<S: Simd>(&self, simd: S, (tube, first): (usize, usize), part: &Part, pushes: Pushes<D>) -> f64 {
        let (sources, mut total) = (Sources { points: &self.points, charges: &self.charges }, 0.0);
        // For each adjacent tube, the stretch within reach, which only moves on from group to group, and its limit.
        let mut windows = [[0; 3]; 9];
        for (window, &offset) in windows.iter_mut().zip(&self.adjacent) {
            let span = self.span(tube.wrapping_add_signed(offset));
            let from = self.points[first][0] - part.reach;
            let begin = span.start + self.points[span.clone()].partition_point(|other| other[0] < from);
            *window = [begin, begin, span.end];
        }
        for (group, forces, potentials) in groups(first, pushes) {
            let mut sums = Sums::<S, D, true>::among(simd, sources, group.clone(), part);
            let (from, to) =
                (self.points[group.start][0] - part.reach, self.points[group.end - 1][0] + part.reach);
            for ([begin, end, limit], &offset) in windows.iter_mut().zip(&self.adjacent) {
                *begin += self.points[*begin..*limit].iter().take_while(|other| other[0] < from).count();
                *end = (*end).max(*begin);
                *end += self.points[*end..*limit].iter().take_while(|other| other[0] <= to).count();
                if offset == 0 {
                    sums.add_all(simd, *begin..group.start);
                }
                sums.add_all(simd, if offset == 0 { group.end } else { *begin }..*end);
            }
            total += sums.finish(forces, potentials);
        }
        total
    }
}

/// Adds a part of the kernel that has the reach of the tubes, and returns the sum of the potentials.
pub(super) fn add_within<const D: usize>(
    tubes: &Tubes<D>,
    part: Part,
    pushes: &mut Pushes<D>,
    job: &Job,
) -> Result<f64> {
    const ROWS_A_TASK: usize = 256;

    let stretches = |tube: usize| {
        let span = tubes.span(tube);
        span.clone().step_by(ROWS_A_TASK).map(move |first| (tube, first..span.end.min(first + ROWS_A_TASK)))
    };
    let tasks: Vec<(usize, Range<usize>)> = (0..tubes.starts.len() - 1).flat_map(stretches).collect();
    pushes.add_for(&tubes.origins, 1.0, |sorted| {
        let lengths = || tasks.iter().map(|task| task.1.len());
        let work = (&tasks, pieces(sorted.forces, lengths()), pieces(sorted.potentials, lengths()));
        let sums = work.into_par_iter().with_max_len(1).map(|((tube, span), forces, potentials)| {
            let total = dispatch!(job.level, simd => tubes.add(simd, (*tube, span.start), &part, Pushes { forces, potentials }));
            job.check().map(|()| total)
        });
        Ok(sums.collect::<Result<Vec<f64>>>()?.iter().sum())
    })
}
