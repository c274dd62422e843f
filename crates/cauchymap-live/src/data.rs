//! The rows that a run maps, and the taking of some of them.

use std::sync::Arc;

use cauchymap::{Affinities, Input, Matrix, Result, Values};
use cauchymap_io::{Graph, Prepared};

/// Features or a graph, and where each row stands in the user's table.
pub struct Data<'a> {
    matrix: Matrix<'a>,
    graph: Option<Graph>,
    affinities: Option<Arc<Affinities>>,
    /// The table's row for each row of the matrix, rising.
    pub(crate) places: Vec<u32>,
    pub(crate) table_rows: usize,
}

impl<'a> Data<'a> {
    /// A prepared table. `input` is how the engine takes it.
    pub fn new(prepared: &'a Prepared, input: Input) -> Self {
        Self {
            matrix: prepared.matrix.view(),
            graph: prepared.graph,
            affinities: if let Input::Affinities(given) = input { Some(Arc::clone(given)) } else { None },
            places: prepared.mapped_rows().map(|row| row as u32).collect(),
            table_rows: prepared.table.rows,
        }
    }

    pub(crate) fn input(&self) -> Input<'_> {
        match (&self.affinities, self.graph) {
            (Some(affinities), _) => Input::Affinities(affinities),
            (None, Some(_)) => Input::Distances(&self.matrix),
            (None, None) => Input::Features(&self.matrix),
        }
    }

    /// The matrix's rows for those of the table's that it has, rising and each once.
    pub(crate) fn rows_at(&self, mut places: Vec<u32>) -> Vec<u32> {
        places.sort_unstable();
        places.dedup();
        places
            .iter()
            .filter_map(|place| self.places.binary_search(place).ok())
            .map(|row| row as u32)
            .collect()
    }

    /// From `width` values for each row of the matrix to as many for each row of the table.
    pub(crate) fn spread<T: Copy>(&self, values: Vec<T>, width: usize, blank: T) -> Vec<T> {
        if self.places.len() == self.table_rows {
            return values;
        }
        let mut all = vec![blank; self.table_rows * width];
        for (&place, values) in self.places.iter().zip(values.chunks(width)) {
            all[place as usize * width..][..width].copy_from_slice(values);
        }
        all
    }

    /// These rows alone, which must rise. A graph keeps the edges among them.
    pub(crate) fn select(&self, rows: &[u32]) -> Result<Data<'static>> {
        let columns = self.graph.map(|_| rows);
        let matrix = match self.matrix.values() {
            Values::F32(values) => submatrix(&self.matrix, values, rows, columns),
            Values::F64(values) => submatrix(&self.matrix, values, rows, columns),
        }?;
        let affinities = self.affinities.as_ref().map(|_| Affinities::from_weights(&matrix).map(Arc::new));
        Ok(Data {
            affinities: affinities.transpose()?,
            matrix,
            graph: self.graph,
            places: rows.iter().map(|&row| self.places[row as usize]).collect(),
            table_rows: self.table_rows,
        })
    }
}

/// Some rows of a matrix whose stored values are `values`, in the given columns or in all.
fn submatrix<T: Copy>(
    matrix: &Matrix,
    values: &[T],
    rows: &[u32],
    columns: Option<&[u32]>,
) -> Result<Matrix<'static>>
where
    Vec<T>: Into<Values<'static>>,
{
    let (width, mut kept) = (columns.map_or(matrix.columns(), <[u32]>::len), Vec::new());
    let Some(pattern) = matrix.pattern() else {
        for row in rows.iter().map(|&row| &values[row as usize * matrix.columns()..][..matrix.columns()]) {
            match columns {
                Some(columns) => kept.extend(columns.iter().map(|&column| row[column as usize])),
                None => kept.extend_from_slice(row),
            }
        }
        return Matrix::dense(kept, rows.len(), width);
    };
    let renumbered =
        |column: u32| columns.map_or(Ok(column as usize), |columns| columns.binary_search(&column));
    let (mut offsets, mut indices) = (vec![0], Vec::new());
    for &row in rows {
        let span = pattern.offsets[row as usize] as usize..pattern.offsets[row as usize + 1] as usize;
        for (&column, &value) in pattern.indices[span.clone()].iter().zip(&values[span]) {
            if let Ok(column) = renumbered(column) {
                indices.push(column as u32);
                kept.push(value);
            }
        }
        offsets.push(kept.len() as u64);
    }
    Matrix::sparse(offsets, indices, kept, width)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_selection_keeps_its_rows_and_a_graph_their_columns_too() {
        let values = [0.0f32, 1.0, 2.0, 3.0, 0.0, 0.0, 6.0, 7.0, 0.0];
        let dense = |values: &[f32], rows| Matrix::dense(values.to_vec(), rows, values.len() / rows).unwrap();
        let sparse = |offsets: &[u64], indices: &[u32], values: &[f32], columns| {
            Matrix::sparse(offsets.to_vec(), indices.to_vec(), values.to_vec(), columns).unwrap()
        };
        let edges = || sparse(&[0, 2, 3, 5], &[1, 2, 0, 0, 1], &[1.0, 2.0, 3.0, 6.0, 7.0], 3);
        for (matrix, graph, expected) in [
            (dense(&values, 3), None, dense(&[0.0, 1.0, 2.0, 6.0, 7.0, 0.0], 2)),
            (dense(&values, 3), Some(Graph::Distances), dense(&[0.0, 2.0, 6.0, 0.0], 2)),
            (edges(), None, sparse(&[0, 2, 4], &[1, 2, 0, 1], &[1.0, 2.0, 6.0, 7.0], 3)),
            (edges(), Some(Graph::Distances), sparse(&[0, 1, 2], &[1, 0], &[2.0, 6.0], 2)),
        ] {
            // The table's row 1 is empty.
            let data = Data { matrix, graph, affinities: None, places: vec![0, 2, 3], table_rows: 4 };
            let part = data.select(&data.rows_at(vec![3, 1, 0, 3, 99])).unwrap();
            assert_eq!(part.matrix, expected);
            assert_eq!(part.spread(vec![5, 6], 1, 0), [5, 0, 0, 6]);
        }
    }
}
