//! Principal components of dense or sparse rows, by subspace iteration. Sparse rows are never filled:
//! the mean is taken out of each product instead.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par, Side};
use rayon::prelude::*;

use crate::error::{Error, Result, ensure};
use crate::graph::{rearranged, stretches};
use crate::matrix::{Matrix, Values};
use crate::metric::Metric;
use crate::rows::{Dense, Frame, Rows};
use crate::runner::{Job, Runner, Stage};
use crate::sampling::{normal, quantile, sample};
use crate::simd::*;

const ROWS_A_TASK: usize = 256;
const SKETCHED_ROWS: usize = 8192;

/// The leading principal axes of a matrix.
///
/// ```
/// use cauchymap::{Matrix, Pca, Runner};
///
/// let line = Matrix::dense(vec![0.0f32, 0.0, 3.0, 4.0, 6.0, 8.0], 3, 2)?;
/// let runner = &mut Runner::new(None)?;
/// let pca = Pca::fit(&line, 1, runner)?;
/// assert!((pca.deviations[0] - 5.0).abs() < 1e-4);
/// assert_eq!(pca.project(&line, runner)?.columns(), 1);
/// # Ok::<(), cauchymap::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Pca {
    /// The mean of each column.
    pub mean: Vec<f64>,
    /// For each column in turn, its weight in each component.
    pub axes: Vec<f32>,
    /// The standard deviation along each component, falling.
    pub deviations: Vec<f64>,
}

impl Pca {
    /// Finds this many components, or as many as the matrix has.
    pub fn fit(matrix: &Matrix, components: usize, runner: &mut Runner) -> Result<Self> {
        ensure!(
            matrix.rows() > 0 && matrix.columns() > 0 && components > 0,
            "principal components need at least one row, one column and one component"
        );
        runner.run(Stage::Pca, |job| {
            let frame = Frame::fit(matrix, Metric::Euclidean);
            let rows = frame.apply(matrix, &(0..matrix.rows() as u32).collect::<Vec<_>>(), job)?;
            let found = Axes::fit(rows, components.min(matrix.rows()), 7, job)?;
            let centre = |column: usize| frame.centre.as_ref().map_or(0.0, |centre| centre[column]);
            Ok(Self {
                mean: found.mean.iter().enumerate().map(|(c, mean)| centre(c) + mean / frame.scale).collect(),
                axes: (0..frame.columns)
                    .flat_map(|c| &found.weights.row(c)[..found.weights.width])
                    .copied()
                    .collect(),
                deviations: found.deviations.iter().map(|deviation| deviation / frame.scale).collect(),
            })
        })
    }

    /// Each row's coordinates along the components, in the matrix's own precision. A row's result depends
    /// on that row alone.
    pub fn project(&self, matrix: &Matrix, runner: &mut Runner) -> Result<Matrix<'static>> {
        let (columns, components) = (self.mean.len(), self.deviations.len());
        ensure!(
            components > 0 && self.axes.len() == columns * components,
            "the principal axes do not match their mean and deviations; fit them again"
        );
        ensure!(
            matrix.columns() == columns,
            "the principal axes are of {columns} columns and these rows have {}; give the same columns",
            matrix.columns()
        );
        runner.run(Stage::Pca, |job| {
            // Dense and sparse rows must give the same bits. So the mean is taken out of the products, unless
            // it is large enough to cost digits there; and the scale is a power of two.
            let largest = self.mean.iter().fold(self.deviations[0], |most, mean| most.max(mean.abs()));
            let (far, spread) = (largest > 64.0 * self.deviations[0], self.deviations[0]);
            let scale =
                (-if spread > 0.0 { spread } else { largest }.log2().round().clamp(-1000.0, 1000.0)).exp2();
            let centre = if far {
                Some(self.mean.clone())
            } else {
                matrix.pattern().is_none().then(|| vec![0.0; columns])
            };
            let mean = self.mean.iter().map(|mean| if far { 0.0 } else { mean * scale }).collect();
            let mut weights = Dense::zeros(columns, components);
            for (column, of_column) in self.axes.chunks(components).enumerate() {
                weights.row_mut(column)[..components].copy_from_slice(of_column);
            }
            let frame = Frame { metric: Metric::Euclidean, columns, centre, scale };
            let scores = Axes::new(mean, weights, Vec::new()).project_matrix(matrix, &frame, job)?;
            let scores = scores.into_par_iter().map(|score| f64::from(score) / scale);
            let values: Values = match matrix.values() {
                Values::F32(_) => scores.map(|score| score as f32).collect::<Vec<_>>().into(),
                Values::F64(_) => scores.collect::<Vec<_>>().into(),
            };
            Matrix::dense(values, matrix.rows(), components)
        })
    }
}

