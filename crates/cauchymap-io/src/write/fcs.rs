//! The input's events as FCS 3.1, with the results as added channels.

use std::collections::BTreeMap;
use std::io::{self, Write};

use crate::error::{Result, bail, ensure};
use crate::read::{ReadOptions, read};
use crate::table::{Acquisition, Cells, Floats, Origin, Source, Spillover};

const HEADER_SIZE: usize = 58;
const DELIMITER: char = '|';

pub(super) struct Events {
    keywords: BTreeMap<String, String>,
    channels: Vec<Floats>,
    rows: usize,
}

/// The channel's number and the rest of a keyword such as `$P12N` or `P12DISPLAY`.
fn channel_keyword(key: &str) -> Option<(&str, usize, &str)> {
    let rest = key.strip_prefix("$P").or(key.strip_prefix('P'))?;
    let (digits, suffix) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
    Some((&key[..key.len() - rest.len()], digits.parse().ok()?, suffix))
}

impl Events {
    pub fn new(sources: &[Source], results: &[(&str, &Floats)], notes: &mut Vec<String>) -> Result<Self> {
        let paths: Vec<_> = sources.iter().map(|source| &source.path).collect();
        let mut table = read(&paths, &ReadOptions::default())?;
        let Origin::Cytometry(acquisitions) = std::mem::take(&mut table.origin) else {
            bail!("only a map of FCS files can be written as FCS; write .csv or .parquet instead");
        };
        ensure!(
            results.iter().all(|(_, values)| values.len() == table.rows),
            "the FCS input has changed since it was read; run again"
        );
        let first = &acquisitions[0];
        let general = first.keywords.iter().filter(|(key, _)| channel_keyword(key).is_none());
        let mut events = Self {
            keywords: general.map(|(key, value)| (key.clone(), value.clone())).collect(),
            channels: Vec::new(),
            rows: table.rows,
        };
        if acquisitions.iter().any(|other| other.spillover != first.spillover) {
            events.keywords.retain(|key, _| !Spillover::KEYWORDS.contains(&key.as_str()));
            notes.push("the inputs' spillover matrices differ, so the FCS output has none".into());
        }
        // The first input's channels come first, in its order.
        for (column, number) in
            table.columns.into_iter().zip(1..=first.channels.len()).filter(|(column, _)| !column.annotation)
        {
            let Cells::Numbers(values) = column.cells else { continue };
            let values = linear(values, &column.name, &acquisitions, sources)?;
            let own = first.keywords.iter().filter_map(|(key, value)| Some((channel_keyword(key)?, value)));
            for ((prefix, _, suffix), value) in
                own.filter(|((_, of, suffix), _)| *of == number && *suffix != "DATATYPE")
            {
                events
                    .keywords
                    .insert(format!("{prefix}{}{suffix}", events.channels.len() + 1), value.clone());
            }
            let channel = &first.channels[number - 1];
            events.add(
                &column.name,
                values,
                (channel.decades > 0.0).then(|| channel.offset * 10f64.powf(channel.decades)),
            );
        }
        if sources.len() > 1 {
            let numbers = sources
                .iter()
                .zip(1u32..)
                .flat_map(|(source, number)| std::iter::repeat_n(number as f32, source.rows.len()));
            events.add("file", numbers.collect::<Vec<_>>().into(), Some(sources.len() as f64 + 1.0));
            notes.push("the FCS channel `file` numbers the inputs from 1, in their order".into());
        }
        for (name, values) in results {
            let largest = values.iter().map(f64::abs).fold(1.0, f64::max);
            events.add(name, (*values).clone(), Some(largest));
        }
        Ok(events)
    }

    fn add(&mut self, name: &str, values: Floats, range: Option<f64>) {
        // An earlier map in the input keeps its values under another name.
        let is_name = |key: &str| channel_keyword(key).is_some_and(|(_, _, suffix)| suffix == "N");
        let same = self.keywords.iter_mut().filter(|(key, other)| is_name(key) && *other == name);
        let number = self.channels.len() + 1;
        same.filter(|(key, _)| **key != format!("$P{number}N"))
            .for_each(|(_, other)| other.push_str("_input"));
        self.channels.push(values);
        self.keywords.extend([(format!("$P{number}N"), name.into()), (format!("$P{number}E"), "0,0".into())]);
        if let Some(range) = range {
            self.keywords.insert(format!("$P{number}R"), range.ceil().to_string());
            self.keywords.remove(&format!("$P{number}G"));
        }
    }

    pub fn write(mut self, out: &mut impl Write) -> io::Result<()> {
        let (datatype, size) = if super::all_single(&self.channels) { ("F", 4) } else { ("D", 8) };
        let mut set = |key: &str, value: &dyn ToString| self.keywords.insert(key.into(), value.to_string());
        for key in ["$BEGINANALYSIS", "$ENDANALYSIS", "$BEGINSTEXT", "$ENDSTEXT", "$NEXTDATA"] {
            set(key, &0);
        }
        for number in 1..=self.channels.len() {
            set(&format!("$P{number}B"), &(size * 8));
        }
        set("$BYTEORD", &"1,2,3,4");
        set("$DATATYPE", &datatype);
        set("$MODE", &"L");
        set("$PAR", &self.channels.len());
        set("$TOT", &self.rows);
        set("$ORIGINALITY", &"Appended");
        self.keywords.retain(|key, value| {
            !matches!(key.as_str(), "" | "$BEGINDATA" | "$ENDDATA" | "$UNICODE") && !value.is_empty()
        });

        // A delimiter is doubled inside a word, and may not begin one.
        let word = |word: &str| {
            format!("{}{DELIMITER}", word.trim_start_matches(DELIMITER).replace(DELIMITER, "||"))
        };
        let text: String = self.keywords.iter().map(|(key, value)| word(key) + &word(value)).collect();
        let offsets = |first: usize, last: usize| format!("|$BEGINDATA|{first:020}|$ENDDATA|{last:020}|");
        let first = HEADER_SIZE + offsets(0, 0).len() + text.len();
        let last = first + self.rows * self.channels.len() * size - 1;
        let shown = if last <= 99_999_999 { (first, last) } else { (0, 0) };
        write!(out, "FCS3.1    {HEADER_SIZE:8}{:8}{:8}{:8}{:8}{:8}", first - 1, shown.0, shown.1, 0, 0)?;
        write!(out, "{}{text}", offsets(first, last))?;
        super::write_rows(out, &self.channels.iter().collect::<Vec<_>>(), self.rows)?;
        // Eight zeros say that no checksum was computed.
        out.write_all(b"00000000")
    }
}

/// FCS 3.1 allows floats only on a linear scale, so a logarithmic amplifier is undone; and every input is
/// brought to the first one's gain, which is the one that the keywords give.
fn linear(values: Floats, name: &str, acquisitions: &[Acquisition], sources: &[Source]) -> Result<Floats> {
    let channels: Vec<_> = acquisitions
        .iter()
        .map(|of| of.channels.iter().find(|channel| channel.name.eq_ignore_ascii_case(name)))
        .collect();
    let gain = channels[0].filter(|first| first.decades == 0.0).map_or(1.0, |first| first.gain);
    if channels.iter().flatten().all(|channel| channel.decades == 0.0 && channel.gain == gain) {
        return Ok(values);
    }
    let mut scaled = Floats::with_room(values.len())?;
    for (channel, source) in channels.iter().zip(sources) {
        let true_value = |stored: f64| channel.map_or(stored, |channel| channel.linear(stored));
        scaled.extend_single(source.rows.clone().map(|row| (gain * true_value(values.get(row))) as f32))?;
    }
    Ok(scaled)
}
