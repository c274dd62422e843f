//! The settings of each step.

use std::fmt;

use crate::forces::Detail;
use crate::options::{Algorithm, Options, Regime};

/// Of the fast schedule's steps after the early ones: the share over which the exaggeration fades, the last
/// share over which the map settles, and the very last share that is computed finely.
const FADING: f32 = 0.25;
const SETTLING: f32 = 0.22;
const FINE: f32 = 0.07;
const RATE: f32 = 2.0;
/// The last share of all steps, in which den-SNE's term counts.
const DENSITY: f64 = 0.3;
/// Heavy enough that curves and sheets untwist while the exaggeration lasts, instead of tearing later.
const EARLY_MOMENTUM: f32 = 0.95;

/// The rate and the momentum of the last step.
const SETTLED: f32 = 0.6;

/// 1 up to 300 rows, and then falling as the width of the map grows: with the square root of the rows.
fn smallness(rows: usize) -> f64 {
    (300.0 / rows as f64).sqrt().min(1.0)
}

/// The steps of a descent.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Schedule {
    /// The kind of schedule.
    pub regime: Regime,
    /// The number of steps, unless the classic schedule ends early.
    pub steps: usize,
    /// How many of them have the full exaggeration.
    pub early_steps: usize,
    /// The factor on attraction in those steps.
    pub early_exaggeration: f64,
    /// The factor afterwards.
    pub exaggeration: f64,
    /// The settings of plain gradient descent; `None` for the fast schedule.
    pub(crate) classic: Option<Classic>,
}

/// Gradient descent with momentum and gains, as in scikit-learn. The fields are those of
/// [`Options`](crate::Options).
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Classic {
    /// The factor on the gradient, with the gradient's own factor 4 included.
    pub learning_rate: f64,
    /// The momentum in the early steps.
    pub early_momentum: f64,
    /// The momentum afterwards.
    pub momentum: f64,
    /// Whether each coordinate adapts a gain.
    pub gains: bool,
    /// The steps without a lower KL after which the run ends.
    pub n_iter_without_progress: usize,
    /// The length of the gradient below which the run ends.
    pub min_grad_norm: f64,
}

/// One step's settings.
#[derive(Debug, Clone, Copy)]
pub(super) struct Settings {
    pub exaggeration: f32,
    pub momentum: f32,
    pub rate: f32,
    pub detail: Detail,
    pub with_density: bool,
}

impl Schedule {
    /// The fast schedule, shortened in proportion if it would take more than `most_steps`.
    /// Small maps get more steps, which cost them little.
    pub(crate) fn fast(rows: usize, options: &Options) -> Self {
        let Options { early_steps, max_iter, early_exaggeration, exaggeration, .. } = *options;
        let rounded = |steps: f64| (steps / 10.0).round() as usize * 10;
        let early = early_steps.unwrap_or(rounded(60.0 + 40.0 * smallness(rows)));
        let whole = early.saturating_add(rounded(170.0 + 300.0 * smallness(rows)));
        let steps = max_iter.map_or(whole, |most| most.min(whole));
        let early_steps = if early_steps.is_some() { early.min(steps) } else { early * steps / whole };
        Self { regime: Regime::Fast, steps, early_steps, early_exaggeration, exaggeration, classic: None }
    }

    /// scikit-learn's rate. Its floor of 50 would be unstable under a Gaussian, whose pull never fades.
    pub(crate) fn classic_rate(rows: usize, options: &Options) -> f64 {
        let rate = rows as f64 / options.early_exaggeration.max(options.exaggeration) / 4.0;
        if options.algorithm == Algorithm::Tsne { rate.max(50.0) } else { rate }
    }

    /// The steps after the early ones, for a map that has formed already.
    pub(super) fn resumed(self) -> Self {
        if self.regime == Regime::Spectral {
            return self;
        }
        Self {
            steps: self.steps - self.early_steps,
            early_steps: 0,
            early_exaggeration: self.exaggeration,
            ..self
        }
    }

    /// Whether the steps take turns over samples of the edges. On few rows the whole of P costs little.
    pub(crate) fn samples_edges(&self, rows: usize) -> bool {
        match self.regime {
            Regime::Fast => rows > 1000,
            Regime::Classic => false,
            Regime::Spectral => rows > 10_000,
        }
    }

    /// The standard deviation of the start's first axis.
    pub(crate) fn first_spread(&self) -> f32 {
        if self.classic.is_some() { 1e-4 } else { 0.1 }
    }

    pub(super) fn settings(&self, step: usize, rows: usize) -> Settings {
        let early = step < self.early_steps;
        let (first, last) = (self.early_exaggeration as f32, self.exaggeration as f32);
        let usual = Settings {
            exaggeration: if early { first } else { last },
            momentum: EARLY_MOMENTUM,
            rate: RATE,
            detail: if self.regime == Regime::Classic { Detail::Fine } else { Detail::Rough(step) },
            with_density: !early && step as f64 >= (1.0 - DENSITY) * self.steps as f64,
        };
        if let Some(classic) = &self.classic {
            let momentum = if early { classic.early_momentum } else { classic.momentum };
            return Settings { momentum: momentum as f32, rate: classic.learning_rate as f32, ..usual };
        }
        if early {
            return usual;
        }
        // A large map has far to expand, and needs heavy momentum; a small one would overshoot with it.
        let momentum = (0.981 - 0.055 * smallness(rows)) as f32;
        let share = (step + 1 - self.early_steps) as f32 / (self.steps - self.early_steps) as f32;
        let settle = |from: f32| from + (SETTLED - from) * ((share - 1.0) / SETTLING + 1.0).max(0.0);
        Settings {
            exaggeration: last * (first / last).powf((1.0 - share / FADING).max(0.0)),
            momentum: settle(momentum),
            rate: settle(RATE),
            detail: if share > 1.0 - FINE { Detail::Fine } else { Detail::Rough(step) },
            ..usual
        }
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.classic {
            _ if self.regime == Regime::Spectral => {
                return write!(f, "spectral schedule of {} steps", self.steps);
            }
            None => write!(f, "fast schedule")?,
            Some(classic) => {
                let gains = if classic.gains { "gains" } else { "no gains" };
                let Classic { learning_rate, early_momentum, momentum, .. } = classic;
                write!(
                    f,
                    "classic schedule (rate {learning_rate}, momentum {early_momentum} then {momentum}, {gains})"
                )?;
            }
        }
        write!(
            f,
            " of {} steps, {} at exaggeration {}",
            self.steps, self.early_steps, self.early_exaggeration
        )?;
        if self.exaggeration == 1.0 { Ok(()) } else { write!(f, " and the rest at {}", self.exaggeration) }
    }
}
