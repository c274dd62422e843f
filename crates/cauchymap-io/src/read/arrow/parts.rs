//! Arrow's record batches gathered into columns and vectors: all of them, or a part at a time.

use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_schema::{ArrowError, Schema};

use super::columns;
use crate::error::Result;
use crate::read::guard::{damaged, guarded};
use crate::read::shard::LEAST_ROW_BYTES;
use crate::read::vectors::{self, Vectors};
use crate::read::{ReadOptions, listed};
use crate::table::{Block, Column, Table, room_for};

type Records = Box<dyn Iterator<Item = std::result::Result<RecordBatch, ArrowError>> + Send>;

/// What becomes of a column of the file.
enum Target {
    /// Holds the column with no rows.
    Column(Column),
    Block(Vectors),
    LeftOut,
}

/// Some rows, whose texts are still to be typed.
pub(super) struct Part {
    pub rows: usize,
    pub columns: Vec<Column>,
    block: Option<Block>,
}

pub(super) struct Parts {
    records: Records,
    format: &'static str,
    /// What is left of the last record batch, and the bytes in each of its rows.
    waiting: Option<(RecordBatch, usize)>,
    targets: Vec<Target>,
    index: Vec<String>,
    other_blocks: Vec<String>,
    rows: usize,
    pub claimed_rows: Option<usize>,
    pub left_out: Vec<String>,
    pub notes: Vec<String>,
}

impl Parts {
    pub fn new(records: Records, schema: &Schema, format: &'static str) -> Self {
        let (waiting, targets, other_blocks, rows, claimed_rows, left_out, notes) = Default::default();
        let index = pandas_index(schema);
        Self { records, format, waiting, targets, index, other_blocks, rows, claimed_rows, left_out, notes }
    }

    /// The next rows, up to about `bytes` of them if that is given.
    pub fn next(&mut self, bytes: Option<usize>, options: &ReadOptions) -> Result<Option<Part>> {
        guarded(self.format, || self.gather(bytes, options))
    }

    fn gather(&mut self, bytes: Option<usize>, options: &ReadOptions) -> Result<Option<Part>> {
        let expected_rows = self.claimed_rows.filter(|_| bytes.is_none()).unwrap_or(0);
        let part_bytes = bytes.unwrap_or(usize::MAX);
        let (above, mut room, mut gathered) = (self.rows, part_bytes, None::<Vec<Column>>);
        // Vectors that are all missing so far have no length to be given.
        let is_open = |target: &Target| matches!(target, Target::Block(vectors) if !vectors.has_length());
        while room > 0 || self.targets.iter().any(is_open) {
            options.check_cancelled()?;
            let Some((records, row_bytes)) = self.next_records(expected_rows, options)? else { break };
            let (all, wanted) = (records.num_rows(), if room > 0 { room } else { part_bytes });
            let rows = all.min(wanted.div_ceil(row_bytes));
            self.waiting = (rows < all).then(|| (records.slice(rows, all - rows), row_bytes));
            (self.rows, room) = (self.rows + rows, room.saturating_sub(rows * row_bytes));
            let mut gathered = match &mut gathered {
                Some(gathered) => gathered,
                None => gathered.insert(self.empty_columns(expected_rows)?),
            }
            .iter_mut();
            for (target, (name, array)) in
                self.targets.iter_mut().zip(columns::flattened(&records.slice(0, rows)))
            {
                match target {
                    Target::Column(_) => {
                        let above_and_below = gathered.next().zip(columns::column(&name, &array));
                        above_and_below.map_or(Ok(()), |(column, below)| column.append(below))?
                    }
                    Target::Block(vectors) => columns::append_vectors(&array, vectors)?,
                    Target::LeftOut => {}
                }
            }
        }
        let block = self.targets.iter_mut().find_map(|target| match target {
            Target::Block(vectors) => Some(vectors.take_block()),
            _ => None,
        });
        Ok(gathered.map(|columns| Part { rows: self.rows - above, columns, block }))
    }

