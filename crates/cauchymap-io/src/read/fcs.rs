//! The Flow Cytometry Standard, 2.0 to 3.1: a header of offsets, a segment of keywords, and the events.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use rayon::prelude::*;

use super::ReadOptions;
use super::element::{Class, Element, Strided};
use super::input::{Input, decode, stream_error};
use crate::error::{Error, Result, bail, ensure};
use crate::table::{Acquisition, Channel, Column, Floats, Origin, Spillover, Table};

const MAX_KEYWORD_BYTES: u64 = 1 << 26;

struct Keywords(BTreeMap<String, String>);

impl Keywords {
    /// The first byte is the delimiter. Doubled, it stands for itself; but some instruments write empty
    /// values, which look the same, so a keyword with a `$` is never taken to hold one.
    fn add_segment(&mut self, bytes: &[u8]) {
        let Some((&delimiter, mut rest)) = bytes.split_first() else { return };
        let (mut key, mut word): (Option<String>, _) = (None, Vec::new());
        while !rest.is_empty() {
            let length = memchr::memchr(delimiter, rest).unwrap_or(rest.len());
            word.extend_from_slice(&rest[..length]);
            rest = rest.get(length + 1..).unwrap_or_default();
            let ends_key = key.is_none() && (word.starts_with(b"$") || rest.get(1) == Some(&b'$'));
            if rest.first() == Some(&delimiter) && !word.is_empty() && !ends_key {
                word.push(delimiter);
                rest = &rest[1..];
                continue;
            }
            let text = decode(std::mem::take(&mut word)).trim_matches([' ', '\0', '\r', '\n']).to_owned();
            match key.take() {
                None => key = Some(text.to_uppercase()),
                Some(key) => drop(self.0.entry(key).or_insert(text)),
            }
        }
    }

    fn text(&self, key: &str) -> &str {
        self.0.get(key).map_or("", String::as_str)
    }

    fn number<T: std::str::FromStr>(&self, key: &str) -> Option<T> {
        self.text(key).parse().ok()
    }

    fn required<T: std::str::FromStr>(&self, key: &str) -> Result<T> {
        self.number(key).ok_or_else(|| {
            Error::Data(format!("the keyword {key} is missing or damaged; export the file again"))
        })
    }

    fn channel(&self, number: usize) -> Channel {
        let key = |letter: char| format!("$P{number}{letter}");
        let positive =
            |text: &str| text.trim().parse().ok().filter(|value: &f64| value.is_finite() && *value > 0.0);
        let (decades, offset) = self.text(&key('E')).split_once(',').unwrap_or_default();
        let decades = positive(decades).unwrap_or(0.0);
        Channel {
            name: self.text(&key('N')).into(),
            stain: self.text(&key('S')).into(),
            range: positive(self.text(&key('R'))).unwrap_or(0.0),
            decades,
            offset: if decades > 0.0 { positive(offset).unwrap_or(1.0) } else { 0.0 },
            gain: positive(self.text(&key('G'))).unwrap_or(1.0),
        }
    }

    fn element(&self, number: usize) -> Result<Element> {
        let order: Vec<_> = self.text("$BYTEORD").split(',').map(str::trim).collect();
        let big_endian = order[0] != "1";
        ensure!(
            order.iter().all(|place| place.parse::<u8>().is_ok())
                && order.is_sorted_by(|a, b| (a > b) == big_endian),
            "the byte order {:?} is not read; export the file as FCS 3.1",
            self.text("$BYTEORD")
        );
        let own = self.0.get(&format!("$P{number}DATATYPE")).map(String::as_str);
        let class = match own.unwrap_or(self.text("$DATATYPE")).to_ascii_uppercase().as_str() {
            "I" => Class::Unsigned,
            "F" | "D" => Class::Float,
            other => bail!("events of $DATATYPE {other:?} are not read; export the file as FCS 3.1"),
        };
        let bits: usize = self.required(&format!("$P{number}B"))?;
        match Element::new(class, bits / 8, big_endian) {
            Some(element) if bits.is_multiple_of(8) => Ok(element),
            _ => bail!(
                "channel {number} has values of {bits} bits, which are not read; export the file as FCS 3.1"
            ),
        }
    }

    /// `n`, then `n` channels by name or by number, then `n` x `n` values.
    fn spillover(&self, channels: &[Channel]) -> Option<std::result::Result<Spillover, ()>> {
        let text = Spillover::KEYWORDS.iter().map(|key| self.text(key)).find(|text| text.contains(','))?;
        let parse = || {
            let parts: Vec<_> = text.trim_end_matches(',').split(',').map(str::trim).collect();
            let size = parts[0].parse::<usize>().ok().filter(|&size| size <= channels.len())?;
            let (names, values) = parts[1..].split_at_checked(size)?;
            let channel = |name: &&str| {
                let by_number = || channels.get(name.parse::<usize>().ok()?.checked_sub(1)?);
                channels
                    .iter()
                    .find(|channel| channel.name == *name)
                    .or_else(by_number)
                    .map(|channel| channel.name.clone())
            };
            let finite = |value: &&str| value.parse().ok().filter(|value: &f64| value.is_finite());
            let values: Vec<_> = values.iter().map(finite).collect::<Option<_>>()?;
            (values.len() == size * size)
                .then_some(Spillover { channels: names.iter().map(channel).collect::<Option<_>>()?, values })
        };
        Some(parse().ok_or(()))
    }
}

