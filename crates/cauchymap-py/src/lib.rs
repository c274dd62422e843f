//! `cauchymap._native`: conversions between Python and the core. `python/cauchymap/_native.pyi` has the types.

mod arrays;
mod errors;
mod fit;
mod keywords;
mod methods;
mod model;
mod options;
mod page;
mod plot;
mod prepare;
mod quality;
mod sample;
mod stages;
mod tables;
mod watch;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        arrays::check_finite,
        fit::{Map, fit, fit_affinities},
        methods::{outliers, principal_axes, project},
        model::{Model, load, model_from_bytes},
        options::{defaults, neighbors_needed},
        prepare::{Preparation, Prepared, prepare},
        stages::{Affinities, Descent, Neighbors},
        watch::cores,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const METRICS: &[&str] = cauchymap::Metric::NAMES;

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        crate::page::register(module)?;
        crate::plot::register(module)?;
        crate::quality::register(module)?;
        crate::sample::register(module)
    }

    /// Runs the command, and returns its exit status.
    #[pyfunction]
    fn command(py: Python, arguments: Vec<std::ffi::OsString>) -> u8 {
        py.detach(|| cauchymap_cli::run(arguments))
    }
}
