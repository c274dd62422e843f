//! The columns that a preparation reads, and finding them in any table.

use std::collections::{HashMap, VecDeque};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::cells::{self, Codes};
use super::names::listed;
use super::roles::{self, Role};
use crate::error::{Result, bail, ensure};
use crate::read::counted;
use crate::table::{Block, Cells, Column, Floats, Sparsity, Table};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Feature {
    pub name: String,
    /// A category's levels, in lower case and sorted; each becomes a column of 0 and 1. Empty for a number.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub levels: Vec<String>,
    /// The number that stands for a missing value in this column.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<f64>,
}

impl Feature {
    pub fn number(name: &str) -> Self {
        Self { name: name.into(), levels: Vec::new(), code: None }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Inputs {
    /// The block that was fitted, if the features were not ordinary columns.
    pub block: Option<String>,
    pub count: usize,
    /// Empty where the columns have no names.
    pub features: Vec<Feature>,
}

impl Inputs {
    pub fn names(&self) -> Vec<String> {
        self.features.iter().map(|feature| feature.name.clone()).collect()
    }

    pub fn has_categories(&self) -> bool {
        self.features.iter().any(|feature| !feature.levels.is_empty())
    }

    fn levels(&self, at: usize) -> usize {
        self.features.get(at).map_or(0, |feature| feature.levels.len())
    }

    /// The number of gathered columns.
    pub fn width(&self) -> usize {
        self.count + self.features.iter().map(|feature| feature.levels.len().saturating_sub(1)).sum::<usize>()
    }

    /// For each gathered column, the feature that it comes from.
    pub fn questions(&self) -> Vec<usize> {
        (0..self.count).flat_map(|at| std::iter::repeat_n(at, self.levels(at).max(1))).collect()
    }

    /// For each gathered column, whether it holds a number and not a level.
    pub fn measured(&self) -> Vec<bool> {
        self.questions().into_iter().map(|at| self.levels(at) == 0).collect()
    }

    /// Takes the features out of the table: by name where both sides have names, and else by position. With
    /// `genes`, those that the table lacks are zero.
    pub fn gather(
        &self,
        table: &mut Table,
        codes: &Codes,
        genes: bool,
        notes: &mut Vec<String>,
    ) -> Result<Block> {
        table.check_cancelled()?;
        // A part of a table in which every vector is missing does not show that the column holds vectors.
        let named =
            self.block.as_ref().and_then(|name| table.position(name)).filter(|_| table.block.is_none());
        if let Some(at) = named.filter(|&at| table.columns[at].is_void()) {
            let mut values = Floats::default();
            values.pad(table.rows.saturating_mul(self.count))?;
            table.block = Some(Block::dense(table.columns.remove(at).name, values, table.rows, self.count));
        }
        let found = self.locate(table.columns.iter().map(|column| &*column.name));
        let by_name = !found.is_empty() && found.iter().all(Option::is_some);
        let in_block = self.block.is_some() || !(by_name || self.has_categories());
        if let Some(mut block) = table.block.take().filter(|_| in_block) {
            let code_numbers = codes.numbers();
            if !code_numbers.is_empty() {
                cells::blank(&mut block.values, &code_numbers);
            }
            let block = self.align(block, genes, notes)?;
            if block.sparsity.is_some() || self.features.iter().all(|feature| feature.code.is_none()) {
                return Ok(block);
            }
            let coded = block.values.iter().zip(self.features.iter().cycle());
            let values: Vec<f64> =
                coded.map(|(value, f)| if f.code == Some(value) { f64::NAN } else { value }).collect();
            return Ok(Block { values: values.into(), ..block });
        }
        if genes && !by_name && !found.is_empty() {
            let measured =
                |column: &mut Column| column.numbers().is_some() && !column.names_rows && !column.annotation;
            let columns = table.columns.extract_if(.., measured).collect();
            return self.align(Block::from_columns("X", columns), genes, notes);
        }
        let positions = if by_name {
            found.into_iter().flatten().collect()
        } else {
            self.by_position(table, &found, codes)?
        };
        let mut rest: Vec<Option<Column>> =
            std::mem::take(&mut table.columns).into_iter().map(Some).collect();
        let taken: Vec<Column> = positions.into_iter().filter_map(|at| rest[at].take()).collect();
        table.columns = rest.into_iter().flatten().collect();
        notes.extend(self.unreadable(table, &taken, codes));
        let encode = |(at, column): (usize, Column)| match self.features.get(at) {
            Some(feature) => feature.encode(column, codes),
            None => Feature::number(&column.name).encode(column, codes),
        };
        Ok(Block::from_columns("X", taken.into_par_iter().enumerate().flat_map_iter(encode).collect()))
    }

    /// Each feature's place among some names. Repeats pair off in order, and letter case matters only
    /// where it tells two names apart.
    fn locate<'a>(&self, names: impl Iterator<Item = &'a str>) -> Vec<Option<usize>> {
        let mut places = HashMap::<String, VecDeque<(usize, &str)>>::new();
        names
            .enumerate()
            .for_each(|(at, name)| places.entry(name.to_lowercase()).or_default().push_back((at, name)));
        let place = |feature: &Feature| {
            let alike = places.get_mut(&feature.name.to_lowercase())?;
            alike
                .remove(alike.iter().position(|&(_, name)| name == feature.name).unwrap_or(0))
                .map(|(at, _)| at)
        };
        self.features.iter().map(place).collect()
    }

    fn absent<T>(&self, found: &[Option<usize>]) -> Result<T> {
        let absent: Vec<&str> = self
            .features
            .iter()
            .zip(found)
            .filter(|pair| pair.1.is_none())
            .map(|pair| &*pair.0.name)
            .collect();
        bail!(
            "the input lacks {} of the model's {} features: {}; give the columns that the model was fitted on",
            absent.len(),
            self.count,
            listed(&absent, 8)
        )
    }

    fn by_position(&self, table: &Table, found: &[Option<usize>], codes: &Codes) -> Result<Vec<usize>> {
        let made_up =
            |name: &str| name.strip_prefix("column").is_some_and(|number| number.parse::<usize>().is_ok());
        let nameless =
            self.features.iter().all(|f| made_up(&f.name)) || table.columns.iter().all(|c| c.unnamed);
        if !nameless || self.has_categories() {
            return self.absent(found);
        }
        let mut numeric: Vec<usize> = (0..table.columns.len()).collect();
        numeric.retain(|&at| {
            table.columns[at].numbers().is_some()
                && !table.columns[at].names_rows
                && !table.columns[at].annotation
        });
        if numeric.len() > self.count {
            let findings = roles::find(table, codes, false)?;
            numeric.retain(|&at| matches!(findings[at].role, Role::Feature | Role::Constant | Role::Empty));
        }
        self.check_count(numeric.len())?;
        Ok(numeric)
    }

    fn check_count(&self, found: usize) -> Result<()> {
        ensure!(
            found == self.count,
            "the input has {} of numbers and the model was fitted on {}; give the same columns in the same order",
            counted(found, "column"),
            self.count
        );
        Ok(())
    }

    fn align(&self, block: Block, genes: bool, notes: &mut Vec<String>) -> Result<Block> {
        if self.features.is_empty() || block.column_names.is_empty() {
            return self.check_count(block.columns).map(|()| block);
        }
        let found = self.locate(block.column_names.iter().map(String::as_str));
        let absent = found.iter().filter(|place| place.is_none()).count();
        if absent > if genes { self.count / 2 } else { 0 } {
            return self.absent(&found);
        }
        if absent > 0 {
            notes.push(format!(
                "genes: {absent} of the model's {} are not in the input and count as zero",
                self.count
            ));
        }
        if block.columns == self.count && found.iter().enumerate().all(|(at, place)| *place == Some(at)) {
            return Ok(block);
        }
        Ok(Block { column_names: self.names(), ..reordered(&block, &found) })
    }

    /// Reports text in a column of numbers, and levels that were not fitted.
    fn unreadable(&self, table: &Table, taken: &[Column], codes: &Codes) -> Option<String> {
        let mut cells = taken.iter().enumerate().flat_map(|(at, column)| {
            let rows: Vec<usize> =
                match (self.features.get(at).filter(|f| !f.levels.is_empty()), &column.cells) {
                    (None, Cells::Numbers(_)) => Vec::new(),
                    (None, Cells::Text(texts) | Cells::Dates(texts)) => cells::strays(texts, codes).collect(),
                    (Some(Feature { levels, .. }), _) => {
                        let texts = column.spelled();
                        let unknown = |&row: &usize| {
                            codes.level(&texts, row).is_some_and(|l| levels.binary_search(&l).is_err())
                        };
                        (0..texts.len()).filter(unknown).collect()
                    }
                };
            rows.into_iter().map(move |row| (column, row))
        });
        let (column, row) = cells.next()?;
        Some(format!(
            "unknown values: {}, such as `{}` in {} at {}; text among numbers counts as missing, and a new level as none of the known",
            cells.count() + 1,
            column.spelled().get(row),
            column.name,
            table.place(row)
        ))
    }
}

impl Feature {
    fn encode(&self, column: Column, codes: &Codes) -> Vec<Column> {
        if self.levels.is_empty() {
            let codes: Vec<f64> = codes.numbers().into_iter().chain(self.code).collect();
            if codes.is_empty() && column.numbers().is_some() {
                return vec![column];
            }
            return vec![Column::from_numbers(&self.name, cells::numbers(&column, &codes).into_owned())];
        }
        let texts = column.spelled();
        let answers: Vec<_> =
            (0..texts.len()).map(|row| Some(self.levels.binary_search(&codes.level(&texts, row)?))).collect();
        let indicator = |(at, level)| {
            let values =
                answers.iter().map(|answer| answer.map_or(f32::NAN, |answer| f32::from(answer == Ok(at))));
            Column::from_numbers(format!("{}={level}", self.name), values.collect::<Vec<_>>())
        };
        self.levels.iter().enumerate().map(indicator).collect()
    }
}

/// A row's stored values, with their columns.
pub(super) fn entries(block: &Block, row: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
    let (span, indices) = match &block.sparsity {
        None => (row * block.columns..(row + 1) * block.columns, None),
        Some(Sparsity { offsets, indices }) => {
            (offsets[row] as usize..offsets[row + 1] as usize, Some(indices))
        }
    };
    let start = span.start;
    span.map(move |at| (indices.map_or(at - start, |indices| indices[at] as usize), block.values.get(at)))
}

/// A sparse block whose rows `fill` appends, in rising columns.
pub(super) fn sparse_block<T: Copy + Send>(
    rows: usize,
    columns: usize,
    fill: impl Fn(usize, &mut Vec<(u32, T)>) + Sync,
) -> Block
where
    Vec<T>: Into<Floats>,
{
    const ROWS_A_TASK: usize = 256;
    let task = |task: usize| {
        let mut entries = Vec::new();
        let ends = (task * ROWS_A_TASK..rows)
            .take(ROWS_A_TASK)
            .map(|row| (fill(row, &mut entries), entries.len()).1);
        (ends.collect::<Vec<usize>>(), entries)
    };
    let parts: Vec<_> = (0..rows.div_ceil(ROWS_A_TASK)).into_par_iter().map(task).collect();
    let stored = parts.iter().map(|part| part.1.len()).sum();
    let (mut offsets, mut entries) = (vec![0], (Vec::with_capacity(stored), Vec::<T>::with_capacity(stored)));
    for (ends, part) in parts {
        offsets.extend(ends.iter().map(|end| (entries.0.len() + end) as u64));
        entries.extend(part);
    }
    Block {
        sparsity: Some(Sparsity { offsets, indices: entries.0 }),
        ..Block::dense("X", entries.1, rows, columns)
    }
}

/// The given columns of a block, and zeros for `None`.
fn reordered(block: &Block, from: &[Option<usize>]) -> Block {
    if block.sparsity.is_none() {
        let row = |row: usize| {
            from.iter().map(move |at| at.map_or(0.0, |at| block.values.get(row * block.columns + at)))
        };
        let values = (0..block.rows).flat_map(row);
        let values: Floats = match block.values {
            Floats::F32(_) => values.map(|value| value as f32).collect::<Vec<_>>().into(),
            Floats::F64(_) => values.collect::<Vec<_>>().into(),
        };
        return Block { vectors: block.vectors, ..Block::dense(&block.name, values, block.rows, from.len()) };
    }
    let mut to = vec![None; block.columns];
    from.iter()
        .zip(0u32..)
        .filter_map(|(old, new)| Some(((*old)?, new)))
        .for_each(|(old, new)| to[old] = Some(new));
    sparse_block(block.rows, from.len(), |row, into| {
        let start = into.len();
        into.extend(entries(block, row).filter_map(|(at, value)| Some((to[at]?, value))));
        into[start..].sort_unstable_by_key(|entry| entry.0);
    })
}
