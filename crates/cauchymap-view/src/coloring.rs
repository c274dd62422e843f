//! From a table's column to the colours of a picture or a page.

use cauchymap_io::Column;
use cauchymap_plot::Colors;

/// How a column's values become colours.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Coloring<'a> {
    /// A colour for each distinct value.
    Classes,
    /// A scale of numbers. A column of text falls back to classes.
    Numbers,
    /// Classes along a scale, in this order.
    Ranks(&'a [String]),
}

impl Coloring<'_> {
    /// What suits a column that the user has said nothing about.
    pub fn usual(column: &Column, is_label: bool) -> Self {
        let measures = column.numbers().is_some_and(|values| !Colors::are_classes(values.iter(), is_label));
        if measures { Self::Numbers } else { Self::Classes }
    }

    /// The colour of each of the column's rows, under the column's name.
    pub fn of(self, column: &Column) -> Colors {
        if let (Self::Numbers, Some(values)) = (self, column.numbers()) {
            return Colors::numbers(&column.name, &values.iter().collect::<Vec<_>>());
        }
        let texts = column.spelled();
        let names = (0..texts.len()).map(|row| texts.value(row));
        match self {
            Self::Ranks(order) => Colors::ranks(&column.name, names, order),
            _ => Colors::categories(&column.name, names),
        }
    }
}
