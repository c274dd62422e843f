//! Turning what a library makes of a damaged file, a panic included, into one clear error.

use std::cell::Cell;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::error::{Error, Result};

thread_local! {
    static GUARDED: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn damaged<E: Display>(format: &'static str) -> impl Fn(E) -> Error {
    move |cause| {
        let cause: String = cause.to_string().chars().filter(|c| !c.is_control()).take(200).collect();
        Error::Data(format!("this {format} file is damaged or cut short ({cause}); copy or save it again"))
    }
}

/// Runs a library's reader, which may panic on bytes that it trusts. The panic is not printed.
pub(super) fn guarded<T>(format: &'static str, read: impl FnOnce() -> Result<T>) -> Result<T> {
    static QUIETED: Once = Once::new();
    QUIETED.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !GUARDED.get() {
                report(panic);
            }
        }));
    });
    let outer = GUARDED.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(read));
    GUARDED.set(outer);
    result.unwrap_or_else(|panic| {
        let cause =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(damaged(format)(cause.unwrap_or("its parts disagree")))
    })
}
