//! The usual recipe for gene expression: size factors, log, and the most variable genes.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::cells::Profile;
use super::inputs::{entries, sparse_block};
use super::scale::{Spread, sample_rows, share_a_range};
use crate::error::{Result, ensure};
use crate::table::Block;

pub(super) const GENES: usize = 2000;
pub(super) const COMPONENTS: usize = 50;

/// Logarithms of counts, even of counts a million, stay below this.
const LARGEST_LOG: f64 = 25.0;

/// The values of a few hundred rows.
fn glance(block: &Block) -> Profile {
    Profile::of(sample_rows(block.rows, 500).flat_map(|row| entries(block, row)).map(|(_, value)| value))
}

/// Whether a block that its format says nothing about holds counts of many genes, or of words: whole
/// numbers, mostly zeros or very many, and far larger in a few columns than in the rest.
pub(super) fn looks_like_counts(block: &Block) -> bool {
    let seen = glance(block);
    if block.vectors || block.columns < 100 || !seen.whole || seen.least < 0.0 || seen.most < 5.0 {
        return false;
    }
    let rows = sample_rows(block.rows, 500);
    let zeros = rows.clone().flat_map(|row| entries(block, row)).filter(|entry| entry.1 == 0.0).count();
    let complete = seen.filled == rows.count() * block.columns;
    let many = zeros * 2 > seen.filled || (block.columns >= 1000 && zeros > 0 && seen.most > 255.0);
    block.sparsity.is_some() || (complete && many && !share_a_range(&Spread::of_columns(block, 2000)))
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Counts {
    /// Each row is scaled to this sum and its logarithm taken; `None` where that was done before.
    total: Option<f64>,
    /// The columns that are kept, rising; `None` for data that was centred before, which is left alone.
    pub genes: Option<Vec<u32>>,
}

fn row_total(block: &Block, row: usize) -> f64 {
    entries(block, row).map(|(_, value)| value).sum()
}

impl Counts {
    pub fn fit(block: &Block, genes: usize, notes: &mut Vec<String>) -> Self {
        let seen = glance(block);
        if seen.least < 0.0 {
            notes.push("counts: already scaled, so left as they are (--recipe)".into());
            return Self { total: None, genes: None };
        }
        let raw = seen.whole || seen.most > LARGEST_LOG;
        let totals: Vec<f64> = (0..block.rows).into_par_iter().map(|row| row_total(block, row)).collect();
        let mut positive: Vec<f64> = totals.iter().copied().filter(|&total| total > 0.0).collect();
        positive.sort_unstable_by(f64::total_cmp);
        let median = positive
            .get(positive.len() / 2)
            .map_or(1.0, |upper| upper.midpoint(positive[(positive.len() - 1) / 2]));
        let moments =
            gene_moments(block, |row, value| if raw { value * median / totals[row] } else { value.exp_m1() });
        let genes = most_variable(&moments, block.rows, genes);
        notes.push(match raw {
            true => format!(
                "counts: each row scaled to the median total of {median:.0}, then ln(1 + x) (--recipe)"
            ),
            false => "counts: already logarithms, so not transformed again (--recipe)".into(),
        });
        notes.push(format!("genes: the {} most variable of {} (--genes)", genes.len(), block.columns));
        Self { total: raw.then_some(median), genes: Some(genes) }
    }

    /// Refuses new rows that are plainly at another step of the recipe than the fitted ones were.
    pub fn check(&self, block: &Block) -> Result<()> {
        let seen = glance(block);
        let are_counts = (seen.whole && seen.most > 1.0) || (seen.least >= 0.0 && seen.most > LARGEST_LOG);
        let are_logarithms = !seen.whole && seen.most <= LARGEST_LOG;
        let (differ, fitted, new) = match self.total {
            Some(_) => (are_logarithms, "raw counts", "logarithms"),
            None => (are_counts, "normalised values", "raw counts"),
        };
        ensure!(
            !differ,
            "the model was fitted on {fitted}, and these rows hold {new}; give {fitted} here too (--matrix names a layer)"
        );
        Ok(())
    }

    pub fn takes_logarithms(&self) -> bool {
        self.total.is_some()
    }

    /// The columns of the result, if the genes are among this many.
    pub fn width(&self, columns: usize) -> Option<usize> {
        let Some(genes) = &self.genes else { return Some(columns) };
        (genes.is_sorted_by(|a, b| a < b) && (*genes.last()? as usize) < columns).then_some(genes.len())
    }

    pub fn apply(&self, block: Block) -> Block {
        let Some(genes) = &self.genes else { return block };
        let mut kept_as = vec![None; block.columns];
        genes.iter().zip(0u32..).for_each(|(&gene, at)| kept_as[gene as usize] = Some(at));
        sparse_block(block.rows, genes.len(), |row, into| {
            let factor = self.total.map(|total| total / row_total(&block, row));
            let kept = entries(&block, row)
                .filter_map(|(gene, value)| Some((kept_as[gene].filter(|_| value != 0.0)?, value)));
            into.extend(
                kept.map(|(at, value)| (at, factor.map_or(value, |factor| (value * factor).ln_1p()) as f32)),
            );
        })
    }
}

/// Each gene's sum and sum of squares of `level(row, value)`, added in an order that the threads do not change.
fn gene_moments(block: &Block, level: impl Fn(usize, f64) -> f64 + Sync) -> Vec<[f64; 2]> {
    let parts = (block.values.len() / block.columns / 16).clamp(1, 16);
    let part = |part: usize| {
        let mut sums = vec![[0.0; 2]; block.columns];
        for row in part * block.rows / parts..(part + 1) * block.rows / parts {
            for (gene, value) in entries(block, row).filter(|entry| entry.1 != 0.0) {
                let (level, [sum, squares]) = (level(row, value), sums[gene]);
                sums[gene] = [sum + level, squares + level * level];
            }
        }
        sums
    };
    let parts: Vec<Vec<[f64; 2]>> = (0..parts).into_par_iter().map(part).collect();
    (0..block.columns)
        .map(|gene| [0, 1].map(|power| parts.iter().map(|sums| sums[gene][power]).sum()))
        .collect()
}

/// Seurat's choice (Satija et al. 2015), which is scanpy's default: the log of variance over mean, as a
/// z-score among the genes in the same twentieth of the range of log means.
fn most_variable(moments: &[[f64; 2]], rows: usize, wanted: usize) -> Vec<u32> {
    const BINS: usize = 20;
    let rows = rows as f64;
    let log_mean = |&[sum, _]: &[f64; 2]| (sum / rows).ln_1p();
    let range = Profile::of(moments.iter().map(log_mean));
    let mut bins = vec![Vec::new(); BINS];
    for (moment @ &[sum, squares], gene) in moments.iter().zip(0u32..) {
        let dispersion = ((squares - sum * sum / rows) / (rows - 1.0) / (sum / rows)).ln();
        let bin = (log_mean(moment) - range.least) / (range.most - range.least) * BINS as f64;
        if dispersion.is_finite() {
            bins[(bin as usize).min(BINS - 1)].push((dispersion, gene));
        }
    }
    let mut scored = Vec::new();
    for bin in bins {
        let mean = bin.iter().map(|gene| gene.0).sum::<f64>() / bin.len() as f64;
        let deviation =
            (bin.iter().map(|gene| (gene.0 - mean).powi(2)).sum::<f64>() / (bin.len() as f64 - 1.0)).sqrt();
        // A gene alone in its bin counts as one deviation up.
        scored.extend(
            bin.iter().map(|&(d, gene)| (if deviation > 0.0 { (d - mean) / deviation } else { 1.0 }, gene)),
        );
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut genes: Vec<u32> = scored.into_iter().take(wanted).map(|(_, gene)| gene).collect();
    genes.sort_unstable();
    if genes.is_empty() { vec![0] } else { genes }
}
