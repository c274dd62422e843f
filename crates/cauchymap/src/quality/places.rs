//! The points of a map in a k-d tree. They keep double precision, so that no rounding reorders neighbours.

use rayon::prelude::*;

use super::links::{Lists, NONE};
use crate::error::Result;
use crate::graph::rearranged;
use crate::runner::Job;

const LEAF: usize = 16;

pub(super) struct Places {
    pub dims: usize,
    values: Vec<f64>,
    /// The rows in the tree's order: a stretch is split by the point at its middle.
    order: Vec<u32>,
    sorted: Vec<f64>,
    /// The axis that each splitting point splits.
    axes: Vec<u16>,
}

impl Places {
    pub fn new(mut values: Vec<f64>, dims: usize, job: &Job) -> Result<Self> {
        let largest = values.iter().fold(f64::MIN_POSITIVE, |most, value| most.max(value.abs()));
        let scale = (-largest.log2().round()).exp2();
        values.iter_mut().for_each(|value| *value *= scale);
        let mut order: Vec<u32> = (0..(values.len() / dims) as u32).collect();
        let mut axes = vec![0; order.len()];
        split(&values, dims, &mut order, &mut axes, job)?;
        Ok(Self { dims, sorted: rearranged(&values, dims, &order), values, order, axes })
    }

    pub fn rows(&self) -> usize {
        self.order.len()
    }

    pub fn of(&self, row: u32) -> &[f64] {
        &self.values[row as usize * self.dims..][..self.dims]
    }

    pub fn squared_distance(&self, a: u32, b: u32) -> f64 {
        squared(self.of(a), self.of(b))
    }

    /// Offers other rows with their squared distances. `offer` returns the furthest that it still wants.
    pub fn visit(&self, row: u32, mut offer: impl FnMut(f64, u32) -> f64) {
        let mut bound = f64::INFINITY;
        self.descend(0, self.rows(), (row, self.of(row)), &mut bound, &mut offer);
    }

    fn descend(
        &self,
        first: usize,
        end: usize,
        query: (u32, &[f64]),
        bound: &mut f64,
        offer: &mut impl FnMut(f64, u32) -> f64,
    ) {
        let middle = first.midpoint(end);
        let here = if end - first <= LEAF { first..end } else { middle..middle + 1 };
        let mut far = None;
        if end - first > LEAF {
            let axis = usize::from(self.axes[middle]);
            let gap = query.1[axis] - self.sorted[middle * self.dims + axis];
            let sides = [(first, middle), (middle + 1, end)];
            let near = sides[usize::from(gap >= 0.0)];
            self.descend(near.0, near.1, query, bound, offer);
            if gap * gap > *bound {
                return;
            }
            far = Some(sides[usize::from(gap < 0.0)]);
        }
        let points = self.sorted[here.start * self.dims..].chunks_exact(self.dims);
        for (&row, point) in self.order[here].iter().zip(points) {
            let distance = squared(point, query.1);
            if distance <= *bound && row != query.0 {
                *bound = offer(distance, row);
            }
        }
        if let Some((first, end)) = far {
            self.descend(first, end, query, bound, offer);
        }
    }

    /// Fills `into` with a row's nearest rows, nearest first.
    pub fn nearest(&self, row: u32, into: &mut [u32]) {
        let (mut distances, last) = ([f64::INFINITY; super::NEAREST], into.len() - 1);
        into.fill(NONE);
        self.visit(row, |distance, other| {
            let mut at = last;
            while at > 0 && distances[at - 1] > distance {
                (distances[at], into[at]) = (distances[at - 1], into[at - 1]);
                at -= 1;
            }
            (distances[at], into[at]) = (distance, other);
            distances[last].next_down()
        });
    }

    /// Every row's `count` nearest rows.
    pub fn lists(&self, count: usize, job: &Job) -> Result<Lists> {
        let mut ends = vec![NONE; self.rows() * count];
        // In the tree's order, one search warms the cache for the next.
        ends.par_chunks_mut(256 * count).zip(self.order.par_chunks(256)).try_for_each(|(ends, rows)| {
            ends.chunks_mut(count).zip(rows).for_each(|(ends, &row)| self.nearest(row, ends));
            job.check()
        })?;
        Ok(Lists { width: count, ends: rearranged(&ends, count, &crate::graph::inverse(&self.order)) })
    }
}

#[inline(always)]
fn squared(a: &[f64], b: &[f64]) -> f64 {
    match (a, b) {
        ([a, b], [c, d]) => (a - c).powi(2) + (b - d).powi(2),
        _ => a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum(),
    }
}

fn split(values: &[f64], dims: usize, rows: &mut [u32], axes: &mut [u16], job: &Job) -> Result<()> {
    if rows.len() <= LEAF {
        return Ok(());
    }
    let at = |row: u32, axis: usize| values[row as usize * dims + axis];
    let extent = |axis: usize| {
        let some = rows.iter().step_by(rows.len() / LEAF).map(|&row| at(row, axis));
        some.clone().fold(f64::MIN, f64::max) - some.fold(f64::MAX, f64::min)
    };
    let widest = (0..dims).map(|axis| (extent(axis), axis)).max_by(|a, b| a.0.total_cmp(&b.0));
    let (axis, middle) = (widest.map_or(0, |widest| widest.1), rows.len() / 2);
    let (low, _, high) = rows.select_nth_unstable_by(middle, |&a, &b| at(a, axis).total_cmp(&at(b, axis)));
    axes[middle] = axis as u16;
    let (low_axes, high_axes) = axes.split_at_mut(middle);
    let mut low = || split(values, dims, low, low_axes, job);
    let mut high = || split(values, dims, high, &mut high_axes[1..], job);
    if middle < 2048 {
        return low().and(high());
    }
    job.check()?;
    let (low, high) = rayon::join(low, high);
    low.and(high)
}
