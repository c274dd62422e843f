//! Values of a fixed size, as .npy, HDF5 and FCS files store them.

use crate::error::{Result, bail, ensure};
use crate::table::{Column, Floats, append};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Class {
    Float,
    Signed,
    Unsigned,
    Truth,
    /// Text padded with zero bytes.
    Bytes,
    Utf32,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Element {
    pub class: Class,
    pub size: usize,
    pub big_endian: bool,
}

/// One field of each record in some bytes.
#[derive(Clone, Copy)]
pub(super) struct Strided<'a> {
    pub bytes: &'a [u8],
    pub element: Element,
    pub offset: usize,
    /// The size of a record.
    pub stride: usize,
}

impl Element {
    pub fn new(class: Class, size: usize, big_endian: bool) -> Option<Self> {
        let valid = match class {
            Class::Float => matches!(size, 2 | 4 | 8),
            Class::Signed | Class::Unsigned | Class::Truth => (1..=8).contains(&size),
            Class::Bytes | Class::Utf32 => (1..1 << 30).contains(&size),
        };
        valid.then_some(Self { class, size, big_endian })
    }

    pub fn is_text(self) -> bool {
        matches!(self.class, Class::Bytes | Class::Utf32)
    }

    /// Values that lie side by side.
    pub fn packed(self, bytes: &[u8]) -> Strided<'_> {
        Strided { bytes, element: self, offset: 0, stride: self.size }
    }

    #[inline(always)]
    pub fn bits(self, bytes: &[u8]) -> u64 {
        let push = |all: u64, &byte: &u8| all << 8 | u64::from(byte);
        match (bytes, self.big_endian) {
            (&[a, b, c, d], false) => u32::from_le_bytes([a, b, c, d]).into(),
            (&[a, b, c, d], true) => u32::from_be_bytes([a, b, c, d]).into(),
            (&[a, b, c, d, e, f, g, h], false) => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
            (_, false) => bytes.iter().rev().fold(0, push),
            (_, true) => bytes.iter().fold(0, push),
        }
    }

    #[inline(always)]
    fn signed(self, bytes: &[u8]) -> i64 {
        let unused = 64 - 8 * bytes.len();
        (self.bits(bytes) << unused) as i64 >> unused
    }

    #[inline(always)]
    fn number(self, bytes: &[u8]) -> f64 {
        match (self.class, self.size) {
            (Class::Float, 8) => f64::from_bits(self.bits(bytes)),
            (Class::Signed, _) => self.signed(bytes) as f64,
            _ => self.bits(bytes) as f64,
        }
    }

    fn text(self, bytes: &[u8]) -> String {
        if self.class == Class::Bytes {
            return String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or(bytes))
                .into_owned();
        }
        let codes =
            bytes.as_chunks::<4>().0.iter().map(|code| self.bits(code) as u32).take_while(|&code| code != 0);
        codes.map(|code| char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    }
}

impl<'a> Strided<'a> {
    pub fn cells(self) -> impl ExactSizeIterator<Item = &'a [u8]> + Clone {
        self.bytes.chunks_exact(self.stride).map(move |record| &record[self.offset..][..self.element.size])
    }

    pub fn append_numbers(self, into: &mut Floats) -> Result<()> {
        let element = self.element;
        match (element.class, element.size) {
            (Class::Bytes | Class::Utf32, _) => {
                bail!("an array holds text where numbers are needed; convert it to numbers")
            }
            (Class::Float, 4) if self.stride == 4 && !element.big_endian => {
                into.extend_single(self.bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)))
            }
            (Class::Unsigned, 1) if self.stride == 1 => {
                into.extend_single(self.bytes.iter().map(|&byte| byte.into()))
            }
            (Class::Float, 4) => {
                into.extend_single(self.cells().map(|cell| f32::from_bits(element.bits(cell) as u32)))
            }
            (Class::Float, 2) => into.extend_single(
                self.cells().map(|cell| half::f16::from_bits(element.bits(cell) as u16).to_f32()),
            ),
            _ => {
                let mut buffer = Vec::new();
                self.bytes.chunks(self.stride.saturating_mul(4096)).try_for_each(|bytes| {
                    buffer.clear();
                    buffer.extend(Self { bytes, ..self }.cells().map(|cell| element.number(cell)));
                    into.extend(&buffer)
                })
            }
        }
    }

    /// Appends positions, which must be whole numbers that fit the type.
    pub fn append_indices<T: TryFrom<u64> + Default>(self, into: &mut Vec<T>) -> Result<()> {
        let element = self.element;
        let mut valid = matches!(element.class, Class::Signed | Class::Unsigned);
        let index = |cell| {
            let bits =
                if element.class == Class::Signed { element.signed(cell) as u64 } else { element.bits(cell) };
            T::try_from(bits).unwrap_or_else(|_| {
                valid = false;
                T::default()
            })
        };
        ensure!(
            !element.is_text(),
            "a sparse matrix has text for indices; the file is damaged, so save it again"
        );
        append(into, self.cells().map(index))?;
        ensure!(valid, "a sparse matrix has impossible indices; the file is damaged, so save it again");
        Ok(())
    }

    pub fn column(self, name: &str) -> Result<Column> {
        let (element, cells) = (self.element, self.cells());
        Ok(match element.class {
            Class::Bytes | Class::Utf32 => Column::from_text(name, cells.map(|cell| element.text(cell))),
            Class::Truth => Column::from_text(name, cells.map(|cell| truth(element.bits(cell) != 0))),
            Class::Signed => Column::from_integers(name, cells.map(|cell| Some(element.signed(cell).into()))),
            Class::Unsigned => Column::from_integers(name, cells.map(|cell| Some(element.bits(cell).into()))),
            Class::Float => {
                let mut values = if element.size == 8 { Floats::F64(Vec::new()) } else { Floats::default() };
                self.append_numbers(&mut values)?;
                Column::from_numbers(name, values)
            }
        })
    }
}

/// A truth value as pandas spells it in CSV, so that a table reads alike in either format.
pub(super) fn truth(value: bool) -> &'static str {
    if value { "True" } else { "False" }
}
