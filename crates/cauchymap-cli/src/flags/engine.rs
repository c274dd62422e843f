//! The flags that become the engine's options.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use cauchymap::{Algorithm, Init, Input, Matrix, Method, Metric, Options, Preset, Regime};
use cauchymap_io::{Error, Result};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::misuse;

/// A number, or `auto`.
#[derive(Clone, Copy)]
struct Auto(Option<f64>);

impl FromStr for Auto {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        match text.parse::<f64>() {
            Ok(number) if number > 0.0 => Ok(Self(Some(number))),
            _ if text == "auto" => Ok(Self(None)),
            _ => Err("give a number above 0, or auto"),
        }
    }
}

/// A metric, or `None` for `precomputed`.
#[derive(Clone, Copy)]
pub struct Comparison(pub Option<Metric>);

impl FromStr for Comparison {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        match text.parse() {
            Ok(metric) => Ok(Self(Some(metric))),
            Err(_) if text.eq_ignore_ascii_case("precomputed") => Ok(Self(None)),
            Err(_) => Err(format!("choose one of {}, precomputed", Metric::NAMES.join(", "))),
        }
    }
}

fn bytes(text: &str) -> std::result::Result<u64, &'static str> {
    let text = text.trim_end_matches(['B', 'b']).to_uppercase();
    let units = [('K', 1e3), ('M', 1e6), ('G', 1e9), ('T', 1e12)];
    let (number, unit) = units
        .iter()
        .find_map(|&(letter, unit)| Some((text.strip_suffix(letter)?, unit)))
        .unwrap_or((&text, 1.0));
    number
        .trim()
        .parse::<f64>()
        .ok()
        .filter(|&n| n > 0.0)
        .map(|n| (n * unit) as u64)
        .ok_or("give a size such as 8G or 500M")
}

/// One of an enum's names, which the help lists and a shell completes.
fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = cauchymap::Error> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse::<T>())
}

/// A flag's help, ending with the engine's default.
fn with_default<T: std::fmt::Debug>(help: &str, default: fn(Options) -> T) -> String {
    format!("{help} [default: {:?}]", default(Options::default()))
}

#[derive(Args)]
#[command(next_help_heading = "The neighbours")]
pub struct Searching {
    #[arg(long, value_name = "M")]
    #[arg(help = format!("{}; or precomputed, for a square table of distances", Metric::NAMES.join(", ")))]
    metric: Option<Comparison>,
    /// Reduce the features to this many principal components first
    #[arg(long, value_name = "N")]
    pca: Option<usize>,
    #[arg(long, value_name = "R", help = with_default("The share of true neighbours to find; 1 is exact", |o| o.recall))]
    recall: Option<f64>,
    /// Refuse a job that needs more memory, such as 8G [default: the machine's]
    #[arg(long, value_name = "SIZE", value_parser = bytes)]
    max_memory: Option<u64>,
}

/// Checks options as far as that can be done before any file is read.
fn checked(options: Options) -> Result<Options> {
    let without_data = Options { perplexity: Vec::new(), max_memory: None, ..options.clone() };
    without_data.plan(Input::Features(&Matrix::dense(vec![0.0f32, 1.0], 2, 1)?)).map_err(misuse)?;
    Ok(options)
}

impl Searching {
    pub fn metric(&self) -> Option<Metric> {
        self.metric.and_then(|comparison| comparison.0)
    }

    pub fn is_precomputed(&self) -> bool {
        matches!(self.metric, Some(Comparison(None)))
    }

    pub fn options(&self) -> Result<Options> {
        let usual = Options::default();
        checked(Options {
            metric: self.metric().unwrap_or(usual.metric),
            pca: self.pca,
            recall: self.recall.unwrap_or(usual.recall),
            max_memory: self.max_memory,
            ..usual
        })
    }
}

#[derive(Args)]
#[command(next_help_heading = "The map")]
pub struct Engine {
    /// The kind of map [default: tsne]
    #[arg(long, value_name = "NAME", value_parser = one_of::<Algorithm>(Algorithm::NAMES), ignore_case = true)]
    algorithm: Option<Algorithm>,
    /// About how many neighbours each row attends to. A list such as 30,300 is mixed in one map, or swept by
    /// `sweep` [default: 30, lowered for few rows]
    #[arg(long, value_name = "P", value_delimiter = ',')]
    perplexity: Vec<Auto>,
    /// global keeps more of the layout at large [default: local]
    #[arg(long, value_name = "NAME", value_parser = one_of::<Preset>(Preset::NAMES), ignore_case = true)]
    preset: Option<Preset>,
    #[arg(long, value_name = "D", alias = "n-components", help = with_default("The map's dimensions", |o| o.dims))]
    dims: Option<usize>,

    #[arg(long, value_name = "S", alias = "random-state", value_delimiter = ',', help = with_default("The random seed", |o| o.seed))]
    seed: Vec<u64>,
    /// Where the points begin: pca, random, spectral, or a file of coordinates such as an earlier map
    #[arg(long, value_name = "START")]
    init: Option<PathBuf>,

