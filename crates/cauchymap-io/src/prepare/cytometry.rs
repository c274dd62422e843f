//! Flow and mass cytometry: which channels are markers, their true values, and the arcsinh cofactor.

use rayon::prelude::*;

use super::names::Words;
use super::roles::{Finding, Role};
use crate::error::{Result, bail, ensure};
use crate::read::counted;
use crate::table::{Acquisition, Cells, Channel, Origin, Spillover, Table};

fn acquisitions(table: &Table) -> &[Acquisition] {
    match &table.origin {
        Origin::Cytometry(acquisitions) => acquisitions,
        _ => &[],
    }
}

fn channel<'a>(table: &'a Table, name: &str) -> Option<&'a Channel> {
    acquisitions(table).iter().flat_map(|file| &file.channels).find(|channel| channel.name == name)
}

/// Each column's stain, or nothing for a table that has none.
pub(super) fn stains(table: &Table) -> Vec<&str> {
    let columns = if acquisitions(table).is_empty() { &[] } else { &table.columns[..] };
    columns.iter().map(|column| channel(table, &column.name).map_or("", |c| c.stain.trim())).collect()
}

/// `Nd142`, `142Nd`, `Nd142Di` or a bare `142`.
fn is_isotope(word: &str) -> bool {
    const METALS: &str =
        "y rh pd cd in sn sb te i xe cs ba la ce pr nd pm sm eu gd tb dy ho er tm yb lu os ir pt pb bi";
    let mass: String = word.chars().filter(char::is_ascii_digit).collect();
    let metal = word.replace(&mass, "");
    let metal = metal.strip_suffix("di").or(metal.strip_suffix("dd")).unwrap_or(&metal);
    // Cadmium's isotopes are spelled like the markers CD106 to CD116, which are the likelier.
    mass.parse().is_ok_and(|mass: u32| (89..=209).contains(&mass))
        && (metal.is_empty() || METALS.split(' ').any(|known| known == metal))
        && !(word.starts_with("cd") && word.ends_with(&mass))
}

fn lower_words(text: &str) -> Vec<String> {
    text.to_lowercase()
        .split(|c: char| !c.is_alphanumeric())
        .filter(|w| !w.is_empty())
        .map(String::from)
        .collect()
}

pub(super) fn is_mass(table: &Table) -> bool {
    let counts_ions = |name: &str| {
        let words = lower_words(name);
        words.iter().any(|word| is_isotope(word))
            && words.iter().any(|w| w.ends_with("di") || w.ends_with("dd"))
    };
    made_by(table, &["cytof", "helios", "dvssciences"])
        || table.columns.iter().filter(|c| counts_ions(&c.name)).count() >= 5
}

fn made_by(table: &Table, instruments: &[&str]) -> bool {
    let mut names = acquisitions(table).iter().filter_map(|file| file.keywords.get("$CYT"));
    names.any(|name| instruments.iter().any(|instrument| name.to_lowercase().contains(instrument)))
}

/// An FCS file, or its events exported as a table.
pub(super) fn is_cytometry(table: &Table) -> bool {
    let has = |scatter: &str| table.columns.iter().any(|column| Words::of(&column.name).has(scatter));
    !acquisitions(table).is_empty()
        || (table.block.is_none() && ((has("fsc") && has("ssc")) || is_mass(table)))
}

fn is_housekeeping(text: &str) -> bool {
    const WORDS: &str = "time fsc ssc fs ss vssc bssc scatter lightloss length width center offset residual event \
        dna ir191di ir193di intercalator viability live dead livedead zombie cisplatin bead beads eq bc barcode \
        bckg background empty blank autofluorescence dapi ld aad 7aad";
    lower_words(text).iter().any(|word| {
        let known = |word: &str| WORDS.split_whitespace().any(|known| known == word);
        known(word) || known(word.trim_end_matches(|c: char| c.is_ascii_digit()))
    })
}

/// Leaves only the markers as features.
pub(super) fn keep_markers(table: &Table, findings: &mut [Finding]) {
    let stains = stains(table);
    let stain = |at: usize| stains.get(at).copied().unwrap_or_default();
    let has = |name: String| table.columns.iter().any(|column| column.name == name);
    let mut markers = Vec::new();
    for (at, (column, finding)) in table.columns.iter().zip(&mut *findings).enumerate() {
        let name = &column.name;
        // A pulse's height and width repeat its area, and a raw channel its compensated copy.
        let repeated =
            name.strip_suffix("-H").or(name.strip_suffix("-W")).is_some_and(|dye| has(format!("{dye}-A")))
                || has(format!("Comp-{name}"))
                || has(format!("FJComp-{name}"));
        let is_number = finding.numbers.is_some() && !column.annotation;
        if is_number && (repeated || is_housekeeping(name) || is_housekeeping(stain(at))) {
            finding.role = Role::Housekeeping;
        } else if finding.role == Role::Feature {
            markers.push(at);
        }
    }
    // Where the panel is written down, a channel that it does not name was not stained.
    let stained = |&at: &usize| {
        let own = lower_words(&table.columns[at].name);
        lower_words(stain(at)).iter().any(|word| !is_isotope(word) && !own.contains(word))
    };
    let (stained, unstained): (Vec<usize>, Vec<usize>) = markers.into_iter().partition(stained);
    if stained.len() >= 3 && (is_mass(table) || stained.len() >= unstained.len()) {
        unstained.into_iter().for_each(|at| findings[at].role = Role::Housekeeping);
    }
}

