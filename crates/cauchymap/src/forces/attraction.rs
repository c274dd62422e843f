//! Attraction along samples of the edges.
//!
//! A row's weights are laid end to end and cut at regular steps of one quantum, from a random offset.
//! An edge counts once for each cut that falls on it, so its expected weight is exact and most light
//! edges drop out. Four samples with staggered offsets take turns; together they are one sample of a
//! quarter of the quantum. An edge is 32 bits: its far end below, its count above.

use rayon::prelude::*;

use super::{Detail, self_information};
use crate::affinity::Affinities;
use crate::affinity::joint::BLOCK;
use crate::error::Result;
use crate::graph::Graph;
use crate::runner::{Job, PerThread};
use crate::sampling::bits;
use crate::simd::*;

const SAMPLES: usize = 4;
/// Bits after the point in the running sum of weights, which leaves 15 for a count.
const FRACTION: u32 = 16;
/// Up to this many rows the whole of P costs little, and is used.
const FEW_ROWS: usize = 1000;

/// Eight rows of like length, a lane each, so that nothing is summed across lanes.
struct Band {
    rows: [u32; LANES],
    /// For each sample, where the band's edges begin and end.
    spans: [(u32, u32); SAMPLES],
}

/// The edges of one block of rows.
struct Block {
    bands: Vec<Band>,
    edges: Vec<[u32; LANES]>,
    quantum: f32,
}

pub(super) struct Attraction {
    blocks: Vec<Block>,
    samples: usize,
    end_bits: u32,
}

impl Attraction {
    /// Without `sampled`, there is one sample at the finest quantum that fits. Also returns Σ p ln p.
    pub fn new(affinities: &Affinities, sampled: bool, seed: u64, job: &Job) -> Result<(Self, f64)> {
        let rows = affinities.rows();
        let end_bits = rows.next_power_of_two().trailing_zeros();
        // The quantum follows the weight of a typical edge, which falls as the perplexity rises.
        let perplexity =
            affinities.perplexity().unwrap_or(affinities.graph.ends.len() as f64 / rows as f64 / 3.0);
        let sampled = sampled && rows > FEW_ROWS;
        let (samples, quantum) = if sampled { (SAMPLES, 0.9 / perplexity.max(30.0)) } else { (1, 0.0) };
        let sampler = Sampler { samples, quantum: quantum as f32, end_bits, seed };
        let scratch = PerThread::<Scratch>::new();
        let blocks = affinities.map_joint_blocks(job, |first, block| {
            let scratch = &mut *scratch.mine();
            (
                dispatch!(job.level, simd => sampler.block(simd, first, block, scratch)),
                self_information(job.level, block),
            )
        })?;
        let (blocks, sums): (_, Vec<f64>) = blocks.into_iter().unzip();
        Ok((Self { blocks, samples, end_bits }, sums.iter().sum()))
    }

    pub fn evaluate<const D: usize>(
        &self,
        points: &[[f32; D]],
        detail: Detail,
        pulls: &mut [[f32; D]],
        stiffness: &mut [f32],
        job: &Job,
    ) -> Result<()> {
        assert!(self.blocks.last().is_some_and(|last| {
            last.bands.iter().flat_map(|band| band.rows).all(|row| (row as usize) < points.len())
        }));
        let samples = match detail {
            Detail::Rough(turn) => turn % self.samples..turn % self.samples + 1,
            Detail::Fine => 0..self.samples,
        };
        (&self.blocks, pulls.par_chunks_mut(BLOCK), stiffness.par_chunks_mut(BLOCK)).into_par_iter().with_max_len(4).try_for_each(
            |(block, pulls, stiffness)| {
                let weight = block.quantum / samples.len() as f32;
                dispatch!(job.level, simd => for band in &block.bands {
                    let own = by_axis(simd, band.rows.map(|row| &points[row as usize]));
                    let mut sums = ([f32x8::splat(simd, 0.0); D], f32x8::splat(simd, 0.0));
                    for &(first, last) in &band.spans[samples.clone()] {
                        sums = self.pull(simd, points, &own, &block.edges[first as usize..last as usize], sums);
                    }
                    let (pull, total) = (sums.0.map(|sum| (sum * weight).to_array()), (sums.1 * weight).to_array());
                    for (lane, &row) in band.rows.iter().enumerate() {
                        pulls[row as usize % BLOCK] = std::array::from_fn(|axis| pull[axis][lane]);
                        stiffness[row as usize % BLOCK] = total[lane];
                    }
                });
                job.check()
            },
        )
    }

    #[inline(always)]
    fn pull<S: Simd, const D: usize>(
        &self,
        simd: S,
        points: &[[f32; D]],
        own: &[f32x8<S>; D],
        edges: &[[u32; LANES]],
        (mut pull, mut total): ([f32x8<S>; D], f32x8<S>),
    ) -> ([f32x8<S>; D], f32x8<S>) {
        let mask = (1 << self.end_bits) - 1;
        for edges in edges {
            // SAFETY: every end is a row of the graph, and `evaluate` has checked that the last row has a
            // point. Bounds checks here would add a third to the loop.
            let others = edges.each_ref().map(|edge| unsafe { points.get_unchecked((edge & mask) as usize) });
            let counts = (u32x8::simd_from(simd, *edges) >> self.end_bits)
                .bitcast::<i32x8<S>>()
                .to_float::<f32x8<S>>();
            let (gaps, stretch) = separation(own, by_axis(simd, others), f32x8::splat(simd, 1.0));
            let strength = counts / stretch;
            total += strength;
            for axis in 0..D {
                pull[axis] = strength.mul_add(gaps[axis], pull[axis]);
            }
        }
        (pull, total)
    }
}

