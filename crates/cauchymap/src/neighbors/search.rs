//! The search itself: how widely to look, measured on a sample, and the blocks that do the looking.

use rayon::prelude::*;

use super::cells::Cells;
use super::route::{Candidates, Width};
use super::scan::{Scan, Space};
use super::shortlist::Shortlist;
use crate::error::Result;
use crate::graph::{Graph, stretches};
use crate::rows::Dense;
use crate::runner::{Job, PerThread};
use crate::sampling::sample;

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
    /// The width that reaches a recall, and the sample that it was measured on: none where comparing all
    /// pairs is cheap or is asked for. `work` is the number of values in a row.
    pub fn calibrate(&self, recall: f64, work: usize, job: &Job) -> Result<(Width, Option<Truth>)> {
        let rows = self.guide.len();
        if recall >= 1.0
            || rows <= 4096.max(16 * self.count)
            || rows * (work + 32) <= crate::tune("EXACT", 500_000.0) as usize
        {
            return Ok((Width::EVERYTHING, None));
        }
        let sampled = sample(rows, (rows / 256).clamp(192, 512).next_multiple_of(64), 7);
        let mut graph = Graph::with_lengths(sampled.iter().map(|_| self.count));
        let everything = Candidates::all(self.cells);
        graph.blocks(stretches(sampled.len(), 32)).into_par_iter().try_for_each(|block| {
            let rounds = everything.route_everywhere(block.rows.len());
            let scan = self.scan(&sampled[block.rows], true);
            scan.run(&everything.cells, rounds, &mut Vec::new(), (block.ends, block.values), job)
        })?;
        let width = Width::reaching(recall, self.cells, self.guide, &sampled, &graph, job)?;
        Ok((width, Some(Truth { rows: sampled, graph })))
    }

    fn scan<'a>(&'a self, queries: &'a [u32], own_rows: bool) -> Scan<'a> {
        Scan { space: self.space, cells: self.cells, queries, own_rows, count: self.count }
    }

    /// The neighbours of every query: the index's own rows a cell at a time, or new rows in blocks.
    pub fn run(&self, width: Width, own_rows: bool, job: &Job) -> Result<Graph> {
        let mut graph = Graph::with_lengths((0..self.guide.len()).map(|_| self.count));
        let blocks = match own_rows {
            true => (0..self.cells.len()).map(|cell| self.cells.span(cell)).collect(),
            false => {
                stretches(self.guide.len(), self.guide.len().div_ceil(rayon::current_num_threads()).min(512))
            }
        };
        let lists = PerThread::<Vec<Shortlist>>::new();
        let enough = 2 * (self.count + 1);
        job.expect(self.guide.len());
        graph.blocks(blocks).into_par_iter().enumerate().try_for_each(|(home, block)| {
            let candidates = match own_rows {
                true => Candidates::near(job.level, self.cells, home, width.candidates, enough),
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
            let into = (block.ends, block.values);
            self.scan(&queries, own_rows).run(&candidates.cells, rounds, &mut lists.mine(), into, job)?;
            job.tick(queries.len())
        })?;
        Ok(graph)
    }
}
