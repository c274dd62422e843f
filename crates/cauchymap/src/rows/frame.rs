//! The change of coordinates between a user's matrix and [`Rows`].
//!
//! Cosine and correlation become Euclidean distance between rows of length 1. Then the columns lose
//! their medians (one absurd row would ruin a mean) and all values are scaled by one power of two.

use rayon::prelude::*;

use super::{Dense, Rows, Sparse};
use crate::error::Result;
use crate::graph::Graph;
use crate::matrix::Matrix;
use crate::metric::Metric;
use crate::runner::Job;
use crate::sampling::{quantile, sample};
use crate::simd::dispatch;

/// Values are clipped here, so that a sum of their squares stays finite in single precision.
const LARGEST: f64 = 1e15;
const ROWS_A_TASK: usize = 256;
const ROWS_AHEAD: usize = 6;

#[derive(Debug, Clone)]
pub(crate) struct Frame {
    pub metric: Metric,
    pub columns: usize,
    /// What each column loses. Sparse rows have none: it would fill them.
    pub centre: Option<Vec<f64>>,
    pub scale: f64,
}

impl Frame {
    pub fn fit(matrix: &Matrix, metric: Metric) -> Self {
        let mut frame = Self { metric, columns: matrix.columns(), centre: None, scale: 1.0 };
        let dense = matrix.pattern().is_none();
        if metric == Metric::Jaccard {
            frame.centre = dense.then(|| vec![0.0; frame.width()]);
            return frame;
        }
        let shaped = |&row: &u32| {
            let mut values = Vec::new();
            matrix.read_stored(row as usize, &mut values);
            frame.shape(&mut values);
            values
        };
        let some: Vec<Vec<f64>> = sample(matrix.rows(), 255, 0).par_iter().map(shaped).collect();
        let median =
            |column: usize| quantile(&mut some.iter().map(|row| row[column]).collect::<Vec<_>>(), 0.5);
        let centre: Option<Vec<f64>> =
            dense.then(|| (0..frame.width()).into_par_iter().map(median).collect());
        let size = |row: &[f64]| {
            let from_centre =
                |(at, value): (usize, &f64)| (value - centre.as_ref().map_or(0.0, |c| c[at])).abs();
            row.iter().enumerate().map(from_centre).fold(0.0, f64::max)
        };
        let mut sizes: Vec<f64> = some.iter().map(|row| size(row)).filter(|&size| size > 0.0).collect();
        if sizes.is_empty() {
            // Nearly all rows are equal: the few others set the scale.
            let all = (0..matrix.rows() as u32).into_par_iter().map(|row| size(&shaped(&row)));
            sizes = all.filter(|&size| size > 0.0).collect();
        }
        let exponent = if sizes.is_empty() { 0.0 } else { quantile(&mut sizes, 0.5).log2().round() };
        Self { centre, scale: (-exponent.clamp(-1000.0, 1000.0)).exp2(), ..frame }
    }

    fn is_angular(&self) -> bool {
        matches!(self.metric, Metric::Cosine | Metric::Correlation)
    }

    /// Rows with no direction get an axis of their own, at right angles to all others.
    pub fn width(&self) -> usize {
        self.columns + usize::from(self.is_angular())
    }

    /// What a distance of 1 between [`Rows`] is in the user's units.
    pub fn unit(&self) -> f64 {
        match self.metric {
            Metric::Euclidean | Metric::Manhattan | Metric::Chebyshev => 1.0 / self.scale,
            Metric::Cosine | Metric::Correlation => 0.5 / (self.scale * self.scale),
            Metric::Hamming => 1.0 / self.columns as f64,
            Metric::Jaccard => 1.0,
        }
    }

