//! Deciding whether a column of texts holds numbers, dates or words.

use std::collections::HashSet;

use super::numbers::{self, Evidence};
use crate::error::Result;
use crate::table::{Cells, Column, Floats, Spelling, Texts};

/// A column and what the user should know of its reading.
pub(crate) struct Inferred {
    pub column: Column,
    /// A remark, with the first row that it applies to.
    pub remark: Option<(usize, String)>,
}

/// Types a column. Its own numbers decide the decimal mark where they can, and otherwise `mark` does.
pub(crate) fn infer(name: &str, texts: Texts, mark: u8) -> Result<Inferred> {
    let (mut evidence, mut units) = (Evidence::default(), HashSet::new());
    let (mut count, mut words, mut limits) = (0, Vec::new(), Vec::new());
    let mut readings = Vec::new();
    for (row, text) in texts.iter().enumerate() {
        let number = numbers::typed(text).filter(|number| !number.value(mark).is_nan());
        if let Some(number) = &number {
            count += 1;
            evidence.add(number);
            units.extend(Some(number.unit).filter(|unit| !unit.is_empty()));
            limits.extend(number.limit.then_some(row));
        } else if !numbers::is_gap(text) {
            words.push(row);
            if words.len() * 2 > texts.len() {
                break;
            }
        }
        readings.push(number.map_or([f64::NAN; 2], |number| [number.value(b'.'), number.value(b',')]));
    }
    let side = usize::from(evidence.mark().unwrap_or(mark) == b',');
    let values: Vec<f64> = readings.iter().map(|reading| reading[side]).collect();
    let present = || values.iter().filter(|value| !value.is_nan());
    // A few words among measurements are gaps; among a few whole numbers (chromosomes) they are categories.
    let measured = || {
        present().any(|value| value.fract() != 0.0)
            || present().map(|value| value.to_bits()).collect::<HashSet<_>>().len() > 30
    };
    let odd = words.len() + limits.len();
    let numeric = match count {
        0 => texts.iter().all(crate::is_missing),
        _ => units.len() <= 1 && (odd * 50 <= count || (words.len() * 4 <= count && measured())),
    };
    let example = |rows: &[usize], what: &str| {
        let shown: String = texts.get(*rows.first()?).chars().take(40).collect();
        Some((rows[0], format!("has {} {what}, such as {shown:?}", counted(rows.len(), "value"))))
    };
    if !numeric {
        let remark =
            example(&words, "other than a number and is read as text").filter(|_| count > words.len());
        let dates = texts.iter().all(|text| is_date(text) || crate::is_missing(text));
        let cells = if dates { Cells::Dates(texts) } else { Cells::Text(texts) };
        return Ok(Inferred { column: Column::new(name, cells), remark });
    }
    let remark =
        example(&words, "read as missing among its numbers").or(example(&limits, "read as the limit given"));
    let is_code =
        |text: &str| text.len() > 1 && text.starts_with('0') && text.bytes().all(|b| b.is_ascii_digit());
    let zero_padded = texts.iter().any(|text| is_code(text.trim()));
    let column = Column::from_numbers(name, Floats::exact(&values)?);
    Ok(Inferred { column: Column { zero_padded, spelling: Spelling::Kept(texts), ..column }, remark })
}

/// A spreadsheet's date that has lost its format is a count of days, from 1954 to 2064 here.
pub(super) fn recognise_serial_dates(column: &mut Column) {
    let is_serial = |values: &Floats| {
        let mut given = values.iter().filter(|value| !value.is_nan()).peekable();
        given.peek().is_some() && given.all(|days| (20_000.0..60_000.0).contains(&days))
    };
    let mut words = column.name.split(|c: char| !c.is_alphabetic());
    let named = words.any(|word| {
        matches!(&*word.to_lowercase(), "date" | "datum" | "fecha" | "dob") || word.ends_with("Date")
    });
    if named && column.numbers().is_some_and(is_serial) {
        *column = Column::new(&column.name, Cells::Dates(column.spelled().into_owned()));
    }
}

/// `1 value`, `2 values`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Whether a text is a date, a time of day or both, in any order of day, month and year.
fn is_date(text: &str) -> bool {
    const MONTHS: [&str; 12] = [
        "january",
        "february",
        "march",
        "april",
        "may",
        "june",
        "july",
        "august",
        "september",
        "october",
        "november",
        "december",
    ];
    let text = text.trim();
    let mut date = text;
    if let Some((before, after)) = text.split_once(':') {
        let day = before.trim_end_matches(|c: char| c.is_ascii_digit());
        let minutes = after.bytes().take_while(u8::is_ascii_digit).count();
        if !(1..=2).contains(&(before.len() - day.len())) || minutes != 2 || after.len() > 32 {
            return false;
        }
        if day.is_empty() {
            return true;
        }
        date = day.trim_end_matches([' ', 'T']);
    }
    // Each part as its number and its digits; a month's name has none.
    let part = |part: &str| match part.parse::<u16>() {
        Ok(number) => Some((number, part.len())),
        Err(_) => {
            let names =
                |month: &&str| month.get(..part.len()).is_some_and(|start| start.eq_ignore_ascii_case(part));
            (part.len() >= 3 && MONTHS.iter().any(names)).then_some((1, 0))
        }
    };
    let parts: Option<Vec<_>> =
        date.split(['-', '/', '.', ' ', ',']).filter(|p| !p.is_empty()).take(4).map(part).collect();
    let day_and_month = |a: u16, b: u16| a.min(b) >= 1 && a.min(b) <= 12 && a.max(b) <= 31;
    match parts.as_deref() {
        Some(&[(_, 4), (a, ..=2), (b, ..=2)] | &[(a, ..=2), (b, ..=2), (_, 2 | 4)]) => day_and_month(a, b),
        Some(&[(1800..=2200, 4), (1..=12, 0 | 2)] | &[(_, 0), (_, 2 | 4)]) => true,
        _ => false,
    }
}
