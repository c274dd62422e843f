//! The loop that takes steps, obeys orders and shows frames.

use std::rc::Rc;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use cauchymap::{Options, Plan, Runner};
use cauchymap_io::{Error, Result};
use serde_json::{Value, json};

use crate::data::Data;
use crate::frame::{frame, record};
use crate::link::{Command, Interrupter, Link, Order};
use crate::run::Run;

/// The frames of a running map lie this far apart, and at least this many times as far as one takes to make.
const BETWEEN_FRAMES: (Duration, u32) = (Duration::from_millis(30), 40);
/// At full speed, the steps between two estimates of the KL.
const STEPS_AN_ESTIMATE: usize = 6;
/// The most selections within selections. Each holds a copy of its rows.
const DEEPEST: usize = 8;

/// What a session needs from the program around it.
pub trait Host {
    /// Hears that a map has settled.
    fn settled(&mut self, steps: usize, kl: f64);

    /// The viewer's data for a map of all the rows, given for the rows of the matrix.
    fn examine(&mut self, coordinates: &[f32], runner: &mut Runner) -> Result<Vec<u8>>;

    /// Writes a map, and returns the names of the files.
    fn save(&mut self, map: Snapshot, runner: &mut Runner) -> Result<Vec<String>>;
}

/// A map to be saved.
pub struct Snapshot<'a> {
    /// For each of the table's rows; NaN for a row that is not on the map.
    pub coordinates: Vec<f32>,
    /// The settings in force.
    pub plan: &'a Plan,
    /// Those settings, each change on the way, and the KL curve, as a JSON object.
    pub record: Value,
}

/// A run that can be steered, and the runs of selections that are made from it.
pub struct Session<'a> {
    run: Run<'a>,
    /// The maps that selections were made on, the whole one first.
    outer: Vec<Run<'a>>,
    runner: Runner<'a>,
    link: Rc<Link>,
    paused: bool,
    pace: Option<f64>,
    last_step_began: Instant,
    next_frame: Instant,
    /// How often another map or a fresh start has been shown, and how often the whole map has moved.
    scene: usize,
    moves: usize,
    /// The last answer to [`Command::Examine`], and the count of moves that it is for.
    examined: Option<(usize, Vec<u8>)>,
}

impl<'a> Session<'a> {
    /// Refuses a number of steps a second that a run cannot be held to.
    pub fn check_pace(pace: Option<f64>) -> Result<Option<f64>> {
        match pace {
            Some(pace) if !(0.1..=10_000.0).contains(&pace) => {
                Err(Error::Usage(format!("the pace is {pace}; give 0.1 to 10000 steps a second")))
            }
            _ => Ok(pace),
        }
    }

    /// Finds rough neighbours and the first positions. The runner's observer is dropped after that.
    pub fn begin(data: Data<'a>, options: Options, link: Link, mut runner: Runner<'a>) -> Result<Self> {
        let (run, link, now) = (Run::begin(data, options, &mut runner)?, Rc::new(link), Instant::now());
        Ok(Self {
            run,
            outer: Vec::new(),
            runner: runner.watched_by(Interrupter(Rc::clone(&link))),
            link,
            paused: false,
            pace: None,
            last_step_began: now,
            next_frame: now,
            scene: 0,
            moves: 0,
            examined: None,
        })
    }

