//! The findings in plain words, the same at every door.

use std::fmt;

use super::{Estimate, Figures, Island, Report, Trait};

/// The islands that a report's lines describe one by one.
const LISTED: usize = 12;
/// A weaker difference, in standard deviations, is not worth naming.
const WEAKEST: f64 = 0.5;

/// What the user calls things. A missing name becomes a number, counting from 1.
#[derive(Debug, Clone, Default)]
pub struct Names {
    /// A name for each column of features.
    pub features: Vec<String>,
    /// A name for each class.
    pub classes: Vec<String>,
    /// A name for each source.
    pub sources: Vec<String>,
}

fn named(names: &[String], at: usize, kind: &str) -> String {
    names.get(at).cloned().unwrap_or_else(|| format!("{kind} {}", at + 1))
}

impl Names {
    /// The name of a column.
    pub fn feature(&self, column: usize) -> String {
        named(&self.features, column, "feature")
    }

    /// The name of a class.
    pub fn class(&self, class: u32) -> String {
        named(&self.classes, class as usize, "class")
    }

    /// The name of a source.
    pub fn source(&self, source: u32) -> String {
        named(&self.sources, source as usize, "source")
    }
}

/// Three decimals unless a precision is given, and the error where it would show.
impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let digits = f.precision().unwrap_or(3);
        write!(f, "{:.digits$}", self.value)?;
        match self.error >= 0.5 * 0.1f64.powi(digits as i32) {
            true => write!(f, " ± {:.digits$}", self.error),
            false => Ok(()),
        }
    }
}

fn percent(share: Estimate) -> String {
    let digits = usize::from(share.error < 0.01);
    format!("{:.digits$}%", Estimate { value: 100.0 * share.value, error: 100.0 * share.error })
}

impl Figures {
    /// A line for each measure, each beginning with its topic and a colon.
    pub fn lines(&self, names: &Names) -> Vec<String> {
        let mut lines = Vec::new();
        if let Some(recall) = self.recall {
            let (share, count) = (percent(recall), self.neighbors);
            lines.push(format!(
                "neighbours: {share} of a row's {count} nearest rows are its nearest on the map too"
            ));
        }
        if let Some(trust) = self.trustworthiness {
            let meaning = match trust.value {
                0.95.. => "rows drawn together are alike",
                0.8.. => "rows drawn together are mostly alike",
                _ => "many rows drawn together are not alike",
            };
            lines.push(format!("trust: {meaning} (trustworthiness {trust}; a random map has 0.5)"));
        }
        if let Some(correlation) = self.distance_correlation {
            let meaning = match correlation.value {
                0.8.. => "follow the input's closely",
                0.5.. => "follow the input's roughly",
                _ => "say little of the input's",
            };
            lines.push(format!(
                "distances: long distances on the map {meaning} (correlation {correlation:.2})"
            ));
        }
        lines.extend(
            self.rnx_auc
                .map(|area| format!("all scales: R_NX AUC {area} (a random map has 0, a perfect one 1)")),
        );
        let Some(accuracy) = &self.accuracy else { return lines };
        let beside = |share: Option<Estimate>, place| {
            share.map_or_default(|share| format!("{} {place}, ", percent(share)))
        };
        lines.push(format!(
            "labels: the nearest row has the same label for {} of rows on the map; {}{}{:.1}% by chance",
            percent(accuracy.map),
            beside(accuracy.input, "in the input"),
            beside(accuracy.pca, "on a PCA map"),
            100.0 * accuracy.chance
        ));
        let pairs = accuracy.confused.iter().take(3).map(|pair| {
            let [first, second] = pair.classes.map(|class| names.class(class));
            format!("{first} with {second} ({})", counted(pair.rows, "row"))
        });
        let pairs: Vec<String> = pairs.collect();
        lines.extend((!pairs.is_empty()).then(|| format!("confused: {}", pairs.join(", "))));
        lines
    }
}

fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}

