//! The quality of a map.

use std::sync::Arc;

use cauchymap::quality::{Estimate, Island, Judge, Names, Report};
use cauchymap::{Affinities, Input};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{Packed, slice};
use crate::errors::Result;
use crate::prepare::Preparation;
use crate::watch::Watcher;

/// The `_Subject` of `_score.py`.
#[derive(FromPyObject)]
struct Subject<'py> {
    data: Packed<'py>,
    /// A native metric, `precomputed` or `affinities`.
    metric: String,
    features: Vec<String>,
    preparation: Option<Py<Preparation>>,
    /// What describes the islands, where `data` holds principal components.
    genes: Option<Packed<'py>>,
    /// A class number for each row, negative where it has none.
    labels: Option<PyReadonlyArray1<'py, i64>>,
    classes: Vec<String>,
    sources: Option<PyReadonlyArray1<'py, u32>>,
    source_names: Vec<String>,
}

/// The full report on a map, as the keywords of `_score.py`'s classes.
#[pyfunction]
fn score<'py>(
    py: Python<'py>,
    subject: Subject,
    coordinates: PyReadonlyArray1<f64>,
    watcher: Watcher,
) -> Result<Bound<'py, PyDict>> {
    let (data, coordinates, metric) = (subject.data.matrix(py)?, slice(&coordinates)?, &*subject.metric);
    let labels = subject.labels.as_ref().map(slice).transpose()?;
    let sources = subject.sources.as_ref().map(slice).transpose()?;
    let genes = subject.genes.as_ref().map(|genes| genes.matrix(py)).transpose()?;
    let report = watcher.run(py, |runner| {
        let affinities;
        let mut judge = match metric {
            "precomputed" => Judge::new(Input::Distances(&data), Default::default())?,
            "affinities" => {
                affinities = Arc::new(Affinities::from_weights(&data)?);
                Judge::new(Input::Affinities(&affinities), Default::default())?
            }
            _ => Judge::new(Input::Features(&data), metric.parse()?)?,
        };
        if let Some(genes) = &genes {
            judge = judge.with_features(genes)?;
        }
        if let Some(labels) = labels {
            judge = judge.with_labels(labels.iter().map(|&class| class.try_into().ok()).collect())?;
        }
        if let Some(sources) = sources {
            judge = judge.with_sources(sources.to_vec())?;
        }
        Ok(judge.report(coordinates, runner)?)
    })?;
    let features = subject.preparation.map_or(subject.features, |steps| steps.get().0.unreduced_names());
    Ok(report_items(
        py,
        report,
        &Names { features, classes: subject.classes, sources: subject.source_names },
    )?)
}

fn report_items<'py>(py: Python<'py>, report: Report, names: &Names) -> PyResult<Bound<'py, PyDict>> {
    let (items, figures) = (PyDict::new(py), &report.figures);
    let estimates = figures
        .named()
        .map(|(name, estimate)| (name, estimate.map(|Estimate { value, error }| (value, error))));
    items.set_item("estimates", estimates)?;
    items.set_item("chance", figures.accuracy.as_ref().map(|accuracy| accuracy.chance))?;
    let confused = figures.accuracy.iter().flat_map(|accuracy| &accuracy.confused);
    items.set_item("confused", confused.map(|pair| (pair.classes, pair.rows)).collect::<Vec<_>>())?;
    let islands = report.islands.iter().zip(report.summaries(names));
    let islands = islands.map(|(island, summary)| island_items(py, island, summary, names));
    items.set_item("islands", islands.collect::<PyResult<Vec<_>>>()?)?;
    items.set_item("lines", report.lines(names))?;
    items.set_item("point_trust", report.point_trust.into_pyarray(py))?;
    items.set_item("nearest", report.nearest.into_pyarray(py))?;
    Ok(items)
}

fn island_items<'py>(
    py: Python<'py>,
    island: &Island,
    summary: String,
    names: &Names,
) -> PyResult<Bound<'py, PyDict>> {
    let items = PyDict::new(py);
    let features =
        island.traits.iter().map(|found| (names.feature(found.column), found.column, found.effect));
    items.set_item("rows", PyArray1::from_slice(py, &island.rows))?;
    items.set_item("supported", island.supported)?;
    items.set_item("pieces", &island.pieces)?;
    items.set_item("features", features.collect::<Vec<_>>())?;
    items.set_item("label", island.class.map(|(class, _)| class))?;
    items.set_item("source", island.source)?;
    items.set_item("name", island.name(names))?;
    items.set_item("summary", summary)?;
    Ok(items)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(score, module)?)
}