    /// exact uses all pairs [default: fast]
    #[arg(long, value_parser = one_of::<Method>(Method::NAMES), ignore_case = true)]
    method: Option<Method>,
    #[arg(long, value_name = "A", help = with_default("The coarseness of the fast method, from 0 to 1", |o| o.angle))]
    angle: Option<f64>,
    #[arg(long, value_name = "F", help = with_default("The factor on attraction at first", |o| o.early_exaggeration))]
    early_exaggeration: Option<f64>,
    /// The steps with that factor
    #[arg(long, value_name = "N")]
    early_steps: Option<usize>,
    #[arg(long, value_name = "F", help = with_default("The factor afterwards; higher gives tighter clusters", |o| o.exaggeration))]
    exaggeration: Option<f64>,
    #[arg(long, value_name = "A", help = with_default("The kernel's tail; lower is heavier, and parts finer clusters", |o| o.dof))]
    dof: Option<f64>,
    /// Intrinsic t-SNE, which keeps outliers apart in many dimensions
    #[arg(long)]
    intrinsic: bool,
    /// den-SNE: the weight on keeping each cluster's spread, such as 0.1
    #[arg(long, value_name = "W")]
    density_weight: Option<f64>,
    /// The kind of descent [default: fast]
    #[arg(long, value_name = "NAME", value_parser = one_of::<Regime>(Regime::NAMES), ignore_case = true)]
    schedule: Option<Regime>,
    /// The most steps to take
    #[arg(long, value_name = "N")]
    max_iter: Option<usize>,
    #[command(flatten)]
    pub searching: Searching,
    #[command(flatten)]
    classic: Classic,
}

#[derive(Args)]
#[command(next_help_heading = "The classic schedule")]
struct Classic {
    /// A rate, in scikit-learn's units, selects the classic schedule [default: auto, the fast one]
    #[arg(long, value_name = "RATE")]
    learning_rate: Option<Auto>,
    /// The momentum; 0 turns it off
    #[arg(long, value_name = "M")]
    momentum: Option<f64>,
    /// The momentum in the early steps
    #[arg(long, value_name = "M")]
    early_momentum: Option<f64>,
    /// Whether to adapt a gain for each coordinate: true or false
    #[arg(long, value_name = "BOOL", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    gains: Option<bool>,
    #[arg(long, value_name = "N", help = with_default("Stop after this many steps with no lower KL", |o| o.n_iter_without_progress))]
    n_iter_without_progress: Option<usize>,
    #[arg(long, value_name = "G", help = with_default("Stop when the gradient is shorter", |o| o.min_grad_norm))]
    min_grad_norm: Option<f64>,
}

impl Engine {
    pub fn metric(&self) -> Option<Metric> {
        self.searching.metric()
    }

    pub fn is_pca(&self) -> bool {
        self.algorithm == Some(Algorithm::Pca)
    }

    pub fn perplexities(&self) -> Vec<f64> {
        self.perplexity.iter().filter_map(|perplexity| perplexity.0).collect()
    }

    pub fn seeds(&self) -> &[u64] {
        &self.seed
    }

    pub fn is_precomputed(&self) -> bool {
        self.searching.is_precomputed()
    }

    fn named_start(&self) -> Option<Init> {
        self.init.as_ref()?.to_str()?.parse().ok()
    }

    pub fn start_file(&self) -> Option<&Path> {
        self.init.as_deref().filter(|_| self.named_start().is_none())
    }

    pub fn options_of_one_map(&self) -> Result<Options> {
        match self.seed.len() {
            0 | 1 => self.options(),
            _ => Err(Error::Usage("a map has one --seed; use `cauchymap sweep` for several".into())),
        }
    }

    /// The options, checked as far as they can be before any file is read.
    pub fn options(&self) -> Result<Options> {
        let (usual, classic) = (self.searching.options()?, &self.classic);
        let options = Options {
            algorithm: self.algorithm.unwrap_or(usual.algorithm),
            dims: self.dims.unwrap_or(usual.dims),
            perplexity: self.perplexities(),
            preset: self.preset.unwrap_or(usual.preset),
            dof: self.dof.unwrap_or(usual.dof),
            intrinsic: self.intrinsic,
            density_weight: self.density_weight.unwrap_or(usual.density_weight),
            exaggeration: self.exaggeration.unwrap_or(usual.exaggeration),
            schedule: self.schedule,
            method: self.method.unwrap_or(usual.method),
            angle: self.angle.unwrap_or(usual.angle),
            init: self.named_start().unwrap_or_default(),
            early_exaggeration: self.early_exaggeration.unwrap_or(usual.early_exaggeration),
            early_steps: self.early_steps,
            learning_rate: classic.learning_rate.and_then(|rate| rate.0),
            max_iter: self.max_iter,
            early_momentum: classic.early_momentum,
            momentum: classic.momentum,
            gains: classic.gains,
            n_iter_without_progress: classic.n_iter_without_progress.unwrap_or(usual.n_iter_without_progress),
            min_grad_norm: classic.min_grad_norm.unwrap_or(usual.min_grad_norm),
            seed: self.seeds().first().copied().unwrap_or(usual.seed),
            ..usual
        };
        if let Some(path) = self.start_file().filter(|path| !path.exists()) {
            let (path, names) = (path.display(), Init::NAMES.join(", "));
            return Err(Error::Usage(format!(
                "--init is {path}, which is no file; give a file or one of {names}"
            )));
        }
        checked(options)
    }
}
