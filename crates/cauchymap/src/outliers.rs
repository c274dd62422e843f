//! Intrinsic stochastic outlier selection, ISOS (Schubert and Gertz 2017): a row is outlying when no other
//! row would choose it as a neighbour.

use crate::affinity::Affinities;
use crate::error::Result;
use crate::graph::{inverse, rearranged};
use crate::neighbors::Neighbors;
use crate::options::Options;
use crate::plan::{Input, Scale, require};
use crate::runner::{Runner, Stage};

/// The odds against a row being an outlier before any evidence: one row in a hundred is.
const PRIOR_ODDS: f64 = 99.0;
/// At a perplexity of 1 or less, ln h would turn the scores flat or upside down.
const LEAST_PERPLEXITY: f64 = 1.5;

/// How outlying each row is.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Outliers {
    /// From 0 to 1; higher is more outlying.
    pub scores: Vec<f64>,
    /// The intrinsic dimension around each row. NaN where its neighbours, but for copies, are equally far.
    pub dimensions: Vec<f64>,
    /// The neighbours that each row had.
    pub neighbors: usize,
}

impl Outliers {
    /// The usual number of neighbours.
    pub const NEIGHBORS: usize = 100;

    /// Scores each row by its `neighbors` nearest rows, or by as many as there are. Of the options, those of
    /// the search count: `metric`, `pca`, `recall` and `max_memory`.
    pub fn find(input: Input, neighbors: usize, options: &Options, runner: &mut Runner) -> Result<Self> {
        require("n_neighbors", neighbors, neighbors >= 2, "give 2 or more")?;
        let Options { metric, pca, recall, max_memory, .. } = *options;
        let mut options = Options { metric, pca, recall, max_memory, intrinsic: true, ..Options::default() };
        options.plan(input)?;
        let neighbors = neighbors.min(input.neighbors_at_hand());
        let perplexity = (neighbors as f64 / 3.0).max(LEAST_PERPLEXITY);
        options.perplexity = vec![perplexity];
        let mut plan = options.plan(input)?;
        (plan.neighbors, plan.scales) = (neighbors, vec![Scale { perplexity, groups: 1 }]);
        let reduction = crate::fit::reduce(input, &plan, runner)?;
        let found = Neighbors::search(crate::fit::reduced(input, &reduction), &plan, runner)?;
        let affinities = runner.run(Stage::Affinities, |job| Affinities::conditional(found, &plan, job))?;

        // s_j = 1 + Σ_i ln(1 − p(j|i)).
        let mut evidence = vec![1.0; plan.rows];
        for (&end, &p) in affinities.graph.ends.iter().zip(&affinities.graph.values) {
            evidence[end as usize] += f64::from((1.0 - p).max(0.0).ln());
        }
        let score = |s: f64| 1.0 / (1.0 + PRIOR_ODDS * (-s * perplexity.ln()).exp());
        Ok(Self {
            scores: rearranged(&evidence, 1, &inverse(&affinities.order)).into_iter().map(score).collect(),
            dimensions: affinities.intrinsic_dimensions().unwrap_or_default(),
            neighbors,
        })
    }
}
