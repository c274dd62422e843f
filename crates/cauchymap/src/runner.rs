//! Where the stages run: a pool of threads for each run, watched from the calling thread.
//!
//! Left alone, rayon hands a thread up to a quarter of a loop in one piece, and the others wait for it.
//! The heavy loops therefore set `with_max_len`.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};

use crate::descent::Descent;
use crate::error::{Error, Result};
use crate::simd::Level;

/// A part of the work, for progress and timing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Principal components.
    Pca,
    /// The search for each row's nearest rows.
    Neighbors,
    /// From distances to the edges that attract.
    Affinities,
    /// The first positions.
    Start,
    /// The optimisation.
    Descent,
    /// The KL divergence.
    Divergence,
    /// Placing new rows.
    Placement,
    /// Measuring a map.
    Quality,
}

impl Stage {
    /// The stage's name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pca => "pca",
            Self::Neighbors => "neighbors",
            Self::Affinities => "affinities",
            Self::Start => "start",
            Self::Descent => "descent",
            Self::Divergence => "kl",
            Self::Placement => "placement",
            Self::Quality => "quality",
        }
    }
}

/// Watches a run. Every call is made on the thread that started the run. `()` watches nothing.
pub trait Observer {
    /// Called as a stage begins and ends and 20 times a second between, with the share that is done.
    /// `Break` cancels the run, which then fails with [`Error::Cancelled`].
    fn progress(&mut self, _stage: Stage, _share: f64) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// How many steps lie between calls of [`look`](Self::look); `None` for no calls.
    fn look_every(&self) -> Option<usize> {
        None
    }

    /// Sees the descent between steps. `Break` ends the run with the map as it stands.
    fn look(&mut self, _descent: &Descent) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

impl Observer for () {}

impl<O: Observer + ?Sized> Observer for &mut O {
    fn progress(&mut self, stage: Stage, share: f64) -> ControlFlow<()> {
        (**self).progress(stage, share)
    }

    fn look_every(&self) -> Option<usize> {
        (**self).look_every()
    }

    fn look(&mut self, descent: &Descent) -> ControlFlow<()> {
        (**self).look(descent)
    }
}

/// The threads and the observer that stages run with. The threads end when it is dropped, and rayon's
/// global pool is never used, so a process may fork between runs.
pub struct Runner<'a> {
    pool: rayon::ThreadPool,
    pub(crate) observer: Box<dyn Observer + 'a>,
    seconds: Vec<(Stage, f64)>,
}

impl<'a> Runner<'a> {
    /// The most threads that may be asked for.
    pub const MOST_THREADS: usize = 1024;

    /// A runner with this many threads, or one for each core. Results do not depend on the count.
    pub fn new(threads: Option<usize>) -> Result<Self> {
        let threads = threads.unwrap_or_else(|| {
            std::thread::available_parallelism().map_or(1, |cores| cores.get().min(Self::MOST_THREADS))
        });
        let remedy = format!("give a number from 1 to {}", Self::MOST_THREADS);
        crate::plan::require("threads", threads, (1..=Self::MOST_THREADS).contains(&threads), remedy)?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = pool.map_err(|error| Error::Threads(error.to_string()))?;
        Ok(Self { pool, observer: Box::new(()), seconds: Vec::new() })
    }

    /// The same runner with an observer.
    pub fn watched_by(self, observer: impl Observer + 'a) -> Self {
        Self { observer: Box::new(observer), ..self }
    }

