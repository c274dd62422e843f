//! Neighbours that are rough at first and improve while they are in use, as in A-tSNE (Pezzotti et al. 2017).

use rayon::prelude::*;

use super::far::Far;
use super::route::Width;
use super::search::{Search, Truth};
use super::{Index, Neighbors, mutual};
use crate::affinity::Affinities;
use crate::error::{Error, Result, ensure};
use crate::graph::{Graph, inverse, rearranged};
use crate::matrix::Matrix;
use crate::memory;
use crate::plan::{Input, Plan};
use crate::runner::{Job, Runner, Stage};

/// A rough search scans a row's own cell and the few with the closest centres.
const ROUGH_WIDTH: Width = Width { candidates: 16, cutoff: f32::MIN };
/// It keeps this many neighbours at most, which are enough to gather the rows while the exaggeration lasts.
const MOST_ROUGH: usize = 14;

/// How well a row's neighbours are known.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Precision {
    /// Too few of them, or from a glance at the nearest cells.
    #[default]
    Rough,
    /// From a search that aims for the plan's recall.
    Approximate,
    /// From a comparison with every row.
    Exact,
}

/// A search for neighbours that can be used at any time, and goes on a part at a time.
pub struct Refinement {
    index: Index,
    /// The place in the index of each of the caller's rows. The fields below go by place.
    places: Vec<u32>,
    precision: Vec<Precision>,
    /// The lists of the rows that are still rough.
    rough: Graph,
    /// The lists of the others, `count` long.
    found: Graph,
    count: usize,
    /// The search has passed the places before this one.
    searched: usize,
    /// `None` where the search compares all pairs.
    width: Option<Width>,
    truth: Option<Truth>,
    /// The neighbours of the thinned perplexities that were last asked for.
    far: Vec<Far>,
}

impl Refinement {
    /// Finds rough neighbours for every row, or exact ones if those are as cheap.
    pub fn begin(features: &Matrix, plan: &Plan, runner: &mut Runner) -> Result<Self> {
        plan.check_rows(features.rows())?;
        plan.check_reduced(features)?;
        let mut refinement = runner.run(Stage::Neighbors, |job| {
            let index = Index::build(features, plan.metric.unwrap_or_default(), plan.neighbors, job)?;
            let (places, precision) = (inverse(&index.order), vec![Precision::Rough; plan.rows]);
            let (rough, found, far) = Default::default();
            let mut refinement = Self {
                index,
                places,
                precision,
                rough,
                found,
                count: 0,
                searched: 0,
                width: None,
                truth: None,
                far,
            };
            refinement.aim(plan, job)?;
            if refinement.truth.is_some() {
                let count = plan.neighbors.min(MOST_ROUGH);
                refinement.rough =
                    searching(&refinement.index, count, job, |search| search.run(ROUGH_WIDTH, true, job))?;
            }
            Ok(refinement)
        })?;
        refinement.finish_if_cheap(runner).map(|()| refinement)
    }

    /// No sample is taken where comparing all pairs is cheap.
    fn finish_if_cheap(&mut self, runner: &mut Runner) -> Result<()> {
        if self.truth.is_none() { self.search_to(usize::MAX, runner) } else { Ok(()) }
    }

    /// Refuses a plan that cannot be refined within `most` bytes, or the machine's memory. The lists are kept
    /// beside the affinities, and new affinities are made beside the old: up to twice a plain run's memory.
    pub fn check_memory(plan: &Plan, most: Option<u64>) -> Result<()> {
        let (needed, available) = (plan.memory.saturating_mul(2), most.unwrap_or_else(memory::limit));
        let remedy =
            "a run that can be steered needs twice a plain one's: lower the perplexity, or use fewer rows";
        if needed <= available {
            Ok(())
        } else {
            Err(Error::Memory { needed, available, remedy: remedy.into() })
        }
    }

    /// Starts a search for the plan's number of neighbours.
    fn aim(&mut self, plan: &Plan, job: &Job) -> Result<()> {
        // The sample is wanted even for an exact search, to measure the recall on the way.
        let recall = plan.recall.min(1.0 - f64::EPSILON);
        (self.width, self.truth) = searching(&self.index, plan.neighbors, job, |search| {
            let truth = search.sample(recall, job)?;
            let guide = truth.as_ref().filter(|truth| plan.recall < 1.0 && search.saves_work(truth, recall));
            Ok((guide.map(|truth| search.width(truth, recall)), truth))
        })?;
        self.found = Graph::with_lengths(std::iter::repeat_n(plan.neighbors, plan.rows));
        self.precision.fill(Precision::Rough);
        (self.count, self.searched) = (plan.neighbors, 0);
        Ok(())
    }

    /// If the plan needs more neighbours than are sought, starts a search for them and returns true. The
    /// lists at hand become the rough ones.
    pub fn lengthen(&mut self, plan: &Plan, runner: &mut Runner) -> Result<bool> {
        plan.check_rows(self.places.len())?;
        if plan.neighbors <= self.count {
            return Ok(false);
        }
        runner.run(Stage::Neighbors, |job| {
            let rough = self.lists();
            self.aim(plan, job)?;
            self.rough = rough;
            Ok(())
        })?;
        self.finish_if_cheap(runner).map(|()| true)
    }

    /// How many rows the search has passed. No row is rough once it has passed them all.
    pub fn searched(&self) -> usize {
        self.searched
    }

