//! Choosing the rows to fit out of more than memory holds.
//!
//! An even draw misses a rare group, or takes too few of its rows to make an island. So every other row is
//! compared with the drawn ones, and those that they cover worst are added. Each decision depends on a row's
//! position and values alone, so the work may be split and ordered in any way.

use std::collections::HashMap;
use std::ops::Range;

use rayon::prelude::*;

use crate::error::{Result, ensure};
use crate::graph::stretches;
use crate::matrix::Matrix;
use crate::metric::Metric;
use crate::neighbors::Index;
use crate::pca::Pca;
use crate::runner::{Job, Runner, Stage};
use crate::sampling::{bits, quantile};

/// A group with this many drawn rows makes an island as it is. A row's radius is the distance that holds them.
const ENOUGH: usize = 15;
/// A row is covered badly if its radius is this many times the usual one around it.
const WORSE: f32 = 1.2;
/// The most rows that are added around one drawn row, so that one group cannot take the whole budget.
const MOST_NEAR_ONE: usize = 50;
const RECALL: f64 = 0.9;

/// The rows to fit: one drawn from each of `size` equal stretches of the input, and up to a tenth more.
///
/// ```
/// use cauchymap::{Coverage, Matrix, Metric, Runner, Sample};
///
/// // 10,000 rows on a line, of which the last three are far from the rest.
/// let value = |row: u64| row as f32 + if row < 9997 { 0.0 } else { 1e5 };
/// let matrix = |rows: &[u64]| Matrix::dense(Vec::from_iter(rows.iter().map(|&row| value(row))), rows.len(), 1);
/// let (sample, runner) = (Sample::new(10_000, 500, 0)?, &mut Runner::new(None)?);
/// let coverage = Coverage::new(sample, &matrix(&sample.drawn(0..10_000))?, Metric::Euclidean, None, runner)?;
///
/// let all: Vec<u64> = (0..10_000).collect();
/// let strays = coverage.strays(&matrix(&all)?, &all, runner)?;
/// assert!(sample.worst(&strays).iter().any(|&at| strays[at].row == 9998));
/// # Ok::<(), cauchymap::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sample {
    total: u64,
    size: u64,
    seed: u64,
}

/// A row that the drawn ones cover badly.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stray {
    /// Its position in the input.
    pub row: u64,
    /// Its radius over the usual one around it.
    pub excess: f32,
    /// A number for the drawn row that is nearest.
    pub nearest: u32,
}

impl Sample {
    /// A sample of `size` rows out of `total`, or of all of them if they are no more.
    pub fn new(total: u64, size: usize, seed: u64) -> Result<Self> {
        crate::plan::require("sample", size, size >= 2, "give 2 rows or more")?;
        ensure!(total > 0, "the input has no rows; give a row for each thing to map");
        Ok(Self { total, size: total.min(size as u64), seed })
    }

    /// The positions of the drawn rows among some rows of the input, rising.
    pub fn drawn(&self, among: Range<u64>) -> Vec<u64> {
        let rows = (self.stretch_of(among.start)..self.size).map(|stretch| self.drawn_in(stretch));
        rows.skip_while(|&row| row < among.start).take_while(|&row| row < among.end).collect()
    }

    /// Which of the strays to add, as rising places in the list. These sets form a matroid and the choice is
    /// greedy, so choosing among any parts of the strays first does not change the choice among them all.
    pub fn worst(&self, strays: &[Stray]) -> Vec<usize> {
        let mut order: Vec<usize> = (0..strays.len()).collect();
        let lot = |stray: &Stray| bits(!self.seed, stray.row);
        order.sort_unstable_by(|&a, &b| {
            let (a, b) = (&strays[a], &strays[b]);
            b.excess.total_cmp(&a.excess).then_with(|| lot(a).cmp(&lot(b)))
        });
        let mut near = HashMap::<u32, usize>::new();
        order.retain(|&at| {
            let count = near.entry(strays[at].nearest).or_default();
            *count += 1;
            *count <= MOST_NEAR_ONE
        });
        order.truncate((self.size / 10) as usize);
        order.sort_unstable();
        order
    }

    /// The first row of a stretch: ⌈stretch · total / size⌉.
    fn edge(&self, stretch: u64) -> u64 {
        (u128::from(stretch) * u128::from(self.total)).div_ceil(self.size.into()) as u64
    }

    fn stretch_of(&self, row: u64) -> u64 {
        (u128::from(row) * u128::from(self.size) / u128::from(self.total)) as u64
    }

