//! `cauchymap transform`.

use std::path::PathBuf;

use cauchymap::Runner;
use cauchymap_io::{Column, Placed, Preparation, Result, SavedModel, Table};
use cauchymap_plot::Scene;
use clap::Args;
use serde_json::json;

use crate::account::Account;
use crate::coloring;
use crate::flags::{Reading, Running};
use crate::outputs::{Outputs, coordinate_columns, title};

/// Past this novelty a row is counted as unlike the fitted rows.
const UNLIKE: f32 = 2.0;

/// Place new rows on a saved map, with each one's novelty and predicted label
#[derive(Args)]
pub struct Transform {
    /// A file from `cauchymap embed --save` or from Python's `save`
    model: PathBuf,
    /// A .csv, .tsv, .parquet, .xlsx, .npy, .fcs or .png file to write; - prints CSV. May be repeated
    /// [default: INPUT_placed.csv and INPUT_placed.png]
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// The column that colours the new rows, or novelty [default: the predicted label, or else novelty]
    #[arg(long, value_name = "COLUMN", alias = "colour")]
    color: Option<String>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    running: Running,
}

impl Transform {
    pub fn run(self) -> Result<()> {
        let inputs = self.reading.files().chain([self.model.clone()]).collect();
        let mut outputs = Outputs::new(&self.output, None, inputs, "placed", self.running.json)?;
        let (mut account, mut runner) = Account::begin(&self.running)?;
        let saved = account.during("loading", || SavedModel::load(&self.model))?;
        let (model, preparation) = (&saved.model, saved.steps());
        let (fitted, dims) = (&model.parts().coordinates, model.parts().dims);
        account.tell(format!("model: {} fitted rows in {dims}-D", model.rows()));

        let table = account.during("reading", || self.read(&preparation, &runner))?;
        outputs.check(&table)?;
        let color = coloring::chosen(&table, self.color.as_deref().filter(|&name| name != "novelty"))?;
        let Placed { mut prepared, coordinates, novelty, labels, .. } =
            account.progress.during("preparing", || saved.place(table, &mut runner))?;
        account.of_input(&preparation, &prepared);

        let (placed, unlike) =
            (prepared.matrix.rows(), novelty.iter().filter(|&&novelty| novelty > UNLIKE).count());
        account.tell(format!(
            "novelty: {unlike} of {placed} rows are unlike the fitted ones (novelty above {UNLIKE})"
        ));
        account.record(json!({ "dims": dims, "novel_rows": unlike, "label": saved.label }));
        let mut results = coordinate_columns(&coordinates, dims);
        results.push(Column::from_numbers("novelty", novelty));
        let predicted = labels.map(|labels| {
            let names =
                labels.into_iter().map(|label| label.map_or("", |label| &saved.classes[label as usize]));
            Column::from_text(format!("predicted_{}", saved.label.as_deref().unwrap_or("label")), names)
        });
        // Results are numbers, so the prediction leads the annotations.
        if let Some(predicted) = &predicted {
            let columns = &mut prepared.table.columns;
            columns.iter_mut().filter(|c| c.name == predicted.name).for_each(|c| c.name.push_str("_input"));
            columns.insert(0, predicted.clone());
        }

        let scene = || {
            let result = predicted.as_ref().filter(|_| self.color.is_none()).unwrap_or(&results[dims]);
            let colors = coloring::colors(color.as_ref().unwrap_or(result), false)
                .then_grey("fitted rows", model.rows());
            Scene::new(
                &title(&self.reading.inputs, placed),
                &[&coordinates[..], fitted].concat(),
                dims,
                Some(&colors),
            )
        };
        outputs.write(&results, &prepared.table, scene, &runner, &mut account)?;
        account.close(&runner)
    }

    /// Of a file with several matrices, the one that was fitted.
    fn read(&self, preparation: &Preparation, runner: &Runner) -> Result<Table> {
        let options = self.reading.options(&[&self.color]);
        let table = self.reading.read(&options, runner)?;
        let again = options.for_fitted(preparation.block(), &table);
        again.map_or(Ok(table), |options| self.reading.read(&options, runner))
    }
}
