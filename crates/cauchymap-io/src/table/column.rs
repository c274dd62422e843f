//! A named column that remembers how its values were spelled.

use std::borrow::Cow;

use super::{Floats, Texts};

/// What a column holds.
#[derive(Debug, Clone, PartialEq)]
pub enum Cells {
    /// Numbers, with NaN where one is missing. A column with no value at all is of this kind.
    Numbers(Floats),
    /// Text, categories and truth values.
    Text(Texts),
    /// Dates or times, as the file spelled them or else in ISO 8601.
    Dates(Texts),
}

/// How a column of numbers is written out again.
#[derive(Debug, Clone, Default)]
pub(crate) enum Spelling {
    /// With the fewest digits that give the same number.
    #[default]
    Shortest,
    /// As it was read.
    Kept(Texts),
}

/// A named column.
#[derive(Debug, Clone)]
pub struct Column {
    /// The name, without surrounding spaces.
    pub name: String,
    /// The values.
    pub cells: Cells,
    /// The file gave no name, so `name` is made up (`column3`).
    pub unnamed: bool,
    /// The column names the rows: R's row names, pandas' index, cell barcodes. Never a feature.
    pub names_rows: bool,
    /// The column came from the annotations file, or says which input a row came from. Never a feature.
    pub annotation: bool,
    /// Some number has a leading zero (`007`), as codes do and measurements do not.
    pub zero_padded: bool,
    pub(crate) spelling: Spelling,
}

impl Column {
    /// A column of the given cells.
    pub fn new(name: impl Into<String>, cells: Cells) -> Self {
        Self {
            name: name.into(),
            cells,
            unnamed: false,
            names_rows: false,
            annotation: false,
            zero_padded: false,
            spelling: Spelling::Shortest,
        }
    }

    /// A column of numbers, with NaN where one is missing.
    pub fn from_numbers(name: impl Into<String>, values: impl Into<Floats>) -> Self {
        Self::new(name, Cells::Numbers(values.into()))
    }

    /// A column of whole numbers. Those too large for double precision are still written out exactly.
    pub fn from_integers(
        name: impl Into<String>,
        values: impl Iterator<Item = Option<i128>> + Clone,
    ) -> Self {
        let numbers: Vec<f64> = values.clone().map(|value| value.map_or(f64::NAN, |v| v as f64)).collect();
        let mut column = Self::from_numbers(name, numbers);
        if values.clone().flatten().any(|value| value.unsigned_abs() > 1 << 53) {
            column.spelling =
                Spelling::Kept(values.map(|v| v.map_or(String::new(), |v| v.to_string())).collect());
        }
        column
    }

    /// A column of text, with the empty text where a value is missing.
    pub fn from_text(name: impl Into<String>, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::new(name, Cells::Text(texts.into_iter().collect()))
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        match &self.cells {
            Cells::Numbers(values) => values.len(),
            Cells::Text(texts) | Cells::Dates(texts) => texts.len(),
        }
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The numbers, if that is what the column holds.
    pub fn numbers(&self) -> Option<&Floats> {
        match &self.cells {
            Cells::Numbers(values) => Some(values),
            _ => None,
        }
    }

    /// Every value as the file spelled it. For numbers this makes the text, so call it once.
    pub fn spelled(&self) -> Cow<'_, Texts> {
        fn shortest<T: Copy + Into<f64> + ToString>(values: &[T]) -> Texts {
            values.iter().map(|&v| if v.into().is_nan() { String::new() } else { v.to_string() }).collect()
        }
        match (&self.cells, &self.spelling) {
            (Cells::Text(texts) | Cells::Dates(texts), _) | (_, Spelling::Kept(texts)) => {
                Cow::Borrowed(texts)
            }
            (Cells::Numbers(Floats::F32(values)), _) => Cow::Owned(shortest(values)),
            (Cells::Numbers(Floats::F64(values)), _) => Cow::Owned(shortest(values)),
        }
    }

    /// Lets go of the text file that a column of numbers looks up its spelling in. Call it on the columns
    /// that are kept for the output, so that the file's memory is freed with the rest of the table.
    pub fn detach(&mut self) {}
}
