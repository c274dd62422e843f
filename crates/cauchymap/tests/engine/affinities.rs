use cauchymap::*;

use crate::support::*;

fn gaussian(row: &[(usize, f64)], bandwidth: f64) -> Vec<f64> {
    let nearest = row.iter().map(|entry| entry.1).fold(f64::INFINITY, f64::min);
    let weights: Vec<f64> = row
        .iter()
        .map(|(_, d)| ((nearest * nearest - d * d) / (2.0 * bandwidth * bandwidth)).exp())
        .collect();
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / total).collect()
}

fn perplexity(p: &[f64]) -> f64 {
    (-p.iter().filter(|&&p| p > 0.0).map(|p| p * p.ln()).sum::<f64>()).exp()
}

fn joint(rows: &Rows) -> Vec<Vec<(usize, f64)>> {
    let affinities = affinities_of(&dense(rows), &Options::default());
    entries(&affinities.joint(&mut runner()).unwrap())
}

#[test]
fn bandwidths_reach_the_perplexity_and_give_p() {
    // In 400 dimensions, all the distances of a row are nearly equal.
    for (columns, asked) in [(2, 30.0), (10, 2.0), (400, 30.0), (10, 200.0)] {
        let (matrix, options) =
            (dense(&clouds(700, columns, 2)), Options { perplexity: vec![asked], ..Options::default() });
        let distances = entries(&neighbors_of(&matrix, &options).distances().unwrap());
        let affinities = affinities_of(&matrix, &options);
        let mut expected = vec![vec![0.0; 700]; 700];
        for (i, (row, bandwidth)) in distances.iter().zip(affinities.bandwidths().unwrap()).enumerate() {
            let p = gaussian(row, bandwidth);
            assert!((perplexity(&p) / asked - 1.0).abs() < 1e-4, "{} for {asked}", perplexity(&p));
            for (&(j, _), p) in row.iter().zip(p) {
                expected[i][j] += p / 1400.0;
                expected[j][i] += p / 1400.0;
            }
        }
        let joint = entries(&affinities.joint(&mut runner()).unwrap());
        assert!((joint.iter().flatten().map(|entry| entry.1).sum::<f64>() - 1.0).abs() < 1e-6);
        for (row, expected) in joint.iter().zip(expected) {
            assert!(row.iter().all(|&(j, p)| (p - expected[j]).abs() < 1e-4 * expected[j] + 1e-12));
        }
    }
}

#[test]
fn scale_and_offset_do_not_matter() {
    let rows = clouds(300, 20, 3);
    let expected = joint(&rows);
    for change in [|v| v * 1e-30, |v| v * 1e30, |v| v + 1e6, |v| v * 1e250] {
        for (row, expected) in joint(&changed(&rows, change)).iter().zip(&expected) {
            assert_eq!(row.len(), expected.len());
            assert!(
                row.iter().zip(expected).all(|(a, b)| a.0 == b.0 && (a.1 - b.1).abs() < 1e-3 * b.1 + 1e-12)
            );
        }
    }
}

#[test]
fn p_is_symmetric_when_it_is_made_in_several_waves() {
    let joint = joint(&clouds(30_000, 3, 4));
    let weight = |i: usize, j: usize| joint[i][joint[i].binary_search_by_key(&j, |entry| entry.0).unwrap()].1;
    assert!((0..30_000).step_by(7).all(|i| joint[i].iter().all(|&(j, p)| weight(j, i) == p)));
    assert!((joint.iter().flatten().map(|entry| entry.1).sum::<f64>() - 1.0).abs() < 1e-6);
}
