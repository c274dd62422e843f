//! Parquet, with numbers as numbers wherever that loses nothing.

use std::io::Write;
use std::sync::Arc;

use arrow_array::{ArrayRef, Float32Array, Float64Array, Int64Array, LargeStringArray, RecordBatch};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use crate::table::{Column, Floats, Spelling};

fn array(column: &Column, is_result: bool) -> ArrayRef {
    let given = |value: f64| Some(value).filter(|value| !value.is_nan());
    let is_whole = |values: &Floats| {
        values.iter().filter_map(given).all(|value| value.fract() == 0.0 && value.abs() < 1e16)
    };
    match super::lossless_numbers(column) {
        Some(values) if !is_result && is_whole(values) => Arc::new(
            values.iter().map(|value| given(value).map(|value| value as i64)).collect::<Int64Array>(),
        ),
        Some(values) if matches!(column.spelling, Spelling::Single) => Arc::new(
            values.iter().map(|value| given(value).map(|value| value as f32)).collect::<Float32Array>(),
        ),
        Some(values) => Arc::new(values.iter().map(given).collect::<Float64Array>()),
        None => {
            let spelled = column.spelled();
            let texts = spelled.iter().map(|text| Some(text).filter(|text| !text.is_empty()));
            // Identifiers too long for a float still fit a 64-bit integer.
            let long = texts.clone().map(|text| text.map(str::parse::<i64>).transpose());
            match (column.numbers().is_some() && !column.zero_padded)
                .then(|| long.collect::<Result<Int64Array, _>>())
            {
                Some(Ok(integers)) => Arc::new(integers),
                _ => Arc::new(texts.collect::<LargeStringArray>()),
            }
        }
    }
}

pub(super) fn write(
    out: impl Write + Send,
    columns: &[(String, &Column)],
    results: usize,
) -> parquet::errors::Result<()> {
    let arrays = columns.iter().enumerate().map(|(at, (name, column))| (name, array(column, at < results)));
    let batch = RecordBatch::try_from_iter(arrays)?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut writer = ArrowWriter::try_new(out, batch.schema(), Some(properties))?;
    writer.write(&batch)?;
    writer.close().map(drop)
}
