//! Options resolved against the data: checked, complete and printable.

mod input;
mod scales;
mod steps;
mod unused;

use std::fmt;

pub use input::Input;
pub use scales::Scale;
pub(crate) use scales::{check_perplexity, neighbors_for};

use crate::affinity::joint::Mean;
use crate::descent::Schedule;
use crate::error::{Error, Result, ensure};
use crate::matrix::Matrix;
use crate::memory;
use crate::metric::Metric;
use crate::options::{Algorithm, Init, Method, Options, Preset};

const MOST_DIMS: usize = 1000;

/// What will run. The fields are those of [`Options`], resolved.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    /// Which kind of map is made.
    pub algorithm: Algorithm,
    /// The number of rows.
    pub rows: usize,
    /// The dimensions of the map.
    pub dims: usize,
    /// The smallest perplexity; `None` for PCA and for affinities that the caller supplied.
    pub perplexity: Option<f64>,
    /// Every perplexity, smallest first.
    pub scales: Vec<Scale>,
    /// The nearest rows that are found for each row.
    pub neighbors: usize,
    /// The weight of the kernel's tail.
    pub dof: f64,
    /// Whether the affinities are those of intrinsic t-SNE.
    pub intrinsic: bool,
    /// den-SNE's weight.
    pub density_weight: f64,
    /// How features are compared; `None` where the input has none.
    pub metric: Option<Metric>,
    /// The principal components that the features are reduced to.
    pub pca: Option<usize>,
    /// The share of true neighbours aimed for.
    pub recall: f64,
    /// How the forces are computed.
    pub method: Method,
    /// The coarseness of the fast repulsion.
    pub angle: f64,
    /// Where the points begin.
    pub init: Init,
    /// The steps of the descent.
    pub schedule: Schedule,
    /// The seed.
    pub seed: u64,
    /// The estimated peak of memory in bytes, the input included.
    pub memory: u64,
    /// Each way in which the plan departs from the usual, as a sentence for the user.
    pub notes: Vec<String>,
}

pub(crate) fn require(
    name: &'static str,
    value: impl fmt::Display,
    valid: bool,
    remedy: impl fmt::Display,
) -> Result<()> {
    if valid { Ok(()) } else { Err(Error::Option { name, problem: format!("is {value}; {remedy}") }) }
}

