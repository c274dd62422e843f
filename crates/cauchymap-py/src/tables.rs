//! Paths and the columns of a data frame as a table, and a table's columns as Python values.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use cauchymap::{Runner, Values};
use cauchymap_io::{Block, Cells, Column, Floats, Origin, ReadOptions, Sparsity, Table};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::arrays::{Numbers, Packed, slice};
use crate::keywords::{Keywords, NAME, TRUTH, WHOLE, read};

#[derive(FromPyObject)]
enum Content<'py> {
    Numbers(Numbers<'py>),
    Integers(PyReadonlyArray1<'py, i64>),
    Texts(Vec<PyBackedStr>),
}

/// The `Column` of `_frames.py`.
#[derive(FromPyObject)]
struct FrameColumn<'py> {
    name: String,
    content: Content<'py>,
    dates: bool,
    names_rows: bool,
}

fn floats(numbers: &Numbers) -> PyResult<Floats> {
    Ok(match numbers.values()? {
        Values::F32(values) => values.into_owned().into(),
        Values::F64(values) => values.into_owned().into(),
    })
}

impl FrameColumn<'_> {
    fn copied(self) -> PyResult<Column> {
        let mut column = match &self.content {
            Content::Numbers(numbers) => Column::from_numbers(self.name, floats(numbers)?),
            Content::Integers(values) => {
                Column::from_integers(self.name, slice(values)?.iter().map(|&value| Some(value.into())))
            }
            Content::Texts(texts) if self.dates => {
                Column::new(self.name, Cells::Dates(texts.iter().collect()))
            }
            Content::Texts(texts) => Column::from_text(self.name, texts),
        };
        column.names_rows = self.names_rows;
        Ok(column)
    }
}

fn block(name: Option<String>, packed: &Packed) -> PyResult<Block> {
    let mut sparsity = None;
    if let Some((offsets, indices)) = &packed.pattern {
        sparsity = Some(Sparsity { offsets: slice(offsets)?.to_vec(), indices: slice(indices)?.to_vec() });
    }
    let (vectors, (rows, columns)) = (name.is_some(), packed.shape);
    let dense = Block::dense(name.unwrap_or("X".into()), floats(&packed.values)?, rows, columns);
    Ok(Block { sparsity, vectors, ..dense })
}

/// The `Source` of `_frames.py`.
#[derive(FromPyObject)]
pub struct Given<'py> {
    paths: Vec<PathBuf>,
    columns: Vec<FrameColumn<'py>>,
    block: Option<Packed<'py>>,
    vectors: Option<String>,
    reading: Bound<'py, PyAny>,
}

/// Files to read, or what is in memory already.
pub struct Source {
    paths: Vec<PathBuf>,
    columns: Vec<Column>,
    block: Option<Block>,
    pub options: ReadOptions,
}

impl Given<'_> {
    pub fn copied(self) -> PyResult<Source> {
        let (given, mut options) = (Keywords::from(&self.reading)?, ReadOptions::default());
        read!(given, TRUTH => options: transpose, distances, sampled);
        read!(given, NAME => options: sheet, annotations);
        read!(given, "one character" => options: separator, decimal);
        read!(given, WHOLE => options: header_rows, skip_lines);
        given.read("matrix", NAME, &mut options.block)?;
        Ok(Source {
            paths: self.paths,
            columns: self.columns.into_iter().map(FrameColumn::copied).collect::<PyResult<_>>()?,
            block: self.block.map(|packed| block(self.vectors, &packed)).transpose()?,
            options,
        })
    }
}

impl Source {
    /// Of a file with several matrices, the `fitted` one is read unless another is asked for.
    pub fn table(
        self,
        fitted: Option<&str>,
        runner: &Runner,
        cancel: Arc<AtomicBool>,
    ) -> cauchymap_io::Result<Table> {
        if self.paths.is_empty() {
            let origin = if self.options.distances { Origin::Distances } else { Origin::Plain };
            return Ok(Table {
                origin,
                cancel: Some(cancel),
                sampled: self.options.sampled,
                ..Table::new(self.columns, self.block)?
            });
        }
        let options = ReadOptions { cancel: Some(cancel), ..self.options };
        let read = |options: &ReadOptions| runner.install(|| cauchymap_io::read(&self.paths, options));
        let table = read(&options)?;
        options.for_fitted(fitted, &table).map_or(Ok(table), |options| read(&options))
    }
}

/// Numbers as an array. Codes such as `007`, and all else, as a list of texts with `None` where one is missing.
pub fn column_values(py: Python, column: &Column) -> PyResult<Py<PyAny>> {
    let exact = |value: f64| value.fract() != 0.0 || value.abs() < 2f64.powi(53);
    match column.numbers().filter(|numbers| !column.zero_padded && numbers.iter().all(exact)) {
        Some(numbers) => PyArray1::from_iter(py, numbers.iter()).into_py_any(py),
        None => {
            let texts = column.spelled();
            (0..texts.len()).map(|row| texts.value(row)).collect::<Vec<_>>().into_py_any(py)
        }
    }
}
