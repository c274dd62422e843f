//! The kernel, split by distance.
//!
//! Inside a reach R, w is replaced by the parabola in r² that meets it smoothly at R. That is gentle enough
//! for a coarse mesh, and what it leaves out ends at R, so that near pairs can supply it. For the Cauchy
//! kernel that part is w·t³, with t = (R² − r²)/(1 + R²).

use crate::forces::Kernel;
use crate::simd::*;

/// The part of a kernel that ends at a reach; all of it if the reach is infinite.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Part {
    pub kernel: Kernel,
    pub reach: f32,
    /// The parabola's coefficients, in powers of R² − r².
    parabola: [f64; 3],
}

impl Part {
    pub fn new(kernel: Kernel, reach: f32) -> Self {
        let (w, strength) = kernel.at(f64::from(reach).powi(2));
        let bend = 0.5 * w * strength * strength * (1.0 + 1.0 / f64::from(kernel.dof));
        Self { kernel, reach, parabola: [w, w * strength, bend] }
    }

    pub fn ending_at(self, reach: f32) -> Self {
        Self::new(self.kernel, reach)
    }

    fn at(&self, square: f64) -> f64 {
        let (depth, [c0, c1, c2]) = ((f64::from(self.reach).powi(2) - square).min(f64::MAX), self.parabola);
        if depth > 0.0 { self.kernel.at(square).0 - ((c2 * depth + c1) * depth + c0) } else { 0.0 }
    }

    /// The part and its force, −d/dr², for eight pairs.
    #[inline(always)]
    pub fn at_lanes<S: Simd>(&self, simd: S, square: f32x8<S>) -> (f32x8<S>, f32x8<S>) {
        let (w, strength) = self.kernel.at_lanes(simd, square);
        let (depth, [c0, c1, c2]) =
            ((self.reach * self.reach).min(f32::MAX) - square, self.parabola.map(|c| c as f32));
        let (inside, zero) = (depth.simd_gt(0.0), f32x8::splat(simd, 0.0));
        (
            inside.select(w - depth.mul_add(c2, c1).mul_add(depth, c0), zero),
            inside.select(w.mul_sub(strength, depth.mul_add(2.0 * c2, c1)), zero),
        )
    }
}

/// [`Part::at_lanes`] for the Cauchy kernel, in fewer operations. `stretch` is 1 + r², and `limit` 1/(1 + R²).
#[inline(always)]
pub(super) fn cauchy_part<S: Simd, const ENDS: bool>(stretch: f32x8<S>, limit: f32) -> (f32x8<S>, f32x8<S>) {
    let w = 1.0 / stretch;
    if !ENDS {
        return (w, w * w);
    }
    let t = stretch.mul_add(-limit, 1.0).max(0.0);
    let wt = w * t;
    let wt2 = wt * t;
    (wt2 * t, wt2 * (wt + 3.0 * limit))
}

/// What one mesh carries: the outer part, less the inner one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Shell {
    pub inner: Part,
    pub outer: Part,
}

impl Shell {
    pub fn at(&self, square: f64) -> f64 {
        self.outer.at(square) - self.inner.at(square)
    }
}
