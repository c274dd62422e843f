//! Column names: what they say, which ones the user means, and how they are listed.

use crate::error::{Result, bail};

/// Words that name a label, the surest first.
const LABELS: &str = "label labels class classes classe klasse clase target celltype celltypes species espèce \
    annotation annotations digit diagnosis outcome category categoria catégorie kategorie variety cultivar \
    cluster clusters leiden louvain population group groupe gruppe grupo type";

/// A name as lower-case words, split at punctuation and at capitals, less anything in brackets.
pub(super) struct Words(Vec<String>);

impl Words {
    pub fn of(name: &str) -> Self {
        let name = name.split(['(', '（', '[']).next().filter(|head| !head.trim().is_empty()).unwrap_or(name);
        let mut spaced = String::new();
        let mut before = ' ';
        for letter in name.chars() {
            if letter == '#' || (letter.is_uppercase() && before.is_lowercase()) {
                spaced.push(' ');
            }
            spaced.push(if letter.is_alphanumeric() || letter == '#' { letter } else { ' ' });
            before = letter;
        }
        Self(
            spaced
                .to_lowercase()
                .replace("cell type", "celltype")
                .split_whitespace()
                .map(String::from)
                .collect(),
        )
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// Whether the whole name is one of the words, which spaces separate.
    pub fn is(&self, words: &str) -> bool {
        self.0.len() == 1 && self.ends_with(words)
    }

    pub fn ends_with(&self, words: &str) -> bool {
        self.0.last().is_some_and(|last| among(last, words))
    }

    pub fn has(&self, words: &str) -> bool {
        self.iter().any(|word| among(word, words))
    }

    /// How surely the name is a label's, 0 being surest: `class`, `true label`, `cluster_id`.
    pub fn label_rank(&self) -> Option<usize> {
        let head = self.0.iter().rfind(|word| !among(word, "id no nr number code name # idx index"))?;
        LABELS.split_whitespace().position(|label| label == head)
    }

    /// `id`, `Specimen Number`, `id_client`; but not `number of rooms`, nor the gene `ID2`.
    pub fn identify(&self) -> bool {
        self.ends_with("id ids uid uuid guid barcode zip zipcode postcode phone isbn serial")
            || (self.0.len() > 1 && self.ends_with("number no nr num # code key"))
            || (self.0.len() > 1 && self.0[0] == "id")
            || self.is("index idx # nr number code key row rowid")
    }
}

fn among(word: &str, words: &str) -> bool {
    words.split_whitespace().any(|known| known == word)
}

/// A name without its digits. The columns of a series, such as `pixel_0_7` and `pixel_3_1`, share one.
pub(super) fn stem(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphabetic()).flat_map(char::to_lowercase).collect()
}

fn matches(pattern: &str, name: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else { return pattern == name };
    let Some(mut rest) = name.strip_prefix(head) else { return false };
    let mut parts = tail.split('*');
    let last = parts.next_back().unwrap_or_default();
    parts.all(|part| rest.split_once(part).map(|(_, after)| rest = after).is_some()) && rest.ends_with(last)
}

/// The names that columns answer to.
pub(super) struct Directory<'a> {
    pub names: Vec<&'a str>,
    /// A second name for each, such as a channel's stain; or none at all.
    pub aliases: Vec<&'a str>,
}

impl Directory<'_> {
    fn matching(&self, test: impl Fn(&str) -> bool) -> Option<Vec<usize>> {
        [&self.names, &self.aliases]
            .into_iter()
            .map(|names| (0..names.len()).filter(|&at| test(names[at])).collect::<Vec<_>>())
            .find(|found| !found.is_empty())
    }

    fn named(&self, name: &str) -> Option<Vec<usize>> {
        let lower = name.trim().to_lowercase();
        self.matching(|known| known == name).or_else(|| self.matching(|known| known.to_lowercase() == lower))
    }

    fn resolve(&self, pattern: &str) -> Option<Vec<usize>> {
        let lower = pattern.trim().to_lowercase();
        self.named(pattern).or_else(|| self.matching(|known| matches(&lower, &known.to_lowercase()))).or_else(
            || {
                let (first, last) = pattern.split_once(':')?;
                let (first, last) = (self.named(first)?[0], self.named(last)?[0]);
                Some((first.min(last)..=first.max(last)).collect())
            },
        )
    }

    fn unknown<T>(&self, name: &str, option: &str) -> Result<T> {
        if self.names.is_empty() {
            bail!("{option} names `{name}`, but the input has no named columns; add some with --annotations");
        }
        let letters = stem(name);
        let alike = |known: &&str| {
            let known = stem(known);
            letters.len() > 1 && known.len() > 1 && (known.contains(&letters) || letters.contains(&known))
        };
        let (mut names, others): (Vec<&str>, Vec<&str>) = self.names.iter().copied().partition(alike);
        names.extend(others);
        bail!("{option} names `{name}`, which is not a column; choose from {}", listed(&names, 12))
    }

    /// The one column with a name.
    pub fn find(&self, name: &str, option: &str) -> Result<usize> {
        self.named(name).map_or_else(|| self.unknown(name, option), |found| Ok(found[0]))
    }

    /// For each column, whether any of the patterns means it.
    pub fn select(&self, patterns: &[String], option: &str) -> Result<Vec<bool>> {
        let mut chosen = vec![false; self.names.len()];
        for pattern in patterns {
            let parts =
                if self.named(pattern).is_some() { vec![&**pattern] } else { pattern.split(',').collect() };
            for part in parts.into_iter().filter(|part| !part.is_empty()) {
                let found = self.resolve(part).map_or_else(|| self.unknown(part, option), Ok)?;
                found.into_iter().for_each(|at| chosen[at] = true);
            }
        }
        Ok(chosen)
    }
}

/// Names with commas between; of more than `most`, the first few and the last.
pub(super) fn listed(names: &[impl AsRef<str>], most: usize) -> String {
    let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
    match names.last() {
        Some(last) if names.len() > most => format!("{}, …, {last}", names[..most - 2].join(", ")),
        _ => names.join(", "),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_chosen_by_name_pattern_range_or_alias() {
        let directory =
            Directory { names: vec!["a,b", "px1", "px2", "Z", "z"], aliases: vec!["", "CD3", "", "", ""] };
        let chosen = |pattern: &str| {
            let chosen = directory.select(&[pattern.into()], "--features").unwrap();
            (0..5).filter(|&at| chosen[at]).collect::<Vec<_>>()
        };
        assert_eq!(chosen("a,b"), [0]);
        assert_eq!(chosen("PX*,z"), [1, 2, 4]);
        assert_eq!(chosen("*x*2"), [2]);
        assert_eq!(chosen("cd3:Z"), [1, 2, 3]);
        assert!(
            directory.find("px", "--label").unwrap_err().to_string().contains("choose from px1, px2, a,b")
        );
    }
}
