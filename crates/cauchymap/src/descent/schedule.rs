//! The settings of each step.

use std::fmt;

use crate::forces::Detail;
use crate::tune;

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
    pub(crate) fn fast(
        _rows: usize,
        exaggeration: f64,
        early_steps: Option<usize>,
        most_steps: Option<usize>,
    ) -> Self {
        let early = early_steps.unwrap_or(tune("EARLY", 50.0) as usize);
        let whole = early.saturating_add(tune("LATE", 180.0) as usize);
        let steps = most_steps.map_or(whole, |most| most.min(whole));
        let early_steps = if early_steps.is_some() { early.min(steps) } else { early * steps / whole };
        Self { steps, early_steps, exaggeration, classic: None }
    }

    /// The standard deviation of the start's first axis.
    pub(crate) fn first_spread(&self) -> f32 {
        if self.classic.is_some() { 1e-4 } else { tune("SPREAD", 0.1) as f32 }
    }

    pub(super) fn settings(&self, step: usize) -> Settings {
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
        let t = |name, default| tune(name, default) as f32;
        if early {
            return Settings {
                exaggeration,
                momentum: t("M0", 0.9),
                rate: t("RATE0", 2.0),
                detail: Detail::Rough(step),
            };
        }
        // The exaggeration fades, the map expands under heavy momentum, and then it settles.
        let share = (step + 1 - self.early_steps) as f32 / (self.steps - self.early_steps) as f32;
        let settling = ((share - 1.0) / t("SETTLE", 0.22) + 1.0).max(0.0);
        let toward = |from: f32, to: f32| from + (to - from) * settling;
        Settings {
            exaggeration: exaggeration.powf((1.0 - share / t("FADE", 0.28)).max(0.0)),
            momentum: toward(t("M1", 0.97), t("M2", 0.6)),
            rate: toward(t("RATE1", 2.0), t("RATE2", 0.6)),
            detail: if share > 1.0 - t("FINE", 0.11) { Detail::Fine } else { Detail::Rough(step) },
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
