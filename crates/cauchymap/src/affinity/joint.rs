//! The symmetric P, a mean of C and Cᵀ, made a block of rows at a time from the conditional C and never held
//! whole. Edges are sent to the block of their far end in a few waves, which bounds the memory in flight.

use std::ops::Range;

use rayon::prelude::*;

use crate::error::Result;
use crate::graph::{Graph, stretches};
use crate::memory::zeroed;
use crate::runner::{Job, PerThread, pieces, starts};

/// Rows in a block: few enough that its edges stay in cache.
pub(crate) const BLOCK: usize = 256;
const SENDERS: usize = 64;
const MOST_WAVES: usize = 8;

/// An edge on its way to its far end: the source, the weight's bits and the far end.
type Parcel = [u32; 3];

/// How p(j|i) and p(i|j) are joined.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mean {
    Arithmetic,
    /// That of intrinsic t-SNE: only mutual neighbours attract.
    Geometric,
}

/// Calls `visit` with the first row and the rows of each block of `scale` times the mean, in parallel.
pub(crate) fn map_blocks<T: Send>(
    conditional: &Graph,
    mean: Mean,
    scale: f32,
    job: &Job,
    visit: impl Fn(usize, &Graph) -> T + Sync,
) -> Result<Vec<T>> {
    let rows = conditional.rows();
    let blocks = rows.div_ceil(BLOCK);
    let senders = stretches(rows, rows.div_ceil(SENDERS).max(BLOCK));
    let count = |rows: &Range<usize>| {
        let mut counts = vec![0usize; blocks];
        conditional.ends[conditional.span(rows.clone())]
            .iter()
            .for_each(|&end| counts[end as usize / BLOCK] += 1);
        job.check().map(|()| counts)
    };
    let counts: Vec<Vec<usize>> = senders.par_iter().map(count).collect::<Result<_>>()?;
    let waves =
        stretches(blocks, blocks.div_ceil(conditional.ends.len().div_ceil(1 << 21).clamp(1, MOST_WAVES)));
    let sizes = |wave: &Range<usize>| {
        counts.iter().map(|counts| counts[wave.clone()].iter().sum()).collect::<Vec<usize>>()
    };
    let mut buffer: Vec<Parcel> =
        zeroed(waves.iter().map(|wave| sizes(wave).iter().sum()).max().unwrap_or(0));
    let mergers = PerThread::<Merger>::new();
    let mut results = Vec::with_capacity(blocks);
    job.expect(blocks);
    for wave in waves {
        let outboxes = (&senders, &counts, pieces(&mut buffer, sizes(&wave))).into_par_iter().with_max_len(1);
        let sent = outboxes.map(|(rows, counts, outbox)| {
            job.check().map(|()| send(conditional, rows.clone(), wave.clone(), &counts[wave.clone()], outbox))
        });
        let sent: Vec<Vec<&mut [Parcel]>> = sent.collect::<Result<_>>()?;
        let merged = wave.clone().into_par_iter().with_max_len(1).map(|block| {
            let inbox = sent.iter().flat_map(|outbox| outbox[block - wave.start].iter());
            let mut merger = mergers.mine();
            let first = block * BLOCK;
            let result =
                visit(first, merger.merge(conditional, first..rows.min(first + BLOCK), inbox, mean, scale));
            job.tick(1).map(|()| result)
        });
        results.extend(merged.collect::<Result<Vec<T>>>()?);
    }
    Ok(results)
}

/// Sorts the edges from some rows into the blocks of a wave, and returns each block's share.
fn send<'a>(
    graph: &Graph,
    rows: Range<usize>,
    wave: Range<usize>,
    counts: &[usize],
    outbox: &'a mut [Parcel],
) -> Vec<&'a mut [Parcel]> {
    let mut cursors = starts(0, counts.iter().copied());
    let (first, width) = ((wave.start * BLOCK) as u32, (wave.len() * BLOCK) as u32);
    for row in rows.take(if outbox.is_empty() { 0 } else { usize::MAX }) {
        let (ends, weights) = graph.row(row);
        if !ends.iter().fold(false, |any, end| any | (end.wrapping_sub(first) < width)) {
            continue;
        }
        for (&end, weight) in ends.iter().zip(weights) {
            if let Some(cursor) = cursors.get_mut(end.wrapping_sub(first) as usize / BLOCK) {
                outbox[*cursor] = [row as u32, weight.to_bits(), end];
                *cursor += 1;
            }
        }
    }
    pieces(outbox, counts.iter().copied())
}

#[derive(Default)]
struct Merger {
    /// The block's incoming edges, by row.
    incoming: Vec<(u32, f32)>,
    /// One row of P, spread out by column; all zeros between rows.
    spread: Vec<f32>,
    /// The same for the incoming edges alone, under the geometric mean.
    spread_in: Vec<f32>,
    block: Graph,
}

impl Merger {
    fn merge<'a>(
        &mut self,
        graph: &Graph,
        rows: Range<usize>,
        inbox: impl Iterator<Item = &'a Parcel> + Clone,
        mean: Mean,
        scale: f32,
    ) -> &Graph {
        let mut counts = [0; BLOCK];
        inbox.clone().for_each(|parcel| counts[parcel[2] as usize % BLOCK] += 1);
        let mut cursors = starts(0, counts);
        let arrived = counts.iter().sum();
        self.incoming.resize(self.incoming.len().max(arrived), (0, 0.0));
        inbox.for_each(|&[source, weight, end]| {
            let cursor = &mut cursors[end as usize % BLOCK];
            self.incoming[*cursor] = (source, f32::from_bits(weight));
            *cursor += 1;
        });
        if self.spread.is_empty() {
            self.spread = zeroed(graph.rows());
            self.spread_in = zeroed(if mean == Mean::Geometric { graph.rows() } else { 0 });
        }
        let Graph { offsets, ends, values } = &mut self.block;
        let most = arrived + graph.span(rows.clone()).len();
        offsets.truncate(1);
        ends.resize(most, 0);
        values.resize(most, 0.0);
        let (mut len, spread, listed) = (0, &mut self.spread[..], &mut ends[..]);
        for (local, row) in rows.enumerate() {
            let (first, (own_ends, own_weights)) = (len, graph.row(row));
            let own = own_ends.iter().copied().zip(own_weights.iter().copied());
            let incoming = &self.incoming[cursors[local] - counts[local]..cursors[local]];
            // An end is listed when its weight first rises above zero.
            let mut add = |(end, weight): (u32, f32)| {
                let before = spread[end as usize];
                spread[end as usize] = before + weight;
                listed[len] = end;
                len += usize::from((before.to_bits() == 0) & (weight.to_bits() != 0));
            };
            own.for_each(&mut add);
            if mean == Mean::Arithmetic {
                incoming.iter().copied().for_each(&mut add);
                for (value, &end) in values[first..len].iter_mut().zip(&listed[first..len]) {
                    *value = std::mem::take(&mut spread[end as usize]) * (0.5 * scale);
                }
            } else {
                incoming.iter().for_each(|&(end, weight)| self.spread_in[end as usize] += weight);
                for at in first..std::mem::replace(&mut len, first) {
                    let end = listed[at] as usize;
                    (listed[len], values[len]) =
                        (end as u32, (std::mem::take(&mut spread[end]) * self.spread_in[end]).sqrt() * scale);
                    len += usize::from(values[len] > 0.0);
                }
                incoming.iter().for_each(|&(end, _)| self.spread_in[end as usize] = 0.0);
            }
            offsets.push(len as u64);
        }
        ends.truncate(len);
        values.truncate(len);
        &self.block
    }
}
