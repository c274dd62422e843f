//! How a column of numbers is written out again, at the least cost in memory.

use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use super::{Floats, Texts};
use crate::read::Document;

#[derive(Debug, Clone)]
pub(crate) enum Spelling {
    /// With the fewest digits that give the same number in single precision.
    Single,
    /// The same in double precision.
    Double,
    /// With this many digits after the point, as every value was.
    Decimals(usize),
    /// As it was read.
    Kept(Texts),
    /// As in this field of a text file's rows.
    InFile(Arc<Document>, usize),
    /// Stretches of rows, each with its length and its own spelling.
    Stretches(Vec<(usize, Spelling)>),
}

impl Spelling {
    pub(super) fn spell(&self, values: &Floats, rows: Range<usize>) -> Texts {
        let mut texts = Texts::default();
        match self {
            Self::Kept(kept) => return kept.clone(),
            Self::InFile(document, field) => return document.column(*field),
            Self::Stretches(stretches) => {
                let mut start = rows.start;
                for (length, spelling) in stretches {
                    texts.extend(spelling.spell(values, start..start + length).iter());
                    start += length;
                }
            }
            _ => {
                let mut text = String::new();
                for value in rows.map(|row| values.get(row)) {
                    text.clear();
                    let _ = match self {
                        _ if value.is_nan() => Ok(()),
                        Self::Decimals(decimals) => write!(text, "{value:.decimals$}"),
                        _ if value.fract() == 0.0 && value.abs() < 1e16 => write!(text, "{value}"),
                        // The debugging form has an exponent where the plain one has hundreds of zeros.
                        Self::Single => write!(text, "{:?}", value as f32),
                        _ => write!(text, "{value:?}"),
                    };
                    texts.push(&text);
                }
            }
        }
        texts
    }

    /// Copies from their files whatever these spellings hold there.
    pub(super) fn detach<'a>(spellings: impl Iterator<Item = &'a mut Self>) {
        let (mut waiting, mut in_files) = (Vec::from_iter(spellings), Vec::new());
        while let Some(spelling) = waiting.pop() {
            match spelling {
                Self::InFile(document, field) => in_files.push((Arc::clone(document), *field, spelling)),
                Self::Stretches(stretches) => {
                    waiting.extend(stretches.iter_mut().map(|stretch| &mut stretch.1))
                }
                _ => {}
            }
        }
        in_files.sort_by_key(|(document, field, _)| (Arc::as_ptr(document), *field));
        for of_file in in_files.chunk_by_mut(|a, b| Arc::ptr_eq(&a.0, &b.0) && a.1 < b.1) {
            let texts = of_file[0].0.columns(&of_file.iter().map(|held| held.1).collect::<Vec<_>>());
            of_file.iter_mut().zip(texts).for_each(|(held, texts)| *held.2 = Self::Kept(texts));
        }
    }

    pub(super) fn append(&mut self, rows: usize, below: Self, rows_below: usize) {
        match (&mut *self, below) {
            (Self::Single, Self::Single) | (Self::Double, Self::Double) => {}
            (Self::Stretches(stretches), below) => stretches.push((rows_below, below)),
            (_, below) => {
                let above = std::mem::replace(self, Self::Double);
                *self = Self::Stretches(vec![(rows, above), (rows_below, below)]);
            }
        }
    }
}
