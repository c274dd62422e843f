//! Turning a text table before it is read, so that its rows may be of different kinds.

use rayon::prelude::*;

use super::fields::{Document, Row, push_field};
use super::layout::{Layout, ragged};
use crate::error::Result;

/// A tab-separated document with a row for each column of the header and data of this one.
pub(super) fn transposed(document: &Document, layout: &Layout) -> Result<Document> {
    let width = layout.names.len();
    let band = |rows: &[Row]| {
        let mut pieces = vec![String::new(); width];
        for &row in rows {
            let mut fields = document.fields(row);
            for (at, piece) in pieces.iter_mut().enumerate() {
                match fields.next() {
                    None if at < layout.required => return Err(ragged(document, row, layout.required)),
                    field => push_field(piece, &field.unwrap_or_default()),
                }
                piece.push('\t');
            }
            if fields.any(|extra| !extra.is_empty()) {
                return Err(ragged(document, row, width));
            }
        }
        Ok(pieces)
    };
    let bands: Vec<_> = layout.rows.par_chunks(512).map(band).collect();
    let bands = bands.into_iter().collect::<Result<Vec<_>>>()?;
    let mut turned =
        Document { text: String::with_capacity(document.text.len()), separator: b'\t', rows: Vec::new() };
    for at in 0..width {
        let start = turned.text.len();
        for names in &layout.header {
            push_field(&mut turned.text, names.get(at).map_or("", String::as_str));
            turned.text.push('\t');
        }
        turned.text.extend(bands.iter().map(|pieces| pieces[at].as_str()));
        turned.text.pop();
        turned.end_row(start, at as u32 + 1);
    }
    Ok(turned)
}
