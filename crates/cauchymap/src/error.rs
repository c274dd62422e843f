//! What can go wrong. Every message names the place and the remedy.

/// The result of any stage.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a stage did not finish. Rows and columns count from 0.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A NaN or an infinity among the numbers.
    #[error(
        "{what} holds {} at row {row}, column {column} (counting from 0); fill in or remove that value",
        if value.is_nan() { "NaN" } else { "infinity" }
    )]
    NotFinite {
        /// The array that holds it.
        what: &'static str,
        /// Its row.
        row: usize,
        /// Its column.
        column: usize,
        /// The value itself.
        value: f64,
    },
    /// Data of a shape or content that cannot be mapped.
    #[error("{0}")]
    Data(String),
    /// An option outside its range.
    #[error("{name} {problem}")]
    Option {
        /// The option, spelled as in `Options`.
        name: &'static str,
        /// What is wrong with it, and what would be right.
        problem: String,
    },
    /// A job that would not fit in memory.
    #[error(
        "this job needs about {:.1} GB of memory and {:.1} GB is available; {remedy}",
        *needed as f64 / 1e9,
        *available as f64 / 1e9
    )]
    Memory {
        /// The estimate, in bytes.
        needed: u64,
        /// The limit, in bytes.
        available: u64,
        /// What would shrink the job.
        remedy: String,
    },
    /// The system would not start the threads.
    #[error("could not start the worker threads ({0}); ask for fewer")]
    Threads(String),
    /// The observer asked to cancel.
    #[error("cancelled")]
    Cancelled,
}

/// Returns early with [`Error::Data`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Data(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;
