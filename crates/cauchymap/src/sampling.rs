//! Samples and their quantiles. Random numbers are a function of a seed and a position, so that no
//! result depends on which thread asks first.

/// 64 well-mixed bits (the SplitMix64 finaliser).
#[inline]
pub(crate) fn bits(seed: u64, position: u64) -> u64 {
    let mix = |mut z: u64| {
        z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    };
    mix(mix(seed).wrapping_add(position.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15)))
}

/// A value of mean 0 and variance 1, close to normal: the sum of four uniform values.
#[inline]
pub(crate) fn normal(seed: u64, position: usize) -> f32 {
    let bits = bits(seed, position as u64);
    let sum: u64 = (0..4).map(|part| (bits >> (16 * part)) & 0xffff).sum();
    (sum as f32 / 65535.0 - 2.0) * 3f32.sqrt()
}

/// Up to `count` distinct numbers below `total`, rising: one from each of as many equal stretches.
pub(crate) fn sample(total: usize, count: usize, seed: u64) -> Vec<u32> {
    let (total, count) = (total as u64, count.min(total) as u64);
    let edge = |stretch: u64| stretch * total / count;
    (0..count).map(|s| (edge(s) + bits(seed, s) % (edge(s + 1) - edge(s))) as u32).collect()
}

/// The value that a `share` of the values do not exceed; 0 if there are none. Reorders them.
pub(crate) fn quantile<T: Copy + PartialOrd + Default>(values: &mut [T], share: f64) -> T {
    if values.is_empty() {
        return T::default();
    }
    let rank = ((values.len() as f64 * share).ceil() as usize).clamp(1, values.len()) - 1;
    *values.select_nth_unstable_by(rank, |a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal)).1
}
