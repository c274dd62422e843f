//! The exact method: a dense P and all pairs, in any number of dimensions.

use rayon::prelude::*;

use super::{Forces, self_information};
use crate::affinity::Affinities;
use crate::affinity::joint::BLOCK;
use crate::error::Result;
use crate::runner::Job;
use crate::simd::*;

const ROWS_A_TASK: usize = 16;

pub(super) struct Exact {
    /// The rows of P, padded to whole vectors, a block at a time.
    blocks: Vec<Vec<f32>>,
    rows: usize,
}

impl Exact {
    /// Also returns Σ p ln p.
    pub fn new(affinities: &Affinities, job: &Job) -> Result<(Self, f64)> {
        let rows = affinities.rows();
        let stride = rows.next_multiple_of(LANES);
        let blocks = affinities.map_joint_blocks(job, |_, block| {
            let mut dense = vec![0.0; block.rows() * stride];
            for (row, dense) in dense.chunks_mut(stride).enumerate() {
                let (ends, weights) = block.row(row);
                ends.iter().zip(weights).for_each(|(&end, &weight)| dense[end as usize] = weight);
            }
            (dense, self_information(job.level, block))
        })?;
        let (blocks, sums): (_, Vec<f64>) = blocks.into_iter().unzip();
        Ok((Self { blocks, rows }, sums.iter().sum()))
    }

    pub fn evaluate(&self, places: &[f32], forces: &mut Forces, job: &Job) -> Result<()> {
        let (dims, stride) = (places.len() / self.rows, self.rows.next_multiple_of(LANES));
        let mut axes = vec![0.0; dims * stride];
        places.iter().enumerate().for_each(|(at, &value)| axes[at % dims * stride + at / dims] = value);
        let tasks = (
            forces.attraction.par_chunks_mut(dims * ROWS_A_TASK),
            forces.repulsion.par_chunks_mut(dims * ROWS_A_TASK),
            forces.stiffness.par_chunks_mut(ROWS_A_TASK),
        );
        let sums = tasks.into_par_iter().enumerate().with_max_len(1).map(|(task, (attraction, repulsion, stiffness))| {
            let (mut kernel, mut normaliser) = (vec![0.0; stride], 0.0);
            dispatch!(job.level, simd => for (local, stiffness) in stiffness.iter_mut().enumerate() {
                let row = task * ROWS_A_TASK + local;
                let affinities = &self.blocks[row / BLOCK][row % BLOCK * stride..][..stride];
                kernel.fill(1.0);
                for axis in axes.chunks(stride) {
                    let own = axis[row];
                    kernel.iter_mut().zip(axis).for_each(|(sum, other)| *sum += (own - other) * (own - other));
                }
                kernel.iter_mut().for_each(|sum| *sum = 1.0 / *sum);
                kernel[self.rows..].fill(0.0);
                kernel[row] = 0.0;
                for (at, axis) in axes.chunks(stride).enumerate() {
                    let mut sums = [f32x8::splat(simd, 0.0); 4];
                    for ((w, p), other) in kernel.chunks_exact(LANES).zip(affinities.chunks_exact(LANES)).zip(axis.chunks_exact(LANES)) {
                        let (w, gap) = (f32x8::from_slice(simd, w), axis[row] - f32x8::from_slice(simd, other));
                        let pull = w * f32x8::from_slice(simd, p);
                        sums = [pull.mul_add(gap, sums[0]), (w * w).mul_add(gap, sums[1]), sums[2] + pull, sums[3] + w];
                    }
                    attraction[local * dims + at] = sums[0].reduce_sum();
                    repulsion[local * dims + at] = sums[1].reduce_sum();
                    if at == 0 {
                        *stiffness = sums[2].reduce_sum();
                        normaliser += f64::from(sums[3].reduce_sum());
                    }
                }
            });
            job.check().map(|()| normaliser)
        });
        forces.normaliser = sums.collect::<Result<Vec<f64>>>()?.iter().sum();
        Ok(())
    }
}
