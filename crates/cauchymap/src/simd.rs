//! Vector helpers that the kernels share. A kernel is written once over `S: Simd`, marked
//! `#[inline(always)]`, and entered through `dispatch!` inside each parallel task.

use fearless_simd::f64x2;
pub(crate) use fearless_simd::{Level, dispatch, f32x4, f32x8, f32x16, i32x8, prelude::*, u32x8};

/// Points and edges are handled this many at a time.
pub(crate) const LANES: usize = 8;

/// The first eight values, or as many as there are followed by `fill`.
#[inline(always)]
pub(crate) fn load_or<S: Simd, V: SimdBase<S>>(simd: S, values: &[V::Element], fill: V::Element) -> V {
    match values.get(..V::LEN) {
        Some(whole) => V::from_slice(simd, whole),
        None => {
            let mut padded = V::splat(simd, fill);
            padded.as_mut_slice()[..values.len()].copy_from_slice(values);
            padded
        }
    }
}

/// Asks for the memory at an address, which need not be valid, to be brought into the cache.
#[inline(always)]
pub(crate) fn prefetch<T>(_address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it reads nothing that the program can see.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}

/// The same for the first `most` bytes of some values.
#[inline(always)]
pub(crate) fn prefetch_start<T>(values: &[T], most: usize) {
    const CACHE_LINE: usize = 64;
    for offset in (0..size_of_val(values).min(most)).step_by(CACHE_LINE) {
        prefetch(values.as_ptr().wrapping_byte_add(offset));
    }
}

/// 0, 1, ... 7.
#[inline(always)]
pub(crate) fn lane_numbers<S: Simd>(simd: S) -> u32x8<S> {
    u32x8::simd_from(simd, [0, 1, 2, 3, 4, 5, 6, 7])
}

/// Eight points, as one vector for each axis.
#[inline(always)]
pub(crate) fn by_axis<S: Simd, const D: usize>(simd: S, points: [&[f32; D]; LANES]) -> [f32x8<S>; D] {
    let mut axes = [f32x8::splat(simd, 0.0); D];
    if D == 2 {
        // Moving (x, y) as one 8-byte unit halves the loads. As a float, it is loaded straight into its lane.
        let unit = |p: &[f32; D]| f64::from_bits(u64::from(p[0].to_bits()) | u64::from(p[1].to_bits()) << 32);
        let mut pairs = [f32x4::splat(simd, 0.0); 4];
        for (at, pair) in pairs.iter_mut().enumerate() {
            *pair = f64x2::simd_from(simd, [unit(points[2 * at]), unit(points[2 * at + 1])]).bitcast();
        }
        (axes[0], axes[1]) = pairs[0].combine(pairs[1]).deinterleave(pairs[2].combine(pairs[3]));
    } else {
        for (axis, lanes) in axes.iter_mut().enumerate() {
            *lanes = f32x8::simd_from(simd, points.map(|point| point[axis]));
        }
    }
    axes
}

/// The first eight points by axis; the last point stands in for any that are missing.
#[inline(always)]
pub(crate) fn leading<S: Simd, const D: usize>(simd: S, points: &[[f32; D]]) -> [f32x8<S>; D] {
    match points.first_chunk::<LANES>() {
        Some(whole) => by_axis(simd, whole.each_ref()),
        None => by_axis(simd, std::array::from_fn(|lane| &points[lane.min(points.len() - 1)])),
    }
}

/// Adds one vector for each axis to eight points, or to as many as there are.
#[inline(always)]
pub(crate) fn add_by_axis<S: Simd, const D: usize>(simd: S, points: &mut [[f32; D]], axes: [f32x8<S>; D]) {
    if D <= 2 && points.len() == LANES {
        let parts = if D == 2 { axes[0].interleave(axes[1]) } else { (axes[0], axes[0]) };
        for (sums, part) in
            points.as_flattened_mut().as_chunks_mut::<LANES>().0.iter_mut().zip([parts.0, parts.1])
        {
            (f32x8::from_slice(simd, sums) + part).store_slice(sums);
        }
    } else {
        for (lane, point) in points.iter_mut().enumerate() {
            point.iter_mut().zip(&axes).for_each(|(sum, part)| *sum += part[lane]);
        }
    }
}

/// The differences `from − to` along each axis, and `base` plus their squared length.
#[inline(always)]
pub(crate) fn separation<S: Simd, const D: usize>(
    from: &[f32x8<S>; D],
    mut to: [f32x8<S>; D],
    mut base: f32x8<S>,
) -> ([f32x8<S>; D], f32x8<S>) {
    for axis in 0..D {
        to[axis] = from[axis] - to[axis];
        base = to[axis].mul_add(to[axis], base);
    }
    (to, base)
}

/// e^x for x ≤ 0, to a relative error of 3e-7; 0 below e^−60, which keeps clear of subnormal numbers.
#[inline(always)]
pub(crate) fn exp<S: Simd>(simd: S, x: f32x8<S>) -> f32x8<S> {
    // e^x = 2^k e^r, with |r| ≤ ln(2)/2 and e^r from its Taylor series.
    let kept = x.max(-60.0);
    let k = (kept * std::f32::consts::LOG2_E).round_ties_even();
    let r = k.mul_add(-std::f32::consts::LN_2, kept);
    let mut series = f32x8::splat(simd, 1.0 / 720.0);
    for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series.mul_add(r, coefficient);
    }
    let scaled = series.bitcast::<i32x8<S>>() + (k.to_int::<i32x8<S>>() << 23);
    x.simd_gt(-60.0).select(scaled.bitcast(), f32x8::splat(simd, 0.0))
}

/// ln x for positive x.
#[inline(always)]
pub(crate) fn ln<S: Simd>(simd: S, x: f32x8<S>) -> f32x8<S> {
    // x = 2^k m with m within a factor √2 of 1, and ln m = 2 artanh((m − 1)/(m + 1)).
    let bits = x.bitcast::<i32x8<S>>();
    let k = (bits - std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let m: f32x8<S> = (bits - (k << 23)).bitcast();
    let z = (m - 1.0) / (m + 1.0);
    let mut series = f32x8::splat(simd, 2.0 / 7.0);
    for coefficient in [2.0 / 5.0, 2.0 / 3.0, 2.0] {
        series = series.mul_add(z * z, coefficient);
    }
    k.to_float::<f32x8<S>>().mul_add(std::f32::consts::LN_2, series * z)
}

/// Every instruction set that this machine runs, for the tests.
#[cfg(test)]
pub(crate) fn all_levels() -> Vec<Level> {
    let best = Level::new();
    let mut levels = vec![best, Level::baseline()];
    #[cfg(target_arch = "x86_64")]
    {
        levels.extend(best.as_sse4_2().map(Level::Sse4_2));
        levels.extend(best.as_avx512().and(best.as_avx2()).map(Level::Avx2));
    }
    levels
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_and_ln_match_the_standard_library() {
        for level in all_levels() {
            for step in 0..590 {
                let x = -0.1 * step as f32;
                let power = dispatch!(level, simd => exp(simd, f32x8::splat(simd, x))[0]);
                assert!((power / x.exp() - 1.0).abs() < 5e-6, "exp({x})");
                let log = dispatch!(level, simd => ln(simd, f32x8::splat(simd, x.exp()))[0]);
                assert!((log - x).abs() < 1e-6 * (1.0 - x), "ln(exp({x}))");
            }
        }
    }
}
