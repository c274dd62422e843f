//! A grid of charges convolved with the kernel, by FFT. Each axis is padded to twice its length so that
//! nothing wraps around, and lines that hold only padding are never transformed.

use std::f64::consts::PI;
use std::sync::Arc;

use rayon::prelude::*;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::num_complex::Complex32;
use rustfft::{Fft, FftPlanner};

use super::split::Shell;
use crate::runner::PerThread;
use crate::simd::*;

/// Lines that move together between passes, so that whole cache lines are read.
const BUNDLE: usize = 8;
const ZERO: Complex32 = Complex32::ZERO;
const SIZES_MATCH: &str = "buffers are sized by the transform's own length";

/// Nodes along three axes, the first contiguous. An axis that the map lacks has 1: a 2-D map uses the
/// first and the last.
pub(super) type Shape = [usize; 3];

/// The least length from `nodes` on that transforms quickly. The steps between lengths are wide enough
/// that a growing map seldom needs a new spectrum.
pub(super) fn fast_length(nodes: usize) -> usize {
    let unit = (nodes.next_power_of_two() / 32).max(2);
    [4, 6, 8, 10, 12, 16, 18, 20, 24, 27, 32]
        .into_iter()
        .map(|factor| factor * unit)
        .find(|&length| length >= nodes)
        .unwrap_or(nodes)
}

fn padded(nodes: usize) -> usize {
    if nodes == 1 { 1 } else { 2 * nodes }
}

/// The squared spectrum of the cubic B-spline at its nodes: spreading and reading each blur by one factor.
fn blur(angle: f64) -> f64 {
    ((2.0 + angle.cos()) / 3.0).powi(2)
}

pub(super) struct Planners(RealFftPlanner<f32>, FftPlanner<f32>);

impl Planners {
    pub fn new() -> Self {
        Self(RealFftPlanner::new(), FftPlanner::new())
    }
}

/// The kernel's spectrum for one grid, with the transforms of that size.
pub(super) struct Spectrum {
    pub shape: Shape,
    pub spacing: f32,
    pub shell: Shell,
    /// Left out of the kernel, so that on a tiny map single precision still resolves its slope.
    pub constant: f64,
    /// How far a point's potential on itself falls short, midway between two nodes.
    pub dip: f32,
    /// The kernel is even, so its spectrum is real and only the first half of each axis is kept.
    values: Vec<f32>,
    real: (Arc<dyn RealToComplex<f32>>, Arc<dyn ComplexToReal<f32>>),
    forward: [Arc<dyn Fft<f32>>; 2],
    inverse: [Arc<dyn Fft<f32>>; 2],
}

impl Spectrum {
    pub fn new(shape: Shape, spacing: f32, shell: Shell, planners: &mut Planners) -> Self {
        let halves = shape.map(|nodes| padded(nodes) / 2 + 1);
        let step = f64::from(spacing).powi(2);
        let constant = shell.at(step * halves.iter().map(|half| (half - 1).pow(2)).sum::<usize>() as f64);
        let mut values = vec![0.0; halves.iter().product()];
        values.par_chunks_mut(halves[2]).enumerate().for_each(|(line, values)| {
            let across = (line / halves[1]).pow(2) + (line % halves[1]).pow(2);
            for (at, value) in values.iter_mut().enumerate() {
                *value = (shell.at(step * (across + at * at) as f64) - constant) as f32;
            }
        });
        for half in halves.into_iter().rev().filter(|&half| half > 1) {
            values = sharpen_and_rotate(values, planners.0.plan_fft_forward(2 * (half - 1)).as_ref());
        }
        let [x, y, z] = shape.map(padded);
        Self {
            shape,
            spacing,
            shell,
            constant,
            dip: midway_dip(shell, step),
            values,
            real: (planners.0.plan_fft_forward(x), planners.0.plan_fft_inverse(x)),
            forward: [y, z].map(|length| planners.1.plan_fft_forward(length)),
            inverse: [y, z].map(|length| planners.1.plan_fft_inverse(length)),
        }
    }

