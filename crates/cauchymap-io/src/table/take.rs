//! Some of a table's rows, which keep their spelling and their place in the input.

use std::collections::HashMap;
use std::sync::Arc;

use super::{
    Block, Cells, Column, Floats, Origin, Source, Sparsity, Spelling, Table, Texts, either_precision,
};
use crate::read::Document;

/// The chosen rows of each text file, which its columns share.
type Excerpts = HashMap<*const Document, Arc<Document>>;

impl Table {
    /// A copy of some rows, which are given in rising order.
    pub fn take(&self, rows: &[usize]) -> Self {
        let excerpts = &mut Excerpts::new();
        let (mut sources, mut acquisitions) = (Vec::new(), Vec::new());
        for (at, source) in self.sources.iter().enumerate() {
            let (first, own) = within(rows, source.rows.start, source.rows.len());
            if own.is_empty() {
                continue;
            }
            sources.push(Source {
                path: source.path.clone(),
                rows: first..first + own.len(),
                lines: own.iter().filter_map(|&row| source.lines.get(row).copied()).collect(),
                positions: own.iter().map(|&row| source.position(row)).collect(),
            });
            if let Origin::Cytometry(all) = &self.origin {
                acquisitions.push(all[at].clone());
            }
        }
        Self {
            rows: rows.len(),
            columns: self.columns.iter().map(|column| column.excerpt(rows, excerpts)).collect(),
            block: self.block.as_ref().map(|block| block.take(rows)),
            other_blocks: self.other_blocks.clone(),
            origin: match &self.origin {
                Origin::Cytometry(_) => Origin::Cytometry(acquisitions),
                other => other.clone(),
            },
            sources,
            files: self.files.clone(),
            notes: self.notes.clone(),
            sampled: self.sampled,
            cancel: self.cancel.clone(),
        }
    }
}

/// Of rising rows, the place of the first in a stretch, and those in it, counted from its start.
fn within(rows: &[usize], start: usize, length: usize) -> (usize, Vec<usize>) {
    let first = rows.partition_point(|&row| row < start);
    (first, rows[first..].iter().map(|row| row - start).take_while(|&row| row < length).collect())
}

fn texts_of(texts: &Texts, rows: &[usize]) -> Texts {
    rows.iter().map(|&row| texts.get(row)).collect()
}

impl Column {
    /// A copy of some rows, in rising order. A row may be repeated.
    pub(crate) fn rows(&self, rows: &[usize]) -> Self {
        self.excerpt(rows, &mut Excerpts::new())
    }

    fn excerpt(&self, rows: &[usize], excerpts: &mut Excerpts) -> Self {
        let cells = match &self.cells {
            Cells::Text(texts) => Cells::Text(texts_of(texts, rows)),
            Cells::Dates(texts) => Cells::Dates(texts_of(texts, rows)),
            Cells::Numbers(values) => Cells::Numbers(
                either_precision!(values, all => Vec::from_iter(rows.iter().map(|&row| all[row])).into()),
            ),
        };
        Self { name: self.name.clone(), cells, spelling: self.spelling.take(rows, excerpts), ..*self }
    }
}

impl Spelling {
    fn take(&self, rows: &[usize], excerpts: &mut Excerpts) -> Self {
        match self {
            Self::Kept(texts) => Self::Kept(texts_of(texts, rows)),
            Self::InFile(document, field) => {
                let excerpt =
                    excerpts.entry(Arc::as_ptr(document)).or_insert_with(|| document.take(rows).into());
                Self::InFile(excerpt.clone(), *field)
            }
            Self::Stretches(stretches) => {
                let (mut start, mut taken) = (0, Vec::new());
                for (length, spelling) in stretches {
                    let (_, own) = within(rows, start, *length);
                    taken.extend((!own.is_empty()).then(|| (own.len(), spelling.take(&own, excerpts))));
                    start += length;
                }
                if taken.len() == 1 { taken.remove(0).1 } else { Self::Stretches(taken) }
            }
            plain => plain.clone(),
        }
    }
}

impl Block {
    pub(crate) fn take(&self, rows: &[usize]) -> Self {
        let span = |&row: &usize| match &self.sparsity {
            Some(sparsity) => sparsity.offsets[row] as usize..sparsity.offsets[row + 1] as usize,
            None => row * self.columns..(row + 1) * self.columns,
        };
        let spans = || rows.iter().map(span);
        let sparsity = self.sparsity.as_ref().map(|sparsity| {
            let ends = spans().scan(0, |end, span| {
                *end += span.len() as u64;
                Some(*end)
            });
            Sparsity {
                offsets: [0].into_iter().chain(ends).collect(),
                indices: Vec::from_iter(spans().map(|span| &sparsity.indices[span])).concat(),
            }
        });
        Self {
            name: self.name.clone(),
            rows: rows.len(),
            values: either_precision!(&self.values, all => Vec::from_iter(spans().map(|span| &all[span])).concat().into()),
            sparsity,
            column_names: self.column_names.clone(),
            feature_types: self.feature_types.clone(),
            ..*self
        }
    }
}