    fn drawn_in(&self, stretch: u64) -> u64 {
        let (start, end) = (self.edge(stretch), self.edge(stretch + 1));
        start + bits(self.seed, stretch) % (end - start)
    }

    fn is_drawn(&self, row: u64) -> bool {
        self.drawn_in(self.stretch_of(row)) == row
    }
}

/// The drawn rows, made ready to say which other rows they cover badly.
///
/// A row's radius is set against the median radius of twice as many drawn neighbours. A rare group's own few
/// drawn rows are outvoted there, whereas a row's novelty would take them for proof that the group is known.
pub struct Coverage {
    sample: Sample,
    columns: usize,
    metric: Metric,
    pca: Option<Pca>,
    index: Index,
    /// How many drawn rows a radius holds.
    enough: usize,
    /// The radius of the drawn row at each place of the index, within bounds.
    radii: Vec<f32>,
}

impl Coverage {
    /// From the drawn rows, compared as the fit will compare them.
    pub fn new(
        sample: Sample,
        drawn: &Matrix,
        metric: Metric,
        components: Option<usize>,
        runner: &mut Runner,
    ) -> Result<Self> {
        ensure!(drawn.rows() >= 2, "fewer than 2 of the sampled rows have values; take a larger sample");
        let components = components.map(|count| count.min(drawn.rows())).filter(|&n| n < drawn.columns());
        let pca = components.map(|count| Pca::fit(drawn, count, runner)).transpose()?;
        let reduced = pca.as_ref().map(|pca| pca.project(drawn, runner)).transpose()?;
        let (columns, drawn) = (drawn.columns(), reduced.as_ref().unwrap_or(drawn));
        let count = (2 * ENOUGH + 1).min(drawn.rows() - 1);
        let enough = (count / 2).max(1);
        let (index, mut radii) = runner.run(Stage::Neighbors, |job| {
            let index = Index::build(drawn, metric, count, job)?.narrowed(RECALL, job)?;
            let (graph, _) = index.own_neighbors(RECALL, job)?;
            let radius = |place| ranked(&mut graph.row(place).1.to_vec(), enough);
            Ok((index, (0..drawn.rows()).into_par_iter().map(radius).collect::<Vec<f32>>()))
        })?;
        // Copies have no radius, and rare groups that lie together would vouch for each other.
        let mut positive: Vec<f32> = radii.iter().copied().filter(|&radius| radius > 0.0).collect();
        let least = (0.1 * quantile(&mut positive, 0.5)).max(f32::MIN_POSITIVE);
        let most = quantile(&mut radii.clone(), 0.98).max(least);
        radii.iter_mut().for_each(|radius| *radius = radius.clamp(least, most));
        Ok(Self { sample, columns, metric, pca, index, enough, radii })
    }

    /// Those of some rows, at these `positions` of the input, that are covered badly and were not drawn.
    pub fn strays(&self, rows: &Matrix, positions: &[u64], runner: &mut Runner) -> Result<Vec<Stray>> {
        ensure!(
            positions.len() == rows.rows() && positions.iter().all(|&row| row < self.sample.total),
            "the input has changed since its rows were counted; run again"
        );
        ensure!(
            rows.columns() == self.columns,
            "some rows have {} columns, unlike the sampled ones; give every row the same columns",
            rows.columns()
        );
        let reduced = self.pca.as_ref().map(|pca| pca.project(rows, runner)).transpose()?;
        let rows = reduced.as_ref().unwrap_or(rows);
        let mut strays = Vec::new();
        for batch in stretches(rows.rows(), super::ROWS_A_BATCH) {
            let others = batch.filter(|&at| !self.sample.is_drawn(positions[at]));
            let chosen: Vec<u32> = others.map(|at| at as u32).collect();
            if !chosen.is_empty() {
                strays.extend(runner.run(Stage::Neighbors, |job| self.among(rows, &chosen, positions, job))?);
            }
        }
        Ok(strays)
    }

    fn among(&self, rows: &Matrix, chosen: &[u32], positions: &[u64], job: &Job) -> Result<Vec<Stray>> {
        let graph = self.index.neighbors_of(rows, chosen, job)?;
        let stray = |(at, &row): (usize, &u32)| {
            let (places, distances) = graph.row(at);
            let mut around: Vec<f32> = places.iter().map(|&place| self.radii[place as usize]).collect();
            let ratio = ranked(&mut distances.to_vec(), self.enough) / quantile(&mut around, 0.5);
            // These two metrics grow as the square of the angle.
            let is_squared = matches!(self.metric, Metric::Cosine | Metric::Correlation);
            let excess = if is_squared { ratio.sqrt() } else { ratio };
            let (_, &nearest) = distances.iter().map(|distance| distance.to_bits()).zip(places).min()?;
            (excess > WORSE).then_some(Stray { row: positions[row as usize], excess, nearest })
        };
        Ok(chosen.par_iter().enumerate().with_min_len(256).filter_map(stray).collect())
    }
}

