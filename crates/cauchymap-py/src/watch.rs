//! Running the core with the GIL released, while Python hears of progress and may interrupt.

use std::num::NonZero;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use cauchymap::{Descent, Observer, Runner, Stage};
use pyo3::prelude::*;

use crate::arrays::embedding;
use crate::errors::Result;

/// Signals are looked for no more often than this, as a busy Python thread is slow to yield the GIL.
const BETWEEN_SIGNALS: Duration = Duration::from_millis(40);

/// The `Watcher` of `_watch.py`.
#[derive(FromPyObject)]
pub struct Watcher {
    pub threads: usize,
    progress: Option<Py<PyAny>>,
    callback: Option<Py<PyAny>>,
    callback_every: usize,
    spent: Py<PyAny>,
}

impl Watcher {
    /// Does the work on threads of its own. An exception in a signal handler or a callback cancels it,
    /// and is raised in its stead.
    pub fn run<T: Send>(&self, py: Python, work: impl FnOnce(&mut Runner) -> Result<T> + Send) -> Result<T> {
        let mut relay = Relay { watcher: self, raised: None, heard: Instant::now() };
        let outcome = py.detach(|| {
            let mut runner = Runner::new(Some(self.threads))?.watched_by(&mut relay);
            let value = work(&mut runner)?;
            let seconds: Vec<_> =
                runner.seconds().iter().map(|&(stage, spent)| (stage.name(), spent)).collect();
            Result::Ok((value, seconds))
        });
        if let Some(raised) = relay.raised {
            return Err(raised.into());
        }
        let (value, seconds) = outcome?;
        self.spent.call1(py, (seconds,))?;
        Ok(value)
    }

    /// Does work that cannot stop at every moment. After Ctrl-C it is told to cancel, and left to end alone.
    pub fn run_apart<T: Send + 'static>(
        &self,
        py: Python,
        work: impl FnOnce(&mut Runner, Arc<AtomicBool>) -> cauchymap_io::Result<T> + Send + 'static,
    ) -> Result<T> {
        let (threads, cancel) = (self.threads, Arc::new(AtomicBool::new(false)));
        let (told, (working, finished)) = (Arc::clone(&cancel), mpsc::channel::<()>());
        let worker = std::thread::Builder::new().spawn(move || {
            let _working = working;
            work(&mut Runner::new(Some(threads))?.watched_by(Until(Arc::clone(&told))), told)
        });
        let worker = worker.map_err(|error| cauchymap::Error::Threads(error.to_string()))?;
        py.detach(move || {
            while finished.recv_timeout(BETWEEN_SIGNALS) == Err(mpsc::RecvTimeoutError::Timeout) {
                Python::attach(|py| py.check_signals()).inspect_err(|_| cancel.store(true, Relaxed))?;
            }
            Ok(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)
        })
    }
}

/// Lets the work go on until the flag is set.
struct Until(Arc<AtomicBool>);

impl Observer for Until {
    fn progress(&mut self, _stage: Stage, _share: f64) -> ControlFlow<()> {
        if self.0.load(Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

struct Relay<'a> {
    watcher: &'a Watcher,
    raised: Option<PyErr>,
    heard: Instant,
}

impl Relay<'_> {
    /// Asks Python whether to stop. An exception means yes, now and from then on.
    fn ask(&mut self, question: impl FnOnce(Python) -> PyResult<bool>) -> ControlFlow<()> {
        if self.raised.is_none() {
            let answer = Python::attach(|py| py.check_signals().and_then(|()| question(py)));
            self.heard = Instant::now();
            match answer {
                Ok(false) => return ControlFlow::Continue(()),
                Ok(true) => {}
                Err(raised) => self.raised = Some(raised),
            }
        }
        ControlFlow::Break(())
    }
}

impl Observer for Relay<'_> {
    fn progress(&mut self, stage: Stage, share: f64) -> ControlFlow<()> {
        match &self.watcher.progress {
            Some(progress) => self.ask(|py| progress.call1(py, (stage.name(), share)).map(|_| false)),
            None if self.raised.is_some() || self.heard.elapsed() > BETWEEN_SIGNALS => {
                self.ask(|_| Ok(false))
            }
            None => ControlFlow::Continue(()),
        }
    }

    fn look_every(&self) -> Option<usize> {
        self.watcher.callback.as_ref().map(|_| self.watcher.callback_every)
    }

    fn look(&mut self, descent: &Descent) -> ControlFlow<()> {
        let Some(callback) = &self.watcher.callback else { return ControlFlow::Continue(()) };
        let coordinates = descent.coordinates();
        self.ask(|py| {
            callback.call1(py, (descent.step(), embedding(py, coordinates, descent.dims())?))?.is_truthy(py)
        })
    }
}

/// The cores that this process may use.
#[pyfunction]
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get).min(Runner::MOST_THREADS)
}
