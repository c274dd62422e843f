//! The groups that the eye sees on a map: hills of its blurred density, parted by low passes.

use rayon::prelude::*;

use super::links::Lists;
use super::places::Places;
use crate::error::Result;
use crate::runner::Job;
use crate::sampling::{quantile, sample};

/// Two hills are one unless the pass between them is below this share of the lower top.
const PASS: f32 = 0.4;
/// The widest blur, as a share of the usual distance to a point's last neighbour.
const BLUR: f64 = 0.6;
const CELLS_A_BLUR: f64 = 1.5;
/// The most cells along an axis, in 1, 2 and 3 dimensions. The eye sees no finer grain than they do.
const MOST_CELLS: [f64; 3] = [2000.0, 300.0, 100.0];

/// The density of the map's first three axes on a grid.
struct Haze {
    low: Vec<f64>,
    cell: f64,
    shape: Vec<usize>,
    density: Vec<f32>,
}

impl Haze {
    fn new(places: &Places, shown: &Lists) -> Self {
        let (dims, some) = (places.dims.min(3), sample(places.rows(), 4096, 24));
        let reach = |count: usize| {
            let last = |row: u32| shown.of(row).iter().take(count).next_back().copied().unwrap_or(row);
            let reaches = some.iter().map(|&row| places.squared_distance(row, last(row)).sqrt());
            quantile(&mut reaches.collect::<Vec<_>>(), 0.5)
        };
        // The clumps of a low perplexity hold fewer points than a neighbourhood, and still stand out.
        let (near, far) = (reach(3), reach(shown.width));
        let blur = (1.2 * near).clamp(0.5 * BLUR * far, BLUR * far);
        // Strays beyond the bulk fall in the cells at its edge.
        let bounds = |axis: usize| {
            let mut values: Vec<f64> = some.iter().map(|&row| places.of(row)[axis]).collect();
            let (low, high) = (quantile(&mut values, 0.011), quantile(&mut values, 0.989));
            (low - 0.1 * (high - low), 1.2 * (high - low))
        };
        let (low, widths): (Vec<f64>, Vec<f64>) = (0..dims).map(bounds).unzip();
        let widest = widths.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let cell = (blur / CELLS_A_BLUR).max(widest / MOST_CELLS[dims - 1]);
        let shape: Vec<usize> = widths.iter().map(|width| (width / cell) as usize + 1).collect();
        let mut haze = Self { low, cell, density: vec![0.0; shape.iter().product()], shape };
        for row in 0..places.rows() as u32 {
            let at = haze.cell_between(places.of(row), places.of(row));
            haze.density[at] += 1.0;
        }
        (0..dims).for_each(|axis| haze.blur(axis));
        haze
    }

    fn cell_between(&self, a: &[f64], b: &[f64]) -> usize {
        self.shape.iter().enumerate().fold(0, |at, (axis, &cells)| {
            at * cells + (((a[axis].midpoint(b[axis]) - self.low[axis]) / self.cell) as usize).min(cells - 1)
        })
    }

    fn blur(&mut self, axis: usize) {
        let (cells, stride) = (self.shape[axis], self.shape[axis + 1..].iter().product::<usize>());
        let weights =
            [0, 1, 2, 3, 4].map(|step| (-0.5 * (f64::from(step) / CELLS_A_BLUR).powi(2)).exp() as f32);
        let blurred = |at: usize| {
            let own = at / stride % cells;
            let near = own.saturating_sub(4)..cells.min(own + 5);
            near.map(|other| weights[own.abs_diff(other)] * self.density[at - own * stride + other * stride])
                .sum()
        };
        self.density = (0..self.density.len()).into_par_iter().with_min_len(4096).map(blurred).collect();
    }
}

/// Sets of rows that can be joined. One of a set's rows stands for it.
struct Sets(Vec<u32>);

