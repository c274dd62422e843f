//! Workbooks: .xlsx, .xlsb, .xls and .ods. A sheet's cells are read as the fields of a text table are.

use std::fmt::Write;
use std::fs::File;
use std::io::{BufReader, Read, Seek};

use calamine::{
    Data, Ods, OdsError, Reader, SheetType, SheetVisible, Sheets, Xls, XlsError, Xlsb, Xlsx, XlsxError,
};

use super::guard::{damaged, guarded};
use super::{ReadOptions, find_name, listed, text};
use crate::error::{Result, bail, ensure};
use crate::table::{Table, Texts};

type Workbook<'a> = Sheets<BufReader<&'a File>>;

/// The cells of a sheet that are not empty.
#[derive(Default)]
struct Sheet {
    /// Row, column and position among the texts.
    places: Vec<(u32, u32, usize)>,
    texts: Texts,
    numbers: usize,
}

impl Sheet {
    fn add(&mut self, (row, column): (u32, u32), cell: &Data) {
        let mut text = String::new();
        let _ = match cell {
            Data::Bool(value) => text.write_str(super::element::truth(*value)),
            Data::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
                let seconds = (time.as_f64() * 86_400.0).round() as u64;
                write!(text, "{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
            }
            Data::DateTime(time) => match time.to_ymd_hms_milli() {
                (year, month, day, 0, 0, 0, _) => write!(text, "{year}-{month:02}-{day:02}"),
                (year, month, day, hour, minute, second, _) => {
                    write!(text, "{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
                }
            },
            other => write!(text, "{other}"),
        };
        if !text.trim().is_empty() {
            self.numbers += usize::from(text.starts_with(|c: char| c.is_ascii_digit() || c == '-'));
            self.places.push((row, column, self.texts.len()));
            self.texts.push(&text);
        }
    }

    fn load(workbook: &mut Workbook, name: &str, options: &ReadOptions) -> Result<Self> {
        let mut sheet = Self::default();
        if let Sheets::Xlsx(workbook) = workbook {
            // Cell by cell, since a range has room for every cell between the farthest two.
            let mut cells = workbook.worksheet_cells_reader(name).map_err(damaged("Excel"))?;
            while let Some(cell) = cells.next_cell().map_err(damaged("Excel"))? {
                options.check_cancelled()?;
                sheet.add(cell.get_position(), &cell.get_value().clone().into());
            }
        } else {
            let range = workbook.worksheet_range(name).map_err(damaged("Excel"))?;
            let (top, left) = range.start().unwrap_or_default();
            range
                .used_cells()
                .for_each(|(row, column, cell)| sheet.add((top + row as u32, left + column as u32), cell));
        }
        sheet.places.sort_unstable();
        Ok(sheet)
    }

    fn into_table(self, options: &ReadOptions) -> Result<Table> {
        let used: std::collections::BTreeSet<u32> = self.places.iter().map(|place| place.1).collect();
        let rows = self.places.chunk_by(|a, b| a.0 == b.0);
        ensure!(
            rows.clone().count() * used.len() <= (1 << 24) + 100 * self.places.len(),
            "the sheet's cells are scattered over a vast empty area; copy the table to a sheet of its own"
        );
        let (used, texts) = (&used, &self.texts);
        let rows = rows.map(|places| {
            let mut filled = places.iter().peekable();
            let cell = move |column: &u32| {
                let same = std::iter::from_fn(|| filled.next_if(|place| place.1 == *column));
                same.last().map_or("", |place| texts.get(place.2))
            };
            (places[0].0.saturating_add(1), used.iter().map(cell))
        });
        text::read_cells(rows, options)
    }
}

fn open(mut file: &File) -> std::result::Result<Workbook<'_>, calamine::Error> {
    let mut start = [0; 2];
    file.rewind().and_then(|()| file.read_exact(&mut start))?;
    let again = move || { file }.rewind().map(|()| BufReader::new(file));
    if start != *b"PK" {
        // An encrypted .xlsx or .xlsb file has the container of an .xls file.
        return match Xlsx::new(again()?) {
            Err(XlsxError::Password) => Err(XlsxError::Password.into()),
            _ => Ok(Sheets::Xls(Xls::new(again()?)?)),
        };
    }
    let has = |member: &str| {
        zip::ZipArchive::new(file).is_ok_and(|archive| archive.index_for_name(member).is_some())
    };
    Ok(match () {
        _ if has("xl/workbook.bin") => Sheets::Xlsb(Xlsb::new(again()?)?),
        _ if has("content.xml") => Sheets::Ods(Ods::new(again()?)?),
        _ => Sheets::Xlsx(Xlsx::new(again()?)?),
    })
}

pub(super) fn read(file: &File, options: &ReadOptions) -> Result<Table> {
    let (names, name, sheet) = guarded("Excel", || {
        let mut workbook = match open(file) {
            Err(
                calamine::Error::Xlsx(XlsxError::Password)
                | calamine::Error::Xls(XlsError::Password)
                | calamine::Error::Ods(OdsError::Password),
            ) => bail!("the workbook is protected by a password; save a copy without one"),
            opened => opened.map_err(damaged("Excel"))?,
        };
        let names = workbook.sheet_names();
        let candidates: Vec<String> = match &options.sheet {
            Some(wanted) => {
                let by_number =
                    || wanted.parse::<usize>().ok()?.checked_sub(1).filter(|&at| at < names.len());
                let Some(at) = find_name(&names, wanted).or_else(by_number) else {
                    bail!("there is no sheet `{wanted}`; choose among {}", listed(&names));
                };
                vec![names[at].clone()]
            }
            None => {
                let all = workbook.sheets_metadata().iter();
                let shown = all.filter(|sheet| {
                    sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible
                });
                shown.map(|sheet| sheet.name.clone()).collect()
            }
        };
        let sheets = candidates
            .iter()
            .map(|name| Sheet::load(&mut workbook, name, options))
            .collect::<Result<Vec<_>>>()?;
        // The first sheet that is not small beside the largest, as a cover or a list of variables is.
        let weight = |sheet: &Sheet| 3 * sheet.numbers + sheet.places.len();
        let largest = sheets.iter().map(weight).max().unwrap_or(0).max(1);
        let Some((name, sheet)) =
            candidates.into_iter().zip(sheets).find(|(_, sheet)| weight(sheet) * 5 >= largest)
        else {
            bail!("there are no values in the sheet; choose one with --sheet among {}", listed(&names));
        };
        Ok((names, name, sheet))
    })?;
    let mut table = sheet.into_table(options)?;
    if names.len() > 1 && options.sheet.is_none() {
        table.notes.insert(0, format!("read the sheet `{name}` of {} (see --sheet)", listed(&names)));
    }
    Ok(table)
}
