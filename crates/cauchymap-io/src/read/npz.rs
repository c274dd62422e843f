//! NumPy's .npz: a zip of arrays, which may be the parts of a SciPy sparse matrix.

use std::fs::File;
use std::io::{BufReader, Read};

use zip::ZipArchive;

use super::guard::{damaged, guarded};
use super::npy::Array;
use super::{ReadOptions, listed, named_block};
use crate::error::{Result, bail};
use crate::table::{Block, Column, Entries, Sparsity, Table};

struct Arrays<'a>(ZipArchive<BufReader<&'a File>>);

impl<'a> Arrays<'a> {
    fn new(file: &'a File) -> Result<Self> {
        guarded("zip", || ZipArchive::new(BufReader::new(file)).map(Self).map_err(damaged("zip")))
    }

    fn members(&self) -> Vec<String> {
        self.0.file_names().flatten().map(|name| name.to_string()).collect()
    }

    fn names(&self) -> Vec<String> {
        self.members().iter().filter_map(|name| name.strip_suffix(".npy")).map(String::from).collect()
    }

    fn open(&mut self, name: &str) -> Result<Array<impl Read + use<'_, 'a>>> {
        let member = self.0.by_name(&format!("{name}.npy")).map_err(damaged(".npz"))?;
        // Deflate packs at most 1,032 bytes into one.
        let length = member.size().min(member.compressed_size().saturating_mul(1032));
        Array::open(member, Some(length))
    }
}

/// Tells an .npz file from a workbook, and refuses any other zip file.
pub(super) fn is_npz(mut file: &File) -> Result<bool> {
    let mut start = [0; 2];
    if file.read_exact(&mut start).is_err() || start != *b"PK" {
        return Ok(false);
    }
    let members = Arrays::new(file)?.members();
    if members.iter().any(|name| name.starts_with("xl/") || name == "content.xml") {
        return Ok(false);
    }
    if !members.iter().any(|name| name.ends_with(".npy")) {
        bail!("this zip archive ({}) is neither a workbook nor .npz; unpack it first", listed(&members));
    }
    Ok(true)
}

pub(super) fn read(file: &File, options: &ReadOptions) -> Result<Table> {
    let mut arrays = Arrays::new(file)?;
    let names = arrays.names();
    if ["format", "shape", "data"].iter().all(|part| names.iter().any(|name| name == part)) {
        return Table::new(Vec::new(), Some(sparse(&mut arrays, options)?));
    }
    let (mut tables, mut lists, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
    let mut first_error = None;
    for name in names {
        match arrays.open(&name) {
            Ok(array) if array.is_numeric() && array.shape.iter().skip(1).product::<usize>() > 1 => {
                tables.push((name, array.shape))
            }
            Ok(array) if array.shape.iter().skip(1).all(|&size| size == 1) => lists.push((name, array.shape)),
            other => {
                first_error = first_error.or(other.err());
                left_out.push(name);
            }
        }
    }
    let mut others: Vec<_> = tables.iter().map(|(name, _)| name.clone()).collect();
    let largest = (0..tables.len()).rev().max_by_key(|&at| tables[at].1.iter().product::<usize>());
    let Some(chosen) = named_block(&others, options)?.or(largest) else {
        first_error.map_or(Ok(()), Err)?;
        bail!("no array has rows of numbers; save one of two dimensions");
    };
    let name = others.remove(chosen);
    let mut block = arrays.open(&name)?.into_block(&name, options)?;
    let mut columns = Vec::new();
    for (name, shape) in lists {
        let array = arrays.open(&name)?;
        if shape.first() == Some(&block.rows) {
            columns.extend(
                array
                    .into_columns(&name, options)?
                    .into_iter()
                    .map(|column| Column { annotation: true, ..column }),
            );
        } else if shape == [block.columns] && !array.is_numeric() && block.column_names.is_empty() {
            block.column_names =
                array.into_columns(&name, options)?[0].spelled().iter().map(String::from).collect();
        } else {
            left_out.push(name);
        }
    }
    let mut table = Table { other_blocks: others, ..Table::new(columns, Some(block))? };
    if !left_out.is_empty() {
        table.notes.push(format!("left out {}: pickled, or not one value for each row", listed(&left_out)));
    }
    Ok(table)
}

/// What `scipy.sparse.save_npz` writes.
fn sparse(arrays: &mut Arrays, options: &ReadOptions) -> Result<Block> {
    let format = arrays.open("format")?.into_columns("", options)?;
    let format = format.first().map_or_default(|column| column.spelled().get(0).to_owned());
    let [rows, columns] = arrays.open("shape")?.into_indices::<usize>(options)?[..] else {
        bail!("the sparse array does not have two dimensions; reshape it into rows");
    };
    let values = arrays.open("data")?.into_numbers(options)?;
    match format.as_str() {
        "csr" | "csc" => {
            let offsets = arrays.open("indptr")?.into_indices(options)?;
            let indices = arrays.open("indices")?.into_indices(options)?;
            Block::from_compressed(Sparsity { offsets, indices }, values, [rows, columns], format == "csc")
        }
        "coo" => {
            let row_of = arrays.open("row")?.into_indices(options)?;
            let column_of = arrays.open("col")?.into_indices(options)?;
            Block::from_entries(Entries { rows: row_of, columns: column_of, values }, rows, columns)
        }
        other => bail!("sparse matrices in the form {other:?} are not read; save it with .tocsr()"),
    }
}
