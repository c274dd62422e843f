//! Scanning sparse rows. A group of queries is spread out as a small dense table over the columns that
//! it uses; each indexed row then meets the whole group with one vector operation for each of its values:
//! Σ h(q − v) = Σ h(q) + Σ over v ≠ 0 of h(q − v) − h(q).

use super::cells::Cells;
use super::panels::{PANEL, Term, distance_of, for_term, jaccard, reserve_keys};
use super::scan::{Scanner, Space};
use crate::metric::Metric;
use crate::rows::Sparse;
use crate::simd::*;

const GROUP: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct SparseSpace<'a> {
    pub rows: &'a Sparse,
    pub cells: &'a Cells,
    pub queries: &'a Sparse,
    pub metric: Metric,
    pub level: Level,
}

impl SparseSpace<'_> {
    fn key(&self, query: usize, row: usize, total: f32) -> f32 {
        match self.metric {
            Metric::Jaccard => jaccard(
                total,
                (self.queries.entries.row(query).0.len() + self.rows.entries.row(row).0.len()) as f32,
            ),
            Metric::Correlation => {
                (total - (self.queries.shifts[query] - self.rows.shifts[row]).powi(2)).max(0.0)
            }
            _ => total,
        }
    }

    /// The key from a merge of the two rows, which cancels nothing.
    fn exact_key(&self, query: usize, row: usize) -> f32 {
        let ((own_columns, own), (columns, values)) =
            (self.queries.entries.row(query), self.rows.entries.row(row));
        let (mut left, mut right, mut total) = (0, 0, 0.0);
        let term = Term::of(self.metric);
        while left < own.len() || right < values.len() {
            let column = |columns: &[u32], at: usize| columns.get(at).copied().unwrap_or(u32::MAX);
            let (a, b) = (column(own_columns, left), column(columns, right));
            let gap = if a <= b { own[left] } else { 0.0 } - if b <= a { values[right] } else { 0.0 };
            total = add_one(term, total, gap);
            (left, right) = (left + usize::from(a <= b), right + usize::from(b <= a));
        }
        self.key(query, row, total)
    }
}

fn add_one(term: Term, total: f32, gap: f32) -> f32 {
    match term {
        Term::Square => total + gap * gap,
        Term::Absolute => total + gap.abs(),
        Term::Largest => total.max(gap.abs()),
        Term::Unequal => total + f32::from(gap != 0.0),
    }
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line([f32; GROUP]);

/// Up to 32 queries, column by column.
struct Group {
    /// Each column's line in the table; line 0 is all zeros.
    lines: Vec<u32>,
    table: Vec<Line>,
    /// Each query's total against a row of zeros.
    own: [f32; GROUP],
    /// The cell last measured, and each of its rows' totals.
    cell: usize,
    totals: Vec<Line>,
}

impl Group {
    fn new(space: &SparseSpace, queries: &[u32]) -> Self {
        let (mut lines, mut table, mut own) =
            (vec![0; space.rows.width], vec![Line([0.0; GROUP])], [0.0; GROUP]);
        for (lane, &query) in queries.iter().enumerate() {
            let (columns, values) = space.queries.entries.row(query as usize);
            for (&column, &value) in columns.iter().zip(values) {
                if lines[column as usize] == 0 {
                    lines[column as usize] = table.len() as u32;
                    table.push(table[0]);
                }
                table[lines[column as usize] as usize].0[lane] = value;
                own[lane] = add_one(Term::of(space.metric), own[lane], value);
            }
        }
        Self { lines, table, own, cell: usize::MAX, totals: Vec::new() }
    }

    #[inline(always)]
    fn measure<S: Simd>(&mut self, simd: S, term: Term, rows: &Sparse, span: std::ops::Range<usize>) {
        let zero = f32x16::splat(simd, 0.0);
        self.totals.resize(span.len(), Line([0.0; GROUP]));
        for (row, totals) in span.zip(&mut self.totals) {
            let (columns, values) = rows.entries.row(row);
            let (mut sums, mut squares) = ([zero; 2], 0.0);
            for (&column, &value) in columns.iter().zip(values) {
                let line = &self.table[self.lines[column as usize] as usize].0;
                for (sum, line) in sums.iter_mut().zip(line.as_chunks::<PANEL>().0) {
                    let own = f32x16::from_slice(simd, line);
                    *sum = match term {
                        Term::Square => own.mul_add(value, *sum),
                        _ => *sum + (term.add(simd, zero, own - value) - term.add(simd, zero, own)),
                    };
                }
                squares += value * value;
            }
            for ((sum, own), totals) in
                sums.iter().zip(self.own.as_chunks::<PANEL>().0).zip(totals.0.as_chunks_mut::<PANEL>().0)
            {
                let change = if term == Term::Square { sum.mul_add(-2.0, squares) } else { *sum };
                (f32x16::from_slice(simd, own) + change).max(zero).store_slice(totals);
            }
        }
    }
}

struct Grouped<'a> {
    space: SparseSpace<'a>,
    queries: &'a [u32],
    /// Empty where every pair is merged instead.
    groups: Vec<Group>,
}

