//! The forces on a map, with P scaled so that a row sums to about 1. The gradient of the cost is
//! 4 (attraction/n − repulsion/Z) for every [`Kernel`].

mod attraction;
mod density;
mod divergence;
mod edges;
mod exact;
mod kernel;
mod repulsion;
#[cfg(test)]
mod tests;

use std::mem::take;

use rayon::prelude::*;

pub(crate) use kernel::Kernel;

use crate::affinity::Affinities;
use crate::error::Result;
use crate::memory::zeroed;
use crate::options::{Algorithm, Method};
use crate::plan::Plan;
use crate::runner::Job;
use attraction::Attraction;
use density::Density;
use exact::Exact;
use repulsion::{Pushes, Repulsion, Sources};

/// The least sum of w that is divided by. Gaussians vanish in single precision a little below it.
const LEAST_NORMALISER: f32 = 1e-24;
const ROWS_A_TASK: usize = 4096;
/// The least potential that a mesh resolves: outright, beside a point's own, and as a share of the mean one.
const MESH_RESOLUTION: (f32, f64) = (0.02, 1e-4);

/// The spacing of the mesh in widths of the kernel: for most steps, for the last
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
    /// Σ_j p·strength·(y_i − y_j).
    pub attraction: Vec<f32>,
    /// Σ_j p·strength.
    pub stiffness: Vec<f32>,
    /// Σ_j w·strength·(y_i − y_j).
    pub repulsion: Vec<f32>,
    /// Z_i = Σ_j w.
    potentials: Vec<f32>,
    /// Z, the sum of w over all ordered pairs.
    pub normaliser: f64,
    /// ln(Z/n); in conditional SNE, the mean of the rows' ln Z_i.
    log_normaliser: f64,
}

impl Forces {
    pub fn zeros(rows: usize, dims: usize) -> Self {
        Self {
            attraction: zeroed(rows * dims),
            stiffness: zeroed(rows),
            repulsion: zeroed(rows * dims),
            potentials: zeroed(rows),
            normaliser: 1.0,
            log_normaliser: 0.0,
        }
    }

    /// `masses` are those of conditional SNE, and no potential counts as less than `least`.
    fn take_log_normaliser(&mut self, masses: Option<&[f32]>, least: f32) {
        let rows = self.potentials.len() as f64;
        let term = |(z, mass): (&f32, &f32)| f64::from(mass * z.max(least).ln());
        let part = |(potentials, masses): (&[f32], &[f32])| potentials.iter().zip(masses).map(term).sum();
        self.log_normaliser = match masses {
            Some(masses) => {
                let parts =
                    self.potentials.par_chunks(ROWS_A_TASK).zip(masses.par_chunks(ROWS_A_TASK)).map(part);
                parts.collect::<Vec<f64>>().iter().sum::<f64>() / rows
            }
            None => (self.normaliser / rows).ln(),
        };
    }
}

enum Engine {
    Fast(Attraction),
    Exact(Exact),
}

impl Engine {
    /// Writes the repulsion of these charges, and returns the least potential that it resolves. The exact
    /// method writes the attraction too.
    fn repel(
        &self,
        repulsion: &mut Repulsion,
        (places, charges): (&[f32], &[f32]),
        spacing: f32,
        forces: &mut Forces,
        job: &Job,
    ) -> Result<f32> {
        let rows = forces.potentials.len();
        match self {
            Self::Exact(exact) => exact.evaluate(places, charges, forces, job)?,
            Self::Fast(_) => for_dims!(places.len() / rows, D => {
                let sources = Sources::<D> { points: places.as_chunks().0, charges };
                let pushes = &mut Pushes { forces: forces.repulsion.as_chunks_mut().0, potentials: &mut forces.potentials };
                forces.normaliser = repulsion.evaluate(sources, spacing, pushes, job)?;
            }),
        }
        forces.normaliser = forces.normaliser.max(LEAST_NORMALISER.into());
        let on_mesh = MESH_RESOLUTION.0.max((MESH_RESOLUTION.1 * forces.normaliser / rows as f64) as f32);
        Ok(if repulsion.was_exact { LEAST_NORMALISER } else { on_mesh })
    }

    /// Writes the repulsion of a step and its normaliser. `masses` are those of conditional SNE.
    fn push_apart(
        &self,
        repulsion: &mut Repulsion,
        (places, masses): (&[f32], Option<&[f32]>),
        spacing: f32,
        forces: &mut Forces,
        job: &Job,
    ) -> Result<()> {
        let least = self.repel(repulsion, (places, &[]), spacing, forces, job)?;
        forces.take_log_normaliser(masses, least);
        let Some(masses) = masses else { return Ok(()) };
        // With q(j|i) = w/Z_i, a point is pushed by its own normaliser, and by every other point's as if
        // that point had a charge of 1/Z_j. The mean of the two takes the place of n/Z times the repulsion.
        let rows = (&forces.potentials, masses).into_par_iter().with_min_len(ROWS_A_TASK);
        let charges: Vec<f32> = rows.map(|(z, mass)| mass / z.max(least)).collect();
        let (by_own, dims) = (forces.repulsion.clone(), places.len() / masses.len());
        self.repel(repulsion, (places, &charges), spacing, forces, job)?;
        let rows = (forces.repulsion.par_chunks_mut(dims), by_own.par_chunks(dims), &charges);
        rows.into_par_iter().with_min_len(ROWS_A_TASK).for_each(|(pushes, own, charge)| {
            pushes.iter_mut().zip(own).for_each(|(push, own)| *push = 0.5 * (*push + charge * own))
        });
        forces.normaliser = masses.len() as f64;
        Ok(())
    }
}

