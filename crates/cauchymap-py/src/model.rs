//! A fitted model, which places new rows.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use crate::arrays::{Embedding, Packed, embedding};
use crate::errors::Result;
use crate::watch::Watcher;

/// Fewer new rows than this are placed sooner than another thread starts.
const ROWS_A_THREAD: usize = 16;

#[pyclass(frozen, module = "cauchymap._native")]
pub struct Model {
    inner: cauchymap::Model,
    /// Whether the search index has been built, which takes all threads however few the new rows.
    warm: AtomicBool,
}

impl From<cauchymap::Model> for Model {
    fn from(inner: cauchymap::Model) -> Self {
        Self { inner, warm: false.into() }
    }
}

/// Coordinates, novelty, and class numbers with -1 for none.
type Placement<'py> = (Embedding<'py>, Bound<'py, PyArray1<f32>>, Option<Bound<'py, PyArray1<i64>>>);

#[pymethods]
impl Model {
    fn embedding<'py>(&self, py: Python<'py>) -> PyResult<Embedding<'py>> {
        embedding(py, self.inner.parts().coordinates.clone(), self.inner.parts().dims)
    }

    fn transform<'py>(&self, py: Python<'py>, new: Packed, mut watcher: Watcher) -> Result<Placement<'py>> {
        let new = new.matrix(py)?;
        if self.warm.load(Relaxed) {
            watcher.threads = watcher.threads.min(new.rows() / ROWS_A_THREAD + 1);
        }
        let placed = watcher.run(py, |runner| Ok(self.inner.transform(&new, runner)?))?;
        self.warm.store(true, Relaxed);
        let number = |class: Option<u32>| class.map_or(-1, i64::from);
        Ok((
            embedding(py, placed.coordinates, self.inner.parts().dims)?,
            placed.novelty.into_pyarray(py),
            placed.labels.map(|labels| PyArray1::from_iter(py, labels.into_iter().map(number))),
        ))
    }
}
