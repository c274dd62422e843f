//! Numbers in the precision that the file needs.

use cauchymap::Values;

/// Numbers in either precision. NaN is a missing value; infinities are kept as they were read.
#[derive(Debug, Clone, PartialEq)]
pub enum Floats {
    /// Single precision, where the file has it or it loses nothing.
    F32(Vec<f32>),
    /// Double precision.
    F64(Vec<f64>),
}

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
        match floats {
            Floats::F32(values) => values.into(),
            Floats::F64(values) => values.into(),
        }
    }
}

impl Floats {
    /// How many numbers there are.
    pub fn len(&self) -> usize {
        match self {
            Self::F32(values) => values.len(),
            Self::F64(values) => values.len(),
        }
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
}

impl Floats {
    /// Keeps the first numbers and frees the rest.
    pub(crate) fn shrink_to(&mut self, len: usize) {
        match self {
            Self::F32(values) => (values.truncate(len), values.shrink_to_fit()),
            Self::F64(values) => (values.truncate(len), values.shrink_to_fit()),
        };
    }
}
