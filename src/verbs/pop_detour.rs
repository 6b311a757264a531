use anyhow::Result;

pub use super::common::resuming::Resumed as Output;
use super::common::{archiving, resuming};
use crate::model::{EpicId, Frame, Sha, Uncommitted};
use crate::refusal::Code;
use crate::rules::detour::{self, Ending};
use crate::session::{self, Session};
use crate::survey::unmerged::{self, Unmerged};
use crate::text::some_of;
use crate::workspace::Context;

/// Resume the epic on top of the detour stack
///
/// The detour must be archived, its work committed, and HEAD must hold that work. If a reconcile is then owed, an
/// agent's writes are blocked until the verdict is recorded.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pm-engine pop-detour
  pm-engine pop-detour add-oauth --allow-dirty")]
pub struct Args {
    /// Refuse unless this is the epic on top
    #[arg(value_name = "EXPECTED")]
    epic: Option<EpicId>,
    /// Resume although files are uncommitted; they count as the detour's changes
    #[arg(long)]
    allow_dirty: bool,
}

pub fn run(context: &Context, args: Args) -> Result<Output> {
    let project = context.project()?;
    session::transact(project, |session| {
        let expected = args.epic.map(|epic| session.find(&epic)).transpose()?;
        let frame = detour::top_frame(&session.state, expected.as_ref())?;
        let id = &frame.spawned_detour;
        if session.state.get(id).is_some_and(|epic| !epic.is_archived() && project.change_of(epic).is_archived())
            && let Some(obstacles) = archiving::archive(session, id)?
        {
            return archiving::refuse(id, "is the detour, and cannot be archived", &obstacles);
        }
        detour::refuse_if_unfinished(&session.state, &frame)?;
        if session.state.get(&frame.paused_epic).is_none() {
            return Code::UnknownEpic.refuse(
                format!("the paused epic '{}' is not in the state", frame.paused_epic),
                "end the pause with `pm-engine drop-detour --reason <why>`",
            );
        }
        let uncommitted = project.uncommitted()?;
        if !args.allow_dirty {
            refuse_if_dirty(session, &frame, &uncommitted)?;
        }
        refuse_if_unmerged(session, &frame)?;
        resuming::end_pause(session, &frame, Ending::Popped, uncommitted)
    })
}

fn refuse_if_dirty(session: &Session, frame: &Frame, uncommitted: &Uncommitted) -> Result<()> {
    let at_push = session.journal.work_tree(&frame.paused_epic, &frame.spawned_detour).map(|note| &note.at_push);
    let is_new =
        |(path, content): &(&String, &Option<Sha>)| at_push.and_then(|files| files.get(*path)) != Some(content);
    match some_of(uncommitted.iter().filter(is_new).map(|(path, _)| path), 10) {
        files if files.is_empty() => Ok(()),
        files => Code::UncommittedWork.refuse(
            format!("the detour's work is not committed: {files}"),
            "commit it, or run `pm-engine pop-detour --allow-dirty`",
        ),
    }
}

fn refuse_if_unmerged(session: &Session, frame: &Frame) -> Result<()> {
    let detour = session.state.epic(&frame.spawned_detour)?;
    let Unmerged { commits: unmerged, branchless } = unmerged::of_detour(session.project, detour, &session.journal)?;
    if !branchless.is_empty() {
        let commits = some_of(branchless.iter().map(Sha::short), 5);
        session.project.warn(format!(
            "commits made for '{}' are on no branch, and are taken as thrown away: {commits}",
            detour.id
        ));
    }
    let Some(tip) = unmerged.first() else { return Ok(()) };
    Code::WorkNotMerged.refuse(
        format!(
            "HEAD does not hold the work of '{}': {}",
            frame.spawned_detour,
            some_of(unmerged.iter().map(Sha::short), 5)
        ),
        format!(
            "bring it in with `git merge {tip}`; if it came in changed, or is not the detour's, run \
             `pm-engine update-epic {} {withdrawals} --withdrawal-reason <why>`",
            detour.id.arg(),
            tip = tip.short(),
            withdrawals = unmerged
                .iter()
                .take(20)
                .map(|sha| format!("--withdraw-commit {}", sha.short()))
                .collect::<Vec<_>>()
                .join(" ")
        ),
    )
}
