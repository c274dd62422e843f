//! The search itself: how widely to look, measured on a sample, and the blocks that do the looking.

use std::ops::Range;

use rayon::prelude::*;

use super::cells::Cells;
use super::mutual;
use super::route::{Candidates, Needs, Width};
use super::scan::{BATCH, Scan, Space};
use super::shortlist::Shortlist;
use crate::error::Result;
use crate::graph::{Graph, stretches};
use crate::rows::Dense;
use crate::runner::{Job, PerThread};
use crate::sampling::sample;

/// A scan goes on past the recall that was asked for, up to this one, while it is cheap.
const AMPLE_RECALL: f64 = 0.975;
/// The cycles that a row's search may take and be cheap: a part of what its descent takes.
const CHEAP_ROW: f64 = 22_000.0;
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
    needs: Needs,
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
        let Some(truth) = self.sample(recall, job)?.filter(|truth| self.saves_work(truth, recall)) else {
            return Ok((self.run(Width::EVERYTHING, true, job)?, 1.0));
        };
        let attempt = |scanned_recall: f64| {
            let mut graph = self.run(self.width(&truth, scanned_recall), true, job)?;
            mutual::complete(&mut graph, job)?;
            let found = truth.recall_of(&graph);
            Ok((graph, found))
        };
        // The second chance nearly always recovers a sixth of what the scan misses. If not, scan wider.
        match attempt(1.0 - (1.0 - recall) * 1.2)? {
            (graph, found) if found >= recall => return Ok((graph, found)),
            short => drop(short),
        }
        attempt(recall + (1.0 - recall) * 0.05)
    }

    /// Past half of the rows, scanning all of them costs little more.
    pub fn saves_work(&self, truth: &Truth, recall: f64) -> bool {
        truth.needs.scanned(truth.needs.width(recall)) < 0.5 * self.guide.len() as f64
    }

    /// The width at which a scan reaches a recall, or a higher one while that is cheap.
    pub fn width(&self, truth: &Truth, recall: f64) -> Width {
        let budget = CHEAP_ROW / self.space.cost() * (self.count as f64 / 90.0).max(1.0);
        let higher = |step: i32| recall + (AMPLE_RECALL - recall).max(0.0) * (f64::from(step) / 8.0);
        let wider = (1..=8).map(|step| truth.needs.width(higher(step)));
        wider
            .take_while(|&width| truth.needs.scanned(width) <= budget)
            .last()
            .unwrap_or_else(|| truth.needs.width(recall))
    }

    /// Searches a sample of the index's rows exactly. `None` where all pairs are cheap or are asked for.
    pub fn sample(&self, recall: f64, job: &Job) -> Result<Option<Truth>> {
        let rows = self.guide.len();
        if recall >= 1.0
            || rows <= FEW_ROWS.max(16 * self.count)
            || rows as f64 * self.space.cost() <= 1.5 * CHEAP_ROW
        {
            return Ok(None);
        }
        let sampled = sample(rows, (rows / 256).clamp(192, 512).next_multiple_of(64), 7);
        let graph = self.exactly(&sampled, job)?;
        let needs = Needs::measure(self.cells, self.guide, &sampled, &graph, job)?;
        Ok(Some(Truth { rows: sampled, graph, needs }))
    }

    /// The true neighbours of some of the index's rows.
    pub fn exactly(&self, rows: &[u32], job: &Job) -> Result<Graph> {
        let mut graph = Graph::with_lengths(rows.iter().map(|_| self.count));
        let everything = Candidates::all(self.cells);
        graph.blocks(stretches(rows.len(), 32)).into_par_iter().with_max_len(1).try_for_each(|block| {
            let rounds = everything.route_everywhere(block.rows.len());
            let scan = self.scan(&rows[block.rows], true);
            scan.run(&everything.cells, rounds, &mut Vec::new(), (block.ends, block.values), job)
        })?;
        Ok(graph)
    }

    fn scan<'a>(&'a self, queries: &'a [u32], own_rows: bool) -> Scan<'a> {
        Scan { space: self.space, cells: self.cells, queries, own_rows, count: self.count }
    }

    /// The neighbours of every query: the index's own rows a cell at a time, or new rows in blocks.
    pub fn run(&self, width: Width, own_rows: bool, job: &Job) -> Result<Graph> {
        let mut graph = Graph::with_lengths((0..self.guide.len()).map(|_| self.count));
        self.fill(&mut graph, 0..self.guide.len(), width, own_rows, job).map(|_| graph)
    }

    /// Searches the blocks that begin within `part`, and returns the rows that they hold.
    pub fn fill(
        &self,
        graph: &mut Graph,
        part: Range<usize>,
        width: Width,
        own_rows: bool,
        job: &Job,
    ) -> Result<usize> {
        let rows = self.guide.len();
        // A cell's rows are read once for each block, so costly rows go in larger blocks.
        let homes = stretches(self.cells.len(), (self.space.cost() / 8.0).clamp(1.0, 6.0) as usize);
        let most = self.space.most_queries();
        let of_homes = |homes: &Range<usize>| {
            let (first, last) = (self.cells.span(homes.start).start, self.cells.span(homes.end - 1).end);
            (first..last).step_by(most).map(move |start| start..last.min(start + most))
        };
        let blocks = match own_rows {
            true => homes.iter().flat_map(of_homes).collect(),
            false => stretches(rows, rows.div_ceil(4 * rayon::current_num_threads()).max(BATCH).min(most)),
        };
        let (lists, enough) = (PerThread::<Vec<Shortlist>>::new(), 2 * (self.count + 1));
        let mut blocks = graph.blocks(blocks);
        blocks.retain(|block| part.contains(&block.rows.start));
        let searched = blocks.iter().map(|block| block.rows.len()).sum();
        job.expect(searched);
        blocks.into_par_iter().with_max_len(2).try_for_each(|block| {
            let candidates = match own_rows {
                true => Candidates::near(job.level, self.cells, block.rows.clone(), width.candidates, enough),
                false => Candidates::all(self.cells),
            };
            let guides: Vec<&[f32]> = block.rows.clone().map(|row| self.guide.row(row)).collect();
            let rounds = candidates.route(job.level, &guides, width.cutoff, enough);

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
        Ok(searched)
    }
}
