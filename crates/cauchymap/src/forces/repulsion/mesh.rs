//! Smooth particle-mesh repulsion.
//!
//! The potential φ(y) = Σ_j c_j w(y − y_j) gives both things needed: its values at the points, less each
//! point's own term, and the forces −½∇φ. The charges are spread on a grid with cubic B-splines,
//! convolved with the kernel, and read back with the spline and its derivative.

use rayon::prelude::*;

use super::bounds::Bounds;
use super::convolution::{Convolution, Planners, Shape, Spectrum, fast_length};
use super::split::Shell;
use super::{Pushes, Sources};
use crate::error::Result;
use crate::runner::Job;
use crate::simd::*;
use fearless_simd::i32x4;

/// How far ahead the points and their results are fetched.
const POINTS_AHEAD: usize = 128;
const SPECTRA_KEPT: usize = 6;
const ROWS_A_TASK: usize = 1024;

/// The grid that holds a box at a spacing. Beyond the spline's four nodes, the margin keeps points clear
/// of the kink where the padded kernel wraps around.
pub(super) fn shape_for<const D: usize>(bounds: &Bounds<D>, spacing: f32) -> Shape {
    let nodes = bounds.sides().map(|side| fast_length((side / spacing).min(1e9) as usize + 6));
    [nodes[0], if D == 3 { nodes[1] } else { 1 }, if D > 1 { nodes[D - 1] } else { 1 }]
}

pub(super) struct Mesh {
    /// Charges are integers, so the grids sum to the same bits however the points are shared out.
    grids: Vec<Vec<i32>>,
    potential: Vec<f32>,
    convolution: Convolution,
    planners: Planners,
    /// The most recently used last.
    spectra: Vec<Spectrum>,
}

impl Mesh {
    pub fn new() -> Self {
        Self {
            grids: Vec::new(),
            potential: Vec::new(),
            convolution: Convolution::new(),
            planners: Planners::new(),
            spectra: Vec::new(),
        }
    }

    /// Adds the pushes of one shell of the kernel, and returns the sum of its potentials.
    pub fn add<const D: usize>(
        &mut self,
        sources: Sources<D>,
        bounds: &Bounds<D>,
        spacing: f32,
        shell: Shell,
        pushes: &mut Pushes<D>,
        job: &Job,
    ) -> Result<f64> {
        let (points, count) = (sources.points, sources.points.len() as f64);
        let total = if sources.charges.is_empty() {
            count
        } else {
            sources.charges.iter().copied().map(f64::from).sum::<f64>().max(1e-20)
        };
        let own = shell.at(0.0);
        if own <= 0.0 {
            // A Gaussian leaves nothing beyond a long reach.
            return Ok(0.0);
        }
        let shape = shape_for(bounds, spacing);
        self.bring_forward(shape, spacing, shell);
        let spectrum = &self.spectra[self.spectra.len() - 1];
        let grid = Grid::new(bounds, shape, spacing);
        let nodes: usize = shape.iter().product();

        // No node can get more than (2/3)^D of every charge, so this unit cannot overflow.
        let unit = (2e9 * 1.5f32.powi(D as i32) / total as f32).min((4e6 * count / total) as f32);
        let shares = (points.len() * 4usize.pow(D as u32) / nodes)
            .min(points.len() / ROWS_A_TASK)
            .clamp(1, rayon::current_num_threads());
        let share = points.len().div_ceil(shares);
        let used = points.len().div_ceil(share);
        self.grids.resize_with(self.grids.len().max(used), Vec::new);
        self.grids.par_iter_mut().zip(points.par_chunks(share)).enumerate().for_each(
            |(at, (counts, points))| {
                counts.clear();
                counts.resize(nodes + LANES, 0);
                let part = Sources { points, charges: sources.charges_from(at * share) };
                dispatch!(job.level, simd => grid.spread(simd, part, unit, counts));
            },
        );
        job.check()?;
        self.potential.resize(nodes, 0.0);
        self.convolution.run(job.level, spectrum, &self.grids[..used], 1.0 / unit, &mut self.potential);

        let terms =
            Terms { own: own as f32, dip: spectrum.dip, constant: (total * spectrum.constant) as f32 };
        let tasks = (
            points.par_chunks(ROWS_A_TASK),
            pushes.forces.par_chunks_mut(ROWS_A_TASK),
            pushes.potentials.par_chunks_mut(ROWS_A_TASK),
        );
        let sums = tasks.into_par_iter().enumerate().with_max_len(4).map(|(task, (points, forces, potentials))| {
            let part = Sources { points, charges: sources.charges_from(task * ROWS_A_TASK) };
            dispatch!(job.level, simd => grid.read(simd, &self.potential, terms, part, Pushes { forces, potentials }))
        });
        let sum: f64 = sums.collect::<Vec<f64>>().iter().sum();
        job.check().map(|()| sum + total * (count * spectrum.constant - own))
    }

