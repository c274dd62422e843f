//! A fitted model, which places new rows and is saved in the model file.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use cauchymap_io::SavedModel;
use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::arrays::{Embedding, Packed, embedding};
use crate::errors::Result;
use crate::prepare::Preparation;
use crate::watch::Watcher;

/// Fewer new rows than this are placed sooner than another thread starts.
const ROWS_A_THREAD: usize = 16;

#[pyclass(module = "cauchymap._native")]
pub struct Model {
    saved: SavedModel,
    steps: OnceLock<Arc<cauchymap_io::Preparation>>,
    /// Whether the search index has been built, which takes all threads however few the new rows.
    warm: AtomicBool,
}

impl From<SavedModel> for Model {
    fn from(saved: SavedModel) -> Self {
        Self { saved, steps: OnceLock::new(), warm: false.into() }
    }
}

/// Coordinates, novelty, and class numbers with -1 for none.
type Placement<'py> = (Embedding<'py>, Bound<'py, PyArray1<f32>>, Option<Bound<'py, PyArray1<i64>>>);

/// What the file says of a model besides its numbers. `about` is a JSON object.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
struct Description {
    feature_names: Vec<String>,
    label: Option<String>,
    classes: Vec<String>,
    about: String,
}

#[pymethods]
impl Model {
    /// Completes a model that has just been fitted.
    fn describe(&mut self, description: Description, preparation: Option<&Preparation>) -> PyResult<()> {
        let Description { feature_names, label, classes, about } = description;
        (self.saved.label, self.saved.classes) = (label, classes);
        self.saved.about =
            serde_json::from_str(&about).map_err(|error| PyValueError::new_err(error.to_string()))?;
        match preparation {
            Some(Preparation(steps)) => {
                self.saved.preparation = Some((**steps).clone());
                self.steps = Arc::clone(steps).into();
            }
            None => self.saved.feature_names = feature_names,
        }
        Ok(())
    }

    fn description(&self) -> Description {
        Description {
            feature_names: self.preparation().0.features(),
            label: self.saved.label.clone(),
            classes: self.saved.classes.clone(),
            about: serde_json::Value::from(self.saved.about.clone()).to_string(),
        }
    }

    /// The metric (`None` for a map of distances), the perplexity and the principal components.
    fn settings(&self) -> (Option<&'static str>, f64, Option<usize>) {
        let parts = self.saved.model.parts();
        let metric = parts.features.as_ref().map(|_| parts.metric.name());
        (metric, parts.perplexity, parts.pca.as_ref().map(|pca| pca.deviations.len()))
    }

    #[getter]
    fn columns(&self) -> usize {
        self.saved.model.columns()
    }

    /// Whether new rows must be prepared, whatever form they come in.
    #[getter]
    fn prepares(&self) -> bool {
        self.saved.preparation.is_some()
    }

    /// The stored preparation, or else one that takes a table's features as they are.
    fn preparation(&self) -> Preparation {
        Preparation(Arc::clone(self.steps.get_or_init(|| Arc::new(self.saved.steps().into_owned()))))
    }

    fn embedding<'py>(&self, py: Python<'py>) -> PyResult<Embedding<'py>> {
        let parts = self.saved.model.parts();
        embedding(py, parts.coordinates.clone(), parts.dims)
    }

    fn transform<'py>(&self, py: Python<'py>, new: Packed, mut watcher: Watcher) -> Result<Placement<'py>> {
        let (model, new) = (&self.saved.model, new.matrix(py)?);
        if self.warm.load(Relaxed) {
            watcher.threads = watcher.threads.min(new.rows() / ROWS_A_THREAD + 1);
        }
        let placed = watcher.run(py, |runner| Ok(model.transform(&new, runner)?))?;
        self.warm.store(true, Relaxed);
        let number = |class: Option<u32>| class.map_or(-1, i64::from);
        Ok((
            embedding(py, placed.coordinates, model.parts().dims)?,
            placed.novelty.into_pyarray(py),
            placed.labels.map(|labels| PyArray1::from_iter(py, labels.into_iter().map(number))),
        ))
    }

    fn save(&self, py: Python, path: PathBuf) -> Result<()> {
        Ok(py.detach(|| self.saved.save(&path))?)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Result<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        let rebuild = py.import("cauchymap._native")?.getattr("model_from_bytes")?;
        Ok((rebuild, (PyBytes::new(py, &py.detach(|| self.saved.to_bytes())?),)))
    }
}

#[pyfunction]
pub fn load(py: Python, path: PathBuf) -> Result<Model> {
    Ok(py.detach(|| SavedModel::load(&path))?.into())
}

#[pyfunction]
pub fn model_from_bytes(py: Python, bytes: &[u8]) -> Result<Model> {
    Ok(py.detach(|| SavedModel::from_bytes(bytes))?.into())
}
