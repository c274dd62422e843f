//! A map in any program's file: which numbers are its coordinates, and which row each belongs to.

use std::collections::HashMap;
use std::path::Path;

use cauchymap_io::{Block, Column, Error, Prepared, ReadOptions, Result, Table, find_column};

/// What programs call their axes, less the number, likeliest first.
const STEMS: [&str; 12] =
    ["tsne", "umap", "pacmap", "trimap", "phate", "sne", "embedding", "dim", "component", "mds", "pca", "pc"];

pub struct MapFile {
    shown: String,
    table: Table,
    axes: Vec<Vec<f64>>,
    /// Where in the file the axes were found.
    origin: String,
}

/// `X_tSNE_1` is `tsne`.
fn stem(name: &str) -> String {
    let name = name.to_lowercase();
    name.trim_start_matches("obsm/")
        .trim_start_matches("x_")
        .replace(|letter: char| !letter.is_alphabetic(), "")
}

/// The columns that are evidently coordinates: by their names, or as the only ones with fractions.
fn evident(columns: &[Column]) -> Option<Vec<&Column>> {
    let numbers = || columns.iter().filter(|column| column.numbers().is_some() && !column.names_rows);
    let numbered = |column: &&Column| column.name.ends_with(|letter: char| letter.is_ascii_digit());
    let with_stem = |wanted: &&str| numbers().filter(numbered).filter(|c| stem(&c.name) == *wanted).collect();
    if let Some(named) = STEMS.iter().map(with_stem).find(|named: &Vec<_>| !named.is_empty()) {
        return Some(named);
    }
    let letters =
        ["x", "y", "z"].iter().map_while(|&axis| numbers().find(|c| c.name.eq_ignore_ascii_case(axis)));
    let has_fractions =
        |column: &&Column| column.numbers().is_some_and(|all| all.iter().any(|v| v.fract().abs() > 0.0));
    let letters = Some(letters.collect()).filter(|letters: &Vec<_>| letters.len() > 1);
    let mut candidates =
        letters.into_iter().chain([numbers().filter(has_fractions).collect(), numbers().collect()]);
    candidates.find(|found| !found.is_empty()).filter(|found| found.len() <= 3)
}

impl MapFile {
    /// `wanted` names the columns, or the one array, that hold the coordinates. Call it inside a pool.
    pub fn read(path: &Path, wanted: &[String]) -> Result<Self> {
        let (mut table, shown) =
            (cauchymap_io::read(&[path], &ReadOptions::default())?, path.display().to_string());
        let arrays = || table.block.iter().map(|block| &block.name).chain(&table.other_blocks);
        let array = match wanted {
            [] => STEMS.iter().find_map(|&wanted| arrays().find(|name| stem(name) == wanted)),
            [wanted] => arrays().find(|name| *name == wanted),
            _ => None,
        };
        let array = array.cloned();
        if array.as_ref().is_some_and(|name| table.other_blocks.contains(name)) {
            table =
                cauchymap_io::read(&[path], &ReadOptions { block: array.clone(), ..ReadOptions::default() })?;
        }
        let named = |name: &String| find_column(&table, name, "--coordinates").map(|at| &table.columns[at]);
        let is_bare = table.columns.is_empty() && table.other_blocks.is_empty();
        let is_map =
            |block: &&Block| array.is_some() || (wanted.is_empty() && (block.columns <= 3 || is_bare));
        let block = table.block.as_ref().filter(is_map);
        if let Some(block) = block {
            let axes = (0..block.columns).map(|axis| block.column(axis)).collect();
            let origin = array.unwrap_or(format!("the {} columns", block.columns));
            return Ok(Self { shown, table, axes, origin });
        }
        let columns = match wanted {
            [] => evident(&table.columns).ok_or_else(|| {
                Error::Data(format!(
                    "{shown} has no evident coordinates; give a map whose columns are called tsne1, tsne2 or x, y"
                ))
            })?,
            _ => wanted.iter().map(named).collect::<Result<_>>()?,
        };
        let axis = |column: &&Column| match column.numbers() {
            Some(values) => Ok(values.iter().collect()),
            None => Err(Error::Data(format!(
                "column `{}` of {shown} holds text; name columns of numbers",
                column.name
            ))),
        };
        let axes = columns.iter().map(axis).collect::<Result<_>>()?;
        let origin = columns.iter().map(|column| &*column.name).collect::<Vec<_>>().join(", ");
        Ok(Self { shown, table, axes, origin })
    }

    /// The coordinates of the matrix's rows, row after row, and how they were found.
    pub fn coordinates(&self, prepared: &Prepared) -> Result<(Vec<f64>, String)> {
        let (Self { shown, table, axes, origin }, input) = (self, &prepared.table);
        let mut note = format!("{origin} of {shown}");
        let rows: Vec<usize> = match self.matched(prepared) {
            Some((rows, name)) => {
                note += &format!(", its rows matched by {name}");
                rows
            }
            None if table.rows == input.rows => prepared.mapped_rows().collect(),
            None if table.rows == prepared.matrix.rows() => (0..table.rows).collect(),
            None => {
                return Err(Error::Data(format!(
                    "{shown} has {} rows and the input has {}; give a map with a row for each, in the same order",
                    table.rows, input.rows
                )));
            }
        };
        let mut values = Vec::new();
        for row in rows {
            if let Some(axis) = axes.iter().position(|axis| !axis[row].is_finite()) {
                let (number, value, place) = (axis + 1, axes[axis][row], table.place(row));
                return Err(Error::Data(format!(
                    "coordinate {number} is {value} at {place}; give every row a place"
                )));
            }
            values.extend(axes.iter().map(|axis| axis[row]));
        }
        Ok((values, note))
    }

    /// The map's row for each of the matrix's, where an identifier that both have says that the order differs.
    fn matched(&self, prepared: &Prepared) -> Option<(Vec<usize>, &str)> {
        let rows_by = |ours: &Column, theirs: &Column| {
            let (ours, theirs) = (ours.spelled(), theirs.spelled());
            let mut places = HashMap::new();
            theirs
                .iter()
                .zip(0..)
                .try_for_each(|(name, row)| places.insert(name, row).is_none().then_some(()))?;
            prepared.mapped_rows().map(|row| places.remove(ours.get(row))).collect::<Option<Vec<usize>>>()
        };
        let pairs = self
            .table
            .columns
            .iter()
            .flat_map(|theirs| prepared.table.columns.iter().map(move |ours| (ours, theirs)));
        // Row names that are numbers may be no more than a count.
        let are_names = |column: &Column| {
            column.names_rows && !column.spelled().iter().all(|name| name.parse::<u64>().is_ok())
        };
        let mut alike = pairs.filter(|(ours, theirs)| {
            are_names(ours)
                || are_names(theirs)
                || (ours.name == theirs.name && !theirs.unnamed && !theirs.names_rows)
        });
        let (rows, name) = alike.find_map(|(ours, theirs)| Some((rows_by(ours, theirs)?, &*theirs.name)))?;
        (self.table.rows != prepared.table.rows || !rows.iter().copied().eq(prepared.mapped_rows()))
            .then_some((rows, name))
    }
}