impl Trait {
    fn in_words(&self, names: &Names) -> String {
        format!("{} {}", if self.effect > 0.0 { "high" } else { "low" }, names.feature(self.column))
    }
}

impl Island {
    /// A few words to call it by: its strongest features, or that it is not set apart.
    pub fn name(&self, names: &Names) -> String {
        let strong: Vec<String> = self.strongest(names).iter().map(|found| found.in_words(names)).collect();
        match (self.supported, strong.is_empty()) {
            (false, _) => "not set apart".into(),
            (true, true) => "set apart".into(),
            (true, false) => strong.join(", "),
        }
    }

    /// Up to three features that are worth naming.
    fn strongest(&self, names: &Names) -> Vec<&Trait> {
        // Of a category's levels (`sex=male`), the one that is high says it all.
        let category =
            |found: &Trait| names.feature(found.column).split_once('=').map(|name| name.0.to_owned());
        let high: Vec<String> =
            self.traits.iter().filter(|found| found.effect > 0.0).filter_map(category).collect();
        let is_implied =
            |found: &Trait| found.effect < 0.0 && category(found).is_some_and(|name| high.contains(&name));
        self.traits
            .iter()
            .filter(|found| found.effect.abs() >= WEAKEST && !is_implied(found))
            .take(3)
            .collect()
    }

    fn summary(&self, is_alone: bool, names: &Names) -> String {
        let mut parts = vec![format!(
            "{}{}, {}",
            counted(self.rows.len(), "row"),
            if self.copies { ", all equal" } else { "" },
            match (self.supported, is_alone) {
                (true, _) => "set apart in the input",
                (false, true) => "the map's only island",
                (false, false) => "not set apart in the input",
            }
        )];
        if self.pieces.len() > 1 {
            parts.push(format!("drawn in {} pieces that belong together", self.pieces.len()));
        }
        parts.extend(
            self.class.map(|(class, share)| format!("{:.0}% are {}", 100.0 * share, names.class(class))),
        );
        let describe = |found: &Trait| format!("{} ({:+.1} sd)", found.in_words(names), found.effect);
        let strong: Vec<String> = self.strongest(names).into_iter().map(describe).collect();
        parts.extend((!strong.is_empty()).then(|| strong.join(", ")));
        parts.extend(self.source.map(|source| format!("nearly all from {}", names.source(source))));
        parts.join("; ")
    }
}

impl Report {
    /// A sentence for each island: its size, its verdict, its class, its features and its source.
    pub fn summaries(&self, names: &Names) -> Vec<String> {
        self.islands.iter().map(|island| island.summary(self.islands.len() == 1, names)).collect()
    }

    /// The [`Figures::lines`], and then the verdict on the islands.
    pub fn lines(&self, names: &Names) -> Vec<String> {
        let (mut lines, count) = (self.figures.lines(names), self.islands.len());
        let supported = self.islands.iter().any(|island| island.supported);
        lines.push(match count {
            0 | 1 => "islands: the map shows no separate groups".into(),
            _ if supported => format!("islands: {count} groups are set apart in the input too"),
            _ => format!("islands: the map shows {count}, but none is set apart in the input: they run into each other, as pieces of one cloud or curve do"),
        });
        if supported {
            let listed = self.islands.iter().zip(1..).take(LISTED);
            lines.extend(
                listed.map(|(island, number)| format!("island {number}: {}", island.summary(false, names))),
            );
            if count > LISTED {
                let (more, largest) = (count - LISTED, self.islands[LISTED].rows.len());
                lines.push(format!("islands: and {more} more, of up to {largest} rows"));
            }
        }
        let following = self.islands.iter().filter(|island| island.source.is_some());
        let (islands, rows) = following.fold((0, 0), |sums, island| (sums.0 + 1, sums.1 + island.rows.len()));
        if islands > 0 {
            let share = 100.0 * rows as f64 / self.point_trust.len() as f64;
            lines.push(format!(
                "caution: {islands} of the {count} islands, with {share:.0}% of the rows, only follow the source of \
                 their rows, as a batch effect would"
            ));
        }
        lines
    }
}
