//! `cauchymap explore`.

mod saves;

use std::path::PathBuf;

use cauchymap::{Algorithm, Options, Refinement, Runner};
use cauchymap_io::{Error, Result};
use cauchymap_live::{Data, Host, Session, Snapshot, TEMPLATE, link, serve};
use cauchymap_view::Page;
use clap::Args;
use serde_json::json;

use crate::account::Account;
use crate::embed::{Choice, Drawing, Figure, Request, View};
use crate::job::Job;
use crate::outputs::{Kind, coordinate_columns, picture, title};
use crate::page::{self, Kept, Sharing, Shown};
use crate::terminal;
use crate::verdict::{Critic, Verdict};
use saves::Saves;

/// Watch a map form in a browser, and steer it
#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Explore {
    /// A table, picture or page for the Save button to write; a name that is taken gets a number. May be
    /// repeated [default: INPUT_tsne.csv and INPUT_tsne.png]
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// The port to listen on, at 127.0.0.1 [default: a free one]
    #[arg(long)]
    port: Option<u16>,
    /// Wait at the first positions until the page says to go on
    #[arg(long)]
    paused: bool,
    /// The most steps a second [default: no limit]
    #[arg(long, value_name = "STEPS")]
    pace: Option<f64>,
    #[command(flatten)]
    sharing: Sharing,
    #[command(flatten)]
    drawing: Drawing,
    #[command(flatten)]
    request: Request,
}

/// The command's side of a session: it judges maps and writes files.
struct Desk<'a> {
    explore: &'a Explore,
    job: &'a Job,
    choice: Choice<'a>,
    critic: Critic<'a>,
    features: Kept,
    saves: Saves,
    account: Account,
    /// What was said of the input.
    of_input: Vec<String>,
}

impl Explore {
    pub fn run(self) -> Result<()> {
        let Request { engine, running, .. } = &self.request;
        let options = engine.options_of_one_map()?;
        self.check(&options)?;
        let mut saves = Saves::new(&self.output, self.request.files())?;
        let (mut account, mut runner) = Account::begin(running)?;

        let table = self.request.read(self.drawing.wanted(), &runner, &mut account)?;
        saves.check(&table)?;
        let (choice, features) =
            (self.drawing.choose(&table)?, Sharing { page_features: true }.keep(&table)?);
        let job = &self.request.prepare(table, options, &mut runner, &mut account)?;
        let plan = job.options.plan(job.input())?;
        Refinement::check_memory(&plan, job.options.max_memory)?;
        let of_input = account.lines.clone();
        account.of_plan(&plan);

        let critic = Critic::new(job, None)?;
        let mut desk = Desk { explore: &self, job, choice, critic, features, saves, account, of_input };
        // The page opens sooner with no features yet. They come with the first findings.
        let unplaced = vec![0.0; plan.rows * plan.dims];
        let mut page = desk.page(&desk.figure(&[], plan.rows), &unplaced, None, false)?;
        page.add_feature_columns(Vec::new())?;
        let html = page.html_in(TEMPLATE)?;
        drop((page, unplaced));
        let ((link, remote), port) = (link(), self.port.unwrap_or(0));
        let address = serve(port, html, job.prepared.table.rows, remote).map_err(|error| {
            Error::Data(format!("cannot listen on port {port} of 127.0.0.1: {error}; give another --port"))
        })?;
        desk.account.tell("explore: open this address in a browser on this machine; Ctrl-C ends the run");
        terminal::print(&if running.json { json!({ "address": address }).to_string() } else { address })?;

        let session =
            Session::begin(Data::new(&job.prepared, job.input()), job.options.clone(), link, runner)?;
        session.run(self.paused, self.pace, &mut desk)
    }

    /// What is wrong whatever the files hold.
    fn check(&self, options: &Options) -> Result<()> {
        if options.dims > 3 {
            return Err(Error::Usage(format!("--dims is {}; a page shows 1 to 3", options.dims)));
        }
        if options.algorithm == Algorithm::Pca {
            return Err(Error::Usage(
                "pca has no steps to watch; use cauchymap embed with -o map.html".into(),
            ));
        }
        Session::check_pace(self.pace)?;
        self.drawing.check(1)
    }
}

impl Desk<'_> {
    fn figure(&self, views: &[View], rows: usize) -> Figure {
        let title = title(&self.explore.request.reading.inputs, rows);
        self.choice.figure(views, self.job.options.dims, title, &self.job.prepared)
    }

    /// The viewer's page for a map of the matrix's rows.
    fn page(
        &self,
        figure: &Figure,
        coordinates: &[f32],
        verdict: Option<&Verdict>,
        features: bool,
    ) -> Result<Page> {
        let kept = if features { &self.features } else { &Kept::default() };
        page::build(
            &self.choice.page(figure, self.job, kept, &[]),
            &[Shown { title: "", coordinates, verdict }],
        )
    }
}

impl Host for Desk<'_> {
    fn settled(&mut self, steps: usize, kl: f64) {
        self.account.tell(format!("map: KL {kl:.4} after {steps} steps"));
    }

    fn examine(&mut self, coordinates: &[f32], runner: &mut Runner) -> Result<Vec<u8>> {
        let verdict = self.critic.verdict(coordinates, true, runner)?;
        let figure = self.figure(&[], self.job.prepared.matrix.rows());
        Ok(self.page(&figure, coordinates, Some(&verdict), true)?.data())
    }

    fn save(&mut self, map: Snapshot, runner: &mut Runner) -> Result<Vec<String>> {
        let (Snapshot { coordinates: points, plan, mut record }, prepared) = (map, &self.job.prepared);
        let save = self.saves.next()?;
        let places = prepared.mapped_rows().flat_map(|row| &points[row * plan.dims..][..plan.dims]);
        let coordinates: Vec<f32> = places.copied().collect();
        // A selection's map cannot be judged against the neighbours among all the rows.
        let full = save.outputs.has(Kind::Html) || self.choice.needs_report();
        let is_whole = plan.rows == prepared.matrix.rows();
        let verdict = is_whole.then(|| self.critic.verdict(&coordinates, full, runner)).transpose()?;

        let results = coordinate_columns(&points, plan.dims);
        let views = [match &verdict {
            Some(verdict) => View::new(&coordinates, plan.dims, verdict, prepared),
            None => View { points, ..View::default() },
        }];
        let figure = self.figure(&views, plan.rows);
        let page = || self.page(&figure, &coordinates, verdict.as_ref(), self.explore.sharing.page_features);
        let page = save.outputs.has(Kind::Html).then(page).transpose()?;
        let draw = |kind, account: &mut Account| match (kind, &page) {
            (Kind::Html, Some(page)) => {
                account.tell(format!("page: {}", page.contents()));
                Ok(page.html()?.into_bytes())
            }
            _ => Ok(picture(kind, || figure.scene(&views), account)),
        };
        save.outputs.write((&results, plan.dims), &prepared.table, draw, runner, &mut self.account)?;

        record["input"] = json!(self.of_input);
        record["quality"] = json!(verdict.as_ref().map(Verdict::json));
        let files = save.finish(&mut record)?;
        if self.explore.request.running.json {
            terminal::print(&record.to_string())?;
        }
        Ok(files)
    }
}
