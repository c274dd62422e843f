//! Arrow's arrays as columns and as vectors.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{
    Array, ArrayRef, PrimitiveArray, RecordBatch, downcast_integer_array, downcast_temporal_array,
};
use arrow_schema::DataType;

use crate::error::Result;
use crate::read::element::truth;
use crate::read::vectors::{Candidate, MAX_CARRIED, Vectors};
use crate::table::{Cells, Column, Floats};

/// The batch's columns, with those inside a struct named as `meta.author`.
pub(super) fn flattened(batch: &RecordBatch) -> Vec<(String, ArrayRef)> {
    fn add(name: String, array: &ArrayRef, all: &mut Vec<(String, ArrayRef)>) {
        match array.as_struct_opt() {
            Some(parts) => parts
                .fields()
                .iter()
                .zip(parts.columns())
                .for_each(|(field, part)| add(format!("{name}.{}", field.name()), part, all)),
            None => all.push((name, array.clone())),
        }
    }
    let mut all = Vec::new();
    batch
        .schema()
        .fields()
        .iter()
        .zip(batch.columns())
        .for_each(|(field, array)| add(field.name().trim().into(), array, &mut all));
    all
}

fn converted<T: ArrowPrimitiveType, N: Copy>(
    array: &PrimitiveArray<T>,
    missing: N,
    convert: impl Fn(T::Native) -> N,
) -> Vec<N> {
    match array.null_count() {
        0 => array.values().iter().map(|&value| convert(value)).collect(),
        _ => array.iter().map(|value| value.map_or(missing, &convert)).collect(),
    }
}

fn floats(array: &dyn Array) -> Option<Floats> {
    let scaled = |value: f64, scale: i8| value / 10f64.powi(scale.into());
    Some(match *array.data_type() {
        DataType::Float16 => converted(array.as_primitive::<Float16Type>(), f32::NAN, f32::from).into(),
        DataType::Float32 => converted(array.as_primitive::<Float32Type>(), f32::NAN, |value| value).into(),
        DataType::Float64 => converted(array.as_primitive::<Float64Type>(), f64::NAN, |value| value).into(),
        DataType::Decimal32(_, scale) => {
            converted(array.as_primitive::<Decimal32Type>(), f64::NAN, |v| scaled(v.into(), scale)).into()
        }
        DataType::Decimal64(_, scale) => {
            converted(array.as_primitive::<Decimal64Type>(), f64::NAN, |v| scaled(v as f64, scale)).into()
        }
        DataType::Decimal128(_, scale) => {
            converted(array.as_primitive::<Decimal128Type>(), f64::NAN, |v| scaled(v as f64, scale)).into()
        }
        DataType::Null => vec![f32::NAN; array.len()].into(),
        _ => return None,
    })
}

fn integers(array: &dyn Array) -> Option<Vec<Option<i128>>> {
    downcast_integer_array!(
        array => Some(array.iter().map(|value| value.map(i128::from)).collect()),
        DataType::Decimal128(_, 0) => Some(array.as_primitive::<Decimal128Type>().iter().collect()),
        _ => None
    )
}

/// Dates and times in ISO 8601; those with a time zone in UTC.
fn dates(array: &dyn Array) -> Option<Vec<String>> {
    fn spelled<T: ArrowTemporalType<Native: Into<i64>>>(
        array: &PrimitiveArray<T>,
        at: usize,
    ) -> Option<String>
    where
        i64: From<T::Native>,
    {
        Some(match array.data_type() {
            _ if array.is_null(at) => return None,
            DataType::Date32 | DataType::Date64 => array.value_as_date(at)?.to_string(),
            DataType::Timestamp(_, Some(_)) => format!("{}Z", array.value_as_datetime(at)?),
            DataType::Timestamp(..) => {
                array.value_as_datetime(at)?.to_string().trim_end_matches(" 00:00:00").to_owned()
            }
            _ => array.value_as_time(at)?.to_string(),
        })
    }
    downcast_temporal_array!(array => Some((0..array.len()).map(|at| spelled(array, at).unwrap_or_default()).collect()), _ => None)
}

/// Durations in seconds.
fn seconds(array: &dyn Array) -> Option<Vec<f64>> {
    use arrow_schema::TimeUnit::*;
    Some(match array.data_type() {
        DataType::Duration(Second) => {
            converted(array.as_primitive::<DurationSecondType>(), f64::NAN, |v| v as f64)
        }
        DataType::Duration(Millisecond) => {
            converted(array.as_primitive::<DurationMillisecondType>(), f64::NAN, |v| v as f64 / 1e3)
        }
        DataType::Duration(Microsecond) => {
            converted(array.as_primitive::<DurationMicrosecondType>(), f64::NAN, |v| v as f64 / 1e6)
        }
        DataType::Duration(Nanosecond) => {
            converted(array.as_primitive::<DurationNanosecondType>(), f64::NAN, |v| v as f64 / 1e9)
        }
        _ => return None,
    })
}

