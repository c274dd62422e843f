//! Rows grouped into small compact cells: a tree of k-means, then a few rounds in which rows move
//! between cells that lie near each other. Numbering rows cell by cell puts most edges within cache.

use std::ops::Range;

use rayon::prelude::*;

use super::panels::{Panels, Term, squared_distances};
use crate::error::Result;
use crate::rows::Dense;
use crate::runner::{Job, pieces};
use crate::sampling::{quantile, sample};
use crate::simd::*;

const CELL_ROWS: f64 = 128.0;
const REGROUPINGS: usize = 2;
const BRANCHES: usize = 32;
const TRAINING_ROWS: usize = 24;
const TRAINING_ROUNDS: usize = 3;
const DEEPEST: usize = 12;
/// The cells that a row may move to in one round.
const NEARBY: usize = 32;
const MOST_LANDMARKS: usize = 256;

pub(super) struct Cells {
    starts: Vec<u32>,
    pub centres: Dense,
    /// The mean squared distance of a cell's rows from its centre.
    pub spreads: Vec<f32>,
    pub panels: Panels,
}

/// A cell while it is being formed.
struct Group {
    centre: Vec<f32>,
    spread: f32,
    rows: Vec<u32>,
}

impl Cells {
    /// The cells of these rows, and the rows in the order of their cells.
    pub fn build(rows: &Dense, job: &Job) -> Result<(Self, Vec<u32>)> {
        // Larger sets have larger cells, which keeps the choice among cells cheap beside their scan.
        let size = (CELL_ROWS * (rows.len() as f64 / 65_536.0).max(1.0).powf(0.25)) as usize;
        let all =
            Group { centre: vec![0.0; rows.stride], spread: 0.0, rows: (0..rows.len() as u32).collect() };
        let mut groups = divide(rows, all, size, 0, job)?;
        let draft = Self::from_groups(rows.width, &groups);
        let nearby = |cell: usize| job.check().map(|()| draft.nearest(job.level, cell, NEARBY));
        let nearby: Vec<Vec<u32>> = (0..groups.len()).into_par_iter().map(nearby).collect::<Result<_>>()?;
        for _ in 0..REGROUPINGS {
            regroup(rows, &mut groups, &nearby, job)?;
        }
        // Only a mass of equal rows makes a cell this large.
        let cut = |group: &Group| -> Vec<Group> {
            let piece = |rows: &[u32]| Group {
                centre: group.centre.clone(),
                spread: group.spread,
                rows: rows.to_vec(),
            };
            group.rows.chunks(4 * size).map(piece).collect()
        };
        let groups: Vec<Group> = groups.iter().flat_map(cut).collect();
        Ok((
            Self::from_groups(rows.width, &groups),
            groups.into_iter().flat_map(|group| group.rows).collect(),
        ))
    }

    /// One cell of this many rows.
    pub fn one(rows: usize) -> Self {
        Self::from_groups(1, &[Group { centre: vec![0.0; LANES], spread: 0.0, rows: vec![0; rows] }])
    }

    fn from_groups(width: usize, groups: &[Group]) -> Self {
        let mut centres = Dense::zeros(groups.len(), width);
        let mut starts = vec![0];
        for (cell, group) in groups.iter().enumerate() {
            centres.row_mut(cell).copy_from_slice(&group.centre);
            starts.push(starts[cell] + group.rows.len() as u32);
        }
        let panels = Panels::new(width, groups.iter().map(|group| &group.centre[..]));
        Self { starts, centres, spreads: groups.iter().map(|group| group.spread).collect(), panels }
    }

    pub fn len(&self) -> usize {
        self.spreads.len()
    }

    pub fn span(&self, cell: usize) -> Range<usize> {
        self.starts[cell] as usize..self.starts[cell + 1] as usize
    }

    pub fn cell_of(&self, row: u32) -> usize {
        self.starts.partition_point(|&start| start <= row) - 1
    }

