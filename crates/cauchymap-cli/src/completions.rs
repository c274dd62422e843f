//! `cauchymap completions`.

use cauchymap_io::Result;
use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::{Arguments, terminal};

/// Print a shell's script for completing commands and flags
#[derive(Args)]
#[command(after_help = "In ~/.bashrc, for example: source <(cauchymap completions bash)")]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "cauchymap", &mut script);
        terminal::print(String::from_utf8_lossy(&script).trim_end())
    }
}
