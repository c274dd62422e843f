//! Squared distances between rows rounded to 16-bit integers: twice the arithmetic of single precision
//! from half the memory. Integer sums are exact, so |a|² + |b|² − 2a·b cancels nothing.

use fearless_simd::{i16x32, i32x16};
use rayon::prelude::*;

use super::cells::Cells;
use super::panels::{PANEL, TILE, paired, reserve_keys};
use crate::error::Result;
use crate::memory::zeroed;
use crate::rows::Dense;
use crate::runner::{Job, pieces, starts};
use crate::sampling::{quantile, sample};
use crate::simd::*;

/// The length of the longest code: any squared distance between two then fits in 31 bits.
const LONGEST: f32 = 22_000.0;
/// Past this width the rounding errors alone could use up the margin above [`LONGEST`].
pub(super) const WIDEST: usize = 1 << 20;

/// This much of the codes that come next is fetched early. By then a long panel has the processor fetching for itself.
const BYTES_AHEAD: usize = 4096;

/// Two columns of sixteen rows, each row's pair packed in 32 bits.
type Pairs = [i32; PANEL];

/// The rows of every cell, as panels: for each, the squared lengths and then the pairs of columns.
pub(super) struct Codes {
    pub scale: f32,
    pairs: usize,
    panels: Vec<i32>,
    /// Where each cell's panels begin: on a cache line.
    starts: Vec<usize>,
}

impl Codes {
    pub fn new(rows: &Dense, cells: &Cells, job: &Job) -> Result<Self> {
        let length =
            |&row: &u32| dispatch!(job.level, simd => squared_length(simd, rows.row(row as usize)).sqrt());
        let mut lengths: Vec<f32> = sample(rows.len(), 2048, 3).iter().map(length).collect();
        let scale = LONGEST / (3.0 * quantile(&mut lengths, 0.99)).max(1e-3);
        let mut codes = Self { scale, pairs: rows.width.div_ceil(2), panels: Vec::new(), starts: Vec::new() };
        let height = codes.height();
        let sizes = || (0..cells.len()).map(|cell| cells.span(cell).len().next_multiple_of(PANEL) * height);
        let mut panels: Vec<i32> = zeroed(sizes().sum::<usize>() + PANEL);
        let first = panels.as_ptr().align_offset(size_of::<Pairs>()).min(PANEL);
        pieces(&mut panels[first..], sizes()).into_par_iter().enumerate().try_for_each(
            |(cell, panels)| {
                let (panels, mut code) = (panels.as_chunks_mut::<PANEL>().0, Vec::new());
                for (at, row) in cells.span(cell).enumerate() {
                    code.clear();
                    codes.encode(job.level, rows.row(row), &mut code);
                    for (pairs, &value) in panels[at / PANEL * height..].iter_mut().zip(&code) {
                        pairs[at % PANEL] = value;
                    }
                }
                job.check()
            },
        )?;
        codes.starts = starts(first, sizes());
        Ok(Self { panels, ..codes })
    }

    /// The number of integers in a row's code.
    pub fn height(&self) -> usize {
        1 + self.pairs
    }

