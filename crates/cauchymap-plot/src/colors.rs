//! From a column's values to a colour for each row.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use crate::mark::{Rgb, rgb};
use crate::palette::{GREY, PALETTE, ramp};

const NO_VALUE: &str = "no value";

/// A line of the legend.
#[derive(Debug, Clone)]
pub struct Class {
    /// Its text.
    pub name: String,
    /// How many rows it has.
    pub rows: usize,
    /// Its colour, which no other class has unless it is [`GREY`].
    pub color: Rgb,
}

/// What the colours mean.
#[derive(Debug, Clone)]
pub enum Key {
    /// The classes in the legend's order. Grey ones come last.
    Classes(Vec<Class>),
    /// A colour bar, which runs through [`ramp`].
    Range {
        /// The values at its ends.
        ends: [f64; 2],
        /// Whether values lie beyond each end.
        beyond: [bool; 2],
        /// For values that span several powers of ten, the bar is even in asinh(value/knee): a logarithm that
        /// passes through 0.
        knee: Option<f64>,
        /// What grey stands for.
        greys: Vec<String>,
    },
}

/// A colour for each row, and the legend that explains them.
#[derive(Debug, Clone)]
pub struct Colors {
    pub(crate) title: String,
    pub(crate) key: Key,
    pub(crate) of_row: Vec<Rgb>,
}

impl Colors {
    /// One colour a class, for the 40 largest classes; the others, and rows with no class, are grey.
    pub fn categories<S: AsRef<str>>(title: &str, values: impl IntoIterator<Item = Option<S>>) -> Self {
        let mut found: Vec<Class> = Vec::new();
        let mut code_of: HashMap<String, usize> = HashMap::new();
        let mut encode = |name: &str| {
            let code = code_of.get(name).copied().unwrap_or_else(|| {
                code_of.insert(name.to_owned(), found.len());
                found.push(Class { name: name.to_owned(), rows: 0, color: GREY });
                found.len() - 1
            });
            found[code].rows += 1;
            code
        };
        let codes: Vec<Option<usize>> = values.into_iter().map(|v| v.map(|v| encode(v.as_ref()))).collect();

        let mut order: Vec<usize> = (0..found.len()).collect();
        order.sort_by_key(|&code| Reverse(found[code].rows));
        let rare = order.split_off(order.len().min(PALETTE.len()));
        order.sort_by(|&a, &b| natural_order(&found[a].name, &found[b].name));
        for (&code, hex) in order.iter().zip(PALETTE) {
            found[code].color = rgb(hex);
        }

        let mut classes: Vec<Class> = order.iter().map(|&code| found[code].clone()).collect();
        let greys = [
            (format!("{} more", rare.len()), rare.iter().map(|&code| found[code].rows).sum()),
            (NO_VALUE.to_owned(), codes.iter().filter(|code| code.is_none()).count()),
        ];
        classes.extend(greys.into_iter().filter(|g| g.1 > 0).map(|(name, rows)| Class {
            name,
            rows,
            color: GREY,
        }));
        let of_row = codes.iter().map(|code| code.map_or(GREY, |code| found[code].color)).collect();
        Self { title: title.to_owned(), key: Key::Classes(classes), of_row }
    }

    /// Classes that have an order, such as the answers from "never" to "always", coloured along the colour bar.
    /// The values that `order` does not list are grey, and so are all past its first 40.
    pub fn ranks<S: AsRef<str>>(
        title: &str,
        values: impl IntoIterator<Item = Option<S>>,
        order: &[String],
    ) -> Self {
        let order = &order[..order.len().min(PALETTE.len())];
        let share = |rank: usize| rank as f64 / (order.len() - 1).max(1) as f64;
        let ranked = order.iter().enumerate().map(|(rank, name)| (name.as_str(), ramp(share(rank))));
        let lines = ranked.chain([("other", GREY), (NO_VALUE, GREY)]);
        let mut classes: Vec<Class> =
            lines.map(|(name, color)| Class { name: name.into(), rows: 0, color }).collect();
        let color = |value: Option<S>| {
            let rank = |value: S| order.iter().position(|name| name == value.as_ref()).unwrap_or(order.len());
            let class = &mut classes[value.map_or(order.len() + 1, rank)];
            class.rows += 1;
            class.color
        };
        let of_row = values.into_iter().map(color).collect();
        classes.retain(|class| class.rows > 0);
        Self { title: title.to_owned(), key: Key::Classes(classes), of_row }
    }

