//! From the flags and the files to a job for the engine.

use std::path::{Path, PathBuf};

use cauchymap::{Init, Matrix, Options, Runner};
use cauchymap_io::{Error, Prepared, ReadOptions, Result, Table};
use clap::Args;

use crate::account::Account;
use crate::flags::{Engine, Preparing, Reading, Running};
use crate::job::Job;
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
        options: Options,
        runner: &mut Runner,
        account: &mut Account,
    ) -> Result<Job> {
        let wishes = self.preparing.options(self.engine.metric());
        let mut job = Job::new(table, &wishes, options, runner, account)?;
        if let Some(path) = self.engine.start_file() {
            let start = read_start(path, &job.prepared, runner);
            job.options.init =
                Init::Supplied(start.map_err(|error| Error::Data(format!("--init: {error}")))?);
        }
        Ok(job)
    }
}

/// The coordinates in an earlier map, for the rows that are mapped.
fn read_start(path: &Path, prepared: &Prepared, runner: &Runner) -> Result<Matrix<'static>> {
    let (values, _) = runner.install(|| MapFile::read(path, &[]))?.coordinates(prepared)?;
    let (rows, count) = (prepared.matrix.rows(), values.len());
    Ok(Matrix::dense(values, rows, count / rows.max(1))?)
}
