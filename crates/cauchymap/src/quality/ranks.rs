//! The measures that rank distances at every scale: their correlation, and the area under R_NX.

use super::Estimate;
use super::places::Places;
use crate::error::Result;
use crate::neighbors::ruler::Ruler;
use crate::runner::Job;

/// The places of keys that are not negative, each below its key's bits, in rising order of key.
fn ordered(keys: impl Iterator<Item = f32>) -> Vec<u64> {
    let mut packed: Vec<u64> = keys.zip(0..).map(|(key, at)| u64::from(key.to_bits()) << 32 | at).collect();
    packed.sort_unstable();
    packed
}

/// A distance on the map in single precision, with room for a map that one far point has made tiny.
fn map_key(places: &Places, a: u32, b: u32) -> f32 {
    (places.squared_distance(a, b).sqrt() * 1e30) as f32
}

/// Ranks with a mean of 0 and a variance of 1, ties sharing their mean; `None` if all keys are equal.
fn standard_ranks(keys: impl Iterator<Item = f32>) -> Option<Vec<f64>> {
    let order = ordered(keys);
    let (mut ranks, mut before, count) = (vec![0.0; order.len()], 0.0, order.len() as f64);
    for tie in order.chunk_by(|a, b| a >> 32 == b >> 32) {
        let rank = before + (tie.len() as f64 - count) / 2.0;
        tie.iter().for_each(|&entry| ranks[entry as u32 as usize] = rank);
        before += tie.len() as f64;
    }
    let deviation = (ranks.iter().map(|rank| rank * rank).sum::<f64>() / count).sqrt();
    (deviation > 0.0).then(|| ranks.into_iter().map(|rank| rank / deviation).collect())
}

/// Spearman's correlation over all pairs of some rows.
pub(super) fn correlation(
    ruler: &Ruler,
    places: &Places,
    rows: &[u32],
    job: &Job,
) -> Result<Option<Estimate>> {
    let keys = ruler.targets(rows.to_vec(), job)?.map(rows, job, |at, keys| Ok(keys[..at].to_vec()))?;
    let pairs = || (0..rows.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    let (Some(input), Some(map)) = rayon::join(
        || standard_ranks(keys.iter().flatten().copied()),
        || standard_ranks(pairs().map(|(a, b)| map_key(places, rows[a], rows[b]))),
    ) else {
        return Ok(None);
    };
    let value = input.iter().zip(&map).map(|(u, v)| u * v).sum::<f64>() / input.len() as f64;
    // Pairs that share a row are not independent, so the error comes from each row's influence.
    let mut influences = vec![0.0; rows.len()];
    for ((a, b), (u, v)) in pairs().zip(input.iter().zip(&map)) {
        let influence = (2.0 * u * v - value * (u * u + v * v)) / (rows.len() - 1) as f64;
        influences[a] += influence;
        influences[b] += influence;
    }
    let spread = Estimate::mean(influences.into_iter(), places.rows());
    Ok(spread.map(|spread| Estimate { value: value.clamp(-1.0, 1.0), error: spread.error }))
}

/// The area under R_NX, from the ranks of all rows around each probe.
///
/// A row at ranks r and s is in both neighbourhoods of every size K ≥ max(r, s), so the area is a sum over
/// rows of what those sizes weigh.
pub(super) fn rnx_auc(ruler: &Ruler, places: &Places, probes: &[u32], job: &Job) -> Result<Option<Estimate>> {
    let rows = places.rows();
    let (mut weight_from, mut by_chance, mut total) = (vec![0.0; rows], 0.0, 0.0);
    for size in (1..rows - 1).rev() {
        let (others, k) = ((rows - 1) as f64, size as f64);
        weight_from[size] = weight_from[size + 1] + others / (k * k * (others - k));
        by_chance += 1.0 / (others - k);
        total += 1.0 / k;
    }
    let all: Vec<u32> = (0..rows as u32).collect();
    let areas = ruler.targets(all, job)?.map(probes, job, |at, keys| {
        let row = probes[at];
        let others = || (0..rows as u32).filter(move |&other| other != row);
        let mut ranks = vec![0; rows - 1];
        for (entry, rank) in ordered(others().map(|other| keys[other as usize])).into_iter().zip(1u32..) {
            ranks[entry as u32 as usize] = rank;
        }
        job.check()?;
        let on_map = ordered(others().map(|other| map_key(places, row, other))).into_iter().zip(1..);
        let shared = on_map.map(|(entry, rank)| weight_from[ranks[entry as u32 as usize].max(rank) as usize]);
        Ok((shared.sum::<f64>() - by_chance) / total)
    })?;
    Ok(Estimate::mean(areas.into_iter(), rows))
}
