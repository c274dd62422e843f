//! A graph as input: a square matrix, or a list of edges.

use std::collections::HashMap;

use super::options::Graph;
use crate::error::{Result, bail, ensure};
use crate::table::{Block, Column, Origin, Sparsity, Table};

/// The table with a square block of weights and a row for each node.
pub(super) fn square(mut table: Table, kind: Graph) -> Result<Table> {
    let weighs = |column: &Column| column.numbers().is_some() && !column.names_rows && !column.annotation;
    if table.block.is_none()
        && table.columns.iter().filter(|c| weighs(c)).count() == table.rows
        && table.rows > 3
    {
        let weights = table.columns.extract_if(.., |column| weighs(column)).collect();
        table.block = Some(Block::from_columns("X", weights));
    }
    match &table.block {
        Some(block) => {
            let Block { rows, columns, .. } = block;
            ensure!(
                rows == columns,
                "a graph needs a square matrix, and this has {rows} rows and {columns} columns"
            );
        }
        None => table = from_edges(table, kind)?,
    }
    Ok(Table { origin: Origin::Distances, ..table })
}

/// Edges run both ways, except that one listed in both directions keeps both its weights.
fn from_edges(table: Table, kind: Graph) -> Result<Table> {
    let (from, to, weights) = match (&table.columns[..], kind) {
        ([from, to], Graph::Affinities) => (from.spelled(), to.spelled(), None),
        ([from, to, weights], _) if weights.numbers().is_some() => {
            (from.spelled(), to.spelled(), weights.numbers())
        }
        _ => {
            bail!("a graph is a square matrix, or a list of edges with the three columns from, to and weight")
        }
    };
    let (mut nodes, mut numbers) = (Vec::new(), HashMap::new());
    let mut edges = Vec::with_capacity(2 * table.rows);
    for row in 0..table.rows {
        let weight = weights.map_or(1.0, |weights| weights.get(row));
        let names = [from.get(row).trim(), to.get(row).trim()];
        ensure!(
            weight.is_finite() && weight >= 0.0 && !names.contains(&""),
            "the edge at {} needs two ends and a weight of 0 or more",
            table.place(row)
        );
        let [a, b] = names
            .map(|name| *numbers.entry(name).or_insert_with(|| (nodes.len() as u32, nodes.push(name)).0));
        edges.extend([(a, b, false, weight), (b, a, true, weight)]);
    }
    edges.sort_by_key(|&(a, b, reversed, _)| (a, b, reversed));
    edges.dedup_by_key(|&mut (a, b, ..)| (a, b));
    let offsets =
        (0..=nodes.len()).map(|node| edges.partition_point(|edge| (edge.0 as usize) < node) as u64).collect();
    let (indices, values): (Vec<u32>, Vec<f64>) = edges.iter().map(|&(_, b, _, weight)| (b, weight)).unzip();
    let block = Block {
        sparsity: Some(Sparsity { offsets, indices }),
        ..Block::dense("X", values, nodes.len(), nodes.len())
    };
    let mut names = Column::from_text("node", &nodes);
    names.names_rows = true;
    let mut notes = table.notes.clone();
    notes.push(format!(
        "graph: {} edges; the map has a row for each of their {} nodes",
        table.rows,
        nodes.len()
    ));
    Ok(Table { notes, files: table.files.clone(), ..Table::new(vec![names], Some(block))? })
}
