use std::ops::ControlFlow;
use std::sync::Arc;

use cauchymap::*;

use crate::support::*;

#[test]
fn every_dimension_schedule_and_start_separates_clouds() {
    let (rows, usual) = (clouds(600, 10, 4), Options::default);
    let classic = || Options { learning_rate: Some(50.0), max_iter: Some(400), ..usual() };
    for options in [
        Options { dims: 1, ..usual() },
        Options { dims: 3, ..usual() },
        Options { dims: 7, ..usual() },
        Options { method: Method::Exact, ..usual() },
        Options { init: Init::Random, ..usual() },
        Options { init: Init::Spectral, ..usual() },
        Options { pca: Some(3), ..usual() },
        Options { early_exaggeration: 1.0, max_iter: Some(100), ..usual() },
        classic(),
        Options { gains: Some(false), momentum: Some(0.0), early_exaggeration: 1.0, ..classic() },
    ] {
        let map = map_of(&rows, &options);
        assert!(purity(&map, |i| i % 4) > 0.99 && map.kl < 2.0, "{}: KL {}", map.plan, map.kl);
    }
}

#[test]
fn the_fast_method_comes_as_low_as_the_exact_one() {
    let rows = clouds(2500, 8, 5);
    let exact = map_of(&rows, &Options { method: Method::Exact, ..Options::default() });
    let fast = map_of(&rows, &Options::default());
    let (input, runner) = (Input::Features(&dense(&rows)), &mut runner());
    let affinities =
        Affinities::calibrate(Neighbors::search(input, &exact.plan, runner).unwrap(), &exact.plan, runner)
            .unwrap();
    let judged =
        Descent::new(affinities.into(), &fast.coordinates, &exact.plan, runner).unwrap().kl(runner).unwrap();
    assert!(judged < 1.05 * exact.kl, "{judged} against {}", exact.kl);
}

#[test]
fn the_bits_do_not_depend_on_the_threads() {
    let rows = changed(&clouds(9000, 40, 6), |value| value.max(0.0));
    for (matrix, dims, init) in
        [(dense(&rows), 2, Init::Pca), (sparse(&rows), 3, Init::Pca), (dense(&rows), 1, Init::Spectral)]
    {
        let options = Options { dims, init, max_iter: Some(80), ..Options::default() };
        let run = |threads| {
            let map =
                fit(Input::Features(&matrix), &options, &mut Runner::new(Some(threads)).unwrap()).unwrap();
            (map.coordinates, map.kl)
        };
        let one = run(1);
        assert!(one == run(2) && one == run(7), "{dims}-D");
    }
}

#[test]
fn stopping_and_looking_changes_nothing() {
    let rows = clouds(3000, 10, 4);
    for learning_rate in [None, Some(100.0)] {
        let options =
            Options { learning_rate, max_iter: Some(120), early_steps: Some(20), ..Options::default() };
        let (whole, matrix, runner) = (map_of(&rows, &options), dense(&rows), &mut runner());
        let affinities =
            Arc::new(Affinities::calibrate(neighbors_of(&matrix, &options), &whole.plan, runner).unwrap());
        let first = start(Some(&matrix), &affinities, &whole.plan, runner).unwrap();
        let mut descent = Descent::new(affinities, &first, &whole.plan, runner).unwrap();
        while !descent.is_finished() {
            descent.advance(37, runner).unwrap();
            descent.kl(runner).unwrap();
        }
        assert_eq!(descent.coordinates(), whole.coordinates);
    }
}

struct Watcher {
    cancel_in: Option<Stage>,
    looks: Vec<usize>,
}

impl Observer for Watcher {
    fn progress(&mut self, stage: Stage, share: f64) -> ControlFlow<()> {
        assert!((0.0..=1.0).contains(&share));
        if Some(stage) == self.cancel_in { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn look_every(&self) -> Option<usize> {
        Some(25)
    }

    fn look(&mut self, descent: &Descent) -> ControlFlow<()> {
        self.looks.push(descent.step());
        if descent.step() == 75 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

#[test]
fn an_observer_can_end_a_run_or_cancel_any_stage() {
    let matrix = dense(&clouds(200, 5, 2));
    let run = |watcher: &mut Watcher| {
        fit(Input::Features(&matrix), &Options::default(), &mut runner().watched_by(watcher))
    };
    let mut watcher = Watcher { cancel_in: None, looks: Vec::new() };
    assert_eq!(run(&mut watcher).unwrap().steps, 75);
    assert_eq!(watcher.looks, [25, 50, 75]);
    for stage in [Stage::Neighbors, Stage::Affinities, Stage::Start, Stage::Descent, Stage::Divergence] {
        watcher.cancel_in = Some(stage);
        assert_eq!(run(&mut watcher).unwrap_err(), Error::Cancelled);
    }
}

#[test]
fn distances_and_graphs_give_their_groups() {
    let mut random = Random(3);
    let mut square = |groups: usize, within: f64, between: f64| -> Rows {
        let of_row = |i: usize| {
            (0..1000)
                .map(|j| (1.0 + random.uniform()) * if i % groups == j % groups { within } else { between })
                .collect()
        };
        (0..1000).map(of_row).collect()
    };
    let (blocks, pieces) = (dense(&square(4, 1.0, 10.0)), sparse(&square(50, 1.0, 0.0)));
    let weights = Arc::new(Affinities::from_weights(&pieces).unwrap());
    for (input, groups) in
        [(Input::Distances(&blocks), 4), (Input::Distances(&pieces), 50), (Input::Affinities(&weights), 50)]
    {
        let map = fit(input, &Options::default(), &mut runner()).unwrap();
        assert_eq!((&map.plan.init, purity(&map, |i| i % groups)), (&Init::Spectral, 1.0));
    }
}

#[test]
fn a_spectral_start_unrolls_a_chain() {
    let rows: Rows = (0..1500)
        .map(|i| vec![(f64::from(i) / 100.0).sin(), (f64::from(i) / 100.0).cos(), f64::from(i) / 1000.0])
        .collect();
    let along = points(&map_of(
        &rows,
        &Options { dims: 1, init: Init::Spectral, max_iter: Some(0), ..Options::default() },
    ));
    let marks: Vec<f64> = along.iter().skip(150).step_by(200).map(|point| point[0]).collect();
    assert!(marks.is_sorted() || marks.iter().rev().is_sorted(), "{marks:?}");
}
