//! `cauchymap transform`.

pub mod batches;

use std::path::PathBuf;

use batches::{Batch, Batching, Placing};
use cauchymap::{Runner, Sample};
use cauchymap_io::{Column, Preparation, Result, SavedModel, Stream, Table};
use cauchymap_plot::Scene;
use clap::Args;
use serde_json::json;

use crate::account::Account;
use crate::coloring;
use crate::flags::{Reading, Running};
use crate::outputs::{Outputs, title};

/// A picture of more new rows than this shows an even sample of them.
const MOST_DRAWN: usize = 1_000_000;

/// Place new rows on a saved map, with each one's novelty and predicted label
#[derive(Args)]
pub struct Transform {
    /// A file from `cauchymap embed --save` or from Python's `save`
    model: PathBuf,
    /// A .csv, .tsv, .parquet, .xlsx, .npy, .fcs, .png or .svg file to write; - prints CSV. May be repeated
    /// [default: INPUT_placed.csv and INPUT_placed.png]
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// The column that colours the new rows, or novelty [default: the predicted label, or else novelty]
    #[arg(long, value_name = "COLUMN", alias = "colour")]
    color: Option<String>,
    #[command(flatten)]
    batching: Batching,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    running: Running,
}

impl Transform {
    pub fn run(self) -> Result<()> {
        let inputs = self.reading.files().chain([self.model.clone()]).collect();
        let mut outputs = Outputs::new(&self.output, None, inputs, "placed", self.running.json)?;
        let batch_bytes = self.batching.bytes()?;
        let (mut account, runner) = Account::begin(&self.running)?;
        let saved = account.during("loading", || SavedModel::load(&self.model))?;
        let (model, preparation) = (&saved.model, saved.steps());
        let (fitted, dims) = (&model.parts().coordinates, model.parts().dims);
        account.tell(format!("model: {} fitted rows in {dims}-D", model.rows()));

        let stream = account.during("reading", || self.open(&preparation, batch_bytes, &runner))?;
        let (outline, rows) = (stream.outline(), stream.outline().rows);
        outputs.check(outline)?;
        account.tell(format!("rows: {rows}"));
        outline.notes.iter().for_each(|note| account.tell(format!("read: {note}")));
        account.record(json!({
            "dims": dims,
            "features": model.columns(),
            "feature_names": preparation.features(),
            "label": saved.label,
        }));

        // The picture's points: their coordinates, and then their colour.
        let (drawn, mut points) = (Sample::new(rows as u64, MOST_DRAWN, 0)?, Vec::new());
        let color =
            |table: &Table| coloring::chosen(table, self.color.as_deref().filter(|&name| name != "novelty"));
        let mut keep = |color: Option<Column>, Batch { first, mut results, prediction }| {
            if let Some(color) = color.or(prediction.filter(|_| self.color.is_none())) {
                results[dims] = color;
            }
            let batch = Table::new(results, None)?;
            let own =
                drawn.drawn(first..first + batch.rows as u64).into_iter().map(|row| (row - first) as usize);
            points.push(batch.take(&Vec::from_iter(own)));
            Ok(())
        };
        let placing =
            Placing { saved: &saved, tables: &outputs.take_tables(), novelty: true, prediction: true };
        placing.run(stream, color, outputs.has_picture().then_some(&mut keep), &runner, &mut account)?;

        let points = Table::stacked(points)?;
        if points.rows == MOST_DRAWN && rows > MOST_DRAWN {
            account.tell(format!("note: the picture shows an even sample of {MOST_DRAWN} of the new rows"));
        }
        let scene = || {
            let axes: Vec<_> = points.columns[..dims].iter().filter_map(Column::numbers).collect();
            let new = (0..points.rows).flat_map(|row| axes.iter().map(move |axis| axis.get(row) as f32));
            let colors =
                coloring::colors(&points.columns[dims], false).then_grey("fitted rows", model.rows());
            let all: Vec<f32> = new.chain(fitted.iter().copied()).collect();
            Scene::new(&title(&self.reading.inputs, rows), &all, dims, Some(&colors))
        };
        outputs.write(&[], &points, scene, &runner, &mut account)?;
        account.close(&runner)
    }

    /// Of a file with several matrices, the one that was fitted.
    fn open(&self, preparation: &Preparation, batch_bytes: usize, runner: &Runner) -> Result<Stream> {
        let (inputs, options) = (&self.reading.inputs, self.reading.options(&[&self.color]));
        let open = |options: &_| runner.install(|| Stream::open(inputs, options, batch_bytes));
        let stream = open(&options)?;
        let again = options.for_fitted(preparation.block(), stream.outline());
        again.map_or(Ok(stream), |options| open(&options))
    }
}
