//! A map as an HTML page.

use std::collections::HashSet;

use cauchymap_io::{Column, Preparation, Prepared, Result, Table};
use cauchymap_plot::Colors;
use cauchymap_view::{Page, Panel};
use clap::Args;
use serde_json::json;

use crate::account::Account;
use crate::verdict::Verdict;

#[derive(Args, Default)]
pub struct Sharing {
    /// Put the features' values in the .html page, to colour by and to rank for any selection. Whoever gets
    /// the page gets them too
    #[arg(long)]
    pub page_features: bool,
}

/// A copy of the table from before its features were prepared, if the page is to hold them.
#[derive(Default)]
pub struct Kept(Option<Table>);

impl Sharing {
    pub fn keep(&self, table: &Table) -> Result<Kept> {
        Page::check_rows(table.rows)?;
        Ok(Kept(self.page_features.then(|| {
            let block = table.block.as_ref().filter(|block| Page::takes(block)).cloned();
            // Of far too many columns none is kept: the features among them would be too many as well.
            let fit = table.columns.len() * table.rows <= 2 * Page::MOST_FEATURE_VALUES;
            Table { columns: if fit { table.columns.clone() } else { Vec::new() }, block, ..Table::default() }
        })))
    }
}

/// A map of the matrix's rows.
pub struct Shown<'a> {
    pub title: &'a str,
    pub coordinates: &'a [f32],
    pub verdict: Option<&'a Verdict>,
}

/// What the maps of a page share.
pub struct Source<'a> {
    pub title: &'a str,
    pub preparation: &'a Preparation,
    pub prepared: &'a Prepared,
    pub kept: &'a Kept,
    /// The column that `--color` chose.
    pub color: Option<&'a Column>,
    /// `--color` as it was typed, which may be `trust` or `island`.
    pub color_name: Option<&'a str>,
    /// The picture's colours, where flags may have made them other than the usual ones.
    pub colors: Option<&'a Colors>,
    /// The column that `--names` chose.
    pub names: Option<&'a Column>,
    /// Computed columns of the output table, other than the coordinates, `island` and `trust`.
    pub results: &'a [Column],
}

pub fn build(source: &Source, maps: &[Shown]) -> Result<Page> {
    let Source { preparation, prepared, .. } = *source;
    let mut page = Page::new(source.title, prepared.table.rows, &prepared.empty_rows)?;

    for &Shown { title, coordinates, verdict } in maps {
        let caption = &verdict.map(Verdict::caption).unwrap_or_default();
        let findings = verdict.and_then(Verdict::findings);
        page.add_map(Panel { title, caption, coordinates, findings: findings.as_ref() })?;
    }
    let label = prepared.label().map(|label| &label.name);
    let color = source.color.map(|column| &*column.name).or(source.color_name);
    if let (Some(name), Some(colors)) = (color.or(label.map(String::as_str)), source.colors) {
        page.color_like(name, colors.clone());
    }
    source.results.iter().try_for_each(|column| page.add_result(column))?;
    prepared
        .table
        .columns
        .iter()
        .try_for_each(|column| page.add_column(column, label == Some(&column.name)))?;

    match &source.kept.0 {
        _ if prepared.graph.is_some() => {}
        None => page.withhold_features("--page-features"),
        Some(table) if preparation.block().is_some() => page.add_features(table.block.as_ref())?,
        Some(table) if table.columns.is_empty() => page.add_features(None)?,
        Some(table) => {
            let features: HashSet<String> = preparation.features().into_iter().collect();
            let columns = table.columns.iter().filter(|column| features.contains(&column.name));
            page.add_feature_columns(columns.cloned().collect())?;
        }
    }
    for feature in source.color.into_iter().chain(source.names) {
        if !page.has(&feature.name) {
            page.add_feature(feature)?;
        }
    }
    source.names.inspect(|column| page.name_by(&column.name));
    color.inspect(|name| page.color_by(name));
    Ok(page)
}

/// Makes the page, and tells the user what it holds.
pub fn html(make: impl FnOnce() -> Result<Page>, account: &mut Account) -> Result<String> {
    let (contents, html) = account.during("page", || -> Result<_> {
        let page = make()?;
        Ok((page.contents(), page.html()?))
    })?;
    account.tell(format!("page: {contents}"));
    account.record(json!({ "page": contents }));
    Ok(html)
}
