use cauchymap::*;

use crate::support::*;

#[test]
fn new_rows_land_in_their_cloud_whatever_the_batch_or_storage() {
    let all = changed(&clouds(9300, 48, 6), |value| value.max(0.0));
    let (fitted, new) = all.split_at(9000);
    for (matrix, dims, metric, pca) in [
        (dense(fitted), 2, Metric::Euclidean, None),
        (sparse(fitted), 3, Metric::Cosine, None),
        (dense(fitted), 1, Metric::Manhattan, Some(20)),
    ] {
        let options = Options { dims, metric, pca, max_iter: Some(80), ..Options::default() };
        let map = fit(Input::Features(&matrix), &options, &mut runner()).unwrap();
        let labels = (0..9000).map(|i| Some(i % 6)).collect();
        let model = Model::new(&map, Some(matrix)).unwrap().with_labels(labels).unwrap();
        let placed = model.transform(&dense(new), &mut runner()).unwrap();
        assert_eq!(placed, model.transform(&sparse(new), &mut Runner::new(Some(7)).unwrap()).unwrap());
        let (places, reloaded) = (points(&map), Model::from_parts(model.parts().clone()).unwrap());
        for (i, place) in placed.coordinates.chunks(dims).enumerate().step_by(7) {
            assert_eq!(reloaded.transform(&dense(&new[i..=i]), &mut runner()).unwrap().coordinates, place);
            assert_eq!(
                nearest(&place.iter().copied().map(f64::from).collect::<Vec<_>>(), &places, None) % 6,
                i % 6
            );
            assert_eq!(placed.labels.as_ref().unwrap()[i], Some(i as u32 % 6));
        }
        assert_eq!(
            model.transform(&dense(&fitted[..500]), &mut runner()).unwrap().coordinates,
            map.coordinates[..500 * dims]
        );
    }
}

#[test]
fn a_new_kind_of_row_is_novel() {
    let (known, unknown): (Vec<_>, Vec<_>) =
        clouds(1200, 10, 4).into_iter().enumerate().partition(|(i, _)| i % 4 > 0);
    let [known, unknown]: [Rows; 2] =
        [known, unknown].map(|rows| rows.into_iter().map(|row| row.1).collect());
    let fitted = known[..800].to_vec();
    let model = Model::new(&map_of(&fitted, &Options::default()), Some(dense(&fitted))).unwrap();
    let novelty = |rows: &[Vec<f64>]| model.transform(&dense(rows), &mut runner()).unwrap().novelty;
    assert!(novelty(&known[800..]).iter().all(|&novelty| (0.5..2.0).contains(&novelty)));
    assert!(novelty(&unknown).iter().all(|&novelty| novelty > 3.0));
}

#[test]
fn a_map_of_distances_places_rows_by_their_distances() {
    let rows = clouds(330, 5, 3);
    let to_fitted: Rows = rows
        .iter()
        .map(|a| rows[..300].iter().map(|b| distance(Metric::Euclidean, a, b)).collect())
        .collect();
    let map = fit(Input::Distances(&dense(&to_fitted[..300])), &Options::default(), &mut runner()).unwrap();
    let model = Model::new(&map, None).unwrap();
    let placed = model.transform(&dense(&to_fitted), &mut runner()).unwrap().coordinates;
    assert_eq!(placed[..600], map.coordinates);
    assert!((300..330).all(|i| nearest(
        &[placed[2 * i].into(), placed[2 * i + 1].into()],
        &points(&map),
        None
    ) % 3
        == i % 3));
    assert!(model.transform(&dense(&rows), &mut runner()).unwrap_err().to_string().contains("needs 300"));
}
