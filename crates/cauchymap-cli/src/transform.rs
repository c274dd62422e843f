//! `cauchymap transform`.

pub mod batches;
mod shown;

use std::path::PathBuf;

use batches::{Batching, Extras, Placing};
use cauchymap::Runner;
use cauchymap_io::{Preparation, Result, SavedModel, Stream, Table};
use clap::Args;
use serde_json::json;
use shown::Gathering;

use crate::account::Account;
use crate::flags::{Reading, Running};
use crate::outputs::{Kind, Outputs, picture, title};
use crate::{coloring, page};

/// Place new rows on a saved map, with each one's novelty and predicted label
#[derive(Args)]
pub struct Transform {
    /// A file from `cauchymap embed --save` or from Python's `save`
    model: PathBuf,
    /// A .csv, .tsv, .parquet, .xlsx, .npy, .fcs, .png, .svg or .html file to write; - prints CSV. May be
    /// repeated [default: INPUT_placed.csv and INPUT_placed.png]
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
        let kinds = [Kind::Png, Kind::Svg, Kind::Html];
        let mut outputs = Outputs::new(&kinds, &self.output, None, inputs, "placed", self.running.json)?;
        let batch_bytes = self.batching.bytes()?;
        let (mut account, runner) = Account::begin(&self.running)?;
        let saved = account.during("loading", || SavedModel::load(&self.model))?;
        let (model, preparation) = (&saved.model, saved.steps());
        let dims = model.parts().dims;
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

        let color =
            |table: &Table| coloring::chosen(table, self.color.as_deref().filter(|&name| name != "novelty"));
        let tables = &outputs.take_tables();
        let placing = Placing { saved: &saved, tables, extras: Extras::NoveltyAndPrediction };
        let mut shown = None;
        if outputs.has_picture() {
            let mut gathering = Gathering::new(rows, outputs.has(Kind::Html))?;
            placing.run(
                stream,
                color,
                Some(&mut |color, batch| gathering.add(color, batch)),
                &runner,
                &mut account,
            )?;
            shown = Some(gathering.finish(&saved, self.color.is_some(), &mut account)?);
        } else {
            placing.run(stream, color, None, &runner, &mut account)?;
        }

        let title = title(&self.reading.inputs, rows);
        let draw = |kind, account: &mut Account| match (&shown, kind) {
            (None, _) => Ok(Vec::new()),
            (Some(shown), Kind::Html) => Ok(page::html(|| shown.page(&title), account)?.into_bytes()),
            (Some(shown), _) => Ok(picture(kind, || shown.scene(&title), account)),
        };
        outputs.write((&[], 0), &Table::default(), draw, &runner, &mut account)?;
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
