//! What each column is for.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use rayon::prelude::*;

use super::cells::{self, Codes, Profile};
use super::names::{Words, stem};
use crate::error::Result;
use crate::table::{Cells, Column, Floats, Table, Texts};

/// What a column is for. All but features are carried through to the output.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Role {
    /// The map is made from it.
    Feature,
    /// The classes that colour the picture, and that are predicted for new rows.
    Label,
    /// Other classes.
    Category,
    /// Names or numbers that tell rows apart.
    Identifier,
    /// 1, 2, 3 and so on, perhaps starting again.
    Counter,
    /// Dates or times.
    Date,
    /// Free text.
    Text,
    /// The same in every row.
    Constant,
    /// Few values, or none.
    Empty,
    /// Numbers that describe the rows but are not among the measurements.
    Annotation,
    /// A cytometer's channel that measures no marker: time, scatter, DNA, viability, barcodes.
    Housekeeping,
    /// Left out by the user.
    Excluded,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// The most levels that a category has.
pub(super) const MOST_LEVELS: usize = 1000;

/// A column's role, and what was seen on the way to it.
#[derive(Debug, Clone)]
pub(super) struct Finding {
    pub role: Role,
    /// Present for a column of numbers, even one with a few words among them.
    pub numbers: Option<Profile>,
    /// A number found to stand for a missing value.
    pub code: Option<f64>,
    levels: usize,
}

/// The role of each column, from its name, its values and the columns around it.
pub(super) fn find(table: &Table, codes: &Codes, seek_codes: bool) -> Result<Vec<Finding>> {
    let columns = &table.columns;
    let (wide, code_numbers) = (columns.len() >= 100, codes.numbers());
    let alone = |(at, column): (usize, &Column)| {
        let mut finding = match &column.cells {
            Cells::Dates(_) => Finding { role: Role::Date, numbers: None, code: None, levels: 0 },
            Cells::Text(texts) if !mostly_numbers(texts, codes) => of_text(column, texts, codes),
            _ => {
                let values = cells::numbers(column, &code_numbers);
                let profile = Profile::of(values.iter());
                let code = seek_codes.then(|| profile.missing_code(&values, !wide)).flatten();
                let profile = code.map_or(profile, |code| Profile::of(values.iter().filter(|&v| v != code)));
                let role = of_numbers(column, &values, &profile, at == 0);
                let levels = if role == Role::Category { level_sizes(&values).len() } else { 0 };
                Finding { role, numbers: Some(profile), code, levels }
            }
        };
        if column.names_rows {
            finding.role = Role::Identifier;
        } else if column.annotation && finding.role == Role::Feature {
            finding.role = Role::Annotation;
        }
        table.check_cancelled().map(|()| finding)
    };
    let mut findings: Vec<Finding> = columns.par_iter().enumerate().map(alone).collect::<Result<_>>()?;
    drop_nearly_empty(&mut findings);
    find_unnamed_label(columns, &mut findings);
    favour_series(columns, &mut findings);
    Ok(findings)
}

/// Numbers with a few remarks among them, such as `n.d.`.
fn mostly_numbers(texts: &Texts, codes: &Codes) -> bool {
    let filled = (0..texts.len()).filter(|&row| texts.value(row).is_some()).count();
    let strays: Vec<&str> =
        cells::strays(texts, codes).take(filled / 2 + 1).map(|row| texts.get(row)).collect();
    let few_kinds =
        || strays.iter().collect::<BTreeSet<_>>().len() <= 3 && codes.levels(texts, 20).len() > 20;
    strays.len() * 10 <= filled || (strays.len() * 2 <= filled && few_kinds())
}

