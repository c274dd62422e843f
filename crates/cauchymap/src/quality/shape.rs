//! Whether a group is a curve, a sheet or a cloud, and so what a test must ask of its border.
//!
//! The fewer its dimensions, the fewer rows lie along a border, so the more often chance parts them; and the
//! more a fold, which brings far rows near, can pass for a valley.

use super::links::Lists;
use crate::sampling::sample;

const NEAREST: usize = 5;
/// The least cohesion of a curve and of a sheet. It is about 0.72, 0.58 and 0.49 in 1, 2 and 3 dimensions.
const CURVE: f64 = 0.63;
const SHEET: f64 = 0.52;
const DEPTH: usize = 4;

pub(super) struct Shape {
    /// A cut through such a group severs more mutual links than this.
    pub loose_links: usize,
    /// How many times further apart the rows in a valley must be than those on its sparser bank.
    pub spacing: f64,
    /// How many links deep the test looks on each side of a border.
    pub depth: usize,
}

impl Shape {
    pub fn of(rows: &[u32], lists: &Lists) -> Self {
        match cohesion(rows, lists) {
            CURVE.. => Self { loose_links: 2, spacing: 2.8, depth: DEPTH },
            // A link is short beside a large sheet, and the test must reach its banks.
            SHEET.. => Self { loose_links: 8, spacing: 1.4, depth: DEPTH.max(rows.len().isqrt() / 8) },
            _ => Self { loose_links: 8, spacing: 0.0, depth: DEPTH },
        }
    }
}

/// The share of a row's neighbours' neighbours that are itself or its own neighbours, beyond chance.
fn cohesion(rows: &[u32], lists: &Lists) -> f64 {
    let nearest = |row: u32| &lists.of(row)[..NEAREST.min(lists.of(row).len())];
    let (mut shared, mut all) = (0, 0);
    for row in sample(rows.len(), 256, 28).into_iter().map(|at| rows[at as usize]) {
        for further in nearest(row).iter().flat_map(|&end| nearest(end)) {
            shared += usize::from(*further == row || nearest(row).contains(further));
            all += 1;
        }
    }
    let chance = (NEAREST as f64 / (rows.len() - 1) as f64).min(0.9);
    (shared as f64 / f64::from(all).max(1.0) - chance) / (1.0 - chance)
}
