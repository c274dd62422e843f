//! Distances between any chosen rows of the input, by the kernels of the search.

use rayon::prelude::*;

use super::cells::Cells;
use super::panels::{Panels, Term, jaccard};
use super::scan::Space;
use super::sparse::SparseSpace;
use super::supplied::typical_unit;
use crate::error::Result;
use crate::matrix::Matrix;
use crate::metric::{Distance, Metric};
use crate::plan::Input;
use crate::rows::{Frame, Rows, Sparse};
use crate::runner::Job;

/// The queries to measure at once.
pub(crate) const QUERIES: usize = 32;
const BLOCK: usize = 512;

/// Measures keys, which rise with the distance.
pub(crate) enum Ruler<'a> {
    Features { matrix: &'a Matrix<'a>, frame: Frame },
    Table { matrix: &'a Matrix<'a>, unit: f64 },
    Custom(&'a dyn Distance),
}

/// Rows made ready to be measured against.
pub(crate) struct Targets<'a> {
    ruler: &'a Ruler<'a>,
    pub rows: Vec<u32>,
    blocks: Vec<Block>,
}

enum Block {
    /// With each row's sum, which under Jaccard is its count of ones.
    Dense(Panels, Vec<f32>),
    Sparse(Sparse, Cells),
}

impl<'a> Ruler<'a> {
    /// `None` for an input that knows only each row's neighbours.
    pub fn new(input: Input<'a>, metric: Metric) -> Option<Self> {
        match input {
            Input::Features(matrix) => Some(Self::Features { matrix, frame: Frame::fit(matrix, metric) }),
            Input::Distances(matrix) if matrix.stored() >= matrix.rows() * (matrix.rows() - 1) => {
                Some(Self::Table { matrix, unit: typical_unit(matrix) })
            }
            Input::Custom(distance) => Some(Self::Custom(distance)),
            _ => None,
        }
    }

    /// A key as a length, which grows in step with a move along a line.
    pub fn length(&self, key: f32) -> f32 {
        match self {
            Self::Features { frame, .. } if Term::of(frame.metric) == Term::Square => key.sqrt(),
            _ => key,
        }
    }

    /// A key in double precision, on a scale of its own, to part near ties. `None` where there is no such key.
    pub fn fine_key(&self, a: u32, b: u32) -> Option<f64> {
        let (Self::Features { matrix, .. } | Self::Table { matrix, .. }) = self else { return None };
        let read = |row: u32| {
            let mut values = Vec::new();
            matrix.pattern().is_none().then(|| (matrix.read_stored(row as usize, &mut values), values).1)
        };
        let (first, second) = (read(a)?, read(b)?);
        let sum = |term: fn(f64, f64) -> f64| first.iter().zip(&second).map(|(&a, &b)| term(a, b)).sum();
        match self {
            Self::Features { frame, .. } => match frame.metric {
                Metric::Euclidean => Some(sum(|a, b| (a - b).powi(2))),
                Metric::Manhattan => Some(sum(|a, b| (a - b).abs())),
                Metric::Cosine => Some(-sum(|a, b| a * b) / sum(|_, b| b * b).sqrt()),
                _ => None,
            },
            _ => Some(first[b as usize]),
        }
    }