fn of_text(column: &Column, texts: &Texts, codes: &Codes) -> Finding {
    let words = Words::of(&column.name);
    let levels = codes.levels(texts, MOST_LEVELS);
    let seen: usize = levels.values().sum();
    let length = levels.keys().map(|level| level.chars().count()).sum::<usize>() / levels.len().max(1);
    let repeats = levels.len() <= MOST_LEVELS && levels.len() * 3 <= seen * 2;
    let role = match levels.len() {
        0 => Role::Empty,
        1 if seen > 1 => Role::Constant,
        _ if words.label_rank().is_some() && (levels.len() <= 40 || levels.len() * 10 < seen * 9) => {
            Role::Category
        }
        _ if words.identify() && !(repeats && levels.len() <= 12) => Role::Identifier,
        _ if length > 60 || words.ends_with("comment comments note notes remark remarks description") => {
            Role::Text
        }
        _ if repeats => Role::Category,
        _ if levels.len() * 10 >= seen * 9 => Role::Identifier,
        _ => Role::Text,
    };
    Finding { role, numbers: None, code: None, levels: levels.len() }
}

fn of_numbers(column: &Column, values: &Floats, profile: &Profile, first: bool) -> Role {
    let words = Words::of(&column.name);
    let repeats = || level_sizes(values).len() * 3 <= profile.filled * 2;
    let few = profile.whole && profile.most - profile.least <= 12.0;
    let label = words.is("label labels target")
        || (profile.whole && words.label_rank().is_some() && !words.has("population per") && repeats())
        || (few && words.is("quality y"));
    let design = "batch replicate rep fold split plate well run trial session site subject patient participant \
        respondent individual donor sample specimen";
    match () {
        _ if profile.filled == 0 => Role::Empty,
        _ if label && profile.least < profile.most => Role::Category,
        _ if is_zero_padded(column) || (profile.whole && words.identify()) => Role::Identifier,
        _ if is_date(&words, values, profile) => Role::Date,
        _ if profile.least == profile.most => Role::Constant,
        _ if profile.whole && is_counter(values, profile, first || stem(&column.name).ends_with("id")) => {
            Role::Counter
        }
        _ if profile.whole && words.is(design) && repeats() => Role::Category,
        _ if profile.whole && words.is(design) => Role::Identifier,
        _ if ["tsne", "umap"].contains(&stem(&column.name).as_str()) => Role::Annotation,
        _ => Role::Feature,
    }
}

/// `007` is a code, whether the file typed it as a number or as text.
fn is_zero_padded(column: &Column) -> bool {
    let padded = |text: &str| matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]);
    column.zero_padded || matches!(&column.cells, Cells::Text(texts) if texts.iter().any(padded))
}

/// How many rows have each value, in the values' order.
fn level_sizes(values: &Floats) -> Vec<usize> {
    let mut sorted: Vec<f64> = values.iter().filter(|value| !value.is_nan()).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted.chunk_by(|a, b| a == b).map(<[f64]>::len).collect()
}

fn steps(values: &Floats) -> impl Iterator<Item = f64> {
    values.iter().zip(values.iter().skip(1)).map(|(before, after)| after - before)
}

fn is_date(words: &Words, values: &Floats, profile: &Profile) -> bool {
    let day_of_year =
        |date: f64| (1..=12).contains(&(date as u32 / 100 % 100)) && (1..=31).contains(&(date as u32 % 100));
    let calendar = (words.has("year yr année annee jahr año") && profile.within(1000.0, 2200.0))
        || (words.is("month day week weekday hour") && profile.within(0.0, 53.0))
        || (profile.within(19e6, 21e6) && values.iter().all(|date| date.is_nan() || day_of_year(date)));
    (profile.whole && calendar)
        || words.is("date datetime timestamp")
        || (words.ends_with("date datetime timestamp") && profile.least > 1900.0)
        || (words.has("time ts epoch created updated") && profile.least > 1e8)
        || (words.is("time t") && steps(values).all(|step| step >= 0.0))
}

