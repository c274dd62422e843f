//! Every strategy against all pairs in double precision, at every instruction set.

use super::*;
use crate::sampling::normal;
use crate::simd::{Level, all_levels};

/// Ten round clusters of this spread, their centres about four spreads apart.
fn clusters<const D: usize>(count: usize, spread: f32) -> Vec<[f32; D]> {
    let point = |i: usize| {
        std::array::from_fn(|axis| spread * (normal(1, i * D + axis) + 4.0 * normal(2, i % 10 * D + axis)))
    };
    (0..count).map(point).collect()
}

fn reference<const D: usize>(points: &[[f32; D]]) -> (Vec<[f64; D]>, f64) {
    let (mut forces, mut sum) = (vec![[0.0; D]; points.len()], 0.0);
    for (i, a) in points.iter().enumerate() {
        for b in points[..i].iter().chain(&points[i + 1..]) {
            let gap: [f64; D] = std::array::from_fn(|axis| f64::from(a[axis]) - f64::from(b[axis]));
            let w = 1.0 / (1.0 + gap.iter().map(|g| g * g).sum::<f64>());
            sum += w;
            forces[i].iter_mut().zip(gap).for_each(|(force, gap)| *force += w * w * gap);
        }
    }
    (forces, sum)
}

/// Checks the RMS error of the forces and the error of Z, both relative.
fn check<const D: usize>(points: &[[f32; D]], strategy: impl Fn() -> Strategy, tolerances: (f64, f64)) {
    let (expected, expected_sum) = reference(points);
    for level in all_levels() {
        let mut forces = vec![[0.0; D]; points.len()];
        let (bounds, job) = (Bounds::of(level, points), &Job::new(level));
        let sum = Repulsion::new()
            .follow(strategy(), points, &bounds, (0.5, f32::INFINITY), &mut forces, job)
            .unwrap();
        let pairs = || forces.as_flattened().iter().zip(expected.as_flattened());
        let error = pairs().map(|(&a, b)| (f64::from(a) - b).powi(2)).sum::<f64>()
            / pairs().map(|(_, b)| b * b).sum::<f64>();
        let errors = (error.sqrt(), (sum / expected_sum - 1.0).abs());
        assert!(errors.0 < tolerances.0 && errors.1 < tolerances.1, "{D}-D at {level:?}: errors {errors:?}");
    }
}

fn check_strategies<const D: usize>() {
    let points = clusters::<D>(1203, 2.0);
    check(&points, || Strategy::Pairs, (1e-5, 1e-6));
    check(&points, || Strategy::Mesh { spacing: 0.5 }, (0.04, 1e-3));
    check(&points, || Strategy::MeshAndPairs { spacing: 1.5, reach: 5.0 }, (0.02, 1e-3));
    check(&clusters::<D>(1203, 1e-6), || Strategy::Mesh { spacing: 1e-6 }, (2e-3, 1e-6));
}

#[test]
fn each_strategy_matches_all_pairs() {
    check_strategies::<1>();
    check_strategies::<2>();
    check_strategies::<3>();
}

#[test]
fn a_sparse_map_is_not_misled_by_each_point_on_itself() {
    let place =
        |i: usize| [(i % 15) as f32 * 9.0 + 0.5 * normal(1, i), (i / 15) as f32 * 9.0 + 0.5 * normal(2, i)];
    // Left in, a point's own term would put Z off by 9%, and the forces by eleven times their size.
    check(&(0..225).map(place).collect::<Vec<_>>(), || Strategy::Mesh { spacing: 0.5 }, (1.0, 5e-3));
}

#[test]
fn strays_far_clumps_and_heavy_tails_become_islands() {
    let mut strays = clusters::<2>(6000, 3.0);
    for (at, point) in strays[..40].iter_mut().enumerate() {
        *point = point.map(|value| value * 2f32.powi(at as i32 / 2 + 4));
    }
    let mut clumps = clusters::<2>(8000, 1.0);
    clumps[..4000].iter_mut().for_each(|point| point[0] += 1e5);
    let heavy_tail = |i: usize| [normal(1, i), normal(2, i)].map(|value| 3.0 * value / normal(3, i));
    for points in [strays, clumps, (0..9000).map(heavy_tail).collect()] {
        let choose = || strategy::choose(&points, &Bounds::of(Level::new(), &points), 0.5, f32::INFINITY);
        assert!(matches!(choose(), Strategy::MeshAndIslands { .. }));
        check(&points, choose, (0.04, 1e-3));
    }
}
