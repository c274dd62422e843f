//! A bound on the rows that little holds. In intrinsic t-SNE a row with no mutual neighbour is only repelled,
//! and would drift off until the rest of the map was a dot.

use rayon::prelude::*;

const ROWS_A_TASK: usize = 4096;
/// A row is loose with less than this share of the mean affinity.
const LOOSE: f32 = 0.5;
/// How far loose rows may go, beside the farthest of the others.
const ROOM: f32 = 1.25;

pub(super) struct Fence {
    is_loose: Vec<bool>,
    /// How many rows are not loose.
    held: usize,
}

impl Fence {
    /// A fence, if some rows are loose by these sums of affinity, which are 1 on average.
    pub fn new(masses: &[f32]) -> Option<Self> {
        let is_loose: Vec<bool> = masses.iter().map(|&mass| mass < LOOSE).collect();
        let held = is_loose.iter().filter(|&&is_loose| !is_loose).count();
        (held < masses.len()).then_some(Self { is_loose, held })
    }

    pub fn hold(&self, places: &mut [f32], velocities: &mut [f32]) {
        let dims = places.len() / self.is_loose.len();
        let (chunk, flags) = (ROWS_A_TASK * dims, self.is_loose.par_chunks(ROWS_A_TASK));
        let tasks = places.par_chunks(chunk).zip(flags.clone());
        let sums = |(places, is_loose)| -> Vec<f64> {
            (0..dims).map(|axis| held(places, is_loose).map(|place| f64::from(place[axis])).sum()).collect()
        };
        let sums: Vec<Vec<f64>> = tasks.clone().map(sums).collect();
        let mean = |axis: usize| sums.iter().map(|sums| sums[axis]).sum::<f64>() / self.held as f64;
        let centre: Vec<f32> = (0..dims).map(|axis| mean(axis) as f32).collect();
        let square = |place: &[f32]| place.iter().zip(&centre).map(|(a, b)| (a - b) * (a - b)).sum::<f32>();
        let farthest = tasks.map(|(places, is_loose)| held(places, is_loose).map(square).fold(0.0, f32::max));
        // The kernel's own width is allowed too, in case the others lie at one place.
        let radius = ROOM * farthest.reduce(|| 1.0, f32::max).sqrt();
        let tasks = (places.par_chunks_mut(chunk), velocities.par_chunks_mut(chunk), flags);
        tasks.into_par_iter().for_each(|(places, velocities, is_loose)| {
            let rows = places.chunks_exact_mut(dims).zip(velocities.chunks_exact_mut(dims)).zip(is_loose);
            for ((place, velocity), _) in rows.filter(|row| *row.1) {
                let shrink = radius / square(place).sqrt();
                if shrink < 1.0 {
                    place
                        .iter_mut()
                        .zip(&centre)
                        .for_each(|(at, centre)| *at = centre + (*at - centre) * shrink);
                    velocity.fill(0.0);
                }
            }
        });
    }
}

/// The places of the rows that are not loose.
fn held<'a>(places: &'a [f32], is_loose: &'a [bool]) -> impl Iterator<Item = &'a [f32]> {
    places.chunks_exact(places.len() / is_loose.len()).zip(is_loose).filter(|row| !row.1).map(|row| row.0)
}
