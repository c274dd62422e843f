//! Numbers as programs print them and as people type them.

use crate::table::is_missing;

/// The ways in which a column's numbers are spelled, as bits. Bit `k` below 16 is the ordinary way with `k`
/// decimals, which can be printed again from the value.
pub(super) type Form = u32;
/// A spelling that the value does not give back: `1e5`, `+2`, `0,5`, `NA`.
pub(super) const IRREGULAR: Form = 1 << 30;
/// A field that is not a bare number.
pub(super) const OTHER: Form = 1 << 31;

const POWERS: [f64; 16] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// The bare number that starts these bytes, its length and its form. `007` is a code, and is not one.
#[inline(always)]
pub(super) fn leading(bytes: &[u8], mark: u8, seen: Form) -> Option<(f64, usize, Form)> {
    let digits = |mut at: usize, mut value: u64| {
        while let Some(digit) = bytes.get(at).map(|byte| byte.wrapping_sub(b'0')).filter(|&digit| digit < 10)
        {
            value = value.wrapping_mul(10).wrapping_add(digit.into());
            at += 1;
        }
        (at, value)
    };
    let negative = *bytes.first()? == b'-';
    let start = usize::from(negative);
    let (point, whole) = digits(start, 0);
    let has_decimals = bytes.get(point) == Some(&mark);
    let padded = point > start + 1 && bytes[start] == b'0';
    if padded && !has_decimals {
        return None;
    }
    // A column that has needed the general parser will need it again.
    if point > start && !(has_decimals && mark == b'.' && seen & IRREGULAR != 0) {
        let (end, all) = if has_decimals { digits(point + 1, whole) } else { (point, whole) };
        let decimals = (end - point).saturating_sub(1);
        if point - start + decimals <= 15 && bytes.get(end).is_none_or(|next| next | 0x20 != b'e') {
            // Both numbers are exact, so their quotient is correctly rounded.
            let value = if has_decimals { all as i64 as f64 / POWERS[decimals] } else { all as i64 as f64 };
            let odd = has_decimals && (padded || decimals == 0 || mark != b'.');
            return Some((
                if negative { -value } else { value },
                end,
                if odd { IRREGULAR } else { 1 << decimals },
            ));
        }
    }
    general(bytes, mark).map(|(value, length)| (value, length, IRREGULAR))
}

fn general(bytes: &[u8], mark: u8) -> Option<(f64, usize)> {
    if mark == b'.' {
        return fast_float2::parse_partial(bytes).ok();
    }
    let mut swapped = [0; 48];
    for (into, &byte) in swapped.iter_mut().zip(bytes.iter().take_while(|&&byte| byte != b'.')) {
        *into = if byte == mark { b'.' } else { byte };
    }
    fast_float2::parse_partial(swapped).ok()
}

/// A whole field as a bare number.
pub(super) fn bare(field: &str, mark: u8) -> Option<(f64, Form)> {
    let (value, length, form) = leading(field.as_bytes(), mark, 0)?;
    (length == field.len()).then_some((value, form))
}

/// Whether a text stands for a missing value in a column of numbers. Among words, `-` and `none` are values.
pub(super) fn is_gap(text: &str) -> bool {
    const WORDS: [&str; 8] = ["none", "missing", "nil", "nd", "n.d.", "n/d", "unknown", "undefined"];
    is_missing(text)
        || text
            .chars()
            .all(|c| matches!(c, '-' | '.' | '*' | ':' | '_' | '–' | '—' | '…') || c.is_whitespace())
        || WORDS.iter().any(|word| word.eq_ignore_ascii_case(text.trim()))
}

/// A number as a person might type it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Typed<'a> {
    /// Its value if the decimal mark is a point, where it can be read so.
    pub with_point: Option<f64>,
    /// Its value if the decimal mark is a comma.
    pub with_comma: Option<f64>,
    /// A currency, `%` or a unit; often empty.
    pub unit: &'a str,
    /// It is a limit of detection, such as `<0.5`.
    pub limit: bool,
}

impl Typed<'_> {
    pub fn value(&self, mark: u8) -> f64 {
        let (first, second) = if mark == b',' {
            (self.with_comma, self.with_point)
        } else {
            (self.with_point, self.with_comma)
        };
        first.or(second).unwrap_or(f64::NAN)
    }
}

