//! Placing an input a batch at a time, straight into the tables.

use std::collections::HashSet;
use std::path::PathBuf;

use cauchymap::{Observer, Runner, Stage};
use cauchymap_io::{Column, Error, Placed, Result, SavedModel, Stream, Table, TableWriter};
use clap::Args;
use serde_json::json;

use crate::account::Account;
use crate::outputs::{coordinate_columns, results_for};
use crate::terminal::{Progress, unless_closed};

/// Past this novelty a row is counted as unlike the fitted rows.
const UNLIKE: f32 = 2.0;

#[derive(Args)]
pub struct Batching {
    /// The megabytes of input to hold at a time; the result does not depend on it
    #[arg(long, value_name = "MB", default_value_t = Stream::BATCH_BYTES as f64 / 1e6)]
    batch_mb: f64,
}

impl Batching {
    pub fn bytes(&self) -> Result<usize> {
        match (0.01..=1e4).contains(&self.batch_mb) {
            true => Ok((self.batch_mb * 1e6) as usize),
            false => Err(Error::Usage(format!(
                "--batch-mb is {}; give a number from 0.01 to 10000",
                self.batch_mb
            ))),
        }
    }
}

/// Hands each batch to `work` with the position of its first row, until that returns false. The runner has the
/// same threads and no observer, as the bar is for the whole pass.
pub fn for_each_batch(
    stream: Stream,
    (stage, mut progress): (Stage, Progress),
    runner: &Runner,
    mut work: impl FnMut(Table, u64, &mut Runner) -> Result<bool>,
) -> Result<()> {
    let (rows, runner) = (stream.outline().rows, &mut Runner::new(Some(runner.threads()))?);
    let (mut batches, mut above) = (stream.into_iter(), 0);
    loop {
        let _ = progress.progress(stage, above as f64 / rows as f64);
        let Some(batch) = runner.install(|| batches.next()).transpose()? else { return Ok(()) };
        let first = above as u64;
        above += batch.rows;
        if first == 0 && above < rows {
            return_freed_buffers();
        }
        if !work(batch, first, runner)? {
            return Ok(());
        }
    }
}

/// Left alone, glibc comes to keep each batch's buffers in its heaps, where the gaps between them grow to more
/// than is in use. With a fixed threshold they go back to the system, and memory stays level.
fn return_freed_buffers() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        use std::ffi::c_int;
        const M_MMAP_THRESHOLD: c_int = -3;
        // SAFETY: this is glibc's signature, and it accepts any values from any thread.
        unsafe extern "C" {
            safe fn mallopt(parameter: c_int, value: c_int) -> c_int;
        }
        mallopt(M_MMAP_THRESHOLD, 1 << 20);
    }
}

/// What goes into the tables besides the coordinates and the input's annotations.
#[derive(Clone, Copy, PartialEq)]
pub enum Extras {
    None,
    Novelty,
    NoveltyAndPrediction,
}

pub struct Placing<'a> {
    pub saved: &'a SavedModel,
    pub tables: &'a [PathBuf],
    pub extras: Extras,
}

/// A batch's places, which [`Placing::run`] shows to its caller.
pub struct Batch {
    /// The position of its first row in the input.
    pub first: u64,
    /// The coordinates, and then the extras.
    pub results: Vec<Column>,
    pub annotations: Vec<Column>,
}

/// What is told of all the batches together.
#[derive(Default)]
struct Totals {
    placed: usize,
    empty: usize,
    unlike: usize,
    /// The first note on each topic, and how many later batches had one that differs.
    notes: Vec<(String, usize)>,
}

impl Totals {
    fn add(&mut self, placed: &Placed) {
        self.placed += placed.prepared.matrix.rows();
        self.empty += placed.prepared.empty_rows.len();
        self.unlike += placed.novelty.iter().filter(|&&novelty| novelty > UNLIKE).count();
        let topic = |note: &str| note.split(':').next().map(String::from);
        let is_count =
            |note: &str| ["missing", "empty", "unknown values"].iter().any(|t| note.starts_with(t));
        for note in &placed.prepared.notes {
            match self
                .notes
                .iter_mut()
                .find(|(first, _)| first == note || is_count(note) && topic(first) == topic(note))
            {
                Some((_, later)) => *later += usize::from(is_count(note)),
                None => self.notes.push((note.clone(), 0)),
            }
        }
    }

