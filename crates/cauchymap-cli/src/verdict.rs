//! What to believe in a map: in plain words, as JSON, and as columns of the table.

use cauchymap::quality::{Figures, Island, Judge, Names, Report};
use cauchymap::{Map, Runner};
use cauchymap_io::{Column, Prepared, Result};
use cauchymap_view::Findings;
use clap::Args;
use serde_json::{Value, json};

use crate::account::Account;
use crate::job::Job;

#[derive(Args)]
#[command(next_help_heading = "Quality")]
pub struct Judging {
    /// End with the full report of `cauchymap score`, which tests the islands
    #[arg(long)]
    report: bool,
    /// Add each row's island, that island's name and the row's trust to the table; implies --report
    #[arg(long = "island-columns")]
    pub columns: bool,
}

impl Judging {
    pub fn wants_report(&self) -> bool {
        self.report || self.columns
    }
}

/// A prepared table, ready to judge any number of its maps.
pub struct Critic<'a> {
    judge: Judge<'a>,
    names: Names,
}

impl<'a> Critic<'a> {
    /// With a `map`, its neighbours are used again.
    pub fn new(job: &'a Job, map: Option<&'a Map>) -> Result<Self> {
        let (preparation, prepared, input) = (&job.preparation, &job.prepared, job.input());
        let mut judge =
            map.map_or_else(|| Judge::new(input, prepared.metric), |map| Judge::of(input, map))?;
        if let Some(genes) = &prepared.genes {
            judge = judge.with_features(genes)?;
        }
        let mut names = Names { features: preparation.unreduced_names(), ..Names::default() };
        if let Some(classes) = prepared.classes() {
            (judge, names.classes) = (judge.with_labels(classes.of_row)?, classes.names);
        }
        let sources = &prepared.table.sources;
        if sources.len() > 1 {
            let source = |row| sources.partition_point(|source| source.rows.end <= row) as u32;
            judge = judge.with_sources(prepared.mapped_rows().map(source).collect())?;
            names.sources = prepared.table.source_names();
        }
        Ok(Self { judge, names })
    }

    /// The cheap figures of a map of the matrix's rows or, if `full`, its whole report.
    pub fn verdict<T: Copy + Into<f64>>(
        &self,
        coordinates: &[T],
        full: bool,
        runner: &mut Runner,
    ) -> Result<Verdict> {
        let names = &self.names;
        if !full {
            let figures = self.judge.glance(coordinates, runner)?;
            let mut lines = figures.lines(names);
            lines.push("islands: not tested; t-SNE draws some even in noise (--report)".into());
            let json = figures_json(&figures, names);
            return Ok(Verdict { figures, report: None, islands: Vec::new(), lines, json });
        }
        let report = self.judge.report(coordinates, runner)?;
        let described = report.islands.iter().zip(report.summaries(names));
        let islands: Vec<_> = described.map(|(island, summary)| in_words(island, summary, names)).collect();
        let mut json = figures_json(&report.figures, names);
        let numbered = report.islands.iter().zip(&islands).zip(1..);
        json["islands"] =
            numbered.map(|((island, words), number)| island_json(island, words, number, names)).collect();
        Ok(Verdict {
            figures: report.figures.clone(),
            lines: report.lines(names),
            report: Some(report),
            islands,
            json,
        })
    }
}

fn in_words(island: &Island, summary: String, names: &Names) -> cauchymap_view::Island {
    cauchymap_view::Island {
        rows: island.rows.clone(),
        supported: island.supported,
        name: island.name(names),
        summary,
        traits: island.traits.iter().map(|found| (names.feature(found.column), found.effect)).collect(),
    }
}

/// What was found of one map.
pub struct Verdict {
    figures: Figures,
    pub report: Option<Report>,
    /// The report's islands, in the user's own names.
    islands: Vec<cauchymap_view::Island>,
    lines: Vec<String>,
    json: Value,
}

impl Verdict {
    /// Says the findings, and records them under `quality`.
    pub fn tell(&self, account: &mut Account) {
        self.lines.iter().for_each(|line| account.tell(line));
        account.record(json!({ "quality": self.json() }));
    }

    pub fn lines(&self) -> &[String] {
        &self.lines
    }

    pub fn json(&self) -> Value {
        self.json.clone()
    }

    /// What a page shows of the report, if there is one.
    pub fn findings(&self) -> Option<Findings<'_>> {
        let report = self.report.as_ref()?;
        Some(Findings { trust: &report.point_trust, nearest: &report.nearest, islands: self.islands.clone() })
    }

    /// The main figures in one line.
    pub fn caption(&self) -> String {
        let Figures { recall, trustworthiness, distance_correlation, accuracy, .. } = &self.figures;
        let figures = [
            ("1-NN accuracy", accuracy.as_ref().map(|accuracy| accuracy.map)),
            ("recall", *recall),
            ("trustworthiness", *trustworthiness),
            ("distance correlation", *distance_correlation),
        ];
        let known =
            figures.iter().filter_map(|(name, figure)| Some(format!("{name} {:.2}", (*figure)?.value)));
        known.collect::<Vec<_>>().join(" · ")
    }

    /// `island`, counting from 1, `island_name` and `trust`, for the rows of the table. None without a report.
    pub fn columns(&self, prepared: &Prepared) -> Vec<Column> {
        let Some(report) = &self.report else { return Vec::new() };
        let islands = prepared.restore_rows(&report.island_of_rows(), 1, None);
        vec![
            Column::from_integers("island", islands.iter().map(|island| island.map(|at| i128::from(at) + 1))),
            Column::from_text(
                "island_name",
                islands.iter().map(|island| island.map_or("", |at| &self.islands[at as usize].name)),
            ),
            Column::from_numbers("trust", prepared.restore_rows(&report.point_trust, 1, f32::NAN)),
        ]
    }
}

fn figures_json(figures: &Figures, names: &Names) -> Value {
    let accuracy = figures.accuracy.as_ref();
    let confused = accuracy.iter().flat_map(|accuracy| &accuracy.confused);
    let mut json = json!({
        "chance_accuracy": accuracy.map(|accuracy| accuracy.chance),
        "confused": confused
            .map(|pair| json!({ "classes": pair.classes.map(|class| names.class(class)), "rows": pair.rows }))
            .collect::<Value>(),
        "errors": {},
    });
    for (name, estimate) in figures.named() {
        json[name] = estimate.map(|estimate| estimate.value).into();
        json["errors"][name] = estimate.map(|estimate| estimate.error).into();
    }
    json
}

fn island_json(island: &Island, words: &cauchymap_view::Island, number: usize, names: &Names) -> Value {
    let features = words.traits.iter().map(|(name, effect)| json!({ "name": name, "effect": effect }));
    json!({
        "island": number,
        "name": words.name,
        "rows": island.rows.len(),
        "supported": island.supported,
        "pieces": island.pieces,
        "label": island.class.map(|(class, _)| names.class(class)),
        "label_share": island.class.map(|(_, share)| share),
        "features": features.collect::<Value>(),
        "source": island.source.map(|source| names.source(source)),
        "summary": words.summary,
    })
}
