//! Forces and the divergence against their definitions in double precision, at every instruction set.

use super::density::LAMBDA_PER_WEIGHT;
use super::*;
use crate::sampling::normal;
use crate::simd::{Level, all_levels};
use crate::{Input, Matrix, Neighbors, Options, Runner};

/// Affinities, their dense p(j|i), and a map, all in the affinities' own order.
struct Case {
    affinities: Affinities,
    plan: Plan,
    conditional: Vec<Vec<f64>>,
    places: Vec<f32>,
}

impl Case {
    fn new(rows: usize, options: Options) -> Self {
        let data = Matrix::dense((0..rows * 6).map(|at| normal(1, at)).collect::<Vec<_>>(), rows, 6).unwrap();
        let (input, runner) = (Input::Features(&data), &mut Runner::new(Some(2)).unwrap());
        let plan = options.plan(input).unwrap();
        let neighbors = Neighbors::search(input, &plan, runner).unwrap();
        let affinities = Affinities::calibrate(neighbors, &plan, runner).unwrap();
        let mut conditional = vec![vec![0.0; rows]; rows];
        for (i, (ends, weights)) in (0..rows).map(|i| affinities.graph.row(i)).enumerate() {
            ends.iter()
                .zip(weights)
                .for_each(|(&j, &weight)| conditional[i][j as usize] += f64::from(weight));
        }
        let spread = if plan.algorithm == Algorithm::Tsne { 3.0 } else { 1.2 };
        let places = (0..rows * plan.dims).map(|at| spread * normal(2, at)).collect();
        Self { affinities, plan, conditional, places }
    }

    fn exact_places(&self) -> Vec<f64> {
        self.places.iter().copied().map(f64::from).collect()
    }

    fn others(&self, i: usize) -> impl Iterator<Item = usize> + use<> {
        (0..self.plan.rows).filter(move |&j| j != i)
    }

    fn square(&self, places: &[f64], i: usize, j: usize) -> f64 {
        let dims = self.plan.dims;
        (0..dims).map(|axis| (places[i * dims + axis] - places[j * dims + axis]).powi(2)).sum()
    }

    fn kernel(&self, places: &[f64], i: usize, j: usize) -> f64 {
        let (square, dof) = (self.square(places, i, j), self.plan.dof);
        if self.plan.algorithm == Algorithm::Tsne { (1.0 + square / dof).powf(-dof) } else { (-square).exp() }
    }

    /// In proportion to p_ij.
    fn joint(&self, i: usize, j: usize) -> f64 {
        let (there, back) = (self.conditional[i][j], self.conditional[j][i]);
        if self.plan.intrinsic { (there * back).sqrt() } else { (there + back) / 2.0 }
    }

    fn kl(&self, places: &[f64]) -> f64 {
        let rows = 0..self.plan.rows;
        let divergence = |pairs: Vec<(f64, f64)>| {
            let (mass, z) = pairs.iter().fold((0.0, 0.0), |sums, (p, w)| (sums.0 + p, sums.1 + w));
            pairs
                .iter()
                .filter(|(p, _)| *p > 0.0)
                .map(|(p, w)| p / mass * (p / mass * z / w).ln())
                .sum::<f64>()
        };
        if self.plan.algorithm == Algorithm::Sne {
            let of_row = |i: usize| {
                self.others(i).map(|j| (self.conditional[i][j], self.kernel(places, i, j))).collect()
            };
            return rows.map(of_row).map(divergence).sum::<f64>() / self.plan.rows as f64;
        }
        divergence(
            rows.flat_map(|i| self.others(i).map(move |j| (self.joint(i, j), self.kernel(places, i, j))))
                .collect(),
        )
    }