    /// A colour bar. A few far values do not stretch it, and NaN is grey.
    pub fn numbers(title: &str, values: &[f64]) -> Self {
        let mut known: Vec<f64> = values.iter().copied().filter(|v| v.is_finite()).collect();
        if known.is_empty() {
            return Self::categories(title, values.iter().map(|_| None::<&str>));
        }
        let (last, tail) = (known.len() - 1, known.len() / 100);
        let [least, low, high, most] =
            [0, tail, last - tail, last].map(|rank| *known.select_nth_unstable_by(rank, f64::total_cmp).1);
        let slack = if high > low { (high - low) / 4.0 } else { f64::INFINITY };
        let beyond = [low - least > slack, most - high > slack];
        let ends = [if beyond[0] { low } else { least }, if beyond[1] { high } else { most }];
        // Most of an even bar would be spent on a few values, as with a cytometer's markers or incomes.
        known.retain(|&value| value != 0.0);
        let small = known.iter().filter(|value| value.abs() < ends[1] / 10.0).count();
        let is_skewed = known.len() >= 20 && small * 2 > known.len() && ends[0] > -ends[1] / 4.0;
        Self::along(title, values, ends, is_skewed.then_some(ends[1] / 50.0))
    }

    /// A colour bar with given ends, for values on a known scale.
    pub fn between(title: &str, values: &[f64], ends: [f64; 2]) -> Self {
        Self::along(title, values, ends, None)
    }

    fn along(title: &str, values: &[f64], ends: [f64; 2], knee: Option<f64>) -> Self {
        let known = || values.iter().filter(|v| v.is_finite());
        let beyond = [known().any(|&v| v < ends[0]), known().any(|&v| v > ends[1])];
        let share = share_of(ends, knee);
        let of_row = values.iter().map(|&v| if v.is_finite() { ramp(share(v)) } else { GREY }).collect();
        let greys = Vec::from_iter((known().count() < values.len()).then(|| NO_VALUE.to_owned()));
        let key = Key::Range { ends, beyond, knee, greys };
        Self { title: title.to_owned(), key, of_row }
    }

    /// Adds rows that are drawn in grey beneath the rest, such as the map that new rows were placed on.
    pub fn then_grey(mut self, name: &str, rows: usize) -> Self {
        match &mut self.key {
            Key::Classes(classes) => classes.push(Class { name: name.to_owned(), rows, color: GREY }),
            Key::Range { greys, .. } => greys.push(name.to_owned()),
        }
        self.of_row.resize(self.of_row.len() + rows, GREY);
        self
    }

    /// The same colours under another heading.
    pub fn titled(self, title: String) -> Self {
        Self { title, ..self }
    }

    /// The colours of every `step`th row, with the same legend.
    pub fn thinned(&self, step: usize) -> Self {
        let of_row = self.of_row.iter().copied().step_by(step).collect();
        Self { title: self.title.clone(), key: self.key.clone(), of_row }
    }

    /// The classes that have a colour of their own.
    pub(crate) fn classes(&self) -> &[Class] {
        match &self.key {
            Key::Classes(classes) => &classes[..classes.partition_point(|class| class.color != GREY)],
            Key::Range { .. } => &[],
        }
    }