struct Sampler {
    samples: usize,
    quantum: f32,
    end_bits: u32,
    seed: u64,
}

#[derive(Default)]
struct Scratch {
    /// One row's running sum of weights, in quanta, in fixed point.
    running: Vec<u32>,
    /// Every row's edges for every sample, and where each list begins.
    edges: Vec<u32>,
    starts: Vec<usize>,
}

impl Sampler {
    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, first: usize, block: &Graph, scratch: &mut Scratch) -> Block {
        let heaviest = f32::from_bits(block.values.iter().map(|weight| weight.to_bits()).fold(0, u32::max));
        let highest_count = (u32::MAX >> self.end_bits).min(1 << (31 - FRACTION)) - 2;
        let quantum = self.quantum.max(heaviest / highest_count as f32).max(1e-30);
        scratch.edges.resize(scratch.edges.len().max(self.samples * block.ends.len() + LANES), 0);
        scratch.starts.clear();
        scratch.starts.push(0);
        for row in 0..block.rows() {
            self.row(simd, block.row(row), quantum, bits(self.seed, (first + row) as u64) as u32, scratch);
        }
        self.arrange(first, block.rows(), quantum, scratch)
    }

    #[inline(always)]
    fn row<S: Simd>(
        &self,
        simd: S,
        (ends, weights): (&[u32], &[f32]),
        quantum: f32,
        offset: u32,
        scratch: &mut Scratch,
    ) {
        let Scratch { running, edges, starts } = scratch;
        running.resize(weights.len().next_multiple_of(LANES) + 1, 0);
        for (weights, steps) in weights.chunks(LANES).zip(running[1..].chunks_exact_mut(LANES)) {
            let scaled =
                load_or::<S, f32x8<S>>(simd, weights, 0.0).mul_add((1 << FRACTION) as f32 / quantum, 0.5);
            scaled.to_int::<i32x8<S>>().bitcast::<u32x8<S>>().store_slice(steps);
        }
        running[0] = offset;
        let mut sum = 0u32;
        for step in running.iter_mut() {
            sum = sum.wrapping_add(*step);
            *step = sum;
        }
        let mut len = starts[starts.len() - 1];
        for sample in 0..self.samples {
            let phase = ((sample << FRACTION) / SAMPLES) as u32;
            let bounds = running.chunks_exact(LANES).zip(running[1..].chunks_exact(LANES));
            for (ends, (before, after)) in ends.chunks(LANES).zip(bounds) {
                let (before, after) = (u32x8::from_slice(simd, before), u32x8::from_slice(simd, after));
                let counts = (((before + phase) & ((1 << FRACTION) - 1)) + (after - before)) >> FRACTION;
                let kept = counts.bitcast::<i32x8<S>>().simd_gt(0);
                let packed = load_or::<S, u32x8<S>>(simd, ends, 0) | counts << self.end_bits;
                packed.compress(kept).store_slice(&mut edges[len..len + LANES]);
                len += kept.to_bitmask().count_ones() as usize;
            }
            starts.push(len);
        }
    }

    /// Sorts the rows by length into bands, and pads each band with edges that count 0.
    fn arrange(
        &self,
        first: usize,
        rows: usize,
        quantum: f32,
        Scratch { edges: lists, starts, .. }: &Scratch,
    ) -> Block {
        let list = |row: u32, sample: usize| {
            let at = (row as usize - first) * self.samples + sample;
            &lists[starts[at]..starts[at + 1]]
        };
        let mut by_length: Vec<u32> = (first as u32..(first + rows) as u32).collect();
        by_length.sort_by_cached_key(|&row| {
            (0..self.samples).map(|sample| list(row, sample).len()).sum::<usize>()
        });
        let band = |rows: &[u32]| Band {
            rows: std::array::from_fn(|lane| rows[lane % rows.len()]),
            spans: [(0, 0); SAMPLES],
        };
        let mut bands: Vec<Band> = by_length.chunks(LANES).map(band).collect();
        let mut len = 0;
        for sample in 0..self.samples {
            for band in &mut bands {
                let longest = band.rows.iter().map(|&row| list(row, sample).len()).fold(0, usize::max);
                band.spans[sample] = (len, len + longest as u32);
                len += longest as u32;
            }
        }
        let mut edges = vec![[first as u32; LANES]; len as usize];
        for band in &bands {
            for (sample, span) in band.spans[..self.samples].iter().enumerate() {
                for (lane, &row) in band.rows.iter().enumerate() {
                    edges[span.0 as usize..]
                        .iter_mut()
                        .zip(list(row, sample))
                        .for_each(|(slot, &edge)| slot[lane] = edge);
                }
            }
        }
        Block { bands, edges, quantum }
    }
}