/// Counts up by one and perhaps starts again; or holds each of 1 to n once; or, where an identifier is
/// `expected`, only ever rises by little.
fn is_counter(values: &Floats, profile: &Profile, expected: bool) -> bool {
    let (rows, range) = (values.len(), profile.most - profile.least);
    let counting = || {
        let strays =
            values.iter().skip(1).zip(steps(values)).filter(|&(at, step)| step != 1.0 && at != profile.least);
        strays.take(rows / 20 + 1).count() <= rows / 20
            && steps(values).filter(|&step| step == 1.0).count() * 5 >= rows * 3
    };
    let each_once = || range + 1.0 == rows as f64 && level_sizes(values).len() == rows;
    let rising = || expected && range < 1e3 * rows as f64 && steps(values).all(|step| step > 0.0);
    (rows >= 5 && counting()) || (rows >= 20 && (each_once() || rising()))
}

/// In an even sample a counter only rises, and a constant may vary in rare rows that were not drawn.
pub(super) fn allow_for_sampling(columns: &[Column], findings: &mut [Finding]) {
    for (column, finding) in columns.iter().zip(findings).filter(|(column, _)| !column.annotation) {
        let (Some(values), Some(profile)) = (column.numbers(), finding.numbers) else { continue };
        let rises = || profile.whole && values.len() >= 20 && steps(values).all(|step| step > 0.0);
        match finding.role {
            Role::Feature if rises() => finding.role = Role::Counter,
            Role::Constant => finding.role = Role::Feature,
            _ => {}
        }
    }
}

fn features(findings: &[Finding]) -> Vec<usize> {
    (0..findings.len()).filter(|&at| findings[at].role == Role::Feature).collect()
}

/// Measured against the usual column, so that a table that is mostly gaps keeps its columns.
fn drop_nearly_empty(findings: &mut [Finding]) {
    let filled = |finding: &Finding| finding.numbers.map_or(0, |profile| profile.filled);
    let mut counts: Vec<usize> = features(findings).into_iter().map(|at| filled(&findings[at])).collect();
    counts.sort_unstable();
    let usual = counts.get(counts.len() / 2).copied().unwrap_or(0);
    for finding in findings.iter_mut().filter(|f| f.role == Role::Feature && filled(f) * 10 < usual * 3) {
        finding.role = Role::Empty;
    }
}

/// Tables often end or begin with their classes as small whole numbers, under no name or an unknown one.
fn find_unnamed_label(columns: &[Column], findings: &mut [Finding]) {
    let features = features(findings);
    let labelled = |(column, finding): (&Column, &Finding)| {
        finding.role == Role::Category && (column.unnamed || Words::of(&column.name).label_rank().is_some())
    };
    if features.len() < 3 || columns.iter().zip(&*findings).any(labelled) {
        return;
    }
    let few = |at: usize| findings[at].numbers.is_some_and(|p| p.whole && p.within(-1.0, 40.0));
    let stands_out = features.iter().filter(|&&at| few(at)).count() <= (features.len() / 4).max(1);
    let sizes = |at: usize| level_sizes(&cells::numbers(&columns[at], &[]));
    let even =
        |sizes: &[usize]| sizes.len() > 2 && sizes.iter().max() <= sizes.iter().min().map(|m| m * 3).as_ref();
    let last = features.len() - 1;
    let found = [(last, last - 1), (0, 1)].into_iter().find_map(|(edge, beside)| {
        let (at, beside) = (features[edge], features[beside]);
        let (column, own) = (&columns[at], few(at).then(|| sizes(at))?);
        let nameless = column.unnamed || stem(&column.name) == stem(&columns[beside].name);
        let grouped = steps(&cells::numbers(column, &[])).filter(|&step| step != 0.0).count() < own.len();
        let evident = (grouped && (nameless || edge == last))
            || (stands_out && (nameless || (edge == last && own.len() == 2)))
            || (column.unnamed && last >= 32 && even(&own) && !even(&sizes(beside)));
        // A pixel that is nearly always blank is no label.
        let blank = own.iter().max().is_some_and(|most| nameless && most * 10 > column.len() * 9);
        (evident && !blank && own.len() * 5 <= column.len()).then_some((at, own.len()))
    });
    if let Some((at, levels)) = found {
        findings[at] = Finding { role: Role::Category, levels, ..findings[at] };
    }
}

