use anyhow::Result;

use super::common::resuming;
pub use super::common::resuming::Resumed as Output;
use crate::evidence;
use crate::model::{EpicId, Text};
use crate::rules::detour::{self, Ending};
use crate::session;
use crate::workspace::Context;

/// End a pause whose detour will not be finished
///
/// The top frame resumes its epic; the detour, and a lower frame's epic, become queued. A reconcile is owed as after
/// a pop, unless git shows that nothing changed.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pm-engine drop-detour --reason 'could not reproduce it'
  pm-engine drop-detour add-oauth --reason 'postponed'")]
pub struct Args {
    /// The paused epic, at any depth [default: the top one]
    #[arg(value_name = "PAUSED")]
    epic: Option<EpicId>,
    /// Why the detour ends here
    #[arg(long, value_name = "WHY", allow_hyphen_values = true)]
    reason: Text,
}

pub fn run(context: &Context, args: Args) -> Result<Output> {
    let project = context.project()?;
    session::transact(project, |session| {
        // A frame may name an epic that is gone, and this is the way to be rid of it.
        let paused = args
            .epic
            .map(|epic| if session.state.frame_pausing(&epic).is_some() { Ok(epic) } else { session.find(&epic) })
            .transpose()?;
        let frame = detour::frame_to_drop(&session.state, paused.as_ref())?;
        let uncommitted = project.uncommitted()?;
        let span = resuming::span_of(session, &frame, &uncommitted).ok();
        let changed = span.map(|span| evidence::changed_files(project, &span)).transpose()?.flatten();
        let ending = Ending::Dropped {
            reason: args.reason.into(),
            nothing_changed: changed.is_some_and(|files| files.is_empty()),
        };
        if session.state.frame_pausing(&frame.spawned_detour).is_some() {
            project.warn(format!(
                "'{}' is still on the stack, and what it changes from now on will not be checked against the plan of '{}'",
                frame.spawned_detour, frame.paused_epic
            ));
        }
        resuming::end_pause(session, &frame, ending, uncommitted)
    })
}
