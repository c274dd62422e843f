//! Columns whose cells are vectors, whether a format has lists or only texts such as `[0.1, 0.2]`.

use rayon::prelude::*;

use super::{ReadOptions, named_block};
use crate::error::{Result, bail, ensure};
use crate::table::{Block, Cells, Floats, Table, Texts};

/// A block that grows by a vector at a time.
pub(super) struct Vectors {
    name: String,
    /// The rows that earlier blocks took, and those since.
    above: usize,
    rows: usize,
    /// Unknown while every vector has been missing.
    length: Option<usize>,
    expected_rows: usize,
    values: Floats,
}

impl Vectors {
    pub fn new(name: &str, expected_rows: usize) -> Self {
        Self { name: name.into(), above: 0, rows: 0, length: None, expected_rows, values: Floats::default() }
    }

    /// Counts a row, and gives the place to append its values. A length of 0 is a missing vector.
    pub fn next_row(&mut self, length: usize) -> Result<&mut Floats> {
        match self.length {
            Some(usual) if length == 0 => self.values.pad(usual)?,
            Some(usual) => {
                ensure!(
                    length == usual,
                    "row {} has {length} numbers in `{}` where the rows above have {usual}; give every vector one length",
                    self.above + self.rows + 1,
                    self.name
                );
            }
            None if length > 0 => {
                self.length = Some(length);
                self.values = Floats::with_room(self.expected_rows.saturating_mul(length))?;
                self.values.pad(self.rows * length)?;
            }
            None => {}
        }
        self.rows += 1;
        Ok(&mut self.values)
    }

    /// Whether a vector has been seen, so that the missing ones have a length too.
    pub fn has_length(&self) -> bool {
        self.length.is_some()
    }

    /// The rows since the last block was taken.
    pub fn take_block(&mut self) -> Block {
        let (values, rows) = (std::mem::take(&mut self.values), std::mem::take(&mut self.rows));
        self.above += rows;
        Block { vectors: true, ..Block::dense(&self.name, values, rows, self.length.unwrap_or(0)) }
    }
}

/// A column that could be the block.
pub(super) struct Candidate {
    name: String,
    length: usize,
    /// Its numbers are not all whole, as tokens and sizes are.
    fractional: bool,
}

impl Candidate {
    /// Lists of fractional numbers are meant as vectors; lists of whole numbers only if they have one length.
    pub fn new(name: &str, lengths: impl Iterator<Item = usize>, fractional: bool) -> Option<Self> {
        let lengths: Vec<_> = lengths.filter(|&length| length > 0).collect();
        // Vectors that are all missing so far may still be the embeddings.
        let length = lengths.first().copied().unwrap_or(if fractional { MAX_CARRIED } else { 0 });
        let agreeing = lengths.iter().filter(|&&other| other == length).count();
        let mostly = agreeing * 2 > lengths.len() || length > MAX_CARRIED;
        let regular = agreeing == lengths.len() || (fractional && mostly);
        (regular && length > 1).then(|| Self { name: name.into(), length, fractional })
    }
}

/// The one that the user named, or else the longest of fractional numbers; and the names of the others.
pub(super) fn choose(
    candidates: &[Candidate],
    options: &ReadOptions,
) -> Result<Option<(usize, Vec<String>)>> {
    let mut names: Vec<_> = candidates.iter().map(|candidate| candidate.name.clone()).collect();
    let merit = |&at: &usize| (candidates[at].fractional && candidates[at].length > 4, candidates[at].length);
    let chosen = named_block(&names, options)?.or((0..names.len()).rev().max_by_key(merit));
    Ok(chosen.map(|at| {
        names.remove(at);
        (at, names)
    }))
}

/// Reads `[1, 2]`, `[[1, 2]]`, NumPy's `[1. 2.]` or PostgreSQL's `{1,2}`. A missing vector is empty.
fn parse(text: &str) -> Option<Vec<f64>> {
    if crate::is_missing(text) {
        return Some(Vec::new());
    }
    let inside = text.trim().strip_circumfix(['[', '{'], [']', '}'])?;
    let words =
        inside.as_bytes().split(|byte| matches!(byte, b',' | b'[' | b']') || byte.is_ascii_whitespace());
    let number = |word: &[u8]| {
        fast_float2::parse(word).ok().or(matches!(word, b"null" | b"None" | b"NULL").then_some(f64::NAN))
    };
    words.filter(|word| !word.is_empty()).map(number).collect()
}

fn candidate(name: &str, texts: &Texts) -> Option<Candidate> {
    let given = texts.iter().filter(|text| !crate::is_missing(text));
    let first: Vec<_> = given.take(8).map(parse).collect::<Option<_>>()?;
    let fractional = first.iter().flatten().any(|value| value.fract() != 0.0);
    Candidate::new(name, first.iter().map(Vec::len), fractional)
}

/// A column of texts that spell vectors.
#[derive(Clone)]
pub(super) struct InText {
    name: String,
    length: usize,
    /// The other columns that could have been chosen, and those of them that are too long to carry.
    others: Vec<String>,
    too_long: Vec<String>,
}

impl InText {
    pub fn find(table: &Table, options: &ReadOptions) -> Result<Option<Self>> {
        let mut candidates = Vec::new();
        for column in &table.columns {
            let Cells::Text(texts) = &column.cells else { continue };
            let first = texts.iter().next().unwrap_or_default();
            let is_start = |start: &str| parse(&format!("{start}]")).is_some_and(|values| values.len() == 3);
            ensure!(
                !(first.starts_with('[')
                    && first.split_once("...").is_some_and(|(start, _)| is_start(start))),
                "the vectors in `{}` were saved shortened, with `...`; convert them with .tolist() or save as Parquet",
                column.name
            );
            candidates.extend(candidate(&column.name, texts));
        }
        Ok(choose(&candidates, options)?.map(|(chosen, others)| {
            let Candidate { name, length, .. } = candidates.remove(chosen);
            let too_long = candidates.into_iter().filter(|other| other.length > MAX_CARRIED);
            Self { name, length, others, too_long: too_long.map(|other| other.name).collect() }
        }))
    }

    /// Makes the column into the table's block. The file has `above` rows before the table's.
    pub fn lift(&self, table: &mut Table, above: usize, options: &ReadOptions) -> Result<()> {
        let Some(at) = table.position(&self.name) else { return Ok(()) };
        let column = table.columns.remove(at);
        table.columns.retain(|column| !self.too_long.contains(&column.name));
        let values = Floats::with_room(table.rows.saturating_mul(self.length))?;
        let mut vectors = Vectors { above, length: Some(self.length), values, ..Vectors::new(&self.name, 0) };
        let texts = column.spelled();
        for first in (0..table.rows).step_by(1024) {
            options.check_cancelled()?;
            let rows = (first..table.rows.min(first + 1024)).into_par_iter();
            for (row, vector) in
                (above + first + 1..).zip(rows.map(|row| parse(texts.get(row))).collect::<Vec<_>>())
            {
                let Some(vector) = vector else {
                    bail!("row {row} of `{}` is not a list of numbers; mend or empty that cell", self.name)
                };
                vectors.next_row(vector.len())?.extend(&vector)?;
            }
        }
        (table.block, table.other_blocks) = (Some(vectors.take_block()), self.others.clone());
        Ok(())
    }
}

/// The longest other vectors that are carried to the output as text.
pub(super) const MAX_CARRIED: usize = 16;
