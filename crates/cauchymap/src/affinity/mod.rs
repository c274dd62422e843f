//! How strongly each pair of rows attracts.

pub(crate) mod calibrate;
pub(crate) mod joint;

use rayon::prelude::*;

use crate::error::{Result, ensure};
use crate::graph::{Graph, inverse};
use crate::matrix::Matrix;
use crate::neighbors::Neighbors;
use crate::plan::check_perplexity;
use crate::runner::{Job, Runner, Stage, pieces};
use crate::simd::dispatch;
use calibrate::{Calibrator, RowScale};

/// The affinities P of t-SNE.
///
/// Only the conditional p(j|i) is stored, in the memory that the distances had. The symmetric
/// p_ij = (p(j|i) + p(i|j))/2n is made from it a block at a time where it is needed.
#[derive(Debug, Clone)]
pub struct Affinities {
    /// Rows are numbered by their place in `order`.
    pub(crate) graph: Graph,
    pub(crate) order: Vec<u32>,
    /// The sum of all the graph's weights.
    pub(crate) mass: f64,
    /// Rows that are drawn at the place of an earlier, equal row: `(row, earlier)`.
    pub(crate) twins: Vec<(u32, u32)>,
    calibration: Option<Calibration>,
}

#[derive(Debug, Clone)]
struct Calibration {
    perplexity: f64,
    scales: Vec<RowScale>,
    unit: f64,
    recall: f64,
}

impl Affinities {
    /// Gives each row's neighbours the Gaussian weights that have this perplexity.
    pub fn calibrate(neighbors: Neighbors, perplexity: f64, runner: &mut Runner) -> Result<Self> {
        check_perplexity(perplexity, neighbors.rows(), neighbors.count())?;
        let recall = neighbors.recall();
        let Neighbors { mut graph, order, unit, from_features, .. } = neighbors;
        runner.run_part(Stage::Affinities, 0.0..0.3, |job| {
            let mut scales = vec![RowScale::default(); graph.rows()];
            let tasks = graph.tasks();
            let of_task = pieces(&mut scales, tasks.iter().map(|rows| rows.len()));
            job.expect(graph.rows());
            let twins = graph.blocks(tasks).into_par_iter().zip(of_task).with_max_len(1).map(|(mut block, scales)| {
                let (mut calibrator, mut twins) = (Calibrator::new(perplexity), Vec::new());
                dispatch!(job.level, simd => for (row, scale) in block.rows.clone().zip(&mut *scales) {
                    let (ends, distances) = block.row(row);
                    twins.extend(earlier_twin(row as u32, ends, distances, perplexity).filter(|_| from_features));
                    *scale = calibrator.apply(simd, distances);
                });
                job.tick(scales.len()).map(|()| twins)
            });
            let twins = twins.collect::<Result<Vec<_>>>()?.concat();
            let mass = graph.offsets.windows(2).filter(|span| span[0] < span[1]).count() as f64;
            Ok(Self { graph, order, mass, twins, calibration: Some(Calibration { perplexity, scales, unit, recall }) })
        })
    }

    /// Affinities from a square matrix of weights, dense or sparse. They are made symmetric and scaled to
    /// sum to 1, and the diagonal is left out.
    pub fn from_weights(weights: &Matrix) -> Result<Self> {
        let (rows, columns) = (weights.rows(), weights.columns());
        ensure!(
            rows == columns,
            "affinities must form a square matrix, and these have {rows} rows and {columns} columns"
        );
        let (mut graph, mut exact, mut values, mut ends) =
            (Graph::default(), Vec::new(), Vec::new(), Vec::new());
        for row in 0..rows {
            ends.clear();
            weights.read_nonzero(row, &mut ends, &mut values);
            for (&end, &value) in ends.iter().zip(&values).filter(|(end, _)| **end as usize != row) {
                ensure!(
                    value > 0.0,
                    "the affinity at row {row}, column {end} (counting from 0) is {value}; give weights of 0 or more"
                );
                graph.ends.push(end);
                exact.push(value);
            }
            graph.offsets.push(exact.len() as u64);
        }
        ensure!(!exact.is_empty(), "the affinities join no two rows; give some pair a weight above 0");
        let largest = exact.iter().copied().fold(0.0, f64::max);
        graph.values = exact.iter().map(|value| (value / largest) as f32).collect();
        let mass = graph.values.iter().copied().map(f64::from).sum();
        Ok(Self { graph, order: (0..rows as u32).collect(), mass, twins: Vec::new(), calibration: None })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.order.len()
    }

    /// The perplexity; `None` for supplied weights, as for the figures below.
    pub fn perplexity(&self) -> Option<f64> {
        self.calibration.as_ref().map(|calibration| calibration.perplexity)
    }

    /// The share of the true neighbours that the search found.
    pub fn recall(&self) -> Option<f64> {
        self.calibration.as_ref().map(|calibration| calibration.recall)
    }

    /// The standard deviation σ of each row's Gaussian, in the units of the distances. It is 0 where ties
    /// alone reach the perplexity, and infinite where a row has too few neighbours to reach it.
    pub fn bandwidths(&self) -> Option<Vec<f64>> {
        self.by_row(|scale| scale.bandwidth)
    }

    pub(crate) fn reaches(&self) -> Option<Vec<f64>> {
        self.by_row(|scale| scale.reach)
    }

    fn by_row(&self, figure: impl Fn(&RowScale) -> f32) -> Option<Vec<f64>> {
        let Calibration { scales, unit, .. } = self.calibration.as_ref()?;
        Some(inverse(&self.order).iter().map(|&at| f64::from(figure(&scales[at as usize])) * unit).collect())
    }

    /// The symmetric P as a square sparse matrix that sums to 1.
    pub fn joint(&self, runner: &mut Runner) -> Result<Matrix<'static>> {
        runner.run(Stage::Affinities, |job| {
            self.joint_graph(job)?.to_matrix(&self.order, 1.0 / self.rows() as f64)
        })
    }

    pub(crate) fn joint_graph(&self, job: &Job) -> Result<Graph> {
        self.map_joint_blocks(job, |_, block| block.clone()).map(Graph::joined)
    }

    /// Visits the blocks of the symmetric P, scaled so that a row sums to 1 on average.
    pub(crate) fn map_joint_blocks<T: Send>(
        &self,
        job: &Job,
        visit: impl Fn(usize, &Graph) -> T + Sync,
    ) -> Result<Vec<T>> {
        joint::map_blocks(&self.graph, (0.5 * self.rows() as f64 / self.mass) as f32, job, visit)
    }
}

/// A few equal rows give each other most of their affinity, so they belong at one place. More of them
/// than the perplexity do not: they spread into a patch whose size shows their number.
#[inline(always)]
fn earlier_twin(row: u32, ends: &[u32], distances: &[f32], perplexity: f64) -> Option<(u32, u32)> {
    let copies = distances.iter().map(|&distance| u32::from(distance == 0.0)).sum::<u32>();
    if copies == 0 || f64::from(copies) > perplexity {
        return None;
    }
    let first =
        ends.iter().zip(distances).filter(|(_, distance)| **distance == 0.0).map(|(&end, _)| end).min()?;
    (first < row).then_some((row, first))
}
