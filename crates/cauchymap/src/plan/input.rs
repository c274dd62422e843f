//! What a map is made from.

use crate::affinity::Affinities;
use crate::error::{Result, ensure};
use crate::matrix::Matrix;
use crate::metric::Distance;
use crate::neighbors::{Neighbors, supplied};

const MOST_ROWS: usize = 100_000_000;
const MOST_COLUMNS: usize = 1_000_000_000;

/// What a map is made from.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    /// Rows of features, dense or sparse.
    Features(&'a Matrix<'a>),
    /// A square matrix of distances: dense, or a sparse graph in which each row lists its neighbours.
    Distances(&'a Matrix<'a>),
    /// Items with a distance of the caller's own.
    Custom(&'a dyn Distance),
    /// Neighbours that were found before.
    Neighbors(&'a Neighbors),
    /// Affinities that were made before, or supplied through [`Affinities::from_weights`].
    Affinities(&'a std::sync::Arc<Affinities>),
}

impl Input<'_> {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        match self {
            Self::Features(matrix) | Self::Distances(matrix) => matrix.rows(),
            Self::Custom(distance) => distance.rows(),
            Self::Neighbors(neighbors) => neighbors.rows(),
            Self::Affinities(affinities) => affinities.rows(),
        }
    }

    /// The most neighbours that any row can have.
    pub(crate) fn neighbors_at_hand(&self) -> usize {
        match self {
            Self::Distances(matrix) => {
                (0..matrix.rows()).map(|row| supplied::listed(matrix, row, true)).max().unwrap_or(0)
            }
            Self::Neighbors(neighbors) => neighbors.count(),
            _ => self.rows() - 1,
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        let rows = self.rows();
        ensure!(rows >= 2, "a map needs at least 2 rows, and the input has {rows}; give more rows");
        ensure!(
            rows <= MOST_ROWS,
            "{rows} rows is past the limit of {MOST_ROWS}; fit a sample and place the rest"
        );
        if let Self::Features(matrix) = self {
            let columns = matrix.columns();
            ensure!(
                (1..=MOST_COLUMNS).contains(&columns),
                "the input has {columns} columns; give 1 to {MOST_COLUMNS}"
            );
        }
        if let Self::Distances(matrix) = self {
            let columns = matrix.columns();
            ensure!(
                columns == rows,
                "distances must form a square matrix, and these have {rows} rows and {columns} columns"
            );
            ensure!(
                self.neighbors_at_hand() > 0,
                "the graph of distances has no edges; list each row's neighbours in it"
            );
        }
        Ok(())
    }
}