    pub fn targets(&'a self, rows: Vec<u32>, job: &Job) -> Result<Targets<'a>> {
        let Self::Features { matrix, frame } = self else {
            return Ok(Targets { ruler: self, rows, blocks: Vec::new() });
        };
        let block = |rows: &[u32]| {
            Ok(match frame.apply(matrix, rows, job)? {
                Rows::Dense(dense) => {
                    let all = (0..rows.len()).map(|at| dense.row(at));
                    let counted = all.clone().filter(|_| frame.metric == Metric::Jaccard);
                    Block::Dense(Panels::new(dense.width, all), counted.map(|row| row.iter().sum()).collect())
                }
                Rows::Sparse(sparse) => Block::Sparse(sparse, Cells::one(rows.len())),
            })
        };
        // Sparse queries are spread into a table for each block, so those blocks are larger.
        let size = if matrix.pattern().is_some() { 16 * BLOCK } else { BLOCK };
        let blocks = rows.par_chunks(size).map(block).collect::<Result<_>>()?;
        Ok(Targets { ruler: self, rows, blocks })
    }
}

impl Targets<'_> {
    /// For each of up to [`QUERIES`] rows, its key to each target.
    pub fn keys(&self, queries: &[u32], job: &Job) -> Result<Vec<Vec<f32>>> {
        let sound = |key: f32| key.max(0.0).abs();
        let keys = match self.ruler {
            Ruler::Features { matrix, frame } => {
                self.scan(&frame.apply(matrix, queries, job)?, frame.metric, job)?
            }
            Ruler::Table { matrix, unit } => {
                let mut values = Vec::new();
                let of_query = |&query: &u32| {
                    matrix.read_whole(query as usize, &mut values);
                    self.rows.iter().map(|&row| sound((values[row as usize] / unit) as f32)).collect()
                };
                queries.iter().map(of_query).collect()
            }
            Ruler::Custom(distance) => {
                let key = |query: u32, row: u32| sound(distance.between(query as usize, row as usize));
                queries.iter().map(|&query| self.rows.iter().map(|&row| key(query, row)).collect()).collect()
            }
        };
        job.check().map(|()| keys)
    }

    fn scan(&self, queries: &Rows, metric: Metric, job: &Job) -> Result<Vec<Vec<f32>>> {
        let mut all: Vec<Vec<f32>> =
            (0..queries.len()).map(|_| Vec::with_capacity(self.rows.len())).collect();
        let (chosen, mut keys): (Vec<u32>, _) = ((0..queries.len() as u32).collect(), Vec::new());
        for block in &self.blocks {
            match (block, queries) {
                (Block::Dense(panels, ones), Rows::Dense(queries)) => {
                    let rows: Vec<&[f32]> = (0..queries.len()).map(|at| queries.row(at)).collect();
                    let stride = panels.measure(job.level, Term::of(metric), &rows, &mut keys);
                    for ((all, keys), row) in all.iter_mut().zip(keys.chunks(stride)).zip(rows) {
                        if metric == Metric::Jaccard {
                            let own: f32 = row.iter().sum();
                            all.extend(keys.iter().zip(ones).map(|(&key, ones)| jaccard(key, own + ones)));
                        } else {
                            all.extend(&keys[..BLOCK.min(self.rows.len() - all.len())]);
                        }
                    }
                }
                (Block::Sparse(rows, cells), Rows::Sparse(queries)) => {
                    let space = SparseSpace { rows, cells, queries, metric, level: job.level };
                    let count = rows.entries.rows();
                    let stride = space.scanner(&chosen, count <= QUERIES).keys(&chosen, 0, &mut keys);
                    all.iter_mut()
                        .zip(keys.chunks(stride))
                        .for_each(|(all, keys)| all.extend(&keys[..count]));
                }
                _ => unreachable!("one frame made both"),
            }
            job.check()?;
        }
        Ok(all)
    }

    /// What `visit` makes of each query, given its place among the queries and its keys.
    pub fn map<T: Send>(
        &self,
        queries: &[u32],
        job: &Job,
        visit: impl Fn(usize, &mut [f32]) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let size = ((1 << 22) / self.rows.len().max(1)).clamp(4, QUERIES);
        let batch = |(batch, queries): (usize, &[u32])| -> Result<Vec<T>> {
            let mut keys = self.keys(queries, job)?;
            keys.iter_mut()
                .enumerate()
                .map(|(at, keys)| job.check().and_then(|()| visit(batch * size + at, keys)))
                .collect()
        };
        let batches: Result<Vec<_>> =
            queries.par_chunks(size).enumerate().with_max_len(1).map(batch).collect();
        Ok(batches?.into_iter().flatten().collect())
    }
}
