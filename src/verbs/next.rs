use anyhow::Result;

pub use crate::rules::next::Step as Output;
use crate::session;
use crate::survey::Survey;
use crate::workspace::Context;

/// Print the one next step
///
/// In order: answer an owed reconcile, amend the plan, resume after a finished detour, build the first open story,
/// review and archive the active epic, start the best queued one.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pm-engine next
  pm-engine next --json")]
pub struct Args {}

pub fn run(context: &Context, _: Args) -> Result<Output> {
    let project = context.project()?;
    Survey::new(project, &session::read(project)?).next()
}
