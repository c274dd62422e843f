//! The search itself: how widely to look, measured on a sample, and the blocks that do the looking.

use rayon::prelude::*;

use super::cells::Cells;

use super::route::{Candidates, Needs, Width};
use super::scan::{Scan, Space};
use super::shortlist::Shortlist;
use crate::error::Result;
use crate::graph::{Graph, stretches};
use crate::rows::Dense;
use crate::runner::{Job, PerThread};
use crate::sampling::sample;

/// The search goes on past the recall that was asked for, up to this one, while it is cheap.
const AMPLE_RECALL: f64 = 0.99;
/// The cycles that a row's search may take and be cheap: a part of what its descent takes.
const CHEAP_ROW: f64 = 12_000.0;
/// Up to this many rows, all pairs are compared whatever they cost.
const FEW_ROWS: usize = 4096;

/// Cells over a space. The guide holds the dense coordinates, of the queries, that the cells were made in.
pub(super) struct Search<'a> {
    pub space: &'a dyn Space,
    pub cells: &'a Cells,
    pub guide: &'a Dense,
    pub count: usize,
}

/// Rows of the index with their true neighbours.
pub(super) struct Truth {
    rows: Vec<u32>,
    graph: Graph,
    /// How widely the other rows should search.
    pub width: Width,
}

impl Truth {
    /// The share of true neighbours that a graph holds. A row as near as the last true one counts.
    pub fn recall_of(&self, found: &Graph) -> f64 {
        let hits = |(at, &row): (usize, &u32)| {
            let farthest = self.graph.row(at).1.iter().copied().fold(0.0, f32::max);
            found.row(row as usize).1.iter().filter(|&&distance| distance <= farthest * (1.0 + 1e-6)).count()
        };
        self.rows.iter().enumerate().map(hits).sum::<usize>() as f64 / self.graph.ends.len() as f64
    }
}

impl Search<'_> {
    /// The neighbours of the index's own rows, and the share of the true ones that they hold.
    pub fn own_neighbors(&self, recall: f64, job: &Job) -> Result<(Graph, f64)> {
        let truth = self.sample(recall, job)?;
        let mut graph = self.run(truth.as_ref().map_or(Width::EVERYTHING, |truth| truth.width), true, job)?;
        crate::lap(
            &format!(
                "{:?} per row {}",
                truth.as_ref().map(|t| t.width),
                crate::SCANNED.load(std::sync::atomic::Ordering::Relaxed) / graph.rows()
            ),
            std::time::Instant::now(),
        );
        let Some(truth) = truth else { return Ok((graph, 1.0)) };
        super::mutual::complete(&mut graph, job)?;
        let found = truth.recall_of(&graph);
        Ok((graph, found))
    }

    /// Searches a sample of the index's rows exactly. `None` where all pairs are cheap or are asked for.
    pub fn sample(&self, recall: f64, job: &Job) -> Result<Option<Truth>> {
        let rows = self.guide.len();
        let cheap = CHEAP_ROW / self.space.cost();
        if recall >= 1.0 || rows <= FEW_ROWS.max(16 * self.count).max(3 * cheap as usize) {
            return Ok(None);
        }
        let sampled = sample(rows, (rows / 256).clamp(192, 512).next_multiple_of(64), 7);
        let mut graph = Graph::with_lengths(sampled.iter().map(|_| self.count));
        let everything = Candidates::all(self.cells);
        graph.blocks(stretches(sampled.len(), 32)).into_par_iter().try_for_each(|block| {
            let rounds = everything.route_everywhere(block.rows.len());
            let scan = self.scan(&sampled[block.rows], true);
            scan.run(&everything.cells, rounds, &mut Vec::new(), (block.ends, block.values), job)
        })?;
        let needs = Needs::measure(self.cells, self.guide, &sampled, &graph, job)?;
        let wider = (1..=8).map(|step| {
            needs.width(recall + (AMPLE_RECALL.max(recall) - recall) * (f64::from(step) / 8.0).sqrt())
        });
        let budget = cheap * (self.count as f64 / 90.0).max(1.0);
        let width =
            wider.take_while(|&width| needs.scanned(width) <= budget).last().unwrap_or(needs.width(recall));
        Ok(Some(Truth { rows: sampled, graph, width }))
    }

    fn scan<'a>(&'a self, queries: &'a [u32], own_rows: bool) -> Scan<'a> {
        Scan { space: self.space, cells: self.cells, queries, own_rows, count: self.count }
    }

    /// The neighbours of every query: the index's own rows a cell at a time, or new rows in blocks.
    pub fn run(&self, width: Width, own_rows: bool, job: &Job) -> Result<Graph> {
        let rows = self.guide.len();
        let mut graph = Graph::with_lengths((0..rows).map(|_| self.count));
        // A cell's rows are read once for each block, so costly rows go in larger blocks.
        let homes = stretches(self.cells.len(), (self.space.cost() / 8.0).clamp(1.0, 6.0) as usize);
        let blocks = match own_rows {
            true => homes
                .iter()
                .map(|homes| self.cells.span(homes.start).start..self.cells.span(homes.end - 1).end)
                .collect(),
            false => stretches(rows, rows.div_ceil(rayon::current_num_threads()).min(512)),
        };
        let (lists, enough) = (PerThread::<Vec<Shortlist>>::new(), 2 * (self.count + 1));
        job.expect(rows);
        graph.blocks(blocks).into_par_iter().enumerate().with_max_len(2).try_for_each(|(at, block)| {
            let candidates = match own_rows {
                true => Candidates::near(job.level, self.cells, homes[at].clone(), width.candidates, enough),
                false => Candidates::all(self.cells),
            };
            let guides: Vec<&[f32]> = block.rows.clone().map(|row| self.guide.row(row)).collect();
            let rounds = candidates.route(job.level, &guides, width.cutoff, enough);
            crate::SCANNED.fetch_add(
                rounds
                    .iter()
                    .flat_map(|r| r.iter().zip(&candidates.cells))
                    .map(|(q, &c)| q.len() * self.cells.span(c as usize).len())
                    .sum(),
                std::sync::atomic::Ordering::Relaxed,
            );
            let queries: Vec<u32> = block.rows.map(|row| row as u32).collect();
            self.scan(&queries, own_rows).run(
                &candidates.cells,
                rounds,
                &mut lists.mine(),
                (block.ends, block.values),
                job,
            )?;
            job.tick(queries.len())
        })?;
        Ok(graph)
    }
}
