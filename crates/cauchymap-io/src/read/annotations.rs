//! Columns from a second file, matched to the rows by a shared identifier or else by order.

use std::collections::HashMap;
use std::path::Path;

use super::{ReadOptions, projector, read_one};
use crate::error::{Result, bail, ensure};
use crate::table::{Block, Column, Table, shown};

/// Two columns that name the same rows.
struct Match {
    /// The position of the column among the annotations.
    key: usize,
    /// For each row of the table, its row among the annotations.
    rows: Vec<Option<usize>>,
    found: usize,
}

fn load(path: &Path, header_rows: Option<usize>, options: &ReadOptions) -> Result<Table> {
    let mut table = read_one(path, &ReadOptions { header_rows, ..options.for_companion() })?;
    if let Some(block) = table
        .block
        .take()
        .filter(|block| block.columns <= super::vectors::MAX_CARRIED && table.columns.is_empty())
    {
        let values = |block: &Block, at| Column {
            unnamed: true,
            ..Column::from_numbers(format!("column{}", at + 1), block.column(at))
        };
        table.columns = (0..block.columns).map(|at| values(&block, at)).collect();
    }
    ensure!(
        !table.columns.is_empty(),
        "{} has no columns to annotate with; name a table of labels",
        shown(path)
    );
    Ok(table)
}

/// The pair of columns that matches the most rows. Words count before numbers, which may be mere counters.
fn best_match(table: &Table, annotations: &Table) -> Option<Match> {
    let mut best: Option<((bool, usize), Match)> = None;
    for (key, theirs) in annotations.columns.iter().enumerate() {
        let pairs_with = |ours: &&Column| match (ours.numbers(), theirs.numbers()) {
            (Some(_), Some(values)) => {
                let same_name = !ours.unnamed && ours.name.eq_ignore_ascii_case(&theirs.name);
                (same_name || ours.names_rows && key == 0) && values.iter().all(|value| value.fract() == 0.0)
            }
            (None, None) => true,
            _ => key == 0 && ours.names_rows,
        };
        let mut candidates = table.columns.iter().filter(pairs_with).peekable();
        let Some(texts) = candidates.peek().map(|_| theirs.spelled()) else { continue };
        let row_of: HashMap<&str, usize> =
            texts.iter().zip(0..).filter(|(text, _)| !text.is_empty()).collect();
        if row_of.len() < texts.len() {
            continue;
        }
        for ours in candidates {
            let rows: Vec<_> = ours.spelled().iter().map(|text| row_of.get(text).copied()).collect();
            let found = rows.iter().flatten().count();
            let merit = (theirs.numbers().is_none(), found);
            // Two counters that merely overlap, as 0 to n − 1 and 1 to n do, do not name the same rows.
            let is_sure = ours.numbers().is_none()
                || ours.name.eq_ignore_ascii_case(&theirs.name)
                || found == table.rows;
            if is_sure
                && found * 2 >= table.rows.min(annotations.rows)
                && best.as_ref().is_none_or(|(best, _)| merit > *best)
            {
                best = Some((merit, Match { key, rows, found }));
            }
        }
    }
    best.map(|(_, found)| found)
}

/// The columns of a file with a row for each of the table's. The count settles whether it has a header.
fn in_order(loaded: Result<Table>, path: &Path, rows: usize, options: &ReadOptions) -> Result<Vec<Column>> {
    let count = loaded.as_ref().map_or(0, |loaded| loaded.rows);
    let loaded = match loaded {
        Ok(_) if count.abs_diff(rows) == 1 && path.is_file() => {
            load(path, Some(usize::from(count > rows)), options)
        }
        other => other,
    };
    match loaded {
        Ok(loaded) if loaded.rows == rows => Ok(loaded.columns),
        failed => {
            // A list of tokens or titles is not a table: a line may be blank, start with `#` or have commas.
            let is_text = std::fs::metadata(path).is_ok_and(|facts| facts.is_file());
            if is_text && let Ok(columns) = projector::read_metadata(path, rows, options) {
                return Ok(columns);
            }
            failed?;
            bail!(
                "{} has {count} rows for the input's {rows}, and no identifier in common with it; give it a row for \
                 each, or a column of the rows' names",
                shown(path)
            )
        }
    }
}

pub(super) fn attach(table: &mut Table, path: &Path, options: &ReadOptions) -> Result<()> {
    attach_loaded(table, load(path, None, options), path, options)
}

fn attach_loaded(
    table: &mut Table,
    mut loaded: Result<Table>,
    path: &Path,
    options: &ReadOptions,
) -> Result<()> {
    let mut matched = loaded.as_ref().ok().and_then(|loaded| best_match(table, loaded));
    // In a file of words with no header, the first row is mistaken for one.
    if matched.as_ref().is_some_and(|matched| matched.found < table.rows)
        && path.is_file()
        && let Ok(headless) = load(path, Some(0), options)
        && let Some(better) = best_match(table, &headless)
            .filter(|better| Some(better.found) > matched.as_ref().map(|matched| matched.found))
    {
        (loaded, matched) = (Ok(headless), Some(better));
    }
    let mut columns = match matched {
        None => {
            table.notes.push(format!("matched the annotations in {} to the rows by order", shown(path)));
            in_order(loaded, path, table.rows, options)?
        }
        Some(Match { key, rows, found }) => {
            let mut columns = loaded?.columns;
            let (key, total) = (columns.remove(key).name, table.rows);
            table.notes.push(format!(
                "matched the annotations in {} to {found} of {total} rows by `{key}`",
                shown(path)
            ));
            columns.iter().map(|column| column.take(&rows)).collect()
        }
    };
    if let [only] = &mut columns[..]
        && only.unnamed
    {
        (only.name, only.unnamed) = ("label".into(), false);
    }
    table.columns.extend(columns.into_iter().map(|column| Column { annotation: true, ..column }));
    table.make_names_distinct();
    table.files.push(path.into());
    Ok(())
}

/// The annotations of every row of an input that comes in batches. Of its own columns, only those that could
/// be identifiers are held meanwhile. The `outline` gets the notes.
pub(super) fn for_batches(
    mut batches: impl Iterator<Item = Result<Table>>,
    outline: &mut Table,
    path: &Path,
    options: &ReadOptions,
) -> Result<Vec<Column>> {
    const LONGEST_IDENTIFIER: usize = 256;
    let theirs = load(path, None, options);
    let could_match = |ours: &Column| match ours.numbers() {
        Some(_) => {
            ours.names_rows
                || (!ours.unnamed
                    && theirs.as_ref().is_ok_and(|theirs| theirs.position(&ours.name).is_some()))
        }
        None => ours.spelled().iter().all(|text| text.len() <= LONGEST_IDENTIFIER),
    };
    let first = batches.next().transpose()?.unwrap_or_default().columns;
    let (places, mut keys): (Vec<_>, Vec<_>) =
        first.into_iter().enumerate().filter(|c| could_match(&c.1)).unzip();
    keys.iter_mut().for_each(Column::detach);
    while let Some(batch) = (!keys.is_empty()).then(|| batches.next()).flatten() {
        let own = batch?.columns.into_iter().enumerate().filter(|(at, _)| places.contains(at));
        for (key, (_, mut below)) in keys.iter_mut().zip(own) {
            below.detach();
            key.append(below)?;
        }
    }
    outline.columns = keys;
    attach_loaded(outline, theirs, path, options)?;
    let mut annotations = std::mem::take(&mut outline.columns).split_off(places.len());
    Column::detach_all(&mut annotations);
    Ok(annotations)
}
