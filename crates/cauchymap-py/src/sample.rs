//! Choosing the rows to fit.

use cauchymap::Stray;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{Packed, slice};
use crate::errors::Result;
use crate::watch::Watcher;

/// Each stray's row, excess and nearest drawn row.
type Strays = Vec<(u64, f32, u32)>;
type Positions<'py> = Bound<'py, PyArray1<i64>>;

#[pyclass(frozen, module = "cauchymap._native")]
struct Sample(cauchymap::Sample);

#[pymethods]
impl Sample {
    #[new]
    fn new(total: u64, size: usize, seed: u64) -> Result<Self> {
        Ok(Self(cauchymap::Sample::new(total, size, seed)?))
    }

    fn drawn<'py>(&self, py: Python<'py>, start: u64, end: u64) -> Positions<'py> {
        PyArray1::from_iter(py, self.0.drawn(start..end).into_iter().map(|row| row as i64))
    }

    fn worst<'py>(&self, py: Python<'py>, strays: Strays) -> Positions<'py> {
        let strays =
            Vec::from_iter(strays.into_iter().map(|(row, excess, nearest)| Stray { row, excess, nearest }));
        PyArray1::from_iter(py, self.0.worst(&strays).into_iter().map(|at| at as i64))
    }
}

#[pyclass(frozen, module = "cauchymap._native")]
struct Coverage(cauchymap::Coverage);

#[pymethods]
impl Coverage {
    #[new]
    fn new(
        py: Python,
        sample: &Sample,
        drawn: Packed,
        metric: &str,
        pca: Option<usize>,
        watcher: Watcher,
    ) -> Result<Self> {
        let (drawn, metric) = (drawn.matrix(py)?, metric.parse()?);
        watcher.run(py, |runner| Ok(Self(cauchymap::Coverage::new(sample.0, &drawn, metric, pca, runner)?)))
    }

    fn strays(
        &self,
        py: Python,
        rows: Packed,
        positions: PyReadonlyArray1<i64>,
        watcher: Watcher,
    ) -> Result<Strays> {
        let (rows, positions) =
            (rows.matrix(py)?, Vec::from_iter(slice(&positions)?.iter().map(|&row| row as u64)));
        let strays = watcher.run(py, |runner| Ok(self.0.strays(&rows, &positions, runner)?))?;
        Ok(strays.into_iter().map(|stray| (stray.row, stray.excess, stray.nearest)).collect())
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Sample>()?;
    module.add_class::<Coverage>()
}
