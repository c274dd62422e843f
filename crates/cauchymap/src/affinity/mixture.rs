//! One row's affinities at all of a run's perplexities: the mean of a Gaussian for each.

use std::ops::Range;

use super::calibrate::{Calibrator, RowScale};
use super::intrinsic::Estimator;
use crate::plan::Plan;
use crate::simd::*;

struct Gaussian {
    calibrator: Calibrator,
    /// A thinned perplexity's own edges, among the far ones at the end of a row. Each stands for as many rows
    /// as there are groups.
    far: Range<usize>,
    groups: f32,
}

pub(super) struct Mixture {
    level: Level,
    gaussians: Vec<Gaussian>,
    far_edges: usize,
    intrinsic: Option<Estimator>,
    distances: Vec<f32>,
    weights: Vec<f32>,
    counts: Vec<f32>,
}

impl Mixture {
    pub fn new(plan: &Plan, level: Level) -> Self {
        let mut far_edges = 0;
        let gaussians = plan.scales.iter().map(|scale| {
            let first = far_edges;
            far_edges += if scale.groups > 1 { scale.neighbors(plan.rows) } else { 0 };
            Gaussian {
                calibrator: Calibrator::new(scale.perplexity),
                far: first..far_edges,
                groups: scale.groups as f32,
            }
        });
        let (gaussians, intrinsic) = (gaussians.collect(), plan.intrinsic.then(Estimator::default));
        let (distances, weights, counts) = Default::default();
        Self { level, gaussians, far_edges, intrinsic, distances, weights, counts }
    }

    /// Replaces a row's distances with its affinities, which sum to 1. The scale is that of the smallest
    /// perplexity, on the distances as they are.
    pub fn apply(&mut self, ends: &[u32], row: &mut [f32]) -> RowScale {
        let (level, near, share) =
            (self.level, row.len() - self.far_edges, 1.0 / self.gaussians.len() as f32);
        if self.gaussians.len() == 1 && self.intrinsic.is_none() {
            return self.gaussians[0].calibrator.weigh(level, row, &[]);
        }
        self.distances.clear();
        self.distances.extend_from_slice(row);
        let mut scale = self.gaussians[0].calibrator.weigh(level, &mut row[..near], &[]);
        let is_first_done = self.intrinsic.is_none();
        row.iter_mut()
            .enumerate()
            .for_each(|(at, p)| *p = if is_first_done && at < near { *p * share } else { 0.0 });
        if let Some(estimator) = &mut self.intrinsic {
            scale.dimension = estimator.straighten(level, &mut self.distances, near);
        }
        let radius = self.distances[..near].iter().copied().fold(0.0, f32::max);
        for Gaussian { calibrator, far, groups } in self.gaussians.iter_mut().skip(usize::from(is_first_done))
        {
            // The near rows count as themselves, so only the rest of the wide Gaussian is sampled.
            let far = near + far.start..near + far.end;
            let is_near = |at: usize| self.distances[at] <= radius * 1.01 && ends[..near].contains(&ends[at]);
            self.counts.clear();
            self.counts.resize(near, 1.0);
            self.counts.extend(far.clone().map(|at| if is_near(at) { 0.0 } else { *groups }));
            self.weights.clear();
            self.weights.extend_from_slice(&self.distances[..near]);
            self.weights.extend_from_slice(&self.distances[far.clone()]);
            calibrator.weigh(level, &mut self.weights, &self.counts);
            (0..near).chain(far).zip(&self.weights).for_each(|(at, weight)| row[at] += share * weight);
        }
        scale
    }
}
