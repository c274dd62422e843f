//! `cauchymap embed`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cauchymap::{Affinities, Init, Input, Matrix, Options, Runner};
use cauchymap_io::{Column, Error, Graph, Preparation, Prepared, ReadOptions, Result, SavedModel, Table};
use cauchymap_plot::{Colors, Scene};
use clap::Args;
use serde_json::json;

use crate::account::Account;
use crate::coloring;
use crate::flags::{Engine, Preparing, Reading, Running};
use crate::outputs::{Outputs, coordinate_columns, coordinate_name, title};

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

/// What to map and how: the flags that `inspect` shares.
#[derive(Args)]
pub struct Request {
    #[command(flatten)]
    pub engine: Engine,
    #[command(flatten)]
    preparing: Preparing,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    pub running: Running,
}

/// A prepared table, and the options that suit it.
pub struct Job {
    preparation: Preparation,
    prepared: Prepared,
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
    pub fn read(&self, color: &Option<String>, runner: &Runner, account: &mut Account) -> Result<Table> {
        let options = ReadOptions {
            distances: self.engine.is_precomputed(),
            ..self.reading.options(&[color, &self.preparing.label])
        };
        account.during("reading", || self.reading.read(&options, runner))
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
            let start = read_start(path, &prepared, options.dims, runner);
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

/// The coordinates in an earlier map, or in a file of just as many columns, for the rows that are mapped.
fn read_start(path: &Path, prepared: &Prepared, dims: usize, runner: &Runner) -> Result<Matrix<'static>> {
    let table = runner.install(|| cauchymap_io::read(&[path], &ReadOptions::default()))?;
    let numbers = |column: &Column| Some(column.numbers().filter(|_| !column.names_rows)?.iter().collect());
    let named =
        (0..dims).map(|axis| numbers(&table.columns[table.position(&coordinate_name(axis))?])).collect();
    let axes: Vec<Vec<f64>> = match (&table.block, named) {
        (_, Some(named)) => named,
        (Some(block), _) => (0..block.columns).map(|axis| block.column(axis)).collect(),
        _ => table.columns.iter().filter_map(numbers).collect(),
    };
    let (found, needed) = ((table.rows, axes.len()), (prepared.table.rows, dims));
    if found != needed {
        let (path, (rows, columns)) = (path.display(), found);
        return Err(Error::Data(format!(
            "{path} has {rows} rows of {columns} numbers; give {} rows of {dims}",
            needed.0
        )));
    }
    let mut values = Vec::new();
    for row in prepared.mapped_rows() {
        if let Some(axis) = axes.iter().position(|axis| !axis[row].is_finite()) {
            let (value, place) = (axes[axis][row], table.place(row));
            return Err(Error::Data(format!(
                "coordinate {} is {value} at {place}; give every row a place",
                axis + 1
            )));
        }
        values.extend(axes.iter().map(|axis| axis[row]));
    }
    Ok(Matrix::dense(values, prepared.matrix.rows(), dims)?)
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
        let inputs = reading.files().chain(engine.start_file().map(PathBuf::from)).collect();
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
