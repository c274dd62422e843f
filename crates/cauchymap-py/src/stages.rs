//! The stages as Python values. Each carries the features along, for the start and for placing new rows.

use std::sync::Arc;

use cauchymap::{Input, Matrix, Metric, Options, Pca, Plan, Runner};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use crate::arrays::{Embedding, Packed, Unpacked, embedding, unpacked};
use crate::errors::Result;
use crate::options::Settings;
use crate::watch::Watcher;

/// The rows that neighbours were found among.
pub struct Features {
    /// After `pca`, if there is one.
    pub rows: Matrix<'static>,
    pub pca: Option<Pca>,
    /// `None` where the distances came from elsewhere, and the rows serve only for the start.
    pub metric: Option<Metric>,
}

/// The options for a stage after the search, which has made any reduction already.
pub fn after_search(settings: Settings) -> Options {
    Options { pca: None, ..settings.options }
}

#[pyclass(frozen, module = "cauchymap._native")]
pub struct Neighbors {
    pub inner: cauchymap::Neighbors,
    features: Option<Arc<Features>>,
}

#[pymethods]
impl Neighbors {
    /// Searches features or distances. `measured` are the rows that such distances were measured between.
    #[new]
    fn new(
        py: Python,
        data: Packed,
        measured: Option<Packed>,
        settings: Settings,
        watcher: Watcher,
    ) -> Result<Self> {
        let data = data.matrix(py)?;
        let measured = measured.as_ref().map(|rows| rows.matrix(py)).transpose()?;
        watcher.run(py, |runner| {
            let plan = settings.options.plan(settings.input(&data))?;
            let (pca, reduced) = cauchymap::reduce(settings.input(&data), &plan, runner)?.unzip();
            let data = reduced.unwrap_or(data);
            let inner = cauchymap::Neighbors::search(settings.input(&data), &plan, runner)?;
            let rows = if settings.precomputed { measured } else { Some(data) };
            let features =
                rows.map(|rows| Arc::new(Features { rows: rows.into_owned(), pca, metric: plan.metric }));
            Ok(Self { inner, features })
        })
    }

    #[getter]
    fn rows(&self) -> usize {
        self.inner.rows()
    }

    #[getter]
    fn count(&self) -> usize {
        self.inner.count()
    }

    #[getter]
    fn recall(&self) -> f64 {
        self.inner.recall()
    }

    fn distances<'py>(&self, py: Python<'py>) -> Result<Unpacked<'py>> {
        Ok(unpacked(py, &py.detach(|| self.inner.distances())?))
    }
}

#[pyclass(frozen, module = "cauchymap._native")]
pub struct Affinities {
    pub inner: Arc<cauchymap::Affinities>,
    pub features: Option<Arc<Features>>,
    #[pyo3(get)]
    notes: Vec<String>,
}

impl Affinities {
    /// The plan and the first positions that a fit of the features themselves would have.
    pub fn begin(&self, options: &Options, runner: &mut Runner) -> Result<(Plan, Vec<f32>)> {
        let mut plan = options.plan(Input::Affinities(&self.inner))?;
        if let Some(features) = &self.features {
            (plan.metric, plan.init) = (features.metric, options.init.clone());
        }
        let features = self.features.as_ref().map(|features| &features.rows);
        let start = cauchymap::start(features, &self.inner, &plan, runner)?;
        Ok((plan, start))
    }
}

#[pymethods]
impl Affinities {
    #[new]
    fn new(py: Python, neighbors: &Neighbors, settings: Settings, watcher: Watcher) -> Result<Self> {
        watcher.run(py, |runner| {
            let (found, input) = (&neighbors.inner, Input::Neighbors(&neighbors.inner));
            let plan = after_search(settings).plan(input)?;
            let nearest = match plan.neighbors < found.count() {
                true => cauchymap::Neighbors::search(input, &plan, runner)?,
                false => found.clone(),
            };
            let inner = cauchymap::Affinities::calibrate(nearest, &plan, runner)?;
            Ok(Self { inner: Arc::new(inner), features: neighbors.features.clone(), notes: plan.notes })
        })
    }

    #[staticmethod]
    fn from_weights(py: Python, weights: Packed) -> Result<Self> {
        let weights = weights.matrix(py)?;
        let inner = py.detach(|| cauchymap::Affinities::from_weights(&weights))?;
        Ok(Self { inner: Arc::new(inner), features: None, notes: Vec::new() })
    }

    #[getter]
    fn rows(&self) -> usize {
        self.inner.rows()
    }

    #[getter]
    fn perplexity(&self) -> Option<f64> {
        self.inner.perplexity()
    }

    #[getter]
    fn bandwidths<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyArray1<f64>>> {
        self.inner.bandwidths().map(|bandwidths| bandwidths.into_pyarray(py))
    }

    fn joint<'py>(&self, py: Python<'py>, watcher: Watcher) -> Result<Unpacked<'py>> {
        Ok(unpacked(py, &watcher.run(py, |runner| Ok(self.inner.joint(runner)?))?))
    }
}

#[pyclass(module = "cauchymap._native")]
pub struct Descent(cauchymap::Descent);

#[pymethods]
impl Descent {
    #[new]
    fn new(py: Python, affinities: &Affinities, settings: Settings, watcher: Watcher) -> Result<Self> {
        watcher.run(py, |runner| {
            let (plan, start) = affinities.begin(&after_search(settings), runner)?;
            Ok(Self(cauchymap::Descent::new(Arc::clone(&affinities.inner), &start, &plan, runner)?))
        })
    }

    #[getter]
    fn step(&self) -> usize {
        self.0.step()
    }

    #[getter]
    fn steps(&self) -> usize {
        self.0.steps()
    }

    fn embedding<'py>(&self, py: Python<'py>) -> PyResult<Embedding<'py>> {
        embedding(py, self.0.coordinates(), self.0.dims())
    }

    fn advance(&mut self, py: Python, steps: usize, watcher: Watcher) -> Result<()> {
        watcher.run(py, |runner| Ok(self.0.advance(steps, runner)?))
    }

    fn finish(&mut self, py: Python, watcher: Watcher) -> Result<()> {
        watcher.run(py, |runner| Ok(self.0.finish(runner)?))
    }

    fn kl(&self, py: Python, watcher: Watcher) -> Result<f64> {
        watcher.run(py, |runner| Ok(self.0.kl(runner)?))
    }
}
