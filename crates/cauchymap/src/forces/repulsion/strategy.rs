//! The cheapest way to compute the repulsion on a set of points, from a model of the cost in cycles.
//! The choice depends on the points alone, never on a clock or on the number of threads.

use rayon::prelude::*;

use super::bounds::Bounds;
use super::islands;
use super::mesh::shape_for;
use super::split::Part;
use crate::sampling::sample;

/// A small map still gets this many nodes across.
const FEWEST_NODES: f32 = 24.0;
const MOST_NODES: f64 = 3e7;
/// By dimension: the cost of a node, of a point on the mesh, and of a pair. Pairs are let off a third of
/// theirs for being exact.
const NODE_COST: [f64; 3] = [60.0, 55.0, 130.0];
const POINT_COST: [f64; 3] = [12.0, 35.0, 120.0];
const PAIR_COST: [f64; 3] = [0.3, 0.33, 0.4];
const MESH_COST: f64 = 150_000.0;
const SORTING_COST: f64 = 130.0;
const NEAR_PAIR_COST: f64 = 1.4;

pub(super) enum Strategy {
    /// All pairs within the reach that is wanted.
    Pairs,
    Mesh {
        spacing: f32,
    },
    /// A coarse mesh, and pairs within its reach.
    MeshAndPairs {
        spacing: f32,
        reach: f32,
    },
    /// A coarse mesh, and within its reach each dense island by itself, and the rest.
    MeshAndIslands {
        spacing: f32,
        reach: f32,
        parts: islands::Parts,
    },
}

/// The spacing nearest below `wanted` among the quarter octaves of `finest`, so that spectra are reused.
fn rung(finest: f32, wanted: f32) -> f32 {
    finest * ((4.0 * (wanted.max(1e-15) / finest).log2()).floor() / 4.0).exp2()
}

/// `outer` is the part of the kernel that is wanted. `fineness` is the spacing, in widths of the kernel, at which a
/// mesh alone is accurate enough.
pub(super) fn choose<const D: usize>(
    points: &[[f32; D]],
    bounds: &Bounds<D>,
    fineness: f32,
    Part { kernel, reach: outer, .. }: Part,
) -> Strategy {
    let finest = fineness * kernel.width();
    let count = points.len() as f64;
    let mesh_cost = |spacing: f32| {
        let nodes: f64 = shape_for(bounds, spacing).iter().map(|&nodes| nodes as f64).product();
        if nodes > MOST_NODES {
            f64::INFINITY
        } else {
            MESH_COST + nodes * NODE_COST[D - 1] + count * POINT_COST[D - 1]
        }
    };
    let spacing = rung(finest, finest.min(bounds.longest() * fineness / (0.8 * FEWEST_NODES)));
    let mut best = (count * count * PAIR_COST[D - 1] * kernel.cost(), Strategy::Pairs);
    if mesh_cost(spacing) < best.0 {
        best = (mesh_cost(spacing), Strategy::Mesh { spacing });
    }
    let least = MESH_COST + count * (POINT_COST[D - 1] + SORTING_COST);
    if best.0 < 1.5 * least || bounds.longest() < FEWEST_NODES * finest {
        return best.1;
    }

    // The reach, in spacings, at which a coarse mesh is as accurate as the finest one alone.
    let reach_in_spacings = 2.5 * (0.8 / fineness).powf(0.6);
    let separations = Separations::sample(points, best.0.min(30.0 * least));
    let near_cost = |reach: f32| {
        // The stretches of tube that are searched are about as large as a ball of this radius.
        let pairs = count * count * separations.share_within(reach * [1.1, 1.45, 1.7][D - 1]);
        count * SORTING_COST + pairs * NEAR_PAIR_COST * kernel.cost()
    };
    if outer.is_finite() && near_cost(outer) < best.0 {
        best = (near_cost(outer), Strategy::Pairs);
    }
    let mut spacing = rung(finest, bounds.longest() / 8.0);
    while spacing > finest && mesh_cost(spacing) < best.0 {
        let reach = reach_in_spacings * spacing;
        let cost = mesh_cost(spacing) + near_cost(reach);
        if cost < best.0 && reach < outer {
            best = (cost, Strategy::MeshAndPairs { spacing, reach });
        }
        spacing = rung(finest, spacing * 0.9);
    }

    // Strays and far-flung clumps make the box large while the points stay dense, which suits neither.
    let spacing = rung(finest, bounds.longest() / [1024.0, 128.0, 42.0][D - 1]);
    let reach = reach_in_spacings * spacing;
    if best.0 > 2.0 * (least + mesh_cost(spacing))
        && reach < outer
        && let Some(parts) = islands::find(points, bounds, reach)
    {
        return Strategy::MeshAndIslands { spacing, reach, parts };
    }
    best.1
}

/// How the squared distances among a sample of the points are spread, four bins to the octave.
struct Separations(Vec<u32>);

impl Separations {
    const BINS: usize = 1 << 10;

    fn bin(square: f32) -> usize {
        (square.to_bits() >> 21) as usize % Self::BINS
    }

    /// Takes about a hundredth of the cost of a step.
    fn sample<const D: usize>(points: &[[f32; D]], step_cost: f64) -> Self {
        let count = ((step_cost / 600.0).sqrt() as usize).clamp(64, 2048);
        let some: Vec<[f32; D]> =
            sample(points.len(), count, 11).iter().map(|&at| points[at as usize]).collect();
        let of_part = |part: usize| {
            let mut counts = vec![0; Self::BINS];
            for (at, point) in some.iter().enumerate().skip(part).step_by(8) {
                for other in &some[..at] {
                    counts[Self::bin(point.iter().zip(other).map(|(a, b)| (a - b) * (a - b)).sum())] += 1;
                }
            }
            counts
        };
        let sum = |a: Vec<u32>, b: Vec<u32>| a.iter().zip(b).map(|(a, b)| a + b).collect();
        Self((0..8).into_par_iter().map(of_part).reduce_with(sum).unwrap_or_default())
    }

    fn share_within(&self, distance: f32) -> f64 {
        let within: u32 = self.0[..=Self::bin(distance * distance)].iter().sum();
        f64::from(within + 1) / f64::from(self.0.iter().sum::<u32>() + 1)
    }
}
