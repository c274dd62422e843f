//! The Cauchy kernel w = 1/(1 + r²), split by distance.
//!
//! With t = (R² − r²)/(1 + R²), the part w·t³ ends at the reach R, and what is left is w outside R and the
//! smooth (1 + t + t²)/(1 + R²) inside. Pairs take the first and a coarse mesh the second.

use crate::simd::*;

/// The part of the kernel that ends at `reach`; all of it if the reach is infinite.
fn within(reach: f32, square: f64) -> f64 {
    let reach = f64::from(reach).powi(2);
    let t = if reach.is_finite() { (reach - square).max(0.0) / (1.0 + reach) } else { 1.0 };
    t * t * t / (1.0 + square)
}

/// What one mesh carries: the part that ends at `outer`, less the part that ends at `inner`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Shell {
    pub inner: f32,
    pub outer: f32,
}

impl Shell {
    pub fn at(self, square: f64) -> f64 {
        within(self.outer, square) - within(self.inner, square)
    }
}

/// The part that ends at a reach and its force, −d/dr², at `stretch` = 1 + r². `limit` is 1/(1 + R²).
#[inline(always)]
pub(super) fn near<S: Simd, const ENDS: bool>(stretch: f32x8<S>, limit: f32) -> (f32x8<S>, f32x8<S>) {
    let w = 1.0 / stretch;
    if !ENDS {
        return (w, w * w);
    }
    let t = stretch.mul_add(-limit, 1.0).max(0.0);
    let wt = w * t;
    let wt2 = wt * t;
    (wt2 * t, wt2 * (wt + 3.0 * limit))
}
