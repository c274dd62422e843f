//! Which pieces of the map belong together in the input.
//!
//! The smallest open group is tested against the other open rows. If it is set apart, it is closed, and takes
//! no part in later tests. If not, it joins the group that it has most links with, and they wait their turn.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap};

use super::links::{LINKS, Links};
use super::valley;
use crate::error::Result;
use crate::neighbors::ruler::Ruler;
use crate::runner::Job;

/// No fewer rows can show that they are set apart.
const FEWEST: usize = 6;
/// How many links deep the test looks on each side of a border.
const DEPTH: usize = 4;
/// A border with this many rows in its valley is more than the crossing of a curve or two.
const BROAD: f64 = 100.0;
/// A narrow border must cross this many times fewer links than some cut through the group does.
const NECK: f64 = 2.5;
/// Marks the rows of a closed group.
const CLOSED: u32 = u32::MAX;

/// Rows that are set apart from the rest, and the pieces that they came in.
#[derive(Default)]
pub(super) struct Group {
    pub rows: Vec<u32>,
    pub pieces: Vec<usize>,
}

struct Grouping<'a> {
    links: &'a Links<'a>,
    ruler: Option<&'a Ruler<'a>>,
    job: &'a Job,
    owners: Vec<u32>,
    /// The last search that reached each row.
    seen: Vec<u32>,
    searches: u32,
}

/// Where a group meets the other open rows.
#[derive(Default)]
struct Border {
    inside: Vec<u32>,
    outside: Vec<u32>,
    links: usize,
    /// Those of the links that join a row to one of its three nearest.
    close_links: usize,
    /// The links to each other group, the nearer weighing more.
    pulls: BTreeMap<u32, f64>,
}

pub(super) fn groups(
    pieces: &[Vec<u32>],
    links: &Links,
    ruler: Option<&Ruler>,
    job: &Job,
) -> Result<Vec<Group>> {
    let rows = links.lists.rows();
    let mut grouping =
        Grouping { links, ruler, job, owners: vec![0; rows], seen: vec![0; rows], searches: 0 };
    let (mut open, mut queue, mut closed) = (Vec::new(), BinaryHeap::new(), Vec::new());
    for (at, piece) in pieces.iter().enumerate() {
        grouping.assign(piece, at as u32);
        queue.push(Reverse((piece.len(), at)));
        open.push(Group { rows: piece.clone(), pieces: vec![at] });
    }
    while let Some(Reverse((size, at))) = queue.pop() {
        if size != open[at].rows.len() {
            continue;
        }
        job.check()?;
        let group = std::mem::take(&mut open[at]);
        let border = grouping.border(&group.rows);
        let strongest = border.pulls.iter().max_by(|a, b| a.1.total_cmp(b.1)).map(|(&other, _)| other);
        match strongest {
            Some(other) if !grouping.is_apart(&group.rows, border)? => {
                grouping.assign(&group.rows, other);
                let host = &mut open[other as usize];
                host.rows.extend(group.rows);
                host.pieces.extend(group.pieces);
                queue.push(Reverse((host.rows.len(), other as usize)));
            }
            _ => {
                grouping.assign(&group.rows, CLOSED);
                closed.push(group);
            }
        }
    }
    Ok(closed)
}

impl Grouping<'_> {
    fn assign(&mut self, rows: &[u32], owner: u32) {
        rows.iter().for_each(|&row| self.owners[row as usize] = owner);
    }

    /// Whether the current search reaches a row for the first time.
    fn reach(&mut self, row: u32) -> bool {
        std::mem::replace(&mut self.seen[row as usize], self.searches) != self.searches
    }

    /// Begins a search from the border of a group.
    fn border(&mut self, rows: &[u32]) -> Border {
        let (own, links, mut border) = (self.owners[rows[0] as usize], self.links, Border::default());
        self.searches += 1;
        for &row in rows {
            for (end, rank) in links.around(row) {
                let other = self.owners[end as usize];
                if other != own && other != CLOSED {
                    border.links += 1;
                    border.close_links += usize::from(rank < 3);
                    *border.pulls.entry(other).or_default() += f64::from(rank + 1).powi(-2);
                    border.inside.extend(self.reach(row).then_some(row));
                    border.outside.extend(self.reach(end).then_some(end));
                }
            }
        }
        border
    }

    /// Adds whole layers of linked rows on the same side of the border, until there are `enough`.
    fn deepen(&mut self, rows: &mut Vec<u32>, enough: usize, on_side: impl Fn(u32) -> bool) {
        let (links, mut done) = (self.links, 0);
        for _ in 1..DEPTH {
            let layer = done..rows.len();
            done = layer.end;
            for at in layer.take_while(|_| done < enough) {
                for (end, _) in links.around(rows[at]) {
                    if on_side(self.owners[end as usize]) && self.reach(end) {
                        rows.push(end);
                    }
                }
            }
        }
    }

    fn is_apart(&mut self, rows: &[u32], mut border: Border) -> Result<bool> {
        let Some(ruler) = self.ruler else {
            // A graph has no distances to find a valley in, so the group must be all but free of the rest.
            return Ok(rows.len() > LINKS && border.links < 4);
        };
        if rows.len() < FEWEST || (rows.len() < LINKS && border.close_links > rows.len()) {
            return Ok(false);
        }
        let own = self.owners[rows[0] as usize];
        self.deepen(&mut border.inside, usize::MAX, |owner| owner == own);
        self.deepen(&mut border.outside, 2 * border.inside.len(), |owner| owner != own && owner != CLOSED);
        let valley = valley::deepest(ruler, &border.inside, &border.outside, self.job)?;
        // More rows give chance more places to dig a valley.
        let enough = 10.0 + 1.5 * (self.owners.len() as f64).ln();
        Ok(valley.evidence >= enough && (valley.rows >= BROAD || self.neck(&border.inside) >= NECK))
    }

    /// How many times more links a cut through these rows of a group crosses than the group's border does.
    ///
    /// The border is moved inward a row at a time, always by the row that is most tied to the outside. Along a
    /// curve it crosses as many links wherever it lies.
    fn neck(&self, rows: &[u32]) -> f64 {
        let (own, ranks) = (self.owners[rows[0] as usize], (rows.len() / 2).min(LINKS) as u8);
        let ends = |row: u32| {
            let counted = move |&(end, rank): &(u32, u8)| rank < ranks && self.owners[end as usize] != CLOSED;
            self.links.around(row).filter(counted).map(|link| link.0)
        };
        let count = |row: u32| {
            let outward = ends(row).filter(|&end| self.owners[end as usize] != own).count();
            (row, (outward, ends(row).count()))
        };
        let mut left: HashMap<u32, (usize, usize)> = rows.iter().copied().map(count).collect();
        let entry = |row: u32, (outward, all): (usize, usize)| ((outward << 16) / all.max(1), row);
        let mut queue: BinaryHeap<_> = left.iter().map(|(&row, &counts)| entry(row, counts)).collect();
        let border: usize = left.values().map(|counts| counts.0).sum();
        let (mut cut, mut widest) = (border, border);
        while let Some((_, row)) = queue.pop() {
            let Some((outward, all)) = left.remove(&row) else { continue };
            cut = cut + all - 2 * outward;
            widest = widest.max(cut);
            for end in ends(row) {
                if let Some(counts) = left.get_mut(&end) {
                    counts.0 += 1;
                    queue.push(entry(end, *counts));
                }
            }
        }
        widest as f64 / border.max(1) as f64
    }
}
