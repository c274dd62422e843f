//! Repulsion between all pairs, at a cost that stays bounded however wide the map is.

mod bounds;
mod convolution;
mod islands;
mod kernel;
mod mesh;
mod pairs;
mod strategy;
#[cfg(test)]
mod tests;

use rayon::prelude::*;

use crate::error::Result;
use crate::runner::Job;
use bounds::Bounds;
use kernel::Shell;
use mesh::Mesh;
use strategy::Strategy;

pub(super) struct Repulsion {
    mesh: Mesh,
}

impl Repulsion {
    pub fn new() -> Self {
        Self { mesh: Mesh::new() }
    }

    /// Writes Σ_j w² (y_i − y_j) and returns Z, as accurately as a mesh of spacing `finest` would.
    pub fn evaluate<const D: usize>(
        &mut self,
        points: &[[f32; D]],
        finest: f32,
        forces: &mut [[f32; D]],
        job: &Job,
    ) -> Result<f64> {
        forces.par_chunks_mut(1 << 15).for_each(|forces| forces.fill([0.0; D]));
        let bounds = Bounds::of(job.level, points);
        let sum = self.add(points, &bounds, finest, f32::INFINITY, forces, job)?;
        // No pair is further apart than the box's diagonal.
        let diagonal: f64 = bounds.sides().iter().map(|&side| f64::from(side).powi(2)).sum();
        Ok(sum.max((points.len() * (points.len() - 1)) as f64 / (1.0 + diagonal)))
    }

    /// Adds the part of the kernel that ends at `outer`.
    fn add<const D: usize>(
        &mut self,
        points: &[[f32; D]],
        bounds: &Bounds<D>,
        finest: f32,
        outer: f32,
        forces: &mut [[f32; D]],
        job: &Job,
    ) -> Result<f64> {
        self.follow(
            strategy::choose(points, bounds, finest, outer),
            points,
            bounds,
            (finest, outer),
            forces,
            job,
        )
    }

    fn follow<const D: usize>(
        &mut self,
        strategy: Strategy,
        points: &[[f32; D]],
        bounds: &Bounds<D>,
        (finest, outer): (f32, f32),
        forces: &mut [[f32; D]],
        job: &Job,
    ) -> Result<f64> {
        let mut on_mesh =
            |spacing, inner| self.mesh.add(points, bounds, spacing, Shell { inner, outer }, forces, job);
        match strategy {
            Strategy::Pairs if outer.is_finite() => pairs::add_within(points, bounds, outer, forces, job),
            Strategy::Pairs => pairs::add_all(points, forces, job),
            Strategy::Mesh { spacing } => on_mesh(spacing, 0.0),
            Strategy::MeshAndPairs { spacing, reach } => {
                Ok(on_mesh(spacing, reach)? + pairs::add_within(points, bounds, reach, forces, job)?)
            }
            Strategy::MeshAndIslands { spacing, reach, parts } => {
                let mut sum = on_mesh(spacing, reach)?;
                for (sign, members) in parts.iter().filter(|(_, members)| members.len() > 1) {
                    let part: Vec<[f32; D]> = members.iter().map(|&at| points[at as usize]).collect();
                    let mut own = vec![[0.0; D]; part.len()];
                    sum += f64::from(*sign)
                        * self.add(&part, &Bounds::of(job.level, &part), finest, reach, &mut own, job)?;
                    add_at(forces, members, &own, *sign);
                }
                Ok(sum)
            }
        }
    }
}

fn add_at<const D: usize>(forces: &mut [[f32; D]], places: &[u32], parts: &[[f32; D]], sign: f32) {
    for (&at, part) in places.iter().zip(parts) {
        forces[at as usize].iter_mut().zip(part).for_each(|(force, part)| *force += sign * part);
    }
}
