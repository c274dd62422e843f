//! `cauchymap embed`.

mod request;

use std::path::PathBuf;

use cauchymap_io::{Column, Error, Graph, Result, SavedModel};
use cauchymap_plot::{Colors, Scene};
use clap::Args;
pub use request::{Job, Request};
use serde_json::json;

use crate::account::Account;
use crate::coloring;
use crate::outputs::{Outputs, coordinate_columns, title};

/// Make a map of a file's rows, and its picture
#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Embed {
    /// A .csv, .tsv, .parquet, .xlsx, .npy, .fcs or .png file to write; - prints CSV. May be repeated
    /// [default: INPUT_tsne.csv and INPUT_tsne.png]
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// The column or gene that colours the picture; it moves no point [default: the label]
    #[arg(long, value_name = "COLUMN", alias = "colour")]
    color: Option<String>,
    /// Save the model, for `cauchymap transform`
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,
    /// Add a column with the width of each row's Gaussian
    #[arg(long)]
    bandwidths: bool,
    #[command(flatten)]
    request: Request,
}

impl Embed {
    pub fn run(self) -> Result<()> {
        let Request { engine, preparing, reading, running } = &self.request;
        let options = engine.options()?;
        if preparing.graph == Some(Graph::Affinities) && (self.save.is_some() || self.bandwidths) {
            return Err(Error::Usage(
                "--save and --bandwidths need features or distances, not affinities".into(),
            ));
        }
        let inputs = self.request.files();
        let mut outputs = Outputs::new(&self.output, self.save.as_deref(), inputs, "tsne", running.json)?;
        let (mut account, mut runner) = Account::begin(running)?;

        let table = self.request.read(&self.color, &runner, &mut account)?;
        outputs.check(&table)?;
        let color = coloring::chosen(&table, self.color.as_deref())?;
        let job = self.request.prepare(table, options, &mut runner, &mut account)?;
        let colors = outputs.has_picture().then(|| colors(color, &job, &mut account)).flatten();
        let plan = job.options.plan(job.input())?;
        account.of_plan(&plan);

        let map = cauchymap::fit(job.input(), &job.options, &mut runner)?;
        map.plan
            .notes
            .iter()
            .filter(|note| !plan.notes.contains(note))
            .for_each(|note| account.tell(format!("note: {note}")));
        let recall = map.recall.map_or(String::new(), |recall| format!(", neighbour recall {recall:.3}"));
        account.tell(format!("map: KL {:.4} after {} steps{recall}", map.kl, map.steps));
        account.record(json!({ "kl": map.kl, "steps": map.steps, "recall": map.recall }));

        let Job { preparation, prepared, .. } = job;
        let coordinates = prepared.restore_rows(&map.coordinates, plan.dims, f32::NAN);
        let mut results = coordinate_columns(&coordinates, plan.dims);
        if let Some(bandwidths) = map.bandwidths.as_ref().filter(|_| self.bandwidths) {
            results.push(Column::from_numbers("bandwidth", prepared.restore_rows(bandwidths, 1, f64::NAN)));
        }
        if let Some(path) = &self.save {
            account.during("saving", || SavedModel::fitted(&map, preparation, &prepared)?.save(path))?;
        }
        let scene =
            || Scene::new(&title(&reading.inputs, map.plan.rows), &coordinates, plan.dims, colors.as_ref());
        outputs.write(&results, &prepared.table, scene, &runner, &mut account)?;
        account.close(&runner)
    }
}

fn colors(chosen: Option<Column>, job: &Job, account: &mut Account) -> Option<Colors> {
    let label = job.prepared.label();
    let column = chosen.as_ref().or(label)?;
    let name = &column.name;
    let is_feature = job.prepared.graph.is_none() && job.preparation.features().contains(name);
    let caution =
        if is_feature { ", a feature: the map was drawn from it, so the two are bound to agree" } else { "" };
    account.tell(format!("colour: {name}{caution} (--color)"));
    account.record(json!({ "color": name }));
    Some(coloring::colors(column, label.is_some_and(|label| label.name == *name)))
}
