//! A text too long to hold, a piece at a time.
//!
//! A column's type depends on all of its values, so a survey reads the text through before any batch is given.

use std::io::Read;
use std::sync::Arc;

use encoding_rs::Decoder;
use rayon::prelude::*;

use super::fields::{self, Document};
use super::infer::{Seen, Tally};
use super::layout::{Body, Layout, repeats_note};
use super::{Dialect, Shape, note_remarks, scan};
use crate::error::Result;
use crate::read::ReadOptions;
use crate::read::input::{GUESSED_FROM, Input, encoding_of, stream_error};
use crate::table::{Cells, Column, Source, Table};

/// The last piece has at least this many rows, among which footnotes and totals are looked for.
const LAST_ROWS: usize = 64;

/// A text cut between its rows into pieces of about `size` bytes.
struct Pieces {
    reader: Box<dyn Read + Send>,
    /// None while all has been ASCII.
    decoder: Option<Decoder>,
    size: usize,
    /// What has been read and not given, and the lines above it.
    text: String,
    lines_above: u32,
    ended: bool,
}

impl Pieces {
    fn new(input: Input, size: usize) -> Self {
        let (decoder, text, lines_above, ended) = Default::default();
        Self { reader: Box::new(input.into_reader()), decoder, size, text, lines_above, ended }
    }

    fn fill(&mut self, length: usize) -> Result<()> {
        let mut bytes = Vec::new();
        self.text.reserve_exact((length + 3 * GUESSED_FROM + 8).saturating_sub(self.text.len()));
        while !self.ended && self.text.len() < length {
            bytes.clear();
            let block = self.size.min(GUESSED_FROM) as u64;
            self.ended = (&mut self.reader).take(block).read_to_end(&mut bytes).map_err(stream_error)? == 0;
            if self.decoder.is_none() && !bytes.is_ascii() {
                (&mut self.reader).take(GUESSED_FROM as u64).read_to_end(&mut bytes).map_err(stream_error)?;
                self.decoder = Some(encoding_of(&bytes).new_decoder());
            }
            match &mut self.decoder {
                None => self.text.push_str(&String::from_utf8_lossy(&bytes)),
                Some(decoder) => {
                    self.text.reserve(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(0));
                    let _ = decoder.decode_to_string(&bytes, &mut self.text, self.ended);
                }
            }
        }
        Ok(())
    }

    /// The next piece, and whether it is the last. The final eighth of what was read waits for the piece
    /// after, as a quoted field that runs over its end cannot be told from a stray quote.
    fn next(&mut self, dialect: &Dialect) -> Result<Option<(Document, bool)>> {
        let (mut length, separator) = (self.size, dialect.separator);
        loop {
            self.fill(length)?;
            let rows = fields::rows(&self.text, separator)
                .map(|row| fields::Row { line: row.line.saturating_add(self.lines_above), ..row });
            let rows = rows.filter(|row| row.line as usize > dialect.skipped).collect();
            let mut piece = Document { text: std::mem::take(&mut self.text), separator, rows };
            if self.ended {
                return Ok((!piece.text.is_empty()).then_some((piece, true)));
            }
            let safe = piece.rows.partition_point(|row| row.start < piece.text.len() / 8 * 7);
            let mut filled = (0..safe).rev().filter(|&at| !piece.is_bare(piece.rows[at]));
            if let Some(cut) = filled.nth(LAST_ROWS).filter(|&cut| cut >= LAST_ROWS) {
                self.text = piece.text.split_off(piece.rows[cut].start);
                self.lines_above = piece.rows[cut].line - 1;
                piece.rows.truncate(cut);
                return Ok(Some((piece, false)));
            }
            (self.text, length) = (piece.text, length * 2);
        }
    }
}

/// How a text is laid out, and what each of its columns holds from top to bottom.
pub(in crate::read) struct Survey {
    size: usize,
    dialect: Dialect,
    layout: Layout,
    body: Body,
    tallies: Vec<Tally>,
    /// The numbers in each column, if that is what it holds.
    seen: Vec<Option<Seen>>,
    pub rows: usize,
}

impl Survey {
    /// Reads the text through; and again if it turns out to have words where its start has only numbers.
    pub fn new(open: impl Fn() -> Result<Input>, size: usize, options: &ReadOptions) -> Result<Self> {
        let mut wordy = Vec::new();
        loop {
            if let Some(survey) = Self::attempt(&mut Pieces::new(open()?, size), &mut wordy, options)? {
                return Ok(survey);
            }
        }
    }

