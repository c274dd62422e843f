//! Forces and the divergence against their definitions in double precision, at every instruction set.

use super::*;
use crate::sampling::normal;
use crate::{Input, Matrix, Neighbors, Options, Runner};

/// Affinities, their dense P summing to 1, and a map, all in the affinities' own order.
struct Case {
    affinities: Affinities,
    plan: Plan,
    p: Vec<Vec<f64>>,
    places: Vec<f32>,
}

impl Case {
    fn new(rows: usize, options: Options) -> Self {
        let data = Matrix::dense((0..rows * 6).map(|at| normal(1, at)).collect::<Vec<_>>(), rows, 6).unwrap();
        let (input, runner) = (Input::Features(&data), &mut Runner::new(Some(2)).unwrap());
        let plan = options.plan(input).unwrap();
        let neighbors = Neighbors::search(input, &plan, runner).unwrap();
        let affinities = Affinities::calibrate(neighbors, plan.perplexity.unwrap(), runner).unwrap();
        let mut p = vec![vec![0.0; rows]; rows];
        for (i, (ends, weights)) in (0..rows).map(|i| affinities.graph.row(i)).enumerate() {
            for (&j, &weight) in ends.iter().zip(weights) {
                p[i][j as usize] += f64::from(weight) / (2 * rows) as f64;
                p[j as usize][i] += f64::from(weight) / (2 * rows) as f64;
            }
        }
        let places = (0..rows * plan.dims).map(|at| 3.0 * normal(2, at)).collect();
        Self { affinities, plan, p, places }
    }

    fn exact_places(&self) -> Vec<f64> {
        self.places.iter().copied().map(f64::from).collect()
    }

    fn kernel(&self, places: &[f64], i: usize, j: usize) -> f64 {
        let dims = self.plan.dims;
        1.0 / (1.0
            + (0..dims).map(|axis| (places[i * dims + axis] - places[j * dims + axis]).powi(2)).sum::<f64>())
    }

    fn kl(&self, places: &[f64]) -> f64 {
        let rows = self.plan.rows;
        let pairs = || (0..rows).flat_map(|i| (0..rows).map(move |j| (i, j))).filter(|(i, j)| i != j);
        let z: f64 = pairs().map(|(i, j)| self.kernel(places, i, j)).sum();
        let term =
            |(i, j): (usize, usize)| self.p[i][j] * (self.p[i][j] * z / self.kernel(places, i, j)).ln();
        pairs().filter(|&(i, j)| self.p[i][j] > 0.0).map(term).sum()
    }

    fn attraction(&self) -> Vec<f64> {
        let (Plan { rows, dims, .. }, y) = (&self.plan, self.exact_places());
        let pull = |i: usize, axis: usize, j: usize| {
            self.p[i][j] * self.kernel(&y, i, j) * (y[i * dims + axis] - y[j * dims + axis])
        };
        (0..rows * dims)
            .map(|at| *rows as f64 * (0..*rows).map(|j| pull(at / dims, at % dims, j)).sum::<f64>())
            .collect()
    }

    fn forces(&self, plan: &Plan, level: Level, detail: Detail) -> Forces {
        let (job, mut forces) = (&Job::new(level), Forces::zeros(plan.rows, plan.dims));
        Field::new(&self.affinities, plan, job)
            .unwrap()
            .evaluate(&self.places, detail, &mut forces, job)
            .unwrap();
        forces
    }
}

fn relative_error(found: impl IntoIterator<Item = f64>, expected: &[f64]) -> f64 {
    let error: f64 = found.into_iter().zip(expected).map(|(a, b)| (a - b).powi(2)).sum();
    (error / expected.iter().map(|b| b * b).sum::<f64>()).sqrt()
}

#[test]
fn the_gradient_matches_finite_differences() {
    for (dims, method) in
        [(1, Method::Fast), (2, Method::Fast), (3, Method::Fast), (2, Method::Exact), (5, Method::Exact)]
    {
        let case = Case::new(45, Options { dims, method, perplexity: Some(8.0), ..Options::default() });
        let slope = |at: usize| {
            let moved = |by: f64| {
                let mut places = case.exact_places();
                places[at] += by;
                case.kl(&places)
            };
            (moved(1e-5) - moved(-1e-5)) / 2e-5
        };
        let expected: Vec<f64> = (0..45 * dims).map(slope).collect();
        for level in all_levels() {
            let forces = case.forces(&case.plan, level, Detail::Fine);
            let both = forces.attraction.iter().zip(&forces.repulsion);
            let gradient = both
                .map(|(&pull, &push)| 4.0 * (f64::from(pull) / 45.0 - f64::from(push) / forces.normaliser));
            let error = relative_error(gradient, &expected);
            assert!(error < 3e-4, "{dims}-D {method:?} at {level:?}: {error}");
        }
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
    for (rows, dims, method) in
        [(2500, 1, Method::Fast), (2500, 2, Method::Fast), (2500, 3, Method::Fast), (300, 4, Method::Exact)]
    {
        let case = Case::new(rows, Options { dims, method, ..Options::default() });
        let expected = case.kl(&case.exact_places());
        for level in all_levels() {
            let job = &Job::new(level);
            let field = Field::new(&case.affinities, &case.plan, job).unwrap();
            let kl = field.divergence(&case.affinities, &case.places, job).unwrap();
            assert!((kl / expected - 1.0).abs() < 5e-4, "{dims}-D at {level:?}: {kl} against {expected}");
        }
    }
}