    fn bring_forward(&mut self, shape: Shape, spacing: f32, shell: Shell) {
        let known = self
            .spectra
            .iter()
            .position(|known| (known.shape, known.spacing, known.shell) == (shape, spacing, shell));
        let spectrum = match known {
            Some(at) => self.spectra.remove(at),
            None => Spectrum::new(shape, spacing, shell, &mut self.planners),
        };
        if self.spectra.len() == SPECTRA_KEPT {
            self.spectra.remove(0);
        }
        self.spectra.push(spectrum);
    }
}

/// What the grid's potential must be corrected by.
#[derive(Clone, Copy)]
struct Terms {
    /// A unit charge's potential on itself, on a node.
    own: f32,
    /// See [`Spectrum::dip`].
    dip: f32,
    /// The part of the potential that is the same everywhere, which the grid leaves out.
    constant: f32,
}

struct Grid<const D: usize> {
    low: [f32; D],
    inverse_spacing: f32,
    /// The step between nodes along each axis.
    strides: [usize; D],
}

/// Where eight points lie: the first of each one's 4^D nodes, and how far past a node along each axis.
struct Stencil<S: Simd, const D: usize> {
    corners: [u32; LANES],
    offsets: [f32x8<S>; D],
}

/// The cubic B-spline at the four nodes around an offset.
#[inline(always)]
fn spline<S: Simd>(f: f32x8<S>) -> [f32x8<S>; 4] {
    let g = 1.0 - f;
    let (f2, g2) = (f * f, g * g);
    [
        g2 * g * (1.0 / 6.0),
        f2.mul_add(f.mul_add(0.5, -1.0), 2.0 / 3.0),
        g2.mul_add(g.mul_add(0.5, -1.0), 2.0 / 3.0),
        f2 * f * (1.0 / 6.0),
    ]
}

#[inline(always)]
fn spline_slope<S: Simd>(f: f32x8<S>) -> [f32x8<S>; 4] {
    let g = 1.0 - f;
    [g * g * -0.5, f * f.mul_add(1.5, -2.0), g * g.mul_add(-1.5, 2.0), f * f * 0.5]
}

#[inline(always)]
fn transposed<S: Simd>([a, b, c, d]: [f32x4<S>; 4]) -> [f32x4<S>; 4] {
    let ((ac_low, ac_high), (bd_low, bd_high)) = (a.interleave(c), b.interleave(d));
    [ac_low.zip_low(bd_low), ac_low.zip_high(bd_low), ac_high.zip_low(bd_high), ac_high.zip_high(bd_high)]
}

#[inline(always)]
fn dot<S: Simd>(a: &[f32x8<S>; 4], b: &[f32x8<S>; 4]) -> f32x8<S> {
    a[3].mul_add(b[3], a[2].mul_add(b[2], a[1].mul_add(b[1], a[0] * b[0])))
}

impl<const D: usize> Grid<D> {
    /// The lines of four nodes that a point touches.
    const LINES: usize = 4usize.pow(D as u32 - 1);

    fn new(bounds: &Bounds<D>, [nx, ny, _]: Shape, spacing: f32) -> Self {
        Self {
            low: bounds.low,
            inverse_spacing: 1.0 / spacing,
            strides: std::array::from_fn(|axis| [1, nx, nx * ny][axis]),
        }
    }

    #[inline(always)]
    fn locate<S: Simd>(&self, simd: S, points: &[[f32; D]]) -> Stencil<S, D> {
        prefetch(points.as_ptr().wrapping_add(POINTS_AHEAD));
        let mut offsets = leading(simd, points);
        let mut corners = i32x8::splat(simd, 0);
        for (axis, offset) in offsets.iter_mut().enumerate() {
            let place = (*offset - self.low[axis]) * self.inverse_spacing;
            let node = place.to_int::<i32x8<S>>();
            *offset = place - node.to_float::<f32x8<S>>();
            corners += node * self.strides[axis] as i32;
        }
        Stencil { corners: corners.bitcast::<u32x8<S>>().into(), offsets }
    }

    /// Which of its four nodes a line lies at, along an axis after the first.
    #[inline(always)]
    fn node_of(line: usize, axis: usize) -> usize {
        line >> (2 * (axis - 1)) & 3
    }

    #[inline(always)]
    fn offset_of(&self, line: usize) -> usize {
        (1..D).map(|axis| Self::node_of(line, axis) * self.strides[axis]).sum()
    }

    #[inline(always)]
    fn spread<S: Simd>(&self, simd: S, sources: Sources<D>, unit: f32, counts: &mut [i32]) {
        for (group, points) in sources.points.chunks(LANES).enumerate() {
            let unit = charges(simd, sources, group) * unit;
            let Stencil { corners, offsets } = self.locate(simd, points);
            let mut weights = [[[0.0; LANES]; 4]; D];
            for axis in 1..D {
                let spline = spline(offsets[axis]);
                weights[axis] = [spline[0].into(), spline[1].into(), spline[2].into(), spline[3].into()];
            }
            let [a, b, c, d] = spline(offsets[0]);
            let [a, b, c, d] =
                [(a * unit).split(), (b * unit).split(), (c * unit).split(), (d * unit).split()];
            let along = [transposed([a.0, b.0, c.0, d.0]), transposed([a.1, b.1, c.1, d.1])];
            for lane in 0..points.len().min(LANES) {
                for line in 0..Self::LINES {
                    let mut share = along[lane / 4][lane % 4];
                    for (axis, weights) in weights.iter().enumerate().skip(1) {
                        share *= weights[Self::node_of(line, axis)][lane];
                    }
                    let nodes = &mut counts[corners[lane] as usize + self.offset_of(line)..][..4];
                    (i32x4::from_slice(simd, nodes) + (share + 0.5).to_int::<i32x4<S>>()).store_slice(nodes);
                }
            }
        }
    }