/// The bytes from `first` to `last`, both included.
fn segment(mut file: &File, first: u64, last: u64) -> Result<Vec<u8>> {
    ensure!(
        first < last && last - first < MAX_KEYWORD_BYTES,
        "the header's offsets are impossible; export the file again"
    );
    let mut bytes = vec![0; (last - first + 1) as usize];
    file.seek(SeekFrom::Start(first)).and_then(|_| file.read_exact(&mut bytes)).map_err(stream_error)?;
    Ok(bytes)
}

pub(super) fn read(input: Input, options: &ReadOptions) -> Result<Table> {
    let file = input.into_file()?;
    let header = segment(&file, 0, 57)?;
    let offset =
        |field: usize| String::from_utf8_lossy(&header[10 + 8 * field..][..8]).trim().parse().unwrap_or(0u64);
    let mut keywords = Keywords(BTreeMap::new());
    keywords.add_segment(&segment(&file, offset(0), offset(1))?);
    // The supplement holds only optional keywords, and some instruments point it at other things.
    if let Some((first @ 1.., last)) = keywords.number("$BEGINSTEXT").zip(keywords.number("$ENDSTEXT")) {
        keywords.add_segment(&segment(&file, first, last).unwrap_or_default());
    }
    let mode = keywords.text("$MODE");
    ensure!(
        mode.is_empty() || mode.eq_ignore_ascii_case("L"),
        "the file holds histograms, not events; export it in list mode"
    );
    let count: usize = keywords.required("$PAR")?;
    ensure!(count > 0, "the file has no channels; export it again");
    let elements = (1..=count).map(|number| keywords.element(number)).collect::<Result<Vec<_>>>()?;
    let mut channels: Vec<_> = (1..=count).map(|number| keywords.channel(number)).collect();

    // Offsets past 99,999,999 do not fit the header, which then has zeros.
    let (first, last) = match (offset(2), offset(3)) {
        (first @ 1.., last) if last > first => (first, last),
        _ => (keywords.required("$BEGINDATA")?, keywords.required("$ENDDATA")?),
    };
    let stride: u64 = elements.iter().map(|element| element.size as u64).sum();
    let claimed = last.saturating_add(1).saturating_sub(first) / stride;
    let present = file.metadata().map_err(stream_error)?.len().saturating_sub(first) / stride;
    let events = keywords.number("$TOT").unwrap_or(claimed);
    // Many programs write an end offset that is one byte out.
    ensure!(
        events <= present && events <= claimed.saturating_add(1),
        "the keywords claim {events} events and the file holds {}; copy or export it again",
        present.min(claimed)
    );
    (&file).seek(SeekFrom::Start(first)).map_err(stream_error)?;
    let values = read_events(&file, &elements, &channels, events as usize, options)?;

    let columns =
        channels.iter().zip(values).map(|(channel, values)| Column::from_numbers(&channel.name, values));
    let mut table = Table::new(columns.collect(), None)?;
    channels
        .iter_mut()
        .zip(&table.columns)
        .for_each(|(channel, column)| channel.name.clone_from(&column.name));
    let spillover = keywords.spillover(&channels);
    if spillover == Some(Err(())) {
        table.notes.push("the spillover matrix does not fit the channels and is not used".into());
    }
    if keywords.number::<u64>("$NEXTDATA").is_some_and(|next| next > 0) {
        table.notes.push("the file has further data sets; only the first is read".into());
    }
    let spillover = spillover.and_then(|spillover| spillover.ok());
    table.origin = Origin::Cytometry(vec![Acquisition { keywords: keywords.0, channels, spillover }]);
    Ok(table)
}

fn read_events(
    mut file: &File,
    elements: &[Element],
    channels: &[Channel],
    events: usize,
    options: &ReadOptions,
) -> Result<Vec<Floats>> {
    let mut stride = 0;
    let offsets: Vec<_> = elements.iter().map(|element| (stride, stride += element.size).0).collect();
    let mut columns = elements.iter().map(|_| Floats::with_room(events)).collect::<Result<Vec<_>>>()?;
    let (run, mut bytes) = (((1 << 20) / stride).max(1), Vec::new());
    for first in (0..events).step_by(run) {
        options.check_cancelled()?;
        bytes.resize(run.min(events - first) * stride, 0);
        file.read_exact(&mut bytes).map_err(stream_error)?;
        columns.par_iter_mut().enumerate().try_for_each(|(at, values)| {
            let run = Strided { bytes: &bytes, element: elements[at], offset: offsets[at], stride };
            if run.element.class == Class::Float {
                return run.append_numbers(values);
            }
            // The bits above those that the range needs are the instrument's own flags.
            let span = (channels[at].range as u64).checked_next_power_of_two().filter(|&span| span > 1);
            let mask = span.map_or(u64::MAX, |span| span - 1);
            values.extend(&run.cells().map(|cell| (run.element.bits(cell) & mask) as f64).collect::<Vec<_>>())
        })?;
    }
    Ok(columns)
}
