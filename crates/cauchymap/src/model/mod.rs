//! A fitted map that can place new rows.

mod place;
mod sample;
mod twins;

use std::sync::OnceLock;

use rayon::prelude::*;

use crate::error::{Error, Result, ensure};
use crate::fit::Map;
use crate::graph::{Graph, inverse, rearranged, stretches};
use crate::matrix::Matrix;
use crate::metric::Metric;
use crate::neighbors::{Index, supplied};

use crate::pca::Pca;
use crate::plan::neighbors_for;
use crate::runner::{Job, Runner, Stage};
use crate::sampling::quantile;
use place::Placer;
pub use sample::{Coverage, Sample, Stray};
use twins::Twins;

/// The share of its true neighbours that a new row finds.
const RECALL: f64 = 0.95;
/// New rows are searched this many at a time, which bounds the memory.
const ROWS_A_BATCH: usize = 32_768;

/// All that a [`Model`] holds, for saving and loading.
#[derive(Debug, Clone, PartialEq)]
pub struct ModelParts {
    /// The fitted rows, after `pca` if there is one. `None` for a map made from distances.
    pub features: Option<Matrix<'static>>,
    /// The reduction that new rows go through first.
    pub pca: Option<Pca>,
    /// How rows of features are compared.
    pub metric: Metric,
    /// The perplexity of the fit.
    pub perplexity: f64,
    /// The dimensions of the map.
    pub dims: usize,
    /// The map, row after row.
    pub coordinates: Vec<f32>,
    /// Each fitted row's mean distance to its neighbours, weighted by affinity.
    pub reaches: Vec<f64>,
    /// A class number for each fitted row that has one.
    pub labels: Option<Vec<Option<u32>>>,
}

/// Where new rows lie on a fitted map.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Placement {
    /// The model's dimensions for each new row, row after row.
    pub coordinates: Vec<f32>,
    /// A row's distance to its nearest fitted rows, over those rows' distance to their own. About 1 or less
    /// for a row like the fitted ones; well above 1 for a new kind of row, whose place means little.
    pub novelty: Vec<f32>,
    /// The class with the most affinity among each row's neighbours, if the model has labels.
    pub labels: Option<Vec<Option<u32>>>,
}

/// A fitted map with what it takes to place new rows on it. The map never moves.
pub struct Model {
    parts: ModelParts,
    /// The median of the reaches above 0.
    usual_reach: f64,
    /// Made by the first [`transform`](Self::transform).
    lookup: OnceLock<(Index, Twins)>,
}

impl Model {
    /// A model of a map and the features that it was made from, which are copied if they are borrowed.
    /// Without features, new rows are given as their distances to the fitted rows.
    pub fn new(map: &Map, features: Option<Matrix>) -> Result<Self> {
        let (Some(perplexity), Some(reaches)) = (map.plan.perplexity, map.reaches.clone()) else {
            return Err(Error::Data(
                "a map by PCA or of supplied affinities cannot place new rows; fit features or distances with an SNE".into(),
            ));
        };
        let (pca, features) = match map.reduction.clone() {
            Some((pca, reduced)) => (Some(pca), Some(reduced)),
            None => (None, features.map(Matrix::into_owned)),
        };
        let (metric, dims) = (map.plan.metric.unwrap_or_default(), map.plan.dims);
        Self::from_parts(ModelParts {
            features,
            pca,
            metric,
            perplexity,
            dims,
            coordinates: map.coordinates.clone(),
            reaches,
            labels: None,
        })
    }

    /// The same model with a class number for each fitted row that has one.
    pub fn with_labels(self, labels: Vec<Option<u32>>) -> Result<Self> {
        Self::from_parts(ModelParts { labels: Some(labels), ..self.parts })
    }

    /// A model from its parts, which are checked against each other.
    pub fn from_parts(parts: ModelParts) -> Result<Self> {
        let rows = parts.reaches.len();
        let reduces_to = |pca: &Pca| {
            parts.features.as_ref().is_some_and(|features| features.columns() == pca.deviations.len())
        };
        let checks = [
            (
                "map",
                rows >= 2 && parts.dims > 0 && Some(parts.coordinates.len()) == rows.checked_mul(parts.dims),
            ),
            ("coordinates", parts.coordinates.iter().all(|value| value.abs() < 1e18)),
            ("reaches", parts.reaches.iter().all(|&reach| reach >= 0.0)),
            ("perplexity", parts.perplexity > 0.0 && parts.perplexity < rows as f64),
            (
                "features",
                parts
                    .features
                    .as_ref()
                    .is_none_or(|features| features.rows() == rows && features.columns() > 0),
            ),
            ("principal components", parts.pca.as_ref().is_none_or(reduces_to)),
            ("labels", parts.labels.as_ref().is_none_or(|labels| labels.len() == rows)),
        ];
        for (part, sound) in checks {
            ensure!(
                sound,
                "the {part} given for a model of {rows} rows cannot be right; take every part from the same fit"
            );
        }
        let mut positive: Vec<f64> = parts.reaches.iter().copied().filter(|&reach| reach > 0.0).collect();
        Ok(Self { usual_reach: quantile(&mut positive, 0.5), parts, lookup: OnceLock::new() })
    }