    /// Applies the metric's own change to a row's stored values. Returns the row's shift (see [`Sparse`]).
    #[inline(always)]
    fn shape(&self, values: &mut Vec<f64>) -> f64 {
        if self.metric == Metric::Jaccard {
            values.iter_mut().for_each(|value| *value = f64::from(*value != 0.0));
        }
        if !self.is_angular() {
            return 0.0;
        }
        let largest =
            fold(values, |most, value| if value.abs() > most { value.abs() } else { most }, f64::max);
        let shrink = 1.0 / largest.max(f64::MIN_POSITIVE);
        let (columns, absent) = (self.columns as f64, (self.columns - values.len()) as f64);
        let mut mean = 0.0;
        if self.metric == Metric::Correlation {
            // Measured from one of the row's values, the mean of a constant row is exact.
            let first = if absent > 0.0 { 0.0 } else { values[0] * shrink };
            mean = first + fold(values, |sum, value| sum + (value * shrink - first), |a, b| a + b) / columns;
        }
        let squares = fold(values, |sum, value| sum + (value * shrink - mean).powi(2), |a, b| a + b);
        let length = (squares + absent * mean * mean).sqrt();
        let stretch = if length > 0.0 { 1.0 / length } else { 0.0 };
        let removed = if absent > 0.0 { 0.0 } else { mean };
        values.iter_mut().for_each(|value| *value = (*value * shrink - removed) * stretch);
        values.push(f64::from(length == 0.0));
        (mean - removed) * stretch * columns.sqrt()
    }

    #[inline(always)]
    fn scaled(&self, value: f64) -> f32 {
        (value * self.scale).clamp(-LARGEST, LARGEST) as f32
    }

    /// The chosen rows of a matrix, dense or sparse as this frame is, whichever the matrix is.
    pub fn apply(&self, matrix: &Matrix, rows: &[u32], job: &Job) -> Result<Rows> {
        match self.centre {
            Some(_) => self.dense(matrix, rows, job).map(Rows::Dense),
            None => self.sparse(matrix, rows, job).map(Rows::Sparse),
        }
    }

    pub fn dense(&self, matrix: &Matrix, rows: &[u32], job: &Job) -> Result<Dense> {
        let mut dense = Dense::zeros(rows.len(), self.width());
        self.fill(matrix, rows, &mut dense, job)?;
        Ok(dense)
    }

    /// Overwrites dense rows with the chosen rows of a matrix.
    pub fn fill(&self, matrix: &Matrix, rows: &[u32], into: &mut Dense, job: &Job) -> Result<()> {
        let (stride, centre) = (into.stride, self.centre.as_deref().unwrap_or_default());
        let tasks = into.values.par_chunks_mut(stride * ROWS_A_TASK).zip(rows.par_chunks(ROWS_A_TASK));
        tasks.try_for_each(|(into, rows)| {
            let mut values = Vec::new();
            dispatch!(job.level, _ => for (at, (into, &row)) in into.chunks_mut(stride).zip(rows).enumerate() {
                rows.get(at + ROWS_AHEAD).inspect(|&&later| matrix.prefetch(later as usize));
                matrix.read_whole(row as usize, &mut values);
                self.shape(&mut values);
                for ((into, value), centre) in into.iter_mut().zip(&values).zip(centre) {
                    *into = self.scaled(value - centre);
                }
            });
            job.check()
        })
    }

    pub fn sparse(&self, matrix: &Matrix, rows: &[u32], job: &Job) -> Result<Sparse> {
        let part = |rows: &[u32]| {
            let (mut entries, mut shifts, mut values) = (Graph::default(), Vec::new(), Vec::new());
            for &row in rows {
                let first = entries.ends.len();
                matrix.read_nonzero(row as usize, &mut entries.ends, &mut values);
                shifts.push(self.scaled(self.shape(&mut values)));
                if self.is_angular() && values.pop() == Some(1.0) {
                    entries.ends.truncate(first);
                    entries.ends.push(self.columns as u32);
                    values = vec![1.0];
                }
                entries.values.extend(values.iter().map(|&value| self.scaled(value)));
                entries.offsets.push(entries.ends.len() as u64);
            }
            job.check().map(|()| (entries, shifts))
        };
        let (parts, shifts): (Vec<Graph>, Vec<Vec<f32>>) =
            rows.par_chunks(ROWS_A_TASK).map(part).collect::<Result<_>>()?;
        Ok(Sparse { width: self.width(), entries: Graph::joined(parts), shifts: shifts.concat() })
    }
}

/// Folds from 0 in eight interleaved strands, which the compiler turns into vectors.
#[inline(always)]
fn fold(values: &[f64], step: impl Fn(f64, f64) -> f64, merge: impl Fn(f64, f64) -> f64) -> f64 {
    let mut strands = [0.0; 8];
    let (whole, rest) = values.as_chunks::<8>();
    for chunk in whole {
        for (strand, &value) in strands.iter_mut().zip(chunk) {
            *strand = step(*strand, value);
        }
    }
    strands.into_iter().fold(rest.iter().copied().fold(0.0, &step), merge)
}