    /// The centres of some cells from all over the order.
    pub fn landmarks(&self) -> Panels {
        let some = (0..self.len()).step_by(self.len().div_ceil(MOST_LANDMARKS));
        Panels::new(self.centres.width, some.map(|cell| self.centres.row(cell)))
    }

    /// A cell, then those whose rows lie nearest to its centre on average, nearest first.
    pub fn nearest(&self, level: Level, cell: usize, count: usize) -> Vec<u32> {
        let mut squares = Vec::new();
        self.panels.measure(level, Term::Square, &[self.centres.row(cell)], &mut squares);
        let key = |(other, (square, spread)): (usize, (&f32, &f32))| {
            u64::from(if other == cell { 0 } else { (square + spread).to_bits() + 1 }) << 32 | other as u64
        };
        let mut keys: Vec<u64> = squares.iter().zip(&self.spreads).enumerate().map(key).collect();
        if count < keys.len() {
            keys.select_nth_unstable(count);
            keys.truncate(count);
        }
        keys.sort_unstable();
        keys.into_iter().map(|key| key as u32).collect()
    }
}

/// For each member, its nearest centre.
pub(super) fn assign(level: Level, rows: &Dense, members: &[u32], centres: &Panels, nearest: &mut [u32]) {
    let mut squares = Vec::new();
    for (members, nearest) in members.chunks(32).zip(nearest.chunks_mut(32)) {
        let queries: Vec<&[f32]> = members.iter().map(|&row| rows.row(row as usize)).collect();
        let stride = centres.measure(level, Term::Square, &queries, &mut squares);
        dispatch!(level, simd => for (nearest, squares) in nearest.iter_mut().zip(squares.chunks(stride)) {
            *nearest = smallest(simd, squares).0 as u32;
        });
    }
}

/// The place and the value of the first smallest of whole vectors of values.
#[inline(always)]
pub(super) fn smallest<S: Simd>(simd: S, values: &[f32]) -> (usize, f32) {
    let (mut least, mut place) = (f32x8::splat(simd, f32::INFINITY), u32x8::splat(simd, 0));
    let mut here = lane_numbers(simd);
    for values in values.as_chunks::<LANES>().0 {
        let values = f32x8::from_slice(simd, values);
        place = values.simd_lt(least).select(here, place);
        least = least.min(values);
        here += LANES as u32;
    }
    let value = least.reduce_min();
    (least.simd_eq(value).select(place, u32x8::splat(simd, u32::MAX)).reduce_min() as usize, value)
}

