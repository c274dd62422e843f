//! The settings of each step.

use std::fmt;

use crate::forces::Detail;

/// Of the fast schedule's steps after the early ones: the share over which the exaggeration fades, the last
/// share over which the map settles, and the very last share that is computed finely.
const FADING: f32 = 0.25;
const SETTLING: f32 = 0.22;
const FINE: f32 = 0.07;
const RATE: f32 = 2.0;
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
    /// The number of steps, unless the classic schedule ends early.
    pub steps: usize,
    /// How many of them have the full exaggeration.
    pub early_steps: usize,
    /// The factor on attraction in those steps.
    pub exaggeration: f64,
    /// The classic schedule's settings; `None` for the fast schedule.
    pub classic: Option<Classic>,
}

/// Gradient descent with momentum and gains, as in scikit-learn. The fields are those of
/// [`Options`](crate::Options).
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Classic {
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
}

impl Schedule {
    /// The fast schedule, shortened in proportion if it would take more than `most_steps`.
    /// Small maps get more steps, which cost them little.
    pub(crate) fn fast(
        rows: usize,
        exaggeration: f64,
        early_steps: Option<usize>,
        most_steps: Option<usize>,
    ) -> Self {
        let rounded = |steps: f64| (steps / 10.0).round() as usize * 10;
        let early = early_steps.unwrap_or(rounded(60.0 + 40.0 * smallness(rows)));
        let whole = early.saturating_add(rounded(170.0 + 300.0 * smallness(rows)));
        let steps = most_steps.map_or(whole, |most| most.min(whole));
        let early_steps = if early_steps.is_some() { early.min(steps) } else { early * steps / whole };
        Self { steps, early_steps, exaggeration, classic: None }
    }

    /// The standard deviation of the start's first axis.
    pub(crate) fn first_spread(&self) -> f32 {
        if self.classic.is_some() { 1e-4 } else { 0.1 }
    }

    pub(super) fn settings(&self, step: usize, rows: usize) -> Settings {
        let (early, exaggeration) = (step < self.early_steps, self.exaggeration as f32);
        if let Some(classic) = &self.classic {
            let (exaggeration, momentum) =
                if early { (exaggeration, classic.early_momentum) } else { (1.0, classic.momentum) };
            return Settings {
                exaggeration,
                momentum: momentum as f32,
                rate: classic.learning_rate as f32,
                detail: Detail::Fine,
            };
        }
        if early {
            return Settings {
                exaggeration,
                momentum: EARLY_MOMENTUM,
                rate: RATE,
                detail: Detail::Rough(step),
            };
        }
        // A large map has far to expand, and needs heavy momentum; a small one would overshoot with it.
        let momentum = (0.981 - 0.055 * smallness(rows)) as f32;
        let share = (step + 1 - self.early_steps) as f32 / (self.steps - self.early_steps) as f32;
        let settle = |from: f32| from + (SETTLED - from) * ((share - 1.0) / SETTLING + 1.0).max(0.0);
        Settings {
            exaggeration: exaggeration.powf((1.0 - share / FADING).max(0.0)),
            momentum: settle(momentum),
            rate: settle(RATE),
            detail: if share > 1.0 - FINE { Detail::Fine } else { Detail::Rough(step) },
        }
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.classic {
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
        write!(f, " of {} steps, {} at exaggeration {}", self.steps, self.early_steps, self.exaggeration)
    }
}