    fn tell(self, account: &mut Account) {
        let Self { placed, empty, unlike, notes } = self;
        for (note, later) in notes {
            let batches = if later == 1 { "batch" } else { "batches" };
            account.tell(if later == 0 {
                note
            } else {
                format!("{note}; and more in {later} later {batches}")
            });
        }
        account.tell(format!(
            "novelty: {unlike} of {placed} rows are unlike the fitted ones (novelty above {UNLIKE})"
        ));
        account.record(json!({ "rows": placed + empty, "empty_rows": empty, "novel_rows": unlike }));
    }
}

impl Placing<'_> {
    /// Places every row. `before` sees each batch as it was read, and `after` gets its result with the places.
    /// With no `after`, nothing more is read once standard output, if it is the only table, has been closed.
    pub fn run<T>(
        &self,
        stream: Stream,
        mut before: impl FnMut(&Table) -> Result<T>,
        mut after: Option<&mut dyn FnMut(T, Batch) -> Result<()>>,
        runner: &Runner,
        account: &mut Account,
    ) -> Result<()> {
        let (outline, dims) = (stream.outline(), self.saved.model.parts().dims);
        let open = |path: &PathBuf| TableWriter::new(path, outline.rows, &outline.sources, &outline.files);
        let mut writers = self.tables.iter().map(open).collect::<Result<Vec<_>>>()?;
        let (mut totals, mut annotations) = (Totals::default(), HashSet::new());
        let place = |mut table: Table, first: u64, runner: &mut Runner| {
            let kept = before(&table)?;
            // Where features are told by position, the first batch settles which columns they are.
            table
                .columns
                .iter_mut()
                .for_each(|column| column.annotation |= annotations.contains(&column.name));
            let placed = self.saved.place(table, runner)?;
            totals.add(&placed);
            let Placed { prepared, coordinates, novelty, labels, .. } = placed;
            let columns = prepared.table.columns;
            annotations = columns.iter().map(|column| column.name.clone()).collect();

            let mut results = coordinate_columns(&coordinates, dims);
            results.extend((self.extras != Extras::None).then(|| Column::from_numbers("novelty", novelty)));
            let labels = labels.filter(|_| self.extras == Extras::NoveltyAndPrediction);
            results.extend(labels.map(|labels| self.predicted(labels)));
            for (writer, path) in writers.iter_mut().zip(self.tables) {
                runner.install(|| writer.append(results_for(path, &results, dims), &columns))?;
            }
            match &mut after {
                Some(after) => after(kept, Batch { first, results, annotations: columns }).map(|()| true),
                None => Ok(writers.is_empty() || !writers.iter().all(TableWriter::is_closed)),
            }
        };
        // Standard output may be the terminal that the bar is drawn on.
        let quiet = account.progress.quiet || self.tables.iter().any(|path| path.as_os_str() == "-");
        let progress = std::mem::replace(&mut account.progress, Progress { quiet });
        let pass = (Stage::Placement, account.progress);
        let outcome = account.during("placement", || for_each_batch(stream, pass, runner, place));
        account.progress = progress;
        outcome?;
        totals.tell(account);
        let finish = |writer: TableWriter| unless_closed(runner.install(|| writer.finish()));
        let notes =
            account.during("finishing", || writers.into_iter().map(finish).collect::<Result<Vec<_>>>())?;
        notes.concat().into_iter().for_each(|note| account.tell(format!("note: {note}")));
        Ok(())
    }

    fn predicted(&self, labels: Vec<Option<u32>>) -> Column {
        let SavedModel { classes, label, .. } = self.saved;
        let names = labels.into_iter().map(|class| class.map_or("", |class| &classes[class as usize]));
        Column::from_text(format!("predicted_{}", label.as_deref().unwrap_or("label")), names)
    }
}
