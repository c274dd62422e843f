//! Finding the fitted row that a new row equals, with certainty, which an approximate search cannot give.

use rayon::prelude::*;

use crate::error::Result;
use crate::matrix::Matrix;
use crate::runner::Job;
use crate::sampling::bits;

/// The fitted rows by the hash of their values.
pub(super) struct Twins(Vec<(u64, u32)>);

/// A row's columns and values that are not zero: the same whether it is stored dense or sparse.
#[derive(Default, PartialEq)]
struct Content(Vec<u32>, Vec<f64>);

impl Content {
    fn read(&mut self, matrix: &Matrix, row: u32) -> &Self {
        self.0.clear();
        matrix.read_nonzero(row as usize, &mut self.0, &mut self.1);
        self
    }

    fn hash(&self) -> u64 {
        self.0
            .iter()
            .zip(&self.1)
            .map(|(&column, value)| {
                bits(0, value.to_bits() ^ u64::from(column).wrapping_mul(0x2545_f491_4f6c_dd1d))
            })
            .fold(0, u64::wrapping_add)
    }
}

impl Twins {
    pub fn new(fitted: &Matrix, job: &Job) -> Result<Self> {
        let entry =
            |content: &mut Content, row: u32| job.check().map(|()| (content.read(fitted, row).hash(), row));
        let mut entries: Vec<_> = (0..fitted.rows() as u32)
            .into_par_iter()
            .map_init(Content::default, entry)
            .collect::<Result<_>>()?;
        entries.par_sort_unstable();
        Ok(Self(entries))
    }

    /// The first fitted row that equals a row of `new`.
    pub fn find(&self, fitted: &Matrix, new: &Matrix, row: u32) -> Option<u32> {
        let (mut own, mut other) = (Content::default(), Content::default());
        let hash = own.read(new, row).hash();
        let alike = self.0[self.0.partition_point(|entry| entry.0 < hash)..]
            .iter()
            .take_while(|entry| entry.0 == hash);
        alike.map(|entry| entry.1).find(|&candidate| *other.read(fitted, candidate) == own)
    }
}
