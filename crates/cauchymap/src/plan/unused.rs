//! Settings that this kind of run has no use for. They are not refused, so that one set of options can
//! serve several methods.

use super::Plan;
use crate::options::{Algorithm, Method, Options, Regime};

/// A sentence on the settings that were given and have no effect.
pub(super) fn note(options: &Options, plan: &Plan) -> Option<String> {
    let (usual, is_pca) = (Options::default(), plan.algorithm == Algorithm::Pca);
    let never_stops_early = is_pca || plan.schedule.regime != Regime::Classic;
    let is_planned = |&asked: &f64| plan.scales.iter().any(|scale| scale.perplexity == asked);
    // Affinities that were made before have their own perplexity, or none.
    let has_features = plan.metric.is_some();
    let settings = [
        ("perplexity", (is_pca || !has_features) && !options.perplexity.iter().all(is_planned)),
        ("method", is_pca && options.method != usual.method),
        ("angle", (is_pca || plan.method == Method::Exact) && options.angle != usual.angle),
        ("recall", is_pca && options.recall != usual.recall),
        ("init", is_pca && options.init != usual.init),
        ("schedule", is_pca && options.schedule.is_some()),
        ("learning_rate", is_pca && options.learning_rate.is_some()),
        ("max_iter", is_pca && options.max_iter.is_some()),
        ("early_steps", is_pca && options.early_steps.is_some()),
        ("early_exaggeration", is_pca && options.early_exaggeration != usual.early_exaggeration),
        ("exaggeration", is_pca && options.exaggeration != usual.exaggeration),
        ("min_grad_norm", never_stops_early && options.min_grad_norm != usual.min_grad_norm),
        (
            "n_iter_without_progress",
            never_stops_early && options.n_iter_without_progress != usual.n_iter_without_progress,
        ),
    ];
    let unused: Vec<&str> = settings.iter().filter(|setting| setting.1).map(|setting| setting.0).collect();
    (!unused.is_empty()).then(|| format!("This kind of run has no use for {}.", unused.join(", ")))
}
