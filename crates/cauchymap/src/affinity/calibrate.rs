//! One row's distances become p(j|i) ∝ exp(−β d²), with β set to reach the perplexity.

use crate::simd::*;

const ENTROPY_TOLERANCE: f32 = 1e-5;
const LOG_BETA_LIMIT: f32 = 60.0;

/// What calibration learns about a row, in the units of its distances.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct RowScale {
    /// The standard deviation of the Gaussian: 1/√(2β).
    pub bandwidth: f32,
    /// The mean distance to the neighbours, weighted by their affinity.
    pub reach: f32,
    /// The mean squared distance, weighted likewise.
    pub moment: f32,
    /// The intrinsic dimension, where the affinities are intrinsic.
    pub dimension: f32,
}

pub(crate) struct Calibrator {
    perplexity: f32,
    excess: Vec<f32>,
    weights: Vec<f32>,
    counts: Vec<f32>,
}

impl Calibrator {
    pub fn new(perplexity: f64) -> Self {
        Self { perplexity: perplexity as f32, excess: Vec::new(), weights: Vec::new(), counts: Vec::new() }
    }

    /// Replaces a row's distances with its affinities, which sum to 1. Each distance stands for as many rows as
    /// its count says; with no `counts`, for one.
    pub fn weigh(&mut self, level: Level, row: &mut [f32], counts: &[f32]) -> RowScale {
        self.counts.clear();
        self.counts.extend_from_slice(counts);
        self.counts.resize(row.len(), 1.0);
        self.counts.resize(row.len().next_multiple_of(LANES), 0.0);
        let total = if counts.is_empty() { row.len() as f32 } else { counts.iter().sum() };
        dispatch!(level, simd => self.apply(simd, row, total))
    }

    #[inline(always)]
    fn apply<S: Simd>(&mut self, simd: S, row: &mut [f32], count: f32) -> RowScale {
        if row.is_empty() {
            return RowScale::default();
        }
        let (nearest, tied, unit) = self.measure_excess(simd, row);
        let (bandwidth, total) = if tied as f32 >= self.perplexity {
            // Ties alone reach the perplexity, so they share everything.
            self.weights.iter_mut().zip(&*row).for_each(|(weight, &d)| *weight = f32::from(d == nearest));
            (0.0, tied as f32)
        } else if count <= self.perplexity {
            self.weights.copy_from_slice(&self.counts);
            (f32::INFINITY, count)
        } else {
            let (beta, total) = self.solve(simd);
            (unit / (2.0 * beta).sqrt(), total)
        };
        let [mut reach, mut moment] = [f32x8::splat(simd, 0.0); 2];
        for (distances, weights) in row.chunks(LANES).zip(self.weights.as_chunks_mut::<LANES>().0) {
            let affinities = f32x8::from_slice(simd, weights) * (1.0 / total);
            let distances: f32x8<S> = load_or(simd, distances, 0.0);
            (reach, moment) =
                (affinities.mul_add(distances, reach), (affinities * distances).mul_add(distances, moment));
            affinities.store_slice(weights);
        }
        row.copy_from_slice(&self.weights[..row.len()]);
        RowScale { bandwidth, reach: reach.reduce_sum(), moment: moment.reduce_sum(), dimension: f32::NAN }
    }

    /// Stores (d² − nearest²)/unit², with a unit that makes the typical one 1, so that scale cannot matter.
    /// Returns the nearest distance, how many have it, and the unit.
    #[inline(always)]
    fn measure_excess<S: Simd>(&mut self, simd: S, row: &[f32]) -> (f32, usize, f32) {
        let padded = row.len().next_multiple_of(LANES);
        self.weights.resize(padded, 0.0);
        self.excess.clear();
        self.excess.extend_from_slice(row);
        self.excess.resize(padded, f32::INFINITY);
        let zero = f32x8::splat(simd, 0.0);
        let mut least = f32x8::splat(simd, f32::INFINITY);
        for distances in self.excess.as_chunks::<LANES>().0 {
            least = least.min(f32x8::from_slice(simd, distances));
        }
        let nearest = least.reduce_min();
        // The mean of a float's bits is near the geometric mean, which one absurd distance cannot ruin.
        let (mut bits, mut further) = (zero, i32x8::splat(simd, 0));
        for distances in self.excess.as_chunks::<LANES>().0 {
            let gaps = f32x8::from_slice(simd, distances) - nearest;
            let counted = gaps.simd_gt(0.0) & gaps.simd_lt(f32::INFINITY);
            bits += counted.select(gaps.bitcast::<i32x8<S>>().to_float(), zero);
            further -= counted.to_vector();
        }
        let further = further.reduce_sum() as usize;
        let gap =
            f32::from_bits((bits.reduce_sum() / further.max(1) as f32) as u32).clamp(f32::MIN_POSITIVE, 1e37);
        let middle = 0.5 * gap + nearest;
        for distances in self.excess.as_chunks_mut::<LANES>().0 {
            let d = f32x8::from_slice(simd, distances);
            ((d - nearest) * (1.0 / gap) * (d.mul_add(0.5, 0.5 * nearest) * (1.0 / middle)))
                .store_slice(distances);
        }
        (nearest, row.len() - further, gap.sqrt() * middle.sqrt() * std::f32::consts::SQRT_2)
    }

    /// Newton's method on ln β inside a bracket. With x = β·excess, the entropy is ln Σe^−x + E[x] and its
    /// slope is −Var[x]. Leaves the weights e^−x, and returns β and their sum.
    #[inline(always)]
    fn solve<S: Simd>(&mut self, simd: S) -> (f32, f32) {
        let target = self.perplexity.ln();
        let (mut low, mut high, mut log_beta) = (-LOG_BETA_LIMIT, LOG_BETA_LIMIT, 1.3f32);
        let mut stride = 1.0;
        loop {
            let beta = log_beta.exp();
            let mut moments = [f32x8::splat(simd, 0.0); 3];
            let given = self.excess.as_chunks::<LANES>().0.iter().zip(self.counts.as_chunks::<LANES>().0);
            for ((excess, counts), weights) in given.zip(self.weights.as_chunks_mut::<LANES>().0) {
                let x = (f32x8::from_slice(simd, excess) * beta).min(100.0);
                let weight = exp(simd, -x) * f32x8::from_slice(simd, counts);
                weight.store_slice(weights);
                moments =
                    [moments[0] + weight, weight.mul_add(x, moments[1]), (weight * x).mul_add(x, moments[2])];
            }
            let total = moments[0].reduce_sum();
            let (mean, square) = (moments[1].reduce_sum() / total, moments[2].reduce_sum() / total);
            let error = total.ln() + mean - target;
            *(if error > 0.0 { &mut low } else { &mut high }) = log_beta;
            if error.abs() < ENTROPY_TOLERANCE || error.is_nan() || high - low < 2e-5 {
                return (beta, total);
            }
            let next = log_beta + (error / (square - mean * mean).max(1e-12)).clamp(-stride, stride);
            log_beta = if low < next && next < high && stride < 1e3 { next } else { 0.5 * (low + high) };
            stride *= 1.5;
        }
    }
}
