//! Which cells a query scans.
//!
//! A cell at squared distance D² with spread s² has its rows at D² + s² on average, give or take a
//! multiple of D·s. A cell's score is how many such deviations lie between that average and the query's
//! neighbourhood, so one cut-off on the score spends the work where neighbours are likeliest.

use std::borrow::Cow;
use std::ops::Range;

use rayon::prelude::*;

use super::cells::{Cells, smallest};
use super::panels::{PANEL, Panels, Term};
use crate::error::Result;
use crate::graph::Graph;
use crate::rows::Dense;
use crate::runner::Job;
use crate::sampling::quantile;
use crate::simd::*;

/// A query's neighbourhood, and the least spread that a cell is credited with, as shares of the average
/// squared distance to its nearest cell.
const NEIGHBORHOOD: f32 = 0.8;
const LEAST_SPREAD: f32 = 0.05;
/// The cells with the closest centres, which are scanned whatever their score.
const CLOSEST: usize = 5;

/// How widely queries search.
#[derive(Debug, Clone, Copy)]
pub(super) struct Width {
    /// How many cells, nearest to its own first, a row of the index chooses from.
    pub candidates: usize,
    /// The highest score that is scanned.
    pub cutoff: f32,
}

impl Width {
    pub const EVERYTHING: Self = Self { candidates: usize::MAX, cutoff: f32::MAX };
}

/// What it takes for sampled rows to find their true neighbours.
pub(super) struct Needs {
    /// For each true neighbour, its cell's rank and score.
    neighbors: Vec<(u32, f32)>,
    /// The score and the size of each cell, for some of the rows.
    cells: Vec<(f32, u32)>,
    rows: usize,
}

impl Needs {
    pub fn measure(cells: &Cells, guide: &Dense, sampled: &[u32], truth: &Graph, job: &Job) -> Result<Self> {
        const EVERY: usize = 8;
        let everything = Candidates::all(cells);
        let of_row = |(at, &row): (usize, &u32)| {
            let home = cells.cell_of(row);
            let rank = crate::graph::inverse(&cells.nearest(job.level, home, usize::MAX));
            let mut scores = Vec::new();
            everything.score(job.level, &[guide.row(row as usize)], &mut scores);
            scores[home] = f32::MIN;
            let holders = truth.row(at).0.iter().map(|&neighbor| cells.cell_of(neighbor));
            let sizes = (0..cells.len())
                .filter(|_| at % EVERY == 0)
                .map(|cell| (scores[cell], cells.span(cell).len() as u32));
            job.check().map(|()| (holders.map(|cell| (rank[cell], scores[cell])).collect(), sizes.collect()))
        };
        let (neighbors, sizes): (Vec<Vec<_>>, Vec<Vec<_>>) =
            sampled.par_iter().enumerate().map(of_row).collect::<Result<_>>()?;
        Ok(Self { neighbors: neighbors.concat(), cells: sizes.concat(), rows: sampled.len().div_ceil(EVERY) })
    }

    /// The least width that finds this share of the neighbours.
    pub fn width(&self, recall: f64) -> Width {
        // A fifth of the loss goes to the choice of candidates, and the rest to the cut-off.
        let mut ranks: Vec<u32> = self.neighbors.iter().map(|need| need.0).collect();
        let candidates =
            (quantile(&mut ranks, 1.0 - (1.0 - recall) / 5.0) as usize + 1).next_multiple_of(PANEL);
        let score = |&(rank, score): &(u32, f32)| if (rank as usize) < candidates { score } else { f32::MAX };
        Width {
            candidates,
            cutoff: quantile(&mut self.neighbors.iter().map(score).collect::<Vec<_>>(), recall),
        }
    }

    /// About how many rows a query scans at a width.
    pub fn scanned(&self, width: Width) -> f64 {
        let within = self.cells.iter().filter(|cell| cell.0 <= width.cutoff);
        within.map(|cell| f64::from(cell.1)).sum::<f64>() / self.rows as f64
    }
}

/// The cells that a block of queries chooses from.
pub(super) struct Candidates<'a> {
    pub cells: Vec<u32>,
    sizes: Vec<usize>,
    spreads: Vec<f32>,
    centres: Cow<'a, Panels>,
    /// For rows of the index, the candidate that holds each query. It is always scanned: a small group far
    /// from every centre has its neighbours there.
    homes: Vec<usize>,
}

/// For each candidate cell, the queries that scan it. The first round sets each query's threshold.
pub(super) type Rounds = [Vec<Vec<u32>>; 2];

impl<'a> Candidates<'a> {
    pub fn all(cells: &'a Cells) -> Self {
        Self::new(cells, (0..cells.len() as u32).collect(), Cow::Borrowed(&cells.panels))
    }

