//! A named column that remembers how its values were spelled.

use std::borrow::Cow;

use super::{Floats, Spelling, Texts};
use crate::error::Result;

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
    /// The input has a value in this column, even if these rows of it have none.
    pub(crate) has_values: bool,
}

impl Column {
    /// A column of the given cells.
    pub fn new(name: impl Into<String>, cells: Cells) -> Self {
        let single = matches!(cells, Cells::Numbers(Floats::F32(_)));
        Self {
            name: name.into(),
            cells,
            unnamed: false,
            names_rows: false,
            annotation: false,
            zero_padded: false,
            spelling: if single { Spelling::Single } else { Spelling::Double },
            has_values: false,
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
            column.spelling = Spelling::Kept(values.map(|v| v.map_or_default(|v| v.to_string())).collect());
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
        match (&self.cells, &self.spelling) {
            (Cells::Text(texts) | Cells::Dates(texts), _) | (_, Spelling::Kept(texts)) => {
                Cow::Borrowed(texts)
            }
            (Cells::Numbers(values), spelling) => Cow::Owned(spelling.spell(values, 0..values.len())),
        }
    }

    /// Lets go of the text file that a column of numbers looks up its spelling in. Call it on the columns
    /// that are kept for the output, so that the file's memory is freed with the rest of the table.
    pub fn detach(&mut self) {
        Self::detach_all(std::slice::from_mut(self));
    }

    /// The same for many columns, in one pass over their file.
    pub fn detach_all(columns: &mut [Self]) {
        Spelling::detach(columns.iter_mut().map(|column| &mut column.spelling));
    }

    /// Whether this is a column of numbers that are all missing.
    pub(crate) fn is_void(&self) -> bool {
        !self.has_values && self.numbers().is_some_and(|values| values.iter().all(f64::is_nan))
    }

    /// These values under another column's name, and as text if that holds text.
    pub(crate) fn like(self, model: &Self) -> Self {
        let into_texts = |column: Self| match column.cells {
            Cells::Text(texts) | Cells::Dates(texts) => texts,
            Cells::Numbers(_) => column.spelled().into_owned(),
        };
        let (cells, spelling) = match model.cells {
            Cells::Numbers(_) => (self.cells, self.spelling),
            Cells::Text(_) => (Cells::Text(into_texts(self)), Spelling::Double),
            Cells::Dates(_) => (Cells::Dates(into_texts(self)), Spelling::Double),
        };
        Self { name: model.name.clone(), cells, spelling, ..*model }
    }

    /// A column of row names.
    pub(crate) fn row_names(name: &str, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self { names_rows: true, ..Self::from_text(name, texts) }
    }

    /// An empty column of numbers gets room for this many, so that appending never moves it.
    pub(crate) fn with_room(mut self, rows: usize) -> Result<Self> {
        if let Cells::Numbers(values) = &mut self.cells {
            *values = Floats::with_room(rows)?;
        }
        Ok(self)
    }

    /// A copy with missing values below, to make up this many rows.
    pub fn padded(&self, rows: usize) -> Self {
        self.take(&Vec::from_iter((0..rows).map(|row| (row < self.len()).then_some(row))))
    }

    /// The given rows, with a missing value for each `None`.
    pub(crate) fn take(&self, rows: &[Option<usize>]) -> Self {
        let spelled = self.spelled();
        let texts: Texts = rows.iter().map(|row| row.map_or("", |row| spelled.get(row))).collect();
        let (cells, spelling) = match &self.cells {
            Cells::Text(_) => (Cells::Text(texts), Spelling::Double),
            Cells::Dates(_) => (Cells::Dates(texts), Spelling::Double),
            Cells::Numbers(values) => {
                let taken = rows.iter().map(|row| row.map_or(f64::NAN, |row| values.get(row)));
                (Cells::Numbers(Floats::F64(taken.collect())), Spelling::Kept(texts))
            }
        };
        Self { name: self.name.clone(), cells, spelling, ..*self }
    }

    /// Adds another column's rows below. Numbers that meet text become text, as they were spelled.
    pub(crate) fn append(&mut self, below: Self) -> Result<()> {
        self.zero_padded |= below.zero_padded;
        self.has_values |= below.has_values;
        if let (Cells::Numbers(values), Cells::Numbers(more)) = (&mut self.cells, &below.cells) {
            self.spelling.append(values.len(), below.spelling, more.len());
            return values.append(more);
        }
        let could_be_dates = |column: &Self| matches!(column.cells, Cells::Dates(_)) || column.is_void();
        let dates = could_be_dates(self) && could_be_dates(&below);
        let mut texts = match &mut self.cells {
            Cells::Text(texts) | Cells::Dates(texts) => std::mem::take(texts),
            Cells::Numbers(_) => self.spelled().into_owned(),
        };
        texts.extend(below.spelled().iter());
        self.cells = if dates { Cells::Dates(texts) } else { Cells::Text(texts) };
        self.spelling = Spelling::Double;
        Ok(())
    }
}