    /// Runs until the other end of the link is dropped, at no more than `pace` steps a second.
    pub fn run(mut self, paused: bool, pace: Option<f64>, host: &mut dyn Host) -> Result<()> {
        (self.paused, self.pace) = (paused, Self::check_pace(pace)?);
        self.show(true)?;
        loop {
            let patience = if self.run.waiting() > 0 { Duration::ZERO } else { self.time_to_step() };
            match self.link.order(patience) {
                Ok(Order { command, answer }) => {
                    let outcome = self.obey(command, host).map_err(|error| error.to_string());
                    // Whoever asked may have gone.
                    let _ = answer.send(outcome);
                }
                Err(RecvTimeoutError::Timeout) => self.work(host)?,
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
        }
    }

    fn is_moving(&self) -> bool {
        !self.paused && !self.run.is_settled()
    }

    fn time_to_step(&self) -> Duration {
        let between = Duration::from_secs_f64(self.pace.map_or(0.0, f64::recip));
        if self.is_moving() { between.saturating_sub(self.last_step_began.elapsed()) } else { Duration::MAX }
    }

    fn work(&mut self, host: &mut dyn Host) -> Result<()> {
        if self.run.waiting() > 0 {
            self.run.make_exact(&mut self.runner)?;
        }
        let is_due = self.time_to_step().is_zero();
        if is_due {
            self.last_step_began = Instant::now();
            self.step()?;
            if self.pace.is_some() || self.run.step() % STEPS_AN_ESTIMATE == 1 {
                self.run.measure(false, &mut self.runner)?;
            }
        }
        let settled = is_due && self.run.is_settled();
        self.show(settled || !self.is_moving() && self.run.waiting() == 0)?;
        if let Some(&(steps, kl)) = self.run.curve.last().filter(|_| settled) {
            host.settled(steps, kl);
        }
        Ok(())
    }

    fn step(&mut self) -> Result<()> {
        self.moves += usize::from(self.outer.is_empty());
        Ok(self.run.advance(&mut self.runner)?)
    }

    /// Shows the map if that is `urgent`, or a frame is due. A map that stands still is measured first.
    fn show(&mut self, urgent: bool) -> Result<()> {
        if urgent && !self.is_moving() {
            self.run.measure(true, &mut self.runner)?;
        }
        let began = Instant::now();
        if urgent || began >= self.next_frame {
            self.link.show(|number| frame(&self.run, self.state(number)));
            self.next_frame = began + BETWEEN_FRAMES.0.max(BETWEEN_FRAMES.1 * began.elapsed());
        }
        Ok(())
    }

    fn state(&self, frame: u64) -> Value {
        json!({
            "frame": frame,
            "paused": self.paused,
            "pace": self.pace,
            "last_step": self.run.last_step(),
            "waiting_rows": self.run.waiting(),
            "depth": self.outer.len(),
            "scene": self.scene,
            "moves": self.moves,
        })
    }

    fn obey(&mut self, command: Command, host: &mut dyn Host) -> Result<Vec<u8>> {
        let (is_moving, run, runner) = (self.is_moving(), &mut self.run, &mut self.runner);
        match command {
            // An order may have set the map moving since the page asked, and the run must not wait.
            Command::Examine if is_moving => return Err(cauchymap::Error::Cancelled.into()),
            Command::Examine => return self.examine(host),
            Command::Save => return self.save(host),
            Command::Pause => self.paused = true,
            Command::Go | Command::Step => {
                if run.is_settled() {
                    run.go_on(runner)?;
                }
                self.paused = matches!(command, Command::Step);
                if self.paused {
                    self.step()?;
                }
            }
            Command::Restart => {
                run.restart(runner)?;
                self.scene += 1;
                self.moves += usize::from(self.outer.is_empty());
            }
            Command::Pace(pace) => self.pace = Self::check_pace(pace)?,
            Command::Set(settings) => run.set(settings, runner)?,
            Command::Exact(places) => {
                let rows = run.data.rows_at(places.unwrap_or_else(|| run.data.places.clone()));
                if let Some(lists) = &mut run.lists {
                    lists.want_exact(rows);
                }
            }
            Command::StopExact => {
                if run.lists.as_mut().is_some_and(|lists| lists.stop_exact()) {
                    run.take_neighbors("neighbours made exact", runner)?;
                }
            }
            Command::Isolate(places) => {
                if self.outer.len() == DEEPEST {
                    return Err(Error::Usage(format!("selections go {DEEPEST} deep at most; go back first")));
                }
                let inner = run.of_rows(&run.data.rows_at(places), runner)?;
                self.outer.push(std::mem::replace(run, inner));
                self.scene += 1;
            }
            Command::Back => {
                *run = self.outer.pop().ok_or(Error::Usage("this is the map of all the rows".into()))?;
                self.scene += 1;
            }
        }
        self.show(true).map(|()| Vec::new())
    }

    fn examine(&mut self, host: &mut dyn Host) -> Result<Vec<u8>> {
        let data = match self.examined.take() {
            Some((moves, data)) if moves == self.moves => data,
            _ => {
                let coordinates = self.outer.first().unwrap_or(&self.run).coordinates();
                self.link.giving_way(|| host.examine(&coordinates, &mut self.runner))?
            }
        };
        self.examined = Some((self.moves, data.clone()));
        Ok(data)
    }

    fn save(&mut self, host: &mut dyn Host) -> Result<Vec<u8>> {
        self.run.measure(true, &mut self.runner)?;
        let Run { data, plan, .. } = &self.run;
        let coordinates = data.spread(self.run.coordinates(), plan.dims, f32::NAN);
        let record = record(&self.run, &self.run.precision());
        let files = host.save(Snapshot { coordinates, plan, record }, &mut self.runner)?;
        Ok(json!(files).to_string().into_bytes())
    }
}
