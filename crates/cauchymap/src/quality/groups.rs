//! Which pieces of the map belong together in the input.
//!
//! The smallest open group is tested against each group that it is linked to. At the first that it is not set
//! apart from, the two are joined, and wait their turn. A group that passes every test is closed, and takes no
//! part in later ones.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::links::{LINKS, Links};
use super::shape::Shape;
use super::valley;
use crate::error::Result;
use crate::neighbors::ruler::Ruler;
use crate::runner::Job;

/// No fewer rows can show that they are set apart.
const FEWEST: usize = 6;
/// A group is tested against its strongest neighbours, until they hold this share of its pull.
const TESTED_PULL: f64 = 0.9;
/// The evidence of a valley that is enough for a group that next to no mutual links hold.
const SLIGHT_EVIDENCE: f64 = 8.0;
/// Marks the rows of a closed group.
const CLOSED: u32 = u32::MAX;

struct Grouping<'a> {
    links: &'a Links<'a>,
    ruler: Option<&'a Ruler<'a>>,
    job: &'a Job,
    owners: Vec<u32>,
    /// The last search that reached each row.
    seen: Vec<u32>,
    searches: u32,
}

/// Where a group meets one other.
#[derive(Default)]
struct Border {
    /// Each link's end in the group, and its end in the other.
    links: Vec<(u32, u32)>,
    /// The sum of the links, the nearer weighing more.
    pull: f64,
}

/// Joins parts of the rows until each group is set apart from the others.
pub(super) fn groups(
    mut open: Vec<Vec<u32>>,
    links: &Links,
    ruler: Option<&Ruler>,
    job: &Job,
) -> Result<Vec<Vec<u32>>> {
    let rows = links.lists.rows();
    let mut grouping =
        Grouping { links, ruler, job, owners: vec![0; rows], seen: vec![0; rows], searches: 0 };
    let (mut queue, mut closed) = (BinaryHeap::new(), Vec::new());
    for (at, part) in open.iter().enumerate() {
        grouping.assign(part, at as u32);
        queue.push(Reverse((part.len(), at)));
    }
    while let Some(Reverse((size, at))) = queue.pop() {
        if size != open[at].len() {
            continue;
        }
        job.check()?;
        let group = std::mem::take(&mut open[at]);
        let host = grouping.host(&group)?;
        grouping.assign(&group, host.unwrap_or(CLOSED));
        match host.map(|host| host as usize) {
            Some(host) => {
                open[host].extend(group);
                queue.push(Reverse((open[host].len(), host)));
            }
            None => closed.push(group),
        }
    }
    Ok(closed)
}

impl Grouping<'_> {
    fn assign(&mut self, rows: &[u32], owner: u32) {
        rows.iter().for_each(|&row| self.owners[row as usize] = owner);
    }

    /// The open group that these rows are not set apart from, if there is one.
    fn host(&mut self, rows: &[u32]) -> Result<Option<u32>> {
        let own = self.owners[rows[0] as usize];
        let (mut borders, mut close, mut mutual) = (BTreeMap::<u32, Border>::new(), 0, 0);
        for &row in rows {
            for (at, (end, rank)) in self.links.around(row).enumerate() {
                let other = self.owners[end as usize];
                if other != own && other != CLOSED {
                    let (border, listed) = (borders.entry(other).or_default(), self.links.lists.of(row));
                    border.links.push((row, end));
                    border.pull += f64::from(rank + 1).powi(-2);
                    close += usize::from(rank < 3);
                    mutual += usize::from(at >= listed.len() && listed.contains(&end));
                }
            }
        }
        let mut borders: Vec<(u32, Border)> = borders.into_iter().collect();
        borders.sort_by(|a, b| b.1.pull.total_cmp(&a.1.pull));
        let strongest = borders.first().map(|border| border.0);
        if strongest.is_none() || rows.len() < FEWEST || (rows.len() <= 2 * LINKS && close > 2 * rows.len()) {
            return Ok(strongest);
        }
        let shape = Shape::of(rows, self.links.lists);
        let is_loose = rows.len() > LINKS && mutual <= shape.loose_links;
        // A graph has no distances to find a valley in.
        let Some(ruler) = self.ruler else { return Ok(strongest.filter(|_| !is_loose)) };
        // More rows give chance more places to dig a valley.
        let ample = 6.0 + 1.3 * (self.owners.len() as f64).ln();
        let whole: f64 = borders.iter().map(|border| border.1.pull).sum();
        let mut tested = 0.0;
        for (other, border) in borders {
            if tested >= TESTED_PULL * whole {
                break;
            }
            tested += border.pull;
            let inside = self.near(border.links.iter().map(|link| link.0), shape.depth, usize::MAX);
            let outside = self.near(border.links.iter().map(|link| link.1), shape.depth, 2 * inside.len());
            let valley = valley::deepest(ruler, &inside, &outside, self.job)?;
            let is_clear = valley.evidence >= ample && valley.spacing >= shape.spacing;
            if !(is_clear || (is_loose && valley.evidence >= SLIGHT_EVIDENCE)) {
                return Ok(Some(other));
            }
        }
        Ok(None)
    }

    /// Some rows of one group, and whole layers of its rows around them: `depth` in all, or until `enough`.
    fn near(&mut self, first: impl Iterator<Item = u32>, depth: usize, enough: usize) -> Vec<u32> {
        self.searches += 1;
        let mut is_new =
            |row: u32| std::mem::replace(&mut self.seen[row as usize], self.searches) != self.searches;
        let mut rows: Vec<u32> = first.filter(|&row| is_new(row)).collect();
        let (own, mut done) = (self.owners[rows[0] as usize], 0);
        for _ in 1..depth {
            let layer = done..rows.len();
            done = layer.end;
            for at in layer.take_while(|_| done < enough) {
                let ends = self.links.around(rows[at]).map(|link| link.0);
                rows.extend(ends.filter(|&end| self.owners[end as usize] == own && is_new(end)));
            }
        }
        rows
    }
}
