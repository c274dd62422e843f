//! How alike two points of the map are, at a squared distance s: w = (1 + s/a)^(−a).
//!
//! The tail's weight a is 1 in t-SNE, and the Gaussian e^(−s) of SNE is the limit of a large a. An edge pulls
//! with the strength −d ln w/ds = a/(a + s), and a pair repels with w times that strength.

use crate::options::Algorithm;
use crate::plan::Plan;
use crate::simd::*;

/// So large that adding any squared distance on a map to it changes nothing in single precision.
const GAUSSIAN_DOF: f32 = (1u64 << 44) as f32;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Kernel {
    pub dof: f32,
}

impl Kernel {
    pub const CAUCHY: Self = Self { dof: 1.0 };
    pub const GAUSSIAN: Self = Self { dof: GAUSSIAN_DOF };

    pub fn of(plan: &Plan) -> Self {
        if plan.algorithm == Algorithm::Tsne { Self { dof: plan.dof as f32 } } else { Self::GAUSSIAN }
    }

    /// The size of the finest detail that a mesh must resolve, beside the Cauchy kernel's.
    pub fn width(self) -> f32 {
        if self == Self::GAUSSIAN { 0.5 } else { self.dof.min(1.0).sqrt() }
    }

    /// What a pair costs, beside the Cauchy kernel's.
    pub fn cost(self) -> f64 {
        match self.dof {
            1.0 => 1.0,
            0.5 | GAUSSIAN_DOF => 2.5,
            _ => 4.5,
        }
    }

    /// w and the strength.
    pub fn at(self, square: f64) -> (f64, f64) {
        let strength = 1.0 / (1.0 + square / f64::from(self.dof));
        match self.dof {
            1.0 => (strength, strength),
            0.5 => (strength.sqrt(), strength),
            GAUSSIAN_DOF => ((-square).exp(), 1.0),
            dof => (strength.powf(dof.into()), strength),
        }
    }

    /// w and the strength, for eight pairs.
    #[inline(always)]
    pub fn at_lanes<S: Simd>(self, simd: S, square: f32x8<S>) -> (f32x8<S>, f32x8<S>) {
        if self == Self::GAUSSIAN {
            return (exp(simd, -square), f32x8::splat(simd, 1.0));
        }
        let strength = self.dof / (square + self.dof);
        match self.dof {
            1.0 => (strength, strength),
            0.5 => (strength.sqrt(), strength),
            dof => (exp(simd, ln(simd, strength) * dof), strength),
        }
    }

    /// −ln w, for eight pairs.
    #[inline(always)]
    pub fn surprise<S: Simd>(self, simd: S, square: f32x8<S>) -> f32x8<S> {
        if self == Self::GAUSSIAN { square } else { ln(simd, square.mul_add(1.0 / self.dof, 1.0)) * self.dof }
    }
}
