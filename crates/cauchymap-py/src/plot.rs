//! Pictures. `_plot.py` has checked that the maps, colours and names have the same rows.

use std::io::Write;
use std::path::PathBuf;

use cauchymap::Runner;
use cauchymap_plot::{Colors, Panel, Scene, Style};
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{Embedding, embedding, slice};
use crate::errors::Result;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(draw, module)?)?;
    module.add_function(wrap_pyfunction!(aligned, module)?)?;
    module.add_function(wrap_pyfunction!(are_classes, module)?)?;
    module.add_function(wrap_pyfunction!(write_whole, module)?)
}

/// The `Coloring` of `_colors.py`.
#[derive(FromPyObject)]
struct Coloring<'py> {
    title: String,
    values: PyReadonlyArray1<'py, f64>,
    classes: Option<Vec<Option<String>>>,
    ends: Option<[f64; 2]>,
    order: Option<Vec<String>>,
}

impl Coloring<'_> {
    fn colors(&self) -> PyResult<Colors> {
        let (title, values) = (&self.title, slice(&self.values)?);
        Ok(match (&self.classes, self.ends) {
            (Some(names), _) => {
                let classes = values.iter().map(|&at| names[at as usize].as_ref());
                match &self.order {
                    Some(order) => Colors::ranks(title, classes, order),
                    None => Colors::categories(title, classes),
                }
            }
            (None, Some(ends)) => Colors::between(title, values, ends),
            (None, None) => Colors::numbers(title, values),
        })
    }
}

/// The `Look` of `_plot.py`.
#[derive(FromPyObject)]
struct Look {
    title: String,
    names: Vec<String>,
    tags: bool,
    point_size: f32,
    columns: Option<usize>,
    width: Option<usize>,
}

/// The file's bytes, and a warning if some letters could not be drawn. Each item of `colorings` holds one
/// colouring for all maps, or one for each.
#[pyfunction]
fn draw(
    py: Python,
    format: &str,
    maps: Vec<(String, String, PyReadonlyArray2<f32>)>,
    colorings: Vec<Vec<Coloring>>,
    look: Look,
    threads: usize,
) -> Result<(Vec<u8>, Option<String>)> {
    let Look { title, names, tags, point_size, columns, width } = look;
    let style = Style { title, names, tags, point_size, columns, width };
    let at_once = if format == "gif" { 1 } else { maps.len() } * colorings.len().max(1);
    if let Some(problem) = style.problem(at_once) {
        return Err(PyValueError::new_err(problem).into());
    }
    let of_group = |group: &Vec<Coloring>| group.iter().map(Coloring::colors).collect();
    let colors: Vec<Vec<Colors>> = colorings.iter().map(of_group).collect::<PyResult<_>>()?;
    let mut panels = Vec::new();
    for (title, caption, points) in &maps {
        let (title, caption) = (title.clone(), caption.clone());
        panels.push(Panel { title, caption, ..Panel::new(slice(points)?, points.shape()[1], None) });
    }
    let groups = Panel::in_colors(&panels, &colors);
    py.detach(|| {
        if format == "gif" {
            let film = Runner::new(Some(threads))?.install(|| cauchymap_plot::gif(&groups, &style));
            return Ok((film, None));
        }
        let scene = Scene::of(&groups, &style);
        Ok(if format == "svg" { (scene.svg().into(), None) } else { (scene.png(), scene.missing_letters()) })
    })
}

/// A map turned to lie as another of the same shape does.
#[pyfunction]
fn aligned<'py>(
    py: Python<'py>,
    points: PyReadonlyArray2<f32>,
    reference: PyReadonlyArray2<f32>,
) -> PyResult<Embedding<'py>> {
    let (mut turned, dims) = (slice(&points)?.to_vec(), points.shape()[1]);
    cauchymap_plot::align(&mut turned, slice(&reference)?, dims);
    embedding(py, turned, dims)
}

#[pyfunction]
fn are_classes(values: PyReadonlyArray1<f64>, is_label: bool) -> PyResult<bool> {
    Ok(Colors::are_classes(slice(&values)?.iter().copied(), is_label))
}

#[pyfunction]
fn write_whole(py: Python, path: PathBuf, content: &[u8]) -> Result<()> {
    Ok(py.detach(|| cauchymap_io::write_whole(&path, |file| file.write_all(content)))?)
}