    /// Adds the pushes, and returns the sum of the potentials with the own terms and without the constant.
    ///
    /// A point's potential on itself is `own` on a node and dips between nodes, by very nearly a factor
    /// 1 − 16 f²(1 − f)²·dip/own for each axis. That is made good, with the false force that comes of it:
    /// half of the dip's slope, since the charge moves with the point.
    #[inline(always)]
    fn read<S: Simd>(
        &self,
        simd: S,
        potential: &[f32],
        Terms { own, dip, constant }: Terms,
        sources: Sources<D>,
        pushes: Pushes<D>,
    ) -> f64 {
        let zero = f32x8::splat(simd, 0.0);
        let mut total = zero;
        // Every line is cut to one length, so that a corner's bounds are checked once.
        let length = potential.len() - self.offset_of(Self::LINES - 1);
        let groups = sources
            .points
            .chunks(LANES)
            .zip(pushes.forces.chunks_mut(LANES))
            .zip(pushes.potentials.chunks_mut(LANES));
        for (group, ((points, forces), potentials)) in groups.enumerate() {
            prefetch(forces.as_ptr().wrapping_add(POINTS_AHEAD));
            prefetch(potentials.as_ptr().wrapping_add(POINTS_AHEAD));
            let Stencil { corners, offsets } = self.locate(simd, points);
            let (mut weights, mut slopes) = ([[zero; 4]; D], [[zero; 4]; D]);
            for axis in 0..D {
                (weights[axis], slopes[axis]) = (spline(offsets[axis]), spline_slope(offsets[axis]));
            }
            // The potential, and its slope along each axis.
            let (mut value, mut slope) = (zero, [zero; D]);
            for line in 0..Self::LINES {
                let nodes = four_nodes(simd, &potential[self.offset_of(line)..][..length], &corners);
                let (mut line_value, mut line_slope) = (dot(&nodes, &weights[0]), [zero; D]);
                line_slope[0] = dot(&nodes, &slopes[0]);
                for axis in 1..D {
                    let node = Self::node_of(line, axis);
                    line_slope[..axis].iter_mut().for_each(|slope| *slope *= weights[axis][node]);
                    line_slope[axis] = line_value * slopes[axis][node];
                    line_value *= weights[axis][node];
                }
                value += line_value;
                slope.iter_mut().zip(line_slope).for_each(|(sum, part)| *sum += part);
            }
            let (mut kept, mut own_slope) = (zero + 1.0, [zero; D]);
            for (axis, &f) in offsets.iter().enumerate() {
                let (bump, depth) = (f * (1.0 - f), -16.0 * dip / own);
                let factor = (bump * bump).mul_add(depth, 1.0);
                own_slope[..axis].iter_mut().for_each(|slope| *slope *= factor);
                own_slope[axis] = kept * bump * f.mul_add(-4.0 * depth, 2.0 * depth);
                kept *= factor;
            }
            let own = charges(simd, sources, group) * own;
            let value = (1.0 - kept).mul_add(own, value);
            total += lane_numbers(simd).simd_lt(points.len() as u32).select(value, zero);
            add_by_axis(simd, potentials.as_chunks_mut().0, [value - own + constant]);
            for (slope, own_slope) in slope.iter_mut().zip(own_slope) {
                *slope = own_slope.mul_sub(0.5 * own, *slope) * (0.5 * self.inverse_spacing);
            }
            add_by_axis(simd, forces, slope);
        }
        f64::from(total.reduce_sum())
    }
}

/// The charges of a group of eight points.
#[inline(always)]
fn charges<S: Simd, const D: usize>(simd: S, sources: Sources<D>, group: usize) -> f32x8<S> {
    match sources.charges {
        [] => f32x8::splat(simd, 1.0),
        all => load_or(simd, &all[group * LANES..], 0.0),
    }
}

/// The four nodes from each of eight corners, as one vector for each node.
#[inline(always)]
fn four_nodes<S: Simd>(simd: S, potential: &[f32], corners: &[u32; LANES]) -> [f32x8<S>; 4] {
    let mut rows = [f32x4::splat(simd, 0.0); LANES];
    for (row, &corner) in rows.iter_mut().zip(corners) {
        *row = f32x4::from_slice(simd, &potential[corner as usize..corner as usize + 4]);
    }
    let (low, high) =
        (transposed([rows[0], rows[1], rows[2], rows[3]]), transposed([rows[4], rows[5], rows[6], rows[7]]));
    [low[0].combine(high[0]), low[1].combine(high[1]), low[2].combine(high[2]), low[3].combine(high[3])]
}
