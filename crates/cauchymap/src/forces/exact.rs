//! The exact method: a dense P and all pairs, in any number of dimensions.

use rayon::prelude::*;

use super::divergence::self_information;
use super::{Forces, Kernel};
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
    kernel: Kernel,
}

impl Exact {
    /// Also returns Σ p ln p.
    pub fn new(affinities: &Affinities, kernel: Kernel, job: &Job) -> Result<(Self, f64)> {
        let rows = affinities.rows();
        let stride = rows.next_multiple_of(LANES);
        let blocks = affinities.map_joint_blocks(job, |_, block| {
            let mut dense = vec![0.0; block.rows() * stride];
            for (row, dense) in dense.chunks_mut(stride).enumerate() {
                let (ends, weights) = block.row(row);
                ends.iter().zip(weights).for_each(|(&end, &weight)| dense[end as usize] = weight);
            }
            (dense, self_information(job.level, &block.values))
        })?;
        let (blocks, sums): (_, Vec<f64>) = blocks.into_iter().unzip();
        Ok((Self { blocks, rows, kernel }, sums.iter().sum()))
    }

    /// No `charges` stands for 1 each.
    pub fn evaluate(&self, places: &[f32], charges: &[f32], forces: &mut Forces, job: &Job) -> Result<()> {
        let (dims, stride) = (places.len() / self.rows, self.rows.next_multiple_of(LANES));
        let mut axes = vec![0.0; dims * stride];
        places.iter().enumerate().for_each(|(at, &value)| axes[at % dims * stride + at / dims] = value);
        let mut charges = charges.to_vec();
        charges.resize(self.rows, 1.0);
        charges.resize(stride, 0.0);
        let tasks = (
            forces.attraction.par_chunks_mut(dims * ROWS_A_TASK),
            forces.repulsion.par_chunks_mut(dims * ROWS_A_TASK),
            forces.stiffness.par_chunks_mut(ROWS_A_TASK),
            forces.potentials.par_chunks_mut(ROWS_A_TASK),
        );
        tasks.into_par_iter().enumerate().with_max_len(1).try_for_each(|(task, (attraction, repulsion, stiffness, potentials))| {
            let (mut pulls, mut pushes) = (vec![0.0; stride], vec![0.0; stride]);
            dispatch!(job.level, simd => for local in 0..stiffness.len() {
                let row = task * ROWS_A_TASK + local;
                pushes.copy_from_slice(&charges);
                pushes[row] = 0.0;
                (stiffness[local], potentials[local]) = self.strengths(simd, row, &axes, &mut pulls, &mut pushes);
                for (at, axis) in axes.chunks(stride).enumerate() {
                    let mut sums = [f32x8::splat(simd, 0.0); 2];
                    let strengths = pulls.as_chunks::<LANES>().0.iter().zip(pushes.as_chunks::<LANES>().0);
                    for ((pull, push), other) in strengths.zip(axis.as_chunks::<LANES>().0) {
                        let gap = axis[row] - f32x8::from_slice(simd, other);
                        sums = [gap.mul_add(f32x8::from_slice(simd, pull), sums[0]), gap.mul_add(f32x8::from_slice(simd, push), sums[1])];
                    }
                    attraction[local * dims + at] = sums[0].reduce_sum();
                    repulsion[local * dims + at] = sums[1].reduce_sum();
                }
            });
            job.check()
        })?;
        forces.normaliser = forces.potentials.iter().copied().map(f64::from).sum();
        Ok(())
    }

    /// Writes how hard each point pulls on a row, and turns its charge in `pushes` into how hard it pushes.
    /// Returns the row's stiffness and potential.
    #[inline(always)]
    fn strengths<S: Simd>(
        &self,
        simd: S,
        row: usize,
        axes: &[f32],
        pulls: &mut [f32],
        pushes: &mut [f32],
    ) -> (f32, f32) {
        let stride = pulls.len();
        pulls.fill(0.0);
        for axis in axes.chunks(stride) {
            let own = axis[row];
            pulls.iter_mut().zip(axis).for_each(|(square, other)| *square += (own - other) * (own - other));
        }
        let affinities = self.blocks[row / BLOCK][row % BLOCK * stride..][..stride].as_chunks::<LANES>().0;
        let [mut stiffness, mut potential] = [f32x8::splat(simd, 0.0); 2];
        for ((pulls, pushes), p) in
            pulls.as_chunks_mut::<LANES>().0.iter_mut().zip(pushes.as_chunks_mut::<LANES>().0).zip(affinities)
        {
            let (w, strength) = self.kernel.at_lanes(simd, f32x8::from_slice(simd, pulls));
            let (pull, charged) =
                (strength * f32x8::from_slice(simd, p), w * f32x8::from_slice(simd, pushes));
            (stiffness, potential) = (stiffness + pull, potential + charged);
            pull.store_slice(pulls);
            (charged * strength).store_slice(pushes);
        }
        (stiffness.reduce_sum(), potential.reduce_sum())
    }
}
