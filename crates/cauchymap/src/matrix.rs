//! The input: rows of numbers, dense or sparse, borrowed or owned.

use std::borrow::Cow;
use std::ops::Range;

use crate::error::{Error, Result, ensure};
use crate::memory::owned;
use crate::simd::prefetch_start;

/// Numbers in either precision. Double precision is kept until the data has been centred, so that a
/// large common offset costs no digits.
#[derive(Debug, Clone, PartialEq)]
pub enum Values<'a> {
    /// Single precision.
    F32(Cow<'a, [f32]>),
    /// Double precision.
    F64(Cow<'a, [f64]>),
}

macro_rules! values_from {
    ($variant:ident, $number:ty) => {
        impl From<Vec<$number>> for Values<'_> {
            fn from(values: Vec<$number>) -> Self {
                Self::$variant(Cow::Owned(values))
            }
        }
        impl<'a> From<&'a [$number]> for Values<'a> {
            fn from(values: &'a [$number]) -> Self {
                Self::$variant(Cow::Borrowed(values))
            }
        }
    };
}
values_from!(F32, f32);
values_from!(F64, f64);

impl Values<'_> {
    fn len(&self) -> usize {
        match self {
            Self::F32(values) => values.len(),
            Self::F64(values) => values.len(),
        }
    }

    fn first_not_finite(&self) -> Option<(usize, f64)> {
        // Testing a chunk without an early exit lets the compiler use vectors.
        fn find<T: Copy + Into<f64>>(values: &[T], finite: impl Fn(T) -> bool) -> Option<(usize, f64)> {
            let chunk = values.chunks(4096).position(|c| !c.iter().fold(true, |all, &v| all & finite(v)))?;
            (chunk * 4096..).map(|at| (at, values[at].into())).find(|(_, value)| !value.is_finite())
        }
        match self {
            Self::F32(values) => find(values, f32::is_finite),
            Self::F64(values) => find(values, f64::is_finite),
        }
    }
}

/// Where a sparse matrix's values lie, in compressed sparse row form.
#[derive(Debug, Clone, PartialEq)]
pub struct Pattern<'a> {
    /// Row `i` holds the entries `offsets[i]..offsets[i + 1]`.
    pub offsets: Cow<'a, [u64]>,
    /// The column of each entry, rising within a row.
    pub indices: Cow<'a, [u32]>,
}

/// Rows of finite numbers.
#[derive(Debug, Clone, PartialEq)]
pub struct Matrix<'a> {
    rows: usize,
    columns: usize,
    values: Values<'a>,
    pattern: Option<Pattern<'a>>,
}

impl<'a> Matrix<'a> {
    /// A dense matrix from its values, row after row. NaN and infinity are errors.
    ///
    /// ```
    /// let matrix = cauchymap::Matrix::dense(vec![1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0], 3, 2)?;
    /// assert_eq!(matrix.rows(), 3);
    /// # Ok::<(), cauchymap::Error>(())
    /// ```
    pub fn dense(values: impl Into<Values<'a>>, rows: usize, columns: usize) -> Result<Self> {
        let values = values.into();
        ensure!(
            rows.checked_mul(columns) == Some(values.len()),
            "{} values do not make {rows} rows of {columns} columns; give every row a value in every column",
            values.len()
        );
        Self { rows, columns, values, pattern: None }.checked()
    }

    /// A sparse matrix in compressed sparse row form, with the columns of each row in rising order.
    pub fn sparse(
        offsets: impl Into<Cow<'a, [u64]>>,
        indices: impl Into<Cow<'a, [u32]>>,
        values: impl Into<Values<'a>>,
        columns: usize,
    ) -> Result<Self> {
        let (offsets, indices, values) = (offsets.into(), indices.into(), values.into());
        ensure!(
            offsets.first() == Some(&0)
                && offsets.is_sorted()
                && offsets.last() == Some(&(values.len() as u64))
                && indices.len() == values.len(),
            "a sparse matrix needs row offsets that rise from 0 to its {} values, and a column for each value",
            values.len()
        );
        for (row, span) in offsets.windows(2).enumerate() {
            let of_row = &indices[span[0] as usize..span[1] as usize];
            ensure!(
                of_row.is_sorted_by(|a, b| a < b) && of_row.last().is_none_or(|&c| (c as usize) < columns),
                "row {row} of the sparse matrix needs rising columns below {columns}; sort them and sum repeats"
            );
        }
        Self { rows: offsets.len() - 1, columns, values, pattern: Some(Pattern { offsets, indices }) }
            .checked()
    }

