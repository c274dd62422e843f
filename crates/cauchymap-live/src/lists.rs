//! The work that improves a run's neighbours between its steps.

use std::time::{Duration, Instant};

use cauchymap::{Plan, Precision, Refinement, Result, Runner};

/// A search is spread over this many steps, so that at first it ends well within the early ones.
const SEARCHING_STEPS: usize = 32;
/// Fewer rows at a time would leave threads idle.
const FEWEST_SEARCHED: usize = 8192;
/// How long making rows exact should keep a step or an order waiting.
const TURN: Duration = Duration::from_millis(50);

/// The neighbours of rows of features. Distances and affinities need no search, and have none of these.
pub(crate) struct Lists {
    pub refinement: Refinement,
    rows: usize,
    /// The steps since the search began.
    steps: usize,
    /// The rows that were asked to be exact, how many of them are, and how many are done in a turn.
    wanted: Vec<u32>,
    done: usize,
    turn: usize,
}

impl Lists {
    pub fn new(refinement: Refinement, rows: usize) -> Self {
        Self { refinement, rows, steps: 0, wanted: Vec::new(), done: 0, turn: 64 }
    }

    /// Begins a search for more neighbours, if the plan needs them. Rows that were exact will be so again.
    pub fn lengthen(&mut self, plan: &Plan, runner: &mut Runner) -> Result<()> {
        if self.refinement.lengthen(plan, runner)? {
            (self.steps, self.done) = (0, 0);
        }
        Ok(())
    }

    pub fn is_searching(&self) -> bool {
        self.refinement.searched() < self.rows
    }

    /// Does one step's share of the search, or all that is left. True if that ends it.
    pub fn search(&mut self, to_the_end: bool, runner: &mut Runner) -> Result<bool> {
        if !self.is_searching() {
            return Ok(false);
        }
        self.steps = if to_the_end { SEARCHING_STEPS } else { self.steps + 1 };
        let due = self.rows * self.steps / SEARCHING_STEPS;
        if due >= self.rows.min(self.refinement.searched() + FEWEST_SEARCHED) {
            self.refinement.search_to(due, runner)?;
        }
        Ok(!self.is_searching())
    }

    /// Queues the rows that are not exact yet, ahead of those that are waiting.
    pub fn want_exact(&mut self, mut rows: Vec<u32>) {
        let precision = self.precision();
        rows.retain(|&row| precision[row as usize] != Precision::Exact);
        let mut waiting = self.wanted.split_off(self.done);
        waiting.retain(|row| rows.binary_search(row).is_err());
        self.wanted.extend(rows.into_iter().chain(waiting));
    }

    /// Empties the queue. True if it held any row.
    pub fn stop_exact(&mut self) -> bool {
        !self.wanted.split_off(self.done).is_empty()
    }

    /// The rows in the queue.
    pub fn waiting(&self) -> usize {
        self.wanted.len() - self.done
    }

    /// Makes the next of them exact. True if they were the last.
    pub fn take_turn(&mut self, runner: &mut Runner) -> Result<bool> {
        let (began, rows) = (Instant::now(), self.turn.min(self.waiting()));
        self.refinement.make_exact(&self.wanted[self.done..][..rows], runner)?;
        self.done += rows;
        if rows == self.turn {
            let least = 64 * runner.threads();
            self.turn = if began.elapsed() < TURN { 2 * rows } else { least.max(rows / 2) };
        }
        Ok(self.waiting() == 0)
    }

    pub fn precision(&self) -> Vec<Precision> {
        self.refinement.precision()
    }
}
