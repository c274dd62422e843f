//! `cauchymap sweep`.

use std::cell::LazyCell;
use std::path::PathBuf;

use cauchymap::{Algorithm, Input, Map, Options, Runner};
use cauchymap_io::{Column, Error, Graph, Result};
use clap::Args;
use serde_json::{Value, json};

use crate::account::Account;
use crate::embed::{Drawing, Request, View};
use crate::job::Job;
use crate::outputs::{Kind, Outputs, axis_columns, picture, title};
use crate::page::{self, Kept, Sharing, Shown};
use crate::verdict::{Critic, Judging, Verdict};

/// Map a file at several perplexities or seeds, side by side with PCA
#[derive(Args)]
#[command(allow_negative_numbers = true)]
#[command(mut_arg("perplexity", |flag| flag.help("The perplexities, with commas between [default: 5,30,100]")))]
#[command(mut_arg("seed", |flag| flag.help("The seeds, with commas between [default: 0]")))]
pub struct Sweep {
    /// A table (.csv .tsv .parquet .xlsx .npy .fcs), picture (.png .svg), animation (.gif) or page (.html) to
    /// write; - prints CSV. May be repeated [default: INPUT_sweep.csv and INPUT_sweep.png]
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Leave out the PCA map
    #[arg(long)]
    without_pca: bool,
    #[command(flatten)]
    sharing: Sharing,
    #[command(flatten)]
    drawing: Drawing,
    #[command(flatten)]
    judging: Judging,
    #[command(flatten)]
    request: Request,
}

/// One of the maps.
struct Trial {
    title: String,
    /// Its axes are the columns `{stem}1{suffix}` and so on.
    stem: &'static str,
    suffix: String,
    coordinates: Vec<f32>,
    facts: Value,
}

impl Sweep {
    pub fn run(self) -> Result<()> {
        let Request { engine, reading, running, .. } = &self.request;
        let options = engine.options()?;
        self.check(&options)?;
        let inputs = self.request.files();
        let mut outputs = Outputs::new(&Kind::ALL, &self.output, None, inputs, "sweep", running.json)?;
        let (mut account, mut runner) = Account::begin(running)?;

        let table = self.request.read(self.drawing.wanted(), &runner, &mut account)?;
        outputs.check(&table)?;
        let choice = self.drawing.choose(&table)?;
        if choice.colors_by_island()
            && [Kind::Png, Kind::Svg, Kind::Gif].into_iter().any(|kind| outputs.has(kind))
        {
            return Err(Error::Usage(
                "each map has its own islands, so they share no legend; write .html, or use embed".into(),
            ));
        }
        let kept = if outputs.has(Kind::Html) { self.sharing.keep(&table)? } else { Kept::default() };
        let job = self.request.prepare(table, options, &mut runner, &mut account)?;
        if outputs.has_picture() {
            choice.tell(&job, &mut account);
        }
        let (prepared, dims) = (&job.prepared, job.options.dims);

        let (perplexities, seeds) = self.lists(&job);
        let (trials, widest) = self.make_maps(&job, &perplexities, &seeds, &mut runner, &mut account)?;
        let critic = Critic::new(&job, Some(&widest))?;
        let full = self.judging.wants_report() || choice.needs_report() || outputs.has(Kind::Html);
        let verdicts = trials.iter().map(|trial| critic.verdict(&trial.coordinates, full, &mut runner));
        let verdicts: Vec<Verdict> = verdicts.collect::<Result<_>>()?;
        let view = |(trial, verdict): (&Trial, &Verdict)| View {
            title: trial.title.clone(),
            ..View::new(&trial.coordinates, dims, verdict, prepared)
        };
        let views: Vec<View> = trials.iter().zip(&verdicts).map(view).collect();
        tell_of(&trials, &views, &verdicts, &mut account);

        let title = title(&reading.inputs, prepared.matrix.rows());
        let figure = LazyCell::new(|| {
            let mut figure = choice.figure(&views, dims, title, prepared);
            let is_grid = perplexities.len() > 1 && seeds.len() > 1;
            figure.style.columns = figure.style.columns.or(is_grid.then_some(perplexities.len()));
            figure
        });
        let draw =
            |kind, account: &mut Account| match kind {
                Kind::Html => {
                    let shown =
                        trials.iter().zip(&verdicts).map(|(Trial { title, coordinates, .. }, verdict)| {
                            Shown { title, coordinates, verdict: Some(verdict) }
                        });
                    let source = choice.page(&figure, &job, &kept, &[]);
                    Ok(page::html(|| page::build(&source, &shown.collect::<Vec<_>>()), account)?.into_bytes())
                }
                Kind::Gif => {
                    let figure = &*figure;
                    Ok(account.during("animating", || runner.install(|| figure.gif(&views))))
                }
                _ => Ok(picture(kind, || figure.scene(&views), account)),
            };
        let results = self.columns(&trials, &views, dims);
        outputs.write((&results, dims * trials.len()), &prepared.table, draw, &runner, &mut account)?;
        account.close(&runner)
    }

    /// What is wrong whatever the files hold.
    fn check(&self, options: &Options) -> Result<()> {
        let (perplexities, seeds) = (options.perplexity.len(), self.request.engine.seeds().len());
        if options.algorithm == Algorithm::Pca {
            return Err(Error::Usage("PCA has no perplexity or seed to sweep; leave out --algorithm".into()));
        }
        if self.request.preparing.graph == Some(Graph::Affinities) && (perplexities > 0 || seeds < 2) {
            return Err(Error::Usage(
                "affinities have no perplexity; sweep seeds alone, as in --seed 0,1,2".into(),
            ));
        }
        self.drawing.check(perplexities.max(1) * seeds.max(1) + 1)
    }