    /// For some rows of the index: their own cells, then the `count` nearest to each, nearest first, or as many
    /// more as it takes to hold `rows` rows.
    pub fn near(level: Level, cells: &'a Cells, queries: Range<usize>, count: usize, rows: usize) -> Self {
        let homes = cells.cell_of(queries.start as u32)..cells.cell_of(queries.end as u32 - 1) + 1;
        let lists: Vec<Vec<u32>> = homes.clone().map(|home| cells.nearest(level, home, count)).collect();
        let mut listed = vec![false; cells.len()];
        let by_rank = (0..lists[0].len()).flat_map(|rank| lists.iter().map(move |list| list[rank]));
        let chosen: Vec<u32> =
            by_rank.filter(|&cell| !std::mem::replace(&mut listed[cell as usize], true)).collect();
        if count < cells.len()
            && chosen.iter().map(|&cell| cells.span(cell as usize).len()).sum::<usize>() < rows
        {
            return Self::near(level, cells, queries, 2 * count, rows);
        }
        let centres =
            Panels::new(cells.centres.width, chosen.iter().map(|&cell| cells.centres.row(cell as usize)));
        let homes = queries.map(|row| cells.cell_of(row as u32) - homes.start).collect();
        Self { homes, ..Self::new(cells, chosen, Cow::Owned(centres)) }
    }

    fn new(all: &Cells, cells: Vec<u32>, centres: Cow<'a, Panels>) -> Self {
        let mut spreads: Vec<f32> = cells.iter().map(|&cell| all.spreads[cell as usize]).collect();
        spreads.resize(cells.len().next_multiple_of(PANEL), 0.0);
        Self {
            sizes: cells.iter().map(|&cell| all.span(cell as usize).len()).collect(),
            cells,
            spreads,
            centres,
            homes: Vec::new(),
        }
    }

    /// Writes each query's scores, a stride apart. The nearest cell scores −∞, and the padding +∞.
    fn score(&self, level: Level, queries: &[&[f32]], scores: &mut Vec<f32>) -> usize {
        let stride = self.centres.measure(level, Term::Square, queries, scores);

        dispatch!(level, simd => for scores in scores.chunks_mut(stride).take(queries.len()) {
            // Where rows have many dimensions, tight cells of hubs score best for every query, and a query's
            // very nearest rows lie in the wide cells whose centres point its way. Those are always scanned.
            let mut closest = [(0, 0.0); CLOSEST];
            for closest in &mut closest {
                *closest = smallest(simd, scores);
                scores[closest.0] = f32::INFINITY;
            }
            closest.iter().rev().for_each(|&(cell, square)| scores[cell] = square);
            scores.iter_mut().zip(&self.spreads).for_each(|(square, spread)| *square += spread);
            let (nearest, least) = smallest(simd, scores);
            let least = least.max(1e-18);
            let spreads = self.spreads.as_chunks::<PANEL>().0;
            for (scores, spreads) in scores.as_chunks_mut::<PANEL>().0.iter_mut().zip(spreads) {
                // In units of the nearest cell's average, so that scores compare across queries.
                let average = (f32x16::from_slice(simd, scores) * (1.0 / least)).min(1e18);
                let spread = f32x16::from_slice(simd, spreads).mul_add(1.0 / least, LEAST_SPREAD).min(1e18);
                ((average - NEIGHBORHOOD) / (average.max(1.0) * spread).sqrt()).store_slice(scores);
            }
            scores[self.cells.len()..].fill(f32::INFINITY);
            closest.iter().for_each(|&(cell, _)| scores[cell] = f32::MIN);
            scores[nearest] = f32::NEG_INFINITY;
        });
        stride
    }

    /// Sends each query to its nearest cell, then to those within the cut-off, and to the next best for
    /// as long as they hold fewer than `rows` rows.
    pub fn route(&self, level: Level, queries: &[&[f32]], cutoff: f32, rows: usize) -> Rounds {
        let mut rounds = [vec![Vec::new(); self.cells.len()], vec![Vec::new(); self.cells.len()]];
        let mut scores = Vec::new();
        for (batch, queries) in queries.chunks(32).enumerate() {
            let stride = self.score(level, queries, &mut scores);
            dispatch!(level, simd => for (at, scores) in scores.chunks_mut(stride).take(queries.len()).enumerate() {
                let query = (batch * 32 + at) as u32;
                if let Some(&home) = self.homes.get(query as usize) {
                    scores[home] = scores[home].min(f32::MIN);
                }
                let mut reached = 0;
                for (first, scores) in (0..).step_by(PANEL).zip(scores.as_chunks_mut::<PANEL>().0) {
                    let mut within = f32x16::from_slice(simd, scores).simd_le(cutoff).to_bitmask();
                    while within != 0 {
                        let lane = within.trailing_zeros() as usize;
                        let score = std::mem::replace(&mut scores[lane], f32::INFINITY);
                        rounds[usize::from(score > f32::NEG_INFINITY)][first + lane].push(query);
                        reached += self.sizes[first + lane];
                        within &= within - 1;
                    }
                }
                while reached < rows {
                    let (next, score) = smallest(simd, scores);
                    if score == f32::INFINITY {
                        break;
                    }
                    scores[next] = f32::INFINITY;
                    rounds[1][next].push(query);
                    reached += self.sizes[next];
                }
            });
        }
        rounds
    }

    /// Sends every query to every cell, in order.
    pub fn route_everywhere(&self, queries: usize) -> Rounds {
        [Vec::new(), vec![(0..queries as u32).collect(); self.cells.len()]]
    }
}
