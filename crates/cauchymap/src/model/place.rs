//! One new row's place, novelty and label, from its distances to its nearest fitted rows.

use super::ModelParts;
use crate::affinity::calibrate::Calibrator;
use crate::simd::*;

/// A new row attends to fewer neighbours than a fitted one, as it cannot move them to suit itself.
const PERPLEXITY: f64 = 5.0;
/// Neighbours with less of the affinity than this are left out of the place and the vote.
const LIGHTEST: f32 = 0.002;
const STEPS: usize = 12;

pub(super) struct Placer<'a> {
    parts: &'a ModelParts,
    /// The least reach that novelty is measured against, for rows whose neighbours are all copies.
    least_reach: f64,
    level: Level,
    wide: Calibrator,
    narrow: Calibrator,
    weights: Vec<f32>,
    /// The neighbours that count, heaviest first.
    anchors: Vec<(u32, f32)>,
}

impl<'a> Placer<'a> {
    pub fn new(parts: &'a ModelParts, least_reach: f64, level: Level) -> Self {
        let narrow = PERPLEXITY.min(parts.perplexity);
        let (wide, narrow) = (Calibrator::new(parts.perplexity), Calibrator::new(narrow));
        Self { parts, least_reach, level, wide, narrow, weights: Vec::new(), anchors: Vec::new() }
    }

    /// Writes the place, and returns the novelty and the label. A row with a `twin` takes its place.
    pub fn place(
        &mut self,
        rows: &[u32],
        distances: &[f32],
        unit: f64,
        twin: Option<u32>,
        place: &mut [f32],
    ) -> (f32, Option<u32>) {
        self.weights.clear();
        self.weights.extend_from_slice(distances);
        let reach = self.wide.weigh(self.level, &mut self.weights, &[]).reach;
        let usual: f64 = rows
            .iter()
            .zip(&self.weights)
            .map(|(&row, &p)| f64::from(p) * self.parts.reaches[row as usize])
            .sum();
        let novelty = (f64::from(reach) * unit / usual.max(self.least_reach)).min(f32::MAX.into()) as f32;

        self.weights.copy_from_slice(distances);
        self.narrow.weigh(self.level, &mut self.weights, &[]);
        let lightest = LIGHTEST.min(0.5 / rows.len() as f32);
        self.anchors.clear();
        self.anchors.extend(
            rows.iter().copied().zip(self.weights.iter().copied()).filter(|anchor| anchor.1 >= lightest),
        );
        self.anchors.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let at_no_distance = || {
            rows.iter().zip(distances).filter(|(_, distance)| **distance == 0.0).map(|(&row, _)| row).min()
        };
        match twin.or_else(at_no_distance) {
            Some(twin) => place.copy_from_slice(self.place_of(twin)),
            None => self.settle(place),
        }
        (novelty, self.vote())
    }

    fn place_of(&self, row: u32) -> &'a [f32] {
        &self.parts.coordinates[row as usize * self.parts.dims..][..self.parts.dims]
    }

    fn stretch(&self, place: &[f32], row: u32) -> f32 {
        place.iter().zip(self.place_of(row)).fold(1.0, |sum, (a, b)| sum + (a - b) * (a - b))
    }

    /// Minimises t-SNE's attraction Σ p ln(1 + e²) by reweighted means, from the neighbour with the most
    /// affinity around it. The heavy tail picks one island where a plain mean would fall between two.
    fn settle(&self, place: &mut [f32]) {
        let support = |row: u32| {
            self.anchors
                .iter()
                .map(|&(other, p)| p / self.stretch(self.place_of(row), other).sqrt())
                .sum::<f32>()
        };
        let best = self
            .anchors
            .iter()
            .take(8)
            .map(|anchor| (support(anchor.0), anchor.0))
            .max_by(|a, b| a.0.total_cmp(&b.0));
        place.copy_from_slice(self.place_of(best.map_or(0, |best| best.1)));
        let mut shift = vec![0.0; place.len()];
        for _ in 0..STEPS {
            let mut total = f32::MIN_POSITIVE;
            for &(row, p) in &self.anchors {
                let weight = p / self.stretch(place, row);
                total += weight;
                shift
                    .iter_mut()
                    .zip(&*place)
                    .zip(self.place_of(row))
                    .for_each(|((shift, own), other)| *shift += weight * (other - own));
            }
            place.iter_mut().zip(&mut shift).for_each(|(own, shift)| *own += std::mem::take(shift) / total);
        }
    }

    /// The label with the most affinity; among equals, that of the nearest row.
    fn vote(&self) -> Option<u32> {
        let labels = self.parts.labels.as_ref()?;
        let mut votes: Vec<(u32, f32)> = Vec::new();
        for (label, p) in self.anchors.iter().filter_map(|&(row, p)| Some((labels[row as usize]?, p))) {
            match votes.iter_mut().find(|vote| vote.0 == label) {
                Some(vote) => vote.1 += p,
                None => votes.push((label, p)),
            }
        }
        votes.into_iter().rev().max_by(|a, b| a.1.total_cmp(&b.1)).map(|vote| vote.0)
    }
}
