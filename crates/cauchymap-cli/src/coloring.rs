//! From a column to a picture's colours.

use cauchymap_io::{Column, Result, Table, find_column};
use cauchymap_plot::Colors;

pub fn colors(column: &Column, is_label: bool) -> Colors {
    match column.numbers() {
        Some(values) if !Colors::are_classes(values.iter(), is_label) => {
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
