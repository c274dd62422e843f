//! Neighbours read from distances that the caller supplies: a whole matrix, or a sparse graph.

use rayon::prelude::*;

use crate::error::{Result, ensure};
use crate::graph::Graph;
use crate::matrix::Matrix;
use crate::runner::Job;
use crate::sampling::{quantile, sample};

/// The `count` smallest entries of each chosen row, as multiples of `unit`. With `own_rows`, the
/// diagonal is left out.
pub(crate) fn nearest(
    matrix: &Matrix,
    rows: &[u32],
    count: usize,
    own_rows: bool,
    unit: f64,
    job: &Job,
) -> Result<Graph> {
    let mut graph =
        Graph::with_lengths(rows.iter().map(|&row| listed(matrix, row as usize, own_rows).min(count)));
    job.expect(rows.len());
    graph.blocks(crate::graph::stretches(rows.len(), 64)).into_par_iter().try_for_each(|mut block| {
        let (mut values, mut entries) = (Vec::new(), Vec::new());
        for at in block.rows.clone() {
            let row = rows[at];
            matrix.read_stored(row as usize, &mut values);
            let columns = matrix.indices(row as usize);
            // Rounding leaves distances such as 1 − cosine a little below zero.
            let lowest = -1e-6 * values.iter().copied().fold(0.0, f64::max);
            entries.clear();
            for (entry, &value) in values.iter().enumerate() {
                let column = columns.get(entry).copied().unwrap_or(entry as u32);
                ensure!(
                    value >= lowest,
                    "the distance at row {row}, column {column} (counting from 0) is {value}; distances cannot be \
                     negative, so turn similarities into distances first"
                );
                if !(own_rows && column == row) {
                    let distance = ((value / unit) as f32).clamp(0.0, f32::MAX).abs();
                    entries.push(u64::from(distance.to_bits()) << 32 | u64::from(column));
                }
            }
            let (ends, distances) = block.row(at);
            if ends.len() < entries.len() {
                entries.select_nth_unstable(ends.len());
            }
            for ((end, distance), &entry) in ends.iter_mut().zip(distances).zip(&entries) {
                (*end, *distance) = (entry as u32, f32::from_bits((entry >> 32) as u32));
            }
        }
        job.tick(block.rows.len())
    })?;
    Ok(graph)
}

/// How many other rows a row lists.
pub(crate) fn listed(matrix: &Matrix, row: usize, own_rows: bool) -> usize {
    match matrix.pattern() {
        None => matrix.columns() - usize::from(own_rows),
        Some(_) => {
            let columns = matrix.indices(row);
            columns.len() - usize::from(own_rows && columns.binary_search(&(row as u32)).is_ok())
        }
    }
}

/// A power of two near the typical entry, in which all entries fit single precision.
pub(crate) fn typical_unit(matrix: &Matrix) -> f64 {
    let mut values = Vec::new();
    let largest = |&row: &u32| {
        matrix.read_stored(row as usize, &mut values);
        values.iter().copied().fold(0.0, f64::max)
    };
    let mut sizes: Vec<f64> =
        sample(matrix.rows(), 63, 8).iter().map(largest).filter(|&size| size > 0.0).collect();
    if sizes.is_empty() { 1.0 } else { quantile(&mut sizes, 0.5).log2().floor().exp2() }
}