/// Principal axes in the coordinates of [`Rows`].
#[derive(Debug, Clone)]
pub(crate) struct Axes {
    mean: Vec<f64>,
    /// A row for each column of the data.
    weights: Dense,
    /// The mean's own coordinates along the axes.
    origin: Vec<f32>,
    pub deviations: Vec<f64>,
}

impl Axes {
    fn new(mean: Vec<f64>, weights: Dense, deviations: Vec<f64>) -> Self {
        let mut origin = vec![0.0; weights.stride];
        for (column, mean) in mean.iter().enumerate() {
            origin
                .iter_mut()
                .zip(weights.row(column))
                .for_each(|(sum, &weight)| *sum += mean * f64::from(weight));
        }
        Self { mean, weights, origin: origin.into_iter().map(|sum| sum as f32).collect(), deviations }
    }

    /// Axes that suit most rows, quickly: from a sample whose far rows are pulled in.
    pub fn sketch(matrix: &Matrix, frame: &Frame, components: usize, job: &Job) -> Result<Self> {
        Self::sketch_of(matrix, frame, &sample(matrix.rows(), SKETCHED_ROWS, 1), components, job)
    }

    /// The same for some of the rows.
    pub fn sketch_of(
        matrix: &Matrix,
        frame: &Frame,
        chosen: &[u32],
        components: usize,
        job: &Job,
    ) -> Result<Self> {
        let mut rows =
            frame.apply(matrix, &rearranged(chosen, 1, &sample(chosen.len(), SKETCHED_ROWS, 1)), job)?;
        let length = |values: &[f32]| values.iter().map(|value| value * value).sum::<f32>().sqrt();
        let lengths: Vec<f32> = (0..rows.len()).map(|row| length(rows.values_mut(row))).collect();
        let mut positive: Vec<f32> = lengths.iter().copied().filter(|&length| length > 0.0).collect();
        let longest = 5.0 * quantile(&mut positive, 0.9);
        for (row, &length) in lengths.iter().enumerate().filter(|(_, length)| **length > longest) {
            rows.values_mut(row).iter_mut().for_each(|value| *value *= longest / length);
        }
        Self::fit(rows, components, 5, job)
    }

    /// Empty columns, of which hashed text has a million, take no part in the iteration.
    fn fit(mut rows: Rows, components: usize, rounds: usize, job: &Job) -> Result<Self> {
        let columns = rows.width();
        let Rows::Sparse(sparse) = &mut rows else { return Self::iterate(&rows, components, rounds, job) };
        let mut place = vec![0; columns];
        sparse.entries.ends.iter().for_each(|&column| place[column as usize] = 1);
        let used: Vec<usize> =
            (0..columns).filter(|&column| column < components || place[column] == 1).collect();
        used.iter().enumerate().for_each(|(at, &column)| place[column] = at as u32);
        sparse.entries.ends.par_iter_mut().for_each(|column| *column = place[*column as usize]);
        sparse.width = used.len();
        let found = Self::iterate(&rows, components, rounds, job)?;
        let (mut mean, mut weights) = (vec![0.0; columns], Dense::zeros(columns, found.weights.width));
        for (at, column) in used.into_iter().enumerate() {
            mean[column] = found.mean[at];
            weights.row_mut(column).copy_from_slice(found.weights.row(at));
        }
        Ok(Self { mean, weights, ..found })
    }

