use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::add_epic;
use super::common::{fields, one_of};
use crate::model::{EpicId, Frame, Lane, Priority, Text};
use crate::rules::detour::{self, Push};
use crate::rules::reconcile;
use crate::session::{self, Session};
use crate::text::some_of;
use crate::view::{Page, Report, Tone};
use crate::workspace::Context;

/// Pause the active epic and start a detour
///
/// Registers the detour if it is new, links the two and makes it active. It works while a reconcile is owed.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pm-engine push-detour --detour fix-login --reason 'login returns 500'
  pm-engine push-detour --detour fix-docs --reason 'broken link' --no-reconcile")]
pub struct Args {
    /// The epic to pause [default: the active one]
    #[arg(value_name = "PAUSED")]
    epic: Option<EpicId>,
    /// The detour's id, new or known
    #[arg(long, value_name = "ID")]
    detour: EpicId,
    /// What came up
    #[arg(long, value_name = "WHY", allow_hyphen_values = true)]
    reason: Text,
    /// Owe a reconcile on resume (the default)
    #[arg(long, conflicts_with = "no_reconcile")]
    reconcile: bool,
    /// Owe none: only for a detour that cannot touch the paused plan
    #[arg(long)]
    no_reconcile: bool,
    /// The detour's title
    #[arg(long, allow_hyphen_values = true)]
    title: Option<Text>,
    /// The detour's lane
    #[arg(long, ignore_case = true, value_parser = one_of::<Lane>(Lane::WORDS))]
    lane: Option<Lane>,
    /// The detour's priority [default for a new one: P0]
    #[arg(long, ignore_case = true, value_parser = one_of::<Priority>(Priority::WORDS))]
    priority: Option<Priority>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    frame: Frame,
    depth: usize,
}

pub fn run(context: &Context, args: Args) -> Result<Output> {
    let project = context.project()?;
    session::transact(project, |session| {
        let named = args.epic.map(|epic| session.find(&epic)).transpose()?;
        let paused = detour::epic_to_pause(&session.state, named.as_ref())?;
        let known = session.state.spelling_of(&args.detour);
        let id = known.clone().unwrap_or(args.detour);
        if known.is_none() {
            add_epic::register(session, &id)?;
        }
        args.lane.map(|lane| fields::set_lane(session, &id, lane)).transpose()?;
        let epic = session.state.epic_mut(&id)?;
        args.title.into_iter().for_each(|title| epic.title = title.into());
        args.priority
            .or((epic.priority == Priority::Unset).then_some(Priority::P0))
            .into_iter()
            .for_each(|priority| epic.priority = priority);

        forget_mended_collisions(session, &paused, &id)?;
        let uncommitted = project.uncommitted()?;
        let already_owed = reconcile::owes_against(&session.state, session.state.epic(&paused)?, &id);
        let head = project.history()?.map(|(_, head)| head);
        let push = Push {
            paused: paused.clone(),
            detour: id.clone(),
            reason: args.reason.into(),
            reconcile: !args.no_reconcile,
            head,
        };
        let frame = detour::push(&mut session.state, push, &session.now)?;
        if !uncommitted.is_empty() {
            project.warn(format!(
                "uncommitted files stay in the work tree during the detour: {}; keep them out of its commits",
                some_of(uncommitted.keys(), 5)
            ));
        }
        let note = session.journal.work_tree_entry(&paused, &id);
        // What changed while the verdict was owed is news to the plan, so it must not hide behind this push.
        note.at_base = if already_owed { std::mem::take(&mut note.at_base) } else { uncommitted.clone() };
        (note.at_push, note.at_pop) = (uncommitted, None);
        Ok(Output { frame, depth: session.state.stack().len() })
    })
}

/// A new arming ends every `--overwrite`, which would bring settled collisions back.
fn forget_mended_collisions(session: &mut Session, paused: &EpicId, detour: &EpicId) -> Result<()> {
    let standing = session.survey().mending(session.state.epic(paused)?).collisions;
    for link in session.state.epic_mut(paused)?.links.iter_mut().filter(|link| link.epic == *detour) {
        link.collisions.retain(|collision| {
            standing.iter().any(|standing| standing.detour == *detour && standing.subject == collision.subject)
        });
    }
    Ok(())
}

impl Report for Output {
    fn write(&self, page: &mut Page) {
        let Frame { paused_epic, spawned_detour, .. } = &self.frame;
        let gate = if self.frame.is_armed() { "a reconcile will be owed" } else { "no reconcile will be owed" };
        page.line(format!("Paused '{paused_epic}' for the detour '{spawned_detour}' (depth {}); {gate}", self.depth));
        let finish = format!(
            "build and commit it, then run `pm-engine update-epic {} --status archived` and `pm-engine pop-detour`",
            spawned_detour.arg()
        );
        page.put(Tone::Strong, "Next: ").line(finish);
    }
}
