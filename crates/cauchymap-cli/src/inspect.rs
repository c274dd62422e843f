//! `cauchymap inspect`.

use cauchymap_io::Result;
use clap::Args;

use crate::account::{Account, aligned};
use crate::embed::Request;
use crate::flags::Running;
use crate::terminal;

/// Show how `embed` would read and prepare a file, without making the map
#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Inspect {
    #[command(flatten)]
    request: Request,
}

impl Inspect {
    pub fn run(self) -> Result<()> {
        let request = &self.request;
        let options = request.engine.options()?;
        // Here the account is the result, so it goes to standard output instead.
        let (mut account, mut runner) = Account::begin(&Running { quiet: true, ..request.running })?;
        let table = request.read([], &runner, &mut account)?;
        let job = request.prepare(table, options, &mut runner, &mut account)?;
        let plan = job.options.plan(job.input());
        if let Ok(plan) = &plan {
            account.of_plan(plan);
            account.tell(format!("memory: about {} MB", plan.memory.div_ceil(1_000_000)));
        }
        if !request.running.json {
            account.lines.iter().try_for_each(|line| terminal::print(&terminal::harmless(&aligned(line))))?;
        }
        plan?;
        account.close(&runner)
    }
}
