//! Each row's nearest rows.
//!
//! Rows are grouped into [`cells`]; each is [`route`]d to the cells likeliest to hold its neighbours, as
//! widely as a sample of exactly searched rows shows to be needed; those cells are [`scan`]ned.

mod cells;
mod codes;
mod custom;
mod dense;
mod far;
mod index;
mod mutual;
mod panels;
mod refine;

mod route;
pub(crate) mod ruler;
mod scan;
mod search;
mod shortlist;
mod sparse;
pub(crate) mod supplied;

use rayon::prelude::*;

use far::Far;
pub(crate) use index::Index;
pub use refine::{Precision, Refinement};

use crate::error::{Error, Result};
use crate::graph::Graph;
use crate::matrix::Matrix;
use crate::metric::{Distance, Metric};
use crate::plan::{Input, Plan, Scale};
use crate::rows::Frame;
use crate::runner::{Job, Runner, Stage};
use crate::simd::dispatch;

/// Each row's nearest other rows and their distances.
#[derive(Debug, Clone)]
pub struct Neighbors {
    /// Rows are numbered by their place in `order`.
    pub(crate) graph: Graph,
    /// The caller's row at each place.
    pub(crate) order: Vec<u32>,
    /// What a distance of 1 in the graph is in the caller's units.
    pub(crate) unit: f64,
    /// Whether rows at distance 0 are known to be equal.
    pub(crate) from_features: bool,
    /// The neighbours of each thinned perplexity.
    far: Vec<Far>,
    recall: f64,
}

impl Neighbors {
    /// Finds the plan's number of neighbours for each row. Neighbours that were found before are cut
    /// down to that number.
    pub fn search(input: Input, plan: &Plan, runner: &mut Runner) -> Result<Self> {
        plan.check_rows(input.rows())?;
        let count = plan.neighbors;
        let near_share = if matches!(input, Input::Features(_)) {
            1.0 / (1 + plan.far_scales().count()) as f64
        } else {
            1.0
        };
        let mut found = runner.run_part(Stage::Neighbors, 0.0..near_share, |job| match input {
            Input::Features(matrix) => {
                plan.check_reduced(matrix)?;
                let index = Index::build(matrix, plan.metric.unwrap_or_default(), count, job)?;
                let (graph, recall) = index.own_neighbors(plan.recall, job)?;
                Ok(Self {
                    graph,
                    unit: index.unit(),
                    order: index.order,
                    from_features: true,
                    far: Vec::new(),
                    recall,
                })
            }
            Input::Distances(matrix) => {
                let (order, unit): (Vec<u32>, _) =
                    ((0..matrix.rows() as u32).collect(), supplied::typical_unit(matrix));
                let graph = supplied::nearest(matrix, &order, count, true, unit, job)?;
                Ok(Self { graph, order, unit, from_features: false, far: Vec::new(), recall: 1.0 })
            }
            Input::Custom(distance) => Self::by_distance(distance, count, plan.recall, job),
            Input::Neighbors(found) => found.nearest(plan, job),
            Input::Affinities(_) => {
                Err(Error::Data("affinities hold no distances; give features or distances".into()))
            }
        })?;
        if let Input::Features(matrix) = input {
            Far::complete(&mut found.far, matrix, &found.order, plan, near_share..1.0, runner)?;
        }
        Ok(found)
    }

    /// The neighbours within groups that were found for a thinned scale.
    pub(crate) fn far(&self, scale: Scale) -> Option<&Graph> {
        self.far.iter().find(|far| far.scale == scale).map(|far| &far.graph)
    }

    /// The groups that a perplexity was thinned into, if it was.
    pub(crate) fn groups_for(&self, perplexity: f64) -> Option<usize> {
        self.far
            .iter()
            .map(|far| far.scale)
            .find(|scale| scale.perplexity == perplexity)
            .map(|scale| scale.groups)
    }

    fn by_distance(distance: &dyn Distance, count: usize, recall: f64, job: &Job) -> Result<Self> {
        let distance = custom::Checked::new(distance);
        let coordinates = distance.coordinates(job)?;
        let all: Vec<u32> = (0..coordinates.rows() as u32).collect();
        let guide = Frame::fit(&coordinates, Metric::Euclidean).dense(&coordinates, &all, job)?;
        let (cells, order) = cells::Cells::build(&guide, job)?;
        let space = custom::CustomSpace { distance: &distance, cells: &cells, order: &order };
        let guide = guide.select(&order);
        let (graph, recall) = search::Search { space: &space, cells: &cells, guide: &guide, count }
            .own_neighbors(recall, job)?;
        distance.verdict()?;
        Ok(Self { graph, order, unit: 1.0, from_features: false, far: Vec::new(), recall })
    }

    fn nearest(&self, plan: &Plan, job: &Job) -> Result<Self> {
        let count = plan.neighbors;
        let mut graph =
            Graph::with_lengths((0..self.rows()).map(|row| self.graph.row(row).0.len().min(count)));
        graph.blocks(self.graph.tasks()).into_par_iter().try_for_each(|mut block| {
            let mut list = shortlist::Shortlist::default();
            for row in block.rows.clone() {
                list.fill(self.graph.row(row));
                dispatch!(job.level, simd => list.trim(simd, count, count));
                let (ends, distances) = block.row(row);
                ends.copy_from_slice(&list.rows[..list.len]);
                distances.copy_from_slice(&list.keys[..list.len]);
            }
            job.check()
        })?;
        let far = self.far.iter().filter(|far| plan.scales.contains(&far.scale)).cloned().collect();
        Ok(Self { graph, order: self.order.clone(), far, ..*self })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.order.len()
    }

    /// The most neighbours that a row has.
    pub fn count(&self) -> usize {
        self.graph.longest_row()
    }

    /// The share of the true neighbours that were found, measured on a sample; 1 for an exact search.
    pub fn recall(&self) -> f64 {
        self.recall
    }

    /// The distances as a square sparse matrix, a row's neighbours in its row.
    pub fn distances(&self) -> Result<Matrix<'static>> {
        self.graph.to_matrix(&self.order, self.unit)
    }
}
