//! Parquet and Arrow files, a batch of rows at a time, so that only the result is held.

mod columns;
mod pages;
mod parts;

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::sync::Arc;

use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::DataType;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parts::Parts;

use super::guard::{damaged, guarded};
use super::input::Input;
use super::text::Tally;
use super::{Format, ReadOptions};
use crate::error::{Result, ensure};
use crate::table::{Cells, Column, Table};

pub(super) fn read(input: Input, options: &ReadOptions) -> Result<Table> {
    let mut parts = open(input)?;
    let Some(all) = parts.next(None, options)? else { return Ok(Table::default()) };
    parts.table(all, |_, column| {
        let mut tally = may_be_typed(&column).then(Tally::default);
        add(&mut tally, &column);
        retyped(column, &tally)
    })
}

/// A file's rows, and a tally of each column whose texts may spell something else.
pub(super) struct Survey {
    batch_bytes: usize,
    tallies: Vec<Option<Tally>>,
    pub rows: usize,
}

impl Survey {
    /// Reads the file through, unless it states its rows and has no such column.
    pub fn new(input: Input, batch_bytes: usize, options: &ReadOptions) -> Result<Self> {
        let (mut parts, mut tallies, mut rows) = (open(input)?, Vec::new(), 0);
        while let Some(part) = parts.next(Some(batch_bytes), options)? {
            if rows == 0 {
                tallies.extend(part.columns.iter().map(|column| may_be_typed(column).then(Tally::default)));
            }
            if let Some(rows) = parts.claimed_rows.filter(|_| tallies.iter().all(Option::is_none)) {
                return Ok(Self { batch_bytes, tallies, rows });
            }
            tallies.iter_mut().zip(&part.columns).for_each(|(tally, column)| add(tally, column));
            rows += part.rows;
        }
        Ok(Self { batch_bytes, tallies, rows })
    }

    pub fn batches(
        self: Arc<Self>,
        input: Input,
        options: ReadOptions,
    ) -> Result<impl Iterator<Item = Result<Table>>> {
        let mut parts = open(input)?;
        Ok(std::iter::from_fn(move || {
            let part = parts.next(Some(self.batch_bytes), &options).transpose()?;
            let typed = |at: usize, column| retyped(column, self.tallies.get(at).unwrap_or(&None));
            Some(part.and_then(|part| parts.table(part, typed)))
        }))
    }
}

fn open(input: Input) -> Result<Parts> {
    match Format::of(input.start()) {
        Format::Parquet => open_parquet(input.into_file()?),
        _ => open_ipc(input),
    }
}

fn open_parquet(file: File) -> Result<Parts> {
    guarded("Parquet", || {
        let builder = ParquetRecordBatchReaderBuilder::try_new(pages::CheckedPages(file))
            .map_err(damaged("Parquet"))?;
        let rows = builder.metadata().file_metadata().num_rows();
        let groups = builder.metadata().row_groups();
        if groups.iter().try_fold(0i64, |all, group| all.checked_add(group.num_rows())) != Some(rows)
            || rows < 0
        {
            return Err(damaged("Parquet")("its counts of rows disagree"));
        }
        // Batches of about a million values; those of raw bytes, such as images, are not even decoded.
        let values: f64 =
            groups.iter().flat_map(|group| group.columns()).map(|chunk| chunk.num_values() as f64).sum();
        let batch = (1e6 * rows as f64 / values).clamp(64.0, 16_384.0) as usize;
        let schema = builder.schema().clone();
        let is_bytes = |at: &usize| {
            matches!(
                schema.field(*at).data_type(),
                DataType::Binary | DataType::LargeBinary | DataType::BinaryView
            )
        };
        let (bytes, wanted): (Vec<_>, Vec<_>) = (0..schema.fields().len()).partition(is_bytes);
        ensure!(
            !wanted.is_empty(),
            "the file has no columns of numbers or text; check the step that wrote it"
        );
        let mask = ProjectionMask::roots(builder.parquet_schema(), wanted);
        let batches = builder
            .with_projection(mask)
            .with_batch_size(batch.max(64))
            .build()
            .map_err(damaged("Parquet"))?;
        let mut parts = Parts::new(Box::new(batches), &schema, "Parquet");
        parts.left_out = bytes.iter().map(|&at| schema.field(at).name().clone()).collect();
        parts.claimed_rows = Some(rows as usize);
        Ok(parts)
    })
}

fn open_ipc(input: Input) -> Result<Parts> {
    const END_OF_STREAM: &[u8] = b"\xff\xff\xff\xff\0\0\0\0";
    let has_footer = input.start().starts_with(b"ARROW1");
    let (mut file, mut tail) = (input.into_file()?, [0; 10]);
    let before_tail = file.seek(SeekFrom::End(-10)).map_err(damaged("Arrow"))?;
    file.read_exact(&mut tail).and_then(|()| file.rewind()).map_err(damaged("Arrow"))?;
    guarded("Arrow", || {
        if has_footer {
            // The library allocates whatever length the file claims for its footer.
            if u64::from(u32::from_le_bytes([tail[0], tail[1], tail[2], tail[3]])) > before_tail {
                return Err(damaged("Arrow")("its footer is missing"));
            }
            let reader = FileReader::try_new_buffered(file, None).map_err(damaged("Arrow"))?;
            let schema = reader.schema();
            return Ok(Parts::new(Box::new(reader), &schema, "Arrow"));
        }
        let reader = StreamReader::try_new_buffered(file, None).map_err(damaged("Arrow"))?;
        let schema = reader.schema();
        let mut parts = Parts::new(Box::new(reader), &schema, "Arrow");
        // The format allows a stream to stop after any batch.
        if !tail.ends_with(END_OF_STREAM) {
            parts.notes.push("the Arrow stream has no end marker, so it may have been cut short".into());
        }
        Ok(parts)
    })
}

/// Whether a column's first texts begin as dates or measurements do.
fn may_be_typed(column: &Column) -> bool {
    let Cells::Text(texts) = &column.cells else { return false };
    texts.iter().take(50).any(|text| text.starts_with(|c: char| c.is_ascii_digit() || c == '-'))
}

fn add(tally: &mut Option<Tally>, column: &Column) {
    if let Some(tally) = tally {
        tally.add(&column.spelled(), b'.', |row| row);
    }
}

/// Text that spells dates or measurements is read as it would be from CSV. Whole numbers stay codes.
fn retyped(column: Column, tally: &Option<Tally>) -> Result<Column> {
    let is_code = |tally: &Tally| tally.numbers(b'.').is_some_and(|seen| !seen.has_fraction);
    match (tally, column.cells) {
        (Some(tally), Cells::Text(texts)) if !is_code(tally) => tally.column(&column.name, texts, b'.'),
        (_, cells) => Ok(Column { cells, ..column }),
    }
}
