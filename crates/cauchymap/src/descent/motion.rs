//! How the points move under the forces.

use rayon::prelude::*;

use super::schedule::Settings;
use crate::forces::{Forces, Kernel};
use crate::memory::zeroed;
use crate::simd::*;

const ROWS_A_TASK: usize = 4096;
/// The longest move of a step in the fast schedule, in map units.
const FAST_SPEED: f32 = 5.0;
const LEAST_CURVATURE: f32 = 0.01;
/// Points are kept this share of a step ahead of the heavy ball. That damps quick vibrations, which the
/// turn-taking of the edge samples would otherwise pump until points are flung out, and spares slow drift.
const LEAD: f32 = 0.15;
/// In the classic schedule, only what keeps squares finite.
const CLASSIC_SPEED: f32 = 1e6;
/// Exaggeration can shrink a map without structure until single precision loses it. At this size the
/// forces are linear, so holding it here changes nothing else.
const SMALLEST_SPREAD: f32 = 1e-7;

pub(super) struct Motion {
    pub places: Vec<f32>,
    pub dims: usize,
    pub velocities: Vec<f32>,
    gains: Vec<f32>,
}

impl Motion {
    pub fn new(places: Vec<f32>, dims: usize) -> Self {
        Self { velocities: zeroed(places.len()), places, dims, gains: Vec::new() }
    }

    fn rows(&self) -> usize {
        self.places.len() / self.dims
    }

    /// A heavy ball, each point's step divided by the curvature that holds it. With s = n/(Z·exaggeration),
    /// the gradient is attraction − s·repulsion, and the curvature is about stiffness + s. A map that is
    /// sparse beside a light-tailed kernel has a huge s, and yet no row's share of the repulsion grows with it.
    pub fn preconditioned(&mut self, level: Level, kernel: Kernel, forces: &Forces, settings: Settings) {
        let (dims, Settings { momentum, rate, exaggeration, .. }) = (self.dims, settings);
        let s = (self.rows() as f64 / forces.normaliser) as f32 / exaggeration;
        let crowding = if kernel.dof > 1.0 { s.min(1.0) } else { s };

        let chunk = ROWS_A_TASK * dims;
        let moving = (self.places.par_chunks_mut(chunk), self.velocities.par_chunks_mut(chunk));
        let acting = (
            forces.attraction.par_chunks(chunk),
            forces.repulsion.par_chunks(chunk),
            forces.stiffness.par_chunks(ROWS_A_TASK),
        );
        moving.into_par_iter().zip(acting).for_each(|((places, velocities), (pulls, pushes, stiffness))| {
            // A constant number of dimensions lets the compiler use vectors.
            macro_rules! advance {
                ($dims:expr) => {{
                    let own = places.chunks_exact_mut($dims).zip(velocities.chunks_exact_mut($dims));
                    let acting = pulls.chunks_exact($dims).zip(pushes.chunks_exact($dims)).zip(stiffness);
                    for ((place, velocity), ((pull, push), stiffness)) in own.zip(acting) {
                        let (step, mut square) = (rate / (stiffness + crowding + LEAST_CURVATURE), 0.0);
                        for axis in 0..$dims {
                            place[axis] -= LEAD * velocity[axis];
                            velocity[axis] = momentum * velocity[axis] - step * (pull[axis] - s * push[axis]);
                            square += velocity[axis] * velocity[axis];
                        }
                        let limit = FAST_SPEED * FAST_SPEED;
                        let brake = FAST_SPEED / (if square > limit { square } else { limit }).sqrt();
                        for axis in 0..$dims {
                            velocity[axis] *= brake;
                            place[axis] += (1.0 + LEAD) * velocity[axis];
                        }
                    }
                }};
            }
            dispatch!(level, _ => match dims {
                2 => advance!(2),
                3 => advance!(3),
                _ => advance!(dims),
            });
        });
    }

    /// Forgets the velocities and the gains.
    pub fn rest(&mut self) {
        self.velocities.fill(0.0);
        self.gains.clear();
    }

    /// A step along the gradient 4/n (exaggeration·attraction − n/Z·repulsion). Returns its length.
    pub fn classic(&mut self, forces: &Forces, settings: Settings, adapts: bool) -> f64 {
        let pull = 4.0 * settings.exaggeration / self.rows() as f32;
        let push = (4.0 / forces.normaliser) as f32;
        self.gains.resize(self.places.len(), 1.0);
        let moving = (
            self.places.par_chunks_mut(ROWS_A_TASK),
            self.velocities.par_chunks_mut(ROWS_A_TASK),
            self.gains.par_chunks_mut(ROWS_A_TASK),
        );
        let acting = (forces.attraction.par_chunks(ROWS_A_TASK), forces.repulsion.par_chunks(ROWS_A_TASK));
        let squares =
            moving.into_par_iter().zip(acting).map(|((places, velocities, gains), (pulls, pushes))| {
                let mut square = 0.0;
                for at in 0..places.len() {
                    let gradient = pull * pulls[at] - push * pushes[at];
                    if adapts {
                        gains[at] = if velocities[at] * gradient < 0.0 {
                            gains[at] + 0.2
                        } else {
                            (gains[at] * 0.8).max(0.01)
                        };
                    }
                    let velocity = settings.momentum * velocities[at] - settings.rate * gains[at] * gradient;
                    velocities[at] = velocity.clamp(-CLASSIC_SPEED, CLASSIC_SPEED);
                    places[at] += velocities[at];
                    square += f64::from(gradient).powi(2);
                }
                square
            });
        squares.collect::<Vec<f64>>().iter().sum::<f64>().sqrt()
    }

    /// Keeps each axis of a shrinking map around the origin and above the smallest spread.
    pub fn keep_resolved(&mut self) {
        let (dims, rows) = (self.dims, self.rows());
        for axis in 0..dims {
            let all = || self.places[axis..].iter().step_by(dims);
            // On any map of ordinary size, the first few points show that nothing is needed.
            let first = self.places[axis];
            if all().any(|place| (place - first).abs() > SMALLEST_SPREAD.max(0.01 * first.abs())) {
                continue;
            }
            let mean = |values: &[f32]| {
                (values[axis..].iter().step_by(dims).copied().map(f64::from).sum::<f64>() / rows as f64)
                    as f32
            };
            let (centre, drift) = (mean(&self.places), mean(&self.velocities));
            let spread = all().map(|place| (place - centre).abs()).fold(0.0, f32::max);
            let growth = if spread.is_normal() { (SMALLEST_SPREAD / spread).max(1.0) } else { 1.0 };
            for (place, velocity) in
                self.places[axis..].iter_mut().zip(&mut self.velocities[axis..]).step_by(dims)
            {
                (*place, *velocity) = ((*place - centre) * growth, (*velocity - drift) * growth);
            }
        }
    }
}