    /// `None` if more columns proved `wordy` after their first rows had been counted as bare numbers.
    fn attempt(pieces: &mut Pieces, wordy: &mut Vec<bool>, options: &ReadOptions) -> Result<Option<Self>> {
        pieces.fill(pieces.size)?;
        let dialect = Dialect::find(&pieces.text, options)?;
        let nothing =
            || (Document { text: String::new(), separator: dialect.separator, rows: Vec::new() }, true);
        let (first, ends) = pieces.next(&dialect)?.unwrap_or_else(nothing);
        let mut layout = Layout::find(&first, dialect.usual_mark(), ends, options)?;
        let body = Body::new(&first, &layout)?;
        if layout.decimal_mark == dialect.separator {
            layout.wordy.fill(true);
        }
        if wordy.len() == layout.wordy.len() {
            layout.wordy.clone_from(wordy);
        }
        layout.rows = Vec::new();

        let mut tallies = vec![Tally::default(); layout.names.len()];
        let mut bare = vec![Seen::default(); tallies.len()];
        let (mut rows, mut repeats, mut is_sound, mut footer) = (0, 0, true, Vec::new());
        let mut piece = Some((first, ends));
        while let Some((mut document, ends)) = piece {
            repeats += body.keep_data(&mut document, ends, &mut footer);
            let (document, mark) = (Arc::new(document), layout.decimal_mark);
            let columns = scan::columns(&document, &layout, options)?;
            (&columns, &mut tallies, &mut bare).into_par_iter().for_each(
                |(column, tally, bare)| match &column.cells {
                    Cells::Numbers(values) => bare.add(values.iter()),
                    Cells::Text(texts) | Cells::Dates(texts) => {
                        tally.add(texts, mark, |row| document.rows[row].line as usize);
                    }
                },
            );
            for (column, wordy) in columns.iter().zip(&mut layout.wordy) {
                if column.numbers().is_none() && !std::mem::replace(wordy, true) {
                    is_sound &= rows == 0;
                }
            }
            rows += document.rows.len();
            drop((columns, document));
            piece = pieces.next(&dialect)?;
        }
        wordy.clone_from(&layout.wordy);
        if !ends {
            layout.notes.splice(0..0, repeats_note(repeats));
            layout.notes.extend(footer);
        }
        let seen = (tallies.iter().zip(bare).zip(&layout.wordy))
            .map(
                |((tally, bare), &wordy)| if wordy { tally.numbers(layout.decimal_mark) } else { Some(bare) },
            )
            .collect();
        Ok(is_sound.then_some(Self { size: pieces.size, dialect, layout, body, tallies, seen, rows }))
    }

    /// The text's rows as tables of the same columns, each with the notes on the whole.
    pub fn batches(
        self: Arc<Self>,
        input: Input,
        options: ReadOptions,
    ) -> impl Iterator<Item = Result<Table>> {
        let mut pieces = Pieces::new(input, self.size);
        let mut next = move || {
            while let Some((mut document, ends)) = pieces.next(&self.dialect)? {
                self.body.keep_data(&mut document, ends, &mut Vec::new());
                if !document.rows.is_empty() {
                    return self.table(&Arc::new(document), &options).map(Some);
                }
            }
            Ok(None)
        };
        std::iter::from_fn(move || next().transpose())
    }

    fn table(&self, document: &Arc<Document>, options: &ReadOptions) -> Result<Table> {
        let (layout, mark) = (&self.layout, self.layout.decimal_mark);
        let typed = |(column, tally, seen): (Column, &Tally, &Option<Seen>)| {
            let column = match column.cells {
                Cells::Text(texts) => tally.column(&column.name, texts, mark)?,
                _ => column,
            };
            Ok(Column { has_values: seen.is_some_and(|seen| !seen.is_void()), ..column })
        };
        let columns = scan::columns(document, layout, options)?;
        let columns =
            (columns, &self.tallies, &self.seen).into_par_iter().map(typed).collect::<Result<_>>()?;
        let shape = Shape::find(layout, |at| self.seen[at]);
        let mut table = shape.table(columns)?;
        table.notes = self.dialect.note(options).into_iter().chain(layout.notes.iter().cloned()).collect();
        let remarks = shape.kept.iter().map(|&at| self.tallies[at].remark(mark)).collect();
        note_remarks(&mut table, remarks, |line| format!("on line {line}"));
        table.sources =
            vec![Source { lines: document.rows.iter().map(|row| row.line).collect(), ..Source::default() }];
        Ok(table)
    }
}
