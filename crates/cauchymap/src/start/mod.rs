//! Where the points begin.

mod spectral;

use rayon::prelude::*;

use crate::affinity::Affinities;
use crate::error::{Result, ensure};
use crate::matrix::Matrix;
use crate::options::Init;
use crate::pca::Axes;
use crate::plan::Plan;
use crate::rows::Frame;
use crate::runner::{Runner, Stage};
use crate::sampling::{normal, quantile, sample};

/// Noise, as a share of the start's spread. It parts equal rows and fills axes that the data lacks.
const JITTER: f32 = 0.002;

/// The plan's first positions, row after row. A PCA start is spectral if there are no `features`.
pub fn start(
    features: Option<&Matrix>,
    affinities: &Affinities,
    plan: &Plan,
    runner: &mut Runner,
) -> Result<Vec<f32>> {
    plan.check_rows(affinities.rows())?;
    plan.check_rows(features.map_or(plan.rows, Matrix::rows))?;
    runner.run(Stage::Start, |job| {
        let layout = match (&plan.init, features) {
            (Init::Supplied(places), _) => return supplied(places),
            (Init::Random, _) => Vec::new(),
            (Init::Pca, Some(matrix)) => {
                let frame = Frame::fit(matrix, plan.metric.unwrap_or_default());
                Axes::sketch(matrix, &frame, plan.dims, job)?.project_matrix(matrix, &frame, job)?
            }
            (Init::Pca | Init::Spectral, _) => spectral::layout(affinities, plan.dims, job)?,
        };
        Ok(standardised(&layout, plan))
    })
}

fn supplied(places: &Matrix) -> Result<Vec<f32>> {
    let (mut all, mut values) = (Vec::new(), Vec::new());
    for row in 0..places.rows() {
        places.read_whole(row, &mut values);
        all.extend(values.iter().map(|&value| value as f32));
    }
    ensure!(
        all.chunks(places.columns()).any(|place| place != &all[..places.columns()]),
        "the start puts every row at one place, where no force would move them; spread it out"
    );
    Ok(all)
}

/// Centres a layout and gives its first axis the schedule's spread. Far points are pulled in first, so
/// that they cannot squeeze the rest. Axes that the layout lacks are noise.
fn standardised(layout: &[f32], plan: &Plan) -> Vec<f32> {
    let width = layout.len() / plan.rows;
    let of_row = |row: usize| &layout[row * width..][..width];
    let some: Vec<&[f32]> = sample(plan.rows, 4096, 9).iter().map(|&row| of_row(row as usize)).collect();
    let median = |axis: usize| quantile(&mut some.iter().map(|place| place[axis]).collect::<Vec<_>>(), 0.5);
    let centre: Vec<f32> = (0..width).map(median).collect();
    let radius =
        |place: &[f32]| place.iter().zip(&centre).map(|(a, b)| f64::from(a - b).powi(2)).sum::<f64>().sqrt();
    let mut radii: Vec<f64> = some.iter().map(|place| radius(place)).filter(|&radius| radius > 0.0).collect();
    let farthest = 5.0 * quantile(&mut radii, 0.9);
    let pulled_in = |place: &[f32], axis: usize| {
        let shrink = (farthest / radius(place).max(f64::MIN_POSITIVE)).min(1.0);
        place.get(axis).map_or(0.0, |value| f64::from(value - centre[axis]) * shrink)
    };
    let moment = |power: i32| {
        some.iter().map(|place| pulled_in(place, 0).powi(power)).sum::<f64>() / some.len() as f64
    };
    let deviation = (moment(2) - moment(1).powi(2)).sqrt();
    let (scale, noise) = if deviation > 0.0 { (1.0 / deviation, JITTER) } else { (0.0, 1.0) };
    let spread = plan.schedule.first_spread();
    let coordinate = |at: usize| {
        spread
            * ((pulled_in(of_row(at / plan.dims), at % plan.dims) * scale) as f32
                + noise * normal(plan.seed, at))
    };
    (0..plan.rows * plan.dims).into_par_iter().with_min_len(4096).map(coordinate).collect()
}