    /// All that the model holds.
    pub fn parts(&self) -> &ModelParts {
        &self.parts
    }

    /// The number of fitted rows.
    pub fn rows(&self) -> usize {
        self.parts.reaches.len()
    }

    /// The columns that a new row must have: the features, or a distance to each fitted row.
    pub fn columns(&self) -> usize {
        let stored = self.parts.features.as_ref().map_or(self.rows(), Matrix::columns);
        self.parts.pca.as_ref().map_or(stored, |pca| pca.mean.len())
    }

    /// Places new rows, dense or sparse. Each row's result depends on that row alone, and a row equal to a
    /// fitted row gets that row's place.
    pub fn transform(&self, new: &Matrix, runner: &mut Runner) -> Result<Placement> {
        let (found, needed) = (new.columns(), self.columns());
        let kind = if self.parts.features.is_some() {
            "the features that were fitted"
        } else {
            "a distance to each fitted row"
        };
        ensure!(
            found == needed,
            "the new rows have {found} columns and the model needs {needed}; give {kind}"
        );
        ensure!(
            u32::try_from(new.rows()).is_ok(),
            "{} rows is too many for one call; place them in parts",
            new.rows()
        );
        let reduced = self.parts.pca.as_ref().map(|pca| pca.project(new, runner)).transpose()?;
        let new = reduced.as_ref().unwrap_or(new);
        let count = neighbors_for(self.parts.perplexity).min(self.rows() - 1);
        if let (Some(features), None) = (&self.parts.features, self.lookup.get()) {
            let build = |job: &Job| {
                Ok((
                    Index::build(features, self.parts.metric, count, job)?.narrowed(RECALL, job)?,
                    Twins::new(features, job)?,
                ))
            };
            let built = runner.run(Stage::Neighbors, build)?;
            self.lookup.get_or_init(|| built);
        }
        let (rows, dims) = (new.rows(), self.parts.dims);
        let tour = match self.lookup.get() {
            Some((index, _)) => runner.run_part(Stage::Placement, 0.0..0.0, |job| index.tour(new, job))?,
            None => (0..rows as u32).collect(),
        };
        let (mut coordinates, mut novelty, mut labels) =
            (vec![0.0; rows * dims], vec![0.0; rows], vec![None; rows]);
        for batch in stretches(rows, ROWS_A_BATCH) {
            let into = (
                &mut coordinates[batch.start * dims..batch.end * dims],
                &mut novelty[batch.clone()],
                &mut labels[batch.clone()],
            );

            let part = batch.start as f64 / rows as f64..batch.end as f64 / rows as f64;
            runner.run_part(Stage::Placement, part, |job| self.place(new, &tour[batch], count, into, job))?;
        }
        let places = inverse(&tour);
        Ok(Placement {
            coordinates: rearranged(&coordinates, dims, &places),
            novelty: rearranged(&novelty, 1, &places),
            labels: self.parts.labels.as_ref().map(|_| rearranged(&labels, 1, &places)),
        })
    }

    /// The chosen rows' nearest fitted rows, and the unit of the distances.
    fn neighbors(&self, new: &Matrix, chosen: &[u32], count: usize, job: &Job) -> Result<(Graph, f64)> {
        if let Some((index, _)) = self.lookup.get() {
            let mut graph = index.neighbors_of(new, chosen, job)?;
            graph.ends.par_iter_mut().with_min_len(4096).for_each(|end| *end = index.order[*end as usize]);
            return Ok((graph, index.unit()));
        }
        if let Some(row) = chosen.iter().find(|&&row| supplied::listed(new, row as usize, false) == 0) {
            return Err(Error::Data(format!(
                "new row {row} (counting from 0) lists no distances; list its nearest fitted rows"
            )));
        }
        let unit = if self.usual_reach.is_normal() { self.usual_reach } else { 1.0 };
        Ok((supplied::nearest(new, chosen, count, false, unit, job)?, unit))
    }

    fn place(
        &self,
        new: &Matrix,
        chosen: &[u32],
        count: usize,
        (coordinates, novelty, labels): (&mut [f32], &mut [f32], &mut [Option<u32>]),
        job: &Job,
    ) -> Result<()> {
        let (graph, unit) = self.neighbors(new, chosen, count, job)?;
        let placer = || Placer::new(&self.parts, (0.1 * self.usual_reach).max(f64::MIN_POSITIVE), job.level);
        let rows = (coordinates.par_chunks_mut(self.parts.dims), novelty, labels, chosen)
            .into_par_iter()
            .enumerate();
        rows.with_min_len(64).try_for_each_init(placer, |placer, (at, (place, novelty, label, &row))| {
            let lookup = self.lookup.get().zip(self.parts.features.as_ref());
            let twin = lookup.and_then(|((_, twins), features)| twins.find(features, new, row));
            let (neighbors, distances) = graph.row(at);
            (*novelty, *label) = placer.place(neighbors, distances, unit, twin, place);
            job.check()
        })
    }
}
