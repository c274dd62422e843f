//! Each row's nearest rows in order, read from whichever graph is at hand.

use rayon::prelude::*;

use crate::error::Result;
use crate::graph::{Graph, inverse};
use crate::runner::{Job, starts};

/// The neighbours that tie a row to others in the island test. With fewer, curves break by chance; with
/// many more, a cluster of 30 rows could not be free of the rest.
pub(super) const LINKS: usize = 20;
/// Pads a short list.
pub(super) const NONE: u32 = u32::MAX;

/// A graph of distances or of affinities, in a row order of its own.
pub(super) struct Found<'a> {
    graph: &'a Graph,
    order: &'a [u32],
    place: Vec<u32>,
    affinities: bool,
    /// Edges at the end of each row that are a sample of further rows.
    far_edges: usize,
}

/// Up to [`LINKS`] rows, nearest first, each with a key that rises with its distance.
pub(super) type List = Vec<(u32, u32)>;

impl<'a> Found<'a> {
    pub fn of_distances(graph: &'a Graph, order: &'a [u32]) -> Self {
        Self { graph, order, place: inverse(order), affinities: false, far_edges: 0 }
    }

    pub fn of_affinities(given: &'a crate::Affinities) -> Self {
        Self {
            affinities: true,
            far_edges: given.far_edges,
            ..Self::of_distances(&given.graph, &given.order)
        }
    }

    pub fn list(&self, row: u32) -> List {
        let (ends, values) = self.graph.row(self.place[row as usize] as usize);
        let ends = &ends[..ends.len() - self.far_edges];
        // An affinity of 0 says nothing of how near a row is.
        let known = ends.iter().zip(values).filter(|(_, value)| !self.affinities || **value > 0.0);
        let flip = if self.affinities { u32::MAX } else { 0 };
        let mut packed = Vec::with_capacity(ends.len());
        packed.extend(known.map(|(&end, value)| u64::from(value.to_bits() ^ flip) << 32 | u64::from(end)));
        if packed.len() > LINKS {
            packed.select_nth_unstable(LINKS);
            packed.truncate(LINKS);
        }
        packed.sort_unstable();
        packed.iter().map(|&entry| ((entry >> 32) as u32, self.order[entry as u32 as usize])).collect()
    }

    /// Every row's list, and what `visit` makes of it.
    pub fn lists<T: Send>(
        &self,
        job: &Job,
        visit: impl Fn(u32, &List) -> Result<T> + Sync,
    ) -> Result<(Lists, Vec<T>)> {
        let mut ends = vec![NONE; self.order.len() * LINKS];
        let fill = |(row, ends): (usize, &mut [u32])| {
            let list = self.list(row as u32);
            ends.iter_mut().zip(&list).for_each(|(end, entry)| *end = entry.1);
            job.check().and_then(|()| visit(row as u32, &list))
        };
        let results = ends.par_chunks_mut(LINKS).enumerate().map(fill).collect::<Result<_>>()?;
        Ok((Lists { width: LINKS, ends }, results))
    }
}

/// The nearest rows of every row, nearest first.
pub(super) struct Lists {
    pub width: usize,
    pub ends: Vec<u32>,
}

impl Lists {
    pub fn rows(&self) -> usize {
        self.ends.len() / self.width
    }

    pub fn of(&self, row: u32) -> &[u32] {
        let ends = &self.ends[row as usize * self.width..][..self.width];
        if ends[self.width - 1] == NONE { &ends[..ends.partition_point(|&end| end != NONE)] } else { ends }
    }
}

/// Lists that can be followed in both directions.
pub(super) struct Links<'a> {
    pub lists: &'a Lists,
    offsets: Vec<usize>,
    sources: Vec<u32>,
    ranks: Vec<u8>,
}

impl<'a> Links<'a> {
    pub fn new(lists: &'a Lists, job: &Job) -> Result<Self> {
        let mut counts = vec![0; lists.rows() + 1];
        for ends in lists.ends.chunks(1 << 16) {
            ends.iter().filter(|&&end| end != NONE).for_each(|&end| counts[end as usize] += 1);
            job.check()?;
        }
        let offsets = starts(0, counts);
        let (mut next, total) = (offsets.clone(), offsets[lists.rows()]);
        let (mut sources, mut ranks) = (vec![0; total], vec![0; total]);
        for row in 0..lists.rows() as u32 {
            for (&end, rank) in lists.of(row).iter().zip(0..) {
                let at = &mut next[end as usize];
                (sources[*at], ranks[*at]) = (row, rank);
                *at += 1;
            }
            job.check()?;
        }
        Ok(Self { lists, offsets, sources, ranks })
    }

    /// The rows that a row lists and then those that list it, each with its place in the list.
    pub fn around(&self, row: u32) -> impl Iterator<Item = (u32, u8)> {
        let span = self.offsets[row as usize]..self.offsets[row as usize + 1];
        let inward = self.sources[span.clone()].iter().copied().zip(self.ranks[span].iter().copied());
        self.lists.of(row).iter().copied().zip(0..).chain(inward)
    }
}
