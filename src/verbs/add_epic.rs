use anyhow::Result;

use super::common::archiving::{self, Ending};
use super::common::fields::{Edit, Edited, Fields};
use crate::model::{EpicId, Status};
use crate::refusal::Code;
use crate::rules::structure;
use crate::session::{self, Session};
use crate::survey::registry;
use crate::workspace::Context;

/// Register a new epic
///
/// It starts queued, with priority P?, on the claude-code lane. If nobody chose the lane, it becomes openspec once a
/// change of the same id exists.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pm-engine add-epic add-oauth --title 'OAuth login' --status active
  pm-engine add-epic docs --add-story 'Write the guide' --link depends-on:add-oauth")]
pub struct Args {
    /// Lower-case letters, digits, '.', '_' and '-'
    #[arg(value_name = "ID", required_unless_present = "id", conflicts_with = "id")]
    name: Option<EpicId>,
    /// The id, as a flag
    #[arg(long)]
    id: Option<EpicId>,
    #[command(flatten)]
    fields: Fields,
    #[command(flatten)]
    ending: Ending,
}

pub type Output = Edited;

pub fn run(context: &Context, args: Args) -> Result<Edited> {
    let id = args.name.or(args.id).unwrap_or_default();
    session::transact(context.project()?, |session| {
        if let Some(taken) = session.state.spelling_of(&id) {
            return Code::DuplicateId.refuse(
                format!("'{taken}' already exists"),
                format!("change it with `pm-engine update-epic {}`", taken.arg()),
            );
        }
        register(session, &id)?;
        let status = args.fields.status.clone();
        if status == Some(Status::Archived) && !session.project.has_live_change(&id) {
            // A record of finished work owns the archive of its id.
            session.state.epic_mut(&id)?.earlier_archives.pop();
            registry::settle(session.project, &mut session.state, &session.now)?;
        }
        args.fields.apply(context, session, &id)?;
        archiving::set_status(session, &id, status, args.ending)?;
        Edited::new(session, &id, Edit::Added)
    })
}

pub(super) fn register(session: &mut Session, id: &EpicId) -> Result<()> {
    if !session.project.has_live_change(id) {
        structure::refuse_if_malformed(id)?;
    }
    session.state.add(registry::new_epic(session.project, &session.state, id, &session.now));
    Ok(())
}