    /// Convolves the plane of one frequency of the first axis. It holds `ny`·`nz` values, y contiguous.
    fn convolve_plane(&self, level: Level, frequency: usize, plane: &mut [Complex32], scratch: &mut Scratch) {
        let [_, ny, nz] = self.shape;
        let (ly, lz) = (padded(ny), padded(nz));
        let halves = (ly / 2 + 1, lz / 2 + 1);
        let values = &self.values[frequency * halves.0 * halves.1..];
        let Scratch { across, along, fft, .. } = scratch;
        across.resize(ly * nz, ZERO);
        along.resize(BUNDLE.min(ly) * lz, ZERO);
        let across = if ny == 1 {
            &mut *plane
        } else {
            for (line, nodes) in across.chunks_mut(ly).zip(plane.chunks(ny)) {
                line[..ny].copy_from_slice(nodes);
                line[ny..].fill(ZERO);
            }
            self.forward[0].process_with_scratch(across, fft);
            &mut across[..]
        };
        for first in (0..ly).step_by(BUNDLE) {
            let along = &mut along[..BUNDLE.min(ly - first) * lz];
            for (y, line) in (first..).zip(along.chunks_mut(lz)) {
                copy_strided(&mut line[..nz], 1, &across[y..], ly);
                line[nz..].fill(ZERO);
            }
            self.forward[1].process_with_scratch(along, fft);
            dispatch!(level, _ => for (y, line) in (first..).zip(along.chunks_mut(lz)) {
                let values = &values[y.min(ly - y) * halves.1..][..halves.1];
                let (rising, falling) = line.split_at_mut(halves.1);
                rising.iter_mut().zip(values).for_each(|(node, value)| *node *= value);
                falling.iter_mut().zip(values[..halves.1 - 1].iter().rev()).for_each(|(node, value)| *node *= value);
            });
            self.inverse[1].process_with_scratch(along, fft);
            for (y, line) in (first..).zip(along.chunks(lz)) {
                copy_strided(&mut across[y..], ly, &line[..nz], 1);
            }
        }
        if ny > 1 {
            self.inverse[0].process_with_scratch(&mut scratch.across, fft);
            plane
                .chunks_mut(ny)
                .zip(scratch.across.chunks(ly))
                .for_each(|(nodes, line)| nodes.copy_from_slice(&line[..ny]));
        }
    }
}

#[inline(always)]
fn copy_strided(into: &mut [Complex32], into_step: usize, from: &[Complex32], from_step: usize) {
    if into_step == 1 && from_step == 1 {
        let len = into.len().min(from.len());
        return into[..len].copy_from_slice(&from[..len]);
    }
    into.chunks_mut(into_step).zip(from.chunks(from_step)).for_each(|(into, from)| into[0] = from[0]);
}

/// Transforms the last axis of an even function, undoes the spline's blur along it, and makes it the first.
fn sharpen_and_rotate(mut values: Vec<f32>, fft: &dyn RealToComplex<f32>) -> Vec<f32> {
    let (length, half) = (fft.len(), fft.complex_len());
    let factors: Vec<f32> = (0..half)
        .map(|k| (1.0 / (blur(2.0 * PI * k as f64 / length as f64) * length as f64)) as f32)
        .collect();
    values.par_chunks_mut(half * 32).for_each(|lines| {
        let (mut even, mut spectrum, mut scratch) =
            (fft.make_input_vec(), fft.make_output_vec(), fft.make_scratch_vec());
        for line in lines.chunks_mut(half) {
            even[..half].copy_from_slice(line);
            even[half..].iter_mut().zip(line.iter().rev().skip(1)).for_each(|(into, value)| *into = *value);
            fft.process_with_scratch(&mut even, &mut spectrum, &mut scratch).expect(SIZES_MATCH);
            line.iter_mut()
                .zip(&spectrum)
                .zip(&factors)
                .for_each(|((into, value), factor)| *into = value.re * factor);
        }
    });
    let mut rotated = vec![0.0; values.len()];
    rotated.par_chunks_mut(values.len() / half).enumerate().with_min_len(16).for_each(|(k, line)| {
        line.iter_mut().zip(values[k..].iter().step_by(half)).for_each(|(into, value)| *into = *value);
    });
    rotated
}

/// On a node the mesh is exact, so moving off it along one axis is a problem in one dimension.
fn midway_dip(shell: Shell, step: f64) -> f32 {
    const HALF: i32 = 12;
    let mode = |k: i32| {
        let angle = PI * f64::from(k) / f64::from(HALF);
        let kernel: f64 =
            (-HALF..HALF).map(|at| shell.at(step * f64::from(at * at)) * (angle * f64::from(at)).cos()).sum();
        let weights = (46.0 * (angle / 2.0).cos() + 2.0 * (1.5 * angle).cos()) / 48.0;
        kernel * (1.0 - weights * weights / blur(angle))
    };
    ((-HALF..HALF).map(mode).sum::<f64>() / f64::from(2 * HALF)) as f32
}

#[derive(Default)]
struct Scratch {
    line: Vec<f32>,
    across: Vec<Complex32>,
    along: Vec<Complex32>,
    fft: Vec<Complex32>,
}

/// The buffers of a convolution, kept from step to step.
pub(super) struct Convolution {
    /// After the first axis is transformed: by line, and by frequency.
    by_line: Vec<Complex32>,
    by_frequency: Vec<Complex32>,
    scratch: PerThread<Scratch>,
}