    /// Corr(r_in, r_map) of den-SNE.
    fn radius_correlation(&self, places: &[f64]) -> f64 {
        let standardised = |values: Vec<f64>| {
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            let length = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>().sqrt();
            values.into_iter().map(move |value| (value - mean) / length)
        };
        let radius = |i: usize| {
            let squares =
                || self.others(i).filter(|&j| self.joint(i, j) > 0.0).map(|j| self.square(places, i, j));
            (squares().map(|s| s / (1.0 + s)).sum::<f64>() / squares().map(|s| 1.0 / (1.0 + s)).sum::<f64>())
                .ln()
        };
        let input = self.affinities.scales().iter().map(|scale| f64::from(scale.moment).ln()).collect();
        standardised(input)
            .zip(standardised((0..self.plan.rows).map(radius).collect()))
            .map(|(a, b)| a * b)
            .sum()
    }

    /// The attraction of plain t-SNE.
    fn attraction(&self) -> Vec<f64> {
        let (dims, y) = (self.plan.dims, self.exact_places());
        let pull = |i: usize, axis: usize, j: usize| {
            self.joint(i, j) * self.kernel(&y, i, j) * (y[i * dims + axis] - y[j * dims + axis])
        };
        (0..y.len()).map(|at| self.others(at / dims).map(|j| pull(at / dims, at % dims, j)).sum()).collect()
    }

    fn forces(&self, plan: &Plan, level: Level, detail: Detail) -> Forces {
        let (job, mut forces) = (&Job::new(level), Forces::zeros(plan.rows, plan.dims));
        let mut field = Field::new(&self.affinities, plan, job).unwrap();
        field.evaluate(&self.places, detail, &mut forces, job).unwrap();
        field.add_density(&self.places, &mut forces, job).unwrap();
        forces
    }

    fn gradient(&self, plan: &Plan, level: Level) -> Vec<f64> {
        let Forces { attraction, repulsion, normaliser, .. } = self.forces(plan, level, Detail::Fine);
        let of = |(pull, push): (f32, f32)| {
            4.0 * (f64::from(pull) / plan.rows as f64 - f64::from(push) / normaliser)
        };
        attraction.into_iter().zip(repulsion).map(of).collect()
    }
}

fn relative_error(found: impl IntoIterator<Item = f64>, expected: &[f64]) -> f64 {
    let error: f64 = found.into_iter().zip(expected).map(|(a, b)| (a - b).powi(2)).sum();
    (error / expected.iter().map(|b| b * b).sum::<f64>()).sqrt()
}

fn family() -> Vec<Options> {
    let usual = Options::default;
    vec![
        usual(),
        Options { algorithm: Algorithm::Sne, ..usual() },
        Options { algorithm: Algorithm::SymmetricSne, ..usual() },
        Options { dof: 0.5, ..usual() },
        Options { dof: 0.3, ..usual() },
        Options { dof: 20.0, ..usual() },
        Options { intrinsic: true, ..usual() },
        Options { perplexity: vec![4.0, 9.0], ..usual() },
        Options { density_weight: 0.5, ..usual() },
    ]
}

#[test]
fn every_gradient_matches_finite_differences() {
    let shapes =
        [(1, Method::Fast), (2, Method::Fast), (3, Method::Fast), (2, Method::Exact), (5, Method::Exact)];
    for (options, (dims, method)) in
        family().into_iter().flat_map(|options| shapes.map(|shape| (options.clone(), shape)))
    {
        if dims > 3 && options.density_weight > 0.0 {
            continue;
        }
        let perplexity = if options.perplexity.is_empty() { vec![8.0] } else { options.perplexity.clone() };
        let case = Case::new(45, Options { dims, method, perplexity, ..options });
        let slope = |at: usize| {
            let moved = |by: f64| {
                let mut places = case.exact_places();
                places[at] += by;
                case.kl(&places)
                    - LAMBDA_PER_WEIGHT * case.plan.density_weight * case.radius_correlation(&places)
            };
            (moved(1e-5) - moved(-1e-5)) / 2e-5
        };
        let expected: Vec<f64> = (0..45 * dims).map(slope).collect();
        for level in all_levels() {
            let error = relative_error(case.gradient(&case.plan, level), &expected);
            assert!(error < 3e-4, "{} at {level:?}: {error}", case.plan);
        }
    }
}