/// The distance of the given rank, counting from 1.
fn ranked(distances: &mut [f32], rank: usize) -> f32 {
    *distances.select_nth_unstable_by(rank - 1, f32::total_cmp).1
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sampling::normal;

    const WIDTH: usize = 8;

    fn matrix(rows: &[u64], value: impl Fn(u64, usize) -> f32) -> Matrix<'static> {
        let values = rows.iter().flat_map(|&row| (0..WIDTH).map(move |column| (row, column)));
        Matrix::dense(Vec::from_iter(values.map(|(row, at)| value(row, at))), rows.len(), WIDTH).unwrap()
    }

    /// The added rows, when the input is judged in parts of this many rows, last part first.
    fn added(sample: Sample, part: usize, value: impl Fn(u64, usize) -> f32) -> Vec<u64> {
        let runner = &mut Runner::new(Some(2)).unwrap();
        let drawn = matrix(&sample.drawn(0..sample.total), &value);
        let coverage = Coverage::new(sample, &drawn, Metric::Euclidean, None, runner).unwrap();
        let mut kept: Vec<Stray> = Vec::new();
        for rows in Vec::from_iter(0..sample.total).chunks(part).rev() {
            kept.splice(0..0, coverage.strays(&matrix(rows, &value), rows, runner).unwrap());
            kept = sample.worst(&kept).into_iter().map(|at| kept[at]).collect();
        }
        kept.iter().map(|stray| stray.row).collect()
    }

    fn noise(row: u64, column: usize) -> f32 {
        normal(3, row as usize * WIDTH + column)
    }

    #[test]
    fn the_draw_is_even_and_the_same_in_any_parts() {
        for (total, size) in [(1, 2), (7, 7), (10, 3), (1001, 1000), (12_345, 100), (u64::MAX / 2, 50)] {
            let sample = Sample::new(total, size, 5).unwrap();
            let all = sample.drawn(0..total);
            assert_eq!(all.len() as u64, total.min(size as u64));
            assert!(
                all.iter().zip(0..).all(|(&row, at)| sample.stretch_of(row) == at && sample.is_drawn(row))
            );
            let cuts = [0, 0, total / 7, total / 2, total - 1, total, total];
            assert_eq!(Vec::from_iter(cuts.windows(2).flat_map(|cut| sample.drawn(cut[0]..cut[1]))), all);
        }
    }

    #[test]
    fn rare_groups_are_added_whole_however_the_rows_are_split() {
        // Three groups of 20 that lie together, far from a tight cloud and a wide one.
        let group =
            |row: u64| [4000, 9000, 15_000].iter().position(|&first| (first..first + 20).contains(&row));
        let value = |row: u64, column: usize| match group(row) {
            Some(group) => noise(row, column) - 80.0 - if column == group { 30.0 } else { 0.0 },
            None if row < 10_000 => noise(row, column),
            None => 60.0 + 5.0 * noise(row, column),
        };
        let sample = Sample::new(20_000, 2000, 0).unwrap();
        let whole = added(sample, 20_000, value);
        assert!(whole.len() <= 200 && !whole.iter().any(|&row| sample.is_drawn(row)));
        assert!((0..20_000).all(|row| group(row).is_none() || sample.is_drawn(row) || whole.contains(&row)));
        assert_eq!(added(sample, 777, value), whole);
    }

    #[test]
    fn one_group_does_not_crowd_out_a_nearer_one() {
        let value = |row: u64, column: usize| match row {
            ..300 => 1000.0,
            20_000..20_010 => noise(row, column) - 20.0,
            _ => noise(row, column),
        };
        let sample = Sample::new(50_000, 1000, 1).unwrap();
        let added = added(sample, 9000, value);
        assert_eq!(added.iter().filter(|&&row| row < 300).count(), MOST_NEAR_ONE);
        assert!((20_000..20_010).all(|row| sample.is_drawn(row) || added.contains(&row)));
    }

    #[test]
    fn among_equal_rows_only_the_odd_one_is_added() {
        let sample = Sample::new(500, 20, 0).unwrap();
        let odd = (0..500).find(|&row| !sample.is_drawn(row)).unwrap();
        assert_eq!(added(sample, 100, |row, _| f32::from(row == odd)), [odd]);
    }
}