    fn iterate(rows: &Rows, components: usize, rounds: usize, job: &Job) -> Result<Self> {
        let columns = rows.width();
        let components = components.min(columns);
        // Spare directions speed up the convergence of the wanted ones; with all of them, one round is exact.
        // The rows span no more directions than their number.
        let width = (components + 10).next_multiple_of(LANES).min(rows.len().max(components)).min(columns);
        let mean = column_means(rows);
        let mut image = Mat::from_fn(columns, width, |c, w| f64::from(normal(2, c * width + w)));
        let mut basis = Mat::new();
        for _ in 0..if width == columns { 1 } else { rounds } {
            basis = image.qr().compute_thin_Q();
            image = Self::new(mean.clone(), single(basis.as_ref()), Vec::new()).scatter_times(rows, job)?;
        }
        let eigen = (basis.transpose() * &image).self_adjoint_eigen(Side::Lower);
        let eigen = eigen.map_err(|_| Error::Data("the principal components did not converge".into()))?;
        let mut axes = &basis * eigen.U().reverse_cols().subcols(0, components);
        for axis in axes.col_iter_mut() {
            // An axis points the way of its largest weight, as in scikit-learn.
            let largest = axis.as_ref().iter().copied().max_by(|a, b| a.abs().total_cmp(&b.abs()));
            axis.iter_mut().for_each(|weight| *weight *= largest.map_or(1.0, f64::signum));
        }
        let deviation =
            |c: usize| (eigen.S()[width - 1 - c].max(0.0) / (rows.len().max(2) - 1) as f64).sqrt();
        Ok(Self::new(mean, single(axes.as_ref()), (0..components).map(deviation).collect()))
    }

    /// XᵀXW for the centred rows X and the weights W.
    fn scatter_times(&self, rows: &Rows, job: &Job) -> Result<Mat<f64>> {
        let (columns, width, stride) = (rows.width(), self.weights.width, self.weights.stride);
        let part = |span: std::ops::Range<usize>| {
            let (mut sums, mut totals) = (Dense::zeros(columns, width), vec![0.0; width]);
            let mut scores = vec![0.0; ROWS_A_TASK * stride];
            for first in span.clone().step_by(ROWS_A_TASK) {
                let scores = &mut scores[..ROWS_A_TASK.min(span.end - first) * stride];
                self.add_scatter(rows, first, scores, &mut sums, job.level);
                for score in scores.chunks(stride) {
                    totals.iter_mut().zip(score).for_each(|(total, &score)| *total += f64::from(score));
                }
                job.check()?;
            }
            Ok((sums, totals))
        };
        // Each part holds a whole copy of the result, so very wide data has fewer.
        let count = (rows.stored() / (16 * columns)).clamp(1, 16);
        let parts = stretches(rows.len(), rows.len().div_ceil(count)).into_par_iter().map(part);
        let parts: Vec<(Dense, Vec<f64>)> = parts.collect::<Result<_>>()?;
        Ok(Mat::from_fn(columns, width, |c, w| {
            parts.iter().map(|(sums, totals)| f64::from(sums.row(c)[w]) - self.mean[c] * totals[w]).sum()
        }))
    }

    /// Fills in the scores T of the rows X from `first` on, and adds XᵀT to the sums.
    fn add_scatter(&self, rows: &Rows, first: usize, scores: &mut [f32], sums: &mut Dense, level: Level) {
        let (columns, stride) = (rows.width(), self.weights.stride);
        let count = scores.len() / stride;
        match rows {
            Rows::Dense(dense) => {
                let values = &dense.values[first * dense.stride..];
                let x = MatRef::from_row_major_slice_with_stride(values, count, columns, dense.stride);
                scores
                    .iter_mut()
                    .zip(self.origin.iter().cycle())
                    .for_each(|(score, origin)| *score = -origin);
                let weights = MatRef::from_row_major_slice(&self.weights.values, columns, stride);
                let mut t = MatMut::from_row_major_slice_mut(scores, count, stride);
                matmul(&mut t, Accum::Add, x, weights, 1.0, Par::Seq);
                let sums = MatMut::from_row_major_slice_mut(&mut sums.values, columns, stride);
                matmul(sums, Accum::Add, x.transpose(), &t, 1.0, Par::Seq);
            }
            Rows::Sparse(sparse) => dispatch!(level, simd => {
                for (row, score) in (first..).zip(scores.chunks_mut(stride)) {
                    self.score(simd, rows, row, score);
                    let (columns, values) = sparse.entries.row(row);
                    for (&column, &value) in columns.iter().zip(values) {
                        let sums = sums.row_mut(column as usize).as_chunks_mut::<LANES>().0;
                        for (sum, score) in sums.iter_mut().zip(score.as_chunks::<LANES>().0) {
                            f32x8::from_slice(simd, score).mul_add(value, f32x8::from_slice(simd, sum)).store_slice(sum);
                        }
                    }
                }
            }),
        }
    }

