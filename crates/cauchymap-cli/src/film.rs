//! The descent as an animation and as snapshots.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::rc::Rc;

use cauchymap::{Descent, Observer, Plan, Stage};
use cauchymap_io::{Error, Prepared, Result};

use crate::embed::{Figure, View};
use crate::terminal::Progress;

const FRAMES: usize = 60;
/// A frame has fewer pixels than more rows would need.
const MOST_ROWS_IN_A_FRAME: usize = 150_000;

/// The map at some steps of its descent, with a row for each of the table's.
pub struct Film {
    /// The steps that are still to be kept for the animation, and as snapshots.
    frame_steps: BTreeSet<usize>,
    snapshot_steps: BTreeSet<usize>,
    /// The animation has every `stride`th row.
    stride: usize,
    /// The matrix's row for each row of the table.
    rows: Vec<Option<u32>>,
    early_steps: usize,
    frames: Vec<View>,
    pub snapshots: Vec<(usize, View)>,
}

impl Film {
    /// An empty film, unless neither an animation nor a snapshot is wanted.
    pub fn new(
        animated: bool,
        snapshots: &[usize],
        plan: &Plan,
        prepared: &Prepared,
    ) -> Result<Option<Self>> {
        let steps = plan.schedule.steps;
        if let Some(step) = snapshots.iter().find(|step| !(1..=steps).contains(step)) {
            return Err(Error::Data(format!(
                "--snapshots asks for step {step}, and the descent has {steps} steps; give steps from 1 to that"
            )));
        }
        if !animated && snapshots.is_empty() {
            return Ok(None);
        }
        let frame_steps = (1..steps).step_by(steps.div_ceil(FRAMES).max(1)).filter(|_| animated).collect();
        let numbers: Vec<Option<u32>> = (0..plan.rows as u32).map(Some).collect();
        Ok(Some(Self {
            frame_steps,
            snapshot_steps: snapshots.iter().copied().collect(),
            stride: prepared.table.rows.div_ceil(MOST_ROWS_IN_A_FRAME),
            rows: prepared.restore_rows(&numbers, 1, None),
            early_steps: plan.schedule.early_steps,
            frames: Vec::new(),
            snapshots: Vec::new(),
        }))
    }

    fn keep(&mut self, descent: &Descent) {
        let (step, dims, coordinates) = (descent.step(), descent.dims(), descent.coordinates());
        let every = |stride: usize| -> Vec<f32> {
            let place =
                |row: Option<u32>, axis| row.map_or(f32::NAN, |row| coordinates[row as usize * dims + axis]);
            self.rows
                .iter()
                .step_by(stride)
                .flat_map(|&row| (0..dims).map(move |axis| place(row, axis)))
                .collect()
        };
        if self.snapshot_steps.remove(&step) {
            self.snapshots
                .push((step, View { title: self.title(step), points: every(1), ..View::default() }));
        }
        if self.frame_steps.remove(&step) {
            self.frames.push(View { title: self.title(step), points: every(self.stride), ..View::default() });
        }
    }

    fn title(&self, step: usize) -> String {
        format!("step {step}{}", if step <= self.early_steps { ", exaggerated" } else { "" })
    }

    /// The snapshots that the descent ended before.
    pub fn missed(&self) -> impl Iterator<Item = &usize> {
        self.snapshot_steps.iter()
    }

    /// The animation, which ends with the finished map. Call it inside a pool.
    pub fn gif(&mut self, figure: &Figure, end: &View, steps: usize) -> Vec<u8> {
        let dims = end.points.len() / self.rows.len();
        let points = end.points.chunks(dims).step_by(self.stride).flatten().copied().collect();
        self.frames.push(View { title: self.title(steps), points, ..View::default() });
        let mut figure = figure.thinned(self.stride);
        if self.stride > 1 {
            figure.style.title += &format!(" (1 in {} shown)", self.stride);
        }
        figure.gif(&self.frames)
    }
}

/// Shows progress, and fills a film.
pub struct Camera {
    pub progress: Progress,
    pub film: Rc<RefCell<Option<Film>>>,
}

impl Observer for Camera {
    fn progress(&mut self, stage: Stage, share: f64) -> ControlFlow<()> {
        self.progress.progress(stage, share)
    }

    /// The next wanted step is the first multiple of itself.
    fn look_every(&self) -> Option<usize> {
        let film = self.film.borrow();
        let film = film.as_ref()?;
        film.frame_steps.first().into_iter().chain(film.snapshot_steps.first()).min().copied()
    }

    fn look(&mut self, descent: &Descent) -> ControlFlow<()> {
        self.film.borrow_mut().iter_mut().for_each(|film| film.keep(descent));
        ControlFlow::Continue(())
    }
}
