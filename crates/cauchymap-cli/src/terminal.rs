//! Messages, progress bars and Ctrl-C.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use cauchymap::{Observer, Stage};
use cauchymap_io::{Error, Result};
use indicatif::{ProgressBar, ProgressStyle};

/// The bar on show. It draws only where standard error is a terminal.
static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

fn bar() -> MutexGuard<'static, Option<ProgressBar>> {
    BAR.lock().unwrap_or_else(PoisonError::into_inner)
}

fn replace_bar(shown: &mut Option<ProgressBar>, next: Option<(&'static str, &str)>) {
    if let Some(last) = shown.take() {
        last.finish_and_clear();
    }
    *shown = next.map(|(name, template)| {
        let style =
            ProgressStyle::with_template(template).expect("the template is valid").progress_chars("=> ");
        ProgressBar::new(1000).with_style(style).with_prefix(name)
    });
}

/// A file's text must not steer the terminal.
pub fn harmless(text: &str) -> String {
    text.chars().map(|letter| if letter.is_control() { ' ' } else { letter }).collect()
}

/// Prints a line on standard error, if anybody is still reading it.
pub fn say(line: &str) {
    replace_bar(&mut bar(), None);
    let _ = writeln!(io::stderr(), "{}", harmless(line));
}

/// Prints a line on standard output.
pub fn print(line: &str) -> Result<()> {
    replace_bar(&mut bar(), None);
    let failure = |source| Error::System { action: "write", path: "standard output".into(), source };
    unless_closed(writeln!(io::stdout(), "{line}").map_err(failure))
}

/// A reader that has seen enough, such as `head`, is no failure.
pub fn unless_closed<T: Default>(written: Result<T>) -> Result<T> {
    match written {
        Err(Error::System { source, .. }) if source.kind() == io::ErrorKind::BrokenPipe => Ok(T::default()),
        other => other,
    }
}

/// Shows the engine's stages as bars, and other work as a spinner.
#[derive(Clone, Copy)]
pub struct Progress {
    pub quiet: bool,
}

impl Progress {
    pub fn during<T>(self, name: &'static str, work: impl FnOnce() -> T) -> T {
        replace_bar(&mut bar(), (!self.quiet).then_some((name, "{prefix:12} {spinner} {elapsed}")));
        bar()
            .iter()
            .filter(|bar| !bar.is_hidden())
            .for_each(|bar| bar.enable_steady_tick(Duration::from_millis(100)));
        let outcome = work();
        replace_bar(&mut bar(), None);
        outcome
    }
}

impl Observer for Progress {
    fn progress(&mut self, stage: Stage, share: f64) -> ControlFlow<()> {
        let mut shown = bar();
        if !self.quiet && shown.as_ref().is_none_or(|bar| bar.prefix() != stage.name()) {
            replace_bar(&mut shown, Some((stage.name(), "{prefix:12} [{bar:36}] {percent:>3}% {elapsed}")));
        }
        if let Some(bar) = &*shown {
            bar.set_position((share * 1000.0) as u64);
        }
        ControlFlow::Continue(())
    }
}

/// Ends the process at once, whatever it is doing, after removing any unfinished file. It dies of the signal
/// itself, so that a shell's loop stops too.
#[cfg(unix)]
pub fn end_cleanly_on_signals() {
    use signal_hook::consts::{SIGINT, SIGTERM};

    let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]) else { return };
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            cauchymap_io::abandon_writes();
            // Held to the end, so that nothing more is printed. Its holder may be stuck on a full pipe.
            let mut shown = BAR.try_lock();
            shown.iter_mut().for_each(|shown| replace_bar(shown, None));
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
}

/// Ctrl-C ends the process by itself, and a file gets its name only once it is whole.
#[cfg(not(unix))]
pub fn end_cleanly_on_signals() {}
