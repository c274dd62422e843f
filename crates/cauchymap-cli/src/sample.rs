//! `embed --sample`: fit some rows and place the rest.

use std::path::PathBuf;

use cauchymap::{Algorithm, Coverage, Options, Runner, Sample, Stage, Stray};
use cauchymap_io::{
    Error, Preparation, PrepareOptions, ReadOptions, Result, Role, SavedModel, Stream, Table, TableFormat,
};
use clap::Args;
use serde_json::json;

use crate::account::Account;
use crate::flags::Reading;
use crate::misuse;
use crate::transform::batches::{Batching, Extras, Placing, for_each_batch};

#[derive(Args)]
#[command(next_help_heading = "Inputs larger than memory")]
pub struct Sampling {
    /// Fit this many rows, and up to a tenth more that they cover badly; then place every row, a batch at a time
    #[arg(long, value_name = "N")]
    sample: Option<usize>,
    /// Add a column that says how unlike the fitted rows each row is
    #[arg(long, requires = "sample")]
    novelty: bool,
    #[command(flatten)]
    batching: Batching,
}

/// The input of which a sample was taken.
pub struct Rest {
    stream: Stream,
    extras: Extras,
}

impl Sampling {
    /// The rows to fit and, if they are a sample, the input that is still to be placed.
    pub fn read(
        &self,
        reading: &Reading,
        options: &ReadOptions,
        wishes: &PrepareOptions,
        engine: &Options,
        runner: &mut Runner,
        account: &mut Account,
    ) -> Result<(Table, Option<Rest>)> {
        let Some(size) = self.sample else {
            return Ok((account.during("reading", || reading.read(options, runner))?, None));
        };
        Sample::new(1, size, 0).map_err(misuse)?;
        if options.distances || wishes.graph.is_some() {
            return Err(Error::Usage(
                "--sample needs features, not distances or a graph; leave it out".into(),
            ));
        }
        if engine.algorithm == Algorithm::Pca {
            return Err(Error::Usage("--algorithm pca cannot place new rows; leave out --sample".into()));
        }
        let (inputs, bytes) = (&reading.inputs, self.batching.bytes()?);
        let stream = account.during("reading", || runner.install(|| Stream::open(inputs, options, bytes)))?;
        let extras = if self.novelty { Extras::Novelty } else { Extras::None };
        let total = stream.outline().rows;
        let sample = Sample::new(total as u64, size, engine.seed)?;
        let mut rows = sample.drawn(0..total as u64);
        let mut table = take(&stream, &rows, "sampling", runner, account)?;
        if size >= total {
            account.tell(format!("sample: all {total} rows"));
            return Ok((table, self.novelty.then_some(Rest { stream, extras })));
        }

        let (scouting, prepared) =
            Preparation::fit(Table { sampled: true, ..table.clone() }, wishes, runner)?;
        let coverage = Coverage::new(sample, &prepared.matrix, prepared.metric, engine.pca, runner)?;
        let mut roles = prepared.roles;
        drop((prepared.matrix, prepared.table));
        let mut strays = Vec::new();
        let judge = |batch: Table, first: u64, runner: &mut Runner| {
            let prepared = scouting.apply(batch, runner)?;
            let positions: Vec<u64> = prepared.mapped_rows().map(|row| first + row as u64).collect();
            strays.extend(coverage.strays(&prepared.matrix, &positions, runner)?);
            if strays.len() > size {
                strays = worst(sample, &strays);
            }
            Ok(true)
        };
        let pass = (Stage::Neighbors, account.progress);
        account.during("coverage", || for_each_batch(stream.clone(), pass, runner, judge))?;
        drop(coverage);

        rows.extend(worst(sample, &strays).iter().map(|stray| stray.row));
        rows.sort_unstable();
        let added = rows.len() - size;
        if added > 0 {
            drop(table);
            table = take(&stream, &rows, "gathering", runner, account)?;
        }
        // With the added rows, a counter no longer looks like one.
        roles.retain(|(_, role)| *role == Role::Counter);
        for column in &mut table.columns {
            column.names_rows |= roles.iter().any(|(name, _)| *name == column.name);
        }
        account.tell(format!(
            "sample: {size} of {total} rows, and {added} more that they cover badly (--sample)"
        ));
        account.record(json!({ "sampled_rows": size, "added_rows": added }));
        Ok((table, Some(Rest { stream, extras })))
    }
}

fn worst(sample: Sample, strays: &[Stray]) -> Vec<Stray> {
    sample.worst(strays).into_iter().map(|at| strays[at]).collect()
}

fn take(
    stream: &Stream,
    rows: &[u64],
    pass: &'static str,
    runner: &Runner,
    account: &mut Account,
) -> Result<Table> {
    account.during(pass, || runner.install(|| stream.take(rows)))
}

impl Rest {
    /// Refuses, before the fit, a table that could not hold every row.
    pub fn check(&self, tables: &[PathBuf]) -> Result<()> {
        let mut formats = tables.iter().filter_map(|path| TableFormat::of(path));
        formats.try_for_each(|format| format.check(self.stream.outline()))
    }

    /// Places every row of the input and writes the tables.
    pub fn write(
        self,
        saved: &SavedModel,
        tables: &[PathBuf],
        runner: &mut Runner,
        account: &mut Account,
    ) -> Result<()> {
        account.record(json!({ "rows": self.stream.outline().rows, "fitted_rows": saved.model.rows() }));
        if tables.is_empty() {
            return Ok(());
        }
        let placing = Placing { saved, tables, extras: self.extras };
        placing.run(self.stream, |_| Ok(()), None, runner, account)
    }
}
