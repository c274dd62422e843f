//! Groups of points with more than a given distance of empty space between them.

use rayon::prelude::*;

use super::bounds::Bounds;

/// The groups, if there are several and their boxes fill under a quarter of the whole. The box must be
/// at most some dozens of reaches wide.
pub(super) fn find<const D: usize>(
    points: &[[f32; D]],
    bounds: &Bounds<D>,
    reach: f32,
) -> Option<Vec<Vec<u32>>> {
    // An empty cell on every side spares all tests for the edge.
    let counts = bounds.cell(&bounds.high, reach).map(|last| last + 3);
    let cell_of = |point: &[f32; D]| {
        bounds.cell(point, reach).iter().zip(counts).fold(0, |cell, (at, count)| cell * count + at + 1)
    };
    let (mut adjacent, mut cells) = (vec![0], 1);
    for &count in counts.iter().rev() {
        adjacent = adjacent.iter().flat_map(|offset| [offset - cells, *offset, offset + cells]).collect();
        cells *= count as isize;
    }
    let mark = |points: &[[f32; D]]| {
        let mut occupied = vec![false; cells as usize];
        points.iter().for_each(|point| occupied[cell_of(point)] = true);
        occupied
    };
    let either = |a: Vec<bool>, b: Vec<bool>| a.into_iter().zip(b).map(|(a, b)| a | b).collect();
    let mut unvisited = points.par_chunks(8192).map(mark).reduce_with(either)?;

    let (mut island_of, mut islands, mut filled) = (vec![0; unvisited.len()], 0, 0.0);
    for seed in 0..unvisited.len() {
        if !std::mem::take(&mut unvisited[seed]) {
            continue;
        }
        let (mut frontier, mut extent) = (vec![seed], Bounds::<D>::EMPTY);
        while let Some(cell) = frontier.pop() {
            island_of[cell] = islands;
            let place: [f32; D] = std::array::from_fn(|axis| {
                (cell / counts[axis + 1..].iter().product::<usize>() % counts[axis]) as f32
            });
            extent = extent.joined(Bounds { low: place, high: place.map(|at| at + 1.0) });
            let around = adjacent.iter().map(|&offset| cell.wrapping_add_signed(offset));
            frontier.extend(around.filter(|&other| std::mem::take(&mut unvisited[other])));
        }
        (islands, filled) = (islands + 1, filled + extent.sides().iter().product::<f32>());
    }
    if 4.0 * filled > counts.iter().map(|count| count - 2).product::<usize>() as f32 {
        return None;
    }
    let mut members = vec![Vec::new(); islands];
    points.iter().enumerate().for_each(|(at, point)| members[island_of[cell_of(point)]].push(at as u32));
    Some(members)
}