    /// Appends a row's code. A row that is too long is pulled in to the sphere of the longest, which
    /// can only shorten its distances.
    pub fn encode(&self, level: Level, row: &[f32], into: &mut Vec<i32>) {
        let first = into.len();
        into.resize(first + 1 + row.len().next_multiple_of(16) / 2, 0);
        dispatch!(level, simd => {
            let scale = self.scale.min(LONGEST / squared_length(simd, row).sqrt());
            let mut squares = i32x8::splat(simd, 0);
            for (at, into) in into[first + 1..].as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
                let values: f32x16<_> = load_or(simd, &row[16 * at..], 0.0);
                let (low, high) = (values * scale).round_ties_even().to_int::<i32x16<_>>().split();
                let packed = low.saturating_narrow(high);
                squares += packed.pairwise_dot_product(packed);
                packed.bitcast::<i32x8<_>>().store_slice(into);
            }
            into[first] = squares.reduce_sum();
        });
        into.truncate(first + self.height());
    }

    /// Starts to fetch a cell's first codes.
    pub fn prefetch(&self, cell: usize) {
        prefetch_start(&self.panels[self.starts[cell]..], BYTES_AHEAD);
    }

    /// As [`Panels::measure`](super::panels::Panels::measure), for the `len` rows of a cell.
    pub fn measure(
        &self,
        level: Level,
        cell: usize,
        len: usize,
        queries: &[&[i32]],
        keys: &mut Vec<f32>,
    ) -> usize {
        let stride = len.next_multiple_of(PANEL);
        reserve_keys(keys, queries.len(), stride);
        dispatch!(level, simd => self.panels(simd, cell, len, queries, keys));
        stride
    }

    #[inline(always)]
    fn panels<S: Simd>(&self, simd: S, cell: usize, len: usize, queries: &[&[i32]], keys: &mut [f32]) {
        let panels = len.div_ceil(PANEL);
        let codes: &[Pairs] =
            self.panels[self.starts[cell]..][..panels * PANEL * self.height()].as_chunks().0;
        for first in (0..paired::<S>(panels)).step_by(2) {
            self.tiles::<S, 2>(simd, codes, first, len, queries, keys);
        }
        for first in paired::<S>(panels)..panels {
            self.tiles::<S, 1>(simd, codes, first, len, queries, keys);
        }
    }

    /// Every query against `N` of a cell's panels.
    #[inline(always)]
    fn tiles<S: Simd, const N: usize>(
        &self,
        simd: S,
        codes: &[Pairs],
        first: usize,
        len: usize,
        queries: &[&[i32]],
        keys: &mut [f32],
    ) {
        let (width, stride) = (self.pairs, len.next_multiple_of(PANEL));
        let panels: [&[Pairs]; N] =
            std::array::from_fn(|at| &codes[(first + at) * self.height() + 1..][..width]);
        prefetch_start(
            &codes[(first + N) * self.height()..],
            BYTES_AHEAD.min(N * self.height() * size_of::<Pairs>()),
        );
        let (mut lengths, mut absent) = ([i32x16::splat(simd, 0); N], [f32x16::splat(simd, 0.0); N]);
        for panel in 0..N {
            lengths[panel] = i32x16::simd_from(simd, codes[(first + panel) * self.height()]);
            let present =
                i32x16::from_fn(simd, |lane| lane as i32).simd_lt((len - (first + panel) * PANEL) as i32);
            absent[panel] = present.select(absent[panel], f32x16::splat(simd, f32::INFINITY));
        }
        for (tile, keys) in queries.chunks(TILE).zip(keys.chunks_exact_mut(TILE * stride)) {
            let code = |at: usize| tile[at.min(tile.len() - 1)];
            let row = |at: usize| &code(at)[1..][..width];
            let rows = [row(0), row(1), row(2), row(3)];
            let mut dots = [[i32x16::splat(simd, 0); TILE]; N];
            for at in 0..width {
                for (dots, pairs) in dots.iter_mut().zip(panels) {
                    let values: i16x32<S> = i32x16::simd_from(simd, pairs[at]).bitcast();
                    for (dot, row) in dots.iter_mut().zip(rows) {
                        let own: i16x32<S> = i32x16::splat(simd, row[at]).bitcast();
                        *dot += values.pairwise_dot_product(own);
                    }
                }
            }
            for (panel, dots) in dots.iter().enumerate() {
                for (query, &dot) in dots.iter().enumerate() {
                    let squared = (lengths[panel] + code(query)[0] - dot - dot).to_float::<f32x16<S>>();
                    (squared + absent[panel])
                        .store_slice(&mut keys[query * stride + (first + panel) * PANEL..][..PANEL]);
                }
            }
        }
    }
}

#[inline(always)]
fn squared_length<S: Simd>(simd: S, row: &[f32]) -> f32 {
    let mut sum = f32x8::splat(simd, 0.0);
    for values in row.as_chunks::<LANES>().0 {
        let values = f32x8::from_slice(simd, values);
        sum = values.mul_add(values, sum);
    }
    sum.reduce_sum()
}
