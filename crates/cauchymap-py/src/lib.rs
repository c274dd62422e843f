//! `cauchymap._native`: conversions between Python and the core. `python/cauchymap/_native.pyi` has the types.

mod arrays;
mod errors;
mod fit;
mod model;
mod options;
mod stages;
mod watch;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        fit::{Map, fit, fit_affinities},
        model::Model,
        options::{defaults, neighbors_needed},
        stages::{Affinities, Descent, Neighbors},
        watch::cores,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const METRICS: &[&str] = cauchymap::Metric::NAMES;
}
