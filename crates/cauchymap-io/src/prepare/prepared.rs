//! A table that is ready to be mapped.

use std::collections::HashMap;

use cauchymap::{Matrix, Metric};

use super::Draft;
use super::cells::is_whole;
use super::options::Graph;
use super::roles::Role;
use crate::error::Result;
use crate::table::{Column, Table};

/// The matrix to map, and what is left of the table.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Prepared {
    /// A row for each of the table's rows but the `empty_rows`.
    pub matrix: Matrix<'static>,
    /// The normalised genes, where the matrix holds their principal components. `None` for new rows.
    pub genes: Option<Matrix<'static>>,
    /// What the matrix holds, if not features.
    pub graph: Option<Graph>,
    /// The user's metric, or the one that suits the features.
    pub metric: Metric,
    /// The table less its features: identifiers, annotations, sources and the notes on reading.
    pub table: Table,
    /// The rows that have no value at all, rising.
    pub empty_rows: Vec<usize>,
    /// Each column's name and role. Empty for new rows.
    pub roles: Vec<(String, Role)>,
    /// How the table was prepared, a line for each decision, with the flag that overrides it.
    pub notes: Vec<String>,
}

/// The label as classes.
#[derive(Debug, Clone, PartialEq)]
pub struct Classes {
    /// The label column's name.
    pub column: String,
    /// The name of each class.
    pub names: Vec<String>,
    /// The class of each row of the matrix.
    pub of_row: Vec<Option<u32>>,
}

impl Prepared {
    pub(super) fn new(draft: Draft, graph: Option<Graph>) -> Result<Self> {
        let Draft { mut table, block, empty_rows, roles, metric, notes } = draft;
        // A separator at the end of each line leaves a column with neither name nor values.
        table.columns.retain(|column| !(column.unnamed && column.is_void()));
        Column::detach_all(&mut table.columns);
        Ok(Self { matrix: block.into_matrix()?, genes: None, graph, metric, table, empty_rows, roles, notes })
    }

    /// The label column, named or evident.
    pub fn label(&self) -> Option<&Column> {
        let (name, _) = self.roles.iter().find(|(_, role)| *role == Role::Label)?;
        self.table.columns.iter().find(|column| column.name == *name)
    }

    /// The label's classes, unless it is a measured quantity.
    pub fn classes(&self) -> Option<Classes> {
        let label = self.label()?;
        if label
            .numbers()
            .is_some_and(|values| values.iter().any(|value| !value.is_nan() && !is_whole(value)))
        {
            return None;
        }
        let texts = label.spelled();
        let (mut names, mut numbers) = (Vec::new(), HashMap::new());
        let class = |row| {
            let name = texts.value(row)?;
            Some(*numbers.entry(name).or_insert_with(|| (names.len() as u32, names.push(name.to_owned())).0))
        };
        let of_row = self.mapped_rows().map(class).collect();
        Some(Classes { column: label.name.clone(), names, of_row })
    }

    /// The table's row for each row of the matrix.
    pub fn mapped_rows(&self) -> impl Iterator<Item = usize> {
        (0..self.table.rows).filter(|row| self.empty_rows.binary_search(row).is_err())
    }

    /// From `width` results for each row of the matrix to as many for each row of the table, with `blank`
    /// in the empty rows.
    pub fn restore_rows<T: Copy>(&self, results: &[T], width: usize, blank: T) -> Vec<T> {
        let mut all = vec![blank; self.table.rows * width];
        for (row, results) in self.mapped_rows().zip(results.chunks(width)) {
            all[row * width..][..width].copy_from_slice(results);
        }
        all
    }
}