    /// Whether numbers stand for classes: whole ones do where they are few, or where they are the label.
    pub fn are_classes(values: impl IntoIterator<Item = f64>, is_label: bool) -> bool {
        let most_classes = if is_label { 200 } else { 12 };
        let mut seen = HashSet::new();
        values.into_iter().filter(|value| !value.is_nan()).all(|value| {
            seen.insert(value.to_bits());
            value.fract() == 0.0 && seen.len() <= most_classes
        })
    }

    /// What the colours mean.
    pub fn key(&self) -> &Key {
        &self.key
    }

    /// Each row's colour.
    pub fn of_rows(&self) -> &[Rgb] {
        &self.of_row
    }

    /// The number of rows that have a colour.
    pub(crate) fn rows(&self) -> usize {
        self.of_row.len()
    }
}

/// How far up a colour bar a value lies.
pub(crate) fn share_of(ends: [f64; 2], knee: Option<f64>) -> impl Fn(f64) -> f64 {
    let bent = move |value: f64| knee.map_or(value / 2.0, |knee| (value / knee).asinh());
    let [low, high] = ends.map(bent);
    move |value| if high > low { (bent(value) - low) / (high - low) } else { 0.5 }
}

/// Numbers by value, then text with its runs of digits by value: `-1`, `2`, `10`, `day 2`, `day 10`.
fn natural_order(a: &str, b: &str) -> std::cmp::Ordering {
    let number = |text: &str| text.parse::<f64>().ok().filter(|v| v.is_finite()).unwrap_or(f64::INFINITY);
    let padded = |text: &str| -> String {
        let letters: Vec<char> = text.to_lowercase().chars().collect();
        let runs = letters.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        runs.map(|run| {
            let width = if run[0].is_ascii_digit() { 20 } else { 0 };
            format!("{:0>width$}", String::from_iter(run))
        })
        .collect()
    };
    number(a).total_cmp(&number(b)).then_with(|| padded(a).cmp(&padded(b))).then(a.cmp(b))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(colors: &Colors) -> Vec<&str> {
        let Key::Classes(classes) = &colors.key else { panic!("not classes") };
        classes.iter().map(|class| class.name.as_str()).collect()
    }

    #[test]
    fn classes_come_in_natural_order_whatever_the_row_order() {
        let mut values = [Some("day 10"), Some("10"), None, Some("Day 2"), Some("-1"), Some("2")];
        let forward = Colors::categories("", values);
        assert_eq!(names(&forward), ["-1", "2", "10", "Day 2", "day 10", "no value"]);
        values.reverse();
        assert!(Colors::categories("", values).of_row.iter().rev().eq(&forward.of_row));
    }

    #[test]
    fn the_rarest_classes_share_grey() {
        let colors = Colors::categories("", (0..50).chain(10..50).map(|class| Some(class.to_string())));
        assert_eq!(names(&colors).last(), Some(&"10 more"));
        assert!(colors.of_row[..10].iter().all(|&c| c == GREY) && !colors.of_row[10..].contains(&GREY));
    }

    #[test]
    fn only_skewed_values_bend_the_bar() {
        let is_bent = |value: fn(f64) -> f64| {
            let values: Vec<f64> = (0..100).map(f64::from).map(value).collect();
            matches!(Colors::numbers("", &values).key, Key::Range { knee: Some(_), .. })
        };
        assert!(is_bent(|row| (row / 10.0).exp()));
        assert!(
            !is_bent(|row| row)
                && !is_bent(|row| (row - 70.0).max(0.0))
                && !is_bent(|row| (row - 50.0).powi(5))
        );
    }

    #[test]
    fn one_far_value_does_not_stretch_the_bar() {
        let values: Vec<f64> = (0..999).map(f64::from).chain([1e9, f64::NAN]).collect();
        let Key::Range { ends, beyond, greys, .. } = Colors::numbers("", &values).key else {
            panic!("no range")
        };
        assert_eq!((ends, beyond, greys.len()), ([0.0, 989.0], [false, true], 1));
    }
}
