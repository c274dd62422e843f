//! A large array of numbers, held once and movable into a matrix.

use cauchymap::Matrix;
use rayon::prelude::*;

use super::{Cells, Column, Floats};
use crate::error::Result;

/// Where a sparse block's values lie, in compressed sparse row form.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Sparsity {
    /// Row `i` holds the entries `offsets[i]..offsets[i + 1]`.
    pub offsets: Vec<u64>,
    /// The column of each entry, rising within a row.
    pub indices: Vec<u32>,
}

/// Rows of numbers of one kind: an array, a count matrix or a column of vectors.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Block {
    /// The list column, array, `obsm` key or layer; `X` where the file has no name for it.
    pub name: String,
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub columns: usize,
    /// The stored values, row after row. NaN is a missing value, and a missing vector is a row of them.
    pub values: Floats,
    /// Where the values lie, if the block is sparse.
    pub sparsity: Option<Sparsity>,
    /// A name for each column, such as gene symbols, which may repeat; empty where the file has none.
    pub column_names: Vec<String>,
    /// 10x's type for each column (`Gene Expression`, `Antibody Capture`); empty where the file has none.
    pub feature_types: Vec<String>,
    /// The rows were stored as vectors, as embeddings are: a list column or TensorBoard's vectors.
    pub vectors: bool,
}

impl Block {
    /// A dense block from its values, row after row.
    pub fn dense(name: impl Into<String>, values: impl Into<Floats>, rows: usize, columns: usize) -> Self {
        Self { name: name.into(), rows, columns, values: values.into(), ..Self::default() }
    }

    /// Lays columns of numbers side by side, freeing them as it goes so that the numbers are held about
    /// once. The result is in single precision if every column is. Columns of other kinds are left out.
    pub fn from_columns(name: impl Into<String>, columns: Vec<Column>) -> Self {
        let (column_names, columns): (Vec<_>, Vec<_>) = columns
            .into_iter()
            .filter_map(|column| match column.cells {
                Cells::Numbers(values) => Some((column.name, values)),
                _ => None,
            })
            .unzip();
        let (rows, width) = (columns.first().map_or(0, Floats::len), columns.len());
        let values: Floats = if columns.iter().all(|column| matches!(column, Floats::F32(_))) {
            interleave(columns, rows, |value| value as f32).into()
        } else {
            interleave(columns, rows, |value| value).into()
        };
        Self { column_names, ..Self::dense(name, values, rows, width) }
    }

    /// A copy of one column.
    pub fn column(&self, at: usize) -> Vec<f64> {
        let Some(Sparsity { offsets, indices }) = &self.sparsity else {
            return (0..self.rows).map(|row| self.values.get(row * self.columns + at)).collect();
        };
        let value = |span: &[u64; 2]| {
            let [start, end] = span.map(|at| at as usize);
            indices[start..end]
                .binary_search(&(at as u32))
                .map_or(0.0, |found| self.values.get(start + found))
        };
        offsets.array_windows().map(value).collect()
    }

    /// Moves the numbers into a matrix, with no copy. NaN and infinity are errors.
    pub fn into_matrix(self) -> Result<Matrix<'static>> {
        Ok(match self.sparsity {
            None => Matrix::dense(self.values, self.rows, self.columns)?,
            Some(Sparsity { offsets, indices }) => {
                Matrix::sparse(offsets, indices, self.values, self.columns)?
            }
        })
    }
}

/// Works from the last rows to the first: zeroed pages cost nothing until they are written, and the columns
/// give back their ends.
fn interleave<T: Copy + Default + Send>(
    mut columns: Vec<Floats>,
    rows: usize,
    cast: impl Fn(f64) -> T + Sync,
) -> Vec<T> {
    const TILE: usize = 64;
    let width = columns.len();
    let mut all = vec![T::default(); rows * width];
    let slab = rows.div_ceil(16).max(4096);
    for start in (0..rows).step_by(slab).rev() {
        let part = &mut all[start * width..(start + slab).min(rows) * width];
        part.par_chunks_mut(TILE * width).enumerate().for_each(|(tile, part)| {
            for (at, column) in columns.iter().enumerate() {
                for (row, into) in part[at..].iter_mut().step_by(width).enumerate() {
                    *into = cast(column.get(start + tile * TILE + row));
                }
            }
        });
        columns.iter_mut().for_each(|column| column.shrink_to(start));
    }
    all
}