#[test]
fn every_fast_gradient_matches_the_exact_one() {
    for options in family() {
        let case = Case::new(4000, Options { learning_rate: Some(100.0), ..options });
        let [fast, exact] = [Method::Fast, Method::Exact].map(|method| Plan { method, ..case.plan.clone() });
        let error = relative_error(case.gradient(&fast, Level::new()), &case.gradient(&exact, Level::new()));
        assert!(error < 0.01, "{fast}: {error}");
        let pushes =
            |plan| case.forces(plan, Level::new(), Detail::Fine).repulsion.into_iter().map(f64::from);
        let error = relative_error(pushes(&fast), &pushes(&exact).collect::<Vec<_>>());
        assert!(error > 1e-5 && error < 0.02, "{fast}: {error}");
    }
}

#[test]
fn attraction_is_exact_in_the_classic_schedule_and_unbiased_in_the_fast_one() {
    let case = Case::new(2101, Options::default());
    let expected = case.attraction();
    let error = |forces: &[f32]| relative_error(forces.iter().copied().map(f64::from), &expected);
    let mut classic = case.plan.clone();
    classic.schedule = Options { learning_rate: Some(100.0), ..Options::default() }
        .plan(Input::Affinities(&case.affinities.clone().into()))
        .unwrap()
        .schedule;
    for level in all_levels() {
        assert!(error(&case.forces(&classic, level, Detail::Fine).attraction) < 1e-3, "{level:?}");
        assert!(error(&case.forces(&case.plan, level, Detail::Fine).attraction) < 0.1, "{level:?}");
    }
    // The error of a mean of 64 independent samples is an eighth of one sample's.
    let sample = |seed: u64| {
        case.forces(&Plan { seed, ..case.plan.clone() }, Level::new(), Detail::Rough(seed as usize))
            .attraction
    };
    let mut mean = vec![0.0; expected.len()];
    (0..64)
        .for_each(|seed| mean.iter_mut().zip(sample(seed)).for_each(|(mean, value)| *mean += value / 64.0));
    assert!(error(&sample(0)) > 0.02 && error(&mean) < error(&sample(0)) / 7.0);
}

#[test]
fn the_reported_divergence_is_the_exact_one() {
    let shapes = [(2500, 1, Method::Fast), (2500, 3, Method::Fast), (300, 4, Method::Exact)];
    let plain = shapes.map(|(rows, dims, method)| (rows, Options { dims, method, ..Options::default() }));
    // Its large perplexities are thinned, so some edges are listed twice.
    let thinned =
        Options { algorithm: Algorithm::Sne, perplexity: vec![5.0, 500.0, 700.0], ..Options::default() };
    for (rows, options) in family().into_iter().chain([thinned]).map(|options| (1500, options)).chain(plain) {
        let case = Case::new(rows, options);
        let expected = case.kl(&case.exact_places());
        for level in all_levels() {
            let job = &Job::new(level);
            let field = Field::new(&case.affinities, &case.plan, job).unwrap();
            let kl = field.divergence(&case.affinities, &case.places, job).unwrap();
            assert!(
                (kl / expected - 1.0).abs() < 5e-4,
                "{} at {level:?}: {kl} against {expected}",
                case.plan
            );
        }
    }
}

#[test]
fn the_estimated_divergence_is_close() {
    let case = Case::new(4500, Options::default());
    let (job, forces) = (&Job::new(Level::new()), case.forces(&case.plan, Level::new(), Detail::Rough(0)));
    let field = Field::new(&case.affinities, &case.plan, job).unwrap();
    let estimate = field.estimate(&case.affinities, &case.places, &forces, job).unwrap();
    assert!((estimate / field.divergence(&case.affinities, &case.places, job).unwrap() - 1.0).abs() < 0.01);
}
