//! The flags for reading and preparing the input.

use std::path::PathBuf;

use cauchymap::{Metric, Runner};
use cauchymap_io::{Fill, Graph, PrepareOptions, ReadOptions, Recipe, Result, Scale, Table};
use clap::Args;

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// Files or folders, joined by column name; - is standard input
    #[arg(required = true, value_name = "INPUT", help_heading = None)]
    pub inputs: Vec<PathBuf>,
    /// Map the file's columns instead of its rows
    #[arg(long)]
    transpose: bool,
    /// A workbook's sheet, by name or by number from 1
    #[arg(long)]
    sheet: Option<String>,
    /// The list column, .npz array, or .h5ad layer or obsm key to map
    #[arg(long, value_name = "NAME")]
    matrix: Option<String>,
    /// A table that annotates the rows, matched by identifier or by order
    #[arg(long, value_name = "FILE")]
    annotations: Option<PathBuf>,
    /// A text file's separator, such as ';' or tab
    #[arg(long, value_name = "CHAR", value_parser = separator)]
    separator: Option<char>,
    /// A text file's decimal mark
    #[arg(long, value_name = "CHAR")]
    decimal: Option<char>,
    /// How many rows of names head the table; 0 for none
    #[arg(long, value_name = "N")]
    header_rows: Option<usize>,
    /// Lines to pass over at the top
    #[arg(long, value_name = "N")]
    skip_lines: Option<usize>,
}

fn separator(text: &str) -> std::result::Result<char, String> {
    match text {
        "tab" | "\\t" => Ok('\t'),
        "space" => Ok(' '),
        _ => text.parse().map_err(|_| "give one character, tab or space".into()),
    }
}

impl Reading {
    /// `wanted` are the columns that other flags name, which may be genes.
    pub fn options(&self, wanted: &[&Option<String>]) -> ReadOptions {
        ReadOptions {
            transpose: self.transpose,
            sheet: self.sheet.clone(),
            block: self.matrix.clone(),
            wanted_columns: wanted.iter().copied().flatten().cloned().collect(),
            annotations: self.annotations.clone(),
            separator: self.separator,
            decimal: self.decimal,
            header_rows: self.header_rows,
            skip_lines: self.skip_lines.unwrap_or(0),
            ..ReadOptions::default()
        }
    }

    pub fn read(&self, options: &ReadOptions, runner: &Runner) -> Result<Table> {
        runner.install(|| cauchymap_io::read(&self.inputs, options))
    }

    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.inputs.iter().chain(&self.annotations).cloned()
    }
}

#[derive(Args)]
#[command(
    next_help_heading = "Preparation (COLUMNS: names with commas between, patterns with *, or first:last)"
)]
pub struct Preparing {
    /// The column of classes: never a feature, and the picture's colours [default: the evident one]
    #[arg(long, value_name = "COLUMN")]
    pub label: Option<String>,
    /// Make the map from these columns alone
    #[arg(long, value_name = "COLUMNS")]
    features: Vec<String>,
    /// Add these columns to the features; a category becomes a 0/1 column for each level
    #[arg(long, value_name = "COLUMNS")]
    include: Vec<String>,
    /// Leave these columns out of the features
    #[arg(long, value_name = "COLUMNS")]
    exclude: Vec<String>,
    /// The kind of data: table, counts or cytometry
    #[arg(long)]
    recipe: Option<Recipe>,
    /// none, z-score, min-max, log or arcsinh [default: z-score for columns in different units]
    #[arg(long)]
    scale: Option<Scale>,
    /// What values are divided by before arcsinh
    #[arg(long, value_name = "C")]
    cofactor: Option<f64>,
    /// Numbers or words that stand for a missing value; none turns off the search for them
    #[arg(long, value_name = "CODES", allow_hyphen_values = true)]
    missing: Vec<String>,
    /// What replaces a missing value: neighbors, mean, zero or error
    #[arg(long, value_name = "HOW")]
    fill: Option<Fill>,
    /// Variable genes to keep of counts
    #[arg(long, value_name = "N")]
    genes: Option<usize>,
    /// Principal components to keep of counts
    #[arg(long, value_name = "N")]
    components: Option<usize>,
    /// Leave an FCS file's spillover matrix unused
    #[arg(long)]
    no_compensation: bool,
    /// The input is a graph of distances or of affinities: a square matrix or a list of edges
    #[arg(long, value_name = "KIND", conflicts_with = "metric")]
    pub graph: Option<Graph>,
}

impl Preparing {
    pub fn options(&self, metric: Option<Metric>) -> PrepareOptions {
        PrepareOptions {
            label: self.label.clone(),
            features: self.features.clone(),
            include: self.include.clone(),
            exclude: self.exclude.clone(),
            recipe: self.recipe,
            scale: self.scale,
            cofactor: self.cofactor,
            missing: self.missing.clone(),
            fill: self.fill,
            genes: self.genes,
            components: self.components,
            no_compensation: self.no_compensation,
            graph: self.graph,
            metric,
        }
    }
}
