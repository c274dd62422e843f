//! The `cauchymap` command.

fn main() -> std::process::ExitCode {
    cauchymap_cli::run(std::env::args_os()).into()
}