/// A long series such as `pixel0` to `pixel783` is one measurement: its blank members stay, and a few other
/// numbers beside it are annotations. Genes that no cell expresses stay likewise.
fn favour_series(columns: &[Column], findings: &mut [Finding]) {
    let features = features(findings);
    let mut sizes = BTreeMap::<String, usize>::new();
    features.iter().for_each(|&at| *sizes.entry(stem(&columns[at].name)).or_default() += 1);
    let series =
        sizes.into_iter().find(|&(_, size)| size >= 32 && size * 10 >= features.len() * 9).map(|s| s.0);
    for (column, finding) in columns.iter().zip(findings).filter(|(column, _)| !column.annotation) {
        let member = series.as_ref().map(|series| *series == stem(&column.name));
        let unexpressed = features.len() >= 100 && finding.numbers.is_some_and(|profile| profile.most == 0.0);
        match (finding.role, member) {
            (Role::Constant, Some(true)) if finding.numbers.is_some() => finding.role = Role::Feature,
            (Role::Constant, None) if unexpressed => finding.role = Role::Feature,
            (Role::Feature, Some(false)) => finding.role = Role::Annotation,
            _ => {}
        }
    }
}

/// Makes the questions features where a table has little else. If most of them offer the same answers, the
/// rest (age group, preference) describe the respondents and stay annotations.
pub(super) fn admit_survey(columns: &[Column], findings: &mut [Finding], codes: &Codes) {
    let asked = |&at: &usize| {
        let (column, finding) = (&columns[at], &findings[at]);
        let surely_label =
            Words::of(&column.name).is("label class classe klasse clase target species cluster");
        finding.role == Role::Category
            && finding.numbers.is_none()
            && finding.levels <= 100
            && !(column.annotation || surely_label)
    };
    let questions: Vec<usize> = (0..columns.len()).filter(asked).collect();
    if questions.len() < 2 || questions.len() < 4 * features(findings).len() {
        return;
    }
    let mut by_answers = BTreeMap::<BTreeSet<String>, Vec<usize>>::new();
    for &at in &questions {
        let answers = codes.levels(&columns[at].spelled(), MOST_LEVELS).into_keys().collect();
        by_answers.entry(answers).or_default().push(at);
    }
    let alike = |a: &BTreeSet<String>, b| a.intersection(b).count() * 5 >= a.union(b).count() * 3;
    let in_battery = |answers| {
        by_answers
            .iter()
            .filter(|(other, _)| alike(answers, other))
            .flat_map(|(_, asked)| asked)
            .nth(2)
            .is_some()
    };
    let battery: Vec<usize> =
        by_answers.iter().filter(|(a, _)| in_battery(a)).flat_map(|(_, at)| at.clone()).collect();
    let chosen = if battery.len() * 4 >= questions.len() * 3 { battery } else { questions };
    chosen.into_iter().for_each(|at| findings[at].role = Role::Feature);
}

/// The category with the surest name; else the last column; else the first with few enough levels to colour.
pub(super) fn evident_label(columns: &[Column], findings: &[Finding]) -> Option<usize> {
    let categories = (0..columns.len()).filter(|&at| findings[at].role == Role::Category);
    let named =
        categories.clone().filter_map(|at| Some((Words::of(&columns[at].name).label_rank()?, at))).min();
    let mut small = categories.filter(|&at| findings[at].levels <= 40);
    let last = small.clone().next_back().filter(|at| at + 1 == columns.len());
    named.map(|(_, at)| at).or(last).or_else(|| small.next())
}
