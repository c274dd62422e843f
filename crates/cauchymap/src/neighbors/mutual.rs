//! A second chance for each pair: where one row found another that missed it, the other takes it in if it
//! is near enough. The nearest neighbours, which matter most, are mostly mutual and so gain most.

use fearless_simd::u32x16;
use rayon::prelude::*;

use crate::error::Result;
use crate::graph::Graph;
use crate::memory::zeroed;
use crate::runner::Job;
use crate::simd::*;

/// A row, the bits of a distance, and the row that is offered to it.
type Offer = (u32, u32, u32);

pub(super) fn complete(graph: &mut Graph, job: &Job) -> Result<()> {
    // Distances are never negative, so their bits rise with them.
    let farthest = |distances: &[f32]| distances.iter().map(|distance| distance.to_bits()).fold(0, u32::max);
    let mut radii = zeroed(graph.rows());
    radii.par_iter_mut().enumerate().for_each(|(row, radius)| *radius = farthest(graph.row(row).1));
    let offers_from = |rows: std::ops::Range<usize>| {
        let (mut offers, mut near): (Vec<Offer>, _) = (Vec::new(), Vec::new());
        dispatch!(job.level, simd => for row in rows {
            let ((ends, distances), mut len) = (graph.row(row), 0);
            near.resize(ends.len(), (0, 0));
            let (near, radii) = (&mut near[..], &radii[..]);
            for (&end, distance) in ends.iter().zip(distances) {
                near[len] = (end, distance.to_bits());
                len += usize::from(distance.to_bits() < radii[end as usize]);
            }
            for &(end, _) in &near[..len] {
                prefetch_start(graph.row(end as usize).0, 512);
            }
            for &(end, distance) in &near[..len] {
                if !holds(simd, graph.row(end as usize).0, row as u32) {
                    offers.push((end, distance, row as u32));
                }
            }
        });
        job.check().map(|()| offers)
    };
    let mut offers =
        graph.tasks().into_par_iter().with_max_len(1).map(offers_from).collect::<Result<Vec<_>>>()?.concat();
    offers.par_sort_unstable();
    graph.blocks(graph.tasks()).into_par_iter().with_max_len(1).try_for_each(|mut block| {
        let from = |row: usize| offers.partition_point(|offer| (offer.0 as usize) < row);
        for &(row, distance, other) in &offers[from(block.rows.start)..from(block.rows.end)] {
            let (ends, distances) = block.row(row as usize);
            let radius = dispatch!(job.level, _ => farthest(distances));
            if let Some(at) =
                distances.iter().position(|last| last.to_bits() == radius).filter(|_| distance < radius)
            {
                (ends[at], distances[at]) = (other, f32::from_bits(distance));
            }
        }
        job.check()
    })
}

#[inline(always)]
fn holds<S: Simd>(simd: S, ends: &[u32], row: u32) -> bool {
    let Some(last) = ends.last_chunk() else { return ends.contains(&row) };
    let mut least = u32x16::simd_from(simd, *last) ^ row;
    for &ends in ends.as_chunks().0 {
        least = least.min(u32x16::simd_from(simd, ends) ^ row);
    }
    least.simd_eq(0).any_true()
}
