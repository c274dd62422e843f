//! An input made ready to judge its maps, and how much work each judgement is given.

use std::sync::OnceLock;

use super::islands::Survey;
use super::links::{Found, LINKS};
use super::local::{self, Comparison, Probe};
use super::places::Places;
use super::{Accuracy, Estimate, Figures, NEAREST, Report, ranks};
use crate::affinity::Affinities;
use crate::error::{Error, Result, ensure};
use crate::fit::Map;
use crate::matrix::Matrix;
use crate::metric::Metric;
use crate::neighbors::Neighbors;
use crate::neighbors::ruler::Ruler;
use crate::options::Options;
use crate::pca::{Axes, Pca};
use crate::plan::Input;
use crate::rows::Frame;
use crate::runner::{Job, Runner, Stage};
use crate::sampling::sample;

/// Up to this many rows, a report's measures of neighbourhoods are computed whole.
const WHOLE_ROWS: usize = 5000;
/// Up to this many rows, a report searches for itself, as that is exact and takes no time.
const FEW_ROWS: usize = 1024;
/// This many distances take no time beside a map.
const CHEAP_PAIRS: usize = 1 << 19;
const MOST_DIMS: usize = 1000;

/// How many rows each measure is taken on.
struct Effort {
    probes: usize,
    /// Up to this many rows are all targets; of more, this many are.
    targets: usize,
    correlated: usize,
}

impl Effort {
    /// A few hundredths of the work that made the map.
    fn glance(rows: usize) -> Self {
        let probes = if rows <= 400 { rows } else { (rows / 16).clamp(200, 1000) };
        let correlated = ((2.0 * (rows as f64).sqrt()) as usize).clamp(50, 400);
        Self { probes, targets: FEW_ROWS, correlated }
    }

    fn report(rows: usize) -> Self {
        Self { probes: WHOLE_ROWS, targets: if rows <= WHOLE_ROWS { rows } else { 2048 }, correlated: 1000 }
    }
}

pub(super) fn probes(rows: usize, count: usize) -> Vec<u32> {
    sample(rows, count, 21)
}

/// An input, ready to judge any number of maps of its rows.
///
/// Coordinates are given row after row, in single or double precision; their number gives the dimensions.
pub struct Judge<'a> {
    /// What distances are measured in.
    input: Input<'a>,
    /// The features before any reduction.
    features: Option<&'a Matrix<'a>>,
    metric: Metric,
    affinities: Option<&'a Affinities>,
    labels: Option<Vec<Option<u32>>>,
    sources: Option<Vec<u32>>,
    searched: OnceLock<Neighbors>,
}

impl<'a> Judge<'a> {
    /// A judge that searches for neighbours itself, once, when it first needs them.
    pub fn new(input: Input<'a>, metric: Metric) -> Result<Self> {
        Self::options(metric).plan(input)?;
        let features = if let Input::Features(matrix) = input { Some(matrix) } else { None };
        let affinities = if let Input::Affinities(given) = input { Some(&**given) } else { None };
        Ok(Self {
            input,
            features,
            metric,
            affinities,
            labels: None,
            sources: None,
            searched: OnceLock::new(),
        })
    }

    /// A judge with the metric, the reduction and the neighbours that a map of this input was made with.
    pub fn of(input: Input<'a>, map: &'a Map) -> Result<Self> {
        map.plan.check_rows(input.rows())?;
        let judge = Self::new(input, map.plan.metric.unwrap_or_default())?;
        Ok(Self {
            input: map.reduction.as_ref().map_or(input, |(_, reduced)| Input::Features(reduced)),
            affinities: map.affinities.as_deref().or(judge.affinities),
            ..judge
        })
    }

    /// The same judge, taking the neighbours from affinities of its input.
    pub fn with_neighbors(self, affinities: &'a Affinities) -> Self {
        Self { affinities: Some(affinities).filter(|given| given.rows() == self.input.rows()), ..self }
    }

    /// The same judge, describing islands by these features, such as the genes behind principal components.
    pub fn with_features(self, features: &'a Matrix<'a>) -> Result<Self> {
        self.check_length(features.rows(), "rows of features")?;
        Ok(Self { features: Some(features), ..self })
    }

    /// The same judge with a class for each row, for the accuracy.
    pub fn with_labels(self, labels: Vec<Option<u32>>) -> Result<Self> {
        self.check_length(labels.len(), "labels")?;
        Ok(Self { labels: Some(labels), ..self })
    }

