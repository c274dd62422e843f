//! How rows are compared.

use crate::options::named_choices;

/// The distance between two rows, defined as in SciPy.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Metric {
    /// The straight-line distance.
    #[default]
    Euclidean,
    /// 1 − the cosine of the angle. A row of zeros is at 0 from another such row and at 1 from the rest.
    Cosine,
    /// 1 − Pearson's correlation. A constant row is at 0 from another such row and at 1 from the rest.
    Correlation,
    /// The sum of the absolute differences.
    Manhattan,
    /// The largest absolute difference.
    Chebyshev,
    /// The share of columns that differ.
    Hamming,
    /// Of the columns where either row is not zero, the share where only one is.
    Jaccard,
}

named_choices!(Metric, "metric": Euclidean = "euclidean", Cosine = "cosine", Correlation = "correlation",
    Manhattan = "manhattan", Chebyshev = "chebyshev", Hamming = "hamming", Jaccard = "jaccard");

/// Any other distance, between items that the implementor holds.
///
/// ```
/// use cauchymap::{Distance, Input, Options, Runner};
///
/// struct Angles(Vec<f32>);
/// impl Distance for Angles {
///     fn rows(&self) -> usize {
///         self.0.len()
///     }
///     fn between(&self, a: usize, b: usize) -> f32 {
///         let gap = (self.0[a] - self.0[b]).abs();
///         gap.min(360.0 - gap)
///     }
/// }
///
/// let angles = Angles((0..360).map(|degrees| degrees as f32).collect());
/// let map = cauchymap::fit(Input::Custom(&angles), &Options::default(), &mut Runner::new(None)?)?;
/// assert_eq!(map.coordinates.len(), 360 * 2);
/// # Ok::<(), cauchymap::Error>(())
/// ```
pub trait Distance: Sync {
    /// The number of items.
    fn rows(&self) -> usize;

    /// The distance between two items: finite and not negative.
    fn between(&self, a: usize, b: usize) -> f32;
}
