//! The account of what was done: lines on standard error as the work goes, and JSON at the end.

use std::time::Instant;

use cauchymap::{Plan, Runner};
use cauchymap_io::{Preparation, Prepared, Result};
use serde_json::{Map, Value, json};

use crate::flags::Running;
use crate::misuse;
use crate::terminal::{self, Progress};

pub struct Account {
    pub progress: Progress,
    json: bool,
    began: Instant,
    pub lines: Vec<String>,
    facts: Map<String, Value>,
}

/// A line with its topic, the word before its first colon, set in a column.
pub fn aligned(line: &str) -> String {
    let (topic, text) =
        line.split_once(": ").filter(|(topic, _)| topic.len() <= 12).unwrap_or(("note", line));
    format!("{topic:12} {text}")
}

impl Account {
    pub fn begin(running: &Running) -> Result<(Self, Runner<'static>)> {
        let progress = Progress { quiet: running.quiet };
        let runner = Runner::new(running.threads).map_err(misuse)?.watched_by(progress);
        Ok((
            Self {
                progress,
                json: running.json,
                began: Instant::now(),
                lines: Vec::new(),
                facts: Map::new(),
            },
            runner,
        ))
    }

    pub fn tell(&mut self, line: impl Into<String>) {
        let line = line.into();
        if !self.progress.quiet {
            terminal::say(&aligned(&line));
        }
        self.lines.push(line);
    }

    /// Adds an object's entries to the JSON.
    pub fn record(&mut self, facts: Value) {
        if let Value::Object(facts) = facts {
            self.facts.extend(facts);
        }
    }

    /// Does work outside the engine's own stages, with a spinner, and records its time.
    pub fn during<T>(&mut self, name: &'static str, work: impl FnOnce() -> T) -> T {
        let began = Instant::now();
        let outcome = self.progress.during(name, work);
        self.stage_took(name, began.elapsed().as_secs_f64());
        outcome
    }

    fn stage_took(&mut self, name: &str, seconds: f64) {
        self.facts.entry("stage_seconds").or_insert(json!({}))[name] = seconds.into();
    }

    pub fn of_input(&mut self, preparation: &Preparation, prepared: &Prepared) {
        self.tell(format!("rows: {}", prepared.table.rows));
        prepared.table.notes.iter().for_each(|note| self.tell(format!("read: {note}")));
        prepared.notes.iter().for_each(|note| self.tell(note));
        let roles: Map<_, _> =
            prepared.roles.iter().map(|(name, role)| (name.clone(), role.to_string().into())).collect();
        self.record(json!({
            "rows": prepared.table.rows,
            "empty_rows": prepared.empty_rows.len(),
            "features": if prepared.graph.is_some() { 0 } else { prepared.matrix.columns() },
            "feature_names": preparation.features(),
            "roles": roles,
            "label": prepared.label().map(|label| &label.name),
        }));
    }

    pub fn of_plan(&mut self, plan: &Plan) {
        self.tell(format!("settings: {plan}"));
        plan.notes.iter().for_each(|note| self.tell(format!("note: {note}")));
        self.record(json!({
            "algorithm": plan.algorithm.name(),
            "dims": plan.dims,
            "perplexity": plan.perplexity,
            "perplexities": plan.scales.iter().map(|scale| scale.perplexity).collect::<Vec<_>>(),
            "neighbors": plan.neighbors,
            "metric": plan.metric.map_or("precomputed", |metric| metric.name()),
            "method": plan.method.name(),
            "init": plan.init.name(),
            "schedule": plan.schedule.to_string(),
            "seed": plan.seed,
            "estimated_bytes": plan.memory,
        }));
    }

    pub fn close(mut self, runner: &Runner) -> Result<()> {
        let (seconds, threads) = (self.began.elapsed().as_secs_f64(), runner.threads());
        runner.seconds().iter().for_each(|&(stage, seconds)| self.stage_took(stage.name(), seconds));
        self.tell(format!("time: {seconds:.2} s on {threads} thread{}", if threads == 1 { "" } else { "s" }));
        self.record(json!({ "seconds": seconds, "threads": threads, "account": self.lines }));
        if self.json { terminal::print(&Value::Object(self.facts).to_string()) } else { Ok(()) }
    }
}
