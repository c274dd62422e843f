//! Options resolved against the data: checked, complete and printable.

use std::fmt;

use crate::affinity::Affinities;
use crate::descent::{Classic, Schedule};
use crate::error::{Error, Result, ensure};
use crate::matrix::Matrix;
use crate::memory;
use crate::metric::{Distance, Metric};
use crate::neighbors::{Neighbors, supplied};
use crate::options::{Init, Method, Options};

const MOST_ROWS: usize = 100_000_000;
const MOST_COLUMNS: usize = 1_000_000_000;
const MOST_DIMS: usize = 1000;
const USUAL_PERPLEXITY: f64 = 30.0;
/// Neighbours for each unit of perplexity: those further out would get almost no weight.
const NEIGHBORS_PER_PERPLEXITY: f64 = 3.0;

/// What a map is made from.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    /// Rows of features, dense or sparse.
    Features(&'a Matrix<'a>),
    /// A square matrix of distances: dense, or a sparse graph in which each row lists its neighbours.
    Distances(&'a Matrix<'a>),
    /// Items with a distance of the caller's own.
    Custom(&'a dyn Distance),
    /// Neighbours that were found before.
    Neighbors(&'a Neighbors),
    /// Affinities that were made before, or supplied through [`Affinities::from_weights`].
    Affinities(&'a std::sync::Arc<Affinities>),
}

impl Input<'_> {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        match self {
            Self::Features(matrix) | Self::Distances(matrix) => matrix.rows(),
            Self::Custom(distance) => distance.rows(),
            Self::Neighbors(neighbors) => neighbors.rows(),
            Self::Affinities(affinities) => affinities.rows(),
        }
    }

    /// The most neighbours that any row can have.
    fn neighbors_at_hand(&self) -> usize {
        match self {
            Self::Distances(matrix) => {
                (0..matrix.rows()).map(|row| supplied::listed(matrix, row, true)).max().unwrap_or(0)
            }
            Self::Neighbors(neighbors) => neighbors.count(),
            _ => self.rows() - 1,
        }
    }

    fn check(&self) -> Result<()> {
        let rows = self.rows();
        ensure!(rows >= 2, "a map needs at least 2 rows, and the input has {rows}; give more rows");
        ensure!(
            rows <= MOST_ROWS,
            "{rows} rows is past the limit of {MOST_ROWS}; fit a sample and place the rest"
        );
        if let Self::Features(matrix) = self {
            let columns = matrix.columns();
            ensure!(
                (1..=MOST_COLUMNS).contains(&columns),
                "the input has {columns} columns; give 1 to {MOST_COLUMNS}"
            );
        }
        if let Self::Distances(matrix) = self {
            let columns = matrix.columns();
            ensure!(
                columns == rows,
                "distances must form a square matrix, and these have {rows} rows and {columns} columns"
            );
            ensure!(
                self.neighbors_at_hand() > 0,
                "the graph of distances has no edges; list each row's neighbours in it"
            );
        }
        Ok(())
    }
}

/// What will run. The fields are those of [`Options`], resolved.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    /// The number of rows.
    pub rows: usize,
    /// The dimensions of the map.
    pub dims: usize,
    /// The perplexity; `None` for affinities that the caller supplied.
    pub perplexity: Option<f64>,
    /// The neighbours of each row.
    pub neighbors: usize,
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

/// The neighbours that a perplexity calls for, when there are enough rows.
pub(crate) fn neighbors_for(perplexity: f64) -> usize {
    ((NEIGHBORS_PER_PERPLEXITY * perplexity).ceil() as usize).max(3)
}

