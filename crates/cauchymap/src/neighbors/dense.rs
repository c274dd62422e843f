//! Scanning dense rows: by 16-bit codes and a rescoring where the distance is Euclidean, else directly.

use std::sync::OnceLock;

use super::cells::Cells;
use super::codes::{self, Codes};
use super::panels::{Panels, Term, distance_of, jaccard, squared_distances};
use super::scan::{BATCH, Scanner, Space};
use crate::error::Result;
use crate::metric::Metric;
use crate::rows::Dense;
use crate::runner::Job;
use crate::simd::*;

/// Narrower rows gain too little from codes to pay for the rescoring.
const NARROWEST_CODED: usize = 16;
/// Codes are trusted while their errors stay below this share of the farthest neighbour's distance.
const TOLERANCE: f32 = 0.005;

pub(super) struct DenseIndex {
    pub rows: Dense,
    metric: Metric,
    codes: Option<Codes>,
    /// Made when a cell is first scanned directly.
    panels: Vec<OnceLock<Panels>>,
    /// Under Jaccard, each row's count of ones.
    ones: Vec<f32>,
}

fn ones(metric: Metric, rows: impl Iterator<Item: AsRef<[f32]>>) -> Vec<f32> {
    if metric == Metric::Jaccard { rows.map(|row| row.as_ref().iter().sum()).collect() } else { Vec::new() }
}

impl DenseIndex {
    pub fn new(rows: Dense, metric: Metric, cells: &Cells, job: &Job) -> Result<Self> {
        let coded = Term::of(metric) == Term::Square
            && metric != Metric::Jaccard
            && (NARROWEST_CODED..=codes::WIDEST).contains(&rows.width);
        let codes = coded.then(|| Codes::new(&rows, cells, job)).transpose()?;
        let ones = ones(metric, rows.values.chunks(rows.stride));
        Ok(Self { rows, metric, codes, panels: vec![OnceLock::new(); cells.len()], ones })
    }
}

#[derive(Clone, Copy)]
pub(super) struct DenseSpace<'a> {
    pub index: &'a DenseIndex,
    pub cells: &'a Cells,
    pub queries: &'a Dense,
    pub level: Level,
}

impl Space for DenseSpace<'_> {
    fn scanner<'a>(&'a self, queries: &'a [u32], precise: bool) -> Box<dyn Scanner + 'a> {
        let rows: Vec<&[f32]> = queries.iter().map(|&query| self.queries.row(query as usize)).collect();
        match &self.index.codes {
            Some(codes) if !precise => {
                let mut own = Vec::new();
                rows.iter().for_each(|row| codes.encode(self.level, row, &mut own));
                Box::new(Coded { space: *self, codes, rows, own, squares: Vec::new() })
            }
            _ => Box::new(Direct { space: *self, ones: ones(self.index.metric, rows.iter()), rows }),
        }
    }

    fn cost(&self) -> f64 {
        1.5 + self.index.rows.width as f64 / if self.index.codes.is_some() { 16.0 } else { 8.0 }
    }
}

/// The chosen items, in an array on the stack.
fn batch<'a, T>(chosen: &[u32], item: impl Fn(usize) -> &'a [T]) -> [&'a [T]; BATCH] {
    let mut items: [&[T]; BATCH] = [&[]; BATCH];
    items.iter_mut().zip(chosen).for_each(|(slot, &query)| *slot = item(query as usize));
    items
}

struct Direct<'a> {
    space: DenseSpace<'a>,
    rows: Vec<&'a [f32]>,
    ones: Vec<f32>,
}

impl Scanner for Direct<'_> {
    fn keys(&mut self, chosen: &[u32], cell: usize, keys: &mut Vec<f32>) -> usize {
        let DenseSpace { index, cells, level, .. } = self.space;
        let span = cells.span(cell);
        let panels = index.panels[cell]
            .get_or_init(|| Panels::new(index.rows.width, span.clone().map(|row| index.rows.row(row))));
        let queries = batch(chosen, |query| self.rows[query]);
        let stride = panels.measure(level, Term::of(index.metric), &queries[..chosen.len()], keys);
        if index.metric == Metric::Jaccard {
            dispatch!(level, _ => for (&query, keys) in chosen.iter().zip(keys.chunks_mut(stride)) {
                let own = self.ones[query as usize];
                keys.iter_mut().zip(&index.ones[span.clone()]).for_each(|(key, ones)| *key = jaccard(*key, own + ones));
            });
        }
        stride
    }

    fn settle(&mut self, _query: usize, _rows: &[u32], keys: &mut [f32]) -> bool {
        keys.iter_mut().for_each(|key| *key = distance_of(self.space.index.metric, *key));
        true
    }
}

struct Coded<'a> {
    space: DenseSpace<'a>,
    codes: &'a Codes,
    rows: Vec<&'a [f32]>,
    own: Vec<i32>,
    squares: Vec<f32>,
}

impl Scanner for Coded<'_> {
    fn keys(&mut self, chosen: &[u32], cell: usize, keys: &mut Vec<f32>) -> usize {
        let height = self.codes.height();
        let queries = batch(chosen, |query| &self.own[query * height..][..height]);
        self.codes.measure(
            self.space.level,
            cell,
            self.space.cells.span(cell).len(),
            &queries[..chosen.len()],
            keys,
        )
    }

    fn expect(&self, cell: usize) {
        self.codes.prefetch(cell);
    }

    fn settle(&mut self, query: usize, rows: &[u32], keys: &mut [f32]) -> bool {
        let (index, step) = (self.space.index, 1.0 / self.codes.scale);
        rows.iter().for_each(|&row| prefetch_start(index.rows.row(row as usize), 256));
        dispatch!(self.space.level, simd => {
            squared_distances(simd, self.rows[query], &index.rows, rows, &mut self.squares);
            let [mut farthest, mut error] = [f32x8::splat(simd, 0.0); 2];
            for (squares, keys) in self.squares.chunks(LANES).zip(keys.chunks(LANES)) {
                let rough = load_or::<_, f32x8<_>>(simd, keys, 0.0).sqrt() * step;
                let exact = load_or::<_, f32x8<_>>(simd, squares, 0.0).sqrt();
                (farthest, error) = (farthest.max(exact), error.max((exact - rough).abs()));
            }
            keys.iter_mut().zip(&self.squares).for_each(|(key, &square)| *key = distance_of(index.metric, square));
            error.reduce_max() <= TOLERANCE * farthest.reduce_max()
        })
    }
}
