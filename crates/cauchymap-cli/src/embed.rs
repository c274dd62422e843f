//! `cauchymap embed`.

mod drawing;
mod request;

use std::cell::{LazyCell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;

use cauchymap::{Map, Plan};
use cauchymap_io::{Column, Error, Graph, Result, SavedModel};
use clap::Args;
pub use drawing::{Choice, Drawing, Figure, View};
pub use request::Request;
use serde_json::json;

use crate::account::Account;
use crate::film::{Camera, Film};
use crate::outputs::{Kind, Outputs, axis_columns, coordinate_columns, picture, title};
use crate::page::{self, Kept, Sharing, Shown};
use crate::sample::Sampling;
use crate::verdict::{Critic, Judging};

/// Make a map of a file's rows, and its picture
#[derive(Args)]
#[command(allow_negative_numbers = true)]
// Only the fitted rows have these columns.
#[command(mut_arg("sample", |flag| flag.conflicts_with_all(["bandwidths", "snapshots", "columns"])))]
pub struct Embed {
    /// A table (.csv .tsv .parquet .xlsx .npy .fcs), picture (.png .svg), animation (.gif) or page (.html) to
    /// write; - prints CSV. May be repeated [default: INPUT_tsne.csv and INPUT_tsne.png]
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Save the model, for `cauchymap transform`
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,
    /// Add a column with the width of each row's Gaussian
    #[arg(long)]
    bandwidths: bool,
    /// Keep the map at these steps too, as panels of the picture and columns of the table
    #[arg(long, value_name = "STEP,...", value_delimiter = ',')]
    snapshots: Vec<usize>,
    #[command(flatten)]
    sharing: Sharing,
    #[command(flatten)]
    drawing: Drawing,
    #[command(flatten)]
    judging: Judging,
    #[command(flatten)]
    sampling: Sampling,
    #[command(flatten)]
    request: Request,
}

impl Embed {
    pub fn run(self) -> Result<()> {
        let Request { engine, preparing, reading, running } = &self.request;
        let options = engine.options_of_one_map()?;
        self.check()?;
        let (inputs, model) = (self.request.files(), self.save.as_deref());
        let mut outputs = Outputs::new(&Kind::ALL, &self.output, model, inputs, "tsne", running.json)?;
        let (mut account, mut runner) = Account::begin(running)?;

        let read_options = self.request.read_options(self.drawing.wanted());
        let wishes = preparing.options(engine.metric());
        let (table, rest) =
            self.sampling.read(reading, &read_options, &wishes, &options, &mut runner, &mut account)?;
        outputs.check(&table)?;
        let streamed = if rest.is_some() { outputs.take_tables() } else { Vec::new() };
        rest.iter().try_for_each(|rest| rest.check(&streamed))?;
        let choice = self.drawing.choose(&table)?;
        let kept = if outputs.has(Kind::Html) { self.sharing.keep(&table)? } else { Kept::default() };
        let job = self.request.prepare(table, options, &mut runner, &mut account)?;
        if outputs.has_picture() {
            choice.tell(&job, &mut account);
        }
        let (prepared, plan) = (&job.prepared, job.options.plan(job.input())?);
        account.of_plan(&plan);
        let title = title(&reading.inputs, plan.rows) + if rest.is_some() { " (a sample)" } else { "" };

        let film =
            Rc::new(RefCell::new(Film::new(outputs.has(Kind::Gif), &self.snapshots, &plan, prepared)?));
        let mut runner = runner.watched_by(Camera { progress: account.progress, film: Rc::clone(&film) });
        let map = cauchymap::fit(job.input(), &job.options, &mut runner)?;
        let mut film = film.take();
        tell_of(&map, &plan, film.as_ref(), &mut account);
        if self.save.is_some() || rest.is_some() {
            let model = SavedModel::fitted(&map, job.preparation.clone(), prepared)?;
            self.save.iter().try_for_each(|path| account.during("saving", || model.save(path)))?;
            rest.map_or(Ok(()), |rest| rest.write(&model, &streamed, &mut runner, &mut account))?;
        }

        let full = self.judging.wants_report() || choice.needs_report() || outputs.has(Kind::Html);
        let critic = Critic::new(&job, Some(&map))?;
        let verdict = critic.verdict(&map.coordinates, full, &mut runner)?;
        verdict.tell(&mut account);

        let mut end = View::new(&map.coordinates, plan.dims, &verdict, prepared);
        let bandwidths = map.bandwidths.as_ref().filter(|_| self.bandwidths);
        let bandwidths =
            bandwidths.map(|all| Column::from_numbers("bandwidth", prepared.restore_rows(all, 1, f64::NAN)));
        let mut results = coordinate_columns(&end.points, plan.dims);
        results
            .extend(bandwidths.iter().chain(end.findings.iter().filter(|_| self.judging.columns)).cloned());
        let mut views = Vec::new();
        for (step, view) in film.iter_mut().flat_map(|film| film.snapshots.drain(..)) {
            results.extend(axis_columns(&view.points, plan.dims, |axis| format!("tsne{axis}_step{step}")));
            views.push(view);
            end.title = format!("the end, step {}", map.steps);
        }
        views.push(end);

        let figure = LazyCell::new(|| choice.figure(&views, plan.dims, title, prepared));
        let draw = |kind, account: &mut Account| match (kind, &mut film) {
            (Kind::Html, _) => {
                let shown = Shown { title: "", coordinates: &map.coordinates, verdict: Some(&verdict) };
                let source = choice.page(&figure, &job, &kept, bandwidths.as_slice());
                Ok(page::html(|| page::build(&source, &[shown]), account)?.into_bytes())
            }
            (Kind::Gif, Some(film)) => {
                let (figure, end) = (&*figure, &views[views.len() - 1]);
                Ok(account.during("animating", || runner.install(|| film.gif(figure, end, map.steps))))
            }
            _ => Ok(picture(kind, || figure.scene(&views), account)),
        };
        outputs.write((&results, plan.dims), &prepared.table, draw, &runner, &mut account)?;
        account.close(&runner)
    }

    /// What is wrong whatever the files hold.
    fn check(&self) -> Result<()> {
        if self.request.preparing.graph == Some(Graph::Affinities) && (self.save.is_some() || self.bandwidths)
        {
            return Err(Error::Usage(
                "--save and --bandwidths need features or distances, not affinities".into(),
            ));
        }
        if self.request.engine.is_pca()
            && (self.save.is_some() || self.bandwidths || !self.snapshots.is_empty())
        {
            return Err(Error::Usage("--algorithm pca has no model, bandwidths or steps; leave out --save, --bandwidths and --snapshots".into()));
        }

        self.drawing.check(self.snapshots.len() + 1)
    }
}

/// Tells how the descent went, with the notes that the plan did not have yet.
fn tell_of(map: &Map, plan: &Plan, film: Option<&Film>, account: &mut Account) {
    for note in map.plan.notes.iter().filter(|note| !plan.notes.contains(note)) {
        account.tell(format!("note: {note}"));
    }
    let recall = map.recall.map_or_default(|recall| format!(", neighbour recall {recall:.3}"));
    if map.affinities.is_some() {
        account.tell(format!("map: KL {:.4} after {} steps{recall}", map.kl, map.steps));
    }
    account.record(json!({ "kl": map.kl, "steps": map.steps, "recall": map.recall }));
    for step in film.into_iter().flat_map(Film::missed) {
        account.tell(format!("note: The descent ended before step {step}, so that has no snapshot."));
    }
}
