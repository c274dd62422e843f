//! The features' values, as the input had them.

use cauchymap_io::{Block, Column, Floats, Sparsity};
use serde_json::{Value, json};

use crate::pack::Arrays;

/// Up to this many values keep double precision, which doubles their size.
const MOST_DOUBLES: usize = 1 << 20;

pub(crate) fn pack(block: &Block, arrays: &mut Arrays) -> Value {
    let name =
        |at: usize| block.column_names.get(at).cloned().unwrap_or_else(|| format!("feature {}", at + 1));
    let values = match &block.values {
        Floats::F64(values) if values.len() <= MOST_DOUBLES => arrays.doubles(values),
        values => arrays.singles(&values.iter().map(|value| value as f32).collect::<Vec<_>>()),
    };
    let mut header = json!({ "names": (0..block.columns).map(name).collect::<Vec<_>>(), "values": values });
    if let Some(Sparsity { offsets, indices }) = &block.sparsity {
        header["offsets"] = arrays.integers(&offsets.iter().map(|&offset| offset as u32).collect::<Vec<_>>());
        header["indices"] = arrays.integers(indices);
    }
    header
}

/// A column of measurements with a few words among them, such as `n.d.`, becomes one of numbers.
pub(crate) fn measured(column: Column) -> Column {
    if column.numbers().is_some() {
        return column;
    }
    let texts = column.spelled();
    let present = (0..texts.len()).filter_map(|row| texts.value(row)).count();
    let numbers: Vec<f64> = texts.iter().map(|text| text.trim().parse().unwrap_or(f64::NAN)).collect();
    match numbers.iter().filter(|number| !number.is_nan()).count() * 2 > present {
        true => Column::from_numbers(&column.name, numbers),
        false => column,
    }
}
