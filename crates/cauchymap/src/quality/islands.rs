//! From the pieces of a map to its islands, each with what is known of it.

use std::cmp::Reverse;
use std::collections::HashMap;

use rayon::prelude::*;

use super::Island;
use super::groups::groups;
use super::links::{Links, Lists};
use super::local::{Comparison, tally};
use super::pieces::{owners, parts, pieces};
use super::traits::traits;
use crate::error::Result;
use crate::matrix::Matrix;

/// Fewer points are strays, not a piece of their own.
const FEWEST: usize = 5;
/// A group is no island if more than this share of the points next to its own are of other groups.
const MIXED: f64 = 0.3;
const TRAITS: usize = 6;

pub(super) struct Survey<'a> {
    pub beside: &'a Comparison<'a>,
    pub features: Option<&'a Matrix<'a>>,
    pub sources: Option<&'a [u32]>,
}

impl Survey<'_> {
    /// The islands, from each row's neighbours on the map and in the input.
    pub fn islands(&self, shown: &Lists, lists: &Lists) -> Result<Vec<Island>> {
        let Comparison { places, ruler, job, .. } = *self.beside;
        let divide = || -> Result<_> {
            let pieces = pieces(places, shown, job)?;
            let piece_of = owners(&pieces);
            Ok((parts(&piece_of, lists, job)?, pieces, piece_of))
        };
        let (divided, links) = rayon::join(divide, || Links::new(lists, job));
        let (parts, pieces, piece_of) = divided?;
        let is_seen = |rows: &Vec<u32>| rows.len() >= FEWEST.min(places.rows());
        let mut groups = unmixed(groups(parts, &links?, ruler, job)?, shown);
        groups.retain(is_seen);
        let supported = groups.len() > 1;
        if !supported {
            groups = pieces.into_iter().filter(is_seen).collect();
        }
        let source_sizes = tally(self.sources.unwrap_or_default().iter().copied()).into_iter().collect();
        let describe = |mut rows: Vec<u32>| {
            rows.sort_unstable();
            let sizes =
                tally(rows.iter().map(|&row| piece_of[row as usize])).into_iter().map(|piece| piece.1);
            let sizes: Vec<usize> = sizes.filter(|&size| size >= FEWEST.max(rows.len() / 50)).collect();
            let features = self.features.filter(|_| supported);
            let island = Island {
                supported,
                pieces: if sizes.len() > 1 { sizes } else { vec![rows.len()] },
                traits: features.map_or_default(|features| traits(features, &rows, TRAITS)),
                copies: self.features.is_some_and(|features| are_copies(features, &rows)),
                class: self.class(&rows),
                source: self.source(&rows, &source_sizes),
                rows,
            };
            job.check().map(|()| island)
        };
        let mut islands: Vec<Island> = groups.into_par_iter().map(describe).collect::<Result<_>>()?;
        islands.sort_unstable_by_key(|island| (Reverse(island.rows.len()), island.rows[0]));
        Ok(islands)
    }

    fn class(&self, rows: &[u32]) -> Option<(u32, f64)> {
        let labels = self.beside.labels?;
        let counts = tally(rows.iter().filter_map(|&row| labels[row as usize]));
        let &(class, count) = counts.first()?;
        Some((class, count as f64 / counts.iter().map(|count| count.1).sum::<usize>() as f64))
    }

    /// The source of an island that has a tenth or less of its due from all others, and is due ten or more.
    fn source(&self, rows: &[u32], sizes: &HashMap<u32, usize>) -> Option<u32> {
        let sources = self.sources?;
        let &(source, count) = tally(rows.iter().map(|&row| sources[row as usize])).first()?;
        let due = rows.len() as f64 * (1.0 - sizes[&source] as f64 / sources.len() as f64);
        (due >= 10.0 && (rows.len() - count) as f64 <= 0.1 * due).then_some(source)
    }
}

/// Joins the groups that the map draws in among each other: the input parts them, but the eye cannot.
fn unmixed(mut groups: Vec<Vec<u32>>, shown: &Lists) -> Vec<Vec<u32>> {
    groups.sort_by_key(Vec::len);
    let mut owners = owners(&groups);
    for at in 0..groups.len() {
        let next = || groups[at].iter().flat_map(|&row| shown.of(row).iter().take(3));
        let others = tally(next().map(|&end| owners[end as usize]).filter(|&owner| owner != at as u32));
        if others.iter().map(|other| other.1).sum::<usize>() as f64 > MIXED * next().count() as f64 {
            let (rows, host) = (std::mem::take(&mut groups[at]), others[0].0);
            rows.iter().for_each(|&row| owners[row as usize] = host);
            groups[host as usize].extend(rows);
        }
    }
    groups
}

fn are_copies(features: &Matrix, rows: &[u32]) -> bool {
    let content = |row: u32| {
        let (mut columns, mut values) = (Vec::new(), Vec::new());
        features.read_nonzero(row as usize, &mut columns, &mut values);
        (columns, values)
    };
    let first = content(rows[0]);
    rows.iter().all(|&row| content(row) == first)
}
