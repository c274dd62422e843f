//! The groups of flags that commands share. A flag that is not given leaves the library's default alone.

mod engine;
mod input;

use clap::Args;
pub use engine::{Comparison, Engine, Searching};
pub use input::{Preparing, Reading};

#[derive(Args, Clone)]
#[command(next_help_heading = "Running")]
pub struct Running {
    /// Threads to use; the result does not depend on it [default: every core]
    #[arg(long, value_name = "T", alias = "n-jobs")]
    pub threads: Option<usize>,
    /// Print the account as JSON on standard output
    #[arg(long)]
    pub json: bool,
    /// Print nothing on standard error but errors
    #[arg(long, short)]
    pub quiet: bool,
}
