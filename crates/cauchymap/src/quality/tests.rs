use super::places::Places;
use super::*;
use crate::runner::Job;
use crate::sampling::{bits, normal};
use crate::simd::Level;
use crate::{Input, Matrix, Metric, Options, Runner};

/// Three clouds in six columns, and the cloud of each row.
fn clouds(rows: usize) -> (Matrix<'static>, Vec<Option<u32>>) {
    let value = |at: usize| normal(1, at) + if at % 6 == at / 6 % 3 { 9.0 } else { 0.0 };
    let matrix = Matrix::dense((0..rows * 6).map(value).collect::<Vec<_>>(), rows, 6).unwrap();
    (matrix, (0..rows as u32).map(|row| Some(row % 3)).collect())
}

#[test]
fn the_tree_finds_the_distances_that_a_scan_does() {
    for (dims, levels) in [(1, 1000), (2, 7), (2, 100_000), (3, 30), (5, 1)] {
        let values = (0..500 * dims as u64).map(|at| (bits(3, at) % levels) as f64).collect();
        let places = Places::new(values, dims, &Job::new(Level::new())).unwrap();
        for row in 0..500 {
            let distance = |other: u32| places.squared_distance(row, other);
            let mut all: Vec<f64> = (0..500).filter(|&other| other != row).map(distance).collect();
            all.sort_by(f64::total_cmp);
            let mut found = [0; NEAREST];
            places.nearest(row, &mut found);
            assert_eq!(found.map(distance), all[..NEAREST]);
        }
    }
}

#[test]
fn a_glance_agrees_with_the_whole_and_neither_depends_on_the_perplexity() {
    let ((data, labels), runner) = (clouds(1500), &mut Runner::new(None).unwrap());
    let input = Input::Features(&data);
    for perplexity in [2.0, 30.0] {
        let map = crate::fit(input, &Options { perplexity: vec![perplexity], ..Options::default() }, runner)
            .unwrap();
        let judge = Judge::of(input, &map).unwrap().with_labels(labels.clone()).unwrap();
        let glance = judge.glance(&map.coordinates, runner).unwrap();
        let report = judge.report(&map.coordinates, runner).unwrap();
        for ((name, rough), (_, whole)) in glance.named().into_iter().zip(report.figures.named()) {
            let Some((rough, whole)) = rough.zip(whole) else { continue };
            assert!(
                (rough.value - whole.value).abs() < 2.0 * (rough.error + whole.error),
                "{name}: {rough} {whole}"
            );
        }
        let apart = Judge::new(input, Metric::Euclidean).unwrap().report(&map.coordinates, runner).unwrap();
        assert_eq!((&apart.point_trust, &apart.nearest), (&report.point_trust, &report.nearest));
        let islands: Vec<_> =
            report.islands.iter().map(|island| (island.rows.len(), island.supported)).collect();
        assert_eq!(islands, [(500, true); 3]);
    }
}

#[test]
fn traits_compare_some_rows_with_the_rest() {
    let dense =
        Matrix::dense(vec![0.0, 1.0, 7.0, 0.0, 3.0, 7.0, 4.0, 0.0, 7.0, 6.0, 0.0, 7.0], 4, 3).unwrap();
    let values = vec![1.0, 7.0, 3.0, 7.0, 4.0, 7.0, 6.0, 7.0];
    let sparse = Matrix::sparse(vec![0, 2, 4, 6, 8], vec![1, 2, 1, 2, 0, 2, 0, 2], values, 3).unwrap();
    let expected = [
        Trait { column: 0, effect: -5.0 / 0.5f64.sqrt(), inside: 0.0, outside: 5.0 },
        Trait { column: 1, effect: 2.0 / 0.5f64.sqrt(), inside: 2.0, outside: 0.0 },
    ];
    assert_eq!(traits(&dense, &[1, 0, 1, 99], 5), expected);
    assert_eq!(traits(&sparse, &[0, 1], 1), expected[..1]);
    assert_eq!(traits(&dense, &[0, 1, 2, 3], 5), []);
}

#[test]
fn the_margin_of_a_skewed_mean_holds_about_nineteen_times_in_twenty() {
    // A uniform value to the power p has a mean of 1/(p + 1); here its skewness is 3.
    let covers = |seed: &u64| {
        let values = (0..100).map(|at| (bits(*seed, at) as f64 / u64::MAX as f64).powi(12));
        let estimate = Estimate::mean(values, usize::MAX).unwrap();
        (estimate.value - 1.0 / 13.0).abs() <= estimate.error
    };
    let covered = (0..4000).filter(covers).count();
    assert!((3800..3960).contains(&covered), "{covered}");
}