    /// The perplexities, where `None` is the engine's own, and the seeds.
    fn lists(&self, job: &Job) -> (Vec<Option<f64>>, Vec<u64>) {
        let (mut perplexities, mut seeds) =
            (distinct(&job.options.perplexity), distinct(self.request.engine.seeds()));
        if perplexities.is_empty() && seeds.len() < 2 {
            let most = job.prepared.matrix.rows() as f64 / 3.0;
            let fitting = [100.0, 30.0, 5.0, 2.0].into_iter().filter(|&perplexity| perplexity < most);
            perplexities.extend(fitting.take(3));
            perplexities.reverse();
        }
        if seeds.is_empty() {
            seeds.push(job.options.seed);
        }
        (
            if perplexities.is_empty() { vec![None] } else { perplexities.into_iter().map(Some).collect() },
            seeds,
        )
    }

    /// The aligned maps with PCA last, and the map that had the most neighbours.
    fn make_maps(
        &self,
        job: &Job,
        perplexities: &[Option<f64>],
        seeds: &[u64],
        runner: &mut Runner,
        account: &mut Account,
    ) -> Result<(Vec<Trial>, Map)> {
        let setting = |seed, perplexity: &Option<f64>| Options {
            perplexity: Vec::from_iter(*perplexity),
            seed,
            ..job.options.clone()
        };
        let settings: Vec<Options> =
            seeds.iter().flat_map(|&seed| perplexities.iter().map(move |p| setting(seed, p))).collect();
        if seeds.len() > 1 && job.options.init != cauchymap::Init::Random {
            account.tell("note: The seeds share one start, so the maps differ less than with --init random.");
        }
        let (mut trials, mut widest) = (Vec::new(), None::<(usize, Map)>);
        cauchymap::sweep(job.input(), &settings, runner, |map, _| {
            trials.push(Trial::of(&map, seeds.len() > 1));
            if widest.as_ref().is_none_or(|(_, widest)| map.plan.neighbors > widest.plan.neighbors) {
                widest = Some((trials.len() - 1, map));
            }
            Ok(())
        })?;
        let (anchor, widest) = widest.expect("there is at least one setting");
        account.of_plan(&widest.plan);

        // The map that keeps most of the layout at large is turned to lie as PCA does, and the others as it does.
        let (dims, count) = (job.options.dims, trials.len());
        let mut reference = trials[anchor].coordinates.clone();
        if matches!(job.input(), Input::Features(_)) && !self.without_pca {
            let options = Options {
                algorithm: Algorithm::Pca,
                dims,
                max_memory: job.options.max_memory,
                ..Options::default()
            };
            let Map { coordinates, .. } = cauchymap::fit(job.input(), &options, runner)?;
            cauchymap_plot::align(&mut reference, &coordinates, dims);
            let facts = json!({ "algorithm": "pca" });
            trials.push(Trial {
                title: "PCA".into(),
                stem: "pca",
                suffix: String::new(),
                coordinates,
                facts,
            });
        }
        trials[..count]
            .iter_mut()
            .for_each(|trial| cauchymap_plot::align(&mut trial.coordinates, &reference, dims));
        Ok((trials, widest))
    }

    /// Every map's axes, and then its findings if they are wanted.
    fn columns(&self, trials: &[Trial], views: &[View], dims: usize) -> Vec<Column> {
        let (mut axes, mut findings) = (Vec::new(), Vec::new());
        for (Trial { stem, suffix, .. }, view) in trials.iter().zip(views) {
            axes.extend(axis_columns(&view.points, dims, |axis| format!("{stem}{axis}{suffix}")));
            for mut column in view.findings.iter().filter(|_| self.judging.columns).cloned() {
                column.name += if suffix.is_empty() { "_pca" } else { suffix };
                findings.push(column);
            }
        }
        axes.into_iter().chain(findings).collect()
    }
}

impl Trial {
    fn of(map: &Map, with_seed: bool) -> Self {
        let plan = &map.plan;
        let method = match plan.algorithm {
            Algorithm::Sne => "SNE",
            Algorithm::SymmetricSne => "symmetric SNE",
            _ => "t-SNE",
        };
        let settings = [
            plan.perplexity.map(|p| format!("perplexity {p}")),
            with_seed.then(|| format!("seed {}", plan.seed)),
        ];
        let settings = || settings.iter().flatten();
        Self {
            title: settings().fold(method.into(), |title, setting| format!("{title}, {setting}")),
            stem: "tsne",
            suffix: settings().map(|setting| format!("_{}", setting.replace(' ', ""))).collect(),
            coordinates: map.coordinates.clone(),
            facts: json!({
                "algorithm": plan.algorithm.name(),
                "perplexity": plan.perplexity,
                "seed": plan.seed,
                "kl": map.kl,
                "steps": map.steps,
            }),
        }
    }
}

fn distinct<T: Copy + PartialEq>(items: &[T]) -> Vec<T> {
    (0..items.len()).filter(|&at| !items[..at].contains(&items[at])).map(|at| items[at]).collect()
}

/// A line of figures for each map.
fn tell_of(trials: &[Trial], views: &[View], verdicts: &[Verdict], account: &mut Account) {
    let width = trials.iter().map(|trial| trial.title.len()).max().unwrap_or(0);
    let mut maps = Vec::new();
    for ((trial, view), verdict) in trials.iter().zip(views).zip(verdicts) {
        account.tell(format!("map: {:width$}  {}", trial.title, view.caption));
        maps.push(trial.facts.clone());
        maps.last_mut().into_iter().for_each(|facts| facts["quality"] = verdict.json());
    }
    let kl: Vec<&Value> = maps.iter().filter_map(|facts| facts.get("kl")).collect();
    account.record(json!({ "kl": kl, "maps": maps }));
}
