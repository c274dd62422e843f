//! `cauchymap score`.

use std::path::PathBuf;

use cauchymap::Options;
use cauchymap_io::{Error, Output, ReadOptions, Result, TableFormat, check_output, write_table};
use clap::Args;
use serde_json::json;

use crate::account::{Account, aligned};
use crate::flags::{Comparison, Preparing, Reading, Running};
use crate::job::Job;
use crate::map_file::MapFile;
use crate::terminal;
use crate::verdict::Critic;

/// Measure how far a map can be believed, whichever program drew it
#[derive(Args)]
#[command(allow_negative_numbers = true, override_usage = "cauchymap score [OPTIONS] <INPUT>... <MAP>")]
// As an argument of its own, the map could not be parted from the inputs by a flag.
#[command(mut_arg("inputs", |inputs| inputs.help("Files or folders; and last the map, a table or an array with a row for each of their rows")))]
pub struct Score {
    /// The map's columns, with commas between, or its array in an .h5ad or .npz file [default: the evident ones]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    coordinates: Vec<String>,
    /// The metric that the map was made with, as for `embed`
    #[arg(long, value_name = "M")]
    metric: Option<Comparison>,
    /// A .csv, .tsv, .parquet or .xlsx file for each row's island and trust
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    preparing: Preparing,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    running: Running,
}

impl Score {
    pub fn run(mut self) -> Result<()> {
        let Some(map) = self.reading.inputs.pop().filter(|_| !self.reading.inputs.is_empty()) else {
            return Err(Error::Usage("score needs two files; give the input and then its map".into()));
        };
        let Self { preparing, reading, running, .. } = &self;
        let mut inputs: Vec<PathBuf> = reading.files().chain([map.clone()]).collect();
        self.check_output(&inputs)?;
        let (mut account, mut runner) = Account::begin(running)?;
        let options = ReadOptions {
            distances: matches!(self.metric, Some(Comparison(None))),
            ..reading.options(&[&preparing.label])
        };
        let (table, map) = account.during("reading", || -> Result<_> {
            let map = runner.install(|| MapFile::read(&map, &self.coordinates));
            let map = map.map_err(|error| match error {
                Error::Data(problem) if problem.contains("no evident coordinates") => {
                    Error::Data(format!("{problem}, or name them with --coordinates"))
                }
                other => other,
            })?;
            Ok((reading.read(&options, &runner)?, map))
        })?;
        inputs.extend(table.files.iter().cloned());
        self.check_output(&inputs)?;
        let wishes = preparing.options(self.metric.and_then(|metric| metric.0));
        let job = Job::new(table, &wishes, Options::default(), &mut runner, &mut account)?;
        let prepared = &job.prepared;
        let (coordinates, note) = map.coordinates(prepared)?;
        let (dims, columns) = (coordinates.len() / prepared.matrix.rows().max(1), prepared.matrix.columns());
        if dims > columns.max(3) {
            return Err(Error::Data(format!(
                "the map has {dims} dimensions and the input only {columns}; give the input first and the map last"
            )));
        }
        account.tell(format!("map: {note} (--coordinates)"));

        let verdict = Critic::new(&job, None)?.verdict(&coordinates, true, &mut runner)?;
        if let Some(path) = &self.output {
            let (results, table) = (&verdict.columns(prepared), &prepared.table);
            let output =
                Output { results, annotations: &table.columns, sources: &table.sources, inputs: &inputs };
            let notes = account.during("writing", || runner.install(|| write_table(path, &output)))?;
            notes.into_iter().for_each(|note| account.tell(format!("note: {note}")));
            account.tell(format!("wrote: {}", path.display()));
        }
        // The findings are the result, so they go to standard output.
        if !running.json {
            verdict
                .lines()
                .iter()
                .try_for_each(|line| terminal::print(&terminal::harmless(&aligned(line))))?;
        }
        account.record(verdict.json());
        account.record(json!({ "dims": dims, "findings": verdict.lines() }));
        account.close(&runner)
    }

    fn check_output(&self, inputs: &[PathBuf]) -> Result<()> {
        let Some(path) = &self.output else { return Ok(()) };
        if path.as_os_str() == "-"
            || matches!(TableFormat::of(path), None | Some(TableFormat::Npy | TableFormat::Fcs))
        {
            return Err(Error::Usage(format!(
                "-o {} must end in .csv, .tsv, .parquet or .xlsx",
                path.display()
            )));
        }
        check_output(path, inputs)
    }
}
