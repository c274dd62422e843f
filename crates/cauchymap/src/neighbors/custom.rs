//! Scanning with a caller's own [`Distance`]. Distances to a few landmarks stand in for coordinates.

use std::sync::OnceLock;

use rayon::prelude::*;

use super::cells::Cells;
use super::panels::{PANEL, reserve_keys};
use super::scan::{Scanner, Space};
use crate::error::{Error, Result};
use crate::matrix::Matrix;
use crate::metric::Distance;
use crate::runner::Job;
use crate::sampling::sample;

const LANDMARKS: usize = 32;

/// A distance whose answers are checked; the first bad one is kept for the error.
pub(super) struct Checked<'a> {
    distance: &'a dyn Distance,
    fault: OnceLock<Error>,
}

impl<'a> Checked<'a> {
    pub fn new(distance: &'a dyn Distance) -> Self {
        Self { distance, fault: OnceLock::new() }
    }

    fn between(&self, a: u32, b: u32) -> f32 {
        let distance = self.distance.between(a as usize, b as usize);
        if (0.0..f32::INFINITY).contains(&distance) {
            return distance.abs();
        }
        let message = || {
            format!("the distance between rows {a} and {b} is {distance}; it must be finite and not negative")
        };
        self.fault.get_or_init(|| Error::Data(message()));
        0.0
    }

    pub fn verdict(&self) -> Result<()> {
        self.fault.get().cloned().map_or(Ok(()), Err)
    }

    /// Each row's distances to the landmarks.
    pub fn coordinates(&self, job: &Job) -> Result<Matrix<'static>> {
        let rows = self.distance.rows();
        let landmarks = sample(rows, LANDMARKS, 6);
        let mut values = vec![0.0; rows * landmarks.len()];
        values.par_chunks_mut(landmarks.len()).enumerate().try_for_each(|(row, values)| {
            values
                .iter_mut()
                .zip(&landmarks)
                .for_each(|(value, &mark)| *value = self.between(row as u32, mark));
            job.check()
        })?;
        self.verdict()?;
        Matrix::dense(values, rows, landmarks.len())
    }
}

pub(super) struct CustomSpace<'a> {
    pub distance: &'a Checked<'a>,
    pub cells: &'a Cells,
    pub order: &'a [u32],
}

impl Space for CustomSpace<'_> {
    fn scanner<'a>(&'a self, queries: &'a [u32], _precise: bool) -> Box<dyn Scanner + 'a> {
        Box::new((self, queries))
    }

    fn cost(&self) -> f64 {
        20.0
    }
}

impl Scanner for (&CustomSpace<'_>, &[u32]) {
    fn keys(&mut self, chosen: &[u32], cell: usize, keys: &mut Vec<f32>) -> usize {
        let (space, queries) = *self;
        let rows = &space.order[space.cells.span(cell)];
        let stride = rows.len().next_multiple_of(PANEL);
        reserve_keys(keys, chosen.len(), stride);
        for (&at, keys) in chosen.iter().zip(keys.chunks_mut(stride)) {
            let query = space.order[queries[at as usize] as usize];
            keys.iter_mut().zip(rows).for_each(|(key, &row)| *key = space.distance.between(query, row));
            keys[rows.len()..].fill(f32::INFINITY);
        }
        stride
    }

    fn settle(&mut self, _query: usize, _rows: &[u32], _keys: &mut [f32]) -> bool {
        true
    }
}
