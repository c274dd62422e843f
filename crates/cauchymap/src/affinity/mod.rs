//! How strongly each pair of rows attracts.

pub(crate) mod calibrate;
mod intrinsic;
pub(crate) mod joint;
mod mixture;

use rayon::prelude::*;

use crate::error::{Error, Result, ensure};
use crate::graph::{Graph, inverse};
use crate::matrix::Matrix;
use crate::neighbors::Neighbors;
use crate::options::Algorithm;
use crate::plan::{Plan, Scale, check_perplexity};
use crate::runner::{Job, Runner, Stage, pieces};
use calibrate::RowScale;
use joint::Mean;
use mixture::Mixture;

/// The affinities P of t-SNE.
///
/// Only the conditional p(j|i) is stored, in the memory that the distances had. The symmetric
/// p_ij = (p(j|i) + p(i|j))/2n is made from it a block at a time where it is needed.
#[derive(Debug, Clone)]
pub struct Affinities {
    /// Rows are numbered by their place in `order`.
    pub(crate) graph: Graph,
    pub(crate) order: Vec<u32>,
    /// How many edges at the end of each row belong to thinned perplexities.
    pub(crate) far_edges: usize,
    pub(crate) mean: Mean,
    /// The sum of the symmetric weights.
    pub(crate) mass: f64,
    /// Under the geometric mean, each row's sum of them, scaled to 1 on average.
    pub(crate) row_masses: Vec<f32>,
    /// Rows that are drawn at the place of an earlier, equal row: `(row, earlier)`.
    pub(crate) twins: Vec<(u32, u32)>,
    calibration: Option<Calibration>,
}

#[derive(Debug, Clone)]
struct Calibration {
    perplexities: Vec<Scale>,
    intrinsic: bool,
    scales: Vec<RowScale>,
    unit: f64,
    recall: f64,
}

impl Affinities {
    /// Gives each row's neighbours the weights that have the plan's perplexities.
    pub fn calibrate(neighbors: Neighbors, plan: &Plan, runner: &mut Runner) -> Result<Self> {
        let mut own =
            runner.run_part(Stage::Affinities, 0.0..0.2, |job| Self::conditional(neighbors, plan, job))?;
        if plan.intrinsic && plan.algorithm != Algorithm::Sne {
            let sums = |_, block: &Graph| {
                (0..block.rows()).map(|row| block.row(row).1.iter().sum()).collect::<Vec<f32>>()
            };
            let mutual = |job: &Job| joint::map_blocks(&own.graph, Mean::Geometric, 1.0, job, sums);
            let masses = runner.run_part(Stage::Affinities, 0.2..0.3, mutual)?.concat();
            (own.mean, own.mass) = (Mean::Geometric, masses.iter().copied().map(f64::from).sum());
            ensure!(
                own.mass > 0.0,
                "no two rows list each other as neighbours, so nothing attracts in intrinsic t-SNE; list more neighbours"
            );
            own.row_masses = masses.iter().map(|mass| mass * (plan.rows as f64 / own.mass) as f32).collect();
        }
        Ok(own)
    }

    /// The conditional affinities, under the arithmetic mean.
    pub(crate) fn conditional(mut neighbors: Neighbors, plan: &Plan, job: &Job) -> Result<Self> {
        plan.check_rows(neighbors.rows())?;
        let unsuited = || {
            Error::Data(
                "the plan has other perplexities than these neighbours were found for; search again".into(),
            )
        };
        let perplexity = plan.perplexity.ok_or_else(unsuited)?;
        for scale in plan.scales.iter().filter(|scale| scale.groups == 1) {
            check_perplexity(scale.perplexity, plan.rows, neighbors.count())?;
        }
        let (recall, far_edges) = (neighbors.recall(), plan.far_edges());
        if far_edges > 0 {
            let parts = [Some(&neighbors.graph)]
                .into_iter()
                .chain(plan.far_scales().map(|scale| neighbors.far(scale)));
            neighbors.graph = Graph::side_by_side(&parts.collect::<Option<Vec<_>>>().ok_or_else(unsuited)?);
        }
        let Neighbors { mut graph, order, unit, from_features, .. } = neighbors;
        let mut scales = vec![RowScale::default(); graph.rows()];
        let tasks = graph.tasks();
        let of_task = pieces(&mut scales, tasks.iter().map(|rows| rows.len()));
        job.expect(graph.rows());
        let twins =
            graph.blocks(tasks).into_par_iter().zip(of_task).with_max_len(1).map(|(mut block, scales)| {
                let (mut mixture, mut twins) = (Mixture::new(plan, job.level), Vec::new());
                for (row, scale) in block.rows.clone().zip(&mut *scales) {
                    let (ends, distances) = block.row(row);
                    let near = &distances[..ends.len() - far_edges];
                    twins.extend(earlier_twin(row as u32, ends, near, perplexity).filter(|_| from_features));
                    *scale = mixture.apply(ends, distances);
                }
                job.tick(scales.len()).map(|()| twins)
            });
        let twins = twins.collect::<Result<Vec<_>>>()?.concat();
        let mass = graph.offsets.array_windows().filter(|[start, end]| start < end).count() as f64;
        let calibration = Calibration {
            perplexities: plan.scales.clone(),
            intrinsic: plan.intrinsic,
            scales,
            unit,
            recall,
        };
        Ok(Self { far_edges, twins, calibration: Some(calibration), ..Self::of_graph(graph, order, mass) })
    }

    fn of_graph(graph: Graph, order: Vec<u32>, mass: f64) -> Self {
        Self {
            graph,
            order,
            far_edges: 0,
            mean: Mean::Arithmetic,
            mass,
            row_masses: Vec::new(),
            twins: Vec::new(),
            calibration: None,
        }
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
        Ok(Self::of_graph(graph, (0..rows as u32).collect(), mass))
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.order.len()
    }

    /// The smallest perplexity; `None` for supplied weights, as for the figures below.
    pub fn perplexity(&self) -> Option<f64> {
        self.perplexities().first().map(|scale| scale.perplexity)
    }

    pub(crate) fn perplexities(&self) -> &[Scale] {
        self.calibration.as_ref().map_or(&[], |calibration| &calibration.perplexities)
    }

    pub(crate) fn scales(&self) -> &[RowScale] {
        self.calibration.as_ref().map_or(&[], |calibration| &calibration.scales)
    }

    pub(crate) fn is_intrinsic(&self) -> bool {
        self.calibration.as_ref().is_some_and(|calibration| calibration.intrinsic)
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

    /// The intrinsic dimension around each row, if the affinities are intrinsic. It is NaN where a row's
    /// neighbours, but for copies of it, are equally far.
    pub fn intrinsic_dimensions(&self) -> Option<Vec<f64>> {
        let of_row = |&at: &u32| f64::from(self.scales()[at as usize].dimension);
        self.is_intrinsic().then(|| inverse(&self.order).iter().map(of_row).collect())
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
        joint::map_blocks(&self.graph, self.mean, (self.rows() as f64 / self.mass) as f32, job, visit)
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
