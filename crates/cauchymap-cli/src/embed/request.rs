//! From the flags and the files to a job for the engine.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cauchymap::{Affinities, Init, Input, Matrix, Options, Runner};
use cauchymap_io::{Error, Graph, Preparation, Prepared, ReadOptions, Result, Table};
use clap::Args;

use crate::account::Account;
use crate::flags::{Engine, Preparing, Reading, Running};
use crate::map_file::MapFile;

/// What to map and how: the flags that every command which makes a map shares.
#[derive(Args)]
pub struct Request {
    #[command(flatten)]
    pub engine: Engine,
    #[command(flatten)]
    pub preparing: Preparing,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub running: Running,
}

/// A prepared table, and the options that suit it.
pub struct Job {
    pub preparation: Preparation,
    pub prepared: Prepared,
    affinities: Option<Arc<Affinities>>,
    pub options: Options,
}

impl Job {
    pub fn input(&self) -> Input<'_> {
        match (&self.affinities, self.prepared.graph) {
            (Some(affinities), _) => Input::Affinities(affinities),
            (None, Some(_)) => Input::Distances(&self.prepared.matrix),
            (None, None) => Input::Features(&self.prepared.matrix),
        }
    }
}

impl Request {
    /// The files that are read, which no output may replace.
    pub fn files(&self) -> Vec<PathBuf> {
        self.reading.files().chain(self.engine.start_file().map(PathBuf::from)).collect()
    }

    /// `wanted` are the columns that the command's own flags name, which may be genes.
    pub fn read_options(&self, wanted: impl IntoIterator<Item = String>) -> ReadOptions {
        let mut options = self.reading.options(&[&self.preparing.label]);
        options.wanted_columns.extend(wanted);
        ReadOptions { distances: self.engine.is_precomputed(), ..options }
    }

    pub fn read(
        &self,
        wanted: impl IntoIterator<Item = String>,
        runner: &Runner,
        account: &mut Account,
    ) -> Result<Table> {
        account.during("reading", || self.reading.read(&self.read_options(wanted), runner))
    }

    pub fn prepare(
        &self,
        table: Table,
        mut options: Options,
        runner: &mut Runner,
        account: &mut Account,
    ) -> Result<Job> {
        let wishes = self.preparing.options(self.engine.metric());
        let (preparation, prepared) =
            account.during("preparing", || Preparation::fit(table, &wishes, runner))?;
        account.of_input(&preparation, &prepared);
        options.metric = prepared.metric;
        if let Some(path) = self.engine.start_file() {
            let start = read_start(path, &prepared, runner);
            options.init = Init::Supplied(start.map_err(|error| Error::Data(format!("--init: {error}")))?);
        }
        let affinities = match prepared.graph {
            Some(Graph::Affinities) => {
                Some(Arc::new(runner.install(|| Affinities::from_weights(&prepared.matrix))?))
            }
            _ => None,
        };
        Ok(Job { preparation, prepared, affinities, options })
    }
}

/// The coordinates in an earlier map, for the rows that are mapped.
fn read_start(path: &Path, prepared: &Prepared, runner: &Runner) -> Result<Matrix<'static>> {
    let (values, _) = runner.install(|| MapFile::read(path, &[]))?.coordinates(prepared)?;
    let (rows, count) = (prepared.matrix.rows(), values.len());
    Ok(Matrix::dense(values, rows, count / rows.max(1))?)
}
