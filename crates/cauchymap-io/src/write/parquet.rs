//! Parquet, with numbers as numbers wherever that loses nothing.
//!
//! A column's type depends on all of its rows, so batches wait in a temporary file until the last has come.

use std::fs::File;
use std::io::{BufWriter, Seek, Write};
use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int64Type};
use arrow_array::{ArrayRef, Float64Array, Int64Array, LargeStringArray, RecordBatch};
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::errors::Result;
use parquet::file::properties::WriterProperties;

use crate::table::{Column, Floats, Spelling};

/// A row group is held in memory until it has this many bytes.
const GROUP_BYTES: usize = 32_000_000;

/// The types that hold every value of a column so far without loss.
#[derive(Clone)]
struct Types {
    name: String,
    is_result: bool,
    numbers: bool,
    whole: bool,
    single: bool,
    /// Identifiers too long for a float may still fit a 64-bit integer.
    long: bool,
}

impl Types {
    /// Takes account of more rows, and gives them in the forms that may be needed: as numbers if they are,
    /// and as they were spelled unless they are results.
    fn admit(&mut self, column: &Column) -> Vec<ArrayRef> {
        let given = |value: f64| Some(value).filter(|value| !value.is_nan());
        let is_whole = |values: &Floats| {
            values.iter().filter_map(given).all(|value| value.fract() == 0.0 && value.abs() < 1e16)
        };
        self.numbers &= super::lossless_numbers(column).is_some();
        self.whole &= !self.is_result && column.numbers().is_some_and(is_whole);
        self.single &= matches!(column.spelling, Spelling::Single);
        let mut forms: Vec<ArrayRef> = Vec::new();
        if let Some(values) = column.numbers() {
            forms.push(Arc::new(values.iter().map(given).collect::<Float64Array>()));
        }
        if !self.is_result {
            let spelled = column.spelled();
            let texts = spelled.iter().map(|text| Some(text).filter(|text| !text.is_empty()));
            self.long &= column.numbers().is_some()
                && !column.zero_padded
                && texts.clone().flatten().all(|text| text.parse::<i64>().is_ok() && !text.starts_with('+'));
            forms.push(Arc::new(texts.collect::<LargeStringArray>()));
        }
        forms
    }

    /// The column in its final type, from the next of the forms.
    fn settle<'a>(&self, forms: &mut impl Iterator<Item = &'a ArrayRef>) -> Option<ArrayRef> {
        let first = forms.next()?;
        let values = first.as_primitive_opt::<Float64Type>();
        let spelled = if values.is_some() && !self.is_result { forms.next()? } else { first };
        Some(match values.filter(|_| self.numbers) {
            Some(values) if self.whole => Arc::new(values.unary::<_, Int64Type>(|value| value as i64)),
            Some(values) if self.single => Arc::new(values.unary::<_, Float32Type>(|value| value as f32)),
            Some(_) => first.clone(),
            None if self.long => {
                let texts = spelled.as_string_opt::<i64>()?.iter();
                Arc::new(texts.map(|text| text?.parse().ok()).collect::<Int64Array>())
            }
            None => spelled.clone(),
        })
    }
}

pub(super) struct Waiting {
    /// Where the temporary file goes.
    folder: PathBuf,
    types: Vec<Types>,
    earlier: Option<StreamWriter<BufWriter<File>>>,
    last: Option<RecordBatch>,
}

impl Waiting {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, types: Vec::new(), earlier: None, last: None }
    }

    pub fn append(&mut self, columns: &[(String, &Column)], results: usize) -> Result<()> {
        if let Some(last) = self.last.take() {
            let earlier = match &mut self.earlier {
                Some(earlier) => earlier,
                none => none.insert(StreamWriter::try_new_buffered(
                    tempfile::tempfile_in(&self.folder)?,
                    &last.schema(),
                )?),
            };
            earlier.write(&last)?;
        }
        let any = |(at, (name, column)): (usize, &(String, &Column))| {
            let [numbers, whole, single, long] = [true; 4];
            let is_result = at < results && column.numbers().is_some();
            Types { name: name.clone(), is_result, numbers, whole, single, long }
        };
        self.types.extend(columns.iter().enumerate().skip(self.types.len()).map(any));
        let forms = self.types.iter_mut().zip(columns).flat_map(|(types, (_, column))| types.admit(column));
        self.last = Some(RecordBatch::try_from_iter_with_nullable(forms.map(|form| ("", form, true)))?);
        Ok(())
    }

    pub fn write(self, out: impl Write + Send) -> Result<()> {
        let settled = |forms: &RecordBatch| {
            let forms = &mut forms.columns().iter();
            let columns =
                self.types.iter().filter_map(|types| Some((&types.name, types.settle(forms)?, true)));
            RecordBatch::try_from_iter_with_nullable(columns)
        };
        let Some(last) = self.last.as_ref().map(settled).transpose()? else { return Ok(()) };
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let mut writer = ArrowWriter::try_new(out, last.schema(), Some(properties))?;
        if let Some(earlier) = self.earlier {
            let mut file = earlier.into_inner()?.into_inner().map_err(|error| error.into_error())?;
            file.rewind()?;
            for forms in StreamReader::try_new_buffered(file, None)? {
                writer.write(&settled(&forms?)?)?;
                if writer.memory_size() > GROUP_BYTES {
                    writer.flush()?;
                }
            }
        }
        writer.write(&last)?;
        writer.close().map(drop)
    }
}