/// The cofactor that suits the instrument and why, given the largest value among the markers.
pub(super) fn cofactor(
    table: &Table,
    markers: &[String],
    is_mass: bool,
    largest: f64,
) -> (f64, &'static str) {
    if is_mass {
        return (5.0, "usual for mass cytometry");
    }
    if made_by(table, &["aurora", "northern", "id7000", "facsdiscover"]) {
        return (6000.0, "usual for spectral cytometry");
    }
    let top = |channel: &Channel| {
        if channel.decades > 0.0 { channel.linear(channel.range) } else { channel.range }
    };
    let top = markers.iter().filter_map(|name| channel(table, name)).map(top).reduce(f64::max);
    // 150 is the custom for an 18-bit instrument; the noise about zero grows with the range.
    let top = top.unwrap_or(largest.max(262_144.0));
    ((150.0 * top / 262_144.0).clamp(5.0, 6000.0).round(), "suits this flow cytometer's range")
}

/// Replaces the named channels with their true values. Each file is corrected by its own keywords, so a
/// saved model needs none of them.
pub(super) fn correct(
    table: &mut Table,
    markers: &[String],
    compensate: bool,
    notes: &mut Vec<String>,
) -> Result<()> {
    let mut files = Vec::new();
    for (file, source) in acquisitions(table).iter().zip(&table.sources) {
        let spillover = file.spillover.as_ref().filter(|_| compensate);
        let unmixing =
            spillover.map(|spillover| Ok::<_, crate::Error>((spillover, invert(spillover)?))).transpose()?;
        files.push((file, source.rows.clone(), unmixing));
    }
    let (mut amplified, mut compensated, mut corrected) = (0, 0, Vec::new());
    for (at, column) in table
        .columns
        .iter()
        .enumerate()
        .filter(|(_, column)| markers.iter().any(|name| name.eq_ignore_ascii_case(&column.name)))
    {
        let Some(stored) = column.numbers() else { continue };
        let mut values: Vec<f64> = stored.iter().collect();
        let (mut is_amplified, mut is_compensated) = (false, false);
        for (file, rows, unmixing) in &files {
            // true = observed x inverse, so a channel is a weighted sum of the observed ones.
            let weights: Vec<(&String, f64)> = unmixing
                .as_ref()
                .and_then(|(Spillover { channels, .. }, inverse)| {
                    let own = channels.iter().position(|name| name.eq_ignore_ascii_case(&column.name))?;
                    Some(
                        channels
                            .iter()
                            .zip(inverse.iter().map(|row| row[own]))
                            .filter(|w| w.1 != 0.0)
                            .collect(),
                    )
                })
                .unwrap_or(vec![(&column.name, 1.0)]);
            let mut terms = Vec::new();
            for &(name, weight) in &weights {
                let channel = file.channels.iter().find(|channel| channel.name.eq_ignore_ascii_case(name));
                match channel.zip(table.position(name).and_then(|at| table.columns[at].numbers())) {
                    Some((channel, observed)) => terms.push((channel, observed, weight)),
                    None if weights.len() == 1 => {}
                    None => bail!(
                        "the spillover matrix names `{name}`, which is not a channel; use --no-compensation"
                    ),
                }
            }
            is_amplified |= terms.iter().any(|(channel, ..)| channel.decades > 0.0 || channel.gain != 1.0);
            is_compensated |= terms.len() > 1;
            if !terms.is_empty() {
                values[rows.clone()].par_iter_mut().zip(rows.clone()).for_each(|(value, row)| {
                    *value = terms
                        .iter()
                        .map(|(channel, observed, weight)| weight * channel.linear(observed.get(row)))
                        .sum();
                });
            }
        }
        amplified += usize::from(is_amplified);
        compensated += usize::from(is_compensated);
        if is_amplified || is_compensated {
            corrected.push((at, values));
        }
    }
    for (at, values) in corrected {
        table.columns[at].cells = Cells::Numbers(values.into());
    }
    if amplified > 0 {
        notes.push(format!("amplifiers: scaling undone in {}", counted(amplified, "channel")));
    }
    if compensated > 0 {
        notes.push(format!(
            "compensation: spillover taken out of {} (--no-compensation)",
            counted(compensated, "channel")
        ));
    }
    Ok(())
}

/// Gauss-Jordan elimination with partial pivoting.
fn invert(spillover: &Spillover) -> Result<Vec<Vec<f64>>> {
    let size = spillover.channels.len();
    let mut rows: Vec<Vec<f64>> = (0..size)
        .map(|row| {
            spillover.values[row * size..][..size]
                .iter()
                .copied()
                .chain((0..size).map(|at| f64::from(at == row)))
                .collect()
        })
        .collect();
    for at in 0..size {
        let best = (at..size).max_by(|&a, &b| rows[a][at].abs().total_cmp(&rows[b][at].abs())).unwrap_or(at);
        rows.swap(at, best);
        ensure!(rows[at][at].abs() > 1e-9, "the spillover matrix has no inverse; use --no-compensation");
        let pivot: Vec<f64> = rows[at].iter().map(|value| value / rows[at][at]).collect();
        for row in &mut rows {
            let factor = row[at];
            row.iter_mut().zip(&pivot).for_each(|(value, pivot)| *value -= factor * pivot);
        }
        rows[at] = pivot;
    }
    Ok(rows.into_iter().map(|row| row[size..].to_vec()).collect())
}
