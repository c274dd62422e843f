//! The terms of the KL divergence that are sums over edges: Σ p ln p, and Σ −p ln w.

use std::ops::Range;

use rayon::prelude::*;

use super::Kernel;
use crate::affinity::Affinities;
use crate::affinity::joint::Mean;
use crate::error::Result;
use crate::graph::Graph;
use crate::runner::Job;
use crate::simd::*;

/// Σ p ln p.
pub(super) fn self_information(level: Level, weights: &[f32]) -> f64 {
    let mut total = 0.0;
    dispatch!(level, simd => for weights in weights.chunks(1024) {
        let mut sum = f32x8::splat(simd, 0.0);
        for weights in weights.chunks(LANES) {
            let weights: f32x8<_> = load_or(simd, weights, 0.0);
            sum = ln(simd, weights).mul_add(weights, sum);
        }
        total += f64::from(sum.reduce_sum());
    });
    total
}

/// Each row's mass m, which is 1 on average, and Σ p ln(p/m) over the conditional P in the same scale.
pub(super) fn conditional_information(affinities: &Affinities, job: &Job) -> Result<(Vec<f32>, f64)> {
    let (graph, scale) = (&affinities.graph, affinities.rows() as f64 / affinities.mass);
    let of_row = |(edges, merged): &mut (Vec<(u32, f32)>, Vec<f32>), row: usize| {
        let (ends, mut weights) = graph.row(row);
        if affinities.far_edges > 0 {
            // A far edge may repeat a near one.
            edges.splice(.., ends.iter().copied().zip(weights.iter().copied()));
            edges.sort_unstable_by_key(|edge| edge.0);
            merged.splice(.., edges.chunk_by(|a, b| a.0 == b.0).map(|same| same.iter().map(|e| e.1).sum()));
            weights = merged;
        }
        let mass = f64::from(weights.iter().sum::<f32>());
        let information = self_information(job.level, weights) - mass * mass.max(f64::MIN_POSITIVE).ln();
        job.check().map(|()| ((mass * scale) as f32, information * scale))
    };
    let (masses, sums): (_, Vec<f64>) =
        (0..graph.rows()).into_par_iter().map_init(Default::default, of_row).collect::<Result<_>>()?;
    Ok((masses, sums.iter().sum()))
}

/// Σ −p ln w over a P that sums to 1, from one row in every `stride`.
pub(super) fn surprise(
    affinities: &Affinities,
    kernel: Kernel,
    places: &[f32],
    stride: usize,
    job: &Job,
) -> Result<f64> {
    let (graph, dims) = (&affinities.graph, places.len() / affinities.rows());
    let over = |graph: &Graph, rows: Range<usize>, first: usize| {
        let rows = (rows.start.next_multiple_of(stride)..rows.end).step_by(stride);
        dispatch!(job.level, simd => match dims {
            2 => surprise_of(simd, kernel, graph, (rows, first), places, 2),
            _ => surprise_of(simd, kernel, graph, (rows, first), places, dims),
        })
    };
    let sums: Vec<[f64; 2]> = match affinities.mean {
        Mean::Geometric => {
            affinities.map_joint_blocks(job, |first, block| over(block, 0..block.rows(), first))?
        }
        // The sum is linear in P and symmetric in the pair, so the conditional form gives it.
        Mean::Arithmetic => graph
            .tasks()
            .into_par_iter()
            .map(|rows| job.check().map(|()| over(graph, rows, 0)))
            .collect::<Result<_>>()?,
    };
    let [total, weight] = [0, 1].map(|at| sums.iter().map(|sums| sums[at]).sum::<f64>());
    Ok(total / weight.max(f64::MIN_POSITIVE))
}

/// The sum and the weight over some rows of a graph whose row 0 is point `first`.
#[inline(always)]
fn surprise_of<S: Simd>(
    simd: S,
    kernel: Kernel,
    graph: &Graph,
    (rows, first): (impl Iterator<Item = usize>, usize),
    places: &[f32],
    dims: usize,
) -> [f64; 2] {
    let (mut totals, mut squares) = ([0.0; 2], Vec::new());
    for row in rows {
        let (ends, weights) = graph.row(row);
        let own = &places[(first + row) * dims..][..dims];
        squares.resize(ends.len(), 0.0);
        for (square, &end) in squares.iter_mut().zip(ends) {
            let other = &places[end as usize * dims..][..dims];
            *square = own.iter().zip(other).fold(0.0, |sum, (a, b)| sum + (a - b) * (a - b));
        }
        let [mut sum, mut weight] = [f32x8::splat(simd, 0.0); 2];
        for (weights, squares) in weights.chunks(LANES).zip(squares.chunks(LANES)) {
            let weights: f32x8<S> = load_or(simd, weights, 0.0);
            sum = kernel.surprise(simd, load_or(simd, squares, 0.0)).mul_add(weights, sum);
            weight += weights;
        }
        totals = [totals[0] + f64::from(sum.reduce_sum()), totals[1] + f64::from(weight.reduce_sum())];
    }
    totals
}
