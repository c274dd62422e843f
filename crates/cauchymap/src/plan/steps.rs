//! The schedule that the options ask for.

use super::require;
use crate::descent::{Classic, Schedule};
use crate::error::Result;
use crate::options::{Options, Regime};

const CLASSIC_STEPS: usize = 1000;

pub(super) fn resolve(options: &Options, rows: usize) -> Result<Schedule> {
    for (name, factor) in
        [("early_exaggeration", options.early_exaggeration), ("exaggeration", options.exaggeration)]
    {
        require(name, factor, (1.0..=1e6).contains(&factor), "give 1 to 1000000")?;
    }
    require("min_grad_norm", options.min_grad_norm, options.min_grad_norm >= 0.0, "give 0 or more")?;
    let usual = if options.learning_rate.is_some() { Regime::Classic } else { Regime::Fast };
    let regime = options.schedule.unwrap_or(usual);
    let refuse = |settings: &[(&'static str, bool)], remedy: &str| {
        settings.iter().try_for_each(|&(name, given)| require(name, "set", !given, remedy))
    };
    if regime != Regime::Classic {
        let classic_only = [
            ("learning_rate", options.learning_rate.is_some()),
            ("momentum", options.momentum.is_some()),
            ("early_momentum", options.early_momentum.is_some()),
            ("gains", options.gains.is_some()),
        ];
        let remedy = if options.schedule.is_some() { "choose that one" } else { "give a learning_rate too" };
        refuse(&classic_only, &format!("it belongs to the classic schedule, so {remedy}"))?;
    }
    match regime {
        Regime::Fast => Ok(Schedule::fast(rows, options)),
        Regime::Classic => classic(options, rows),
        Regime::Spectral => {
            let fixed = [
                ("early_exaggeration", options.early_exaggeration != Options::default().early_exaggeration),
                ("exaggeration", options.exaggeration != 1.0),
                ("early_steps", options.early_steps.is_some()),
                ("density_weight", options.density_weight > 0.0),
            ];
            refuse(
                &fixed,
                "leave it out, as the spectral schedule is one phase with an exaggeration of its own",
            )?;
            Ok(spectral(options, rows))
        }
    }
}

fn classic(options: &Options, rows: usize) -> Result<Schedule> {
    let learning_rate = options.learning_rate.unwrap_or(Schedule::classic_rate(rows, options));
    let valid = learning_rate > 0.0 && learning_rate <= 1e12;
    require("learning_rate", learning_rate, valid, "give a number above 0, up to 1e12")?;
    let (momentum, early_momentum) =
        (options.momentum.unwrap_or(0.8), options.early_momentum.or(options.momentum).unwrap_or(0.5));
    for (name, value) in [("momentum", momentum), ("early_momentum", early_momentum)] {
        require(name, value, (0.0..1.0).contains(&value), "give at least 0 and less than 1")?;
    }
    let steps = options.max_iter.unwrap_or(CLASSIC_STEPS);
    Ok(Schedule {
        regime: Regime::Classic,
        steps,
        early_steps: options.early_steps.unwrap_or(250).min(steps),
        early_exaggeration: options.early_exaggeration,
        exaggeration: options.exaggeration,
        classic: Some(Classic {
            learning_rate,
            early_momentum,
            momentum,
            gains: options.gains.unwrap_or(true),
            n_iter_without_progress: options.n_iter_without_progress,
            min_grad_norm: options.min_grad_norm,
        }),
    })
}

/// Plain descent with exaggeration α and step h, on the gradient without its 4, such that αh = n/10.
/// Repulsion widens the map by 1/10α a step, so α is kept large enough for the map to stay tiny.
fn spectral(options: &Options, rows: usize) -> Schedule {
    let steps = options.max_iter.unwrap_or(CLASSIC_STEPS);
    let exaggeration = (rows as f64 / 10.0).max(steps.max(CLASSIC_STEPS) as f64);
    Schedule {
        regime: Regime::Spectral,
        steps,
        early_steps: steps,
        early_exaggeration: exaggeration,
        exaggeration,
        classic: Some(Classic {
            learning_rate: rows as f64 / 10.0 / exaggeration / 4.0,
            early_momentum: 0.0,
            momentum: 0.0,
            gains: false,
            n_iter_without_progress: steps,
            min_grad_norm: 0.0,
        }),
    }
}
