//! The measures of neighbourhoods: recall, trustworthiness and nearest-neighbour accuracy.
//!
//! Each is a mean over rows, so it is estimated on some of them, the probes. The rank of a distance is a
//! count of rows, so it too is estimated, on a sample of targets.

use std::collections::HashMap;

use rayon::prelude::*;

use super::links::{Found, LINKS, List, Lists};
use super::places::Places;
use super::{Confusion, Estimate, NEAREST};
use crate::error::Result;
use crate::neighbors::ruler::Ruler;
use crate::runner::Job;
use crate::simd::dispatch;

/// Keys this close may be in the wrong order, or equal but for rounding.
const ROUNDING: f32 = 2e-6;
/// More near ties than this are true ties.
const FEW_TIES: usize = 4;

pub(super) type Labels = [Option<u32>];

/// What one row shows.
#[derive(Default)]
pub(super) struct Probe {
    pub recall: Option<f64>,
    pub trustworthiness: Option<f64>,
    pub input_accuracy: Option<f64>,
}

/// An input beside its map.
pub(super) struct Comparison<'a> {
    pub ruler: Option<&'a Ruler<'a>>,
    pub places: &'a Places,
    pub labels: Option<&'a Labels>,
    pub job: &'a Job,
}

impl Comparison<'_> {
    /// Trustworthiness is defined for fewer neighbours than half of the rows.
    pub fn neighbors(&self) -> usize {
        ((self.places.rows() - 1) / 2).clamp(1, NEAREST)
    }

    fn shown(&self, row: u32) -> Vec<u32> {
        let mut shown = vec![0; self.neighbors()];
        self.places.nearest(row, &mut shown);
        shown
    }

    /// A row's trustworthiness from the sum of its intruders' ranks beyond the last neighbour's.
    fn trust_from(&self, penalty: f64) -> f64 {
        let (n, k) = (self.places.rows() as f64, self.neighbors() as f64);
        1.0 - 2.0 * penalty / (k * (2.0 * n - 3.0 * k - 1.0)).max(1.0)
    }

    /// Measures each probe against every row.
    pub fn exactly(&self, ruler: &Ruler, probes: &[u32]) -> Result<Vec<Probe>> {
        let count = self.neighbors();
        let targets = ruler.targets((0..self.places.rows() as u32).collect(), self.job)?;
        targets.map(probes, self.job, |at, keys| {
            let row = probes[at];
            keys[row as usize] = f32::INFINITY;
            let ranks: Vec<usize> =
                self.shown(row).iter().map(|&end| self.rank(ruler, row, end, keys)).collect();
            let penalty: usize = ranks.iter().map(|rank| rank.saturating_sub(count)).sum();
            let others = keys.iter().zip(0..).filter(|(_, other)| *other != row);
            Ok(Probe {
                recall: Some(ranks.iter().filter(|&&rank| rank <= count).count() as f64 / count as f64),
                trustworthiness: Some(self.trust_from(penalty as f64)),
                input_accuracy: self.agreement(row, others.map(|(&key, other)| (key.into(), other))),
            })
        })
    }

    /// 1 for the nearest row. Tied rows all have the best of their ranks.
    fn rank(&self, ruler: &Ruler, row: u32, end: u32, keys: &[f32]) -> usize {
        let key = keys[end as usize];
        let close = key * (1.0 - ROUNDING)..key * (1.0 + ROUNDING);
        let nearer = self.count_below(keys, close.start);
        if !(2..=FEW_TIES).contains(&(self.count_below(keys, close.end) - nearer)) {
            return 1 + nearer;
        }
        let tied = keys.iter().zip(0..).filter(|(key, _)| close.contains(key));
        let is_nearer = |&(&other_key, other): &(&f32, u32)| {
            ruler.fine_key(row, other).zip(ruler.fine_key(row, end)).map_or(other_key < key, |(a, b)| a < b)
        };
        1 + nearer + tied.filter(is_nearer).count()
    }

    fn count_below(&self, keys: &[f32], bound: f32) -> usize {
        dispatch!(self.job.level, _ => keys.iter().map(|&key| u32::from(key < bound)).sum::<u32>()) as usize
    }

    /// Takes each probe's neighbours from a graph, and the ranks of its intruders from a sample of targets.
    pub fn by_graph(&self, found: &Found, probes: &[u32], targets: Vec<u32>) -> Result<Vec<Probe>> {
        let by_list = |row: u32, list: &List, shown: &[u32]| {
            Ok(Probe {
                recall: self.recall(row, list, shown)?,
                trustworthiness: None,
                input_accuracy: self.agreement(row, list.iter().map(|&(key, end)| (key.into(), end))),
            })
        };
        let Some(ruler) = self.ruler else {
            return probes.par_iter().map(|&row| by_list(row, &found.list(row), &self.shown(row))).collect();
        };
        let targets = ruler.targets(targets, self.job)?;
        targets.map(probes, self.job, |at, keys| {
            let row = probes[at];
            let (list, shown) = (found.list(row), self.shown(row));
            let mut probe = by_list(row, &list, &shown)?;
            let own = targets.rows.binary_search(&row).map(|own| keys[own] = f32::INFINITY);
            let stride = (self.places.rows() - 1) as f64 / (keys.len() - usize::from(own.is_ok())) as f64;
            let (last, shown_keys) = self.measure(ruler, row, &list, &shown)?;
            let penalty = |&key: &f32| {
                self.count_below(keys, key * (1.0 - ROUNDING)) as f64 * stride + 1.0 - shown.len() as f64
            };
            let penalties = shown_keys.iter().filter(|&&key| key > last).map(penalty);
            probe.trustworthiness = Some(self.trust_from(penalties.sum()));
            if list.len() == LINKS && list[0].0 == list[LINKS - 1].0 {
                // The list holds only the first of many tied rows. Those among the targets are a fair sample.
                let tied = keys.iter().zip(&targets.rows).filter(|(key, _)| **key <= last);
                let fair = self.agreement(row, tied.map(|(_, &other)| (0.0, other)));
                probe.input_accuracy = fair.or(probe.input_accuracy);
            }
            Ok(probe)
        })
    }

    /// The largest key that a neighbour may have, and the keys of the rows `shown`.
    fn measure(&self, ruler: &Ruler, row: u32, list: &List, shown: &[u32]) -> Result<(f32, Vec<f32>)> {
        let last = list[..shown.len().min(list.len())].last().map_or(row, |entry| entry.1);
        let targets = ruler.targets([shown, &[last]].concat(), self.job)?;
        let mut keys = targets.keys(&[row], self.job)?.concat();
        Ok((keys.pop().unwrap_or(0.0) * (1.0 + ROUNDING), keys))
    }

    /// The share of a row's listed neighbours that are `shown`. A row as near as the last of them counts.
    pub fn recall(&self, row: u32, list: &List, shown: &[u32]) -> Result<Option<f64>> {
        let count = self.neighbors().min(list.len());
        let Some(&(last, _)) = list[..count].last() else { return Ok(None) };
        let kept = match self.ruler {
            Some(ruler) if list.len() > count && list[list.len() - 1].0 == last => {
                let (last, keys) = self.measure(ruler, row, list, shown)?;
                keys.iter().filter(|&&key| key <= last).count()
            }
            _ => list.iter().filter(|(key, end)| *key <= last && shown.contains(end)).count(),
        };
        Ok(Some(kept.min(count) as f64 / count as f64))
    }

    fn agreement(&self, row: u32, others: impl Iterator<Item = (f64, u32)>) -> Option<f64> {
        let mut vote = Vote::new(self.labels?, row)?;
        others.for_each(|(key, other)| _ = vote.offer(key, other));
        vote.share()
    }
}

