use anyhow::Result;

pub use super::set_active::Output;
use crate::rules::pointer;
use crate::session;
use crate::workspace::Context;

/// Leave no epic active
///
/// The active epic becomes queued. A reconcile that it owes stays owed.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pm-engine clear-active")]
pub struct Args {}

pub fn run(context: &Context, _: Args) -> Result<Output> {
    session::transact(context.project()?, |session| {
        pointer::clear(&mut session.state)?;
        Output::of(session)
    })
}
