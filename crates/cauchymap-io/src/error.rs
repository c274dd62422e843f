//! What can go wrong with a file. Every message names the place and the remedy.

use std::path::{Path, PathBuf};

/// The result of reading, preparing or writing.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a file was not read, prepared or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system refused.
    #[error("cannot {action} {}: {source}", path.display())]
    System {
        /// "read" or "write".
        action: &'static str,
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: std::io::Error,
    },
    /// Contents that cannot be used.
    #[error("{0}")]
    Data(String),
    /// A request that makes no sense whatever the files hold.
    #[error("{0}")]
    Usage(String),
    /// An error of the numerics, or [`cauchymap::Error::Cancelled`].
    #[error(transparent)]
    Core(#[from] cauchymap::Error),
}

impl Error {
    pub(crate) fn reading(path: &Path) -> impl Fn(std::io::Error) -> Self + '_ {
        move |source| Self::System { action: "read", path: path.into(), source }
    }

    pub(crate) fn writing(path: &Path) -> impl Fn(std::io::Error) -> Self + '_ {
        move |source| Self::System { action: "write", path: path.into(), source }
    }
}

/// Returns early with [`Error::Data`].
macro_rules! bail {
    ($($message:tt)+) => { return Err($crate::Error::Data(format!($($message)+))) };
}
pub(crate) use bail;

/// Returns early with [`Error::Data`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            $crate::error::bail!($($message)+);
        }
    };
}
pub(crate) use ensure;