/// Refuses the first of some settings that is given.
fn refuse(settings: &[(&'static str, bool)], remedy: &str) -> Result<()> {
    settings.iter().try_for_each(|&(name, given)| require(name, "set", !given, remedy))
}

impl Options {
    /// Checks the options against the input and fills in what was left open. A job that cannot fit in
    /// memory is refused here, before any work.
    pub fn plan(&self, input: Input) -> Result<Plan> {
        input.check()?;
        require("dims", self.dims, (1..=MOST_DIMS).contains(&self.dims), format!("give 1 to {MOST_DIMS}"))?;
        require(
            "recall",
            self.recall,
            self.recall > 0.0 && self.recall <= 1.0,
            "give a share above 0, up to 1",
        )?;
        require("angle", self.angle, (0.0..=1.0).contains(&self.angle), "give a number from 0 to 1")?;
        self.check_variant(input)?;
        let (rows, at_hand, mut notes) = (input.rows(), input.neighbors_at_hand(), Vec::new());
        let features = if let Input::Features(matrix) = input { Some(matrix) } else { None };
        let (mut method, is_pca) = (
            if self.algorithm == Algorithm::Pca { Method::Fast } else { self.method },
            self.algorithm == Algorithm::Pca,
        );
        if self.dims > 3 && method == Method::Fast && !is_pca {
            method = Method::Exact;
            notes.push(format!("A map of {} dimensions is made by the exact method.", self.dims));
        }
        if is_pca && self.metric != Metric::Euclidean {
            notes.push(format!("PCA keeps euclidean distances, not {} ones.", self.metric.name()));
        }
        let scales = match input {
            Input::Affinities(affinities) => affinities.perplexities().to_vec(),
            _ if is_pca => Vec::new(),
            _ => scales::resolve(self, input, (method, at_hand), &mut notes)?,
        };
        let near = scales.iter().filter(|scale| scale.groups == 1).map(|scale| scale.neighbors(rows));
        let (neighbors, intrinsic) = match (input, method) {
            (Input::Affinities(given), _) => {
                (given.graph.ends.len().div_ceil(rows) - given.far_edges, given.is_intrinsic())
            }
            (_, Method::Exact) => (at_hand, self.intrinsic),
            (_, Method::Fast) => (near.fold(0, usize::max).min(at_hand), self.intrinsic),
        };
        let mut plan = Plan {
            algorithm: self.algorithm,
            rows,
            dims: self.dims,
            perplexity: scales.first().map(|scale| scale.perplexity),
            scales,
            neighbors,
            dof: self.dof,
            intrinsic,
            density_weight: self.density_weight,
            metric: features.map(|_| self.metric),
            pca: self.resolve_pca(features)?,
            recall: self.recall,
            method,
            angle: self.angle,
            init: self.resolve_init(rows, features.is_some())?,
            schedule: steps::resolve(self, rows)?,
            seed: self.seed,
            memory: 0,
            notes,
        };
        plan.notes.extend(unused::note(self, &plan));
        plan.memory = memory::estimate(&plan, input);
        plan.check_memory(self.max_memory.unwrap_or_else(memory::limit))?;
        Ok(plan)
    }

    /// The settings that choose among the methods: each in its range, and none that would do nothing.
    fn check_variant(&self, input: Input) -> Result<()> {
        let (name, weight) = (self.algorithm.name(), self.density_weight);
        require("dof", self.dof, (0.05..=1000.0).contains(&self.dof), "give 0.05 to 1000")?;
        require(
            "dof",
            self.dof,
            self.dof == 1.0 || self.algorithm == Algorithm::Tsne,
            format!("leave it out, as {name} has no heavy tail"),
        )?;
        require("density_weight", weight, (0.0..=10.0).contains(&weight), "give 0 to 10; 0.1 is usual")?;
        require(
            "density_weight",
            weight,
            weight == 0.0 || self.dims <= 3,
            "give a map of 1 to 3 dimensions",
        )?;
        let needs_distances = [
            ("density_weight", weight > 0.0),
            ("intrinsic", self.intrinsic),
            ("preset", self.preset != Preset::Local),
        ];
        match input {
            Input::Features(_) if self.algorithm == Algorithm::Pca => {
                refuse(&needs_distances, "leave it out, as pca has no affinities")
            }
            _ if self.algorithm == Algorithm::Pca => require(
                "algorithm",
                name,
                false,
                "give features, as pca cannot work from distances or affinities",
            ),
            Input::Affinities(given) if given.perplexity().is_none() => refuse(
                &needs_distances,
                "give features or distances, as supplied affinities are used as they are",
            ),
            Input::Affinities(given) if given.mean == Mean::Geometric && self.algorithm == Algorithm::Sne => {
                require(
                    "algorithm",
                    name,
                    false,
                    "make the affinities for it too, as these are joined by their geometric mean",
                )
            }
            Input::Affinities(given) => require(
                "intrinsic",
                "set",
                given.is_intrinsic() || !self.intrinsic,
                "make the affinities with it too",
            ),
            _ => Ok(()),
        }
    }

    fn resolve_pca(&self, features: Option<&Matrix>) -> Result<Option<usize>> {
        let Some(components) = self.pca else { return Ok(None) };
        require("pca", components, components > 0, "give at least 1 component")?;
        require(
            "pca",
            components,
            features.is_some(),
            "leave it out, as the input has no features to reduce",
        )?;
        let counts = matches!(self.metric, Metric::Hamming | Metric::Jaccard);
        require(
            "pca",
            components,
            !counts,
            format!("leave it out, as {} means nothing on components", self.metric.name()),
        )?;
        Ok(features
            .filter(|matrix| components < matrix.columns())
            .map(|matrix| components.min(matrix.rows())))
    }

    fn resolve_init(&self, rows: usize, has_features: bool) -> Result<Init> {
        match &self.init {
            Init::Pca if !has_features => return Ok(Init::Spectral),
            Init::Supplied(start) => {
                let shape = format!("{} by {}", start.rows(), start.columns());
                let fits = (start.rows(), start.columns()) == (rows, self.dims);
                require("init", shape, fits, format!("give {rows} rows of {} coordinates", self.dims))?;
            }
            _ => {}
        }
        Ok(self.init.clone())
    }
}

impl Plan {
    /// The thinned scales, smallest first.
    pub(crate) fn far_scales(&self) -> impl Iterator<Item = Scale> {
        self.scales.iter().copied().filter(|scale| scale.groups > 1)
    }

    /// The edges that the thinned scales add to each row.
    pub(crate) fn far_edges(&self) -> usize {
        self.far_scales().map(|scale| scale.neighbors(self.rows)).sum()
    }

    /// Features are searched only after the plan's reduction.
    pub(crate) fn check_reduced(&self, features: &Matrix) -> Result<()> {
        ensure!(
            self.pca.is_none_or(|components| features.columns() <= components),
            "the plan has `pca`, and these features are not reduced; give the rows from `reduce`"
        );
        Ok(())
    }

    pub(crate) fn check_rows(&self, rows: usize) -> Result<()> {
        ensure!(
            rows == self.rows,
            "the plan is for {} rows and this stage has {rows}; plan for this input",
            self.rows
        );
        Ok(())
    }

    fn check_memory(&self, available: u64) -> Result<()> {
        if self.memory <= available {
            return Ok(());
        }
        let remedy = match self.method {
            Method::Exact => {
                "the exact method grows as the square of the rows: use the fast one, in 1 to 3 dimensions"
            }
            Method::Fast => {
                "lower the perplexity, use fewer columns, or fit a sample of the rows and transform the rest"
            }
        };
        Err(Error::Memory { needed: self.memory, available, remedy: remedy.into() })
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-D", self.dims)?;
        match self.algorithm {
            Algorithm::Tsne => {}
            Algorithm::Pca => return write!(f, " pca"),
            other => write!(f, " {}", other.name())?,
        }
        if let Some(components) = self.pca {
            write!(f, ", {components} principal components")?;
        }
        if let Some(metric) = self.metric {
            write!(f, ", {} distance", metric.name())?;
        }
        if self.perplexity.is_some() {
            let perplexities: Vec<String> =
                self.scales.iter().map(|scale| scale.perplexity.to_string()).collect();
            write!(f, ", perplexity {} ({} neighbours", perplexities.join(" and "), self.neighbors)?;
            match self.far_edges() {
                0 => write!(f, ")")?,
                far => write!(f, ", and a sample of {far} further ones)")?,
            }
        }
        if self.intrinsic {
            write!(f, ", intrinsic")?;
        }
        if self.dof != 1.0 {
            write!(f, ", dof {}", self.dof)?;
        }
        if self.density_weight > 0.0 {
            write!(f, ", density weight {}", self.density_weight)?;
        }
        if self.method == Method::Exact {
            write!(f, ", exact method")?;
        }
        write!(f, ", {} start, {}, seed {}", self.init.name(), self.schedule, self.seed)
    }
}
