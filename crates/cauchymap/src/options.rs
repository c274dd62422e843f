//! What the user asks for. [`Options::plan`] checks it against the data and fills in the rest.

use crate::matrix::Matrix;
use crate::metric::Metric;

/// Gives an enum its names, for parsing and printing.
macro_rules! named_choices {
    ($type:ident, $option:literal: $($variant:ident = $name:literal),+ $(; $other:pat => $other_name:literal)?) => {
        impl $type {
            /// The names that parse.
            pub const NAMES: &[&str] = &[$($name),+];

            /// The name, in lower case.
            pub fn name(&self) -> &'static str {
                match self { $(Self::$variant => $name,)+ $($other => $other_name)? }
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::Error;

            fn from_str(name: &str) -> $crate::Result<Self> {
                match name.to_ascii_lowercase().as_str() {
                    $($name => Ok(Self::$variant),)+
                    _ => Err($crate::Error::Option {
                        name: $option,
                        problem: format!("is {name:?}; choose one of {}", Self::NAMES.join(", ")),
                    }),
                }
            }
        }
    };
}
pub(crate) use named_choices;

/// Which kind of map is made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Algorithm {
    /// A heavy-tailed kernel on the map, and one normaliser.
    #[default]
    Tsne,
    /// A Gaussian kernel, and a normaliser for each row.
    Sne,
    /// A Gaussian kernel, and one normaliser.
    SymmetricSne,
    /// The first principal components, for comparison.
    Pca,
}

named_choices!(Algorithm, "algorithm": Tsne = "tsne", Sne = "sne", SymmetricSne = "symmetric-sne", Pca = "pca");

/// What the map should keep most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Preset {
    /// Each row's nearest rows.
    #[default]
    Local,
    /// More of the layout at large: a second perplexity of a twentieth of the rows is added.
    Global,
}

named_choices!(Preset, "preset": Local = "local", Global = "global");

/// A kind of schedule.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Regime {
    /// A few hundred preconditioned steps.
    Fast,
    /// Gradient descent with momentum and gains, as in scikit-learn.
    Classic,
    /// Plain descent under an exaggeration so high that it is power iteration on the graph's Laplacian.
    Spectral,
}

named_choices!(Regime, "schedule": Fast = "fast", Classic = "classic", Spectral = "spectral");

/// How the forces are computed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Method {
    /// Nearest neighbours attract and a mesh repels: time in proportion to the rows. Up to 3 dimensions.
    #[default]
    Fast,
    /// All pairs attract and repel: time and memory in proportion to the square of the rows.
    Exact,
}

named_choices!(Method, "method": Fast = "fast", Exact = "exact");

/// Where the points begin.
#[derive(Debug, Clone, PartialEq, Default)]
pub enum Init {
    /// The first principal components; spectral where there are no features.
    #[default]
    Pca,
    /// Random places.
    Random,
    /// The smoothest eigenvectors of the affinity graph.
    Spectral,
    /// These places, a row for each input row.
    Supplied(Matrix<'static>),
}

named_choices!(Init, "init": Pca = "pca", Random = "random", Spectral = "spectral"; Self::Supplied(_) => "supplied");

/// The settings of a run. Names and units are scikit-learn's wherever it has the setting.
#[derive(Debug, Clone, PartialEq)]
pub struct Options {
    /// Which kind of map is made.
    pub algorithm: Algorithm,
    /// The dimensions of the map: 2. More than 3 selects the exact method.
    pub dims: usize,
    /// About how many neighbours each row attends to. Several are mixed; an empty list is 30, lowered for few rows.
    pub perplexity: Vec<f64>,
    /// What the map should keep most.
    pub preset: Preset,
    /// The weight a of t-SNE's kernel (1 + e²/a)^(−a): 1. Lower has heavier tails, and parts finer clusters.
    pub dof: f64,
    /// Intrinsic t-SNE, which keeps outliers apart in many dimensions.
    pub intrinsic: bool,
    /// den-SNE's weight on keeping each row's local spread: 0, which is off. 0.1 is usual.
    pub density_weight: f64,
    /// How rows of features are compared.
    pub metric: Metric,
    /// Reduce the features to this many principal components first.
    pub pca: Option<usize>,
    /// The share of true neighbours that the search must find: 0.9. It goes on to about 0.98 while that is cheap,
    /// and 1 makes it exact.
    pub recall: f64,
    /// How the forces are computed.
    pub method: Method,
    /// The coarseness of the fast repulsion, from 0 to 1: 0.5. Lower is slower and more accurate.
    pub angle: f64,
    /// Where the points begin.
    pub init: Init,
    /// The factor on attraction in the early steps: 12. 1 turns it off.
    pub early_exaggeration: f64,
    /// The number of early steps. `None` is the schedule's own.
    pub early_steps: Option<usize>,
    /// The factor on attraction after the early steps: 1. Higher gives tighter clusters.
    pub exaggeration: f64,
    /// The kind of schedule. `None` is the classic one if there is a `learning_rate`, and else the fast one.
    pub schedule: Option<Regime>,
    /// The rate of the classic schedule. `None` is the one that scikit-learn would choose.
    pub learning_rate: Option<f64>,
    /// The steps of the classic schedule (`None` is 1000). The fast one is only shortened to it.
    pub max_iter: Option<usize>,
    /// The classic schedule's momentum in the early steps. `None` is 0.5, or `momentum` if that is given.
    pub early_momentum: Option<f64>,
    /// The classic schedule's momentum afterwards. `None` is 0.8, and 0 turns it off.
    pub momentum: Option<f64>,
    /// Whether the classic schedule adapts a gain for each coordinate. `None` is yes.
    pub gains: Option<bool>,
    /// The classic schedule ends after this many steps without a lower KL: 300.
    pub n_iter_without_progress: usize,
    /// The classic schedule ends when the gradient is shorter than this: 1e-7.
    pub min_grad_norm: f64,
    /// The seed of the start and of the sampled edges: 0.
    pub seed: u64,
    /// Refuse a job that needs more bytes than this. `None` is the machine's memory, or the process's cap.
    pub max_memory: Option<u64>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            algorithm: Algorithm::default(),
            dims: 2,
            perplexity: Vec::new(),
            preset: Preset::default(),
            dof: 1.0,
            intrinsic: false,
            density_weight: 0.0,
            metric: Metric::default(),
            pca: None,
            recall: 0.9,
            method: Method::default(),
            angle: 0.5,
            init: Init::default(),
            early_exaggeration: 12.0,
            early_steps: None,
            exaggeration: 1.0,
            schedule: None,
            learning_rate: None,
            max_iter: None,
            early_momentum: None,
            momentum: None,
            gains: None,
            n_iter_without_progress: 300,
            min_grad_norm: 1e-7,
            seed: 0,
            max_memory: None,
        }
    }
}
