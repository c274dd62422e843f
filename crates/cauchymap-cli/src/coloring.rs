//! From a column to a picture's colours.

use cauchymap_io::{Column, Result, Table, find_column};
use cauchymap_plot::Colors;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum ColorAs {
    Classes,
    Numbers,
}

impl ColorAs {
    pub fn of(column: &Column, is_label: bool) -> Self {
        let measures = column.numbers().is_some_and(|values| !Colors::are_classes(values.iter(), is_label));
        if measures { Self::Numbers } else { Self::Classes }
    }
}

pub fn colors(column: &Column, is_label: bool) -> Colors {
    colors_as(column, ColorAs::of(column, is_label))
}

pub fn colors_as(column: &Column, kind: ColorAs) -> Colors {
    match column.numbers().filter(|_| kind == ColorAs::Numbers) {
        Some(values) => Colors::numbers(&column.name, &values.iter().collect::<Vec<_>>()),
        None => {
            let texts = column.spelled();
            Colors::categories(&column.name, (0..texts.len()).map(|row| texts.value(row)))
        }
    }
}

pub fn ranks(column: &Column, order: &[String]) -> Colors {
    let texts = column.spelled();
    Colors::ranks(&column.name, (0..texts.len()).map(|row| texts.value(row)), order)
}

/// Islands are classes, and trust has one scale on every map.
pub fn of_finding(column: &Column) -> Colors {
    match column.numbers().filter(|_| column.name == "trust") {
        Some(values) => Colors::between(&column.name, &values.iter().collect::<Vec<_>>(), [0.0, 1.0]),
        None => colors_as(column, ColorAs::Classes),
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
