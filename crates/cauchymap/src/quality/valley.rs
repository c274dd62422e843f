//! The test of a border: do the rows thin out there?
//!
//! A row's margin is its distance to the far side less its distance to the near side. Any cut through one
//! cloud, however it was chosen, has as many rows at margins near 0 as further out. A real gap has fewer.

use crate::error::Result;
use crate::neighbors::ruler::Ruler;
use crate::runner::Job;
use crate::sampling::{bits, quantile};

/// The distance to a side is the mean over this many of its nearest rows.
const NEAREST: usize = 5;
/// A longer border is thinned to about this many rows.
const MOST_ROWS: f64 = 2000.0;
/// A valley has at most this share of the density of its lower bank.
const FLOOR: f64 = 0.5;
/// Valleys begin and end at this many evenly spaced margins.
const STEPS: usize = 24;

#[derive(Default)]
pub(super) struct Valley {
    /// Twice the log of the likelihood ratio against a level density; 0 for no valley.
    pub evidence: f64,
    /// The rows in it.
    pub rows: f64,
}

/// The best-attested valley between two sets of rows that meet at a border.
pub(super) fn deepest(ruler: &Ruler, inside: &[u32], outside: &[u32], job: &Job) -> Result<Valley> {
    // Both sides are thinned alike, or the denser would seem nearer.
    let share = (MOST_ROWS / (inside.len() + outside.len()) as f64).max(100.0 / inside.len() as f64).min(1.0);
    let thinned = |rows: &[u32]| -> Vec<u32> {
        rows.iter().copied().filter(|&row| bits(25, row.into()) as f64 <= share * u64::MAX as f64).collect()
    };
    let (inside, outside) = (thinned(inside), thinned(outside));
    if inside.len().min(outside.len()) <= NEAREST {
        return Ok(Valley::default());
    }
    let targets = ruler.targets([&inside[..], &outside[..]].concat(), job)?;
    let mut margins = targets.map(&targets.rows, job, |at, keys| {
        keys[at] = f32::INFINITY;
        let distance =
            |keys: &[f32]| smallest(keys).map(|key| f64::from(ruler.length(key))).iter().sum::<f64>();
        Ok(distance(&keys[..inside.len()]) - distance(&keys[inside.len()..]))
    })?;
    let (inner, outer) = margins.split_at_mut(inside.len());
    let middles = (quantile(inner, 0.5), quantile(outer, 0.5));
    let valley = search(margins, middles);
    Ok(Valley { rows: valley.rows / share, ..valley })
}

fn smallest(keys: &[f32]) -> [f32; NEAREST] {
    let mut least = [f32::MAX; NEAREST];
    for keys in keys.chunks(16) {
        let bound = least[NEAREST - 1];
        if keys.iter().fold(false, |any, &key| any | (key < bound)) {
            for &key in keys {
                // A key sinks to its place, and pushes the larger ones along.
                least.iter_mut().fold(key, |key, slot| {
                    let (low, high) = if key < *slot { (key, *slot) } else { (*slot, key) };
                    *slot = low;
                    high
                });
            }
        }
    }
    least
}

/// Tries every valley between the two sides' middle margins, with banks of several widths.
fn search(mut margins: Vec<f64>, (low, mut high): (f64, f64)) -> Valley {
    margins.sort_unstable_by(f64::total_cmp);
    // An empty gap counts in the margins of both sides, so it is halved.
    let between = margins.windows(2).filter(|pair| pair[0] >= low && pair[1] <= high);
    let Some((gap, end)) =
        between.map(|pair| (pair[1] - pair[0], pair[1])).max_by(|a, b| a.0.total_cmp(&b.0))
    else {
        return Valley::default();
    };
    margins
        .iter_mut()
        .chain([&mut high])
        .filter(|margin| **margin >= end)
        .for_each(|margin| *margin -= gap / 2.0);

    let count = |from: f64, to: f64| {
        (margins.partition_point(|&margin| margin < to) - margins.partition_point(|&margin| margin < from))
            as f64
    };
    let (step, mut best) = ((high - low) / STEPS as f64, Valley::default());
    for (first, last) in (1..STEPS).flat_map(|first| (first + 1..STEPS).map(move |last| (first, last))) {
        let (from, to) = (low + step * first as f64, low + step * last as f64);
        let rows = count(from, to);
        for relative in [0.25, 0.5, 1.0] {
            let width = relative * (to - from);
            let bank = count(from - width, from).min(count(to, to + width));
            if bank > 0.0 && rows * relative <= FLOOR * bank {
                let level = (rows + bank) / (1.0 + relative);
                let term =
                    |seen: f64, expected: f64| if seen > 0.0 { seen * (seen / expected).ln() } else { 0.0 };
                let evidence = 2.0 * (term(rows, level) + term(bank, level * relative));
                if evidence > best.evidence {
                    best = Valley { evidence, rows };
                }
            }
        }
    }
    best
}
