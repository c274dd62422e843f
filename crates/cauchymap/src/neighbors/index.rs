//! A matrix made ready for searching, by its own rows or by new ones.

use rayon::prelude::*;

use super::cells::{Cells, assign};
use super::dense::{DenseIndex, DenseSpace};
use super::route::Width;
use super::search::Search;
use super::sparse::SparseSpace;
use crate::error::Result;
use crate::graph::{Graph, rearranged};
use crate::matrix::Matrix;
use crate::metric::Metric;
use crate::pca::Axes;
use crate::rows::{Dense, Frame, Rows, Sparse};
use crate::runner::Job;

/// Sparse rows are grouped into cells by this many principal components.
const GUIDE_COMPONENTS: usize = 48;
const ROWS_A_TASK: usize = 1024;

enum Stored {
    Dense(DenseIndex),
    Sparse { rows: Sparse, axes: Axes, guide: Dense },
}

pub(crate) struct Index {
    frame: Frame,
    cells: Cells,
    stored: Stored,
    count: usize,
    /// How widely new rows search.
    width: Width,
    /// The matrix's row at each place of the index.
    pub order: Vec<u32>,
}

impl Index {
    /// An index for each row's `count` nearest rows.
    pub fn build(matrix: &Matrix, metric: Metric, count: usize, job: &Job) -> Result<Self> {
        let all: Vec<u32> = (0..matrix.rows() as u32).collect();
        Self::of_rows(matrix, Frame::fit(matrix, metric), &all, count, job)
    }

    /// An index of some of the rows.
    pub fn of_rows(matrix: &Matrix, frame: Frame, chosen: &[u32], count: usize, job: &Job) -> Result<Self> {
        let metric = frame.metric;
        let cells_of = |guide: &Dense| {
            Cells::build(guide, job).map(|(cells, local)| (cells, rearranged(chosen, 1, &local), local))
        };
        let (cells, order, stored) = match frame.apply(matrix, chosen, job)? {
            Rows::Dense(mut rows) => {
                let (cells, order, _) = cells_of(&rows)?;
                frame.fill(matrix, &order, &mut rows, job)?;
                let index = DenseIndex::new(rows, metric, &cells, job)?;
                (cells, order, Stored::Dense(index))
            }
            rows @ Rows::Sparse(_) => {
                let axes = Axes::sketch_of(matrix, &frame, chosen, GUIDE_COMPONENTS, job)?;
                let guide = axes.project(&rows, job)?;
                drop(rows);
                let (cells, order, local) = cells_of(&guide)?;
                let stored = Stored::Sparse {
                    rows: frame.sparse(matrix, &order, job)?,
                    axes,
                    guide: guide.select(&local),
                };
                (cells, order, stored)
            }
        };

        Ok(Self { frame, cells, stored, count, width: Width::EVERYTHING, order })
    }

    /// The same index, searching just widely enough for new rows to find this share of their neighbours.
    pub fn narrowed(self, recall: f64, job: &Job) -> Result<Self> {
        let width = self.searching(None, job, |search| {
            Ok(search.sample(recall, job)?.map_or(Width::EVERYTHING, |truth| search.width(&truth, recall)))
        })?;
        Ok(Self { width, ..self })
    }

    /// What a distance of 1 in the graphs is in the user's units.
    pub fn unit(&self) -> f64 {
        self.frame.unit()
    }

    /// The neighbours of the index's own rows, and the share of the true ones that they hold.
    pub fn own_neighbors(&self, recall: f64, job: &Job) -> Result<(Graph, f64)> {
        self.searching(None, job, |search| search.own_neighbors(recall, job))
    }

    /// The rows of another matrix, with those that will scan the same cells near each other.
    pub fn tour(&self, matrix: &Matrix, job: &Job) -> Result<Vec<u32>> {
        let mut rows: Vec<u32> = (0..matrix.rows() as u32).collect();
        if rows.len() <= ROWS_A_TASK {
            return Ok(rows);
        }
        let (landmarks, mut nearest) = (self.cells.landmarks(), vec![0; rows.len()]);
        rows.par_chunks(ROWS_A_TASK).zip(nearest.par_chunks_mut(ROWS_A_TASK)).try_for_each(
            |(chosen, nearest)| {
                self.searching(Some((matrix, chosen)), job, |search| {
                    assign(job.level, search.guide, &rows[..chosen.len()], &landmarks, nearest);
                    job.check()
                })
            },
        )?;
        rows.par_sort_by_key(|&row| nearest[row as usize]);
        Ok(rows)
    }

    /// The neighbours of some rows of another matrix, as places in the index.
    pub fn neighbors_of(&self, matrix: &Matrix, rows: &[u32], job: &Job) -> Result<Graph> {
        self.searching(Some((matrix, rows)), job, |search| search.run(self.width, false, job))
    }

    pub(super) fn searching<T>(
        &self,
        new: Option<(&Matrix, &[u32])>,
        job: &Job,
        work: impl FnOnce(Search) -> Result<T>,
    ) -> Result<T> {
        let (cells, count, level) = (&self.cells, self.count, job.level);
        match (&self.stored, new) {
            (Stored::Dense(index), _) => {
                let new = new.map(|(matrix, rows)| self.frame.dense(matrix, rows, job)).transpose()?;
                let queries = new.as_ref().unwrap_or(&index.rows);
                work(Search {
                    space: &DenseSpace { index, cells, queries, level },
                    cells,
                    guide: queries,
                    count,
                })
            }
            (Stored::Sparse { rows, guide, .. }, None) => {
                let space = SparseSpace { rows, cells, queries: rows, metric: self.frame.metric, level };
                work(Search { space: &space, cells, guide, count })
            }
            (Stored::Sparse { rows, axes, .. }, Some((matrix, chosen))) => {
                let queries = self.frame.sparse(matrix, chosen, job)?;
                let guide = axes.project(&Rows::Sparse(queries.clone()), job)?;
                let space = SparseSpace { rows, cells, queries: &queries, metric: self.frame.metric, level };
                work(Search { space: &space, cells, guide: &guide, count })
            }
        }
    }
}
