//! The features that set some rows apart from the rest.

use crate::matrix::Matrix;
use crate::sampling::sample;

/// Each side's means are taken over at most this many rows.
const MOST_ROWS: usize = 2000;
/// No effect is larger, so that a feature that is constant on each side has one.
const LARGEST_EFFECT: f64 = 20.0;

/// How a feature differs between some rows and the rest.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Trait {
    /// The feature's column.
    pub column: usize,
    /// The mean inside less the mean outside, over the root of their mean variance; at most 20 either way.
    pub effect: f64,
    /// The mean over the rows.
    pub inside: f64,
    /// The mean over the rest.
    pub outside: f64,
}

/// The `count` features that differ most between these rows and the rest, strongest first.
///
/// Repeats, and rows that the matrix lacks, are passed over. Of more than 2,000 rows a side, a sample is used.
pub fn traits(features: &Matrix, rows: &[u32], count: usize) -> Vec<Trait> {
    let mut rows: Vec<u32> = rows.iter().copied().filter(|&row| (row as usize) < features.rows()).collect();
    rows.sort_unstable();
    rows.dedup();
    if rows.is_empty() || rows.len() == features.rows() {
        return Vec::new();
    }
    let inside = sample(rows.len(), MOST_ROWS, 26).into_iter().map(|at| rows[at as usize]);
    let mut passed = 0;
    let outside = sample(features.rows() - rows.len(), MOST_ROWS, 27).into_iter().map(|at| {
        while rows.get(passed).is_some_and(|&row| row <= at + passed as u32) {
            passed += 1;
        }
        at + passed as u32
    });
    let (inside, outside) = (moments(features, inside.collect()), moments(features, outside.collect()));
    let compare = |column: usize| {
        let ((inside, own), (outside, other)) = (inside[column], outside[column]);
        let effect = ((inside - outside) / own.midpoint(other).sqrt()).clamp(-LARGEST_EFFECT, LARGEST_EFFECT);
        (effect.abs() > 0.0).then_some(Trait { column, effect, inside, outside })
    };
    let mut traits: Vec<Trait> = (0..features.columns()).filter_map(compare).collect();
    traits.sort_by(|a, b| b.effect.abs().total_cmp(&a.effect.abs()));
    traits.truncate(count);
    traits
}

/// Each column's mean and variance over some rows.
fn moments(features: &Matrix, rows: Vec<u32>) -> Vec<(f64, f64)> {
    // Dense columns are measured from their first value, so that a large offset costs no digits.
    let (mut origin, mut values) = (vec![0.0; features.columns()], Vec::new());
    if features.pattern().is_none() {
        features.read_stored(rows[0] as usize, &mut origin);
    }
    let mut sums = vec![(0.0, 0.0); features.columns()];
    for &row in &rows {
        features.read_stored(row as usize, &mut values);
        let columns = features.indices(row as usize);
        for (at, value) in values.iter().enumerate() {
            let column = columns.get(at).map_or(at, |&column| column as usize);
            let (value, sum) = (value - origin[column], &mut sums[column]);
            *sum = (sum.0 + value, sum.1 + value * value);
        }
    }
    let count = rows.len() as f64;
    let finish = |((sum, squares), origin): ((f64, f64), f64)| {
        (origin + sum / count, (squares / count - (sum / count).powi(2)).max(0.0))
    };
    sums.into_iter().zip(origin).map(finish).collect()
}