pub(crate) fn check_perplexity(perplexity: f64, rows: usize, neighbors: usize) -> Result<()> {
    let cause =
        if neighbors + 1 == rows { format!("{rows} rows") } else { format!("{neighbors} neighbours a row") };
    let limit = neighbors + 1;
    let remedy = format!("with {cause} it must be above 0 and below {limit}");
    require("perplexity", perplexity, perplexity > 0.0 && perplexity < limit as f64, remedy)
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
        let (rows, at_hand, mut notes) = (input.rows(), input.neighbors_at_hand(), Vec::new());
        let features = if let Input::Features(matrix) = input { Some(matrix) } else { None };
        let perplexity = match input {
            Input::Affinities(affinities) => affinities.perplexity(),
            _ => Some(self.resolve_perplexity(rows, at_hand, &mut notes)?),
        };
        let mut method = self.method;
        if self.dims > 3 && method == Method::Fast {
            method = Method::Exact;
            notes.push(format!("A map of {} dimensions is made by the exact method.", self.dims));
        }
        let neighbors = match (input, method) {
            (Input::Affinities(affinities), _) => affinities.graph.ends.len().div_ceil(rows),
            (_, Method::Exact) => at_hand,
            (_, Method::Fast) => perplexity.map_or(0, neighbors_for).min(at_hand),
        };
        let mut plan = Plan {
            rows,
            dims: self.dims,
            perplexity,
            neighbors,
            metric: features.map(|_| self.metric),
            pca: self.resolve_pca(features)?,
            recall: self.recall,
            method,
            angle: self.angle,
            init: self.resolve_init(rows, features.is_some())?,
            schedule: self.resolve_schedule(rows)?,
            seed: self.seed,
            memory: 0,
            notes,
        };
        plan.memory = memory::estimate(&plan, input);
        plan.check_memory(self.max_memory.unwrap_or_else(memory::limit))?;
        Ok(plan)
    }

    fn resolve_perplexity(&self, rows: usize, at_hand: usize, notes: &mut Vec<String>) -> Result<f64> {
        if let Some(asked) = self.perplexity {
            return check_perplexity(asked, rows, at_hand).map(|()| asked);
        }
        let perplexity =
            (at_hand as f64 / NEIGHBORS_PER_PERPLEXITY).floor().max(at_hand.min(3) as f64 / 2.0 + 0.5);
        if perplexity < USUAL_PERPLEXITY {
            notes.push(format!(
                "Perplexity is lowered to {perplexity}, as a row has only {at_hand} neighbours."
            ));
        }
        Ok(perplexity.min(USUAL_PERPLEXITY))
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

    fn resolve_schedule(&self, rows: usize) -> Result<Schedule> {
        let exaggeration = self.early_exaggeration;
        require(
            "early_exaggeration",
            exaggeration,
            (1.0..=1e6).contains(&exaggeration),
            "give 1 to 1000000",
        )?;
        require("min_grad_norm", self.min_grad_norm, self.min_grad_norm >= 0.0, "give 0 or more")?;
        let Some(learning_rate) = self.learning_rate else {
            let classic_only = [
                ("momentum", self.momentum.is_some()),
                ("early_momentum", self.early_momentum.is_some()),
                ("gains", self.gains.is_some()),
            ];
            for (name, given) in classic_only {
                require(
                    name,
                    "set",
                    !given,
                    "it belongs to the classic schedule, so give a learning_rate too",
                )?;
            }
            return Ok(Schedule::fast(rows, exaggeration, self.early_steps, self.max_iter));
        };
        require(
            "learning_rate",
            learning_rate,
            learning_rate > 0.0 && learning_rate <= 1e12,
            "give a number above 0, up to 1e12",
        )?;

        let (momentum, early_momentum) =
            (self.momentum.unwrap_or(0.8), self.early_momentum.or(self.momentum).unwrap_or(0.5));
        for (name, value) in [("momentum", momentum), ("early_momentum", early_momentum)] {
            require(name, value, (0.0..1.0).contains(&value), "give at least 0 and less than 1")?;
        }
        let steps = self.max_iter.unwrap_or(1000);
        let classic = Classic {
            learning_rate,
            early_momentum,
            momentum,
            gains: self.gains.unwrap_or(true),
            n_iter_without_progress: self.n_iter_without_progress,
            min_grad_norm: self.min_grad_norm,
        };
        Ok(Schedule {
            steps,
            early_steps: self.early_steps.unwrap_or(250).min(steps),
            exaggeration,
            classic: Some(classic),
        })
    }
}

impl Plan {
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
        if let Some(components) = self.pca {
            write!(f, ", {components} principal components")?;
        }
        if let Some(metric) = self.metric {
            write!(f, ", {} distance", metric.name())?;
        }
        if let Some(perplexity) = self.perplexity {
            write!(f, ", perplexity {perplexity} ({} neighbours)", self.neighbors)?;
        }
        if self.method == Method::Exact {
            write!(f, ", exact method")?;
        }
        write!(f, ", {} start, {}, seed {}", self.init.name(), self.schedule, self.seed)
    }
}
