//! Deciding each step from the data, and taking it.

use cauchymap::Metric;

use super::cells::{Codes, Profile};
use super::choose::{Choice, choose};
use super::counts::{self, Counts};
use super::fill::Donors;
use super::inputs::entries;
use super::options::{Fill, Graph, PrepareOptions, Recipe, Scale};
use super::scale::{Scaling, Spread, common_unit, sample_rows};
use super::{Draft, Preparation, cytometry, gaps, graph};
use crate::error::{Error, Result, ensure};
use crate::table::{Block, Floats, Origin, Table};

/// Every step but the principal components.
pub(super) fn fit(mut table: Table, options: &PrepareOptions) -> Result<(Preparation, Draft)> {
    check(options)?;
    ensure!(table.rows > 0, "the input has no rows; give a row for each thing to map");
    if let Some(kind) = options.graph {
        table = graph::square(table, kind)?;
    }
    let graph = (table.origin == Origin::Distances).then(|| options.graph.unwrap_or(Graph::Distances));
    let is_cytometry =
        options.recipe.map_or(cytometry::is_cytometry(&table), |recipe| recipe == Recipe::Cytometry);
    let codes = Codes::new(&options.missing);
    let Choice { inputs, roles, mut notes } = choose(&table, options, &codes, is_cytometry)?;
    let compensate = is_cytometry.then_some(!options.no_compensation);
    if let Some(compensate) = compensate {
        cytometry::correct(&mut table, &inputs.names(), compensate, &mut notes)?;
    }
    let is_mass = is_cytometry && cytometry::is_mass(&table);
    let mut block = inputs.gather(&mut table, &codes, false, &mut notes)?;

    let is_counts =
        graph.is_none() && !inputs.has_categories() && is_counts(&table, &block, options, is_cytometry);
    // A table has gaps as a matter of course; in an array a NaN is more often a fault further up.
    let fill = match options.fill {
        Some(Fill::Neighbors | Fill::Mean) if is_counts => Fill::Zero,
        Some(fill) => fill,
        None if is_counts || (inputs.block.is_some() && !block.vectors) => Fill::Error,
        None => Fill::Neighbors,
    };
    let mut preparation = Preparation { codes, compensate, fill, graph, ..Preparation::reading(inputs) };
    let metric = options.metric.unwrap_or(if block.vectors { Metric::Cosine } else { Metric::Euclidean });
    if options.metric.is_none() && block.vectors {
        notes.push("metric: cosine, as for embeddings (--metric)".into());
    }

    if !is_counts && options.genes.or(options.components).is_some() {
        return Err(Error::Usage(
            "--genes and --components are for counts; add --recipe counts, or reduce with --pca".into(),
        ));
    }
    preparation.scaling.scale = options.scale.unwrap_or(Scale::None);
    preparation.refuse_negatives(&table, &block)?;
    let gaps = gaps::screen(&table, &mut block, fill, &mut notes)?;
    ensure!(block.rows > 0, "no row has a value in any feature; check the columns with `cauchymap inspect`");
    if is_counts {
        let counts = Counts::fit(&block, options.genes.unwrap_or(counts::GENES), &mut notes);
        table.check_cancelled()?;
        preparation.counts = Some(counts.clone());
        preparation.refuse_negatives(&table, &block)?;
        block = counts.apply(block);
    }

    table.check_cancelled()?;
    let mut cofactor = options.cofactor.unwrap_or(5.0);
    let (scale, reason) = match options.scale.or(options.cofactor.map(|_| Scale::Arcsinh)) {
        _ if is_cytometry
            && options.cofactor.is_none()
            && options.scale.is_none_or(|scale| scale == Scale::Arcsinh) =>
        {
            let largest =
                Profile::of(sample_rows(block.rows, 5000).flat_map(|row| entries(&block, row)).map(|e| e.1))
                    .most;
            let suited = cytometry::cofactor(&table, &preparation.inputs.names(), is_mass, largest);
            cofactor = suited.0;
            let done = largest < 15.0 && options.scale.is_none();
            if done {
                (Scale::None, "the values are already transformed")
            } else {
                (Scale::Arcsinh, suited.1)
            }
        }
        Some(scale) => (scale, "as asked"),
        None if is_counts || graph.is_some() => (Scale::None, ""),
        None => usual_scale(&table, &block, metric, &preparation),
    };
    match scale {
        Scale::Arcsinh => {
            notes.push(format!("scale: arcsinh with cofactor {cofactor}; {reason} (--scale, --cofactor)"))
        }
        _ if reason.is_empty() => {}
        _ => notes.push(format!("scale: {scale}; {reason} (--scale)")),
    }
    let measured = preparation.measured(&block);
    preparation.scaling = Scaling::fit(&block, scale, cofactor, &measured);
    table.check_cancelled()?;
    if table.sampled {
        preparation.scaling.magnify_constants();
    }
    preparation.scaling.apply(&mut block, &measured);

    if matches!(fill, Fill::Neighbors | Fill::Mean) && block.sparsity.is_none() {
        preparation.donors = Donors::sample(&block, gaps.incomplete_rows);
    }
    preparation.double = Some(scale == Scale::None && matches!(block.values, Floats::F64(_)));
    preparation.complete(&mut block, &gaps, &table)?;
    Ok((preparation, Draft { table, block, empty_rows: gaps.empty_rows, roles, metric, notes }))
}

fn check(options: &PrepareOptions) -> Result<()> {
    let problem = match options {
        PrepareOptions { cofactor: Some(c), .. } if !(c.is_normal() && *c > 0.0) => {
            "--cofactor must be above 0"
        }
        PrepareOptions { cofactor: Some(_), scale: Some(s), .. } if *s != Scale::Arcsinh => {
            "--cofactor is for --scale arcsinh"
        }
        PrepareOptions { genes: Some(0), .. } => "--genes must be at least 1",
        PrepareOptions { components: Some(0), .. } => "--components must be at least 1",
        _ => return Ok(()),
    };
    Err(Error::Usage(problem.into()))
}

fn is_counts(table: &Table, block: &Block, options: &PrepareOptions, is_cytometry: bool) -> bool {
    if let Some(recipe) = options.recipe {
        return recipe == Recipe::Counts;
    }
    if is_cytometry || options.scale.is_some() || options.cofactor.is_some() {
        return false;
    }
    // An `obsm` key has no gene names, and is already reduced.
    let of_genes =
        table.origin == Origin::SingleCell && (!block.column_names.is_empty() || block.name == "X");
    of_genes || (options.metric.is_none() && counts::looks_like_counts(block))
}

fn usual_scale(
    table: &Table,
    block: &Block,
    metric: Metric,
    preparation: &Preparation,
) -> (Scale, &'static str) {
    let reason = match () {
        _ if matches!(metric, Metric::Hamming | Metric::Jaccard) => {
            Some("the metric compares values as they are")
        }
        _ if block.vectors => Some("the rows are embeddings"),
        _ if block.sparsity.is_some() => Some("the matrix is sparse"),
        _ if table.origin == Origin::SingleCell => Some("the columns are components"),
        _ if !preparation.inputs.measured().contains(&true) => Some("every feature is a category"),
        _ if preparation.inputs.has_categories() => None,
        _ => common_unit(block, &Spread::of_columns(block, 2000)),
    };
    reason
        .map_or((Scale::ZScore, "the columns seem to be in different units"), |reason| (Scale::None, reason))
}