impl Space for SparseSpace<'_> {
    fn scanner<'a>(&'a self, queries: &'a [u32], precise: bool) -> Box<dyn Scanner + 'a> {
        // A maximum cannot be corrected as a sum can.
        let merged = precise || self.metric == Metric::Chebyshev;
        let groups = if merged {
            Vec::new()
        } else {
            queries.chunks(GROUP).map(|some| Group::new(self, some)).collect()
        };
        Box::new(Grouped { space: *self, queries, groups })
    }

    /// One group's table fits in cache.
    fn most_queries(&self) -> usize {
        GROUP
    }

    fn cost(&self) -> f64 {
        let values = self.rows.entries.ends.len() as f64 / self.rows.entries.rows() as f64;
        4.0 + values * if self.metric == Metric::Chebyshev { 12.0 } else { 0.25 }
    }
}

impl Scanner for Grouped<'_> {
    fn keys(&mut self, chosen: &[u32], cell: usize, keys: &mut Vec<f32>) -> usize {
        let (space, span) = (self.space, self.space.cells.span(cell));
        let stride = span.len().next_multiple_of(PANEL);
        reserve_keys(keys, chosen.len(), stride);
        for (&at, keys) in chosen.iter().zip(keys.chunks_mut(stride)) {
            let (query, lane) = (self.queries[at as usize] as usize, at as usize % GROUP);
            keys[span.len()..].fill(f32::INFINITY);
            let Some(group) = self.groups.get_mut(at as usize / GROUP) else {
                keys.iter_mut().zip(span.clone()).for_each(|(key, row)| *key = space.exact_key(query, row));
                continue;
            };
            if std::mem::replace(&mut group.cell, cell) != cell {
                let term = Term::of(space.metric);
                dispatch!(space.level, simd => for_term!(term, term => group.measure(simd, term, space.rows, span.clone())));
            }
            keys.iter_mut().zip(&group.totals).for_each(|(key, totals)| *key = totals.0[lane]);
            if matches!(space.metric, Metric::Jaccard | Metric::Correlation) {
                keys.iter_mut().zip(span.clone()).for_each(|(key, row)| *key = space.key(query, row, *key));
            }
        }
        stride
    }

    fn settle(&mut self, at: usize, rows: &[u32], keys: &mut [f32]) -> bool {
        // Counts are exact. Other totals lose digits in proportion to the query's own.
        let counted = matches!(self.space.metric, Metric::Hamming | Metric::Jaccard);
        let own = self.groups.get(at / GROUP).filter(|_| !counted).map_or(0.0, |group| group.own[at % GROUP]);
        let mut farthest = 0.0f32;
        for (key, &row) in keys.iter_mut().zip(rows) {
            if *key < 0.02 * own {
                *key = self.space.exact_key(self.queries[at] as usize, row as usize);
            }
            farthest = farthest.max(*key);
            *key = distance_of(self.space.metric, *key);
        }
        farthest == 0.0 || farthest >= 1e-4 * own
    }
}
