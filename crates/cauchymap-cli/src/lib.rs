//! The `cauchymap` command, as a library so that the Python package can ship it too.

mod account;
mod coloring;
mod completions;
mod embed;
mod explore;
mod film;
mod flags;
mod inspect;
mod job;
mod map_file;
mod outliers;
mod outputs;
mod page;
mod sample;
mod score;
mod sweep;
mod terminal;
mod transform;
mod verdict;

use std::ffi::OsString;

use cauchymap_io::Error;
use clap::{Parser, Subcommand};

/// Fast t-SNE: a file in, a map and its picture out.
#[derive(Parser)]
#[command(name = "cauchymap", bin_name = "cauchymap", version, max_term_width = 110)]
#[command(after_help = "To begin: cauchymap embed FILE")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Embed(embed::Embed),
    Transform(transform::Transform),
    Sweep(sweep::Sweep),
    Score(score::Score),
    Outliers(outliers::Find),
    Inspect(inspect::Inspect),
    Explore(explore::Explore),
    Completions(completions::Completions),
}

/// Runs the command and returns its exit status: 0, 1 for a problem with the data or a file, or 2 for wrong
/// usage. The first argument is the program's name. From here on, Ctrl-C ends the whole process.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    let command = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments.command,
        Err(help_or_error) => {
            let _ = help_or_error.print();
            return help_or_error.exit_code() as u8;
        }
    };
    terminal::end_cleanly_on_signals();
    let outcome = match command {
        Command::Embed(embed) => embed.run(),
        Command::Transform(transform) => transform.run(),
        Command::Sweep(sweep) => sweep.run(),
        Command::Score(score) => score.run(),
        Command::Outliers(find) => find.run(),
        Command::Inspect(inspect) => inspect.run(),
        Command::Explore(explore) => explore.run(),
        Command::Completions(completions) => completions.run(),
    };
    let Err(error) = outcome else { return 0 };
    terminal::say(&format!("error: {}", in_flags(&error)));
    if matches!(error, Error::Usage(_)) { 2 } else { 1 }
}

/// The message, with the engine's option spelled as its flag.
fn in_flags(error: &Error) -> String {
    match error {
        Error::Core(cauchymap::Error::Option { name, problem }) => {
            format!("--{} {}", name.replace('_', "-"), problem.replace("a learning_rate", "--learning-rate"))
        }
        _ => error.to_string(),
    }
}

/// An engine's complaint that is about the flags alone.
fn misuse(error: cauchymap::Error) -> Error {
    Error::Usage(in_flags(&error.into()))
}