/// Reads `1.234,5`, `1 234.5`, `(12)`, `12-`, `−3`, `$5`, `12 %`, `3.5 kg`, `<0.1` and full-width digits.
pub(super) fn typed(text: &str) -> Option<Typed<'_>> {
    const CURRENCIES: [char; 6] = ['$', '€', '£', '¥', '₹', '₩'];
    const MINUS: [char; 4] = ['-', '−', '–', '－'];
    let mut text = text.trim();
    if text.len() > 64 {
        let value = fast_float2::parse(text).ok();
        return value.map(|_| Typed { with_point: value, with_comma: None, unit: "", limit: false });
    }
    let mut strip = |prefixes: &[char]| text.strip_prefix(prefixes).map(|rest| text = rest);
    let limit = strip(&['<', '>', '≤', '≥']).is_some();
    let bracket = strip(&['(']).is_some();
    let mut negative = strip(&MINUS).is_some() || bracket;
    text = if limit { text.trim_start() } else { text };
    if bracket {
        text = text.strip_suffix(')')?;
    }
    let mut unit = "";
    if let Some(rest) = text.strip_prefix(CURRENCIES) {
        (unit, text) = (&text[..text.len() - rest.len()], rest.trim_start());
    }
    if !negative
        && let Some(rest) = text.strip_suffix(MINUS).or(text.strip_prefix(MINUS).filter(|_| !unit.is_empty()))
    {
        (negative, text) = (true, rest);
    }
    let is_digit = |c: char| c.is_ascii_digit() || ('０'..='９').contains(&c);
    let tail =
        text.rsplit(is_digit).next().filter(|tail| tail.len() < text.len() && *tail != ".").unwrap_or("");
    if !tail.is_empty() {
        // A letter that touches the number makes a name, such as `12b`.
        let stands_apart = tail.starts_with(|c: char| c.is_whitespace() || matches!(c, '%' | '°'))
            || tail.starts_with(CURRENCIES);
        if !stands_apart || !unit.is_empty() || tail.trim().len() > 6 {
            return None;
        }
        (unit, text) = (tail.trim(), &text[..text.len() - tail.len()]);
    }
    let mut ascii = [0u8; 64];
    let mut length = 0;
    for c in text.chars() {
        ascii[length] = match c {
            '！'..='～' => (c as u32 - 0xfee0) as u8,
            '\u{a0}' | '\u{202f}' | '\u{2009}' | '\'' | '’' => b' ',
            '−' => b'-',
            _ => u8::try_from(c).ok()?,
        };
        length += 1;
    }
    let ascii = &ascii[..length];
    if negative && matches!(ascii.first(), Some(b'-' | b'+')) {
        return None;
    }
    let read = |mark| ungrouped(ascii, mark).map(|value| if negative { -value } else { value });
    let (with_point, with_comma) = (read(b'.'), read(b','));
    with_point.or(with_comma).map(|_| Typed { with_point, with_comma, unit, limit })
}

/// Reads a number whose whole part may be in groups of three.
fn ungrouped(ascii: &[u8], mark: u8) -> Option<f64> {
    let (whole, rest) = ascii.split_at(ascii.iter().position(|&byte| byte == mark).unwrap_or(ascii.len()));
    let between = |byte: &u8| matches!(byte, b' ' | b'.' | b',');
    if whole.iter().any(between) {
        let mut groups = whole.trim_prefix(b"+").split(between);
        let digits = |group: &[u8]| group.iter().all(u8::is_ascii_digit);
        let first = groups.next().filter(|first| (1..=3).contains(&first.len()) && first[0] != b'0');
        if !(first.is_some_and(digits) && groups.all(|group| group.len() == 3 && digits(group))) {
            return None;
        }
    }
    let mut plain = [0u8; 64];
    let kept = whole
        .iter()
        .filter(|byte| !between(byte))
        .chain(rest.first().map(|_| &b'.'))
        .chain(rest.iter().skip(1));
    let length = plain.iter_mut().zip(kept).map(|(into, &byte)| *into = byte).count();
    fast_float2::parse(&plain[..length]).ok()
}

/// What some numbers show of their decimal mark.
#[derive(Debug, Clone, Default)]
pub(super) struct Evidence {
    /// How many can be read only with a decimal point.
    pub points: usize,
    /// How many only with a decimal comma.
    pub commas: usize,
}

impl Evidence {
    pub fn add(&mut self, number: &Typed) {
        self.points += usize::from(number.with_comma.is_none());
        self.commas += usize::from(number.with_point.is_none());
    }

    pub fn mark(&self) -> Option<u8> {
        (self.points + self.commas > 0).then_some(if self.commas > self.points { b',' } else { b'.' })
    }
}
