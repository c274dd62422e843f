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

/// The forces and the potentials.
fn reference<const D: usize>(kernel: Kernel, sources: Sources<D>) -> (Vec<[f64; D]>, Vec<f64>) {
    let count = sources.points.len();
    let (mut forces, mut potentials) = (vec![[0.0; D]; count], vec![0.0; count]);
    for (i, a) in sources.points.iter().enumerate() {
        for (j, b) in sources.points.iter().enumerate().filter(|(j, _)| *j != i) {
            let gap: [f64; D] = std::array::from_fn(|axis| f64::from(a[axis]) - f64::from(b[axis]));
            let ((w, strength), charge) =
                (kernel.at(gap.iter().map(|g| g * g).sum()), f64::from(sources.charge(j)));
            potentials[i] += charge * w;
            forces[i].iter_mut().zip(gap).for_each(|(force, gap)| *force += charge * w * strength * gap);
        }
    }
    (forces, potentials)
}

fn relative_error(found: &[f32], expected: &[f64]) -> f64 {
    let error: f64 = found.iter().zip(expected).map(|(&a, b)| (f64::from(a) - b).powi(2)).sum();
    (error / expected.iter().map(|b| b * b).sum::<f64>()).sqrt()
}

/// Checks the RMS errors of the forces and the potentials, and the error of their sum, all relative.
fn check_with<const D: usize>(
    kernel: Kernel,
    sources: Sources<D>,
    strategy: impl Fn() -> Strategy,
    tolerances: (f64, f64),
) {
    let (expected, count) = (reference(kernel, sources), sources.points.len());
    for level in all_levels() {
        let pushes = &mut Pushes { forces: &mut vec![[0.0; D]; count], potentials: &mut vec![0.0; count] };
        let (bounds, job, whole) =
            (Bounds::of(level, sources.points), &Job::new(level), Part::new(kernel, f32::INFINITY));
        let sum =
            Repulsion::new(kernel).add(strategy(), sources, &bounds, (0.5, whole), pushes, job).unwrap();
        let errors = (
            relative_error(pushes.forces.as_flattened(), expected.0.as_flattened()),
            relative_error(pushes.potentials, &expected.1),
            (sum / expected.1.iter().sum::<f64>() - 1.0).abs(),
        );
        let is_close = errors.0.max(errors.1) < tolerances.0 && errors.2 < tolerances.1;
        assert!(is_close, "{D}-D {kernel:?} at {level:?}: errors {errors:?}");
    }
}

fn check<const D: usize>(points: &[[f32; D]], strategy: impl Fn() -> Strategy, tolerances: (f64, f64)) {
    check_with(Kernel::CAUCHY, Sources { points, charges: &[] }, strategy, tolerances);
}

fn uneven_charges(count: usize) -> Vec<f32> {
    (0..count).map(|i| 0.01 * normal(4, i).exp()).collect()
}

fn check_strategies<const D: usize>() {
    let (points, charges) = (clusters::<D>(1203, 2.0), uneven_charges(1203));
    let none = &[][..];
    for (kernel, charges) in [
        (Kernel::CAUCHY, none),
        (Kernel { dof: 0.5 }, none),
        (Kernel { dof: 3.0 }, none),
        (Kernel::GAUSSIAN, &charges),
    ] {
        let (sources, width) = (Sources { points: &points, charges }, kernel.width());
        check_with(kernel, sources, || Strategy::Pairs, (1e-5, 2e-6));
        check_with(kernel, sources, || Strategy::Mesh { spacing: 0.5 * width }, (0.04, 2e-3));
        check_with(
            kernel,
            sources,
            || Strategy::MeshAndPairs { spacing: 1.5 * width, reach: 5.0 * width },
            (0.02, 2e-3),
        );
    }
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
        let whole = Part::new(Kernel::CAUCHY, f32::INFINITY);
        let choose = || strategy::choose(&points, &Bounds::of(Level::new(), &points), 0.5, whole);
        assert!(matches!(choose(), Strategy::MeshAndIslands { .. }));
        check(&points, choose, (0.04, 1e-3));
        check_with(
            Kernel::GAUSSIAN,
            Sources { points: &points, charges: &uneven_charges(points.len()) },
            choose,
            (0.04, 2e-3),
        );
    }
}
