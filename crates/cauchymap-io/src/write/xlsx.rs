//! An Excel workbook of one sheet. Text is always a text cell, so nothing in it is run.

use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, Workbook, XlsxError};

use crate::error::{Result, ensure};
use crate::read::counted;
use crate::table::{Column, Spelling};

const MAX_ROWS: usize = 1_048_575;
const MAX_CHARACTERS: usize = 32_767;

pub(super) fn check_rows(rows: usize) -> Result<()> {
    ensure!(
        rows <= MAX_ROWS,
        "a sheet holds {MAX_ROWS} rows and this table has {rows}; write .csv or .parquet instead"
    );
    Ok(())
}

pub(super) fn workbook(
    columns: &[Column],
    notes: &mut Vec<String>,
) -> std::result::Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    // A fixed date makes the same map the same bytes.
    workbook
        .set_properties(&DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?));
    let sheet = workbook.add_worksheet().set_name("map")?.set_freeze_panes(1, 0)?;
    let mut shortened = 0;
    for (at, column @ Column { name, .. }) in columns.iter().enumerate() {
        let at = u16::try_from(at).map_err(|_| XlsxError::RowColumnLimitError)?;
        sheet.write_string_with_format(0, at, name, &Format::new().set_bold())?;
        sheet.set_column_width(at, name.chars().count().clamp(10, 40) as f64 + 2.0)?;
        let (numbers, texts) = (super::lossless_numbers(column), column.spelled());
        for (row, text) in texts.iter().enumerate().filter(|(_, text)| !text.is_empty()) {
            let line = row as u32 + 1;
            match numbers.map(|values| values.get(row)) {
                Some(value) if value.is_nan() => continue,
                // Excel shows 15 digits: more than single precision has, and fewer than a long identifier.
                Some(value) if value.abs() < 1e15 => {
                    let shown =
                        matches!(column.spelling, Spelling::Single).then(|| text.parse().ok()).flatten();
                    sheet.write_number(line, at, shown.unwrap_or(value))?
                }
                _ => {
                    let end = text.char_indices().nth(MAX_CHARACTERS).map_or(text.len(), |(end, _)| end);
                    shortened += usize::from(end < text.len());
                    sheet.write_string(line, at, &text[..end])?
                }
            };
        }
    }
    if shortened > 0 {
        notes.push(format!(
            "cut {} to the {MAX_CHARACTERS} characters that a cell holds",
            counted(shortened, "text")
        ));
    }
    workbook.save_to_buffer()
}