    /// The same judge with the file or batch of each row, to find islands that only follow it.
    pub fn with_sources(self, sources: Vec<u32>) -> Result<Self> {
        self.check_length(sources.len(), "sources")?;
        Ok(Self { sources: Some(sources), ..self })
    }

    /// The cheap measures, from a sample unless the rows are few.
    pub fn glance<T: Copy + Into<f64>>(&self, coordinates: &[T], runner: &mut Runner) -> Result<Figures> {
        let (values, dims) = self.checked(coordinates)?;
        if matches!(self.input, Input::Distances(matrix) if matrix.pattern().is_some())
            && self.at_hand().is_none()
        {
            self.search(runner)?;
        }
        runner.run(Stage::Quality, |job| {
            let (ruler, places) = (Ruler::new(self.input, self.metric), Places::new(values, dims, job)?);
            let effort = Effort::glance(places.rows());
            Ok(self.figures(&self.beside(ruler.as_ref(), &places, job), &effort)?.0)
        })
    }

    /// Every measure, each row's trust, and the islands.
    pub fn report<T: Copy + Into<f64>>(&self, coordinates: &[T], runner: &mut Runner) -> Result<Report> {
        let (values, dims) = self.checked(coordinates)?;
        let (rows, effort) = (self.input.rows(), Effort::report(self.input.rows()));
        if self.at_hand().is_none() {
            self.search(runner)?;
        }
        let pca = self.pca_accuracy(dims, effort.probes, runner)?;
        runner.run(Stage::Quality, |job| {
            job.expect(4);
            let found = self.at_hand().expect("the neighbours were searched for");
            let (ruler, places) = (Ruler::new(self.input, self.metric), Places::new(values, dims, job)?);
            let beside = self.beside(ruler.as_ref(), &places, job);
            let (mut figures, probed) = self.figures(&beside, &effort)?;
            job.tick(1)?;
            if let Some(ruler) = &ruler {
                let count = (4_000_000 / rows).max(48);
                figures.rnx_auc = ranks::rnx_auc(ruler, &places, &probes(rows, count), job)?;
            }
            job.tick(1)?;
            let shown = places.lists(beside.neighbors(), job)?;
            let (lists, recalls) = found.lists(job, |row, list| match probed.len() == rows {
                true => Ok(probed[row as usize].recall),
                false => beside.recall(row, list, shown.of(row)),
            })?;
            if let (Some(accuracy), Some(labels)) = (&mut figures.accuracy, beside.labels) {
                (accuracy.pca, accuracy.confused) = (pca, local::confused(&shown, labels));
            }
            job.tick(1)?;
            let survey =
                Survey { beside: &beside, features: self.features, sources: self.sources.as_deref() };
            Ok(Report {
                figures,
                point_trust: recalls.into_iter().map(|recall| recall.unwrap_or(0.0) as f32).collect(),
                nearest: lists.ends.chunks(LINKS).flat_map(|ends| &ends[..NEAREST]).copied().collect(),
                islands: survey.islands(&shown, &lists)?,
            })
        })
    }

    fn options(metric: Metric) -> Options {
        Options { metric, recall: 0.95, max_memory: Some(u64::MAX), ..Options::default() }
    }

    fn check_length(&self, length: usize, what: &str) -> Result<()> {
        let rows = self.input.rows();
        ensure!(length == rows, "there are {length} {what} for {rows} rows; give one for each row");
        Ok(())
    }

    /// The coordinates in double precision, and their dimensions.
    fn checked<T: Copy + Into<f64>>(&self, coordinates: &[T]) -> Result<(Vec<f64>, usize)> {
        let (count, rows) = (coordinates.len(), self.input.rows());
        ensure!(
            count.is_multiple_of(rows) && (1..=MOST_DIMS).contains(&(count / rows)),
            "the map has {count} coordinates for {rows} rows; give every row the same number, 1 to {MOST_DIMS}"
        );
        let (values, dims): (Vec<f64>, _) =
            (coordinates.iter().map(|&value| value.into()).collect(), count / rows);
        match values.iter().position(|value| !value.is_finite()) {
            Some(at) => Err(Error::NotFinite {
                what: "the map",
                row: at / dims,
                column: at % dims,
                value: values[at],
            }),
            None => Ok((values, dims)),
        }
    }

