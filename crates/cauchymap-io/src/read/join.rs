//! Several inputs as one table, one below the other.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use rayon::prelude::*;

use super::listed;
use crate::error::{Result, bail, ensure};
use crate::table::{Block, Column, Entries, Floats, Origin, Table, append, shown};

impl Table {
    /// A short name for each of the sources, with no more of its path than tells them apart.
    pub fn source_names(&self) -> Vec<String> {
        distinct_labels(&self.sources.iter().map(|source| &source.path).collect::<Vec<_>>())
    }

    /// Tables of the same columns, one below the other.
    pub fn stacked(tables: Vec<Self>) -> Result<Self> {
        if tables.is_empty() { Ok(Self::default()) } else { join(tables, None) }
    }
}

/// With the `inputs` that gave the tables, a column says which one each row came from.
pub(super) fn join(mut tables: Vec<Table>, inputs: Option<&[&Path]>) -> Result<Table> {
    if tables.len() == 1 {
        return Ok(tables.remove(0));
    }
    let path = |table: &Table| table.sources.first().map(|source| source.path.clone()).unwrap_or_default();
    let paths: Vec<_> = tables.iter().map(path).collect();
    for (table, path) in tables.iter().zip(&paths) {
        let alike = std::mem::discriminant(&table.origin) == std::mem::discriminant(&tables[0].origin)
            && table.block.is_some() == tables[0].block.is_some();
        ensure!(
            alike,
            "{} and {} hold different kinds of data; map them apart",
            shown(&paths[0]),
            shown(path)
        );
    }
    let counts: Vec<_> = tables.iter().map(|table| table.rows).collect();
    let mut notes = Vec::new();
    let columns = join_columns(&mut tables, &mut notes)?;
    let blocks: Vec<_> = tables.iter_mut().filter_map(|table| table.block.take()).collect();
    let block = if blocks.is_empty() { None } else { Some(join_blocks(blocks, &paths, &mut notes)?) };
    let mut joined = Table { other_blocks: tables[0].other_blocks.clone(), ..Table::new(columns, block)? };
    if let Some(inputs) = inputs {
        let labels = distinct_labels(inputs);
        let labels = labels.iter().zip(&counts).flat_map(|(label, &count)| std::iter::repeat_n(label, count));
        joined.columns.push(Column { annotation: true, ..Column::from_text("file", labels) });
        joined.make_names_distinct();
    }
    let common: Vec<_> = tables[0]
        .notes
        .iter()
        .filter(|note| tables.iter().all(|table| table.notes.contains(note)))
        .cloned()
        .collect();
    joined.notes.clone_from(&common);
    let mut above = 0;
    for (table, path) in tables.into_iter().zip(&paths) {
        let own = table.notes.iter().filter(|note| !common.contains(note));
        joined.notes.extend(own.map(|note| format!("{}: {note}", shown(path))));
        joined.files.extend(table.files);
        for mut source in table.sources {
            source.rows = source.rows.start + above..source.rows.end + above;
            joined.sources.push(source);
        }
        match (&mut joined.origin, table.origin) {
            (Origin::Cytometry(all), Origin::Cytometry(more)) => all.extend(more),
            (origin, first) => *origin = first,
        }
        above += table.rows;
    }
    joined.notes.extend(notes);
    Ok(joined)
}

/// The shortest part of the paths that tells them apart: the file's name, its folder's, or all of it.
fn distinct_labels(paths: &[impl AsRef<Path>]) -> Vec<String> {
    let parts: [fn(&Path) -> Option<&std::ffi::OsStr>; 2] =
        [|path| path.file_name(), |path| path.parent()?.file_name()];
    let labels = parts.iter().map(|part| -> Vec<String> {
        paths
            .iter()
            .map(|path| part(path.as_ref()).unwrap_or_default().to_string_lossy().into_owned())
            .collect()
    });
    let distinct = |labels: &Vec<String>| {
        labels.iter().filter(|label| !label.is_empty()).collect::<HashSet<_>>().len() == paths.len()
    };
    labels
        .into_iter()
        .find(distinct)
        .unwrap_or_else(|| paths.iter().map(|path| shown(path.as_ref())).collect())
}

/// A key for each name that ignores letter case, with a count that tells repeats apart.
pub(super) fn keys<'a>(names: impl Iterator<Item = &'a String> + Clone) -> Vec<(String, usize)> {
    let mut spellings = HashMap::<String, HashSet<&String>>::new();
    names.clone().for_each(|name| spellings.entry(name.to_lowercase()).or_default().extend([name]));
    let mut seen = HashMap::<String, usize>::new();
    let key = |name: &String| {
        let folded = name.to_lowercase();
        let key = if spellings[&folded].len() > 1 { name.clone() } else { folded };
        let count = seen.entry(key.clone()).or_default();
        *count += 1;
        (key, *count)
    };
    names.map(key).collect()
}

