//! A map that is mostly empty or thinly strewn, taken apart into its dense islands and the rest.
//!
//! Cells are one reach wide. An island is a group of dense cells with a shore of one cell all round, and the
//! rest is everything outside the dense cells. Two points within reach of each other then lie together in an
//! island or in the rest, and in both only if both are on a shore.

use rayon::prelude::*;

use super::bounds::{Bounds, adjacent_cells};

/// A cell with no more points than this is never dense.
const FEW_POINTS: usize = 32;

/// Sets of points whose sums within the reach, each times its sign, add up to the whole map's.
pub(super) type Parts = Vec<(f32, Vec<u32>)>;

/// The parts, if there is a density at which no island is over half as wide as the whole. The box must be
/// at most some hundreds of reaches wide.
pub(super) fn find<const D: usize>(points: &[[f32; D]], bounds: &Bounds<D>, reach: f32) -> Option<Parts> {
    // An empty cell on every side spares all tests for the edge.
    let sides = bounds.cell(&bounds.high, reach).map(|last| last + 3);
    let cell_of = |point: &[f32; D]| {
        bounds.cell(point, reach).iter().zip(sides).fold(0, |cell, (at, side)| cell * side + at + 1)
    };
    let tally = |points: &[[f32; D]]| {
        let mut counts = vec![0; sides.iter().product()];
        points.iter().for_each(|point| counts[cell_of(point)] += 1);
        counts
    };
    let sum = |a: Vec<usize>, b: Vec<usize>| a.into_iter().zip(b).map(|(a, b)| a + b).collect();
    let counts = points.par_chunks(8192).map(tally).reduce_with(sum)?;

    // Parting pays only while the dense cells hold most of the close pairs.
    let pairs_above = |sparse: usize| {
        counts.iter().filter(|&&count| count > sparse).map(|count| count * count).sum::<usize>()
    };
    let (sparse, islands) = std::iter::successors(Some(FEW_POINTS), |sparse| Some(2 * sparse))
        .take_while(|&sparse| 10 * pairs_above(sparse) > 9 * pairs_above(0))
        .map(|sparse| (sparse, Islands::above(sparse, &counts, sides)))
        .find(|(_, islands)| islands.widest * reach <= 0.5 * bounds.longest())?;

    let (mut parts, mut rest, mut shores) = (vec![(1.0, Vec::new()); islands.count], Vec::new(), Vec::new());
    for (at, cell) in (0..).zip(points.iter().map(cell_of)) {
        if let Some(island) = islands.of_cell[cell] {
            parts[island].1.push(at);
        }
        if counts[cell] <= sparse {
            rest.push(at);
            shores.extend(islands.of_cell[cell].map(|_| at));
        }
    }
    parts.extend([(1.0, rest), (-1.0, shores)]);
    Some(parts)
}

struct Islands {
    of_cell: Vec<Option<usize>>,
    count: usize,
    /// The longest side of any island, in cells.
    widest: f32,
}

impl Islands {
    /// The islands around the cells with more than `sparse` points.
    fn above<const D: usize>(sparse: usize, counts: &[usize], sides: [usize; D]) -> Self {
        let (adjacent, cells) = adjacent_cells(&sides);
        let around = |cell: usize| adjacent.iter().map(move |&offset| cell.wrapping_add_signed(offset));
        let mut unvisited = vec![false; cells];
        let dense = (0..cells).filter(|&cell| counts[cell] > sparse);
        dense.flat_map(around).for_each(|cell| unvisited[cell] = counts[cell] > 0);

        let mut islands = Self { of_cell: vec![None; cells], count: 0, widest: 0.0 };
        for seed in 0..cells {
            if !std::mem::take(&mut unvisited[seed]) {
                continue;
            }
            let (mut frontier, mut extent) = (vec![seed], Bounds::<D>::EMPTY);
            while let Some(cell) = frontier.pop() {
                islands.of_cell[cell] = Some(islands.count);
                let along = |axis: usize| cell / sides[axis + 1..].iter().product::<usize>() % sides[axis];
                let place: [f32; D] = std::array::from_fn(|axis| along(axis) as f32);
                extent = extent.joined(Bounds { low: place, high: place.map(|at| at + 1.0) });
                frontier.extend(around(cell).filter(|&other| std::mem::take(&mut unvisited[other])));
            }
            (islands.count, islands.widest) = (islands.count + 1, islands.widest.max(extent.longest()));
        }
        islands
    }
}
