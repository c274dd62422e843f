//! From the pieces of a map to its islands, each with what is known of it.

use std::cmp::Reverse;
use std::collections::HashMap;

use rayon::prelude::*;

use super::Island;
use super::groups::{Group, groups};
use super::links::{Links, Lists};
use super::local::{Comparison, tally};
use super::pieces::pieces;
use super::traits::traits;
use crate::error::Result;
use crate::matrix::Matrix;

/// Fewer points are strays, not a piece of their own.
const FEWEST: usize = 5;
const TRAITS: usize = 5;

pub(super) struct Survey<'a> {
    pub beside: &'a Comparison<'a>,
    pub features: Option<&'a Matrix<'a>>,
    pub sources: Option<&'a [u32]>,
}

impl Survey<'_> {
    /// The islands, from each row's neighbours on the map and in the input.
    pub fn islands(&self, shown: &Lists, lists: &Lists) -> Result<Vec<Island>> {
        let Comparison { places, ruler, job, .. } = *self.beside;
        let (pieces, links) = rayon::join(|| pieces(places, shown, job), || Links::new(lists, job));
        let pieces = pieces?;
        let mut groups = groups(&pieces, &links?, ruler, job)?;
        let is_seen = |rows: &[u32]| rows.len() >= FEWEST.min(places.rows());
        groups.retain(|group| is_seen(&group.rows));
        let supported = groups.len() > 1;
        if !supported {
            let alone = |(at, rows): (usize, &Vec<u32>)| Group { rows: rows.clone(), pieces: vec![at] };
            groups = pieces.iter().enumerate().filter(|(_, rows)| is_seen(rows)).map(alone).collect();
        }
        let source_sizes = tally(self.sources.unwrap_or_default().iter().copied()).into_iter().collect();
        let describe = |Group { mut rows, pieces: parts }| {
            rows.sort_unstable();
            let sizes = parts.iter().map(|&at| pieces[at].len());
            let mut sizes: Vec<usize> = sizes.filter(|&size| size >= FEWEST.max(rows.len() / 100)).collect();
            sizes.sort_unstable_by_key(|&size| Reverse(size));
            let features = self.features.filter(|_| supported);
            let island = Island {
                supported,
                pieces: if sizes.len() > 1 { sizes } else { vec![rows.len()] },
                traits: features.map_or(Vec::new(), |features| traits(features, &rows, TRAITS)),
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

fn are_copies(features: &Matrix, rows: &[u32]) -> bool {
    let content = |row: u32| {
        let (mut columns, mut values) = (Vec::new(), Vec::new());
        features.read_nonzero(row as usize, &mut columns, &mut values);
        (columns, values)
    };
    let first = content(rows[0]);
    rows.iter().all(|&row| content(row) == first)
}