/// Computes forces and the KL divergence for one set of affinities.
pub(crate) struct Field {
    engine: Engine,
    repulsion: Repulsion,
    pub kernel: Kernel,
    density: Option<Density>,
    /// In conditional SNE, the sum of each row's own affinities.
    masses: Option<Vec<f32>>,
    dims: usize,
    /// The plan's `angle`, as a factor on the spacing of the mesh.
    coarseness: f32,
    /// Σ p ln p over the rows' number, with P scaled as above.
    self_information: f64,
}

impl Field {
    pub fn new(affinities: &Affinities, plan: &Plan, job: &Job) -> Result<Self> {
        let kernel = Kernel::of(plan);
        let (engine, joint_information) = match plan.method {
            Method::Fast => {
                Attraction::new(affinities, plan, job).map(|(it, sum)| (Engine::Fast(it), sum))?
            }
            Method::Exact => Exact::new(affinities, kernel, job).map(|(it, sum)| (Engine::Exact(it), sum))?,
        };
        let conditional = (plan.algorithm == Algorithm::Sne)
            .then(|| divergence::conditional_information(affinities, job))
            .transpose()?;
        let (masses, conditional_information) = conditional.unzip();
        let weight = plan.density_weight;
        Ok(Self {
            engine,
            repulsion: Repulsion::new(kernel),
            kernel,
            density: (weight > 0.0).then(|| Density::new(affinities, weight, job)).transpose()?,
            masses,
            dims: plan.dims,
            // From a quarter at angle 0, through 1 at the usual 0.5, to 1.25.
            coarseness: (0.25 + 1.5 * plan.angle).min(0.75 + 0.5 * plan.angle) as f32,
            self_information: conditional_information.unwrap_or(joint_information) / affinities.rows() as f64,
        })
    }

    pub fn evaluate(&mut self, places: &[f32], detail: Detail, forces: &mut Forces, job: &Job) -> Result<()> {
        let spacing = self.coarseness * if detail == Detail::Fine { FINE_SPACING } else { ROUGH_SPACING };
        let (engine, sources) = (&self.engine, (places, self.masses.as_deref()));
        let mut push =
            |forces: &mut Forces| engine.push_apart(&mut self.repulsion, sources, spacing, forces, job);
        let Engine::Fast(attraction) = engine else { return push(forces) };
        // The repulsion is a chain of short passes. The attraction runs beside it and fills the waits between them.
        let (mut pulls, mut stiffness) = (take(&mut forces.attraction), take(&mut forces.stiffness));
        let pull = || {
            for_dims!(self.dims, D => {
                attraction.evaluate::<D>(places.as_chunks().0, detail, pulls.as_chunks_mut().0, &mut stiffness, job)
            })
        };
        let (pushed, pulled) = rayon::join(|| push(forces), pull);
        (forces.attraction, forces.stiffness) = (pulls, stiffness);
        pushed.and(pulled)
    }

    /// Adds den-SNE's forces, if the plan has them.
    pub fn add_density(&self, places: &[f32], forces: &mut Forces, job: &Job) -> Result<()> {
        let Some(density) = &self.density else { return Ok(()) };
        for_dims!(self.dims, D => density.add::<D>(places.as_chunks().0, forces, job))
    }

    /// KL(P‖Q) = Σ p ln p − Σ p ln w + ln Z, over the whole of P. In conditional SNE, the mean of the rows' own.
    pub fn divergence(&self, affinities: &Affinities, places: &[f32], job: &Job) -> Result<f64> {
        let (repulsion, mut forces) =
            (&mut Repulsion::new(self.kernel), Forces::zeros(affinities.rows(), self.dims));
        let least = self.engine.repel(repulsion, (places, &[]), REPORT_SPACING, &mut forces, job)?;
        let surprise = divergence::surprise(affinities, self.kernel, places, 1, job)?;
        forces.take_log_normaliser(self.masses.as_deref(), least);
        Ok((self.self_information + surprise + forces.log_normaliser).max(0.0))
    }

    /// The divergence, from the normaliser of some forces and the edges of about 2,000 rows.
    pub fn estimate(
        &self,
        affinities: &Affinities,
        places: &[f32],
        forces: &Forces,
        job: &Job,
    ) -> Result<f64> {
        let surprise =
            divergence::surprise(affinities, self.kernel, places, (affinities.rows() / 2000).max(1), job)?;
        Ok((self.self_information + surprise + forces.log_normaliser).max(0.0))
    }
}
