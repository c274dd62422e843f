//! Telling dates from other texts and numbers.

use super::infer::Seen;

/// A spreadsheet's date that has lost its format is a count of days, from 1954 to 2064 here.
pub(super) fn holds_serial_dates(name: &str, seen: impl FnOnce() -> Option<Seen>) -> bool {
    let named = name.split(|c: char| !c.is_alphabetic()).any(|word| {
        matches!(&*word.to_lowercase(), "date" | "datum" | "fecha" | "dob") || word.ends_with("Date")
    });
    named && seen().is_some_and(|seen| !seen.is_void() && seen.least >= 20_000.0 && seen.most < 60_000.0)
}

/// Whether a text is a date, a time of day or both, in any order of day, month and year.
pub(super) fn is_date(text: &str) -> bool {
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