    /// One row's coordinates, with their padding.
    #[inline(always)]
    fn score<S: Simd>(&self, simd: S, rows: &Rows, row: usize, into: &mut [f32]) {
        let wide = into.len() / 32 * 32;
        for at in (0..wide).step_by(32) {
            self.score_lanes::<S, 4>(simd, rows, row, at, into);
        }
        for at in (wide..into.len()).step_by(LANES) {
            self.score_lanes::<S, 1>(simd, rows, row, at, into);
        }
    }

    #[inline(always)]
    fn score_lanes<S: Simd, const N: usize>(
        &self,
        simd: S,
        rows: &Rows,
        row: usize,
        at: usize,
        into: &mut [f32],
    ) {
        let (columns, values) = match rows {
            Rows::Dense(dense) => (None, &dense.row(row)[..dense.width]),
            Rows::Sparse(sparse) => (Some(sparse.entries.row(row).0), sparse.entries.row(row).1),
        };
        let mut sums = [f32x8::splat(simd, 0.0); N];
        for (entry, &value) in values.iter().enumerate() {
            let column = columns.map_or(entry, |columns| columns[entry] as usize);
            let weights = &self.weights.values[column * self.weights.stride + at..][..N * LANES];
            for (sum, weights) in sums.iter_mut().zip(weights.as_chunks::<LANES>().0) {
                *sum = f32x8::from_slice(simd, weights).mul_add(value, *sum);
            }
        }
        for (at, sum) in (at..).step_by(LANES).zip(sums) {
            (sum - f32x8::from_slice(simd, &self.origin[at..at + LANES]))
                .store_slice(&mut into[at..at + LANES]);
        }
    }

    pub fn project(&self, rows: &Rows, job: &Job) -> Result<Dense> {
        let mut scores = Dense::zeros(rows.len(), self.weights.width);
        let stride = scores.stride;
        scores.values.par_chunks_mut(stride * ROWS_A_TASK).enumerate().try_for_each(|(task, scores)| {
            dispatch!(job.level, simd => for (row, score) in (task * ROWS_A_TASK..).zip(scores.chunks_mut(stride)) {
                self.score(simd, rows, row, score);
            });
            job.check()
        })?;
        Ok(scores)
    }

    /// The coordinates of every row of a matrix, with no padding and no whole copy of the matrix.
    pub fn project_matrix(&self, matrix: &Matrix, frame: &Frame, job: &Job) -> Result<Vec<f32>> {
        let width = self.weights.width;
        let mut all = vec![0.0; matrix.rows() * width];
        job.expect(matrix.rows());
        all.par_chunks_mut(width * 64).enumerate().try_for_each(|(task, into)| {
            let chosen: Vec<u32> = (task as u32 * 64..).take(into.len() / width).collect();
            let scores = self.project(&frame.apply(matrix, &chosen, job)?, job)?;
            for (row, into) in into.chunks_mut(width).enumerate() {
                into.copy_from_slice(&scores.row(row)[..width]);
            }
            job.tick(chosen.len())
        })?;
        Ok(all)
    }
}

fn single(matrix: MatRef<f64>) -> Dense {
    let mut rows = Dense::zeros(matrix.nrows(), matrix.ncols());
    for (row, values) in matrix.row_iter().enumerate() {
        rows.row_mut(row).iter_mut().zip(values.iter()).for_each(|(into, &value)| *into = value as f32);
    }
    rows
}

fn column_means(rows: &Rows) -> Vec<f64> {
    let mut sums = vec![0.0; rows.width()];
    match rows {
        Rows::Dense(dense) => sums.par_chunks_mut(64).enumerate().for_each(|(task, sums)| {
            for row in dense.values.chunks(dense.stride) {
                sums.iter_mut().zip(&row[task * 64..]).for_each(|(sum, &value)| *sum += f64::from(value));
            }
        }),
        Rows::Sparse(sparse) => {
            for (&column, &value) in sparse.entries.ends.iter().zip(&sparse.entries.values) {
                sums[column as usize] += f64::from(value);
            }
        }
    }
    sums.iter().map(|sum| sum / rows.len() as f64).collect()
}
