//! Distances from a few rows to many, in single precision, by direct differences.

use crate::metric::Metric;
use crate::rows::Dense;
use crate::simd::*;

/// Rows in a panel.
pub(super) const PANEL: usize = 16;
/// Queries that share one pass over a panel.
pub(super) const TILE: usize = 4;

/// How many of these panels to take two at a time. Where a panel's column fills only one register, a tile
/// has too few independent sums to keep the multipliers busy.
#[inline(always)]
pub(super) fn paired<S: Simd>(panels: usize) -> usize {
    if S::f32s::LEN < PANEL { 0 } else { panels - panels % 2 }
}

/// How one column's pair of values enters a distance.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Term {
    Square,
    Absolute,
    Largest,
    Unequal,
}

/// Evaluates the body with `$term` a constant, so that each term gets a loop of its own.
macro_rules! for_term {
    ($value:expr, $term:ident => $body:expr) => {
        match $value {
            Term::Square => {
                let $term = Term::Square;
                $body
            }
            Term::Absolute => {
                let $term = Term::Absolute;
                $body
            }
            Term::Largest => {
                let $term = Term::Largest;
                $body
            }
            Term::Unequal => {
                let $term = Term::Unequal;
                $body
            }
        }
    };
}
pub(super) use for_term;

impl Term {
    pub fn of(metric: Metric) -> Self {
        match metric {
            Metric::Euclidean | Metric::Cosine | Metric::Correlation | Metric::Jaccard => Self::Square,
            Metric::Manhattan => Self::Absolute,
            Metric::Chebyshev => Self::Largest,
            Metric::Hamming => Self::Unequal,
        }
    }

    #[inline(always)]
    pub fn add<S: Simd, V: SimdFloat<S, Element = f32>>(self, simd: S, total: V, gap: V) -> V {
        match self {
            Self::Square => gap.mul_add(gap, total),
            Self::Absolute => total + gap.abs(),
            Self::Largest => total.max(gap.abs()),
            Self::Unequal => total + gap.simd_eq(0.0).select(V::splat(simd, 0.0), V::splat(simd, 1.0)),
        }
    }
}

/// The distance, in the units of [`Frame::unit`](crate::rows::Frame::unit), that a key stands for.
#[inline(always)]
pub(super) fn distance_of(metric: Metric, key: f32) -> f32 {
    if metric == Metric::Euclidean { key.sqrt() } else { key }
}

/// Jaccard's distance from the count of columns that differ and the two rows' counts of ones.
#[inline(always)]
pub(super) fn jaccard(differing: f32, ones: f32) -> f32 {
    2.0 * differing / (differing + ones).max(1.0)
}

/// Writes the squared distance from a padded row to each of the chosen rows.
#[inline(always)]
pub(super) fn squared_distances<S: Simd>(
    simd: S,
    from: &[f32],
    rows: &Dense,
    chosen: &[u32],
    into: &mut Vec<f32>,
) {
    let from = from.as_chunks::<LANES>().0;
    into.resize(chosen.len().next_multiple_of(LANES), 0.0);
    for (chosen, into) in chosen.chunks(LANES).zip(into.as_chunks_mut::<LANES>().0) {
        let mut others = [from; LANES];
        for (lane, other) in others.iter_mut().enumerate() {
            *other = &rows.row(chosen[lane.min(chosen.len() - 1)] as usize).as_chunks().0[..from.len()];
        }
        let mut sums = [f32x8::splat(simd, 0.0); LANES];
        for (at, &own) in from.iter().enumerate() {
            for (sum, other) in sums.iter_mut().zip(others) {
                let gap = f32x8::simd_from(simd, own) - f32x8::simd_from(simd, other[at]);
                *sum = gap.mul_add(gap, *sum);
            }
        }
        // Three rounds of adding neighbouring lanes leave each row's total in a lane of its own.
        for count in [4, 2, 1] {
            for at in 0..count {
                let (even, odd) = sums[2 * at].deinterleave(sums[2 * at + 1]);
                sums[at] = even + odd;
            }
        }
        sums[0].store_slice(into);
    }
    into.truncate(chosen.len());
}

/// One column of a panel, on a cache line of its own.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
struct Column([f32; PANEL]);

/// Rows stored column by column, sixteen at a time.
#[derive(Debug, Clone, Default)]
pub(super) struct Panels {
    width: usize,
    len: usize,
    columns: Vec<Column>,
}

