//! The scan of a block of queries over the cells that they were routed to, for any kind of row.

use super::cells::Cells;
use super::route::Rounds;
use super::shortlist::Shortlist;
use crate::error::Result;
use crate::runner::Job;
use crate::simd::*;

/// Queries measured against a cell at once, so that their keys stay in the nearest cache.
pub(super) const BATCH: usize = 32;
/// Rows kept beyond those wanted, in case rough keys have swapped near ties.
const SPARE: usize = 2;

/// Indexed rows, and the rows that ask for their neighbours among them.
pub(super) trait Space: Sync {
    /// A scanner for these queries. A `precise` one must always [`settle`](Scanner::settle).
    fn scanner<'a>(&'a self, queries: &'a [u32], precise: bool) -> Box<dyn Scanner + 'a>;

    /// About how many cycles the scan of one pair of rows costs.
    fn cost(&self) -> f64;

    /// The most queries that a scanner should be given.
    fn most_queries(&self) -> usize {
        1024
    }
}

/// Measures one block of queries, which it numbers from 0.
pub(super) trait Scanner {
    /// Writes keys that rise with the distance from each chosen query to a cell's rows, followed by
    /// infinities up to the returned stride, a multiple of 16.
    fn keys(&mut self, chosen: &[u32], cell: usize, keys: &mut Vec<f32>) -> usize;

    /// Says which cell comes after the one that is about to be measured, so that its rows can be fetched meanwhile.
    fn expect(&self, _cell: usize) {}

    /// Turns the keys of a query's nearest rows into true distances. False if they prove too rough to have
    /// picked the right rows.
    fn settle(&mut self, query: usize, rows: &[u32], keys: &mut [f32]) -> bool;
}

/// One block's search.
pub(super) struct Scan<'a> {
    pub space: &'a dyn Space,
    pub cells: &'a Cells,
    pub queries: &'a [u32],
    /// Whether the queries are rows of the index, which must not find themselves.
    pub own_rows: bool,
    pub count: usize,
}

impl Scan<'_> {
    /// Writes `count` rows and distances for each query. A query's result does not depend on the others.
    pub fn run(
        &self,
        candidates: &[u32],
        mut rounds: Rounds,
        lists: &mut Vec<Shortlist>,
        (ends, distances): (&mut [u32], &mut [f32]),
        job: &Job,
    ) -> Result<()> {
        let wanted = self.count + usize::from(self.own_rows) + SPARE;
        lists.resize_with(lists.len().max(self.queries.len()), Shortlist::default);
        let mut open = vec![true; self.queries.len()];
        for precise in [false, true] {
            let mut scanner = self.space.scanner(self.queries, precise);
            lists[..open.len()].iter_mut().for_each(|list| list.reset(wanted));
            self.collect(scanner.as_mut(), candidates, &rounds, lists, job)?;
            dispatch!(job.level, simd => for (query, open) in open.iter_mut().enumerate().filter(|(_, open)| **open) {
                let list = &mut lists[query];
                list.trim(simd, wanted, wanted + 6);
                *open = !scanner.settle(query, &list.rows[..list.len], &mut list.keys[..list.len]);
                let own = list.rows[..list.len].iter().position(|&row| self.own_rows && row == self.queries[query]);
                if let Some(own) = own {
                    list.len -= 1;
                    (list.keys[own], list.rows[own]) = (list.keys[list.len], list.rows[list.len]);
                }
                list.trim(simd, self.count, self.count);
                ends[query * self.count..][..self.count].copy_from_slice(&list.rows[..list.len]);
                distances[query * self.count..][..self.count].copy_from_slice(&list.keys[..list.len]);
            });
            if !open.contains(&true) {
                break;
            }
            rounds.iter_mut().flatten().for_each(|chosen| chosen.retain(|&query| open[query as usize]));
        }
        Ok(())
    }

    fn collect(
        &self,
        scanner: &mut dyn Scanner,
        candidates: &[u32],
        rounds: &Rounds,
        lists: &mut [Shortlist],
        job: &Job,
    ) -> Result<()> {
        let (mut keys, mut active) = (Vec::new(), Vec::new());
        for round in rounds {
            let mut cells = candidates.iter().zip(round).filter(|(_, chosen)| !chosen.is_empty()).peekable();
            while let Some((&cell, chosen)) = cells.next() {
                cells.peek().inspect(|(next, _)| scanner.expect(**next as usize));
                // A query that has found enough copies of itself is done.
                active.clear();
                active.extend(chosen.iter().filter(|&&query| lists[query as usize].threshold > 0.0));
                let first = self.cells.span(cell as usize).start as u32;
                for chosen in active.chunks(BATCH) {
                    let stride = scanner.keys(chosen, cell as usize, &mut keys);
                    dispatch!(job.level, simd => for (&query, keys) in chosen.iter().zip(keys.chunks(stride)) {
                        lists[query as usize].offer(simd, keys, first);
                    });
                    job.check()?;
                }
            }
        }
        Ok(())
    }
}
