//! From a column to a picture's colours.

use std::collections::HashSet;

use cauchymap_io::{Column, Result, Table, find_column};
use cauchymap_plot::Colors;

/// Whole numbers are classes where there are few of them, or where the column is the label.
pub fn colors(column: &Column, is_label: bool) -> Colors {
    let most_classes = if is_label { 200 } else { 12 };
    let mut seen = HashSet::new();
    let mut is_class = |value: f64| {
        seen.insert(value.to_bits());
        value.fract() == 0.0 && seen.len() <= most_classes
    };
    match column.numbers() {
        Some(values) if !values.iter().filter(|value| !value.is_nan()).all(&mut is_class) => {
            Colors::numbers(&column.name, &values.iter().collect::<Vec<_>>())
        }
        _ => {
            let texts = column.spelled();
            Colors::categories(&column.name, (0..texts.len()).map(|row| texts.value(row)))
        }
    }
}

/// A copy of the column that `--color` names, taken before the features leave the table.
pub fn chosen(table: &Table, name: Option<&str>) -> Result<Option<Column>> {
    let copy = |at: usize| {
        let mut column = table.columns[at].clone();
        column.detach();
        column
    };
    name.map(|name| find_column(table, name, "--color").map(copy)).transpose()
}
