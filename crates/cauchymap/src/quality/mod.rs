//! How far a map can be believed: any map, whatever drew it.
//!
//! ```
//! use cauchymap::quality::Judge;
//! use cauchymap::{Input, Matrix, Options, Runner};
//!
//! // Two clouds of 100 rows in five columns.
//! let values: Vec<f32> = (0..1000).map(|i| ((i * i) as f32).sin() + 10.0 * (i / 500) as f32).collect();
//! let data = Matrix::dense(values, 200, 5)?;
//! let (input, runner) = (Input::Features(&data), &mut Runner::new(None)?);
//! let map = cauchymap::fit(input, &Options::default(), runner)?;
//!
//! let report = Judge::of(input, &map)?.report(&map.coordinates, runner)?;
//! assert!(report.figures.trustworthiness.unwrap().value > 0.9);
//! assert_eq!(report.islands.iter().filter(|island| island.supported).count(), 2);
//! # Ok::<(), cauchymap::Error>(())
//! ```

mod groups;
mod islands;
mod judge;
mod links;
mod local;
mod pieces;
mod places;
mod ranks;
mod shape;
#[cfg(test)]
mod tests;
mod traits;
mod valley;
mod words;

pub use judge::Judge;
pub use traits::{Trait, traits};
pub use words::Names;

/// The neighbours of a row that recall, trustworthiness and point trust look at, and that a report lists.
pub const NEAREST: usize = 10;

/// A figure, computed whole or from a sample.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate {
    /// The figure.
    pub value: f64,
    /// About a 95% margin; 0 where the figure was computed whole.
    pub error: f64,
}

impl Estimate {
    /// The mean of a population, from the values of some or all of its members.
    fn mean(values: impl Iterator<Item = f64>, population: usize) -> Option<Self> {
        let values: Vec<f64> = values.collect();
        let count = values.len() as f64;
        let value = values.iter().sum::<f64>() / count;
        let moment = |power| {
            values.iter().map(|other| (other - value).powi(power)).sum::<f64>() / (count - 1.0).max(1.0)
        };
        let variance = moment(2);
        let margin = match variance > 0.0 {
            // Two standard errors, and the first Edgeworth term: a few bad rows among many good ones skew the mean.
            true => 2.0 * (variance / count).sqrt() + 1.5 * moment(3).abs() / (variance * count),
            // A sample whose members all agree has still missed a rare exception, as often as 3 in its size.
            false => 3.0 / count,
        };
        let unseen = (1.0 - count / population as f64).max(0.0);
        value.is_finite().then_some(Self { value, error: margin * unseen.sqrt() })
    }
}

/// The measures of a map. Those that need every distance are `None` for a graph of neighbours.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Figures {
    /// [`NEAREST`], or fewer than half of the rows where they are few.
    pub neighbors: usize,
    /// The share of a row's neighbours on the map that are its neighbours in the input.
    pub recall: Option<Estimate>,
    /// 1 less a penalty for how far away, by rank, its other neighbours on the map really are.
    pub trustworthiness: Option<Estimate>,
    /// Spearman's correlation of the distances in the input and on the map; `None` if either are all equal.
    pub distance_correlation: Option<Estimate>,
    /// Recall beyond chance, averaged over neighbourhoods of every size. Only in a [`Report`].
    pub rnx_auc: Option<Estimate>,
    /// Given labels, how well a row's nearest row predicts its own.
    pub accuracy: Option<Accuracy>,
}

impl Figures {
    /// Each estimate, under the name that every door gives it.
    pub fn named(&self) -> [(&'static str, Option<Estimate>); 7] {
        let accuracy = self.accuracy.as_ref();
        [
            ("recall", self.recall),
            ("trustworthiness", self.trustworthiness),
            ("distance_correlation", self.distance_correlation),
            ("rnx_auc", self.rnx_auc),
            ("nn_accuracy", accuracy.map(|accuracy| accuracy.map)),
            ("input_accuracy", accuracy.and_then(|accuracy| accuracy.input)),
            ("pca_accuracy", accuracy.and_then(|accuracy| accuracy.pca)),
        ]
    }
}

/// The share of labelled rows whose nearest labelled row has the same label, averaged over ties.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Accuracy {
    /// On the map.
    pub map: Estimate,
    /// In the input.
    pub input: Option<Estimate>,
    /// On as many principal components as the map has dimensions. Only in a [`Report`] on features.
    pub pca: Option<Estimate>,
    /// What a random map would give.
    pub chance: f64,
    /// The pairs of classes that the map mixes most, worst first. Only in a [`Report`].
    pub confused: Vec<Confusion>,
}

/// Two classes that the map mixes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Confusion {
    /// The two classes, the lower first.
    pub classes: [u32; 2],
    /// The rows of either whose nearest row on the map is of the other.
    pub rows: usize,
}

/// A group of rows that the map shows.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Island {
    /// Its rows, rising.
    pub rows: Vec<u32>,
    /// Whether it is set apart from the other rows in the input too.
    pub supported: bool,
    /// The sizes of its separate parts on the map, falling. With several, the map has cut one group.
    pub pieces: Vec<usize>,
    /// The features that set a supported island apart, strongest first.
    pub traits: Vec<Trait>,
    /// Whether its rows are all copies of one row of features.
    pub copies: bool,
    /// Its commonest class, and that class's share of its labelled rows.
    pub class: Option<(u32, f64)>,
    /// The source that nearly all of its rows come from, where chance would not explain that.
    pub source: Option<u32>,
}

/// All that can be said of a map.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The measures.
    pub figures: Figures,
    /// Each row's own recall, from 0 to 1.
    pub point_trust: Vec<f32>,
    /// Each row's [`NEAREST`] rows in the input, nearest first; `u32::MAX` where it has fewer.
    pub nearest: Vec<u32>,
    /// The islands, largest first. Either all are supported, or all are pieces of one connected whole.
    pub islands: Vec<Island>,
}

impl Report {
    /// Each row's place in [`islands`](Self::islands); `None` for a stray.
    pub fn island_of_rows(&self) -> Vec<Option<u32>> {
        let mut of_rows = vec![None; self.point_trust.len()];
        for (island, at) in self.islands.iter().zip(0..) {
            island.rows.iter().for_each(|&row| of_rows[row as usize] = Some(at));
        }
        of_rows
    }
}
