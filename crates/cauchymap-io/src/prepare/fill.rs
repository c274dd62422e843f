//! Filling in missing values.
//!
//! Any average, a column's or a neighbourhood's, has less spread than real values, so rows that lack the
//! same columns come out alike and form an island of their own. Instead each gap takes the real value of one
//! of the ten most similar rows (a random hot deck), picked by a hash of the row so that it is repeatable.

use rayon::prelude::*;

use super::options::Fill;
use super::scale::sample_rows;
use crate::error::Result;
use crate::table::{Block, Floats, Table};

const CHOICES: usize = 10;
/// How many of the nearest donors are asked for a value before the mean is used.
const ASKED: usize = 200;

/// A sample of the fitted rows, scaled and with their own gaps, that lend their values.
#[derive(Debug, Clone, Default)]
pub(crate) struct Donors {
    pub values: Vec<f64>,
}

impl Donors {
    /// As many as can be compared with every incomplete row in a few seconds; with no such row, a few for
    /// the sake of new ones.
    pub(super) fn sample(block: &Block, incomplete_rows: usize) -> Self {
        let width = block.columns;
        let wanted = match incomplete_rows {
            0 => (100_000 / width).clamp(50, 1000),
            rows => (20_000_000_000 / (rows as u64 * (width as u64 + 20))).clamp(200, 5000) as usize,
        };
        let rows = sample_rows(block.rows, wanted);
        Self {
            values: rows
                .flat_map(|row| (0..width).map(move |at| block.values.get(row * width + at)))
                .collect(),
        }
    }

    /// Fills the gaps of a dense block. Columns of one `question`, a category's levels, share their donor.
    pub(super) fn fill(
        &self,
        block: &mut Block,
        method: Fill,
        question: &[usize],
        table: &Table,
    ) -> Result<()> {
        let width = block.columns;
        let means: Vec<f64> = (0..width)
            .map(|at| {
                let known = self.values.iter().skip(at).step_by(width).filter(|value| !value.is_nan());
                known.clone().sum::<f64>() / known.count().max(1) as f64
            })
            .collect();
        let deviations = self.values.iter().zip(means.iter().cycle()).map(|(value, mean)| value - mean);
        let (sum, count) =
            deviations.filter(|d| d.abs() > 0.0).fold((0.0, 0.0), |s, d| (s.0 + d.abs().ln(), s.1 + 1.0));
        let unit = if count > 0.0 { f64::exp(sum / count) } else { 1.0 };
        let mut deck = Deck { donors: &self.values, means, unit, centred: Vec::new(), question };
        deck.centred = self.values.chunks(width).flat_map(|donor| deck.centre(donor)).collect();

        // Values borrowed in double precision must not be rounded to suit the file that they are put in.
        let mut values = match std::mem::take(&mut block.values) {
            Floats::F64(values) => values,
            single => single.iter().collect(),
        };
        values.par_chunks_mut(width).filter(|row| row.iter().any(|value| value.is_nan())).try_for_each(
            |row| {
                let nearest = if method == Fill::Neighbors { deck.nearest(row) } else { Vec::new() };
                deck.lend(row, &nearest);
                table.check_cancelled()
            },
        )?;
        block.values = values.into();
        Ok(())
    }
}

struct Deck<'a> {
    donors: &'a [f64],
    means: Vec<f64>,
    /// The usual distance from the mean, which brings any data within single precision.
    unit: f64,
    centred: Vec<f32>,
    question: &'a [usize],
}

impl Deck<'_> {
    /// A row about the means, with 0 in its gaps.
    fn centre(&self, row: &[f64]) -> Vec<f32> {
        let centred = row.iter().zip(&self.means).map(|(value, mean)| (value - mean) / self.unit);
        centred.map(|value| if value.is_nan() { 0.0 } else { value.clamp(-1e15, 1e15) as f32 }).collect()
    }

    /// The nearest donors by the columns that the row has, nearest first.
    fn nearest(&self, row: &[f64]) -> Vec<usize> {
        let query = self.centre(row);
        let known: Vec<f32> = row.iter().map(|value| f32::from(!value.is_nan())).collect();
        let distance = |donor: &[f32]| {
            let ((q, q_rest), (d, d_rest), (k, k_rest)) =
                (query.as_chunks(), donor.as_chunks(), known.as_chunks());
            let mut lanes = [0.0f32; 8];
            for ((q, d), k) in q.iter().zip(d).zip(k) {
                let [q, d, k]: [&[f32; 8]; 3] = [q, d, k];
                (0..8).for_each(|lane| lanes[lane] += k[lane] * (q[lane] - d[lane]).powi(2));
            }
            let rest = q_rest.iter().zip(d_rest).zip(k_rest).map(|((q, d), k)| k * (q - d).powi(2));
            lanes.into_iter().chain(rest).sum::<f32>()
        };
        // The bits of distances, which are never negative, sort as the distances do.
        let donors = self.centred.chunks(row.len()).zip(0u64..);
        let mut order: Vec<u64> =
            donors.map(|(donor, at)| u64::from(distance(donor).to_bits()) << 32 | at).collect();
        if order.len() > ASKED {
            order.select_nth_unstable(ASKED);
            order.truncate(ASKED);
        }
        order.sort_unstable();
        order.into_iter().map(|key| key as u32 as usize).collect()
    }

    fn lend(&self, row: &mut [f64], nearest: &[usize]) {
        let width = row.len();
        let known = row.iter().filter(|value| !value.is_nan());
        let seed = known.fold(0, |hash, value| mix(hash ^ (value + 0.0).to_bits()));
        // In a small table the tenth nearest row is no longer similar.
        let choices = (self.donors.len() / width / 20).clamp(1, CHOICES);
        let mut offers = Vec::with_capacity(choices);
        for (at, gap) in row.iter_mut().enumerate().filter(|(_, value)| value.is_nan()) {
            offers.clear();
            offers.extend(
                nearest
                    .iter()
                    .map(|donor| self.donors[donor * width + at])
                    .filter(|v| !v.is_nan())
                    .take(choices),
            );
            let pick = mix(seed ^ self.question[at] as u64).checked_rem(offers.len() as u64);
            *gap = pick.map_or(self.means[at], |pick| offers[pick as usize]);
        }
    }
}

/// SplitMix64's finaliser. Written out because a saved model must fill alike under any version of any library.
pub(super) fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}
