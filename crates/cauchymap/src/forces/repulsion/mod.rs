//! Repulsion between all pairs, at a cost that stays bounded however wide the map is.
//!
//! Each point j has a charge c_j, which is 1 except in conditional SNE. The potential at a point is
//! φ = Σ_j c_j w over the other points, and the force on it is −½∇φ.

mod bounds;
mod convolution;
mod islands;
mod mesh;
mod pairs;
mod split;
mod strategy;
#[cfg(test)]
mod tests;

use rayon::prelude::*;

use super::Kernel;
use crate::error::Result;
use crate::runner::Job;
use bounds::Bounds;
use mesh::Mesh;
use pairs::Tubes;
use split::{Part, Shell};
use strategy::Strategy;

/// Points and their charges; no charges stands for 1 each.
#[derive(Clone, Copy)]
pub(super) struct Sources<'a, const D: usize> {
    pub points: &'a [[f32; D]],
    pub charges: &'a [f32],
}

impl<const D: usize> Sources<'_, D> {
    #[inline(always)]
    fn charge(&self, at: usize) -> f32 {
        self.charges.get(at).copied().unwrap_or(1.0)
    }

    /// The charges from a point on.
    #[inline(always)]
    fn charges_from(&self, first: usize) -> &[f32] {
        self.charges.get(first..).unwrap_or_default()
    }

    fn charges_of(&self, members: &[u32]) -> Vec<f32> {
        members.iter().map_while(|&at| self.charges.get(at as usize).copied()).collect()
    }
}

/// The force and the potential at each point.
pub(super) struct Pushes<'a, const D: usize> {
    pub forces: &'a mut [[f32; D]],
    pub potentials: &'a mut [f32],
}

impl<const D: usize> Pushes<'_, D> {
    /// Adds what `work` finds for some of the points, times a sign.
    fn add_for(
        &mut self,
        members: &[u32],
        sign: f32,
        work: impl FnOnce(&mut Pushes<D>) -> Result<f64>,
    ) -> Result<f64> {
        let (mut forces, mut potentials) = (vec![[0.0; D]; members.len()], vec![0.0; members.len()]);
        let sum = work(&mut Pushes { forces: &mut forces, potentials: &mut potentials })?;
        for ((&at, part), potential) in members.iter().zip(forces).zip(potentials) {
            self.forces[at as usize].iter_mut().zip(part).for_each(|(force, part)| *force += sign * part);
            self.potentials[at as usize] += sign * potential;
        }
        Ok(f64::from(sign) * sum)
    }
}

pub(super) struct Repulsion {
    kernel: Kernel,
    mesh: Mesh,
    /// Whether the last evaluation took every pair by itself.
    pub was_exact: bool,
}

impl Repulsion {
    pub fn new(kernel: Kernel) -> Self {
        Self { kernel, mesh: Mesh::new(), was_exact: true }
    }

    /// Writes the pushes and returns the sum of the potentials, as accurately as a mesh would whose spacing is
    /// `finest` widths of the kernel.
    pub fn evaluate<const D: usize>(
        &mut self,
        sources: Sources<D>,
        finest: f32,
        pushes: &mut Pushes<D>,
        job: &Job,
    ) -> Result<f64> {
        pushes.forces.par_chunks_mut(1 << 15).for_each(|forces| forces.fill([0.0; D]));
        pushes.potentials.par_chunks_mut(1 << 15).for_each(|potentials| potentials.fill(0.0));
        let (bounds, whole) = (Bounds::of(job.level, sources.points), Part::new(self.kernel, f32::INFINITY));
        let strategy = strategy::choose(sources.points, &bounds, finest, whole);
        self.was_exact = matches!(strategy, Strategy::Pairs);
        let sum = self.add(strategy, sources, &bounds, (finest, whole), pushes, job)?;
        // No pair is further apart than the box's diagonal.
        let diagonal: f64 = bounds.sides().iter().map(|&side| f64::from(side).powi(2)).sum();
        let count = sources.points.len();
        Ok(sum.max((count * (count - 1)) as f64 * self.kernel.at(diagonal).0))
    }

    /// Adds the `outer` part of the kernel.
    fn add<const D: usize>(
        &mut self,
        strategy: Strategy,
        sources: Sources<D>,
        bounds: &Bounds<D>,
        (finest, outer): (f32, Part),
        pushes: &mut Pushes<D>,
        job: &Job,
    ) -> Result<f64> {
        let mut on_mesh = |spacing, reach| {
            let shell = Shell { inner: outer.ending_at(reach), outer };
            self.mesh.add(sources, bounds, spacing, shell, pushes, job)
        };
        match strategy {
            Strategy::Pairs if outer.reach.is_finite() => {
                pairs::add_within(&Tubes::new(sources, bounds, outer.reach), outer, pushes, job)
            }
            Strategy::Pairs => pairs::add_all(sources, outer, pushes, job),
            Strategy::Mesh { spacing } => on_mesh(spacing, 0.0),
            Strategy::MeshAndPairs { spacing, reach } => {
                let (far, tubes) =
                    rayon::join(|| on_mesh(spacing, reach), || Tubes::new(sources, bounds, reach));
                Ok(far? + pairs::add_within(&tubes, outer.ending_at(reach), pushes, job)?)
            }
            Strategy::MeshAndIslands { spacing, reach, parts } => {
                let (mut sum, inner) = (on_mesh(spacing, reach)?, outer.ending_at(reach));
                for (sign, members) in parts.iter().filter(|(_, members)| members.len() > 1) {
                    let points: Vec<[f32; D]> =
                        members.iter().map(|&at| sources.points[at as usize]).collect();
                    let part = Sources { points: &points, charges: &sources.charges_of(members) };
                    let bounds = Bounds::of(job.level, &points);
                    let strategy = strategy::choose(&points, &bounds, finest, inner);
                    sum += pushes.add_for(members, *sign, |own| {
                        self.add(strategy, part, &bounds, (finest, inner), own, job)
                    })?;
                }
                Ok(sum)
            }
        }
    }
}
