//! The schedule that the options ask for.

use super::{refuse, require};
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
    let late_only =
        [("exaggeration", options.exaggeration != 1.0), ("density_weight", options.density_weight > 0.0)];
    let schedule = match regime {
        Regime::Fast => Schedule::fast(rows, options),
        Regime::Classic => classic(options, rows)?,
        Regime::Spectral => {
            let fixed = [
                ("early_exaggeration", options.early_exaggeration != Options::default().early_exaggeration),
                ("early_steps", options.early_steps.is_some()),
            ];
            refuse(
                &[fixed, late_only].concat(),
                "leave it out, as the spectral schedule is one phase with an exaggeration of its own",
            )?;
            spectral(options, rows)
        }
    };
    if schedule.steps > 0 && schedule.early_steps == schedule.steps {
        refuse(&late_only, "it acts after the early steps, so take more steps or fewer early ones")?;
    }
    Ok(schedule)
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
    // den-SNE's term comes last, and raises the KL.
    let may_stop = options.density_weight == 0.0;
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
            n_iter_without_progress: if may_stop { options.n_iter_without_progress } else { steps },
            min_grad_norm: if may_stop { options.min_grad_norm } else { 0.0 },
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
