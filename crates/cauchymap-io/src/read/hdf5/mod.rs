//! HDF5 files of single cells: anndata's .h5ad and 10x's .h5.

mod anndata;
mod data;
mod frame;

use std::fs::File;

use data::Store;

use super::ReadOptions;
use super::guard::guarded;
use crate::error::{Result, bail, ensure};
use crate::table::{Block, Column, Origin, Table};

/// `joined` says that the cells will be joined with those of other files.
pub(super) fn read(file: File, options: &ReadOptions, joined: bool) -> Result<Table> {
    let table = guarded("HDF5", || {
        let store = Store::open(file, options)?;
        let members = store.members("")?;
        if members.iter().any(|name| name == "obs") {
            ensure!(
                !members.iter().any(|name| name == "mod"),
                "this file has several modalities; save one as .h5ad"
            );
            return anndata::read(&store, joined);
        }
        // Cell Ranger 3 and later have one group `matrix`; before that, one for each genome.
        let matrices: Vec<_> = members
            .into_iter()
            .filter(|group| store.dataset(&format!("{group}/barcodes")).is_some())
            .collect();
        if matrices.is_empty() {
            bail!("this HDF5 file is neither .h5ad nor a 10x matrix; save its numbers as .npy or .h5ad");
        }
        let chosen =
            if matrices.len() > 1 { super::named_block(&matrices, options)?.unwrap_or(0) } else { 0 };
        let mut table = read_10x(&store, &matrices[chosen])?;
        table.other_blocks = matrices.iter().filter(|name| **name != matrices[chosen]).cloned().collect();
        Ok(table)
    })?;
    Ok(Table { origin: Origin::SingleCell, ..table })
}

fn read_10x(store: &Store, group: &str) -> Result<Table> {
    let inside = |name: &str| format!("{group}/{name}");
    let first_of = |names: &[&str]| match names.iter().find(|name| store.dataset(&inside(name)).is_some()) {
        Some(name) => store.texts(&inside(name)),
        None => Ok(Vec::new()),
    };
    let [genes, cells] = store.indices::<usize>(&inside("shape"))?[..] else {
        bail!("the matrix does not have two dimensions; copy the file again");
    };
    // Compressed columns of genes by cells are compressed rows of cells by genes.
    let block = Block {
        name: if group == "matrix" { "X" } else { group }.into(),
        column_names: first_of(&["features/name", "gene_names"])?,
        feature_types: first_of(&["features/feature_type"])?,
        ..store.sparse(group, [cells, genes], false)?
    };
    ensure!(
        [&block.column_names, &block.feature_types].iter().all(|list| list.is_empty() || list.len() == genes),
        "the list of features does not fit the matrix; copy the file again"
    );
    Table::new(vec![Column::row_names("barcode", store.texts(&inside("barcodes"))?)], Some(block))
}
