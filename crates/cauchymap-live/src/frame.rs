//! A run as others see it: the frames that a page draws, and the record that is saved with a map.

use cauchymap::Precision;
use serde_json::{Value, json};

use crate::run::Run;

/// The settings in force, and how the map came to be.
pub(crate) fn record(run: &Run, precision: &[Precision]) -> Value {
    let rows_that_are = |wanted: Precision| precision.iter().filter(|&&found| found == wanted).count();
    let plan = &run.plan;
    json!({
        "rows": plan.rows,
        "algorithm": plan.algorithm.name(),
        "settings": plan.to_string(),
        "notes": plan.notes,
        "perplexity": plan.scales.iter().map(|scale| scale.perplexity).collect::<Vec<_>>(),
        "exaggeration": plan.schedule.exaggeration,
        "dof": plan.dof,
        "seed": plan.seed,
        "steps": run.step(),
        "settled": run.is_settled(),
        "kl": run.curve.last().map(|point| point.1),
        "recall": run.affinities.recall(),
        "rough_rows": rows_that_are(Precision::Rough),
        "approximate_rows": rows_that_are(Precision::Approximate),
        "exact_rows": rows_that_are(Precision::Exact),
        "changes": run.changes,
        "kl_curve": run.curve,
    })
}

/// Little-endian, for each of the table's rows: all coordinates as f32, NaN for a row that is not on the map; a
/// byte of [`Precision`], 3 for such a row; and to the end, as JSON, the record with the session's `state` in it.
pub(crate) fn frame(run: &Run, state: Value) -> Vec<u8> {
    let precision = run.precision();
    let mut status = record(run, &precision);
    status["state"] = state;
    let coordinates = run.data.spread(run.coordinates(), run.plan.dims, f32::NAN);
    let mut bytes: Vec<u8> = coordinates.iter().flat_map(|value| value.to_le_bytes()).collect();
    bytes.extend(run.data.spread(precision.iter().map(|&precision| precision as u8).collect(), 1, 3));
    bytes.extend(status.to_string().into_bytes());
    bytes
}
