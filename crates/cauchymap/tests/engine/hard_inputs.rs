use cauchymap::*;

use crate::support::*;

fn refusal(rows: &Rows, options: Options) -> String {
    fit(Input::Features(&dense(rows)), &options, &mut runner()).unwrap_err().to_string()
}

#[test]
fn errors_name_the_place_and_the_remedy() {
    let (mut rows, usual) = (clouds(20, 3, 2), Options::default);
    assert!(refusal(&rows, Options { perplexity: vec![20.0], ..usual() }).contains("above 0 and below 20"));
    assert!(refusal(&rows, Options { perplexity: vec![f64::NAN], ..usual() }).contains("perplexity"));
    assert!(refusal(&rows, Options { momentum: Some(0.5), ..usual() }).contains("learning_rate"));
    assert!(
        refusal(&rows, Options { init: Init::Supplied(dense(&rows)), ..usual() }).contains("20 rows of 2")
    );
    assert!(refusal(&rows[..1].to_vec(), usual()).contains("at least 2 rows"));
    rows[7][2] = f64::INFINITY;
    assert!(
        Matrix::dense(rows.concat(), 20, 3).unwrap_err().to_string().contains("infinity at row 7, column 2")
    );
    let negative = dense(&[vec![0.0, -1.0], vec![1.0, 0.0]]);
    assert!(
        fit(Input::Distances(&negative), &usual(), &mut runner())
            .unwrap_err()
            .to_string()
            .contains("row 0, column 1")
    );
}

#[test]
fn a_job_of_too_many_edges_is_refused_with_its_size() {
    let matrix = Matrix::dense(vec![0.0f32; 2_000_000], 2_000_000, 1).unwrap();
    let options = Options { perplexity: vec![1000.0], max_memory: Some(16 << 30), ..Options::default() };
    let Err(Error::Memory { needed, .. }) = options.plan(Input::Features(&matrix)) else {
        panic!("not refused")
    };
    assert!(needed > 8 * 6_000_000_000);
}

#[test]
fn few_rows_lower_the_perplexity_with_a_note() {
    for rows in [2, 3, 5, 31] {
        let map = map_of(&clouds(rows, 4, 2), &Options::default());
        assert!(map.plan.perplexity.unwrap() < rows as f64 && map.plan.notes[0].contains("lowered"));
        assert!(rows < 5 || purity(&map, |i| i % 2) == 1.0);
    }
}

#[test]
fn degenerate_columns_give_a_map() {
    assert!(map_of(&vec![vec![3.0; 4]; 500], &Options::default()).plan.notes[0].contains("nothing"));
    let single =
        clouds(300, 1, 1).iter().enumerate().map(|(i, row)| vec![row[0] + 20.0 * (i % 2) as f64]).collect();
    assert_eq!(purity(&map_of(&single, &Options::default()), |i| i % 2), 1.0);
}

#[test]
fn equal_rows_lie_together() {
    let patterns = clouds(200, 10, 1);
    let repeated: Rows = (0..2000).map(|i| patterns[i % 200].clone()).collect();
    let places = points(&map_of(&repeated, &Options::default()));
    assert!((0..2000).all(|i| places[i] == places[i % 200]));

    let mut rows = clouds(2000, 10, 3);
    rows.extend(vec![vec![20.0; 10]; 5000]);
    let map = map_of(&rows, &Options::default());
    assert!(purity(&map, |i| if i < 2000 { i % 3 } else { 3 }) > 0.99);
}

#[test]
fn an_absurd_row_leaves_the_others_as_they_were() {
    let mut rows = clouds(2000, 20, 5);
    let without = map_of(&rows, &Options::default());
    rows.push(vec![1e30; 20]);
    let with = map_of(&rows, &Options::default());
    assert!(
        purity(&with, |i| i % 5) > 0.99 && (with.kl - without.kl).abs() < 0.03,
        "{} and {}",
        with.kl,
        without.kl
    );
}

#[test]
fn a_map_without_structure_recovers_from_its_collapse() {
    for learning_rate in [None, Some(200.0)] {
        let map = map_of(
            &clouds(80, 50, 1),
            &Options { learning_rate, early_exaggeration: 30.0, ..Options::default() },
        );
        assert!(map.coordinates.iter().any(|value| value.abs() > 1.0), "{}", map.plan);
    }
}

