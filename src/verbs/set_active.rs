use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::model::EpicId;
use crate::rules::next::Step;
use crate::rules::pointer;
use crate::session::{self, Session};
use crate::view::{Page, Report};
use crate::workspace::Context;

/// Make an epic the active one
///
/// The previous one becomes queued. Commits made from now on are attributed to this one.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pm-engine set-active add-oauth")]
pub struct Args {
    /// An epic, or an OpenSpec change that is not registered yet
    epic: EpicId,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    active: Option<EpicId>,
    next: Step,
}

impl Output {
    pub(super) fn of(session: &Session) -> Result<Self> {
        Ok(Self { active: session.state.header.active.clone(), next: session.survey().next()? })
    }
}

pub fn run(context: &Context, args: Args) -> Result<Output> {
    session::transact(context.project()?, |session| {
        let id = session.find(&args.epic)?;
        pointer::activate(&mut session.state, &id, &session.now)?;
        Output::of(session)
    })
}

impl Report for Output {
    fn write(&self, page: &mut Page) {
        page.line(self.active.as_ref().map_or("No epic is active".into(), |id| format!("'{id}' is active")));
        self.next.write(page);
    }
}
