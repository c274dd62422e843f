//! What to believe in a map: in plain words, as JSON, and as columns of the table.

use cauchymap::quality::{Figures, Island, Judge, Names, Report};
use cauchymap::{Input, Map, Runner};
use cauchymap_io::{Column, Preparation, Prepared, Result};
use clap::Args;
use serde_json::{Value, json};

use crate::account::Account;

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

/// A name for each feature that islands are described by; empty for a graph.
pub fn feature_names(preparation: &Preparation, prepared: &Prepared) -> Vec<String> {
    let names = Names { features: preparation.unreduced_names(), ..Names::default() };
    let columns = if prepared.graph.is_some() {
        0
    } else {
        prepared.genes.as_ref().unwrap_or(&prepared.matrix).columns()
    };
    (0..columns).map(|column| names.feature(column)).collect()
}

/// A prepared table, ready to judge any number of its maps.
pub struct Critic<'a> {
    judge: Judge<'a>,
    names: Names,
}

impl<'a> Critic<'a> {
    /// With a `map`, its neighbours are used again.
    pub fn new(
        preparation: &Preparation,
        prepared: &'a Prepared,
        input: Input<'a>,
        map: Option<&'a Map>,
    ) -> Result<Self> {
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
            return Ok(Verdict {
                figures,
                report: None,
                islands: Vec::new(),
                island_names: Vec::new(),
                lines,
                json,
            });
        }
        let report = self.judge.report(coordinates, runner)?;
        let (islands, mut json) = (report.summaries(names), figures_json(&report.figures, names));
        let described = report.islands.iter().zip(&islands).zip(1..);
        json["islands"] = described
            .map(|((island, summary), number)| island_json(island, number, summary, names))
            .collect();
        Ok(Verdict {
            figures: report.figures.clone(),
            lines: report.lines(names),
            island_names: report.islands.iter().map(|island| island.name(names)).collect(),
            report: Some(report),
            islands,
            json,
        })
    }
}

/// What was found of one map.
pub struct Verdict {
    figures: Figures,
    pub report: Option<Report>,
    /// A sentence for each of the report's islands.
    pub islands: Vec<String>,
    pub island_names: Vec<String>,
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
                islands.iter().map(|island| island.map_or("", |at| &self.island_names[at as usize])),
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

fn island_json(island: &Island, number: usize, summary: &str, names: &Names) -> Value {
    let features = island
        .traits
        .iter()
        .map(|found| json!({ "name": names.feature(found.column), "effect": found.effect }));
    json!({
        "island": number,
        "name": island.name(names),
        "rows": island.rows.len(),
        "supported": island.supported,
        "pieces": island.pieces,
        "label": island.class.map(|(class, _)| names.class(class)),
        "label_share": island.class.map(|(_, share)| share),
        "features": features.collect::<Value>(),
        "source": island.source.map(|source| names.source(source)),
        "summary": summary,
    })
}
