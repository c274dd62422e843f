//! The methods that make no descent: outlier scores and principal components.

use cauchymap::{Input, Outliers, Pca};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{Packed, Unpacked, slice, unpacked};
use crate::errors::Result;
use crate::options::Settings;
use crate::stages::{Neighbors, after_search};
use crate::watch::Watcher;

type Vector<'py, T = f64> = Bound<'py, PyArray1<T>>;

#[derive(FromPyObject)]
pub enum Searched<'py> {
    Neighbors(Bound<'py, Neighbors>),
    Matrix(Packed<'py>),
}

/// The scores and the intrinsic dimensions.
#[pyfunction]
pub fn outliers<'py>(
    py: Python<'py>,
    data: Searched,
    count: usize,
    settings: Settings,
    watcher: Watcher,
) -> Result<[Vector<'py>; 2]> {
    let found = match &data {
        Searched::Neighbors(neighbors) => {
            let (input, options) = (Input::Neighbors(&neighbors.get().inner), after_search(settings));
            watcher.run(py, |runner| Ok(Outliers::find(input, count, &options, runner)?))?
        }
        Searched::Matrix(packed) => {
            let matrix = packed.matrix(py)?;
            watcher.run(py, |runner| {
                Ok(Outliers::find(settings.input(&matrix), count, &settings.options, runner)?)
            })?
        }
    };
    Ok([found.scores.into_pyarray(py), found.dimensions.into_pyarray(py)])
}

/// The mean, the axes and the deviations.
#[pyfunction]
pub fn principal_axes<'py>(
    py: Python<'py>,
    data: Packed,
    components: usize,
    watcher: Watcher,
) -> Result<(Vector<'py>, Vector<'py, f32>, Vector<'py>)> {
    let data = data.matrix(py)?;
    let Pca { mean, axes, deviations } =
        watcher.run(py, |runner| Ok(Pca::fit(&data, components, runner)?))?;
    Ok((mean.into_pyarray(py), axes.into_pyarray(py), deviations.into_pyarray(py)))
}

#[pyfunction]
pub fn project<'py>(
    py: Python<'py>,
    data: Packed,
    pca: (PyReadonlyArray1<f64>, PyReadonlyArray1<f32>, PyReadonlyArray1<f64>),
    watcher: Watcher,
) -> Result<Unpacked<'py>> {
    let data = data.matrix(py)?;
    let pca =
        Pca { mean: slice(&pca.0)?.into(), axes: slice(&pca.1)?.into(), deviations: slice(&pca.2)?.into() };
    Ok(unpacked(py, &watcher.run(py, |runner| Ok(pca.project(&data, runner)?))?))
}
