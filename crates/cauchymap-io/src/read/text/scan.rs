//! Turning the rows into columns, in parallel.

use std::sync::Arc;

use rayon::prelude::*;

use super::fields::{Document, Row};
use super::layout::{Layout, ragged};
use super::numbers::{self, Form, IRREGULAR, OTHER};
use crate::error::Result;
use crate::read::ReadOptions;
use crate::table::{Cells, Column, Floats, Spelling, Texts};

/// Some rows, column after column; small enough to stay in the cache.
struct Tile {
    values: Vec<f64>,
    forms: Vec<Form>,
    texts: Vec<Texts>,
}

/// What a pass over the rows does with a column.
#[derive(Clone, Copy, PartialEq)]
enum Task {
    Parse,
    /// Copy its fields to this place among the texts.
    Copy(usize),
    Pass,
}

#[derive(Default)]
struct Gathered {
    values: Floats,
    form: Form,
    texts: Texts,
}

impl Tile {
    fn fill(&mut self, document: &Document, rows: &[Row], tasks: &[Task], layout: &Layout) -> Result<()> {
        let mark = layout.decimal_mark;
        self.texts.fill(Texts::default());
        for (at, &row) in rows.iter().enumerate() {
            let mut fields = document.fields(row);
            let places = self.values[at..].iter_mut().step_by(rows.len());
            for (column, ((into, seen), task)) in places.zip(&mut self.forms).zip(tasks).enumerate() {
                if !matches!(task, Task::Copy(_))
                    && let Some((value, form)) = fields.next_number(mark, *seen)
                {
                    *into = value;
                    *seen |= form;
                    continue;
                }
                let field = match fields.next() {
                    None if column < layout.required && !document.is_bare(row) => {
                        return Err(ragged(document, row, layout.required));
                    }
                    field => field.unwrap_or_default(),
                };
                let (value, form) = match task {
                    Task::Copy(place) => {
                        self.texts[*place].push(&field);
                        continue;
                    }
                    _ if field.is_empty() => (f64::NAN, 0),
                    _ if *seen & OTHER != 0 => continue,
                    _ => numbers::bare(&field, mark).unwrap_or_else(|| {
                        (f64::NAN, if crate::is_missing(&field) { IRREGULAR } else { OTHER })
                    }),
                };
                *into = value;
                *seen |= form;
            }
            if fields.any(|extra| !extra.is_empty()) {
                return Err(ragged(document, row, tasks.len()));
            }
        }
        Ok(())
    }
}

/// One pass over the rows, which copies the fields of some columns and may parse the rest.
fn gather(
    document: &Document,
    layout: &Layout,
    copied: &[bool],
    rest: Task,
    options: &ReadOptions,
) -> Result<Vec<Gathered>> {
    let (width, mut places) = (copied.len(), 0..);
    let tasks: Vec<_> =
        copied.iter().map(|&copy| if copy { places.next().map_or(rest, Task::Copy) } else { rest }).collect();
    // An odd height keeps the columns of a tile from sharing cache sets.
    let height = ((32_768 / width).max(8) | 1).min(document.rows.len());
    let count = (rayon::current_num_threads() * 8)
        .min((1 << 24) / (height * width) + 1)
        .min(document.rows.len().div_ceil(height));
    let tile = |_| Tile {
        values: vec![0.0; height * width],
        forms: vec![0; width],
        texts: vec![Texts::default(); places.start],
    };
    let mut tiles: Vec<_> = (0..count).map(tile).collect();
    let room = document.rows.len().min(document.text.len() / width + 1);
    let column = |task: &Task| {
        Ok(Gathered {
            values: Floats::with_room(if *task == Task::Parse { room } else { 0 })?,
            ..Gathered::default()
        })
    };
    let mut columns = tasks.iter().map(column).collect::<Result<Vec<_>>>()?;
    for wave in document.rows.chunks(height * count) {
        options.check_cancelled()?;
        let filled = tiles.par_iter_mut().zip(wave.par_chunks(height));
        let filled: Vec<_> = filled.map(|(tile, rows)| tile.fill(document, rows, &tasks, layout)).collect();
        filled.into_iter().collect::<Result<()>>()?;
        columns.par_iter_mut().enumerate().try_for_each(|(at, column)| {
            for (tile, rows) in tiles.iter().zip(wave.chunks(height)) {
                column.form |= tile.forms[at];
                match tasks[at] {
                    Task::Parse if column.form & OTHER == 0 => {
                        column.values.extend(&tile.values[at * rows.len()..][..rows.len()])?
                    }
                    Task::Copy(place) => column.texts.extend(tile.texts[place].iter()),
                    _ => {}
                }
            }
            Result::Ok(())
        })?;
    }
    Ok(columns)
}

/// Every column of a document whose rows are all data: as numbers if they are bare, and else as text that is
/// still to be typed.
pub(super) fn columns(
    document: &Arc<Document>,
    layout: &Layout,
    options: &ReadOptions,
) -> Result<Vec<Column>> {
    if document.rows.is_empty() {
        return Ok(Vec::new());
    }
    let mut columns = gather(document, layout, &layout.wordy, Task::Parse, options)?;
    // Columns with something that the sample did not show are read again, as text.
    let surprising: Vec<_> = columns.iter().map(|column| column.form & OTHER != 0).collect();
    if surprising.contains(&true) {
        let again = gather(document, layout, &surprising, Task::Pass, options)?;
        columns
            .iter_mut()
            .zip(again)
            .filter(|(_, again)| !again.texts.is_empty())
            .for_each(|(column, again)| *column = again);
    }
    let finish = |(at, gathered): (usize, Gathered)| {
        let name = &layout.names[at];
        if !gathered.texts.is_empty() {
            return Column::new(name, Cells::Text(gathered.texts));
        }
        let spelling = match gathered.form {
            0 => Spelling::Double,
            form if form.is_power_of_two() && form < IRREGULAR => Spelling::Decimals(form.ilog2() as usize),
            _ => Spelling::InFile(document.clone(), at),
        };
        Column { spelling, ..Column::from_numbers(name, gathered.values) }
    };
    Ok(columns.into_iter().enumerate().map(finish).collect())
}
