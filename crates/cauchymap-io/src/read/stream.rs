//! An input that need not fit in memory, as batches of the table that [`read`] would give.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use super::shard::{Batches, Shard};
use super::{
    ReadOptions, Walk, annotations, check_request, copy_wanted_columns_of_own_block, folder, join, read,
};
use crate::error::Result;
use crate::table::{Column, Source, Table};

/// An input whose rows have been counted and whose columns have been typed. Iterating reads it again, a
/// batch at a time, and each batch is those rows of the table that [`read`] gives. Clone it to read it twice.
///
/// Delimited text, Parquet, Arrow and .npy files are cut into batches; a file of another format is one batch.
/// An input that is transposed, or holds distances, is read whole.
#[derive(Clone)]
pub struct Stream {
    outline: Table,
    contents: Contents,
}

#[derive(Clone)]
enum Contents {
    Held(Box<Table>),
    Shards(Arc<Shards>),
}

struct Shards {
    files: Vec<Shard>,
    /// The first row of each file, joined as the whole files would be. It has the name and the type of every
    /// column, and each file's value of those that it does not store, such as `file` and its partitions.
    first_rows: Table,
    /// The columns of `--annotations`, with a value for every row.
    annotations: Vec<Column>,
    options: ReadOptions,
}

impl Stream {
    /// The bytes of values in a batch, unless another size is asked for.
    pub const BATCH_BYTES: usize = 8_000_000;

    /// Opens files or folders as [`read`] does. A text file is read through, as a column's type depends on
    /// all of its values, and a pipe is copied to a temporary file.
    pub fn open(paths: &[impl AsRef<Path>], options: &ReadOptions, batch_bytes: usize) -> Result<Self> {
        let paths: Vec<&Path> = paths.iter().map(AsRef::as_ref).collect();
        check_request(&paths, options)?;
        let bytes: Option<u64> = paths.iter().map(|path| folder::bytes_in(path)).sum();
        // A compressed file's values may be several times its size.
        if options.transpose
            || options.distances
            || bytes.is_some_and(|bytes| bytes <= batch_bytes as u64 / 4)
        {
            let table = read(&paths, options)?;
            let outline = Table { rows: table.rows, sources: table.sources.clone(), ..outline_of(&table) };
            return Ok(Self { outline, contents: Contents::Held(table.into()) });
        }
        let files = Mutex::new(Vec::new());
        let first_row = |path: &Path, joined: bool| {
            let (shard, mut batch) = Shard::open(path, joined, batch_bytes.max(1), options)?;
            files.lock().unwrap_or_else(PoisonError::into_inner).push(shard);
            batch.columns.iter_mut().for_each(|column| column.has_values = !column.is_void());
            Ok(batch.take(&[0]))
        };
        let first_rows = Walk { options, file: &first_row, in_parallel: false }.all(&paths, true)?;
        let files = files.into_inner().unwrap_or_else(PoisonError::into_inner);

        let mut outline = outline_of(&first_rows);
        for (shard, source) in files.iter().zip(&first_rows.sources) {
            let rows = outline.rows..outline.rows + shard.rows;
            outline.rows = rows.end;
            outline.sources.push(Source { path: source.path.clone(), rows, ..Source::default() });
        }
        let mut shards =
            Arc::new(Shards { files, first_rows, annotations: Vec::new(), options: options.clone() });
        if let Some(path) = &options.annotations {
            let annotations =
                annotations::for_batches(shards.clone().batches(), &mut outline, path, options)?;
            Arc::get_mut(&mut shards).expect("the batches have been dropped").annotations = annotations;
        }
        Ok(Self { outline, contents: Contents::Shards(shards) })
    }

    /// The whole input as a table without its values: its rows, origin, sources, files and notes.
    pub fn outline(&self) -> &Table {
        &self.outline
    }

    /// Some rows, in rising order, as one table.
    pub fn take(&self, rows: &[u64]) -> Result<Table> {
        let mut rows = rows.iter().map(|&row| row as usize).peekable();
        if let Contents::Held(table) = &self.contents {
            return Ok(table.take(&Vec::from_iter(rows)));
        }
        let (mut parts, mut above) = (Vec::new(), 0);
        for batch in self.clone() {
            let batch = batch?;
            let own =
                std::iter::from_fn(|| rows.next_if(|&row| row < above + batch.rows).map(|row| row - above));
            parts.extend(Some(batch.take(&Vec::from_iter(own))).filter(|part| part.rows > 0));
            above += batch.rows;
        }
        let Table { other_blocks, files, notes, .. } = self.outline.clone();
        Ok(Table { other_blocks, files, notes, ..Table::stacked(parts)? })
    }
}

fn outline_of(table: &Table) -> Table {
    Table {
        other_blocks: table.other_blocks.clone(),
        origin: table.origin.clone(),
        files: table.files.clone(),
        notes: table.notes.clone(),
        ..Table::default()
    }
}

impl IntoIterator for Stream {
    type Item = Result<Table>;
    type IntoIter = Batches;

    fn into_iter(self) -> Batches {
        match self.contents {
            Contents::Held(table) => Box::new([Ok(*table)].into_iter()),
            Contents::Shards(shards) => shards.batches(),
        }
    }
}

impl Shards {
    fn batches(self: Arc<Self>) -> Batches {
        let (shards, mut above) = (self.clone(), 0);
        let of_file = move |file: usize| {
            shards.files[file].clone().batches(shards.options.clone()).map(move |batch| (file, batch))
        };
        Box::new((0..self.files.len()).flat_map(of_file).map(move |(file, batch)| {
            let batch = self.as_part_of_whole(batch?, file, above)?;
            above += batch.rows;
            Ok(batch)
        }))
    }

    /// Gives a batch of one file the columns, types and annotations of the whole input.
    fn as_part_of_whole(&self, mut batch: Table, file: usize, above: usize) -> Result<Table> {
        let (whole, rows) = (&self.first_rows, batch.rows);
        let keys = |table: &Table| join::keys(table.columns.iter().map(|column| &column.name));
        let mut own: HashMap<_, _> = keys(&batch).into_iter().zip(batch.columns.drain(..)).collect();
        batch.columns.extend(keys(whole).iter().zip(&whole.columns).map(|(key, model)| {
            own.remove(key).map_or_else(|| model.rows(&vec![file; rows]), |column| column.like(model))
        }));
        if let Some((block, model)) = batch.block.take().zip(whole.block.as_ref()) {
            let is_alike = (&block.column_names, block.sparsity.is_some())
                == (&model.column_names, model.sparsity.is_some());
            let paths = [0, file].map(|at| whole.sources[at].path.clone());
            let aligned = |block| join::join_blocks(vec![model.take(&[]), block], &paths, &mut Vec::new());
            batch.block = Some(if is_alike { block } else { aligned(block)? });
        }
        if !self.annotations.is_empty() {
            let rows = Vec::from_iter(above..above + rows);
            batch.columns.extend(self.annotations.iter().map(|column| column.rows(&rows)));
            batch.make_names_distinct();
        }
        copy_wanted_columns_of_own_block(&mut batch, &self.options);
        Ok(Table { notes: Vec::new(), ..batch })
    }
}