    /// Goes on until at least this many rows have been passed. The final lists do not depend on the stops.
    pub fn search_to(&mut self, rows: usize, runner: &mut Runner) -> Result<()> {
        let (first, all) = (self.searched, self.places.len());
        if first >= rows.min(all) {
            return Ok(());
        }
        runner.run(Stage::Neighbors, |job| {
            // Rows that were made exact ahead of the search keep their lists.
            let exact: Vec<u32> = (first..all)
                .filter(|&at| self.precision[at] == Precision::Exact)
                .map(|at| at as u32)
                .collect();
            let kept = gathered(exact.len(), |at| self.found.row(exact[at] as usize));
            let width = self.width.unwrap_or(Width::EVERYTHING);
            let passed = searching(&self.index, self.count, job, |search| {
                search.fill(&mut self.found, first..rows, width, true, job)
            });
            let reached = if self.width.is_some() { Precision::Approximate } else { Precision::Exact };
            self.searched += passed.as_ref().map_or(0, |&passed| passed);
            self.precision[first..self.searched].fill(reached);
            self.keep_exact(&exact, &kept);
            passed?;
            if self.searched == all {
                self.rough = Graph::default();
                self.width.map_or(Ok(()), |_| mutual::complete(&mut self.found, job))?;
            }
            Ok(())
        })
    }

    /// Compares these rows with every row, unless that has been done.
    pub fn make_exact(&mut self, rows: &[u32], runner: &mut Runner) -> Result<()> {
        let all = self.places.len();
        ensure!(rows.iter().all(|&row| (row as usize) < all), "there are {all} rows; name rows below {all}");
        let mut places: Vec<u32> = rows.iter().map(|&row| self.places[row as usize]).collect();
        places.retain(|&at| self.precision[at as usize] != Precision::Exact);
        let lists = runner.run(Stage::Neighbors, |job| {
            searching(&self.index, self.count, job, |search| search.exactly(&places, job))
        })?;
        self.keep_exact(&places, &lists);
        Ok(())
    }

    fn keep_exact(&mut self, places: &[u32], lists: &Graph) {
        for (list, at) in places.iter().map(|&at| at as usize).enumerate() {
            let (span, (ends, distances)) = (self.found.span(at..at + 1), lists.row(list));
            self.found.ends[span.clone()].copy_from_slice(ends);
            self.found.values[span].copy_from_slice(distances);
            self.precision[at] = Precision::Exact;
        }
    }

    /// How well each row's neighbours are known.
    pub fn precision(&self) -> Vec<Precision> {
        rearranged(&self.precision, 1, &self.places)
    }

    /// The plan's affinities from the lists as they stand. While the search lasts, a perplexity is held to the
    /// length of the longest list, and those that are thinned are left out.
    pub fn affinities(&mut self, features: &Matrix, plan: &Plan, runner: &mut Runner) -> Result<Affinities> {
        plan.check_rows(self.places.len())?;
        plan.check_rows(features.rows())?;
        let (mut neighbors, mut plan) = (self.neighbors(runner)?, plan.clone());
        if neighbors.count() > plan.neighbors {
            neighbors = Neighbors::search(Input::Neighbors(&neighbors), &plan, runner)?;
        }
        if self.searched < plan.rows {
            let longest = neighbors.count() as f64;
            plan.scales.retain(|scale| scale.groups == 1);
            plan.scales.iter_mut().for_each(|scale| scale.perplexity = scale.perplexity.min(longest));
            plan.perplexity = plan.perplexity.map(|perplexity| perplexity.min(longest));
        }
        Far::complete(&mut self.far, features, &self.index.order, &plan, 0.0..1.0, runner)?;
        Affinities::calibrate(Neighbors { far: self.far.clone(), ..neighbors }, &plan, runner)
    }

    /// The lists as they stand. Rough rows have shorter ones.
    fn neighbors(&self, runner: &mut Runner) -> Result<Neighbors> {
        let graph = runner.run(Stage::Neighbors, |_| Ok(self.lists()))?;
        let filled = graph.ends.len() as f64 / self.found.ends.len() as f64;
        let all_exact = self.precision.iter().all(|&precision| precision == Precision::Exact);
        let truth = self.truth.as_ref().filter(|_| !all_exact);
        let recall = truth.map_or(filled, |truth| truth.recall_of(&graph));
        let (order, unit) = (self.index.order.clone(), self.index.unit());
        Ok(Neighbors { graph, order, unit, from_features: true, far: Vec::new(), recall })
    }

    fn lists(&self) -> Graph {
        gathered(self.places.len(), |at| match self.precision[at] {
            Precision::Rough => self.rough.row(at),
            _ => self.found.row(at),
        })
    }
}

/// The index's search of its own rows, for `count` neighbours.
fn searching<T>(index: &Index, count: usize, job: &Job, work: impl FnOnce(Search) -> Result<T>) -> Result<T> {
    index.searching(None, job, |search| work(Search { count, ..search }))
}

/// A graph of these lists.
fn gathered<'a>(rows: usize, list: impl Fn(usize) -> (&'a [u32], &'a [f32]) + Sync) -> Graph {
    let mut graph = Graph::with_lengths((0..rows).map(|row| list(row).0.len()));
    graph.blocks(graph.tasks()).into_par_iter().for_each(|mut block| {
        for row in block.rows.clone() {
            let ((ends, distances), list) = (block.row(row), list(row));
            ends.copy_from_slice(list.0);
            distances.copy_from_slice(list.1);
        }
    });
    graph
}

#[cfg(test)]
mod tests;
