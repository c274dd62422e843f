//! NumPy's .npy: a Python dictionary that describes an array, and then the array's bytes.

use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;

use super::ReadOptions;
use super::element::{Class, Element, Strided};
use super::guard::damaged;
use super::input::{Input, stream_error};
use super::shard::{Batches, LEAST_ROW_BYTES};
use crate::error::{Result, bail, ensure};
use crate::table::{Block, Column, Floats, Table, room_for};

pub(super) const SIGNATURE: &[u8] = b"\x93NUMPY";

/// The part of Python's literals that a header uses. A dictionary is a group of keys and values in turn.
enum Literal<'a> {
    Word(&'a str),
    Group(Vec<Literal<'a>>),
}

impl<'a> Literal<'a> {
    fn parse(text: &mut &'a str, depth: usize) -> Option<Self> {
        let skip = |text: &'a str| text.trim_start_matches([' ', ',', ':', '\n']);
        let first = skip(text).chars().next()?;
        let rest = &skip(text)[first.len_utf8()..];
        if matches!(first, '\'' | '"') {
            let word;
            (word, *text) = rest.split_once(first)?;
            return Some(Self::Word(word));
        }
        if !matches!(first, '{' | '(' | '[') {
            let word;
            (word, *text) = skip(text).split_at(skip(text).find(|c: char| !c.is_alphanumeric())?);
            return (!word.is_empty()).then_some(Self::Word(word));
        }
        let mut items = Vec::new();
        *text = rest;
        loop {
            if let Some(rest) = skip(text).strip_prefix(['}', ')', ']']) {
                *text = rest;
                return Some(Self::Group(items));
            }
            items.push(Self::parse(text, depth.checked_sub(1)?)?);
        }
    }

    fn shape(&self) -> Option<Vec<usize>> {
        let Self::Group(sizes) = self else { return None };
        // Python 2 wrote `3L`.
        sizes
            .iter()
            .map(
                |size| {
                    if let Self::Word(size) = size { size.trim_end_matches('L').parse().ok() } else { None }
                },
            )
            .collect()
    }
}

/// A field of an array's records; a plain array has one, with no name.
#[derive(Clone)]
struct Field {
    name: String,
    element: Element,
    offset: usize,
}

/// An array whose header has been read.
pub(super) struct Array<R> {
    reader: R,
    fields: Vec<Field>,
    record_size: usize,
    fortran_order: bool,
    pub shape: Vec<usize>,
    count: usize,
}

fn element(code: &str) -> Result<Element> {
    let kind = code.trim_start_matches(['<', '>', '|', '=']);
    ensure!(
        !kind.starts_with('O'),
        "the array holds pickled Python objects; save it with .astype(float) or .astype(str)"
    );
    let parse = || {
        let (class, unit) = match kind.as_bytes().first()? {
            b'f' => (Class::Float, 1),
            b'i' => (Class::Signed, 1),
            b'u' => (Class::Unsigned, 1),
            b'b' => (Class::Truth, 1),
            b'S' => (Class::Bytes, 1),
            b'U' => (Class::Utf32, 4),
            _ => return None,
        };
        Element::new(class, kind[1..].parse::<usize>().ok()?.checked_mul(unit)?, code.starts_with('>'))
    };
    let Some(element) = parse() else {
        bail!("arrays of type {code:?} cannot be mapped; save it with .astype(float)")
    };
    Ok(element)
}

fn fields(description: &Literal) -> Result<Vec<Field>> {
    let members = match description {
        Literal::Word(code) => {
            return Ok(vec![Field { name: String::new(), element: element(code)?, offset: 0 }]);
        }
        Literal::Group(members) => members,
    };
    let (mut fields, mut offset) = (Vec::new(), 0);
    for member in members {
        let Literal::Group(parts) = member else { return Err(damaged(".npy")("a field has no type")) };
        let [Literal::Word(name), Literal::Word(code)] = &parts[..] else {
            bail!("the array's records are nested; save its numbers as a plain array");
        };
        let element = element(code)?;
        fields.push(Field { name: name.to_string(), element, offset });
        offset += element.size;
    }
    Ok(fields)
}

impl<R: Read> Array<R> {
    /// `length` is the size of the whole file, where that is known.
    pub fn open(mut reader: R, length: Option<u64>) -> Result<Self> {
        let (mut start, mut header_size) = ([0; 8], [0; 4]);
        reader.read_exact(&mut start).map_err(stream_error)?;
        reader.read_exact(&mut header_size[..if start[6] == 1 { 2 } else { 4 }]).map_err(stream_error)?;
        let header_size = u32::from_le_bytes(header_size) as usize;
        let unreadable = || damaged(".npy")("its header cannot be read");
        if !start.starts_with(SIGNATURE) || header_size > 1 << 22 {
            return Err(unreadable());
        }
        let mut header = vec![0; header_size];
        reader.read_exact(&mut header).map_err(stream_error)?;
        let header = super::input::decode(header);
        let Some(Literal::Group(entries)) = Literal::parse(&mut header.as_str(), 8) else {
            return Err(unreadable());
        };
        let entry = |key: &str| {
            let pair = entries
                .as_chunks::<2>()
                .0
                .iter()
                .find(|pair| matches!(pair[0], Literal::Word(word) if word == key));
            pair.map(|pair| &pair[1]).ok_or_else(unreadable)
        };
        let fields = fields(entry("descr")?)?;
        let record_size = fields.last().map(|last| last.offset + last.element.size).ok_or_else(unreadable)?;
        let shape = entry("shape")?.shape().ok_or_else(unreadable)?;
        let fortran_order = match entry("fortran_order")? {
            Literal::Word(word @ ("True" | "False")) => *word == "True",
            _ => return Err(unreadable()),
        };
        let bytes = shape.iter().try_fold(record_size, |all, &size| all.checked_mul(size.max(1)));
        let count = bytes.map_or(usize::MAX, |_| shape.iter().product());
        ensure!(
            bytes.is_some() && length.is_none_or(|length| (count * record_size) as u64 <= length),
            "the header claims an array of shape {shape:?}, which is more than the file holds; copy or save it again"
        );
        Ok(Self { reader, fields, record_size, fortran_order, shape, count })
    }

    /// Whether this is a plain array of numbers.
    pub fn is_numeric(&self) -> bool {
        matches!(&self.fields[..], [field] if field.name.is_empty() && !field.element.is_text())
    }

    /// Hands each field of a run of records to `take`, with the field's position.
    fn read_runs(
        &mut self,
        options: &ReadOptions,
        mut take: impl FnMut(usize, Strided) -> Result<()>,
    ) -> Result<()> {
        let (run, stride) = (((1 << 18) / self.record_size).max(1), self.record_size);
        let mut bytes = Vec::new();
        for first in (0..self.count).step_by(run) {
            options.check_cancelled()?;
            let wanted = run.min(self.count - first) * stride;
            bytes.clear();
            let got = (&mut self.reader).take(wanted as u64).read_to_end(&mut bytes).map_err(stream_error)?;
            ensure!(
                got == wanted,
                "the file ends inside its array of shape {:?}; copy or save it again",
                self.shape
            );
            for (at, &Field { element, offset, .. }) in self.fields.iter().enumerate() {
                take(at, Strided { bytes: &bytes, element, offset, stride })?;
            }
        }
        // Checksums of gzip and zip are compared only at the end.
        self.reader.read(&mut [0]).map(drop).map_err(stream_error)
    }

    pub fn into_numbers(mut self, options: &ReadOptions) -> Result<Floats> {
        let mut values = Floats::with_room(self.count)?;
        self.read_runs(options, |_, run| run.append_numbers(&mut values))?;
        Ok(values)
    }

    pub fn into_indices<T: TryFrom<u64> + Default>(mut self, options: &ReadOptions) -> Result<Vec<T>> {
        let mut indices = room_for(self.count)?;
        self.read_runs(options, |_, run| run.append_indices(&mut indices))?;
        Ok(indices)
    }

    /// A column for each field; that of a plain array is given `name`.
    pub fn into_columns(mut self, name: &str, options: &ReadOptions) -> Result<Vec<Column>> {
        let mut columns: Vec<Option<Column>> = vec![None; self.fields.len()];
        self.read_runs(options, |at, run| match &mut columns[at] {
            Some(column) => column.append(run.column(name)?),
            empty => run.column(name).map(|column| *empty = Some(column)),
        })?;
        let named = |(column, field): (Column, Field)| {
            if field.name.is_empty() { column } else { Column { name: field.name, ..column } }
        };
        Ok(columns.into_iter().flatten().zip(self.fields).map(named).collect())
    }

    fn check_rows(&self) -> Result<()> {
        let shape = &self.shape;
        ensure!(self.count > 0 && !shape.is_empty(), "the array of shape {shape:?} has no rows of values");
        Ok(())
    }

    /// The first axis gives the rows; the others, as of a stack of images, are flattened.
    pub fn into_block(self, name: &str, options: &ReadOptions) -> Result<Block> {
        ensure!(self.is_numeric(), "the array `{name}` holds text or records; save it with .astype(float)");
        self.check_rows()?;
        let (shape, count, fortran_order) = (self.shape.clone(), self.count, self.fortran_order);
        let mut values = self.into_numbers(options)?;
        if fortran_order {
            // The bytes are those of the array with its axes reversed. Each turn puts one more axis in front.
            let mut part = count;
            for &size in &shape[..shape.len() - 1] {
                values = values.transposed(part, size);
                part /= size;
            }
        }
        Ok(Block::dense(name, values, shape[0], count / shape[0]))
    }
}

impl<R: Read> Array<R> {
    fn into_table(self, whole_shape: &[usize], options: &ReadOptions) -> Result<Table> {
        if !self.is_numeric() && self.shape.len() == 1 {
            return Table::new(self.into_columns("", options)?, None);
        }
        let note = format!("flattened the array of shape {whole_shape:?} into rows");
        let notes = Vec::from_iter((whole_shape.len() > 2).then_some(note));
        Ok(Table { notes, ..Table::new(Vec::new(), Some(self.into_block("X", options)?))? })
    }

    /// The rows in batches of about `bytes`. `fetch` appends the bytes of some rows, in the array's order.
    fn into_batches(
        mut self,
        bytes: usize,
        options: ReadOptions,
        mut fetch: impl FnMut(&mut Self, Range<usize>, &mut Vec<u8>) -> io::Result<()> + Send + 'static,
    ) -> Batches
    where
        R: Send + 'static,
    {
        let (rows, width) = (self.shape[0], self.count / self.shape[0]);
        let step = (bytes / (width * self.record_size.max(4)).max(LEAST_ROW_BYTES)).max(1);
        Box::new((0..rows).step_by(step).map(move |first| {
            let (length, mut bytes) = (step.min(rows - first), Vec::new());
            fetch(&mut self, first..first + length, &mut bytes).map_err(stream_error)?;
            let Self { record_size, fortran_order, .. } = self;
            let (shape, count) = ([&[length], &self.shape[1..]].concat(), length * width);
            if bytes.len() < count * record_size {
                return Err(stream_error(io::ErrorKind::UnexpectedEof.into()));
            }
            let (reader, fields) = (Cursor::new(bytes), self.fields.clone());
            Array { reader, fields, record_size, fortran_order, shape, count }
                .into_table(&self.shape, &options)
        }))
    }
}

fn open(input: Input) -> Result<Array<impl Read + Send>> {
    let length = input.length();
    Array::open(input.into_reader(), length)
}

pub(super) fn read(input: Input, options: &ReadOptions) -> Result<Table> {
    let array = open(input)?;
    let shape = array.shape.clone();
    array.into_table(&shape, options)
}

pub(super) fn count_rows(input: Input) -> Result<usize> {
    let array = open(input)?;
    array.check_rows().map(|()| array.shape[0])
}

pub(super) fn batches(
    input: impl Fn() -> Result<Input>,
    bytes: usize,
    options: ReadOptions,
) -> Result<Batches> {
    let array = open(input()?)?;
    array.check_rows()?;
    let (rows, width, size) = (array.shape[0], array.count / array.shape[0], array.record_size);
    if !array.fortran_order {
        return Ok(array.into_batches(bytes, options, move |array, some, into| {
            // A byte more is asked for at the end, where gzip compares its checksum.
            let (wanted, reader) = (some.len() * width * size, &mut array.reader);
            into.reserve_exact(wanted.min(bytes));
            reader.take(wanted as u64).read_to_end(into)?;
            reader.read(&mut [0][..usize::from(some.end == rows)]).map(drop)
        }));
    }
    // Each column lies apart, so a batch is a stretch of each.
    let mut array = Array::open(input()?.into_file()?, None)?;
    let start = array.reader.stream_position().map_err(stream_error)?;
    Ok(array.into_batches(bytes, options, move |array, some, into| {
        (0..width).try_for_each(|column| {
            array.reader.seek(SeekFrom::Start(start + ((column * rows + some.start) * size) as u64))?;
            (&mut array.reader).take((some.len() * size) as u64).read_to_end(into).map(drop)
        })
    }))
}
