//! The columns that the colour flags name.

use cauchymap_io::{Column, Result, Table, find_column};
use cauchymap_plot::Colors;
use cauchymap_view::Coloring;

/// Islands are classes, and trust has one scale on every map.
pub fn of_finding(column: &Column) -> Colors {
    match column.numbers().filter(|_| column.name == "trust") {
        Some(values) => Colors::between(&column.name, &values.iter().collect::<Vec<_>>(), [0.0, 1.0]),
        None => Coloring::Classes.of(column),
    }
}

/// A copy of the column that a flag names, taken before the features leave the table.
pub fn copied(table: &Table, name: &str, flag: &str) -> Result<Column> {
    let mut column = table.columns[find_column(table, name, flag)?].clone();
    column.detach();
    Ok(column)
}

/// A copy of the column that `--color` names, if it names one.
pub fn chosen(table: &Table, name: Option<&str>) -> Result<Option<Column>> {
    name.map(|name| copied(table, name, "--color")).transpose()
}
