//! The forces of t-SNE on a map, with w = 1/(1 + e²) and P scaled so that a row sums to about 1.

mod attraction;
mod exact;
mod repulsion;
#[cfg(test)]
mod tests;

use rayon::prelude::*;

use crate::affinity::Affinities;
use crate::error::Result;
use crate::graph::Graph;
use crate::memory::zeroed;
use crate::options::Method;
use crate::plan::Plan;
use crate::runner::Job;
use crate::simd::*;
use attraction::Attraction;
use exact::Exact;
use repulsion::Repulsion;

/// The spacing of the mesh in map units, where the kernel is about 1 wide: for most steps, for the last
/// ones, and for the KL.
const ROUGH_SPACING: f32 = 0.8;
const FINE_SPACING: f32 = 0.5;
const REPORT_SPACING: f32 = 0.35;

/// Evaluates the body with `$dims` a constant, for a map of 1, 2 or 3 dimensions.
macro_rules! for_dims {
    ($value:expr, $dims:ident => $body:expr) => {
        match $value {
            1 => {
                const $dims: usize = 1;
                $body
            }
            2 => {
                const $dims: usize = 2;
                $body
            }
            _ => {
                const $dims: usize = 3;
                $body
            }
        }
    };
}

/// How much care a step takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    /// One sample of the edges, the one with this number, and a coarse mesh.
    Rough(usize),
    /// All samples of the edges, and a finer mesh.
    Fine,
}

/// The forces at each point, row after row.
pub(crate) struct Forces {
    /// Σ_j p w (y_i − y_j).
    pub attraction: Vec<f32>,
    /// Σ_j p w.
    pub stiffness: Vec<f32>,
    /// Σ_j w² (y_i − y_j).
    pub repulsion: Vec<f32>,
    /// Z, the sum of w over all ordered pairs.
    pub normaliser: f64,
}

impl Forces {
    pub fn zeros(rows: usize, dims: usize) -> Self {
        Self {
            attraction: zeroed(rows * dims),
            stiffness: zeroed(rows),
            repulsion: zeroed(rows * dims),
            normaliser: 1.0,
        }
    }
}

enum Engine {
    Fast(Attraction, Box<Repulsion>),
    Exact(Exact),
}

/// Computes forces and the KL divergence for one set of affinities.
pub(crate) struct Field {
    engine: Engine,
    dims: usize,
    /// The plan's `angle`, as a factor on the spacing of the mesh.
    coarseness: f32,
    /// Σ p ln p, with P scaled as above.
    self_information: f64,
}

impl Field {
    pub fn new(affinities: &Affinities, plan: &Plan, job: &Job) -> Result<Self> {
        let (engine, self_information) = match plan.method {
            Method::Fast => {
                let (attraction, sum) =
                    Attraction::new(affinities, plan.schedule.classic.is_none(), plan.seed, job)?;
                (Engine::Fast(attraction, Box::new(Repulsion::new())), sum)
            }
            Method::Exact => {
                let (exact, sum) = Exact::new(affinities, job)?;
                (Engine::Exact(exact), sum)
            }
        };
        Ok(Self {
            engine,
            dims: plan.dims,
            coarseness: (plan.angle as f32 / 0.5).clamp(0.25, 1.25),
            self_information,
        })
    }

    pub fn evaluate(&mut self, places: &[f32], detail: Detail, forces: &mut Forces, job: &Job) -> Result<()> {
        let (attraction, repulsion) = match &mut self.engine {
            Engine::Exact(exact) => return exact.evaluate(places, forces, job),
            Engine::Fast(attraction, repulsion) => (attraction, repulsion),
        };
        let spacing = self.coarseness * if detail == Detail::Fine { FINE_SPACING } else { ROUGH_SPACING };
        for_dims!(self.dims, D => {
            let points = places.as_chunks::<D>().0;
            forces.normaliser = repulsion.evaluate(points, spacing, forces.repulsion.as_chunks_mut().0, job)?;
            attraction.evaluate(points, detail, forces.attraction.as_chunks_mut().0, &mut forces.stiffness, job)
        })
    }

    /// KL(P‖Q) = Σ p ln p + Σ p ln(1 + e²) + ln Z, over the whole of P.
    pub fn divergence(&self, affinities: &Affinities, places: &[f32], job: &Job) -> Result<f64> {
        let rows = affinities.rows();
        let mut forces = Forces::zeros(rows, self.dims);
        match &self.engine {
            Engine::Exact(exact) => exact.evaluate(places, &mut forces, job)?,
            Engine::Fast(..) => for_dims!(self.dims, D => {
                let into = forces.repulsion.as_chunks_mut::<D>().0;
                forces.normaliser = Repulsion::new().evaluate(places.as_chunks().0, REPORT_SPACING, into, job)?;
            }),
        }
        // The middle term is linear in P and symmetric in the pair, so the conditional form gives it.
        let graph = &affinities.graph;
        let stretch = |rows: std::ops::Range<usize>| {
            let sum = dispatch!(job.level, simd => match self.dims {
                2 => log_stretch(simd, graph, rows, places, 2),
                dims => log_stretch(simd, graph, rows, places, dims),
            });
            job.check().map(|()| sum)
        };
        let stretch: f64 =
            graph.tasks().into_par_iter().map(stretch).collect::<Result<Vec<_>>>()?.iter().sum();
        let rows = rows as f64;
        Ok((self.self_information / rows + stretch / affinities.mass + (forces.normaliser / rows).ln())
            .max(0.0))
    }
}

/// Σ p ln(1 + e²) over the edges of some rows.
#[inline(always)]
fn log_stretch<S: Simd>(
    simd: S,
    graph: &Graph,
    rows: std::ops::Range<usize>,
    places: &[f32],
    dims: usize,
) -> f64 {
    let (mut total, mut squares) = (0.0, Vec::new());
    for row in rows {
        let (ends, weights) = graph.row(row);
        let own = &places[row * dims..][..dims];
        squares.resize(ends.len(), 0.0);
        for (square, &end) in squares.iter_mut().zip(ends) {
            *square = own
                .iter()
                .zip(&places[end as usize * dims..][..dims])
                .fold(1.0, |sum, (a, b)| sum + (a - b) * (a - b));
        }
        total += weighted_logs(simd, weights, &squares);
    }
    total
}

/// Σ weight · ln value, where a value of 0 has a weight of 0.
#[inline(always)]
fn weighted_logs<S: Simd>(simd: S, weights: &[f32], values: &[f32]) -> f64 {
    let mut total = 0.0;
    for (weights, values) in weights.chunks(1024).zip(values.chunks(1024)) {
        let mut sum = f32x8::splat(simd, 0.0);
        for (weights, values) in weights.chunks(LANES).zip(values.chunks(LANES)) {
            sum =
                ln(simd, load_or(simd, values, 1.0)).mul_add(load_or::<S, f32x8<S>>(simd, weights, 0.0), sum);
        }
        total += f64::from(sum.reduce_sum());
    }
    total
}

/// Σ p ln p over a block of P.
fn self_information(level: Level, block: &Graph) -> f64 {
    dispatch!(level, simd => weighted_logs(simd, &block.values, &block.values))
}
