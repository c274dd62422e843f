//! A whole fit, from an array or from affinities.

use cauchymap::{Init, Input, Matrix, ModelParts, Options};
use cauchymap_io::SavedModel;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{Packed, embedding, slice};
use crate::errors::Result;
use crate::model::Model;
use crate::options::Settings;
use crate::stages::{Affinities, after_search};
use crate::watch::Watcher;

/// A finished map.
#[pyclass(frozen, get_all, module = "cauchymap._native")]
pub struct Map {
    embedding: Py<numpy::PyArray2<f32>>,
    kl: f64,
    steps: usize,
    perplexity: Option<f64>,
    recall: Option<f64>,
    bandwidths: Option<Py<PyArray1<f64>>>,
    plan: String,
    notes: Vec<String>,
    dimensions: Option<Py<PyArray1<f64>>>,
    model: Option<Py<Model>>,
}

/// A class number for each row, negative where it has none.
type Labels<'py> = Option<PyReadonlyArray1<'py, i64>>;

impl Map {
    fn new(
        py: Python,
        map: cauchymap::Map,
        mut model: Option<cauchymap::Model>,
        labels: Labels,
    ) -> Result<Self> {
        if let Some(labels) = labels {
            let labels = slice(&labels)?.iter().map(|&class| class.try_into().ok()).collect();
            model = model.map(|model| model.with_labels(labels)).transpose()?;
        }
        let dimensions = map.affinities.and_then(|affinities| affinities.intrinsic_dimensions());
        Ok(Self {
            dimensions: dimensions.map(|dimensions| dimensions.into_pyarray(py).unbind()),
            embedding: embedding(py, map.coordinates, map.plan.dims)?.unbind(),
            kl: map.kl,
            steps: map.steps,
            perplexity: map.plan.perplexity,
            recall: map.recall,
            bandwidths: map.bandwidths.map(|bandwidths| bandwidths.into_pyarray(py).unbind()),
            plan: map.plan.to_string(),
            notes: map.plan.notes,
            model: model.map(|model| Py::new(py, Model::from(SavedModel::new(model)))).transpose()?,
        })
    }
}

/// Fits features or distances, which are borrowed until the map is made.
#[pyfunction]
pub fn fit(py: Python, data: Packed, labels: Labels, settings: Settings, watcher: Watcher) -> Result<Map> {
    let data = data.matrix(py)?;
    let (map, model) = watcher.run(py, |runner| {
        let map = cauchymap::fit(settings.input(&data), &settings.options, runner)?;
        let model = cauchymap::Model::new(&map, (!settings.precomputed).then_some(data))?;
        Ok((map, model))
    })?;
    Map::new(py, map, Some(model), labels)
}

/// Fits affinities. Supplied weights give no model.
#[pyfunction]
pub fn fit_affinities(
    py: Python,
    affinities: &Affinities,
    labels: Labels,
    settings: Settings,
    watcher: Watcher,
) -> Result<Map> {
    let (map, model) = watcher.run(py, |runner| {
        let options = after_search(settings);
        let (plan, start) = affinities.begin(&options, runner)?;
        let init = Init::Supplied(Matrix::dense(start, plan.rows, plan.dims)?);
        let mut map =
            cauchymap::fit(Input::Affinities(&affinities.inner), &Options { init, ..options }, runner)?;
        (map.plan.init, map.plan.metric) = (plan.init, plan.metric);
        if plan.perplexity.is_none() {
            return Ok((map, None));
        }
        let mut model = cauchymap::Model::new(&map, None)?;
        if let Some(features) = affinities.features.as_ref().filter(|features| features.metric.is_some()) {
            let (features, pca) = (Some(features.rows.clone()), features.pca.clone());
            model = cauchymap::Model::from_parts(ModelParts { features, pca, ..model.parts().clone() })?;
        }
        Ok((map, Some(model)))
    })?;
    Map::new(py, map, model, labels)
}
