//! TensorBoard's projector files: vectors with no header, and a line of metadata for each.

use std::path::{Path, PathBuf};

use super::input::Input;
use super::text::{from_inferred, infer};
use super::{ReadOptions, in_file};
use crate::error::{Result, ensure};
use crate::table::{Block, Column, Table, Texts};

const VECTORS: [&str; 6] = ["vectors", "vecs", "tensors", "tensor", "embeddings", "embedding"];

/// `metadata.tsv` beside `vectors.tsv`, or the like with the same words around them.
pub(super) fn metadata_for(vectors: &Path) -> Option<PathBuf> {
    let name = vectors.file_name()?.to_str().filter(|name| name.contains(".tsv"))?;
    let word = VECTORS.iter().find(|word| name.contains(*word))?;
    let paths =
        ["metadata", "meta", "labels"].map(|other| vectors.with_file_name(name.replacen(word, other, 1)));
    paths.into_iter().find(|path| path.is_file())
}

/// Makes a table of unnamed numbers into vectors, if it has metadata beside it.
pub(super) fn with_metadata(table: Table, path: &Path, options: &ReadOptions) -> Result<Table> {
    let bare =
        !options.transpose && table.columns.iter().all(|column| column.unnamed && column.numbers().is_some());
    let Some(metadata) = metadata_for(path).filter(|_| bare) else { return Ok(table) };
    let annotations = match options.annotations {
        Some(_) => Vec::new(),
        None => read_metadata(&metadata, table.rows, options).map_err(in_file(&metadata))?,
    };
    let block =
        Block { vectors: true, column_names: Vec::new(), ..Block::from_columns("vectors", table.columns) };
    Ok(Table { sources: table.sources, files: vec![metadata], ..Table::new(annotations, Some(block))? })
}

/// The lines are tokens, so `#`, `"` and a blank line are values. Several columns come with a header.
pub(super) fn read_metadata(path: &Path, rows: usize, options: &ReadOptions) -> Result<Vec<Column>> {
    let text = Input::open(path)?.into_text(options)?;
    let mut lines: Vec<_> = text.trim_start_matches('\u{feff}').lines().collect();
    let width = lines.first().map_or(1, |line| line.split('\t').count());
    while lines.len() > rows + usize::from(width > 1) && lines.pop_if(|line| line.is_empty()).is_some() {}
    ensure!(
        lines.len() == rows || lines.len() == rows + 1,
        "there are {} lines for {rows} vectors; give each vector a line",
        lines.len()
    );
    let (header, lines) = lines.split_at(lines.len() - rows);
    let mut columns = vec![Texts::default(); width];
    for line in lines {
        let mut fields = line.splitn(width, '\t');
        columns.iter_mut().for_each(|column| column.push(fields.next().unwrap_or("")));
    }
    let mut names = header.first().unwrap_or(if width == 1 { &"label" } else { &"" }).split('\t');
    let typed = columns.into_iter().map(|texts| infer(names.next().unwrap_or("").trim(), texts, b'.'));
    let table = from_inferred(typed.collect::<Result<_>>()?, Vec::new())?;
    Ok(table.columns.into_iter().map(|column| Column { annotation: true, ..column }).collect())
}
