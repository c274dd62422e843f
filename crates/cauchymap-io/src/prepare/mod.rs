//! From a table to the matrix that is mapped.
//!
//! [`Preparation::fit`] decides each step and reports it in a line. [`Preparation::apply`] takes the same
//! steps on new rows, where each row's result depends on that row alone.

mod cells;
mod choose;
mod counts;
mod cytometry;
mod fill;
mod fit;
mod gaps;
mod graph;
mod inputs;
mod names;
mod naming;
mod options;
mod prepared;
mod roles;
mod scale;
#[cfg(test)]
mod tests;

use cauchymap::{Metric, Pca, Runner};
use serde::{Deserialize, Serialize};

pub use choose::find_column;
pub use options::{Fill, Graph, PrepareOptions, Recipe, Scale};
pub use prepared::{Classes, Prepared};
pub use roles::Role;

use crate::error::{Result, ensure};
use crate::table::{Block, Floats, Origin, Table};
use cells::Codes;
use counts::Counts;
use fill::Donors;
use inputs::{Feature, Inputs};
use scale::Scaling;

/// The steps from a table to a matrix, with all that was learnt from the fitted rows.
///
/// ```
/// use cauchymap::Runner;
/// use cauchymap_io::{Column, Preparation, PrepareOptions, Table};
///
/// let columns = vec![
///     Column::from_numbers("id", vec![7.0, 3.0, 9.0]),
///     Column::from_numbers("mass", vec![3750.0, 5200.0, f64::NAN]),
///     Column::from_numbers("bill", vec![39.1, 47.6, 40.3]),
/// ];
/// let (table, runner) = (Table::new(columns, None)?, &mut Runner::new(None)?);
/// let (preparation, prepared) = Preparation::fit(table.clone(), &PrepareOptions::default(), runner)?;
/// assert_eq!(preparation.features(), ["mass", "bill"]);
/// assert_eq!(preparation.apply(table, runner)?.matrix, prepared.matrix);
/// # Ok::<(), cauchymap_io::Error>(())
/// ```
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Preparation {
    inputs: Inputs,
    codes: Codes,
    /// For cytometry, whether to compensate.
    compensate: Option<bool>,
    graph: Option<Graph>,
    fill: Fill,
    counts: Option<Counts>,
    scaling: Scaling,
    /// Whether the result is in double precision; `None` leaves it as it was read.
    double: Option<bool>,
    /// The model file keeps these two as arrays.
    #[serde(skip)]
    pub(crate) donors: Donors,
    #[serde(skip)]
    pub(crate) pca: Option<Pca>,
}

/// A table part of the way to its matrix.
struct Draft {
    table: Table,
    block: Block,
    empty_rows: Vec<usize>,
    roles: Vec<(String, Role)>,
    metric: Metric,
    notes: Vec<String>,
}

impl Preparation {
    /// Decides how to prepare a table, and prepares it.
    pub fn fit(table: Table, options: &PrepareOptions, runner: &mut Runner) -> Result<(Self, Prepared)> {
        let (mut preparation, draft) = runner.install(|| fit::fit(table, options))?;
        let mut prepared = Prepared::new(draft, preparation.graph)?;
        let components = options.components.unwrap_or(counts::COMPONENTS).min(prepared.matrix.rows());
        if preparation.counts.is_some() && components < prepared.matrix.columns() {
            let pca = Pca::fit(&prepared.matrix, components, runner)?;
            let scores = pca.project(&prepared.matrix, runner)?;
            prepared.genes = Some(std::mem::replace(&mut prepared.matrix, scores));
            prepared
                .notes
                .push(format!("components: the first {components} principal components (--components)"));
            preparation.pca = Some(pca);
        }
        Ok((preparation, prepared))
    }

    /// Takes this many columns of numbers as they are: by name, if `names` has one for each.
    pub(crate) fn plain(count: usize, names: &[String]) -> Self {
        let features =
            names.iter().filter(|_| names.len() == count).map(|name| Feature::number(name)).collect();
        Self::reading(Inputs { block: None, count, features })
    }

    fn reading(inputs: Inputs) -> Self {
        Self {
            inputs,
            codes: Codes::default(),
            compensate: None,
            graph: None,
            fill: Fill::Error,
            counts: None,
            scaling: Scaling::NONE,
            double: None,
            donors: Donors::default(),
            pca: None,
        }
    }

