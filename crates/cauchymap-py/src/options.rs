//! A dictionary of settings as the core's options.

use cauchymap::{Init, Input, Matrix, Options};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::Packed;
use crate::errors::{Failure, Result, invalid};
use crate::keywords::{Keywords, NAME, NUMBER, TRUTH, WHOLE, read};

/// Options under the core's names. A key that is absent keeps its default, and the metric may also be
/// `precomputed`.
pub struct Settings {
    pub options: Options,
    pub precomputed: bool,
}

impl Settings {
    pub fn input<'a>(&self, matrix: &'a Matrix<'a>) -> Input<'a> {
        if self.precomputed { Input::Distances(matrix) } else { Input::Features(matrix) }
    }
}

fn read_init(given: &Bound<PyAny>) -> Result<Init> {
    if let Ok(name) = given.extract::<&str>() {
        return Ok(name.parse()?);
    }
    let places: Packed = given.extract()?;
    let matrix = places.matrix(given.py()).map_err(|failure| {
        let message = PyErr::from(failure).value(given.py()).to_string();
        invalid("init", message.trim_start_matches("the input "))
    })?;
    Ok(Init::Supplied(matrix.into_owned()))
}

impl<'py> FromPyObject<'_, 'py> for Settings {
    type Error = Failure;

    fn extract(given: Borrowed<'_, 'py, PyAny>) -> Result<Self> {
        let given = Keywords::from(&given)?;
        let mut options = Options::default();
        read!(given, WHOLE => options: dims, pca, early_steps, max_iter, n_iter_without_progress, seed, max_memory);
        read!(given, NUMBER => options: recall, angle, early_exaggeration, early_momentum, momentum, min_grad_norm);
        read!(given, NUMBER => options: dof, density_weight, exaggeration);
        read!(given, "a number or 'auto'" => options: learning_rate);
        read!(given, "numbers" => options: perplexity);
        read!(given, TRUTH => options: gains, intrinsic);
        options.algorithm = given.choice("algorithm")?.unwrap_or(options.algorithm);
        options.preset = given.choice("preset")?.unwrap_or(options.preset);
        options.method = given.choice("method")?.unwrap_or(options.method);
        options.schedule = given.choice("schedule")?;
        let mut metric = options.metric.name().to_owned();
        given.read("metric", NAME, &mut metric)?;

        let precomputed = metric == "precomputed";
        if !precomputed {
            options.metric = metric.parse()?;
        }

        if let Some(init) = given.0.get_item("init")? {
            options.init = read_init(&init)?;
        }
        Ok(Self { options, precomputed })
    }
}

/// The defaults that are values of their own, not "decide from the data".
#[pyfunction]
pub fn defaults(py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
    let (options, all) = (Options::default(), PyDict::new(py));
    macro_rules! write {
        ($($field:ident $(.$as:ident())?),+) => {
            $(all.set_item(stringify!($field), options.$field$(.$as())?)?;)+
        };
    }
    write!(dims, recall, angle, early_exaggeration, n_iter_without_progress, min_grad_norm, seed);
    write!(dof, density_weight, exaggeration, metric.name(), init.name(), preset.name());
    all.set_item("outlier_neighbors", cauchymap::Outliers::NEIGHBORS)?;
    Ok(all)
}

/// Checks the settings against rows of features, and gives the neighbours that each row needs.
#[pyfunction]
pub fn neighbors_needed(py: Python, features: Packed, settings: Settings) -> Result<usize> {
    // Only the native search can thin a large perplexity, and an exact one thins none.
    let options = Options { recall: 1.0, ..settings.options };
    Ok(options.plan(Input::Features(&features.matrix(py)?))?.neighbors)
}
