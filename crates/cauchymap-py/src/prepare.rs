//! The command's preparation, for a path or a data frame.

use std::sync::Arc;

use cauchymap_io::PrepareOptions;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::arrays::unpacked;
use crate::errors::Result;
use crate::keywords::{Keywords, NAME, NUMBER, TRUTH, WHOLE, read};
use crate::tables::{Given, column_values};
use crate::watch::Watcher;

/// The steps from a table to a matrix. Two are equal if they come from the same call of `prepare`.
#[pyclass(frozen, module = "cauchymap._native")]
pub struct Preparation(pub Arc<cauchymap_io::Preparation>);

#[pymethods]
impl Preparation {
    #[getter]
    fn features(&self) -> Vec<String> {
        self.0.features()
    }

    #[getter]
    fn column_names(&self) -> Vec<String> {
        self.0.column_names()
    }

    fn __eq__(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Takes the same steps on new rows, of whose other columns nothing is kept.
    fn apply(&self, py: Python, source: Given, watcher: Watcher) -> Result<Prepared> {
        let (source, steps) = (source.copied()?, Arc::clone(&self.0));
        let mut prepared = watcher.run_apart(py, move |runner, cancel| {
            steps.apply(source.table(steps.block(), runner, cancel)?, runner)
        })?;
        prepared.table.columns.clear();
        Prepared::new(py, prepared)
    }
}

/// A table that is ready to be mapped.
#[pyclass(frozen, get_all, module = "cauchymap._native")]
pub struct Prepared {
    matrix: Py<PyAny>,
    genes: Py<PyAny>,
    graph: Option<String>,
    metric: &'static str,
    empty_rows: Vec<usize>,
    roles: Vec<(String, String)>,
    label: Option<String>,
    annotations: Vec<(String, Py<PyAny>)>,
    sources: Vec<(String, usize)>,
    reading_notes: Vec<String>,
    notes: Vec<String>,
}

impl Prepared {
    fn new(py: Python, prepared: cauchymap_io::Prepared) -> Result<Self> {
        let annotations =
            prepared.table.columns.iter().map(|column| Ok((column.name.clone(), column_values(py, column)?)));
        Ok(Self {
            matrix: unpacked(py, &prepared.matrix).into_py_any(py)?,
            genes: prepared.genes.as_ref().map(|genes| unpacked(py, genes)).into_py_any(py)?,
            graph: prepared.graph.map(|graph| graph.to_string()),
            metric: prepared.metric.name(),
            label: prepared.label().map(|label| label.name.clone()),
            annotations: annotations.collect::<PyResult<_>>()?,
            sources: prepared
                .table
                .source_names()
                .into_iter()
                .zip(prepared.table.sources.iter().map(|source| source.rows.len()))
                .collect(),
            empty_rows: prepared.empty_rows,
            roles: prepared.roles.into_iter().map(|(name, role)| (name, role.to_string())).collect(),
            reading_notes: prepared.table.notes,
            notes: prepared.notes,
        })
    }
}

fn options(given: &Bound<PyAny>) -> Result<PrepareOptions> {
    let (given, mut options, mut metric) =
        (Keywords::from(given)?, PrepareOptions::default(), None::<String>);
    read!(given, NAME => options: label, features, include, exclude, missing);
    read!(given, NUMBER => options: cofactor);
    read!(given, WHOLE => options: genes, components);
    read!(given, TRUTH => options: no_compensation);
    given.read("metric", NAME, &mut metric)?;
    Ok(PrepareOptions {
        recipe: given.choice("recipe")?,
        scale: given.choice("scale")?,
        fill: given.choice("fill")?,
        graph: given.choice("graph")?,
        metric: metric.map(|name| name.parse()).transpose()?,
        ..options
    })
}

/// Decides how to prepare a table, and prepares it.
#[pyfunction]
pub fn prepare(
    py: Python,
    source: Given,
    choices: &Bound<PyAny>,
    watcher: Watcher,
) -> Result<(Preparation, Prepared)> {
    let (mut source, options) = (source.copied()?, options(choices)?);
    source.options.wanted_columns.extend(options.label.clone());
    let (steps, prepared) = watcher.run_apart(py, move |runner, cancel| {
        cauchymap_io::Preparation::fit(source.table(None, runner, cancel)?, &options, runner)
    })?;
    Ok((Preparation(Arc::new(steps)), Prepared::new(py, prepared)?))
}
