use cauchymap::*;

use crate::support::*;

fn dense_joint(matrix: &Matrix, options: Options) -> Rows {
    let mut joint = vec![vec![0.0; matrix.rows()]; matrix.rows()];
    for (row, entries) in
        joint.iter_mut().zip(entries(&affinities_of(matrix, &options).joint(&mut runner()).unwrap()))
    {
        entries.into_iter().for_each(|(column, p)| row[column] = p);
    }
    joint
}

#[test]
fn every_member_parts_clusters_with_the_same_bits_at_any_thread_count() {
    let rows = dense(&clouds(4000, 10, 4));
    for options in family() {
        let [one, seven] = [1, 7].map(|threads| {
            fit(Input::Features(&rows), &options, &mut Runner::new(Some(threads)).unwrap()).unwrap()
        });
        assert!(one.coordinates == seven.coordinates && one.kl == seven.kl, "{}", one.plan);
        assert!(purity(&one, |i| i % 4) > 0.99, "{}", one.plan);
    }
}

#[test]
fn several_perplexities_give_the_mean_of_their_matrices() {
    let rows = dense(&clouds(200, 4, 1));
    let joint = |perplexity: &[f64]| {
        dense_joint(
            &rows,
            Options { perplexity: perplexity.to_vec(), method: Method::Exact, ..Options::default() },
        )
        .concat()
    };
    let (both, small, large) = (joint(&[40.0, 5.0]), joint(&[5.0]), joint(&[40.0]));
    assert!((0..both.len()).all(|at| (both[at] - (small[at] + large[at]) / 2.0).abs() < 1e-9));
}

#[test]
fn a_thinned_perplexity_weighs_each_distance_as_the_whole_one_does() {
    let rows = clouds(2500, 12, 1);
    // The share of P within each tenth of the way to a distance of 6.
    let profile = |matrix: &Matrix, recall: f64| {
        let options = Options { perplexity: vec![10.0, 400.0], recall, ..Options::default() };
        assert_eq!(options.plan(Input::Features(matrix)).unwrap().scales[1].groups > 1, recall < 1.0);
        let mut shares = [0.0; 11];
        for (i, row) in dense_joint(matrix, options).iter().enumerate() {
            for (j, p) in row.iter().enumerate().filter(|(_, p)| **p > 0.0) {
                shares[((distance(Metric::Euclidean, &rows[i], &rows[j]) / 0.6) as usize).min(10)] += p;
            }
        }
        shares
    };
    let whole = profile(&dense(&rows), 1.0);
    for thinned in [profile(&dense(&rows), 0.9), profile(&sparse(&rows), 0.9)] {
        assert!(
            thinned.iter().zip(whole).all(|(a, b)| (a - b).abs() < 0.012),
            "{thinned:?} against {whole:?}"
        );
    }
}

#[test]
fn a_sweep_makes_the_maps_that_separate_fits_would() {
    let rows = dense(&clouds(300, 8, 3));
    let pca = Options { algorithm: Algorithm::Pca, ..Options::default() };
    let settings = [Options { perplexity: vec![5.0], ..Options::default() }, Options::default(), pca];
    let mut maps = Vec::new();
    let keep = |map, _: &mut Runner| {
        maps.push(map);
        Ok(())
    };
    sweep(Input::Features(&rows), &settings, &mut runner(), keep).unwrap();
    let alone = settings.map(|options| fit(Input::Features(&rows), &options, &mut runner()).unwrap());
    assert!((maps[0].kl / alone[0].kl - 1.0).abs() < 0.05 && (maps[1].kl / alone[1].kl - 1.0).abs() < 0.05);
    assert_eq!(maps[2].coordinates, alone[2].coordinates);
}

#[test]
fn pca_keeps_the_distances_of_a_plane() {
    let plane: Rows = clouds(50, 2, 2).iter().map(|r| vec![0.6 * r[0], r[1], 7.0, 0.8 * r[0]]).collect();
    let options = Options { algorithm: Algorithm::Pca, dims: 5, ..Options::default() };
    let points = points(&fit(Input::Features(&dense(&plane)), &options, &mut runner()).unwrap());
    let from_first = |rows: &Rows, i: usize| distance(Metric::Euclidean, &rows[0], &rows[i]);
    assert!((0..50).all(|i| (from_first(&plane, i) - from_first(&points, i)).abs() < 1e-3));
}

#[test]
fn a_resumed_descent_keeps_the_map_and_follows_the_new_settings() {
    let (rows, runner) = (clouds(600, 8, 3), &mut runner());
    let first = map_of(&rows, &Options::default());
    let affinities = first.affinities.clone().unwrap();
    let plan =
        Options { exaggeration: 4.0, ..Options::default() }.plan(Input::Affinities(&affinities)).unwrap();
    let mut descent = Descent::resume(affinities, &first.coordinates, &plan, runner).unwrap();
    assert_eq!(descent.coordinates(), first.coordinates);
    descent.finish(runner).unwrap();
    let gap = |map: &[f32]| (0..100).map(|i| (map[6 * i] - map[6 * i + 6]).abs()).sum::<f32>();
    assert!(gap(&descent.coordinates()) < 0.3 * gap(&first.coordinates));
}

#[test]
fn a_setting_that_would_do_nothing_is_refused() {
    let (rows, usual) = (dense(&clouds(50, 3, 1)), Options::default);
    for (name, options) in [
        ("dof", Options { dof: 0.5, algorithm: Algorithm::Sne, ..usual() }),
        ("dof", Options { dof: 0.0, ..usual() }),
        ("density_weight", Options { density_weight: 0.1, dims: 4, ..usual() }),
        ("intrinsic", Options { intrinsic: true, algorithm: Algorithm::Pca, ..usual() }),
        ("learning_rate", Options { schedule: Some(Regime::Spectral), learning_rate: Some(1.0), ..usual() }),
        ("exaggeration", Options { schedule: Some(Regime::Spectral), exaggeration: 2.0, ..usual() }),
        ("perplexity", Options { perplexity: vec![5.0, 50.0], ..usual() }),
    ] {
        assert!(
            options.plan(Input::Features(&rows)).unwrap_err().to_string().starts_with(name),
            "{options:?}"
        );
    }
}