/// Splits a group by k-means on a sample, and its parts in turn, down to cells of about `size` rows.
fn divide(rows: &Dense, group: Group, size: usize, depth: usize, job: &Job) -> Result<Vec<Group>> {
    let (members, cells) = (&group.rows, group.rows.len() as f64 / size as f64);
    if cells < 1.5 || depth == DEEPEST {
        return Ok(vec![group]);
    }
    let levels = cells.log(BRANCHES as f64).ceil();
    let branches = (cells.powf(1.0 / levels).round() as usize).clamp(2, BRANCHES);
    let pick = |count: usize, seed: u64| -> Vec<u32> {
        sample(members.len(), count, seed ^ u64::from(members[0]))
            .iter()
            .map(|&at| members[at as usize])
            .collect()
    };
    let training = pick(branches * TRAINING_ROWS, 4);
    let mut centres = rows.select(&pick(branches, 5));
    let panels = |centres: &Dense| Panels::new(rows.width, centres.values.chunks(centres.stride));
    let assign_all = |members: &[u32], centres: &Dense| {
        let (panels, mut nearest) = (panels(centres), vec![0; members.len()]);
        members.par_chunks(256).zip(nearest.par_chunks_mut(256)).try_for_each(|(members, nearest)| {
            assign(job.level, rows, members, &panels, nearest);
            job.check()
        })?;
        let mut parts = vec![Vec::new(); branches];
        members.iter().zip(nearest).for_each(|(&row, part)| parts[part as usize].push(row));
        Ok(parts)
    };
    for _ in 0..TRAINING_ROUNDS {
        for (branch, part) in assign_all(&training, &centres)?.iter().enumerate() {
            move_to_mean(job.level, rows, part, centres.row_mut(branch));
        }
    }
    let centres = centres.select(&chain(job.level, &centres));
    let parts =
        assign_all(members, &centres)?.into_par_iter().enumerate().filter(|(_, part)| !part.is_empty());
    let leaves = parts.map(|(branch, part)| {
        let depth = if part.len() == members.len() { DEEPEST } else { depth + 1 };
        divide(
            rows,
            Group { centre: centres.row(branch).to_vec(), spread: 0.0, rows: part },
            size,
            depth,
            job,
        )
    });
    Ok(leaves.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// An order of the centres in which each is followed by the nearest that is left, from an outlying one.
fn chain(level: Level, centres: &Dense) -> Vec<u32> {
    let (mut order, mut squares): (Vec<u32>, _) = ((0..centres.len() as u32).collect(), Vec::new());
    for placed in 0..order.len() {
        let last = centres.row(order[placed.saturating_sub(1)] as usize);
        dispatch!(level, simd => squared_distances(simd, last, centres, &order[placed..], &mut squares));
        let gaps = squares.iter().map(|square| square.to_bits()).zip(placed..);
        let next = if placed == 0 { gaps.max() } else { gaps.min() };
        order.swap(placed, next.map_or(placed, |(_, at)| at));
    }
    order
}

/// Moves a centre to the mean of its members and returns their spread. Members absurdly far from the
/// rest are left out of both.
fn move_to_mean(level: Level, rows: &Dense, members: &[u32], centre: &mut [f32]) -> f32 {
    if members.is_empty() {
        return 0.0;
    }
    dispatch!(level, simd => {
        let mut squares = Vec::new();
        squared_distances(simd, centre, rows, members, &mut squares);
        let farthest = 100.0 * quantile(&mut squares.clone(), 0.9);
        let (mut shift, mut total, mut count) = (vec![0.0f32; centre.len()], 0.0, 0.0);
        for (&row, &square) in members.iter().zip(&squares).filter(|(_, square)| **square <= farthest) {
            for ((shift, value), centre) in shift.iter_mut().zip(rows.row(row as usize)).zip(&*centre) {
                *shift += value - centre;
            }
            (total, count) = (total + f64::from(square), count + 1.0);
        }
        let mut spread = (total / f64::from(count)) as f32;
        for (centre, shift) in centre.iter_mut().zip(shift) {
            *centre += shift / count;
            spread -= (shift / count).powi(2);
        }
        spread.max(0.0)
    })
}

/// One round of k-means in which each row looks only at the cells near its own.
fn regroup(rows: &Dense, groups: &mut [Group], nearby: &[Vec<u32>], job: &Job) -> Result<()> {
    let mut choices = vec![0; rows.len()];
    let of_group = pieces(&mut choices, groups.iter().map(|group| group.rows.len()));
    (&*groups, nearby, of_group).into_par_iter().with_max_len(1).try_for_each(
        |(group, nearby, choices)| {
            let centres =
                Panels::new(rows.width, nearby.iter().map(|&cell| &groups[cell as usize].centre[..]));
            assign(job.level, rows, &group.rows, &centres, choices);
            choices.iter_mut().for_each(|choice| *choice = nearby[*choice as usize]);
            job.check()
        },
    )?;
    let members: Vec<u32> = groups.iter_mut().flat_map(|group| group.rows.drain(..)).collect();
    members.into_iter().zip(choices).for_each(|(row, cell)| groups[cell as usize].rows.push(row));
    groups.par_iter_mut().try_for_each(|group| {
        group.spread = move_to_mean(job.level, rows, &group.rows, &mut group.centre);
        job.check()
    })
}
