use cauchymap::*;

use crate::support::*;

/// Checks every listed distance of some rows, and returns the share of their true neighbours listed.
fn true_recall(
    found: &Neighbors,
    some: impl Iterator<Item = usize>,
    between: impl Fn(usize, usize) -> f64,
) -> f64 {
    let listed = entries(&found.distances().unwrap());
    let (mut hits, mut total) = (0, 0);
    for i in some {
        let mut all: Vec<f64> = (0..found.rows()).filter(|&j| j != i).map(|j| between(i, j)).collect();
        let radius = *all.select_nth_unstable_by(found.count() - 1, f64::total_cmp).1;
        for &(j, listed) in &listed[i] {
            assert!(
                i != j && (listed - between(i, j)).abs() <= 2e-3 * radius + 1e-9,
                "{i} to {j}: {listed}, not {}",
                between(i, j)
            );
            hits += usize::from(between(i, j) <= radius * (1.0 + 1e-5) + 1e-12);
        }
        total += found.count();
    }
    hits as f64 / total as f64
}

/// Mostly zeros, with a row of zeros and a constant row.
fn counts(rows: usize, columns: usize) -> Rows {
    let mut counts = changed(&clouds(rows, columns, 12), |value| (value - 1.0).max(0.0).round());
    (counts[0], counts[1]) = (vec![0.0; columns], vec![2.0; columns]);
    counts
}

#[test]
fn every_metric_is_exact_on_few_rows_dense_or_sparse() {
    for columns in [9, 37] {
        let rows = counts(400, columns);
        for name in Metric::NAMES {
            let metric = name.parse().unwrap();
            for matrix in [dense(&rows), sparse(&rows)] {
                let found = neighbors_of(&matrix, &Options { metric, ..Options::default() });
                let recall =
                    true_recall(&found, (0..400).step_by(3), |i, j| distance(metric, &rows[i], &rows[j]));
                assert_eq!((found.recall(), recall), (1.0, 1.0), "{name}");
            }
        }
    }
}

#[test]
fn the_approximate_search_finds_what_it_reports() {
    let rows = counts(9000, 48);
    for name in Metric::NAMES {
        let metric = name.parse().unwrap();
        for matrix in [dense(&rows), sparse(&rows)] {
            let found =
                neighbors_of(&matrix, &Options { metric, perplexity: vec![10.0], ..Options::default() });
            let recall =
                true_recall(&found, (0..9000).step_by(299), |i, j| distance(metric, &rows[i], &rows[j]));
            assert!(
                found.recall() >= 0.9 && recall > found.recall() - 0.04,
                "{name}: {recall}, not {}",
                found.recall()
            );
        }
    }
}

#[test]
fn tight_groups_far_apart_and_absurd_rows_do_not_defeat_the_codes() {
    let mut rows = clouds(1500, 20, 1);
    rows.iter_mut().take(700).for_each(|row| row.iter_mut().for_each(|value| *value = 1000.0 + 0.3 * *value));
    rows[1499] = vec![1e25; 20];
    let found = neighbors_of(&dense(&rows), &Options::default());
    assert!(
        true_recall(&found, (0..1499).step_by(13), |i, j| distance(Metric::Euclidean, &rows[i], &rows[j]))
            > 0.999
    );
}

#[test]
fn a_small_distant_group_finds_itself() {
    let mut rows = clouds(20_000, 20, 1);
    rows.iter_mut().take(12).for_each(|row| row[0] += 40.0);
    let listed = entries(&neighbors_of(&dense(&rows), &Options::default()).distances().unwrap());
    assert!(listed[..12].iter().all(|row| row.iter().filter(|entry| entry.0 < 12).count() == 11));
}

struct Canberra(Rows);

impl Distance for Canberra {
    fn rows(&self) -> usize {
        self.0.len()
    }

    fn between(&self, a: usize, b: usize) -> f32 {
        self.0[a].iter().zip(&self.0[b]).map(|(a, b)| (a - b).abs() / (a.abs() + b.abs())).sum::<f64>() as f32
    }
}

#[test]
fn a_distance_of_the_callers_own_is_searched_and_checked() {
    let search = |items: &Canberra| {
        let input = Input::Custom(items);
        Neighbors::search(input, &Options::default().plan(input).unwrap(), &mut runner())
    };
    let mut items = Canberra(clouds(5000, 6, 8));
    let found = search(&items).unwrap();
    assert!(true_recall(&found, (0..5000).step_by(97), |i, j| items.between(i, j).into()) > 0.88);
    items.0[17][0] = f64::NAN;
    assert!(search(&items).unwrap_err().to_string().contains("17"));
}

#[test]
fn neighbours_found_once_serve_a_lower_perplexity() {
    let matrix = dense(&clouds(500, 5, 3));
    let (wide, options) =
        (neighbors_of(&matrix, &Options::default()), Options { perplexity: vec![5.0], ..Options::default() });
    let input = Input::Neighbors(&wide);
    let cut = Neighbors::search(input, &options.plan(input).unwrap(), &mut runner()).unwrap();
    assert_eq!(cut.distances().unwrap(), neighbors_of(&matrix, &options).distances().unwrap());
}

#[test]
fn principal_components_are_the_same_dense_or_sparse_and_uncorrelated() {
    let rows = counts(600, 60);
    let scores = |matrix: &Matrix| {
        let pca = Pca::fit(matrix, 4, &mut runner()).unwrap();
        (values(&pca.project(matrix, &mut runner()).unwrap()), pca.deviations)
    };
    let ((from_dense, deviations), (from_sparse, _)) = (scores(&dense(&rows)), scores(&sparse(&rows)));
    assert!(from_dense.iter().zip(&from_sparse).all(|(a, b)| (a - b).abs() < 1e-3 * deviations[0]));
    for (a, b) in [(0, 0), (0, 1), (2, 3), (3, 3)] {
        let covariance = from_dense.chunks(4).map(|row| row[a] * row[b]).sum::<f64>() / 599.0;
        assert!((covariance / (deviations[a] * deviations[b]) - f64::from(a == b)).abs() < 1e-4);
    }
}
