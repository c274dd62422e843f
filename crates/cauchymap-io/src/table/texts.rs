//! Many short texts in one allocation.

/// A text for each row, spelled as in the file.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Texts {
    joined: String,
    ends: Vec<usize>,
}

impl Texts {
    /// Adds a row. The empty text is a missing value.
    pub fn push(&mut self, text: &str) {
        self.joined.push_str(text);
        self.ends.push(self.joined.len());
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// A row's text as it was spelled, even where that is `NA`.
    pub fn get(&self, row: usize) -> &str {
        &self.joined[row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row]]
    }

    /// A row's text without surrounding spaces, or `None` where it [`is_missing`].
    pub fn value(&self, row: usize) -> Option<&str> {
        Some(self.get(row).trim()).filter(|text| !is_missing(text))
    }

    /// Every row's text as it was spelled.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|row| self.get(row))
    }
}

impl<S: AsRef<str>> Extend<S> for Texts {
    fn extend<I: IntoIterator<Item = S>>(&mut self, texts: I) {
        texts.into_iter().for_each(|text| self.push(text.as_ref()));
    }
}

impl<S: AsRef<str>> FromIterator<S> for Texts {
    fn from_iter<I: IntoIterator<Item = S>>(texts: I) -> Self {
        let mut all = Self::default();
        all.extend(texts);
        all
    }
}

/// Whether a text is empty or one of the usual spellings of a missing value, such as `NA` or `#N/A`.
pub fn is_missing(text: &str) -> bool {
    const SPELLINGS: [&str; 18] = [
        "", "na", "n/a", "n.a.", "nan", "-nan", "null", "<na>", "nat", "?", "\\n", "#n/a", "#na", "#null!",
        "#value!", "#div/0!", "#num!", "#ref!",
    ];
    let text = text.trim();
    SPELLINGS.iter().any(|spelling| spelling.eq_ignore_ascii_case(text))
}
