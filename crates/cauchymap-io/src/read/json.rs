//! JSON Lines, or one JSON array of the same records. Nested objects give columns such as `meta.author`.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;

use rayon::prelude::*;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::ReadOptions;
use super::text::{from_inferred, infer};
use crate::error::{Error, Result, ensure};
use crate::table::{Table, Texts};

/// Whether a text starts with an object, or with an array of objects, arrays or numbers.
pub(super) fn is_json(start: &[u8]) -> bool {
    let start = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start);
    let mut lines = start.split_inclusive(|&byte| byte == b'\n').peekable();
    let remarks: usize = std::iter::from_fn(|| lines.next_if(|line| is_remark(line))).map(<[u8]>::len).sum();
    let start = &start[remarks..];
    // Zero bytes and the mark are those of UTF-16.
    let mut marks =
        start.iter().filter(|byte| !byte.is_ascii_whitespace() && !matches!(byte, 0 | 0xfe | 0xff));
    match (marks.next(), marks.next()) {
        (Some(b'{'), Some(b'"' | b'}')) | (Some(b'['), Some(b'{' | b'[')) => true,
        (Some(b'['), Some(b'-' | b'0'..=b'9')) => !start
            .split(|&byte| byte == b']')
            .nth(1)
            .is_some_and(|after| after.starts_with(b",") || after.starts_with(b"\t")),
        _ => false,
    }
}

/// A blank line, a comment or a code fence.
fn is_remark(line: &[u8]) -> bool {
    matches!(line.trim_ascii(), [] | [b'#', ..] | [b'/', b'/', ..] | [b'`', b'`', b'`', ..])
}

/// An object's members in their order, with the values not yet parsed.
struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<(String, &'a RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> std::result::Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

type Cells<'a> = Vec<(String, Cow<'a, str>)>;

/// Adds a value as the text that a CSV file would have for it.
fn flatten<'a>(name: String, json: &'a str, depth: usize, cells: &mut Cells<'a>) -> serde_json::Result<()> {
    let text = match json.as_bytes().first() {
        Some(b'{') if depth < 4 => {
            let mut parser = serde_json::Deserializer::from_str(json);
            for (key, value) in parser.deserialize_map(Members)? {
                flatten(
                    if depth == 0 { key } else { format!("{name}.{key}") },
                    value.get(),
                    depth + 1,
                    cells,
                )?;
            }
            return parser.end();
        }
        Some(b'"') => serde_json::from_str::<String>(json)?.into(),
        Some(b'n') => "".into(),
        Some(first @ (b't' | b'f')) => super::element::truth(*first == b't').into(),
        _ => json.into(),
    };
    cells.push((name, text));
    Ok(())
}

fn record(json: &str) -> serde_json::Result<Cells<'_>> {
    let strict = |json| {
        let mut cells = Vec::new();
        let json =
            if str::starts_with(json, '{') { json } else { serde_json::from_str::<&RawValue>(json)?.get() };
        flatten("vector".into(), json, 0, &mut cells).map(|()| cells)
    };
    strict(json).or_else(|error| {
        let mended = without_constants(json).ok_or(error)?;
        Ok(record(&mended)?.into_iter().map(|(name, text)| (name, text.into_owned().into())).collect())
    })
}

/// Python writes `NaN` and `Infinity`, which JSON lacks. Gives `None` if the text has neither.
fn without_constants(json: &str) -> Option<String> {
    let (mut mended, mut outside) = (String::new(), true);
    for part in json.split_inclusive('"') {
        match outside {
            true => mended.push_str(&part.replace("NaN", "null").replace("Infinity", "1e999")),
            false => mended.push_str(part),
        }
        let backslashes = part.bytes().rev().skip(1).take_while(|&byte| byte == b'\\').count();
        outside ^= backslashes % 2 == 0;
    }
    (mended != json).then_some(mended)
}

/// Each record's text and line.
fn records(text: &str) -> Result<Vec<(&str, u32)>> {
    let lines = text.split_terminator(if text.contains('\n') { '\n' } else { '\r' }).map(str::trim).zip(1..);
    let lines: Vec<_> = lines
        .filter(|(line, _)| !is_remark(line.as_bytes()))
        .map(|(line, number)| (line.trim_end_matches(','), number))
        .collect();
    let nested =
        text.trim_start().strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with(['{', '[']));
    if !nested || (lines.len() > 1 && record(lines[0].0).is_ok()) {
        return Ok(lines);
    }
    let items: Vec<&RawValue> = serde_json::from_str(text)
        .map_err(|error| Error::Data(format!("this is not valid JSON: {error}")))?;
    Ok(items.into_iter().map(|item| (item.get(), 0)).collect())
}

pub(super) fn read(text: &str, options: &ReadOptions) -> Result<Table> {
    let text = text.trim_start_matches('\u{feff}');
    let mended = if text.trim_start().starts_with('[') && text.contains("NaN") {
        without_constants(text)
    } else {
        None
    };
    let records = records(mended.as_deref().unwrap_or(text))?;
    let (mut places, mut columns) = (HashMap::<String, usize>::new(), Vec::<(String, Texts)>::new());
    let mut row = 0;
    for run in records.chunks(2048) {
        options.check_cancelled()?;
        for (cells, (_, line)) in
            run.par_iter().map(|(json, _)| record(json)).collect::<Vec<_>>().into_iter().zip(run)
        {
            let cells = cells.map_err(|error| {
                let cause = error.to_string().replace("line 1 ", "");
                Error::Data(format!(
                    "line {line} is not one JSON record ({cause}); write each record on a line of its own"
                ))
            })?;
            for (name, text) in cells {
                let at = *places.entry(name).or_insert_with_key(|name| {
                    columns.push((name.trim().into(), Texts::default()));
                    columns.len() - 1
                });
                let texts = &mut columns[at].1;
                ensure!(
                    texts.len() <= row,
                    "record {} has the key `{}` twice; rename one",
                    row + 1,
                    columns[at].0
                );
                texts.extend(std::iter::repeat_n("", row - texts.len()).chain([&*text]));
            }
            row += 1;
            ensure!(
                columns.len() * records.len() <= (1 << 24) + 20 * text.len(),
                "the records have {} different keys, few of them shared; give every record the same keys",
                columns.len()
            );
        }
    }
    ensure!(
        row > 1 || columns.len() < 3 || !columns.iter().any(|(name, _)| name.ends_with(".1")),
        "this JSON is one object of columns; save it with orient='records'"
    );
    let typed = columns.into_par_iter().map(|(name, mut texts)| {
        texts.extend(std::iter::repeat_n("", row - texts.len()));
        infer(&name, texts, b'.')
    });
    from_inferred(
        typed.collect::<Result<_>>()?,
        records.iter().map(|(_, line)| *line).filter(|&line| line > 0).collect(),
    )
}
