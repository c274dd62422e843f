//! Numbers in the precision that the file needs.

use cauchymap::Values;
use rayon::prelude::*;

use crate::error::{Error, Result};

/// Numbers in either precision. NaN is a missing value; infinities are kept as they were read.
#[derive(Debug, Clone, PartialEq)]
pub enum Floats {
    /// Single precision, where the file has it or it loses nothing.
    F32(Vec<f32>),
    /// Double precision.
    F64(Vec<f64>),
}

/// Evaluates the same expression for the vector of either precision.
macro_rules! either_precision {
    ($floats:expr, $values:ident => $body:expr) => {
        match $floats {
            Floats::F32($values) => $body,
            Floats::F64($values) => $body,
        }
    };
}
pub(crate) use either_precision;

impl Default for Floats {
    fn default() -> Self {
        Self::F32(Vec::new())
    }
}

impl From<Vec<f32>> for Floats {
    fn from(values: Vec<f32>) -> Self {
        Self::F32(values)
    }
}

impl From<Vec<f64>> for Floats {
    fn from(values: Vec<f64>) -> Self {
        Self::F64(values)
    }
}

impl From<Floats> for Values<'static> {
    fn from(floats: Floats) -> Self {
        either_precision!(floats, values => values.into())
    }
}

impl Floats {
    /// How many numbers there are.
    pub fn len(&self) -> usize {
        either_precision!(self, values => values.len())
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One number.
    #[inline]
    pub fn get(&self, at: usize) -> f64 {
        match self {
            Self::F32(values) => values[at].into(),
            Self::F64(values) => values[at],
        }
    }

    /// All the numbers, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = f64> + Clone + '_ {
        (0..self.len()).map(|at| self.get(at))
    }

    /// No numbers, and room for this many.
    pub(crate) fn with_room(count: usize) -> Result<Self> {
        room_for(count).map(Self::F32)
    }

    /// These numbers, in single precision if that loses nothing.
    pub(crate) fn exact(values: &[f64]) -> Result<Self> {
        let mut floats = Self::default();
        floats.extend(values)?;
        Ok(floats)
    }

    /// Appends numbers, and changes to double precision at the first that needs it.
    pub(crate) fn extend(&mut self, more: &[f64]) -> Result<()> {
        let fits = |value: f64| (f64::from(value as f32) == value) | value.is_nan();
        if let Self::F32(values) = self {
            if more.iter().fold(true, |all, &value| all & fits(value)) {
                return append(values, more.iter().map(|&value| value as f32));
            }
            let mut wide = room_for(values.capacity())?;
            wide.extend(values.iter().map(|&value| f64::from(value)));
            *self = Self::F64(wide);
        }
        let Self::F64(values) = self else { unreachable!("widened above") };
        append(values, more.iter().copied())
    }

    /// Appends numbers of single precision.
    pub(crate) fn extend_single(&mut self, more: impl ExactSizeIterator<Item = f32>) -> Result<()> {
        match self {
            Self::F32(values) => append(values, more),
            Self::F64(values) => append(values, more.map(f64::from)),
        }
    }

    /// Appends numbers of either precision.
    pub(crate) fn append(&mut self, more: &Self) -> Result<()> {
        match more {
            Self::F32(more) => self.extend_single(more.iter().copied()),
            Self::F64(more) => self.extend(more),
        }
    }

    /// Appends missing values.
    pub(crate) fn pad(&mut self, count: usize) -> Result<()> {
        self.extend_single(std::iter::repeat_n(f32::NAN, count))
    }

    /// Transposes each run of `part` numbers, taken as a matrix with this many columns.
    pub(crate) fn transposed(&self, part: usize, columns: usize) -> Self {
        either_precision!(self, values => {
            let mut turned = vec![0.0; values.len()];
            let parts = values.chunks(part.max(1)).zip(turned.chunks_mut(part.max(1)));
            parts.for_each(|(from, into)| transpose(from, into, columns));
            turned.into()
        })
    }

    /// Keeps the first numbers and frees the rest.
    pub(crate) fn shrink_to(&mut self, len: usize) {
        either_precision!(self, values => {
            values.truncate(len);
            values.shrink_to_fit();
        });
    }
}

fn transpose<T: Copy + Send + Sync>(from: &[T], into: &mut [T], columns: usize) {
    const BAND: usize = 32;
    let rows = from.len() / columns;
    into.par_chunks_mut(BAND * rows).enumerate().for_each(|(band, into)| {
        for (at, row) in from.chunks(columns).enumerate() {
            into[at..]
                .iter_mut()
                .step_by(rows)
                .zip(&row[band * BAND..])
                .for_each(|(into, &value)| *into = value);
        }
    });
}

fn no_room<T>(count: usize) -> Error {
    Error::Data(format!(
        "{:.1} GB of values do not fit in memory; if the file is not damaged, map a part of it",
        count as f64 * size_of::<T>() as f64 / 1e9
    ))
}

/// An empty vector with room for a count that a file claims: an error, not an abort, if there is none.
pub(crate) fn room_for<T>(count: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    values.try_reserve_exact(count).map_err(|_| no_room::<T>(count))?;
    Ok(values)
}

pub(crate) fn append<T>(values: &mut Vec<T>, more: impl ExactSizeIterator<Item = T>) -> Result<()> {
    values.try_reserve(more.len()).map_err(|_| no_room::<T>(values.len().saturating_add(more.len())))?;
    values.extend(more);
    Ok(())
}
