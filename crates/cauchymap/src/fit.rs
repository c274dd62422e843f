//! The stages, run in order.

use std::sync::Arc;

use crate::affinity::Affinities;
use crate::descent::Descent;
use crate::error::Result;
use crate::matrix::Matrix;
use crate::neighbors::Neighbors;
use crate::options::{Algorithm, Options};
use crate::pca::Pca;
use crate::plan::{Input, Plan, require};
use crate::runner::Runner;
use crate::start::start;

/// Principal components, and the rows' coordinates along them.
pub(crate) type Reduction = (Pca, Matrix<'static>);

/// A finished map, and what was learnt on the way.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Map {
    /// `plan.dims` coordinates for each input row, row after row.
    pub coordinates: Vec<f32>,
    /// What was run, with notes for the user.
    pub plan: Plan,
    /// The KL divergence of the map; NaN for PCA, which has none.
    pub kl: f64,
    /// The steps that were taken.
    pub steps: usize,
    /// See [`Affinities::recall`].
    pub recall: Option<f64>,
    /// See [`Affinities::bandwidths`].
    pub bandwidths: Option<Vec<f64>>,
    /// The affinities that the map was drawn from, which hold each row's neighbours. PCA has none.
    pub affinities: Option<Arc<Affinities>>,
    pub(crate) reaches: Option<Vec<f64>>,
    pub(crate) reduction: Option<Reduction>,
}

/// Makes a map.
pub fn fit(input: Input, options: &Options, runner: &mut Runner) -> Result<Map> {
    let plan = options.plan(input)?;
    let reduction = reduce(input, &plan, runner)?;
    let map = draw(reduced(input, &reduction), None, plan, runner)?;
    Ok(Map { reduction, ..map })
}

/// Makes a map for each of some settings from one neighbour search, and hands each over as it is finished.
/// The settings must agree on the metric and on `pca`.
pub fn sweep(
    input: Input,
    settings: &[Options],
    runner: &mut Runner,
    mut each: impl FnMut(Map, &mut Runner) -> Result<()>,
) -> Result<()> {
    let plans: Vec<Plan> = settings.iter().map(|options| options.plan(input)).collect::<Result<_>>()?;
    let Some(mut widest) = plans.iter().max_by_key(|plan| plan.neighbors).cloned() else { return Ok(()) };
    for plan in &plans {
        let alike = (plan.metric, plan.pca) == (widest.metric, widest.pca);
        require("metric", "or pca is not the same in every map", alike, "a sweep shares one search")?;
    }
    widest.scales = plans.iter().flat_map(|plan| plan.scales.iter().copied()).collect();
    widest.recall = plans.iter().map(|plan| plan.recall).fold(0.0, f64::max);
    let reduction = reduce(input, &widest, runner)?;
    let input = reduced(input, &reduction);
    let searches = widest.neighbors > 0 && !matches!(input, Input::Affinities(_));
    let found = searches.then(|| Neighbors::search(input, &widest, runner)).transpose()?;
    for plan in plans {
        let map = draw(input, found.as_ref(), plan, runner)?;
        each(Map { reduction: reduction.clone(), ..map }, runner)?;
    }
    Ok(())
}

/// If the plan has `pca`, the components and the rows along them, which the later stages take as the features.
pub fn reduce(input: Input, plan: &Plan, runner: &mut Runner) -> Result<Option<(Pca, Matrix<'static>)>> {
    let (Input::Features(matrix), Some(components)) = (input, plan.pca) else { return Ok(None) };
    let pca = Pca::fit(matrix, components, runner)?;
    let rows = pca.project(matrix, runner)?;
    Ok(Some((pca, rows)))
}

pub(crate) fn reduced<'a>(input: Input<'a>, reduction: &'a Option<Reduction>) -> Input<'a> {
    reduction.as_ref().map_or(input, |(_, rows)| Input::Features(rows))
}

/// The stages after the reduction, from neighbours that were `found` before if there are some.
fn draw(input: Input, found: Option<&Neighbors>, mut plan: Plan, runner: &mut Runner) -> Result<Map> {
    let features = if let Input::Features(matrix) = input { Some(matrix) } else { None };
    let affinities = match input {
        Input::Features(matrix) if plan.algorithm == Algorithm::Pca => {
            return components(matrix, plan, runner);
        }
        Input::Affinities(given) => Arc::clone(given),
        _ => {
            let neighbors = Neighbors::search(found.map_or(input, Input::Neighbors), &plan, runner)?;
            Arc::new(Affinities::calibrate(neighbors, &plan, runner)?)
        }
    };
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
        reduction: None,
    })
}

/// The first principal components as a map, with zeros along any axis that the data lacks.
fn components(matrix: &Matrix, mut plan: Plan, runner: &mut Runner) -> Result<Map> {
    let pca = Pca::fit(matrix, plan.dims, runner)?;
    let (scores, spread) = (pca.project(matrix, runner)?, pca.deviations[0]);
    let unit = if spread == 0.0 || (1e-12..1e12).contains(&spread) { 1.0 } else { spread };
    if unit != 1.0 {
        plan.notes.push(format!("The components are divided by {unit:e}, to fit single precision."));
    }
    let (mut coordinates, mut values) = (vec![0.0; plan.rows * plan.dims], Vec::new());
    for (row, place) in coordinates.chunks_mut(plan.dims).enumerate() {
        scores.read_whole(row, &mut values);
        place.iter_mut().zip(&values).for_each(|(at, score)| *at = (score / unit) as f32);
    }
    let (recall, bandwidths, affinities, reaches, reduction) = Default::default();
    Ok(Map { coordinates, plan, kl: f64::NAN, steps: 0, recall, bandwidths, affinities, reaches, reduction })
}