/// The values inside a list array, and those of each row; a missing list has none.
fn lists(array: &dyn Array) -> Option<(ArrayRef, Vec<Range<usize>>)> {
    let (values, bounds): (_, Vec<usize>) = match array.data_type() {
        DataType::List(_) => (
            array.as_list::<i32>().values(),
            array.as_list::<i32>().offsets().iter().map(|&at| at as usize).collect(),
        ),
        DataType::LargeList(_) => (
            array.as_list::<i64>().values(),
            array.as_list::<i64>().offsets().iter().map(|&at| at as usize).collect(),
        ),
        DataType::FixedSizeList(_, size) => {
            (array.as_fixed_size_list().values(), (0..=array.len()).map(|row| row * *size as usize).collect())
        }
        _ => return None,
    };
    let first = bounds[0];
    let span =
        |row: usize| if array.is_null(row) { 0..0 } else { bounds[row] - first..bounds[row + 1] - first };
    Some((values.slice(first, bounds[array.len()] - first), (0..array.len()).map(span).collect()))
}

/// The array as a column, or `None` for a type that has no place in a table.
pub(super) fn column(name: &str, array: &dyn Array) -> Option<Column> {
    fn texts<'a>(name: &str, texts: impl Iterator<Item = Option<&'a str>>) -> Option<Column> {
        Some(Column::from_text(name, texts.map(Option::unwrap_or_default)))
    }
    if let Some(values) = integers(array) {
        return Some(Column::from_integers(name, values.iter().copied()));
    }
    if let Some(values) = floats(array).or_else(|| seconds(array).map(Floats::from)) {
        return Some(Column::from_numbers(name, values));
    }
    if let Some(dates) = dates(array) {
        return Some(Column::new(name, Cells::Dates(dates.into_iter().collect())));
    }
    if let Some((values, spans)) = lists(array) {
        let values = column(name, &values)?.spelled().into_owned();
        let spelled = |(row, span): (usize, Range<usize>)| match array.is_null(row) {
            true => String::new(),
            false => format!("[{}]", span.map(|at| values.get(at)).collect::<Vec<_>>().join(", ")),
        };
        return Some(Column::from_text(name, spans.into_iter().enumerate().map(spelled)));
    }
    match array.data_type() {
        DataType::Utf8 => texts(name, array.as_string::<i32>().iter()),
        DataType::LargeUtf8 => texts(name, array.as_string::<i64>().iter()),
        DataType::Utf8View => texts(name, array.as_string_view().iter()),
        DataType::Boolean => texts(name, array.as_boolean().iter().map(|value| value.map(truth))),
        DataType::FixedSizeBinary(..=32) => {
            let hex = |bytes: Option<&[u8]>| {
                bytes.unwrap_or_default().iter().map(|byte| format!("{byte:02x}")).collect::<String>()
            };
            Some(Column::from_text(name, array.as_fixed_size_binary().iter().map(hex)))
        }
        DataType::Dictionary(..) => {
            let array = array.as_any_dictionary();
            let rows: Vec<_> =
                integers(array.keys())?.into_iter().map(|key| key.map(|key| key as usize)).collect();
            Some(column(name, array.values())?.take(&rows))
        }
        _ => None,
    }
}

/// Long lists, such as tokens, would swamp the output.
pub(super) fn is_worth_carrying(array: &dyn Array) -> bool {
    lists(array).is_none_or(|(values, _)| values.len() <= MAX_CARRIED * array.len())
}

/// The numbers inside a list array, lists of lists flattened, and those of each row.
fn numeric_lists(array: &dyn Array) -> Option<(ArrayRef, Vec<Range<usize>>)> {
    let (values, spans) = lists(array)?;
    if values.data_type().is_numeric() {
        return Some((values, spans));
    }
    let (values, inner) = numeric_lists(&values)?;
    let whole = |span: Range<usize>| {
        if span.is_empty() { span } else { inner[span.start].start..inner[span.end - 1].end }
    };
    Some((values, spans.into_iter().map(whole).collect()))
}

pub(super) fn candidate(name: &str, array: &dyn Array) -> Option<Candidate> {
    let (values, spans) = numeric_lists(array)?;
    Candidate::new(name, spans.iter().map(Range::len), values.data_type().is_floating())
}

pub(super) fn append_vectors(array: &dyn Array, vectors: &mut Vectors) -> Result<()> {
    let Some((values, spans)) = numeric_lists(array) else { return Ok(()) };
    if let Some(values) = values.as_primitive_opt::<Float32Type>().filter(|values| values.null_count() == 0) {
        return spans.into_iter().try_for_each(|span| {
            vectors.next_row(span.len())?.extend_single(values.values()[span].iter().copied())
        });
    }
    let whole = || {
        Some(
            integers(&values)?
                .iter()
                .map(|value| value.map_or(f64::NAN, |value| value as f64))
                .collect::<Vec<_>>()
                .into(),
        )
    };
    let values = floats(&values).or_else(whole).unwrap_or_default();
    spans.into_iter().try_for_each(|span| match &values {
        Floats::F32(values) => vectors.next_row(span.len())?.extend_single(values[span].iter().copied()),
        Floats::F64(values) => vectors.next_row(span.len())?.extend(&values[span]),
    })
}
