//! Samples of the edges, laid out for vectors.
//!
//! A row's weights are laid end to end and cut at regular steps of one quantum, from a random offset.
//! An edge counts once for each cut that falls on it, so its expected weight is exact and most light
//! edges drop out. Four samples with staggered offsets take turns; together they are one sample of a
//! quarter of the quantum. An edge is 32 bits: its far end above, where one shift reads it, and its count below.

use crate::graph::Graph;
use crate::runner::PerThread;
use crate::sampling::bits;
use crate::simd::*;

pub(super) const SAMPLES: usize = 4;
/// Bits after the point in the running sum of weights, which leaves 15 for a count.
const FRACTION: u32 = 16;
/// How far ahead edges are fetched.
const OCTETS_AHEAD: usize = 64;

/// Eight rows of like length, a lane each, so that nothing is summed across lanes. A short band repeats its rows.
pub(super) struct Band {
    pub rows: [u32; LANES],
    /// For each sample, where the band's edges begin and end.
    spans: [(u32, u32); SAMPLES],
}

impl Band {
    #[inline(always)]
    pub fn distinct_rows(&self) -> impl Iterator<Item = usize> {
        let repeats = self.rows[1..].iter().position(|&row| row == self.rows[0]);
        self.rows.into_iter().take(repeats.map_or(LANES, |at| at + 1)).map(|row| row as usize)
    }
}

/// The edges of one block of rows.
pub(super) struct Block {
    pub bands: Vec<Band>,
    edges: Vec<Octet>,
    pub quantum: f32,
}

/// One edge of each row of a band.
#[derive(Clone)]
pub(super) struct Octet([u32; LANES]);

impl Block {
    #[inline(always)]
    pub fn edges(&self, band: &Band, sample: usize) -> &[Octet] {
        &self.edges[band.spans[sample].0 as usize..band.spans[sample].1 as usize]
    }
}

pub(super) struct Edges {
    pub blocks: Vec<Block>,
    pub samples: usize,
    rows: usize,
    count_bits: u32,
}

impl Edges {
    /// A value for each row, ready to be read through these edges, and no others.
    pub fn ends<'a, const D: usize>(&self, values: &'a [[f32; D]]) -> Ends<'a, D> {
        assert_eq!(values.len(), self.rows);
        Ends { values, count_bits: self.count_bits }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Ends<'a, const D: usize> {
    values: &'a [[f32; D]],
    count_bits: u32,
}

impl<const D: usize> Ends<'_, D> {
    /// The values at the far ends, by axis.
    #[inline(always)]
    pub fn of<S: Simd>(self, simd: S, edges: &Octet) -> [f32x8<S>; D] {
        // The processor's own prefetching stops at each page, and a step reads each edge only once.
        prefetch(std::ptr::from_ref(edges).wrapping_add(OCTETS_AHEAD));
        // SAFETY: every end is a row of the graph, and `Edges::ends` has checked that each row has a value.
        // Bounds checks here would add a third to the attraction.
        by_axis(
            simd,
            edges
                .0
                .each_ref()
                .map(|edge| unsafe { self.values.get_unchecked((edge >> self.count_bits) as usize) }),
        )
    }

    #[inline(always)]
    pub fn counts<S: Simd>(self, simd: S, edges: &Octet) -> f32x8<S> {
        (u32x8::simd_from(simd, edges.0) & ((1 << self.count_bits) - 1)).bitcast::<i32x8<S>>().to_float()
    }
}

pub(super) struct Sampler {
    rows: usize,
    samples: usize,
    quantum: f32,
    count_bits: u32,
    seed: u64,
    scratch: PerThread<Scratch>,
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
    /// The quantum is raised where a count would not fit.
    pub fn new(rows: usize, samples: usize, quantum: f32, seed: u64) -> Self {
        let count_bits = u32::BITS - (rows.max(2) - 1).bit_width();
        Self { rows, samples, quantum, count_bits, seed, scratch: PerThread::new() }
    }

    pub fn edges(self, blocks: Vec<Block>) -> Edges {
        Edges { blocks, samples: self.samples, rows: self.rows, count_bits: self.count_bits }
    }

    /// Samples a block of a graph that begins at row `first`.
    pub fn block(&self, level: Level, first: usize, block: &Graph) -> Block {
        let scratch = &mut *self.scratch.mine();
        dispatch!(level, simd => self.sample(simd, first, block, scratch))
    }

    #[inline(always)]
    fn sample<S: Simd>(&self, simd: S, first: usize, block: &Graph, scratch: &mut Scratch) -> Block {
        let heaviest = f32::from_bits(block.values.iter().map(|weight| weight.to_bits()).fold(0, u32::max));
        let highest_count = ((1u32 << self.count_bits) - 1).min(1 << (31 - FRACTION)) - 2;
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
        for (weights, steps) in weights.chunks(LANES).zip(running[1..].as_chunks_mut::<LANES>().0) {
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
            let bounds = running.as_chunks::<LANES>().0.iter().zip(running[1..].as_chunks::<LANES>().0);
            for (ends, (before, after)) in ends.chunks(LANES).zip(bounds) {
                let (before, after) = (u32x8::from_slice(simd, before), u32x8::from_slice(simd, after));
                let counts = (((before + phase) & ((1 << FRACTION) - 1)) + (after - before)) >> FRACTION;
                let kept = counts.bitcast::<i32x8<S>>().simd_gt(0);
                let packed = load_or::<S, u32x8<S>>(simd, ends, 0) << self.count_bits | counts;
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
        let mut edges = vec![Octet([(first as u32) << self.count_bits; LANES]); len as usize];
        for band in &bands {
            for (sample, span) in band.spans[..self.samples].iter().enumerate() {
                for (lane, &row) in band.rows.iter().enumerate() {
                    edges[span.0 as usize..]
                        .iter_mut()
                        .zip(list(row, sample))
                        .for_each(|(slot, &edge)| slot.0[lane] = edge);
                }
            }
        }
        Block { bands, edges, quantum }
    }
}
