//! The stages, run in order.

use std::sync::Arc;

use crate::affinity::Affinities;
use crate::descent::Descent;
use crate::error::Result;
use crate::matrix::Matrix;
use crate::neighbors::Neighbors;
use crate::options::Options;
use crate::pca::Pca;
use crate::plan::{Input, Plan};
use crate::runner::Runner;
use crate::start::start;

/// A finished map, and what was learnt on the way.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Map {
    /// `plan.dims` coordinates for each input row, row after row.
    pub coordinates: Vec<f32>,
    /// What was run, with notes for the user.
    pub plan: Plan,
    /// The KL divergence of the map.
    pub kl: f64,
    /// The steps that were taken.
    pub steps: usize,
    /// See [`Affinities::recall`].
    pub recall: Option<f64>,
    /// See [`Affinities::bandwidths`].
    pub bandwidths: Option<Vec<f64>>,
    /// The affinities that the map was drawn from, which hold each row's neighbours.
    pub affinities: Option<Arc<Affinities>>,
    pub(crate) reaches: Option<Vec<f64>>,
    /// The components that the features were reduced to, and the reduced rows.
    pub(crate) reduction: Option<(Pca, Matrix<'static>)>,
}

/// Makes a map.
pub fn fit(input: Input, options: &Options, runner: &mut Runner) -> Result<Map> {
    let mut plan = options.plan(input)?;
    let reduction = match (input, plan.pca) {
        (Input::Features(matrix), Some(components)) => {
            let pca = Pca::fit(matrix, components, runner)?;
            let reduced = pca.project(matrix, runner)?;
            Some((pca, reduced))
        }
        _ => None,
    };
    let input = reduction.as_ref().map_or(input, |(_, reduced)| Input::Features(reduced));
    let affinities = match input {
        Input::Affinities(given) => Arc::clone(given),
        _ => {
            let neighbors = Neighbors::search(input, &plan, runner)?;
            Arc::new(Affinities::calibrate(neighbors, plan.perplexity.unwrap_or_default(), runner)?)
        }
    };
    let features = if let Input::Features(matrix) = input { Some(matrix) } else { None };
    let first = start(features, &affinities, &plan, runner)?;
    let mut descent = Descent::new(Arc::clone(&affinities), &first, &plan, runner)?;
    drop(first);
    descent.finish(runner)?;
    let reaches = affinities.reaches();
    if reaches.as_ref().is_some_and(|reaches| reaches.iter().all(|&reach| reach == 0.0)) {
        plan.notes.push(
            "Every row equals its nearest neighbours, so the layout within an island shows nothing.".into(),
        );
    }
    Ok(Map {
        coordinates: descent.coordinates(),
        kl: descent.kl(runner)?,
        steps: descent.step(),
        recall: affinities.recall(),
        bandwidths: affinities.bandwidths(),
        affinities: Some(affinities),
        plan,
        reaches,
        reduction,
    })
}
