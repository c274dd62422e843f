//! The optimisation, as a value that can be stopped, looked at and resumed.

mod fence;
mod motion;
mod schedule;

use std::sync::Arc;

pub(crate) use schedule::Classic;
pub use schedule::Schedule;

use crate::affinity::Affinities;
use crate::error::{Error, Result, ensure};
use crate::forces::{Field, Forces};
use crate::graph::{inverse, rearranged};
use crate::plan::Plan;
use crate::runner::{Job, Runner, Stage};
use fence::Fence;
use motion::Motion;

/// The classic schedule tests for its end this often.
const STEPS_A_CHECK: usize = 50;
const FARTHEST_START: f32 = 1e12;

/// A map on its way down the KL divergence. However its steps are divided among calls, and whatever is
/// looked at between them, the result is the same.
pub struct Descent {
    affinities: Arc<Affinities>,
    schedule: Schedule,
    field: Field,
    forces: Forces,
    motion: Motion,
    fence: Option<Fence>,
    step: usize,
    /// The lowest KL that the classic schedule has seen, and the step that had it.
    best: (f64, usize),
}

impl Descent {
    /// A descent that has taken no step from `start`: the plan's dimensions for each row, row after row.
    pub fn new(affinities: Arc<Affinities>, start: &[f32], plan: &Plan, runner: &mut Runner) -> Result<Self> {
        let (rows, dims) = (plan.rows, plan.dims);
        plan.check_rows(affinities.rows())?;
        ensure!(
            start.len() == rows * dims,
            "the start has {} values; give {dims} for each of {rows} rows",
            start.len()
        );
        if let Some(at) = start.iter().position(|value| value.is_nan() || value.abs() > FARTHEST_START) {
            let (row, column, value) = (at / dims, at % dims, start[at]);
            ensure!(
                !value.is_finite(),
                "the start is {value:e} at row {row}, column {column}; scale it to within {FARTHEST_START:e}"
            );
            return Err(Error::NotFinite { what: "the start", row, column, value: value.into() });
        }
        let field = runner.run_part(Stage::Affinities, 0.3..1.0, |job| Field::new(&affinities, plan, job))?;
        let motion = Motion::new(rearranged(start, dims, &affinities.order), dims);
        let (schedule, forces) = (plan.schedule.clone(), Forces::zeros(rows, dims));
        let fence = Fence::new(&affinities.row_masses);
        Ok(Self { affinities, schedule, field, forces, motion, fence, step: 0, best: (f64::INFINITY, 0) })
    }

    /// A descent that goes on from a map that has formed, under other settings and with no early steps.
    pub fn resume(
        affinities: Arc<Affinities>,
        map: &[f32],
        plan: &Plan,
        runner: &mut Runner,
    ) -> Result<Self> {
        Ok(Self { schedule: plan.schedule.clone().resumed(), ..Self::new(affinities, map, plan, runner)? })
    }

    /// Goes on with other affinities of the same neighbour search, at the same step and speed.
    pub fn retune(&mut self, affinities: Arc<Affinities>, plan: &Plan, runner: &mut Runner) -> Result<()> {
        ensure!(
            affinities.order == self.affinities.order && plan.dims == self.dims(),
            "these affinities are of another search or map; begin a new descent"
        );
        self.field =
            runner.run_part(Stage::Affinities, 0.3..1.0, |job| Field::new(&affinities, plan, job))?;
        (self.fence, self.affinities) = (Fence::new(&affinities.row_masses), affinities);
        Ok(())
    }

    /// The steps taken so far.
    pub fn step(&self) -> usize {
        self.step
    }

    /// The steps that the whole schedule has.
    pub fn steps(&self) -> usize {
        self.schedule.steps
    }

    /// Whether the schedule has ended.
    pub fn is_finished(&self) -> bool {
        self.step >= self.schedule.steps
    }

