//! anndata's .h5ad: the cells' annotations, and one of its matrices.

use hdf5_pure::{AttrValue, Datatype};

use super::data::{Store, element};
use super::frame;
use crate::error::{Result, bail, ensure};
use crate::read::{copy_wanted_columns, find_name, named_block};
use crate::table::{Block, Column, Floats, Table};

/// A matrix with a row for each cell.
struct Place {
    name: String,
    path: String,
    /// The frame that describes its columns, if they are genes.
    genes: Option<&'static str>,
}

fn places(store: &Store) -> Result<Vec<Place>> {
    let top = store.members("")?;
    let has = |name: &str| top.iter().any(|member| member == name);
    let mut places = Vec::new();
    let mut add = |name: &str, path: String, genes| {
        let taken = places.iter().any(|place: &Place| place.name == name);
        places.push(Place { name: if taken { path.clone() } else { name.into() }, path, genes });
    };
    if has("X") {
        add("X", "X".into(), Some("var"));
    }
    if has("raw.X") {
        add("raw", "raw.X".into(), Some("raw.var"));
    } else if store.members("raw")?.iter().any(|member| member == "X") {
        add("raw", "raw/X".into(), Some("raw/var"));
    }
    store.members("layers")?.iter().for_each(|name| add(name, format!("layers/{name}"), Some("var")));
    if store.dataset("obsm").is_some() {
        frame::fields(&store.array("obsm")?).iter().for_each(|member| add(&member.name, "obsm".into(), None));
    } else {
        store.members("obsm")?.iter().for_each(|name| add(name, format!("obsm/{name}"), None));
    }
    Ok(places)
}

/// Before anndata 0.7, `obsm` was one dataset of records with an array in each field.
fn record_field(store: &Store, name: &str) -> Result<Block> {
    let array = store.array("obsm")?;
    let fields = frame::fields(&array);
    let found = fields.iter().find(|member| member.name == name).and_then(|member| match &member.datatype {
        Datatype::Array { base_type, .. } => Some((member, element(base_type)?)),
        _ => None,
    });
    let Some((member, element)) = found else {
        bail!("`{name}` is not a matrix of numbers; choose another with --matrix")
    };
    let (size, mut values) = (member.datatype.type_size() as usize, Floats::default());
    store.read_slabs(&array, |slab| {
        let mut records = slab.chunks_exact(array.datatype.type_size() as usize);
        records.try_for_each(|record| {
            element.packed(&record[member.byte_offset as usize..][..size]).append_numbers(&mut values)
        })
    })?;
    let rows = values.len() / (size / element.size).max(1);
    Ok(Block::dense(name, values, rows, size / element.size))
}

fn matrix(store: &Store, place: &Place) -> Result<Block> {
    let Place { name, path, .. } = place;
    if path == "obsm" {
        return record_field(store, name);
    }
    if store.dataset(path).is_some() {
        let (values, shape) = store.numbers(path)?;
        return Ok(Block::dense(name, values, shape[0], shape[1..].iter().product()));
    }
    let attributes = store.group_attributes(path)?;
    let either = |keys: [&str; 2]| keys.iter().find_map(|&key| attributes.get(key));
    let encoding = either(["encoding-type", "h5sparse_format"]).and_then(AttrValue::as_str).unwrap_or("");
    match (
        encoding.trim_end_matches("_matrix"),
        either(["shape", "h5sparse_shape"]).and_then(AttrValue::to_u64s).as_deref(),
    ) {
        (form @ ("csr" | "csc"), Some(&[rows, columns])) => Ok(Block {
            name: name.clone(),
            ..store.sparse(path, [rows as usize, columns as usize], form == "csc")?
        }),
        ("dataframe", _) => {
            Ok(Block::from_columns(name, frame::read(store, path)?.into_iter().skip(1).collect()))
        }
        _ => bail!("`{name}` is not a matrix of numbers; choose another with --matrix"),
    }
}

/// The genes' names and 10x's feature types.
fn genes(store: &Store, place: &Place) -> Result<[Vec<String>; 2]> {
    let columns = place.genes.map(|path| frame::read(store, path)).transpose()?.unwrap_or_default();
    let texts = |column: Option<&Column>| {
        column.map(|column| column.spelled().iter().map(String::from).collect()).unwrap_or_default()
    };
    Ok([texts(columns.first()), texts(columns.iter().find(|column| column.name == "feature_types"))])
}

fn load(store: &Store, place: &Place, [column_names, feature_types]: [Vec<String>; 2]) -> Result<Block> {
    let block = matrix(store, place)?;
    if column_names.is_empty() {
        return Ok(block);
    }
    ensure!(
        column_names.len() == block.columns && [0, block.columns].contains(&feature_types.len()),
        "`{}` has {} columns for {} genes; save the file again",
        place.name,
        block.columns,
        column_names.len()
    );
    Ok(Block { column_names, feature_types, ..block })
}

pub(super) fn read(store: &Store, joined: bool) -> Result<Table> {
    let (places, options) = (places(store)?, store.options);
    ensure!(!places.is_empty(), "the file has no X, layer or obsm matrix; save it with its data");
    let mut names: Vec<_> = places.iter().map(|place| place.name.clone()).collect();
    let by_path = places.iter().position(|place| options.block.as_ref() == Some(&place.path));
    // Each file's components are its own, so files that are joined give their genes.
    let usual = names.iter().position(|name| name == "X_pca" && !joined).unwrap_or(0);
    let chosen = if by_path.is_some() { by_path } else { named_block(&names, options)? }.unwrap_or(usual);
    names.remove(chosen);

    let block = load(store, &places[chosen], genes(store, &places[chosen])?)?;
    let columns = frame::read(store, "obs")?.into_iter().map(|column| Column { annotation: true, ..column });
    let mut table = Table { other_blocks: names, ..Table::new(columns.collect(), Some(block))? };
    // As in scanpy's plots, a gene is looked up in `raw` first.
    for place in ["raw", "X"].iter().filter_map(|name| places.iter().find(|place| place.name == *name)) {
        let lacking = |wanted: &&String| {
            let in_block =
                table.block.as_ref().is_some_and(|block| find_name(&block.column_names, wanted).is_some());
            table.position(wanted).is_none() && !in_block
        };
        let wanted: Vec<_> = options.wanted_columns.iter().filter(lacking).cloned().collect();
        let genes = if wanted.is_empty() { break } else { genes(store, place)? };
        if wanted.iter().any(|wanted| find_name(&genes[0], wanted).is_some()) {
            let block = load(store, place, genes)?;
            ensure!(
                block.rows == table.rows,
                "`{}` does not have a row for each cell; save the file again",
                place.name
            );
            copy_wanted_columns(&mut table, &block, &wanted);
        }
    }
    Ok(table)
}
