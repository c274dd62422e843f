//! The neighbours of a thinned perplexity: each row's nearest rows within its own group.

use std::ops::Range;

use rayon::prelude::*;

use super::Index;
use crate::error::Result;
use crate::graph::{Graph, inverse};
use crate::matrix::Matrix;
use crate::plan::{Plan, Scale};
use crate::rows::Frame;
use crate::runner::{Job, Runner, Stage};
use crate::sampling::bits;

#[derive(Debug, Clone)]
pub(crate) struct Far {
    pub scale: Scale,
    /// Numbered as the nearest neighbours are.
    pub graph: Graph,
}

impl Far {
    /// Brings `known` to the plan's thinned scales, as a `part` of the stage's progress.
    pub fn complete(
        known: &mut Vec<Self>,
        features: &Matrix,
        order: &[u32],
        plan: &Plan,
        part: Range<f64>,
        runner: &mut Runner,
    ) -> Result<()> {
        known.retain(|far| plan.scales.contains(&far.scale));
        let share = (part.end - part.start) / plan.far_scales().count() as f64;
        for (done, scale) in (0..).map(f64::from).zip(plan.far_scales()) {
            if known.iter().all(|far| far.scale != scale) {
                let from = part.start + done * share;
                known.push(runner.run_part(Stage::Neighbors, from..from + share, |job| {
                    let frame = Frame::fit(features, plan.metric.unwrap_or_default());
                    Self::search((features, &frame), order, scale, plan.recall, job)
                })?);
            }
        }
        Ok(())
    }

    fn search(
        (matrix, frame): (&Matrix, &Frame),
        order: &[u32],
        scale: Scale,
        recall: f64,
        job: &Job,
    ) -> Result<Self> {
        let (rows, groups, count) = (order.len(), scale.groups, scale.neighbors(order.len()));
        // Rows that are near in `order` are alike, so dealing them out in turn gives every group a fair sample.
        let member = |round: usize, group: usize| {
            order.get(round * groups + (group + bits(12, round as u64) as usize % groups) % groups).copied()
        };
        let (places, mut graph) = (inverse(order), Graph::with_lengths(order.iter().map(|_| count)));
        let lists = std::sync::Mutex::new(&mut graph);
        job.expect(groups);
        (0..groups).into_par_iter().with_max_len(1).try_for_each(|group| {
            let members =
                (0..rows.div_ceil(groups)).filter_map(|round| member(round, group)).collect::<Vec<_>>();
            let index = Index::of_rows(matrix, frame.clone(), &members, count, &job.aside())?;
            let (found, _) = index.own_neighbors(recall, &job.aside())?;
            let place: Vec<u32> = index.order.iter().map(|&row| places[row as usize]).collect();
            let graph = &mut *lists.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
            for (at, &row) in place.iter().enumerate() {
                let ((ends, distances), span) = (found.row(at), graph.span(row as usize..row as usize + 1));
                graph.ends[span.clone()]
                    .iter_mut()
                    .zip(ends)
                    .for_each(|(into, &end)| *into = place[end as usize]);
                graph.values[span].copy_from_slice(distances);
            }
            job.tick(1)
        })?;
        Ok(Self { scale, graph })
    }
}
