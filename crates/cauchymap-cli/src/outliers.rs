//! `cauchymap outliers`.

use std::path::PathBuf;

use cauchymap::Outliers;
use cauchymap_io::{Column, Error, Graph, ReadOptions, Result};
use clap::Args;
use serde_json::json;

use crate::account::Account;
use crate::flags::{Preparing, Reading, Running, Searching};
use crate::job::Job;
use crate::outputs::Outputs;

/// The rows that the account names.
const SHOWN: usize = 5;

/// Score how outlying each row is (ISOS), from 0 to 1, and estimate the dimension around it
#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Find {
    /// A .csv, .tsv, .parquet, .xlsx, .npy or .fcs file to write; - prints CSV. May be repeated
    /// [default: INPUT_outliers.csv]
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// The neighbours of each row, or as many as there are
    #[arg(long, value_name = "K", alias = "neighbors", default_value_t = Outliers::NEIGHBORS as u64)]
    #[arg(value_parser = clap::value_parser!(u64).range(2..))]
    n_neighbors: u64,
    #[command(flatten)]
    searching: Searching,
    #[command(flatten)]
    preparing: Preparing,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    running: Running,
}

impl Find {
    pub fn run(self) -> Result<()> {
        let Self { searching, preparing, reading, running, .. } = &self;
        let options = searching.options()?;
        if preparing.graph == Some(Graph::Affinities) {
            return Err(Error::Usage("outliers need features or distances, not affinities".into()));
        }
        let mut outputs =
            Outputs::new(&[], &self.output, None, reading.files().collect(), "outliers", running.json)?;
        let (mut account, mut runner) = Account::begin(running)?;

        let wishes =
            ReadOptions { distances: searching.is_precomputed(), ..reading.options(&[&preparing.label]) };
        let table = account.during("reading", || reading.read(&wishes, &runner))?;
        outputs.check(&table)?;
        let wishes = preparing.options(searching.metric());
        let job = Job::new(table, &wishes, options, &mut runner, &mut account)?;
        let prepared = &job.prepared;
        let found = Outliers::find(job.input(), self.n_neighbors as usize, &job.options, &mut runner)?;

        let mut ranked: Vec<(usize, f64)> =
            prepared.mapped_rows().zip(found.scores.iter().copied()).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let names = prepared.table.columns.iter().find(|column| column.names_rows).map(Column::spelled);
        let name = |row: usize| {
            names.as_ref().and_then(|names| names.value(row)).map_or(format!("row {}", row + 1), String::from)
        };
        let highest: Vec<String> =
            ranked.iter().take(SHOWN).map(|&(row, score)| format!("{} ({score:.3})", name(row))).collect();
        account.tell(format!("settings: ISOS with {} neighbours", found.neighbors));
        account.tell(format!("highest: {}", highest.join(", ")));
        account.record(json!({ "neighbors": found.neighbors }));

        let column =
            |name: &str, values| Column::from_numbers(name, prepared.restore_rows(values, 1, f64::NAN));
        let results =
            [column("outlier_score", &found.scores), column("intrinsic_dimension", &found.dimensions)];
        outputs.write(
            (&results, results.len()),
            &prepared.table,
            |_, _| Ok(Vec::new()),
            &runner,
            &mut account,
        )?;
        account.close(&runner)
    }
}
