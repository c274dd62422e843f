//! A map as an HTML page.

use cauchymap_view::{Coloring, Findings, Island, Page, Panel};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::arrays::slice;
use crate::errors::Result;
use crate::tables::Given;
use crate::watch::Watcher;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(page, module)?)
}

type GivenIsland<'py> = (PyReadonlyArray1<'py, u32>, bool, String, String, Vec<(String, f64)>);

/// The `Sheet` of `_page.py`.
#[derive(FromPyObject)]
struct Sheet<'py> {
    title: String,
    caption: String,
    coordinates: PyReadonlyArray1<'py, f32>,
    findings: Option<(PyReadonlyArray1<'py, f32>, PyReadonlyArray1<'py, u32>, Vec<GivenIsland<'py>>)>,
}

/// The `Layout` of `_page.py`.
#[derive(FromPyObject)]
struct Layout {
    title: String,
    rows: usize,
    color: Option<String>,
    color_is_numbers: bool,
    color_order: Option<Vec<String>>,
    feature_names: Vec<String>,
    withheld: Option<String>,
}

fn island((rows, supported, name, summary, traits): &GivenIsland) -> PyResult<Island> {
    Ok(Island {
        rows: slice(rows)?.to_vec(),
        supported: *supported,
        name: name.clone(),
        summary: summary.clone(),
        traits: traits.clone(),
    })
}

/// The table holds the annotations and, as its block, the features if they were asked for.
#[pyfunction]
fn page(py: Python, sheets: Vec<Sheet>, table: Given, layout: Layout, watcher: Watcher) -> Result<String> {
    let mut page = Page::new(&layout.title, layout.rows, &[])?;
    for Sheet { title, caption, coordinates, findings } in &sheets {
        let findings = match findings {
            Some((trust, nearest, islands)) => {
                let islands = islands.iter().map(island).collect::<PyResult<_>>()?;
                Some(Findings { trust: slice(trust)?, nearest: slice(nearest)?, islands })
            }
            None => None,
        };
        page.add_map(Panel {
            title,
            caption,
            coordinates: slice(coordinates)?,
            findings: findings.as_ref(),
        })?;
    }
    let source = table.copied()?;
    watcher.run_apart(py, move |runner, cancel| {
        let table = source.table(None, runner, cancel)?;
        let ranks = layout.color_order.as_deref().map(Coloring::Ranks);
        let coloring = ranks.or(layout.color_is_numbers.then_some(Coloring::Numbers));
        for column in &table.columns {
            let colors_the_map = layout.color.as_ref() == Some(&column.name);
            if let Some(coloring) = coloring.filter(|_| colors_the_map) {
                page.color_like(&column.name, coloring.of(column));
            }
            page.add_column(column, colors_the_map)?;
        }
        layout.color.inspect(|name| page.color_by(name));
        layout.withheld.inspect(|how| page.withhold_features(how));
        if let Some(mut block) = table.block {
            block.column_names = layout.feature_names;
            page.add_features(Some(&block))?;
        }
        page.html()
    })
}
