//! The smoothest eigenvectors of the affinity graph, by Chebyshev-filtered subspace iteration on
//! S = D^(−½) P D^(−½). Eight vectors are iterated together, one in each lane.

use faer::{Mat, Side};
use rayon::prelude::*;

use crate::affinity::Affinities;
use crate::error::Result;
use crate::graph::{Graph, inverse};
use crate::runner::Job;
use crate::sampling::normal;
use crate::simd::*;

const ROUNDS: usize = 8;
const HIGHEST_DEGREE: f64 = 20.0;
/// The most that a round may favour one direction over another, for single precision to keep both.
const AMPLIFICATION: f64 = 1e4;

type Block = Vec<[f32; LANES]>;

/// Up to `dims` coordinates for each row, in the caller's order.
pub(super) fn layout(affinities: &Affinities, dims: usize, job: &Job) -> Result<Vec<f32>> {
    let graph = affinities.joint_graph(job)?;
    let (rows, width) = (graph.rows(), LANES.min(graph.rows()));
    let root_degree = |row: usize| graph.row(row).1.iter().sum::<f32>().max(1e-6).sqrt();
    let roots: Vec<f32> = (0..rows).into_par_iter().map(root_degree).collect();
    let walk = Walk { graph: &graph, roots: &roots, job };
    let mut block: Block =
        (0..rows).map(|row| std::array::from_fn(|lane| normal(10, row * LANES + lane))).collect();
    job.expect(ROUNDS);
    for round in 0..=ROUNDS {
        // The known eigenvector √D comes first, so that the others are kept clear of it.
        let columns = Mat::from_fn(rows, width, |row, lane| {
            f64::from(if lane == 0 { roots[row] } else { block[row][lane] })
        });
        let full_basis = columns.qr().compute_thin_Q();
        let basis = full_basis.subcols(1, width - 1);
        block = lanes(basis);
        let image = walk.step(&block, &block, [1.0, 0.0, 0.0])?;
        let image = Mat::from_fn(rows, width - 1, |row, lane| f64::from(image[row][lane + 1]));
        let Ok(eigen) = (basis.transpose() * image).self_adjoint_eigen(Side::Lower) else { break };
        block = lanes((basis * eigen.U().reverse_cols()).as_ref());
        if round < ROUNDS {
            block = walk.filter(block, eigen.S()[0].clamp(-0.5, 0.9999))?;
            job.tick(1)?;
        }
    }
    let place = |at: u32| {
        block[at as usize].map(|value| value / roots[at as usize]).into_iter().take(width).skip(1).take(dims)
    };
    Ok(inverse(&affinities.order).into_iter().flat_map(place).collect())
}

/// Vectors as lanes 1 and up.
fn lanes(vectors: faer::MatRef<f64>) -> Block {
    let of_row = |row| {
        std::array::from_fn(|lane| {
            if (1..=vectors.ncols()).contains(&lane) { vectors[(row, lane - 1)] as f32 } else { 0.0 }
        })
    };
    (0..vectors.nrows()).into_par_iter().map(of_row).collect()
}

struct Walk<'a> {
    graph: &'a Graph,
    roots: &'a [f32],
    job: &'a Job,
}

impl Walk<'_> {
    /// Damps the eigenvalues from −1 to `unwanted` with a Chebyshev polynomial of S.
    fn filter(&self, block: Block, unwanted: f64) -> Result<Block> {
        let (stretch, shift) = (2.0 / (1.0 + unwanted), (1.0 - unwanted) / (1.0 + unwanted));
        let degree = (AMPLIFICATION.acosh() / (stretch + shift).acosh()).clamp(2.0, HIGHEST_DEGREE) as usize;
        let (stretch, shift) = (stretch as f32, shift as f32);
        let mut current = self.step(&block, &block, [stretch, shift, 0.0])?;
        let mut previous = block;
        for _ in 1..degree {
            let next = self.step(&current, &previous, [2.0 * stretch, 2.0 * shift, -1.0])?;
            previous = std::mem::replace(&mut current, next);
        }
        Ok(current)
    }

    /// a·S·current + b·current + c·previous.
    fn step(&self, current: &Block, previous: &Block, [a, b, c]: [f32; 3]) -> Result<Block> {
        let scaled: Block = current.par_iter().zip(self.roots).map(|(x, root)| x.map(|x| x / root)).collect();
        let mut next = vec![[0.0; LANES]; current.len()];
        next.par_chunks_mut(256).enumerate().try_for_each(|(task, next)| {
            dispatch!(self.job.level, simd => for (row, next) in (task * 256..).zip(next) {
                let (ends, weights) = self.graph.row(row);
                let (mut sum, mut other) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, 0.0));
                for (&end, &weight) in ends.iter().zip(weights) {
                    // Two sums in turn halve the wait for each addition.
                    (sum, other) = (other, f32x8::simd_from(simd, scaled[end as usize]).mul_add(weight, sum));
                }
                let own = f32x8::simd_from(simd, current[row]) * b + f32x8::simd_from(simd, previous[row]) * c;
                *next = (sum + other).mul_add(a / self.roots[row], own).into();
            });
            self.job.check()
        })?;
        Ok(next)
    }
}