impl Sets {
    fn find(&mut self, mut row: u32) -> u32 {
        while self.0[row as usize] != row {
            self.0[row as usize] = self.0[self.0[row as usize] as usize];
            row = self.0[row as usize];
        }
        row
    }

    /// The rows of each set, rising.
    fn members(mut self) -> Vec<Vec<u32>> {
        let (mut members, mut numbers) = (Vec::new(), vec![None; self.0.len()]);
        for row in 0..self.0.len() as u32 {
            let number = numbers[self.find(row) as usize].get_or_insert(members.len());
            members.resize(members.len().max(*number + 1), Vec::new());
            members[*number].push(row);
        }
        members
    }
}

/// Each row's place among some sets that hold all of the rows.
pub(super) fn owners(sets: &[Vec<u32>]) -> Vec<u32> {
    let mut owners = vec![0; sets.iter().map(Vec::len).sum()];
    sets.iter().zip(0..).for_each(|(rows, at)| rows.iter().for_each(|&row| owners[row as usize] = at));
    owners
}

/// The parts of each piece that mutual links in the input hold together.
///
/// At a low perplexity a map draws unrelated groups side by side, with no more of a gap than it has anywhere.
pub(super) fn parts(piece_of: &[u32], lists: &Lists, job: &Job) -> Result<Vec<Vec<u32>>> {
    let mut sets = Sets((0..piece_of.len() as u32).collect());
    for row in 0..piece_of.len() as u32 {
        for &end in lists.of(row).iter().filter(|&&end| end < row) {
            let (own, other) = (sets.find(row), sets.find(end));
            if own != other
                && piece_of[row as usize] == piece_of[end as usize]
                && lists.of(end).contains(&row)
            {
                sets.0[own.max(other) as usize] = own.min(other);
            }
        }
        job.check()?;
    }
    Ok(sets.members())
}

/// All rows, divided into the map's separate pieces.
///
/// Points are joined to their neighbours on the map, highest pass first, while the pass is high enough.
pub(super) fn pieces(places: &Places, shown: &Lists, job: &Job) -> Result<Vec<Vec<u32>>> {
    let (haze, rows) = (Haze::new(places, shown), 0..places.rows() as u32);
    let between = |a: u32, b: u32| haze.density[haze.cell_between(places.of(a), places.of(b))];
    let heights: Vec<f32> = rows.clone().into_par_iter().map(|row| between(row, row)).collect();
    let pass = |a: u32, b: u32| between(a, b).min(heights[a as usize]).min(heights[b as usize]);
    let rank = |row: u32| (heights[row as usize].to_bits(), row);

    // Most points need no sorting: they climb straight to a higher neighbour.
    let climb = |row: u32| {
        let open = |&&end: &&u32| rank(end) > rank(row) && pass(row, end) >= PASS * heights[row as usize];
        shown.of(row).iter().filter(open).copied().max_by_key(|&end| rank(end)).unwrap_or(row)
    };
    let mut sets = Sets(rows.clone().into_par_iter().map(climb).collect());
    let tops: Vec<u32> = rows.clone().map(|row| sets.find(row)).collect();
    job.check()?;
    let crossings = |row: u32| {
        let (tops, pass) = (&tops, &pass);
        let across = shown.of(row).iter().filter(move |&&end| tops[end as usize] != tops[row as usize]);
        across.map(move |&end| (!pass(row, end).to_bits(), tops[row as usize], tops[end as usize]))
    };
    let mut passes: Vec<(u32, u32, u32)> = rows.clone().into_par_iter().flat_map_iter(crossings).collect();
    job.check()?;
    passes.par_sort_unstable();
    for (height, a, b) in passes {
        let (a, b) = (sets.find(a), sets.find(b));
        let (lower, higher) = if rank(a) < rank(b) { (a, b) } else { (b, a) };
        if f32::from_bits(!height) >= PASS * heights[lower as usize] {
            sets.0[lower as usize] = higher;
        }
    }
    job.check().map(|()| sets.members())
}