impl Panels {
    pub fn new<'a>(width: usize, rows: impl ExactSizeIterator<Item = &'a [f32]>) -> Self {
        let len = rows.len();
        let mut columns = vec![Column([0.0; PANEL]); len.div_ceil(PANEL) * width];
        for (at, row) in rows.enumerate() {
            for (column, &value) in columns[at / PANEL * width..][..width].iter_mut().zip(row) {
                column.0[at % PANEL] = value;
            }
        }
        Self { width, len, columns }
    }

    /// Writes each query's totals for these rows, followed by infinities up to the returned stride.
    pub fn measure(&self, level: Level, term: Term, queries: &[&[f32]], totals: &mut Vec<f32>) -> usize {
        let stride = self.len.next_multiple_of(PANEL);
        reserve_keys(totals, queries.len(), stride);
        dispatch!(level, simd => for_term!(term, term => self.panels(simd, term, queries, totals)));
        for query in 0..queries.len() {
            totals[query * stride..][self.len..stride].fill(f32::INFINITY);
        }
        stride
    }

    #[inline(always)]
    fn panels<S: Simd>(&self, simd: S, term: Term, queries: &[&[f32]], totals: &mut [f32]) {
        let panels = self.len.div_ceil(PANEL);
        for first in (0..paired::<S>(panels)).step_by(2) {
            self.tiles::<S, 2>(simd, term, first, queries, totals);
        }
        for first in paired::<S>(panels)..panels {
            self.tiles::<S, 1>(simd, term, first, queries, totals);
        }
    }

    /// Every query against `N` panels.
    #[inline(always)]
    fn tiles<S: Simd, const N: usize>(
        &self,
        simd: S,
        term: Term,
        first: usize,
        queries: &[&[f32]],
        totals: &mut [f32],
    ) {
        let (width, stride) = (self.width, self.len.next_multiple_of(PANEL));
        let panels: [&[Column]; N] = std::array::from_fn(|at| &self.columns[(first + at) * width..][..width]);
        for (tile, totals) in queries.chunks(TILE).zip(totals.chunks_exact_mut(TILE * stride)) {
            let row = |at: usize| &tile[at.min(tile.len() - 1)][..width];
            let rows = [row(0), row(1), row(2), row(3)];
            let mut sums = [[f32x16::splat(simd, 0.0); TILE]; N];
            for at in 0..width {
                for (sums, columns) in sums.iter_mut().zip(panels) {
                    let values = f32x16::simd_from(simd, columns[at].0);
                    for (sum, row) in sums.iter_mut().zip(rows) {
                        *sum = term.add(simd, *sum, values - row[at]);
                    }
                }
            }
            for (panel, sums) in sums.iter().enumerate() {
                for (query, sum) in sums.iter().enumerate() {
                    sum.store_slice(&mut totals[query * stride + (first + panel) * PANEL..][..PANEL]);
                }
            }
        }
    }
}

/// Makes room for whole tiles of queries.
pub(super) fn reserve_keys(keys: &mut Vec<f32>, queries: usize, stride: usize) {
    let needed = queries.next_multiple_of(TILE) * stride;
    if keys.len() < needed {
        keys.resize(needed, 0.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sampling::bits;

    #[test]
    fn every_count_of_panels_gives_the_plain_sums() {
        let rows: Vec<[f32; 5]> =
            (0..70).map(|row| [0, 1, 2, 3, 4].map(|at| (bits(row, at) % 16) as f32)).collect();
        let queries: Vec<&[f32]> = rows[..7].iter().map(|row| &row[..]).collect();
        for (level, len) in
            all_levels().into_iter().flat_map(|level| [1, 16, 17, 48, 70].map(|len| (level, len)))
        {
            let (panels, mut totals) = (Panels::new(5, rows[..len].iter().map(|row| &row[..])), Vec::new());
            let stride = panels.measure(level, Term::Square, &queries, &mut totals);
            for (query, totals) in queries.iter().zip(totals.chunks(stride)) {
                let plain = |row: &[f32; 5]| row.iter().zip(*query).map(|(a, b)| (a - b).powi(2)).sum();
                let mut expected: Vec<f32> = rows[..len].iter().map(plain).collect();
                expected.resize(stride, f32::INFINITY);
                assert_eq!(totals, expected);
            }
        }
    }

    #[test]
    fn any_count_of_chosen_rows_gives_the_plain_squares() {
        let mut rows = Dense::zeros(40, 24);
        rows.values.iter_mut().zip(0..).for_each(|(value, at)| *value = (bits(1, at) % 16) as f32);
        for (level, count) in all_levels().into_iter().flat_map(|level| [1, 8, 19].map(|len| (level, len))) {
            let (chosen, mut squares): (Vec<u32>, _) =
                ((0..count).map(|at| at * 7 % 40).collect(), Vec::new());
            dispatch!(level, simd => squared_distances(simd, rows.row(3), &rows, &chosen, &mut squares));
            let plain = |&row: &u32| {
                rows.row(row as usize).iter().zip(rows.row(3)).map(|(a, b)| (a - b).powi(2)).sum()
            };
            assert_eq!(squares, chosen.iter().map(plain).collect::<Vec<f32>>());
        }
    }
}
