//! The test of a border: do the rows thin out there?
//!
//! A row's margin is its distance to the far side less its distance to the near side. Any cut through one
//! cloud, however it was chosen, has as many rows at margins near 0 as further out. A real gap has fewer.

use super::links::LINKS;
use crate::error::Result;
use crate::neighbors::ruler::Ruler;
use crate::runner::Job;
use crate::sampling::{bits, quantile};

/// The distance to a side is the mean over this many of its nearest rows, or half of a small side.
const NEAREST: usize = 12;
/// A longer border is thinned to about this many rows.
const MOST_ROWS: f64 = 1400.0;
/// Margins change fastest at a cut, so even there the density of margins dips, to about this share.
const LEVEL: f64 = 0.8;
/// A valley has at most this share of the density of its lower bank.
const FLOOR: f64 = 0.55;
/// Valleys begin and end at this many evenly spaced margins.
const STEPS: usize = 24;

#[derive(Default)]
pub(super) struct Valley {
    /// Twice the log of the likelihood ratio against no valley; 0 where there is none.
    pub evidence: f64,
    /// How many times further apart the rows at the border are than the usual rows of the sparser side.
    pub spacing: f64,
}

/// The best-attested valley between two sets of rows that meet at a border.
pub(super) fn deepest(ruler: &Ruler, inside: &[u32], outside: &[u32], job: &Job) -> Result<Valley> {
    // Both sides are thinned alike, or the denser would seem nearer.
    let (fewer, both) = (inside.len().min(outside.len()) as f64, (inside.len() + outside.len()) as f64);
    let share = (MOST_ROWS / both).max(100.0 / fewer).min(1.0);
    let thinned = |rows: &[u32]| -> Vec<u32> {
        rows.iter().copied().filter(|&row| bits(25, row.into()) as f64 <= share * u64::MAX as f64).collect()
    };
    let (inside, outside) = (thinned(inside), thinned(outside));
    let count = (inside.len().min(outside.len()) / 2).min(NEAREST);
    if count < 3 {
        return Ok(Valley::default());
    }
    // Each row's margin, and the log of its distance to the last of its nearest rows on either side.
    let targets = ruler.targets([&inside[..], &outside[..]].concat(), job)?;
    let measured = targets.map(&targets.rows, job, |at, keys| {
        // A few copies of a row are one observation. Many are a cluster.
        let own = keys[at];
        if (2..=LINKS).contains(&keys.iter().filter(|&&key| key == own).count()) {
            if keys[..at].contains(&own) {
                return Ok(None);
            }
            keys.iter_mut().filter(|key| **key == own).for_each(|key| *key = f32::MAX);
        }
        keys[at] = f32::MAX;
        let (inner, outer) = keys.split_at(inside.len());
        let (inner, outer) = (&smallest(inner)[..count], &smallest(outer)[..count]);
        let distance = |keys: &[f32]| keys.iter().map(|&key| f64::from(ruler.length(key))).sum::<f64>();
        let last = (1..count).map(|taken| inner[taken - 1].max(outer[count - taken - 1]));
        let last = last.fold(inner[count - 1].min(outer[count - 1]), f32::min);
        let reach = f64::from(ruler.length(last).max(f32::MIN_POSITIVE)).ln();
        Ok(Some((distance(inner) - distance(outer), reach)))
    })?;
    let middles = |rows: &[Option<(f64, f64)>]| {
        let (mut margins, mut reaches): (Vec<f64>, Vec<f64>) = rows.iter().flatten().copied().unzip();
        (quantile(&mut margins, 0.5), quantile(&mut reaches, 0.5))
    };
    let (inner, outer) = (middles(&measured[..inside.len()]), middles(&measured[inside.len()..]));
    let mut rows: Vec<(f64, f64)> = measured.into_iter().flatten().collect();
    let (evidence, held) = search(rows.iter().map(|row| row.0).collect(), inner.0, outer.0);
    rows.sort_by(|a, b| a.0.abs().total_cmp(&b.0.abs()));
    let border = &rows[..(held as usize / 2).max(4).min(rows.len())];
    let reach = border.iter().map(|row| row.1).sum::<f64>() / border.len() as f64;
    Ok(Valley { evidence, spacing: (reach - inner.1.max(outer.1)).exp() })
}

/// The smallest keys, rising.
fn smallest(keys: &[f32]) -> [f32; NEAREST] {
    let mut least = [f32::MAX; NEAREST];
    for keys in keys.chunks(16) {
        let bound = least[NEAREST - 1];
        if keys.iter().fold(false, |any, &key| any | (key < bound)) {
            for &key in keys.iter().filter(|&&key| key < bound) {
                // Each slot keeps its key, takes the new one, or takes the one before it.
                let before = least;
                for (at, slot) in least.iter_mut().enumerate() {
                    let pushed = if at > 0 && before[at - 1] > key { before[at - 1] } else { key };
                    *slot = if pushed < *slot { pushed } else { *slot };
                }
            }
        }
    }
    least
}

/// The evidence for the best valley between two margins, and the rows in it. Banks of several widths are tried.
fn search(mut margins: Vec<f64>, low: f64, mut high: f64) -> (f64, f64) {
    margins.sort_unstable_by(f64::total_cmp);
    // An empty gap counts in the margins of both sides, so it is halved.
    let between = margins.array_windows().filter(|&&[from, to]| from >= low && to <= high);
    let widest = between.map(|&[from, to]| (to - from, to)).max_by(|a, b| a.0.total_cmp(&b.0));
    let Some((gap, end)) = widest else { return (0.0, 0.0) };
    let beyond = margins.iter_mut().chain([&mut high]).filter(|margin| **margin >= end);
    beyond.for_each(|margin| *margin -= gap / 2.0);

    let below = |bound: f64| margins.partition_point(|&margin| margin < bound) as f64;
    let term = |seen: f64, expected: f64| if seen > 0.0 { seen * (seen / expected).ln() } else { 0.0 };
    let (step, mut best) = ((high - low) / STEPS as f64, (0.0, 0.0));
    // Counts below each quarter of a step, from a whole span before the low margin to one past the high.
    let counts: Vec<f64> =
        (0..=12 * STEPS).map(|at| below(low + step * (at as f64 / 4.0 - STEPS as f64))).collect();
    for (first, last) in (1..STEPS).flat_map(|first| (first + 1..STEPS).map(move |last| (first, last))) {
        let (from, to) = (4 * (STEPS + first), 4 * (STEPS + last));
        let rows = counts[to] - counts[from];
        for width in [1, 2, 4].map(|quarters| quarters * (last - first)) {
            let bank = (counts[from] - counts[from - width]).min(counts[to + width] - counts[to]);
            let relative = width as f64 / (to - from) as f64;
            if bank > 0.0 && rows * relative <= FLOOR * bank {
                let density = (rows + bank) / (LEVEL + relative);
                let evidence = 2.0 * (term(rows, density * LEVEL) + term(bank, density * relative));
                if evidence > best.0 {
                    best = (evidence, rows);
                }
            }
        }
    }
    best
}
