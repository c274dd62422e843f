//! A square table of distances, whole or as one triangle.

use std::path::Path;

use super::{ReadOptions, in_file, read_one};
use crate::error::{Result, bail, ensure};
use crate::table::{Block, Column, Floats, Origin, Table, either_precision};

pub(super) fn read(path: &Path, options: &ReadOptions) -> Result<Table> {
    let mut table = read_one(path, options)?;
    // Distances such as 0, 1, 2 in the first row look like a header.
    if table.block.is_none()
        && table.rows + 1 == distance_columns(&table).len()
        && path.is_file()
        && options.header_rows.is_none()
    {
        let headless = read_one(path, &ReadOptions { header_rows: Some(0), ..options.clone() });
        table = headless
            .ok()
            .filter(|headless| headless.rows == distance_columns(headless).len())
            .unwrap_or(table);
    }
    square(table).map_err(in_file(path))
}

fn distance_columns(table: &Table) -> Vec<usize> {
    let is_distance = |column: &Column| column.numbers().is_some() && !column.names_rows;
    (0..table.columns.len()).filter(|&at| is_distance(&table.columns[at])).collect()
}

fn square(mut table: Table) -> Result<Table> {
    if table.block.is_none() {
        let mut places = distance_columns(&table);
        // One column too many is the rows' numbers, if the header repeats them.
        if places.len() == table.rows + 1
            && table.columns[places[0]].spelled().get(0) == table.columns[places[1]].name
        {
            table.columns[places.remove(0)].names_rows = true;
        }
        let (distances, others): (Vec<_>, Vec<_>) =
            table.columns.drain(..).enumerate().partition(|(at, _)| places.binary_search(at).is_ok());
        table.columns = others.into_iter().map(|(_, column)| Column { annotation: true, ..column }).collect();
        table.block =
            Some(Block::from_columns("distances", distances.into_iter().map(|(_, column)| column).collect()));
    }
    let Some(block) = &mut table.block else { unreachable!("made above") };
    ensure!(
        block.sparsity.is_none(),
        "a table of distances needs every pair, and this one is sparse; save it dense, or give --graph distances"
    );
    let size = table.rows;
    ensure!(
        block.columns == size,
        "a table of distances is square, and this one has {size} rows of {} numbers",
        block.columns
    );
    if let Some(names) = table.columns.first().map(Column::spelled) {
        let sorted = |mut names: Vec<String>| (names.sort_unstable(), names).1;
        let names: Vec<_> = names.iter().map(String::from).collect();
        ensure!(
            names == block.column_names || sorted(names) != sorted(block.column_names.clone()),
            "the rows and the columns of distances are in different orders; sort both alike"
        );
    }
    either_precision!(&mut block.values, values => symmetrise(values, size, |value| value as _))?;
    block.vectors = false;
    table.origin = Origin::Distances;
    Ok(table)
}

/// Fills an empty triangle from the other, and evens out rounding.
fn symmetrise<T: Copy + Into<f64>>(values: &mut [T], size: usize, cast: impl Fn(f64) -> T) -> Result<()> {
    let get = |values: &[T], row: usize, column: usize| values[row * size + column].into();
    let is_blank = |upper: bool| {
        let pairs = (0..size)
            .flat_map(|row| (0..row).map(move |column| if upper { (column, row) } else { (row, column) }));
        pairs.map(|(row, column)| get(values, row, column)).all(|value| value == 0.0 || value.is_nan())
    };
    let (no_upper, no_lower) = (is_blank(true), is_blank(false));
    let tolerance =
        1e-3 * values.iter().map(|&value| value.into()).filter(|value| value.is_finite()).fold(0.0, f64::max);
    for row in 0..size {
        for column in 0..=row {
            let (lower, upper) = (get(values, row, column), get(values, column, row));
            let place = || format!("row {}, column {}", row + 1, column + 1);
            let distance = match () {
                _ if row == column && lower.abs() > tolerance => {
                    bail!(
                        "{} is {lower} and not 0; if these are similarities, give 1 - similarity instead",
                        place()
                    )
                }
                _ if row == column => 0.0,
                _ if upper.is_nan() || (no_upper && !lower.is_nan()) => lower,
                _ if lower.is_nan() || no_lower => upper,
                _ if (lower - upper).abs() > tolerance => {
                    bail!("{} is {lower} but {upper} across the diagonal; make the table symmetric", place())
                }
                _ => lower / 2.0 + upper / 2.0,
            };
            ensure!(
                distance.is_finite() && distance >= -tolerance,
                "{} is {distance}; give every pair a distance of 0 or more",
                place()
            );
            values[row * size + column] = cast(distance.max(0.0));
            values[column * size + row] = values[row * size + column];
        }
    }
    Ok(())
}
