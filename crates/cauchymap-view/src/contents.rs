//! What a page holds, in words, for whoever is about to share it.

use crate::page::Page;

#[derive(Debug, Clone, Default)]
pub(crate) struct Contents {
    pub annotations: Vec<String>,
    /// Features that are held as columns.
    pub features: Vec<String>,
    pub findings: bool,
    pub neighbors: bool,
    pub too_many_for_neighbors: bool,
    pub all_features: AllFeatures,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) enum AllFeatures {
    /// The map was not drawn from features, or they are not at hand.
    #[default]
    Unknown,
    /// The words that would put them in.
    NotAsked(String),
    TooMany,
    Held,
}

/// `a`, `a and b`, `a, b and c`.
fn listed(items: &[String]) -> String {
    match items {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => items.concat(),
    }
}

fn named(names: &[String]) -> String {
    match names.len() {
        ..=6 => names.join(", "),
        count => format!("{} and {} more", names[..5].join(", "), count - 5),
    }
}

impl Contents {
    pub fn sentences(&self) -> String {
        let (mut held, mut left_out) = (vec!["every row's coordinates".to_owned()], Vec::new());
        if !self.annotations.is_empty() {
            held.push(format!("its annotations ({})", named(&self.annotations)));
        }
        if self.neighbors {
            held.push("its neighbours".into());
        } else if self.too_many_for_neighbors {
            left_out
                .push(format!("the neighbours (over {},000 rows)", Page::MOST_ROWS_WITH_NEIGHBORS / 1000));
        }
        if self.findings {
            held.extend(["its trust".into(), "a summary of each island".into()]);
        }
        let others =
            if self.features.is_empty() { "the feature values" } else { "the other features' values" };
        match &self.all_features {
            AllFeatures::Held => held.push("the values of all features".into()),
            _ if !self.features.is_empty() => held.push(format!("the values of {}", named(&self.features))),
            _ => {}
        }
        match &self.all_features {
            AllFeatures::NotAsked(how) => left_out.push(format!("{others} ({how} adds them)")),
            AllFeatures::TooMany => left_out.push(format!("{others} (over {})", Self::limit())),
            _ => {}
        }
        let mut text = format!("The page holds {}.", listed(&held));
        if !left_out.is_empty() {
            text += &format!(" It leaves out {}.", listed(&left_out));
        }
        text
    }

    /// What the page says beside a selection whose features it cannot rank.
    pub fn advice(&self) -> String {
        let remedy = match &self.all_features {
            AllFeatures::NotAsked(how) => format!("make it again with {how}"),
            AllFeatures::TooMany => format!("map fewer rows or columns: a page takes {}", Self::limit()),
            _ => return String::new(),
        };
        format!("This page leaves out the feature values. To rank them for any selection, {remedy}.")
    }

    fn limit() -> String {
        format!("{} million values", Page::MOST_FEATURE_VALUES / 1_000_000)
    }
}