    /// The neighbours that are known, if they are enough: a low perplexity must not change the verdict.
    fn at_hand(&self) -> Option<Found<'_>> {
        let given = if let Input::Neighbors(found) = self.input { Some(found) } else { None };
        if let Some(found) = self.searched.get().or(given) {
            return Some(Found::of_distances(&found.graph, &found.order));
        }
        let enough = |affinities: &&Affinities| {
            let ample = affinities.perplexity().is_some_and(|perplexity| 3.0 * perplexity >= LINKS as f64);
            matches!(self.input, Input::Affinities(_)) || (ample && affinities.rows() > FEW_ROWS)
        };
        self.affinities.filter(enough).map(Found::of_affinities)
    }

    fn search(&self, runner: &mut Runner) -> Result<()> {
        let mut plan = Self::options(self.metric).plan(self.input)?;
        plan.neighbors = LINKS.min(plan.rows - 1);
        let found = Neighbors::search(self.input, &plan, runner)?;
        self.searched.get_or_init(|| found);
        Ok(())
    }

    fn beside<'b>(&'b self, ruler: Option<&'b Ruler>, places: &'b Places, job: &'b Job) -> Comparison<'b> {
        Comparison { ruler, places, labels: self.labels.as_deref(), job }
    }

    fn figures(&self, beside: &Comparison, effort: &Effort) -> Result<(Figures, Vec<Probe>)> {
        let (rows, job) = (beside.places.rows(), beside.job);
        let probed = match (beside.ruler, self.at_hand()) {
            (Some(ruler), _) if rows <= effort.targets => {
                beside.exactly(ruler, &probes(rows, effort.probes))?
            }
            (_, Some(found)) => {
                beside.by_graph(&found, &probes(rows, effort.probes), sample(rows, effort.targets, 22))?
            }
            // With no neighbours known, each probe costs a pass over all rows.
            (Some(ruler), None) => {
                let affordable = (CHEAP_PAIRS / rows).max((effort.probes / 4).clamp(64, 128));
                beside.exactly(ruler, &probes(rows, effort.probes.min(affordable)))?
            }
            (None, None) => unreachable!("an input without distances is a graph of neighbours"),
        };
        let mean = |figure: fn(&Probe) -> Option<f64>| {
            let estimate = Estimate::mean(probed.iter().filter_map(figure), rows)?;
            let error = if probed.len() == rows { 0.0 } else { estimate.error };
            Some(Estimate { value: estimate.value.min(1.0), error })
        };
        let accuracy = |labels| -> Result<_> {
            let input = mean(|probe| probe.input_accuracy);
            let with =
                |map| Accuracy { map, input, pca: None, chance: local::chance(labels), confused: Vec::new() };
            Ok(local::accuracy(beside.places, labels, effort.probes, job)?.map(with))
        };
        let correlated = sample(rows, effort.correlated, 23);
        let correlation = |ruler| ranks::correlation(ruler, beside.places, &correlated, job);
        let (accuracy, correlation) =
            rayon::join(|| beside.labels.map(accuracy), || beside.ruler.map(correlation));
        let figures = Figures {
            neighbors: beside.neighbors(),
            recall: mean(|probe| probe.recall),
            trustworthiness: mean(|probe| probe.trustworthiness),
            distance_correlation: correlation.transpose()?.flatten(),
            rnx_auc: None,
            accuracy: accuracy.transpose()?.flatten(),
        };
        Ok((figures, probed))
    }

    /// The accuracy of the map that principal components would draw.
    fn pca_accuracy(&self, dims: usize, probes: usize, runner: &mut Runner) -> Result<Option<Estimate>> {
        let (Input::Features(matrix), Some(labels)) = (self.input, &self.labels) else { return Ok(None) };
        // Spare components bring the first ones to full precision.
        let fit = |runner: &mut Runner| Pca::fit(matrix, dims + 20, runner)?.project(matrix, runner);
        let whole = (matrix.rows() <= WHOLE_ROWS).then(|| fit(runner)).transpose()?;
        runner.run(Stage::Quality, |job| {
            let mut values = Vec::new();
            if let Some(scores) = whole {
                let mut row = Vec::new();
                for at in 0..scores.rows() {
                    scores.read_stored(at, &mut row);
                    values.extend(row.iter().take(dims));
                }
            } else {
                let frame = Frame::fit(matrix, Metric::Euclidean);
                let scores = Axes::sketch(matrix, &frame, dims, job)?.project_matrix(matrix, &frame, job)?;
                values.extend(scores.into_iter().map(f64::from));
            }
            let dims = values.len() / matrix.rows();
            local::accuracy(&Places::new(values, dims, job)?, labels, probes, job)
        })
    }
}