    /// Prepares new rows as the fitted ones were. All other columns are annotations.
    pub fn apply(&self, table: Table, runner: &mut Runner) -> Result<Prepared> {
        let mut prepared = Prepared::new(runner.install(|| self.repeat(table))?, self.graph)?;
        if let Some(pca) = &self.pca {
            prepared.matrix = pca.project(&prepared.matrix, runner)?;
        }
        Ok(prepared)
    }

    /// The names of the columns that are read; empty where they have none.
    pub fn features(&self) -> Vec<String> {
        self.inputs.names()
    }

    /// The block that was fitted, such as `X_pca`, if the features were not ordinary columns.
    pub fn block(&self) -> Option<&str> {
        self.inputs.block.as_deref()
    }

    fn repeat(&self, mut table: Table) -> Result<Draft> {
        ensure!(table.rows > 0, "the input has no rows; give a row for each thing to place");
        let mut notes = Vec::new();
        if table.origin == Origin::SingleCell && self.counts.is_none() && self.block().is_some() {
            notes.push("caution: the places are right only if these components came from the same PCA as the fitted ones".into());
        }
        if let Some(compensate) = self.compensate {
            cytometry::correct(&mut table, &self.inputs.names(), compensate, &mut notes)?;
        }
        let mut block = self.inputs.gather(&mut table, &self.codes, self.counts.is_some(), &mut notes)?;
        ensure!(
            block.sparsity.is_none() || self.scaling.keeps_zeros(),
            "the model moves each column's zero, so it cannot take a sparse matrix; give dense rows"
        );
        self.refuse_negatives(&table, &block)?;
        let gaps = gaps::screen(&table, &mut block, self.fill, &mut notes)?;
        if let Some(counts) = &self.counts {
            counts.check(&block)?;
            block = counts.apply(block);
        }
        table.check_cancelled()?;
        let measured = self.measured(&block);
        self.scaling.apply(&mut block, &measured);
        self.complete(&mut block, &gaps, &table)?;
        Ok(Draft {
            table,
            block,
            empty_rows: gaps.empty_rows,
            roles: Vec::new(),
            metric: Metric::default(),
            notes,
        })
    }

    fn measured(&self, block: &Block) -> Vec<bool> {
        if self.inputs.has_categories() { self.inputs.measured() } else { vec![true; block.columns] }
    }

    fn refuse_negatives(&self, table: &Table, block: &Block) -> Result<()> {
        if self.counts.as_ref().is_some_and(Counts::takes_logarithms) {
            gaps::refuse_negatives(
                table,
                block,
                "the recipe for counts",
                "give raw counts, or fit with --recipe table",
            )?;
        } else if self.scaling.scale == Scale::Log {
            gaps::refuse_negatives(table, block, "the log scale", "fit with --scale arcsinh")?;
        }
        Ok(())
    }

    /// Fills the gaps and settles the precision, which must not depend on a row's company.
    fn complete(&self, block: &mut Block, gaps: &gaps::Gaps, table: &Table) -> Result<()> {
        table.check_cancelled()?;
        if gaps.incomplete_rows > 0 {
            self.donors.fill(block, self.fill, &self.inputs.questions(), table)?;
        }
        block.values = match (std::mem::take(&mut block.values), self.double) {
            (Floats::F64(values), Some(false)) => {
                values.into_iter().map(|value| value as f32).collect::<Vec<_>>().into()
            }
            (Floats::F32(values), Some(true)) => values.into_iter().map(f64::from).collect::<Vec<_>>().into(),
            (values, _) => values,
        };
        Ok(())
    }

    /// The columns of the result, or `None` if the parts, as read from a file, do not fit each other.
    pub(crate) fn width(&self) -> Option<usize> {
        let Inputs { count, features, .. } = &self.inputs;
        if !(1..=1 << 32).contains(count) || !(features.is_empty() || features.len() == *count) {
            return None;
        }
        let gathered = self.inputs.width();
        let scaled = self.counts.as_ref().map_or(Some(gathered), |counts| counts.width(gathered))?;
        let lends = matches!(self.fill, Fill::Neighbors | Fill::Mean);
        let sound = self.scaling.fits(scaled)
            && self.donors.values.len().is_multiple_of(scaled)
            && (self.counts.is_none() || !(lends || self.inputs.has_categories()))
            && self.pca.as_ref().is_none_or(|pca| pca.mean.len() == scaled);
        sound.then(|| self.pca.as_ref().map_or(scaled, |pca| pca.deviations.len()))
    }
}
