//! The results as a NumPy array, with NaN for a row that has none.

use std::io::{self, Write};

use crate::table::Floats;

/// The first rows come with the count of all, for the header.
pub(super) fn write(
    out: &mut impl Write,
    results: &[(&str, &Floats)],
    all_rows: Option<usize>,
) -> io::Result<()> {
    let results: Vec<_> = results.iter().map(|(_, values)| *values).collect();
    if let Some(rows) = all_rows {
        let (size, columns) = (if super::all_single(results.iter().copied()) { 4 } else { 8 }, results.len());
        let header =
            format!("{{'descr': '<f{size}', 'fortran_order': False, 'shape': ({rows}, {columns}), }}");
        // The values start at byte 128, which leaves 118 for the header and its line end.
        out.write_all(b"\x93NUMPY\x01\x00\x76\x00")?;
        writeln!(out, "{header:117}")?;
    }
    super::write_rows(out, &results, results.first().map_or(0, |values| values.len()))
}