impl Convolution {
    pub fn new() -> Self {
        Self { by_line: Vec::new(), by_frequency: Vec::new(), scratch: PerThread::new() }
    }

    /// Writes the potential of the sum of some grids, whose counts are each worth `charge`.
    pub fn run(
        &mut self,
        level: Level,
        spectrum: &Spectrum,
        grids: &[Vec<i32>],
        charge: f32,
        potential: &mut [f32],
    ) {
        let [nx, ny, nz] = spectrum.shape;
        let (lines, frequencies) = (ny * nz, nx + 1);
        let (forward, inverse) = &spectrum.real;
        let complex =
            spectrum.forward.iter().chain(&spectrum.inverse).map(|fft| fft.get_inplace_scratch_len());
        let room = complex.chain([forward.get_scratch_len(), inverse.get_scratch_len()]).fold(0, usize::max);
        let scratch = || {
            let mut scratch = self.scratch.mine();
            scratch.line.resize(2 * nx, 0.0);
            scratch.fft.resize(room, ZERO);
            scratch
        };
        self.by_line.resize(lines * frequencies, ZERO);
        self.by_frequency.resize(lines * frequencies, ZERO);

        self.by_line.par_chunks_mut(BUNDLE * frequencies).enumerate().for_each(|(bundle, spectra)| {
            let Scratch { line, fft, .. } = &mut *scratch();
            for (at, spectrum) in (bundle * BUNDLE..).zip(spectra.chunks_mut(frequencies)) {
                if dispatch!(level, simd => sum_line(simd, grids, at * nx, charge, line)) {
                    forward.process_with_scratch(line, spectrum, fft).expect(SIZES_MATCH);
                } else {
                    spectrum.fill(ZERO);
                }
            }
        });
        self.by_frequency.par_chunks_mut(BUNDLE * lines).enumerate().with_max_len(1).for_each(
            |(bundle, planes)| {
                transpose_bundle(&self.by_line[bundle * BUNDLE..], frequencies, planes, lines);
                let scratch = &mut *scratch();
                for (frequency, plane) in (bundle * BUNDLE..).zip(planes.chunks_mut(lines)) {
                    spectrum.convolve_plane(level, frequency, plane, scratch);
                }
            },
        );
        potential.par_chunks_mut(BUNDLE * nx).enumerate().for_each(|(bundle, potential)| {
            let Scratch { line, along, fft, .. } = &mut *scratch();
            along.resize(potential.len() / nx * frequencies, ZERO);
            transpose_bundle(&self.by_frequency[bundle * BUNDLE..], lines, along, frequencies);
            for (spectrum, potential) in along.chunks_mut(frequencies).zip(potential.chunks_mut(nx)) {
                (spectrum[0].im, spectrum[nx].im) = (0.0, 0.0);
                inverse.process_with_scratch(spectrum, line, fft).expect(SIZES_MATCH);
                potential.copy_from_slice(&line[..nx]);
            }
        });
    }
}

/// Fills the first half of a line with the sum of the grids from `first` on, and the second with zeros.
/// False if it holds no charge.
#[inline(always)]
fn sum_line<S: Simd>(simd: S, grids: &[Vec<i32>], first: usize, charge: f32, line: &mut [f32]) -> bool {
    let nodes = line.len() / 2;
    let mut any = i32x8::splat(simd, 0);
    for at in (0..nodes).step_by(LANES) {
        let mut sum = i32x8::splat(simd, 0);
        for grid in grids {
            sum += i32x8::from_slice(simd, &grid[first + at..][..LANES]);
        }
        any |= sum;
        (sum.to_float::<f32x8<S>>() * charge).store_slice(&mut line[at..at + LANES]);
    }
    line[nodes..].fill(0.0);
    any.simd_ne(0).any_true()
}

/// Copies the first few columns of a matrix with rows `stride` apart into rows of `length`.
fn transpose_bundle(from: &[Complex32], stride: usize, into: &mut [Complex32], length: usize) {
    if into.len() < BUNDLE * length {
        return into
            .chunks_mut(length)
            .enumerate()
            .for_each(|(column, row)| copy_strided(row, 1, &from[column..], stride));
    }
    let mut rows = into.chunks_exact_mut(length);
    let mut rows: [&mut [Complex32]; BUNDLE] =
        std::array::from_fn(|_| &mut rows.next().expect(SIZES_MATCH)[..length]);
    for at in 0..length {
        rows.iter_mut().zip(&from[at * stride..][..BUNDLE]).for_each(|(row, value)| row[at] = *value);
    }
}