    fn checked(self) -> Result<Self> {
        let Some((at, value)) = self.values.first_not_finite() else { return Ok(self) };
        let (row, column) = match &self.pattern {
            None => (at / self.columns, at % self.columns),
            Some(p) => (p.offsets.partition_point(|&start| start <= at as u64) - 1, p.indices[at] as usize),
        };
        Err(Error::NotFinite { what: "the input", row, column, value })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The stored values, row after row.
    pub fn values(&self) -> &Values<'a> {
        &self.values
    }

    /// Where the values lie, if the matrix is sparse.
    pub fn pattern(&self) -> Option<&Pattern<'a>> {
        self.pattern.as_ref()
    }

    /// A matrix that borrows this one's storage.
    pub fn view(&self) -> Matrix<'_> {
        Matrix {
            rows: self.rows,
            columns: self.columns,
            values: match &self.values {
                Values::F32(values) => values.as_ref().into(),
                Values::F64(values) => values.as_ref().into(),
            },
            pattern: self
                .pattern
                .as_ref()
                .map(|p| Pattern { offsets: p.offsets.as_ref().into(), indices: p.indices.as_ref().into() }),
        }
    }

    /// A matrix that owns its storage; what was borrowed is copied.
    pub fn into_owned(self) -> Matrix<'static> {
        Matrix {
            rows: self.rows,
            columns: self.columns,
            values: match self.values {
                Values::F32(values) => owned(values).into(),
                Values::F64(values) => owned(values).into(),
            },
            pattern: self.pattern.map(|p| Pattern {
                offsets: p.offsets.into_owned().into(),
                indices: owned(p.indices).into(),
            }),
        }
    }

    pub(crate) fn stored(&self) -> usize {
        self.values.len()
    }

    fn span(&self, row: usize) -> Range<usize> {
        match &self.pattern {
            None => row * self.columns..(row + 1) * self.columns,
            Some(p) => p.offsets[row] as usize..p.offsets[row + 1] as usize,
        }
    }

    /// The columns of a sparse row's stored values; empty for a dense row.
    pub(crate) fn indices(&self, row: usize) -> &[u32] {
        self.pattern.as_ref().map_or(&[], |p| &p.indices[self.span(row)])
    }

    /// Starts to fetch a row's first stored values.
    #[inline(always)]
    pub(crate) fn prefetch(&self, row: usize) {
        match &self.values {
            Values::F32(values) => prefetch_start(&values[self.span(row)], 512),
            Values::F64(values) => prefetch_start(&values[self.span(row)], 512),
        }
    }

    /// Replaces `into` with a row's stored values.
    #[inline(always)]
    pub(crate) fn read_stored(&self, row: usize, into: &mut Vec<f64>) {
        into.clear();
        match &self.values {
            Values::F32(values) => into.extend(values[self.span(row)].iter().map(|&v| f64::from(v))),
            Values::F64(values) => into.extend_from_slice(&values[self.span(row)]),
        }
    }

    /// Replaces `into` with a row's value in every column.
    #[inline(always)]
    pub(crate) fn read_whole(&self, row: usize, into: &mut Vec<f64>) {
        self.read_stored(row, into);
        if self.pattern.is_some() {
            into.resize(self.columns, 0.0);
            for (at, &column) in self.indices(row).iter().enumerate().rev() {
                into.swap(at, column as usize);
            }
        }
    }

    /// Replaces `values` with a row's values that are not zero, and appends their columns to `columns`.
    pub(crate) fn read_nonzero(&self, row: usize, columns: &mut Vec<u32>, values: &mut Vec<f64>) {
        self.read_stored(row, values);
        let indices = self.indices(row);
        let nonzero = values.iter().enumerate().filter(|(_, value)| **value != 0.0);
        columns.extend(nonzero.map(|(at, _)| indices.get(at).copied().unwrap_or(at as u32)));
        values.retain(|&value| value != 0.0);
    }
}