#[test]
fn every_method_maps_degenerate_repeated_absurd_and_rescaled_rows() {
    let (plain, patterns) = (clouds(400, 5, 2), clouds(20, 5, 2));
    let (mut absurd, mut zero) = (plain.clone(), plain.clone());
    (absurd[1], zero[1]) = (vec![1e30; 5], vec![0.0; 5]);
    let repeated: Rows = (0..1200).map(|i| patterns[i % 20].clone()).collect();
    let rescaled =
        [|v| v * 1e-30, |v| v * 1e30, |v| v + 1e6].map(|change: fn(f64) -> f64| changed(&plain, change));
    for options in family() {
        for rows in rescaled.iter().chain([&absurd, &repeated]) {
            assert!(purity(&map_of(rows, &options), |i| i % 2) > 0.99, "{options:?}");
        }
        assert!(
            purity(&map_of(&zero, &Options { metric: Metric::Cosine, ..options.clone() }), |i| i % 2) > 0.98
        );
        for rows in
            [vec![vec![3.0, 4.0]; 150], clouds(2, 3, 1), clouds(3, 3, 1), clouds(31, 1, 1), clouds(80, 50, 1)]
        {
            assert!(
                map_of(&rows, &options).coordinates.iter().all(|value| value.abs() < 2000.0),
                "{options:?}"
            );
        }
    }
}

#[test]
fn every_method_parts_blocks_of_distances_and_survives_a_stray_start() {
    let distance = |i: usize, j: usize| f64::from(i != j) + 9.0 * f64::from(i % 4 != j % 4);
    let blocks = dense(&(0..200).map(|i| (0..200).map(|j| distance(i, j)).collect()).collect::<Rows>());
    let (rows, mut start) = (clouds(3000, 10, 3), clouds(3000, 2, 3));
    start[0] = vec![1e9, -1e7];
    for options in family() {
        assert_eq!(purity(&fit(Input::Distances(&blocks), &options, &mut runner()).unwrap(), |i| i % 4), 1.0);
        let map = map_of(&rows, &Options { init: Init::Supplied(dense(&start)), ..options });
        assert!(purity(&map, |i| i % 3) > 0.98, "{}", map.plan);
    }
}

#[test]
fn any_shape_scale_and_options_give_a_finite_map_or_an_error() {
    let (mut random, mut maps) = (Random(11), 0);
    for _ in 0..600 {
        let (count, columns) = (random.pick(&[2, 3, 9, 17, 64, 130, 300]), random.pick(&[1, 2, 8, 17, 33]));
        let (scale, floor, patterns) = (
            random.pick(&[1e-300, 1e-30, 1.0, 1e30, 1e300]),
            random.pick(&[-99.0, 0.0, 8.0]),
            random.pick(&[1, 3, 1000]),
        );
        let distinct =
            changed(&clouds(count, columns, 3), |value| if value > floor { value * scale } else { 0.0 });
        let mut rows: Rows = (0..count).map(|i| distinct[i % patterns].clone()).collect();
        rows[0][0] = random.pick(&[rows[0][0], 0.0, f64::MAX, -1e-320]);
        let options = Options {
            dims: random.pick(&[1, 2, 2, 3, 9]),
            metric: random.pick(Metric::NAMES).parse().unwrap(),
            init: random.pick(Init::NAMES).parse().unwrap(),
            perplexity: random.pick(&[&[][..], &[], &[0.01], &[1.0], &[8.5], &[1.5, 6.0]]).to_vec(),
            pca: random.pick(&[None, None, None, Some(2)]),
            learning_rate: random.pick(&[None, None, Some(1e-3), Some(1e12)]),
            early_exaggeration: random.pick(&[1.0, 12.0, 1e6]),
            max_iter: Some(random.pick(&[0, 1, 60])),
            ..random.pick(&family())
        };
        let matrix = random.pick(&[dense as fn(&[Vec<f64>]) -> Matrix<'static>, sparse])(&rows);
        match fit(Input::Features(&matrix), &options, &mut runner()) {
            Ok(map) => {
                let finite = |values: &[f32]| values.iter().all(|value| value.is_finite());
                assert!(
                    finite(&map.coordinates) && map.kl.is_finite(),
                    "{count} x {columns} x {scale}: {}",
                    map.plan
                );
                let placed = Model::new(&map, Some(matrix.view()))
                    .unwrap()
                    .transform(&dense(&distinct), &mut runner())
                    .unwrap();
                assert!(
                    finite(&placed.coordinates) && finite(&placed.novelty),
                    "{count} x {columns} x {scale}: {}",
                    map.plan
                );
                maps += 1;
            }
            Err(error) => {
                std::assert_matches!(error, Error::Option { .. }, "{count} x {columns} x {scale}")
            }
        }
    }
    assert!(maps > 350);
}
