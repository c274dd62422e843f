//! What passes between a session and those who steer it: orders one way, frames the other.

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;
use std::rc::Rc;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use cauchymap::{Observer, Stage};
use serde::Deserialize;
use tokio::sync::{oneshot, watch};

use crate::run::Settings;

/// What a page can ask for. Rows are the table's, and nothing here names a file.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Command {
    Pause,
    /// Ends a pause, or takes a settled map further.
    Go,
    /// Takes one step, and pauses.
    Step,
    Restart,
    /// The most steps a second; `None` for no limit.
    Pace(Option<f64>),
    Set(Settings),
    /// Makes these rows' neighbours exact; `None` for every row's.
    Exact(Option<Vec<u32>>),
    StopExact,
    /// Maps these rows by themselves.
    Isolate(Vec<u32>),
    /// Returns to the map that they were chosen on.
    Back,
    /// Asks for the viewer's data on the whole map while it stands still. Any other order interrupts the work.
    Examine,
    Save,
}

/// The bytes that were asked for, or why the order was refused.
pub(crate) type Answer = Result<Vec<u8>, String>;

pub(crate) struct Order {
    pub command: Command,
    pub answer: oneshot::Sender<Answer>,
}

/// A frame's number, which is 0 until there is one, and its bytes.
pub(crate) type Numbered = (u64, Arc<[u8]>);

/// The two ends of a link.
pub fn link() -> (Link, Remote) {
    let ((orders, queue), (frames, newest)) = (mpsc::channel(), watch::channel(Numbered::default()));
    (Link { queue, frames, next: None.into(), gives_way: false.into() }, Remote { orders, newest })
}

/// The session's end.
pub struct Link {
    queue: mpsc::Receiver<Order>,
    frames: watch::Sender<Numbered>,
    /// An order that has left the queue and is yet to be obeyed.
    next: RefCell<Option<Order>>,
    gives_way: Cell<bool>,
}

impl Link {
    /// The next order, if one comes in time.
    pub(crate) fn order(&self, patience: Duration) -> Result<Order, mpsc::RecvTimeoutError> {
        self.next.take().map_or_else(|| self.queue.recv_timeout(patience), Ok)
    }

    /// Replaces the newest frame, whether or not anybody has read it.
    pub(crate) fn show(&self, frame: impl FnOnce(u64) -> Vec<u8>) {
        let number = self.frames.borrow().0 + 1;
        self.frames.send_replace((number, frame(number).into()));
    }

    /// Does work that the next order cancels, on a runner that is watched by [`Interrupter`].
    pub(crate) fn giving_way<T>(&self, work: impl FnOnce() -> T) -> T {
        self.gives_way.set(true);
        let outcome = work();
        self.gives_way.set(false);
        outcome
    }
}

pub(crate) struct Interrupter(pub Rc<Link>);

impl Observer for Interrupter {
    fn progress(&mut self, _stage: Stage, _share: f64) -> ControlFlow<()> {
        let Link { queue, next, gives_way, .. } = &*self.0;
        if gives_way.get() && next.borrow().is_none() {
            next.replace(queue.try_recv().ok());
        }
        // A second tab that asks for the same work waits for it.
        match &*next.borrow() {
            Some(order) if gives_way.get() && !matches!(order.command, Command::Examine) => {
                ControlFlow::Break(())
            }
            _ => ControlFlow::Continue(()),
        }
    }
}

/// The steering end. The session ends when every copy has been dropped.
#[derive(Clone)]
pub struct Remote {
    orders: mpsc::Sender<Order>,
    newest: watch::Receiver<Numbered>,
}

impl Remote {
    /// Gives an order, and waits until the newest frame shows it. `None` if the session has ended.
    pub(crate) async fn ask(&self, command: Command) -> Option<Answer> {
        let (answer, answered) = oneshot::channel();
        self.orders.send(Order { command, answer }).ok()?;
        answered.await.ok()
    }

    /// The newest frame, once there is one after `seen`. `None` if the session has ended.
    pub(crate) async fn frame_after(&self, seen: u64) -> Option<Arc<[u8]>> {
        let mut newest = self.newest.clone();
        let frame = newest.wait_for(|frame| frame.0 > seen).await.ok()?;
        Some(Arc::clone(&frame.1))
    }
}