    /// The number of threads.
    pub fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// Runs the caller's own work on these threads: rayon iterators inside it use this pool.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.pool.install(work)
    }

    /// The seconds spent in each stage so far, in the order of first use.
    pub fn seconds(&self) -> &[(Stage, f64)] {
        &self.seconds
    }

    /// Runs a stage on the pool while this thread reports to the observer.
    pub(crate) fn run<T: Send>(
        &mut self,
        stage: Stage,
        work: impl FnOnce(&Job) -> Result<T> + Send,
    ) -> Result<T> {
        self.run_part(stage, 0.0..1.0, work)
    }

    /// Runs the part of a stage that lies between two shares of it.
    pub(crate) fn run_part<T: Send>(
        &mut self,
        stage: Stage,
        part: std::ops::Range<f64>,
        work: impl FnOnce(&Job) -> Result<T> + Send,
    ) -> Result<T> {
        let began = Instant::now();
        let job = &Job::new(Level::new());
        let mut report = |share: f64| {
            let share = part.start + share * (part.end - part.start);
            if job.check().is_ok() && self.observer.progress(stage, share).is_break() {
                job.cancelled.store(true, Relaxed);
            }
        };
        report(0.0);
        job.check()?;
        let mut outcome = Err(Error::Cancelled);
        self.pool.in_place_scope(|scope| {
            // The sender is dropped when the work returns or unwinds.
            let (working, finished) = mpsc::channel::<()>();
            let outcome = &mut outcome;
            scope.spawn(move |_| {
                let _working = working;
                *outcome = work(job);
            });
            while finished.recv_timeout(Duration::from_millis(50)) == Err(mpsc::RecvTimeoutError::Timeout) {
                report(job.share());
            }
        });
        let value = outcome?;
        report(1.0);
        match self.seconds.iter_mut().find(|(known, _)| *known == stage) {
            Some((_, seconds)) => *seconds += began.elapsed().as_secs_f64(),
            None => self.seconds.push((stage, began.elapsed().as_secs_f64())),
        }
        job.check().map(|()| value)
    }
}

/// What the tasks of one stage share: the instruction set, the progress and the wish to stop.
pub(crate) struct Job {
    pub level: Level,
    cancelled: Arc<AtomicBool>,
    done: AtomicU64,
    total: AtomicU64,
}

impl Job {
    pub fn new(level: Level) -> Self {
        Self { level, cancelled: Arc::default(), done: 0.into(), total: 0.into() }
    }

    /// A job that stops with this one, and whose progress is not shown.
    pub fn aside(&self) -> Self {
        Self { cancelled: Arc::clone(&self.cancelled), ..Self::new(self.level) }
    }

    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Declares how many units of work [`tick`](Self::tick) will count.
    pub fn expect(&self, units: usize) {
        self.done.store(0, Relaxed);
        self.total.store(units as u64, Relaxed);
    }

    pub fn tick(&self, units: usize) -> Result<()> {
        self.done.fetch_add(units as u64, Relaxed);
        self.check()
    }

    fn share(&self) -> f64 {
        match self.total.load(Relaxed) {
            0 => 0.0,
            total => (self.done.load(Relaxed) as f64 / total as f64).min(1.0),
        }
    }
}

/// Scratch space that each thread of the current pool keeps between tasks. A task must start no
/// parallel work while it holds its thread's.
pub(crate) struct PerThread<T>(Vec<Mutex<T>>);

impl<T: Default> PerThread<T> {
    pub fn new() -> Self {
        Self((0..rayon::current_num_threads()).map(|_| Mutex::default()).collect())
    }

    pub fn mine(&self) -> MutexGuard<'_, T> {
        let slot = rayon::current_thread_index().unwrap_or(0) % self.0.len();
        self.0[slot].lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Cuts a buffer into consecutive pieces of the given lengths, one for each task.
pub(crate) fn pieces<T>(mut buffer: &mut [T], lengths: impl IntoIterator<Item = usize>) -> Vec<&mut [T]> {
    let cut = |length| {
        let (piece, rest) = std::mem::take(&mut buffer).split_at_mut(length);
        buffer = rest;
        piece
    };
    lengths.into_iter().map(cut).collect()
}

/// Where consecutive pieces of the given lengths begin, if the first begins at `first`.
pub(crate) fn starts(first: usize, lengths: impl IntoIterator<Item = usize>) -> Vec<usize> {
    lengths.into_iter().scan(first, |next, length| Some(std::mem::replace(next, *next + length))).collect()
}
