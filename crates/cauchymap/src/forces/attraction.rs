//! Attraction along samples of the edges.

use rayon::prelude::*;

use super::divergence::self_information;
use super::edges::{Edges, SAMPLES, Sampler};
use super::{Detail, Kernel};
use crate::affinity::Affinities;
use crate::affinity::joint::BLOCK;
use crate::error::Result;
use crate::plan::Plan;
use crate::runner::Job;
use crate::simd::*;

pub(super) struct Attraction {
    edges: Edges,
    kernel: Kernel,
}

impl Attraction {
    /// Where the schedule takes the whole of P, there is one sample at the finest quantum that fits. Also
    /// returns Σ p ln p.
    pub fn new(affinities: &Affinities, plan: &Plan, job: &Job) -> Result<(Self, f64)> {
        let rows = affinities.rows();
        // The quantum follows the weight of a typical edge, which falls as the perplexity rises.
        let perplexity =
            affinities.perplexity().unwrap_or(affinities.graph.ends.len() as f64 / rows as f64 / 3.0);
        let sampled = plan.schedule.samples_edges(rows);
        let (samples, quantum) = if sampled { (SAMPLES, 0.9 / perplexity.max(30.0)) } else { (1, 0.0) };
        let sampler = Sampler::new(rows, samples, quantum as f32, plan.seed);
        let blocks = affinities.map_joint_blocks(job, |first, block| {
            (sampler.block(job.level, first, block), self_information(job.level, &block.values))
        })?;
        let (blocks, sums): (_, Vec<f64>) = blocks.into_iter().unzip();
        Ok((Self { edges: sampler.edges(blocks), kernel: Kernel::of(plan) }, sums.iter().sum()))
    }

    pub fn evaluate<const D: usize>(
        &self,
        points: &[[f32; D]],
        detail: Detail,
        pulls: &mut [[f32; D]],
        stiffness: &mut [f32],
        job: &Job,
    ) -> Result<()> {
        let samples = match detail {
            Detail::Rough(turn) => turn % self.edges.samples..turn % self.edges.samples + 1,
            Detail::Fine => 0..self.edges.samples,
        };
        let (ends, dof) = (self.edges.ends(points), self.kernel.dof);
        let tasks = (&self.edges.blocks, pulls.par_chunks_mut(BLOCK), stiffness.par_chunks_mut(BLOCK));
        tasks.into_par_iter().with_max_len(4).try_for_each(|(block, pulls, stiffness)| {
            let weight = block.quantum / samples.len() as f32 * dof;
            dispatch!(job.level, simd => for band in &block.bands {
                // An array's `map` is not inlined here, and would cost a call for each band.
                let mut own = [&points[0]; LANES];
                for (own, &row) in own.iter_mut().zip(&band.rows) {
                    *own = &points[row as usize];
                }
                let own = by_axis(simd, own);
                let (mut pull, mut total) = ([f32x8::splat(simd, 0.0); D], f32x8::splat(simd, 0.0));
                for sample in samples.clone() {
                    for edges in block.edges(band, sample) {
                        let (gaps, stretch) = separation(&own, ends.of(simd, edges), f32x8::splat(simd, dof));
                        let strength = ends.counts(simd, edges) / stretch;
                        total += strength;
                        for axis in 0..D {
                            pull[axis] = strength.mul_add(gaps[axis], pull[axis]);
                        }
                    }
                }
                let (pull, total) = (pull.map(|sum| (sum * weight).to_array()), (total * weight).to_array());
                for (lane, &row) in band.rows.iter().enumerate() {
                    pulls[row as usize % BLOCK] = std::array::from_fn(|axis| pull[axis][lane]);
                    stiffness[row as usize % BLOCK] = total[lane];
                }
            });
            job.check()
        })
    }
}
