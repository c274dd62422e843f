//! The core's errors as the exceptions that scikit-learn raises for the same faults.

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

pyo3::import_exception!(sklearn.utils._param_validation, InvalidParameterError);

/// An error on its way to Python, which `?` makes from any of ours.
pub struct Failure(PyErr);

pub type Result<T> = std::result::Result<T, Failure>;

/// The error for a parameter, which is both a `ValueError` and a `TypeError`.
pub fn invalid(name: &str, problem: impl std::fmt::Display) -> PyErr {
    let name = match name {
        "dims" => "n_components",
        "threads" => "n_jobs",
        same => same,
    };
    InvalidParameterError::new_err(format!("{name} {problem}"))
}

impl From<cauchymap::Error> for Failure {
    fn from(error: cauchymap::Error) -> Self {
        use cauchymap::Error;
        Self(match error {
            Error::Option { name, problem } => invalid(name, problem),
            Error::Memory { .. } => PyMemoryError::new_err(error.to_string()),
            Error::Threads(_) => PyRuntimeError::new_err(error.to_string()),
            Error::Cancelled => PyKeyboardInterrupt::new_err(()),
            _ => PyValueError::new_err(error.to_string()),
        })
    }
}

impl From<cauchymap_io::Error> for Failure {
    fn from(error: cauchymap_io::Error) -> Self {
        use cauchymap_io::Error;
        match error {
            Error::Core(error) => error.into(),
            Error::System { ref source, .. } => {
                Self(std::io::Error::new(source.kind(), error.to_string()).into())
            }
            _ => Self(PyValueError::new_err(error.to_string())),
        }
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}
