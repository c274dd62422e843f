//! Parquet and Arrow files, a batch of rows at a time, so that only the result is held.

mod columns;
mod pages;

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use arrow_array::RecordBatch;
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::{ArrowError, DataType, Schema};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use super::guard::{damaged, guarded};
use super::input::Input;
use super::vectors::{self, Vectors};
use super::{ReadOptions, listed, text};
use crate::error::{Result, ensure};
use crate::table::{Cells, Column, Table, room_for};

pub(super) fn read_parquet(file: File, options: &ReadOptions) -> Result<Table> {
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
        let left_out = bytes.iter().map(|&at| schema.field(at).name().clone()).collect();
        let table = from_batches(batches, &schema, rows as usize, left_out, "Parquet", options)?;
        if table.rows != rows as usize {
            return Err(damaged("Parquet")(format!("it claims {rows} rows and has {}", table.rows)));
        }
        Ok(table)
    })
}

pub(super) fn read_ipc(input: Input, options: &ReadOptions) -> Result<Table> {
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
            return from_batches(reader, &schema, 0, Vec::new(), "Arrow", options);
        }
        let reader = StreamReader::try_new_buffered(file, None).map_err(damaged("Arrow"))?;
        let schema = reader.schema();
        let mut table = from_batches(reader, &schema, 0, Vec::new(), "Arrow", options)?;
        // The format allows a stream to stop after any batch.
        if !tail.ends_with(END_OF_STREAM) {
            table.notes.push("the Arrow stream has no end marker, so it may have been cut short".into());
        }
        Ok(table)
    })
}

/// What becomes of a column of the file.
enum Target {
    Column(Column),
    Block(Vectors),
    LeftOut,
}

fn from_batches(
    batches: impl Iterator<Item = std::result::Result<RecordBatch, ArrowError>>,
    schema: &Schema,
    expected_rows: usize,
    mut left_out: Vec<String>,
    format: &'static str,
    options: &ReadOptions,
) -> Result<Table> {
    let (mut targets, mut other_blocks) = (Vec::new(), Vec::new());
    for batch in batches {
        options.check_cancelled()?;
        let batch = batch.map_err(damaged(format))?;
        if batch.num_rows() == 0 {
            continue;
        }
        // A column of nulls stores nothing, so it can claim any length.
        room_for::<f64>(batch.num_rows())?;
        let arrays = columns::flattened(&batch);
        if targets.is_empty() {
            let candidates = arrays
                .iter()
                .enumerate()
                .filter_map(|(at, (name, array))| Some((at, columns::candidate(name, array)?)));
            let (places, candidates): (Vec<_>, Vec<_>) = candidates.unzip();
            let chosen = vectors::choose(&candidates, options)?
                .map(|(at, others)| (other_blocks = others, places[at]).1);
            for (at, (name, array)) in arrays.iter().enumerate() {
                targets.push(match columns::column(name, &array.slice(0, 0)) {
                    _ if chosen == Some(at) => Target::Block(Vectors::new(name, expected_rows)),
                    Some(column) if columns::is_worth_carrying(array) => {
                        Target::Column(column.with_room(expected_rows)?)
                    }
                    _ => Target::LeftOut,
                });
                if matches!(targets[at], Target::LeftOut) && !other_blocks.contains(name) {
                    left_out.push(name.clone());
                }
            }
        }
        for (target, (name, array)) in targets.iter_mut().zip(&arrays) {
            match target {
                Target::Column(column) => {
                    columns::column(name, array).map_or(Ok(()), |below| column.append(below))?
                }
                Target::Block(vectors) => columns::append_vectors(array, vectors)?,
                Target::LeftOut => {}
            }
        }
    }
    let (index, mut columns, mut block) = (pandas_index(schema), Vec::new(), None);
    for target in targets {
        match target {
            Target::Column(column) => {
                columns.push(Column { names_rows: index.contains(&column.name), ..retyped(column)? })
            }
            Target::Block(vectors) => block = Some(vectors.into_block()),
            Target::LeftOut => {}
        }
    }
    for column in columns.iter_mut().filter(|column| column.name.starts_with("__index_level_")) {
        (column.name, column.names_rows) = ("index".into(), true);
    }
    let mut table = Table { other_blocks, ..Table::new(columns, block)? };
    if !left_out.is_empty() {
        table.notes.push(format!("left out {}: raw bytes, long lists or nested values", listed(&left_out)));
    }
    Ok(table)
}

/// Text that spells dates or measurements is read as it would be from CSV. Whole numbers stay codes.
fn retyped(column: Column) -> Result<Column> {
    let Cells::Text(texts) = &column.cells else { return Ok(column) };
    if !texts.iter().take(50).any(|text| text.starts_with(|c: char| c.is_ascii_digit() || c == '-')) {
        return Ok(column);
    }
    let typed = text::infer(&column.name, texts.clone(), b'.')?.column;
    let is_code = typed
        .numbers()
        .is_some_and(|values| values.iter().all(|value| value.fract() == 0.0 || value.is_nan()));
    Ok(if is_code { column } else { typed })
}

/// The columns that pandas stored its index in.
fn pandas_index(schema: &Schema) -> Vec<String> {
    let facts =
        schema.metadata().get("pandas").and_then(|json| serde_json::from_str::<serde_json::Value>(json).ok());
    let names = facts.as_ref().and_then(|facts| facts["index_columns"].as_array()).into_iter().flatten();
    names.filter_map(|name| name.as_str()).map(String::from).collect()
}
