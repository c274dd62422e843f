//! anndata's data frames, such as `obs` and `var`, in each of their three layouts.

use hdf5_pure::{AttrValue, CompoundMember, Datatype};

use super::data::{Array, Store, element};
use crate::error::{Result, ensure};
use crate::read::element::Strided;
use crate::table::Column;

/// The columns of a frame, with its index first.
pub(super) fn read(store: &Store, path: &str) -> Result<Vec<Column>> {
    let mut columns = if store.dataset(path).is_some() { records(store, path)? } else { group(store, path)? };
    if let Some(index) = columns.first_mut() {
        index.names_rows = true;
        if matches!(index.name.as_str(), "_index" | "index") {
            index.name = "barcode".into();
        }
    }
    Ok(columns)
}

/// Since anndata 0.7: a group with a member for each column.
fn group(store: &Store, path: &str) -> Result<Vec<Column>> {
    let attributes = store.group_attributes(path)?;
    let index = attributes.get("_index").and_then(AttrValue::as_str).unwrap_or("_index");
    let order = attributes.get("column-order").and_then(AttrValue::as_strings).unwrap_or_default();
    let mut columns = Vec::new();
    for name in [index].into_iter().chain(order.iter().map(String::as_str).filter(|&name| name != index)) {
        let (member, categories) = (format!("{path}/{name}"), format!("{path}/__categories/{name}"));
        let column = encoded(store, &member, name, 0)?;
        // Version 0.7 keeps the categories in a group of their own.
        columns.extend(match (column, store.dataset(&categories)) {
            (Some(codes), Some(_)) => {
                store.column(&categories, name)?.map(|levels| decoded(&codes, &levels)).transpose()?
            }
            (column, _) => column,
        });
    }
    Ok(columns)
}

/// A dataset, or a group of codes and categories, or one of values and a mask.
fn encoded(store: &Store, path: &str, name: &str, depth: usize) -> Result<Option<Column>> {
    let members = store.members(path)?;
    let has = |member: &str| depth < 2 && members.iter().any(|name| name == member);
    let part = |member: &str| encoded(store, &format!("{path}/{member}"), name, depth + 1);
    if has("codes") && has("categories") {
        return part("codes")?
            .zip(part("categories")?)
            .map(|(codes, levels)| decoded(&codes, &levels))
            .transpose();
    }
    if has("values") && has("mask") {
        let (mask, _) = store.numbers(&format!("{path}/mask"))?;
        let Some(values) = part("values")?.filter(|values| values.len() == mask.len()) else {
            return Ok(None);
        };
        let rows: Vec<_> = mask.iter().zip(0..).map(|(masked, row)| (masked == 0.0).then_some(row)).collect();
        return Ok(Some(if rows.contains(&None) { values.take(&rows) } else { values }));
    }
    if members.is_empty() { store.column(path, name) } else { Ok(None) }
}

/// Categories are text even where they are numbers. A negative code is a missing value.
fn decoded(codes: &Column, levels: &Column) -> Result<Column> {
    let (name, levels) = (&codes.name, levels.spelled());
    let codes = codes.numbers().filter(|codes| codes.iter().all(|code| code < levels.len() as f64));
    ensure!(codes.is_some(), "the codes of `{name}` do not fit its categories; save the file again");
    let texts = codes
        .into_iter()
        .flat_map(|codes| codes.iter())
        .map(|code| if code < 0.0 { "" } else { levels.get(code as usize) });
    Ok(Column::from_text(name, texts))
}

/// The fields of a dataset of records that lie inside the record.
pub(super) fn fields(array: &Array) -> Vec<&CompoundMember> {
    let Datatype::Compound { size, members } = &array.datatype else { return Vec::new() };
    let end = |member: &CompoundMember| member.byte_offset.saturating_add(member.datatype.type_size().into());
    members.iter().filter(|member| end(member) <= u64::from(*size)).collect()
}

/// Before anndata 0.7: one dataset of records, with the categories under `uns`.
fn records(store: &Store, path: &str) -> Result<Vec<Column>> {
    let array = store.array(path)?;
    let mut bytes = Vec::new();
    store.read_slabs(&array, |slab| crate::table::append(&mut bytes, slab.iter().copied()))?;
    let mut columns = Vec::new();
    for member @ CompoundMember { name, .. } in fields(&array) {
        let Some(element) = element(&member.datatype) else { continue };
        let (offset, stride) = (member.byte_offset as usize, array.datatype.type_size() as usize);
        let column = Strided { bytes: &bytes, element, offset, stride }.column(name)?;
        let categories = format!("uns/{name}_categories");
        let levels =
            store.dataset(&categories).map(|_| store.column(&categories, name)).transpose()?.flatten();
        columns.push(match levels {
            Some(levels) if column.numbers().is_some() => decoded(&column, &levels)?,
            _ => column,
        });
    }
    Ok(columns)
}