    fn next_records(
        &mut self,
        expected_rows: usize,
        options: &ReadOptions,
    ) -> Result<Option<(RecordBatch, usize)>> {
        if self.waiting.is_some() {
            return Ok(self.waiting.take());
        }
        let filled = self.records.find(|records| !matches!(records, Ok(records) if records.num_rows() == 0));
        let Some(records) = filled.transpose().map_err(damaged(self.format))? else {
            return match self.claimed_rows.filter(|&claimed| claimed != self.rows) {
                Some(claimed) => {
                    Err(damaged(self.format)(format!("it claims {claimed} rows and has {}", self.rows)))
                }
                None => Ok(None),
            };
        };
        // A column of nulls stores nothing, so it can claim any length.
        room_for::<f64>(records.num_rows())?;
        if self.targets.is_empty() {
            self.choose_targets(&columns::flattened(&records), expected_rows, options)?;
        }
        let size =
            |array: &ArrayRef| array.to_data().get_slice_memory_size().unwrap_or(0).max(4 * array.len());
        let row_bytes = records.columns().iter().map(size).sum::<usize>() / records.num_rows();
        Ok(Some((records, row_bytes.max(LEAST_ROW_BYTES))))
    }

    fn choose_targets(
        &mut self,
        arrays: &[(String, ArrayRef)],
        rows: usize,
        options: &ReadOptions,
    ) -> Result<()> {
        let candidates = arrays
            .iter()
            .enumerate()
            .filter_map(|(at, (name, array))| Some((at, columns::candidate(name, array)?)));
        let (places, candidates): (Vec<_>, Vec<_>) = candidates.unzip();
        let (chosen, others) = vectors::choose(&candidates, options)?.unzip();
        self.other_blocks = others.unwrap_or_default();
        for (at, (name, array)) in arrays.iter().enumerate() {
            self.targets.push(match columns::column(name, &array.slice(0, 0)) {
                _ if chosen.is_some_and(|chosen| places[chosen] == at) => {
                    Target::Block(Vectors::new(name, rows))
                }
                Some(column) if columns::is_worth_carrying(array) => Target::Column(column),
                _ => Target::LeftOut,
            });
            if matches!(self.targets[at], Target::LeftOut) && !self.other_blocks.contains(name) {
                self.left_out.push(name.clone());
            }
        }
        Ok(())
    }

    fn empty_columns(&self, rows: usize) -> Result<Vec<Column>> {
        let empty = |target: &Target| match target {
            Target::Column(column) => Some(column.clone().with_room(rows)),
            _ => None,
        };
        self.targets.iter().filter_map(empty).collect()
    }

    /// A part as a table. `typed` is given each column with its place.
    pub fn table(&self, part: Part, typed: impl Fn(usize, Column) -> Result<Column>) -> Result<Table> {
        let named = |(at, column): (usize, Column)| {
            let column = typed(at, column)?;
            Ok(match column.name.starts_with("__index_level_") {
                true => Column { name: "index".into(), names_rows: true, ..column },
                false => Column { names_rows: self.index.contains(&column.name), ..column },
            })
        };
        let columns = part.columns.into_iter().enumerate().map(named).collect::<Result<_>>()?;
        let left_out = (!self.left_out.is_empty())
            .then(|| format!("left out {}: raw bytes, long lists or nested values", listed(&self.left_out)));
        Ok(Table {
            other_blocks: self.other_blocks.clone(),
            notes: left_out.into_iter().chain(self.notes.iter().cloned()).collect(),
            ..Table::new(columns, part.block)?
        })
    }
}

/// The columns that pandas stored its index in.
fn pandas_index(schema: &Schema) -> Vec<String> {
    let facts =
        schema.metadata().get("pandas").and_then(|json| serde_json::from_str::<serde_json::Value>(json).ok());
    let names = facts.as_ref().and_then(|facts| facts["index_columns"].as_array()).into_iter().flatten();
    names.filter_map(|name| name.as_str()).map(String::from).collect()
}
