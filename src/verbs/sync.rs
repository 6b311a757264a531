use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::common::archiving;
use crate::model::{EpicId, Status};
use crate::rules::readiness::Finding;
use crate::session::{self, Session};
use crate::survey::registry;
use crate::text::some_of;
use crate::view::{Page, Report};
use crate::workspace::Context;

/// Register new OpenSpec changes and Superpowers plans, and archive finished ones
///
/// An epic whose change has moved to OpenSpec's archive is archived if it passes the archive gate.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pm-engine sync")]
pub struct Args {}

#[derive(Default, PartialEq, Serialize, JsonSchema)]
#[schemars(rename = "Synced")]
pub struct Output {
    registered: Vec<EpicId>,
    archived: Vec<EpicId>,
    /// What keeps an epic open although its change is archived.
    held: Vec<Finding>,
}

pub fn run(context: &Context, _: Args) -> Result<Output> {
    session::transact(context.project()?, sync)
}

pub(super) fn sync(session: &mut Session) -> Result<Output> {
    let project = session.project;
    let mut synced =
        Output { registered: registry::register_all(project, &mut session.state, &session.now), ..Output::default() };
    for id in session.state.epics().filter(|epic| !epic.is_archived()).map(|epic| epic.id.clone()).collect::<Vec<_>>() {
        let epic = session.state.epic(&id)?;
        if project.change_of(epic).is_archived() {
            match archiving::archive(session, &id)? {
                Some(obstacles) => synced.held.extend(obstacles.into_iter().take(1)),
                None => synced.archived.push(id),
            }
        } else if epic.status == Status::Planned && project.has_live_change(&id) {
            session.state.epic_mut(&id)?.status = Status::Untriaged;
        }
    }
    if synced != Output::default() {
        registry::begin_gating(project, &mut session.state, &session.now);
    }
    for Finding { epic, message, remedy, .. } in &synced.held {
        project.warn(format!("the change '{epic}' is in the archive, but the epic stays open: {message}; {remedy}"));
    }
    Ok(synced)
}

impl Output {
    pub(super) fn write_changes(&self, page: &mut Page) {
        for (verb, ids) in [("Registered", &self.registered), ("Archived", &self.archived)]
            .into_iter()
            .filter(|(_, ids)| !ids.is_empty())
        {
            page.line(format!("{verb} {}", some_of(ids, 20)));
        }
    }
}

impl Report for Output {
    fn write(&self, page: &mut Page) {
        self.write_changes(page);
        if *self == Self::default() {
            page.line("Nothing new to register or archive.");
        }
    }
}
