//! den-SNE's forces: the gradient of −λ·Corr(input radii, map radii), with both radii as logarithms.
//!
//! Over a row's edges, with w = 1/(1 + e²), A = Σ w and B = Σ w e², the map radius is r = ln(B/A), and
//! ∂r/∂e² = w² (1/A + 1/B). So an edge acts as a spring of strength w² (u_i + u_j), with a tension u for each row.

use rayon::prelude::*;

use super::Forces;
use super::edges::{Edges, Sampler};
use crate::affinity::Affinities;
use crate::affinity::joint::{self, BLOCK, Mean};
use crate::error::Result;
use crate::graph::Graph;
use crate::runner::Job;
use crate::sampling::quantile;
use crate::simd::*;

/// The weight is in the units of the authors' program, whose 0.1 acts as this much more.
pub(super) const LAMBDA_PER_WEIGHT: f64 = 2.0;
/// Input radii count as no more than 1,000 times the median or less than a thousandth of it, so that
/// repeated and absurd rows cannot take over the correlation.
const WIDEST_LOG_RATIO: f64 = 13.8;
/// Added to each e², for points that lie on all their neighbours.
const LEAST_SQUARE: f32 = 1e-6;
/// Radii with less variance than this have no order to keep.
const LEAST_VARIANCE: f64 = 1e-8;

pub(super) struct Density {
    /// Every edge, with a count of 1.
    edges: Edges,
    input_radii: Vec<f64>,
    lambda: f64,
}

impl Density {
    pub fn new(affinities: &Affinities, weight: f64, job: &Job) -> Result<Self> {
        let sampler = Sampler::new(affinities.rows(), 1, 1.0, 0);
        let blocks = joint::map_blocks(&affinities.graph, Mean::Arithmetic, 1.0, job, |first, block| {
            sampler.block(job.level, first, &Graph { values: vec![1.0; block.ends.len()], ..block.clone() })
        })?;
        let logs: Vec<f64> = affinities.scales().iter().map(|scale| f64::from(scale.moment).ln()).collect();
        let median =
            quantile(&mut logs.iter().copied().filter(|log| log.is_finite()).collect::<Vec<_>>(), 0.5);
        let input_radii =
            logs.iter().map(|log| (log - median).clamp(-WIDEST_LOG_RATIO, WIDEST_LOG_RATIO)).collect();
        Ok(Self { edges: sampler.edges(blocks), input_radii, lambda: LAMBDA_PER_WEIGHT * weight })
    }

    /// Adds to the attraction and to the stiffness.
    pub fn add<const D: usize>(&self, points: &[[f32; D]], forces: &mut Forces, job: &Job) -> Result<()> {
        let tensions = self.tensions(&self.sums(points, job)?);
        let (ends, far_tensions) = (self.edges.ends(points), self.edges.ends(tensions.as_chunks::<1>().0));
        let pulls = forces.attraction.as_chunks_mut::<D>().0.par_chunks_mut(BLOCK);
        let tasks = (&self.edges.blocks, pulls, forces.stiffness.par_chunks_mut(BLOCK));
        tasks.into_par_iter().with_max_len(4).try_for_each(|(block, pulls, stiffness)| {
            dispatch!(job.level, simd => for band in &block.bands {
                let own = by_axis(simd, band.rows.map(|row| &points[row as usize]));
                let tension = f32x8::simd_from(simd, band.rows.map(|row| tensions[row as usize]));
                let (mut pull, mut total) = ([f32x8::splat(simd, 0.0); D], f32x8::splat(simd, 0.0));
                for edges in block.edges(band, 0) {
                    let (gaps, stretch) = separation(&own, ends.of(simd, edges), f32x8::splat(simd, 1.0));
                    let both = tension + far_tensions.of(simd, edges)[0];
                    let strength = ends.counts(simd, edges) * both / (stretch * stretch);
                    total += strength.abs();
                    for axis in 0..D {
                        pull[axis] = strength.mul_add(gaps[axis], pull[axis]);
                    }
                }
                for (lane, row) in band.distinct_rows().enumerate() {
                    pulls[row % BLOCK].iter_mut().zip(&pull).for_each(|(sum, part)| *sum += part[lane]);
                    stiffness[row % BLOCK] += total[lane];
                }
            });
            job.check()
        })
    }

    /// Each row's A and B.
    fn sums<const D: usize>(&self, points: &[[f32; D]], job: &Job) -> Result<Vec<[f32; 2]>> {
        let (ends, mut sums) = (self.edges.ends(points), vec![[0.0; 2]; points.len()]);
        (&self.edges.blocks, sums.par_chunks_mut(BLOCK)).into_par_iter().with_max_len(4).try_for_each(|(block, sums)| {
            dispatch!(job.level, simd => for band in &block.bands {
                let own = by_axis(simd, band.rows.map(|row| &points[row as usize]));
                let [mut a, mut b] = [f32x8::splat(simd, 0.0); 2];
                for edges in block.edges(band, 0) {
                    let square = separation(&own, ends.of(simd, edges), f32x8::splat(simd, LEAST_SQUARE)).1;
                    let w = ends.counts(simd, edges) / (square + 1.0);
                    (a, b) = (a + w, w.mul_add(square, b));
                }
                band.distinct_rows().enumerate().for_each(|(lane, row)| sums[row % BLOCK] = [a[lane], b[lane]]);
            });
            job.check()
        })?;
        Ok(sums)
    }

    /// u = −λ n/2 · ∂Corr/∂r · (1/A + 1/B), in the units of the forces: n/4 times the gradient. With both
    /// radii standardised, n·∂Corr/∂r is (input − Corr·map)/σ_map. Rows with no edge are left out.
    fn tensions(&self, sums: &[[f32; 2]]) -> Vec<f32> {
        let radii: Vec<f32> = sums.par_iter().with_min_len(4096).map(|[a, b]| (b / a).ln()).collect();
        let mut moments = [0.0; 6];
        for (&x, y) in self.input_radii.iter().zip(&radii).filter(|(_, y)| y.is_finite()) {
            let y = f64::from(*y);
            moments.iter_mut().zip([1.0, x, y, x * x, y * y, x * y]).for_each(|(sum, term)| *sum += term);
        }
        let share = moments[0] / sums.len() as f64;
        let [_, x, y, xx, yy, xy] = moments.map(|sum| sum / moments[0]);
        let (input_variance, variance) = (xx - x * x, yy - y * y);
        if !(input_variance > LEAST_VARIANCE && variance > LEAST_VARIANCE) {
            return vec![0.0; sums.len()];
        }
        let (slope, factor) =
            ((xy - x * y) / variance, -0.5 * self.lambda / share / (input_variance * variance).sqrt());
        let tension = |((input, &radius), [a, b]): ((&f64, &f32), &[f32; 2])| {
            let residual = input - x - slope * (f64::from(radius) - y);
            if radius.is_finite() { (factor * residual) as f32 * (1.0 / a + 1.0 / b) } else { 0.0 }
        };
        self.input_radii.par_iter().zip(&radii).zip(sums).with_min_len(4096).map(tension).collect()
    }
}