    /// The dimensions of the map.
    pub fn dims(&self) -> usize {
        self.motion.dims
    }

    /// Takes this many steps, or as many as are left. If it is cancelled, it stands at a whole step.
    pub fn advance(&mut self, steps: usize, runner: &mut Runner) -> Result<()> {
        let last = self.step.saturating_add(steps).min(self.steps());
        let share = |step: usize| step as f64 / self.steps().max(1) as f64;
        runner.run_part(Stage::Descent, share(self.step)..share(last), |job| {
            job.expect(last - self.step);
            while self.step < last.min(self.steps()) {
                self.take_step(job)?;
                job.tick(1)?;
            }
            Ok(())
        })
    }

    /// Takes the remaining steps, showing them to the runner's observer, which may end the run early.
    pub fn finish(&mut self, runner: &mut Runner) -> Result<()> {
        while !self.is_finished() {
            let every = runner.observer.look_every().map(|every| every.max(1));
            self.advance(every.map_or(usize::MAX, |every| every - self.step % every), runner)?;
            if every.is_some() && runner.observer.look(self).is_break() {
                break;
            }
        }
        Ok(())
    }

    fn take_step(&mut self, job: &Job) -> Result<()> {
        let (settings, early_steps) =
            (self.schedule.settings(self.step, self.affinities.rows()), self.schedule.early_steps);
        self.field.evaluate(&self.motion.places, settings.detail, &mut self.forces, job)?;
        if settings.with_density {
            self.field.add_density(&self.motion.places, &mut self.forces, job)?;
        }
        if let Some(classic) = &self.schedule.classic {
            let checks =
                self.step >= early_steps + STEPS_A_CHECK - 1 && (self.step + 1).is_multiple_of(STEPS_A_CHECK);
            let kl = checks
                .then(|| self.field.divergence(&self.affinities, &self.motion.places, job))
                .transpose()?;
            if self.step == early_steps {
                self.motion.rest();
            }
            let gradient = self.motion.classic(&self.forces, settings, classic.gains);
            if let Some(kl) = kl {
                self.best = if kl < self.best.0 { (kl, self.step) } else { self.best };
                if self.step - self.best.1 > classic.n_iter_without_progress
                    || gradient <= classic.min_grad_norm
                {
                    self.schedule.steps = self.step + 1;
                }
            }
        } else {
            self.motion.preconditioned(job.level, self.field.kernel, &self.forces, settings);
        }
        if let Some(fence) = &self.fence {
            fence.hold(&mut self.motion.places, &mut self.motion.velocities);
        }
        self.motion.keep_resolved();
        self.step += 1;
        Ok(())
    }

    /// The places as they are shown, in the affinities' order: a few equal rows share one.
    fn shown(&self) -> Vec<f32> {
        let (mut places, dims) = (self.motion.places.clone(), self.dims());
        for &(row, earlier) in &self.affinities.twins {
            places.copy_within(earlier as usize * dims..(earlier as usize + 1) * dims, row as usize * dims);
        }
        places
    }

    /// The map as it stands, row after row.
    pub fn coordinates(&self) -> Vec<f32> {
        rearranged(&self.shown(), self.dims(), &inverse(&self.affinities.order))
    }

    /// The KL divergence of the map as it stands, over the whole of P and with no exaggeration.
    pub fn kl(&self, runner: &mut Runner) -> Result<f64> {
        runner.run(Stage::Divergence, |job| self.field.divergence(&self.affinities, &self.shown(), job))
    }

    /// An estimate of [`kl`](Self::kl) for a small part of a step's cost, from the last step's normaliser and a
    /// fixed sample of the rows.
    pub fn kl_estimate(&self, runner: &mut Runner) -> Result<f64> {
        if self.step == 0 {
            return self.kl(runner);
        }
        runner.run(Stage::Divergence, |job| {
            self.field.estimate(&self.affinities, &self.motion.places, &self.forces, job)
        })
    }
}