/// How many of the labelled rows that tie for nearest have a row's own label.
struct Vote<'a> {
    labels: &'a Labels,
    own: u32,
    nearest: f64,
    alike: usize,
    tied: usize,
}

impl<'a> Vote<'a> {
    fn new(labels: &'a Labels, row: u32) -> Option<Self> {
        Some(Self { labels, own: labels[row as usize]?, nearest: f64::INFINITY, alike: 0, tied: 0 })
    }

    /// Returns the nearest key so far.
    #[inline(always)]
    fn offer(&mut self, key: f64, other: u32) -> f64 {
        if key <= self.nearest
            && let Some(label) = self.labels[other as usize]
        {
            if key < self.nearest {
                (self.nearest, self.alike, self.tied) = (key, 0, 0);
            }
            self.alike += usize::from(label == self.own);
            self.tied += 1;
        }
        self.nearest
    }

    fn share(&self) -> Option<f64> {
        (self.tied > 0).then(|| self.alike as f64 / self.tied as f64)
    }
}

/// The accuracy of a map, on as many labelled rows as there are probes.
pub(super) fn accuracy(
    places: &Places,
    labels: &Labels,
    probes: usize,
    job: &Job,
) -> Result<Option<Estimate>> {
    let labelled: Vec<u32> = (0..labels.len() as u32).filter(|&row| labels[row as usize].is_some()).collect();
    let share = |at: u32| {
        let row = labelled[at as usize];
        let share = Vote::new(labels, row).and_then(|mut vote| {
            places.visit(row, |distance, other| vote.offer(distance, other));
            vote.share()
        });
        job.check().map(|()| share)
    };
    let shares: Result<Vec<_>> =
        super::judge::probes(labelled.len(), probes).into_par_iter().map(share).collect();
    Ok(Estimate::mean(shares?.into_iter().flatten(), labelled.len()))
}

/// How often each value occurs, commonest first.
pub(super) fn tally<T: Copy + Ord + std::hash::Hash>(values: impl Iterator<Item = T>) -> Vec<(T, usize)> {
    let mut counts = HashMap::new();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    let mut counts: Vec<(T, usize)> = counts.into_iter().collect();
    counts.sort_unstable_by_key(|&(value, count)| (std::cmp::Reverse(count), value));
    counts
}

/// The chance that two labelled rows have the same label.
pub(super) fn chance(labels: &Labels) -> f64 {
    let pairs = |count: usize| count as f64 * (count as f64 - 1.0);
    let sizes = tally(labels.iter().flatten());
    sizes.iter().map(|size| pairs(size.1)).sum::<f64>() / pairs(sizes.iter().map(|size| size.1).sum())
}

/// The five pairs of classes that are most often nearest to each other.
pub(super) fn confused(shown: &Lists, labels: &Labels) -> Vec<Confusion> {
    let pair = |(row, own): (u32, &Option<u32>)| {
        let (own, other) = ((*own)?, shown.of(row).iter().find_map(|&end| labels[end as usize])?);
        (own != other).then_some([own.min(other), own.max(other)])
    };
    let pairs = tally((0..).zip(labels).filter_map(pair));
    pairs.into_iter().take(5).map(|(classes, rows)| Confusion { classes, rows }).collect()
}