fn join_columns(tables: &mut [Table], notes: &mut Vec<String>) -> Result<Vec<Column>> {
    let (mut places, mut stacks) = (HashMap::new(), Vec::<Vec<Option<Column>>>::new());
    let (count, has_block) = (tables.len(), tables[0].block.is_some());
    for (at, table) in tables.iter_mut().enumerate() {
        for (key, column) in
            keys(table.columns.iter().map(|column| &column.name)).into_iter().zip(table.columns.drain(..))
        {
            let place = *places.entry(key).or_insert(stacks.len());
            stacks.resize_with(places.len(), || vec![None; count]);
            stacks[place][at] = Some(column);
        }
    }
    let is_shared = |stack: &Vec<Option<Column>>| stack.iter().all(Option::is_some);
    let partial: Vec<_> = stacks
        .iter()
        .filter(|stack| !is_shared(stack))
        .flat_map(|stack| stack.iter().flatten().next())
        .collect();
    let names: Vec<_> = partial.iter().map(|column| &column.name).collect();
    ensure!(
        has_block
            || (partial.len() < stacks.len()
                && !partial
                    .iter()
                    .any(|column| column.unnamed && !column.names_rows && column.numbers().is_some())),
        "the inputs do not have the same columns: {} are not in all of them; give them one header",
        listed(&names)
    );
    if !names.is_empty() {
        notes.push(format!("not in every input, and so only annotations: {}", listed(&names)));
    }
    let counts: Vec<_> = tables.iter().map(|table| table.rows).collect();
    let stacked = |stack: Vec<Option<Column>>| {
        let shared = is_shared(&stack);
        let model = stack.iter().flatten().next().map(|column| (column.name.clone(), column.names_rows));
        let mut parts = stack
            .into_iter()
            .zip(&counts)
            .map(|(column, &rows)| column.unwrap_or_else(|| Column::from_numbers("", vec![f32::NAN; rows])));
        let mut column = parts.next().expect("there are several inputs");
        parts.try_for_each(|below| column.append(below))?;
        (column.name, column.names_rows) = model.unwrap_or_default();
        column.annotation |= !shared;
        Ok(column)
    };
    stacks.into_par_iter().map(stacked).collect()
}

pub(super) fn join_blocks(
    mut blocks: Vec<Block>,
    paths: &[std::path::PathBuf],
    notes: &mut Vec<String>,
) -> Result<Block> {
    if blocks.iter().all(|block| !block.column_names.is_empty())
        && blocks.iter().any(|block| block.column_names != blocks[0].column_names)
    {
        let all_keys: Vec<_> = blocks.iter().map(|block| keys(block.column_names.iter())).collect();
        let places: Vec<HashMap<_, _>> = all_keys.iter().map(|keys| keys.iter().zip(0..).collect()).collect();
        let shared: Vec<_> =
            all_keys[0].iter().filter(|key| places.iter().all(|places| places.contains_key(key))).collect();
        ensure!(
            !shared.is_empty(),
            "the inputs' matrices have no column name in common; name their columns alike"
        );
        notes.push(format!("kept the {} columns of the matrix that every input has", shared.len()));
        for (block, places) in blocks.iter_mut().zip(&places) {
            *block = select_columns(block, &shared.iter().map(|key| places[key]).collect::<Vec<_>>())?;
        }
    }
    let sparse = blocks.iter().any(|block| block.sparsity.is_some());
    let mut blocks = blocks.into_iter().map(|block| match block.sparsity {
        None if sparse => select_sparse(&block, &(0..block.columns).collect::<Vec<_>>())
            .map(|sparse| Block { values: sparse.values, sparsity: sparse.sparsity, ..block }),
        _ => Ok(block),
    });
    let mut all = blocks.next().expect("there are several inputs")?;
    for (block, path) in blocks.zip(&paths[1..]) {
        let block = block?;
        if block.columns != all.columns {
            bail!(
                "{} has {} numbers in a row and {} has {}; map them apart",
                shown(&paths[0]),
                all.columns,
                shown(path),
                block.columns
            );
        }
        if let Some((all, more)) = all.sparsity.as_mut().zip(block.sparsity) {
            let above = all.indices.len() as u64;
            append(&mut all.offsets, more.offsets[1..].iter().map(|offset| offset + above))?;
            append(&mut all.indices, more.indices.into_iter())?;
        }
        all.values.append(&block.values)?;
        all.rows += block.rows;
    }
    Ok(all)
}

fn select_columns(block: &Block, chosen: &[usize]) -> Result<Block> {
    let selected = if block.sparsity.is_some() {
        select_sparse(block, chosen)?
    } else {
        let mut values = Floats::with_room(block.rows * chosen.len())?;
        for row in 0..block.rows {
            values.extend(
                &chosen.iter().map(|at| block.values.get(row * block.columns + at)).collect::<Vec<_>>(),
            )?;
        }
        Block::dense("", values, block.rows, chosen.len())
    };
    let of_chosen = |names: &[String]| chosen.iter().filter_map(|&at| names.get(at).cloned()).collect();
    Ok(Block {
        name: block.name.clone(),
        column_names: of_chosen(&block.column_names),
        feature_types: of_chosen(&block.feature_types),
        ..selected
    })
}

/// The chosen columns of any block, as a sparse one.
fn select_sparse(block: &Block, chosen: &[usize]) -> Result<Block> {
    let mut new_place = vec![None; block.columns];
    chosen.iter().zip(0..).for_each(|(&old, new)| new_place[old] = Some(new));
    let (mut entries, mut values) = (Entries::default(), Vec::new());
    for row in 0..block.rows {
        let span = match &block.sparsity {
            Some(sparsity) => sparsity.offsets[row] as usize..sparsity.offsets[row + 1] as usize,
            None => row * block.columns..(row + 1) * block.columns,
        };
        values.clear();
        for at in span.clone().filter(|&at| block.values.get(at) != 0.0) {
            let old =
                block.sparsity.as_ref().map_or(at - span.start, |sparsity| sparsity.indices[at] as usize);
            if let Some(new) = new_place[old] {
                entries.rows.push(row as u32);
                entries.columns.push(new);
                values.push(block.values.get(at));
            }
        }
        entries.values.extend(&values)?;
    }
    Block::from_entries(entries, block.rows, chosen.len())
}
