//! NumPy and SciPy arrays as the core's matrices, and back.

use cauchymap::{Matrix, Values};
use numpy::{
    Element, IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray, PyReadonlyArray1,
    PyUntypedArrayMethods,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::errors::Result;

#[derive(FromPyObject)]
pub enum Numbers<'py> {
    F32(PyReadonlyArray1<'py, f32>),
    F64(PyReadonlyArray1<'py, f64>),
}

impl Numbers<'_> {
    pub fn values(&self) -> PyResult<Values<'_>> {
        Ok(match self {
            Self::F32(values) => slice(values)?.into(),
            Self::F64(values) => slice(values)?.into(),
        })
    }
}

/// The `Packed` of `_arrays.py`: a dense or CSR matrix as flat arrays, which stay Python's.
#[derive(FromPyObject)]
pub struct Packed<'py> {
    pub values: Numbers<'py>,
    pub shape: (usize, usize),
    pub pattern: Option<(PyReadonlyArray1<'py, u64>, PyReadonlyArray1<'py, u32>)>,
}

impl Packed<'_> {
    /// Borrows the arrays. The check of every value runs with the GIL released.
    pub fn matrix(&self, py: Python) -> Result<Matrix<'_>> {
        let (values, (rows, columns)) = (self.values.values()?, self.shape);
        let pattern = match &self.pattern {
            Some((offsets, indices)) => Some((slice(offsets)?, slice(indices)?)),
            None => None,
        };
        Ok(py.detach(|| match pattern {
            Some((offsets, indices)) => Matrix::sparse(offsets, indices, values, columns),
            None => Matrix::dense(values, rows, columns),
        })?)
    }
}

/// Raises the core's error for a NaN or an infinity.
#[pyfunction]
pub fn check_finite(py: Python, packed: Packed) -> Result<()> {
    packed.matrix(py).map(drop)
}

pub fn slice<'a, T: Element, D: numpy::ndarray::Dimension>(
    array: &'a PyReadonlyArray<T, D>,
) -> PyResult<&'a [T]> {
    // An empty array may point anywhere.
    if array.is_empty() {
        return Ok(&[]);
    }
    array.as_slice().map_err(|error| PyValueError::new_err(error.to_string()))
}

/// The fields of a `Packed`, in order.
pub type Unpacked<'py> =
    (Bound<'py, PyAny>, (usize, usize), Option<(Bound<'py, PyArray1<u64>>, Bound<'py, PyArray1<u32>>)>);

/// Copies a matrix into arrays.
pub fn unpacked<'py>(py: Python<'py>, matrix: &Matrix) -> Unpacked<'py> {
    let values = match matrix.values() {
        Values::F32(values) => PyArray1::from_slice(py, values).into_any(),
        Values::F64(values) => PyArray1::from_slice(py, values).into_any(),
    };
    let pattern = matrix.pattern().map(|pattern| {
        (PyArray1::from_slice(py, &pattern.offsets), PyArray1::from_slice(py, &pattern.indices))
    });
    (values, (matrix.rows(), matrix.columns()), pattern)
}

pub type Embedding<'py> = Bound<'py, PyArray2<f32>>;

/// Coordinates as an array with a row for each point.
pub fn embedding(py: Python<'_>, coordinates: Vec<f32>, dims: usize) -> PyResult<Embedding<'_>> {
    let rows = coordinates.len() / dims;
    coordinates.into_pyarray(py).reshape([rows, dims])
}
