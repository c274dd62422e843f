//! A row's intrinsic dimension, and its distances as they would be in two dimensions (Schubert and Gertz 2017).

use crate::simd::*;

/// Beyond this, differences among the distances are rounding.
const HIGHEST: f32 = 1e5;

#[derive(Default)]
pub(super) struct Estimator {
    logs: Vec<f32>,
    /// The bits of floats that are not negative, which sort as the floats do.
    rising: Vec<u32>,
}

impl Estimator {
    /// Replaces each distance d with (d/d_k)^(ID/4), whose square the Gaussian then takes, and returns the ID:
    /// m / Σ_t (ln d_t − mean_{s<t} ln d_s) over the m distances above 0 among the first `near`, in rising order.
    /// It is NaN where those are all equal, and then nothing is changed.
    pub fn straighten(&mut self, level: Level, distances: &mut [f32], near: usize) -> f32 {
        let farthest = distances.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        self.logs.resize(distances.len().next_multiple_of(LANES), 0.0);
        let groups = distances.chunks(LANES).zip(self.logs.as_chunks_mut::<LANES>().0);
        dispatch!(level, simd => for (some, logs) in groups {
            let ratios = load_or::<_, f32x8<_>>(simd, some, 0.0) / farthest;
            ln(simd, ratios.max(f32::MIN_POSITIVE)).store_slice(logs);
        });
        self.rising.clear();
        let positive = self.logs.iter().zip(&distances[..near]).filter(|(_, distance)| **distance > 0.0);
        self.rising.extend(positive.map(|(log, _)| log.abs().to_bits()));
        self.rising.sort_unstable();
        let (mut earlier, mut excess) = (0.0, 0.0);
        for (count, &bits) in self.rising.iter().rev().enumerate() {
            let log = -f64::from(f32::from_bits(bits));
            excess += if count == 0 { 0.0 } else { log - earlier / count as f64 };
            earlier += log;
        }
        let dimension = (self.rising.len() as f64 / excess) as f32;
        if !(dimension > 0.0 && dimension < HIGHEST) {
            return f32::NAN;
        }
        dispatch!(level, simd => for logs in self.logs.as_chunks_mut::<LANES>().0 {
            exp(simd, f32x8::from_slice(simd, logs) * (0.25 * dimension)).store_slice(logs);
        });
        distances.iter_mut().zip(&self.logs).filter(|(d, _)| **d > 0.0).for_each(|(d, power)| *d = *power);
        dimension
    }
}
