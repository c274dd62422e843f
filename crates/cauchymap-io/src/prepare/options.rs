//! What the user may decide for themselves.

use std::fmt;
use std::str::FromStr;

use cauchymap::Metric;
use serde::{Deserialize, Serialize};

/// Overrides of what would be decided from the data. Columns are named exactly, in any letter case, by a
/// pattern with `*`, as a range `first:last`, or as several of these with commas between.
#[derive(Debug, Clone, Default)]
pub struct PrepareOptions {
    /// The column of classes, which is never a feature (`--label`).
    pub label: Option<String>,
    /// The only columns to be features (`--features`).
    pub features: Vec<String>,
    /// Columns to be features besides those found (`--include`).
    pub include: Vec<String>,
    /// Columns not to be features (`--exclude`).
    pub exclude: Vec<String>,
    /// The kind of data (`--recipe`).
    pub recipe: Option<Recipe>,
    /// How the features are scaled (`--scale`).
    pub scale: Option<Scale>,
    /// What values are divided by before arcsinh (`--cofactor`).
    pub cofactor: Option<f64>,
    /// Numbers or words that stand for a missing value (`--missing`). Naming any turns off the search for
    /// such codes, so `none` only does that.
    pub missing: Vec<String>,
    /// What takes a missing value's place (`--fill`).
    pub fill: Option<Fill>,
    /// How many variable genes to keep of single-cell data (`--genes`).
    pub genes: Option<usize>,
    /// How many principal components to keep of single-cell data (`--components`).
    pub components: Option<usize>,
    /// Leaves an FCS file's spillover matrix unused (`--no-compensation`).
    pub no_compensation: bool,
    /// The input is a graph whose weights are of this kind (`--graph`).
    pub graph: Option<Graph>,
    /// The metric, if the user chose one.
    pub metric: Option<Metric>,
}

/// An enum of choices that are spelled alike on the command line, in Python and in the model file.
macro_rules! choices {
    ($(#[$about:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$about])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
        pub enum $name {
            $($(#[$doc])* #[serde(rename = $word)] $variant,)+
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str(match self { $(Self::$variant => $word,)+ })
            }
        }

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                let plain = |word: &str| word.to_lowercase().replace(['-', '_'], "");
                [$(Self::$variant),+]
                    .into_iter()
                    .find(|choice| plain(&choice.to_string()) == plain(text))
                    .ok_or_else(|| format!("`{text}` is not one of {}", [$($word),+].join(", ")))
            }
        }
    };
}

choices! {
    /// The kind of data.
    Recipe {
        /// Measurements, answers, pixels or embeddings.
        Table = "table",
        /// Gene expression: size factors, log, variable genes and principal components.
        Counts = "counts",
        /// Flow or mass cytometry: compensation and arcsinh on the marker channels.
        Cytometry = "cytometry",
    }
}

choices! {
    /// What is done to each feature.
    Scale {
        /// Nothing.
        None = "none",
        /// Mean 0 and standard deviation 1.
        ZScore = "z-score",
        /// From 0 to 1.
        MinMax = "min-max",
        /// ln(1 + x).
        Log = "log",
        /// arcsinh(x / cofactor).
        Arcsinh = "arcsinh",
    }
}

choices! {
    /// What takes a missing value's place.
    Fill {
        /// The value of one of the most similar rows.
        Neighbors = "neighbors",
        /// The column's mean.
        Mean = "mean",
        /// Zero, before any scaling.
        Zero = "zero",
        /// Nothing: a missing value is an error.
        Error = "error",
    }
}

choices! {
    /// What the weights of a graph's edges are.
    Graph {
        /// Distances from each row to its neighbours.
        Distances = "distances",
        /// Similarities, used as they are in place of the Gaussian affinities.
        Affinities = "affinities",
    }
}
