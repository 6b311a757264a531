//! The detour stack: push, pop and drop.

use anyhow::Result;

use super::{pointer, reconcile};
use crate::model::*;
use crate::refusal::Code;

pub struct Push {
    pub paused: EpicId,
    pub detour: EpicId,
    pub reason: String,
    pub reconcile: bool,
    pub head: Option<Sha>,
}

/// The epic that a push would pause.
pub fn epic_to_pause(state: &State, named: Option<&EpicId>) -> Result<EpicId> {
    let active = state.active().filter(|epic| !epic.is_archived()).map(|epic| &epic.id);
    let Some(paused) = named.or(active) else {
        let remedy =
            "say what you were doing with `pm-engine add-epic <id> --status active`, or `pm-engine set-active <id>`";
        return Code::NothingToPause.refuse("no epic is active, so there is nothing to pause", remedy);
    };
    pointer::refuse_if_archived(state, paused)?;
    pointer::refuse_if_paused(state, paused)?;
    match active.filter(|active| *active != paused) {
        Some(active) => Code::NotActive.refuse(
            format!("'{paused}' is not the active epic; '{active}' is"),
            format!("leave the id out to pause '{active}', or first run `pm-engine set-active {}`", paused.arg()),
        ),
        None => Ok(paused.clone()),
    }
}

pub fn push(state: &mut State, push: Push, now: &Time) -> Result<Frame> {
    let Push { paused, detour, reason, reconcile, head } = push;
    if paused == detour {
        return Code::InvalidValue.refuse(format!("'{paused}' cannot be its own detour"), "give --detour a new id");
    }
    reconcile::pin_to_links(state, &paused)?;
    let already_owed = reconcile::owes_against(state, state.epic(&paused)?, &detour);
    pointer::activate(state, &detour, now)?;
    let epic = state.epic_mut(&detour)?;
    epic.role = Role::Detour;
    epic.link_entry(LinkType::ResolvesBlockerFor, &paused).reason.get_or_insert_with(|| reason.clone());

    let epic = state.epic_mut(&paused)?;
    epic.status = Status::Paused;
    let link = epic.link_entry(LinkType::MayInvalidate, &detour);
    let paused_at = now.after(link.pauses.last().map(|pause| &pause.paused_at));
    link.reason.get_or_insert_with(|| reason.clone());
    link.reconcile_on_resume.get_or_insert(false);
    link.dropped = None;
    link.pauses.push(Pause { paused_at: paused_at.clone(), reason: reason.clone(), ..Pause::default() });
    if !already_owed {
        (link.paused_at_sha, link.resumed_at_sha) = (head, None);
    }
    if reconcile {
        arm(link, &paused_at);
    }
    let (paused_epic, spawned_detour, reconcile_on_resume) = (paused, detour, Some(reconcile));
    let frame =
        Frame { paused_epic, paused_at, reason, spawned_detour, reconcile_on_resume, already_owed, ..Frame::default() };
    state.header.detour_stack.push(frame.clone());
    Ok(frame)
}

fn arm(link: &mut Link, at: &Time) {
    link.supersede_verdict();
    link.reconcile_on_resume = Some(true);
    link.armed_at = Some(at.after(link.superseded.as_ref().map(|verdict| &verdict.reconciled_at)));
}

/// The frame that a pop would take.
pub fn top_frame(state: &State, expected: Option<&EpicId>) -> Result<Frame> {
    let Some(frame) = state.stack().last() else {
        return match reconcile::all_owed(state).first() {
            Some(owed) => {
                Code::EmptyStack.refuse(format!("the detour stack is empty, but {}", owed.describe()), owed.remedy())
            }
            None => Code::EmptyStack.refuse("the detour stack is empty", "see the next step with `pm-engine next`"),
        };
    };
    match expected.filter(|expected| **expected != frame.paused_epic) {
        Some(expected) => Code::InvalidValue.refuse(
            format!("the top of the stack is '{}', not '{expected}'", frame.paused_epic),
            format!("resume that first with `pm-engine pop-detour {}`", frame.paused_epic.arg()),
        ),
        None => Ok(frame.clone()),
    }
}

/// The frame that a drop would take: the named epic's, or the top one.
pub fn frame_to_drop(state: &State, paused: Option<&EpicId>) -> Result<Frame> {
    match (paused, paused.and_then(|id| state.frame_pausing(id))) {
        (_, Some(frame)) => Ok(frame.clone()),
        (Some(id), None) => {
            let remedy = match state.frame_spawning(id) {
                Some(frame) => format!(
                    "name the epic that waits for it: `pm-engine drop-detour {} --reason <why>`",
                    frame.paused_epic.arg()
                ),
                None => "see the stack with `pm-engine status`".into(),
            };
            Code::InvalidValue.refuse(format!("'{id}' is not paused on the stack"), remedy)
        }
        (None, None) => top_frame(state, None),
    }
}

pub fn refuse_if_unfinished(state: &State, frame: &Frame) -> Result<()> {
    let detour = &frame.spawned_detour;
    let give_up = format!("`pm-engine drop-detour {} --reason <why>`", frame.paused_epic.arg());
    match state.get(detour) {
        Some(epic) if epic.is_archived() => Ok(()),
        Some(_) => Code::DetourUnfinished.refuse(
            format!("the detour '{detour}' is not archived"),
            format!(
                "when it is done, run `pm-engine update-epic {} --status archived`; to give it up, {give_up}",
                detour.arg()
            ),
        ),
        None => Code::DetourUnfinished
            .refuse(format!("the detour '{detour}' is not in the state"), format!("end the pause with {give_up}")),
    }
}

/// How a pause ends.
pub enum Ending {
    Popped,
    Dropped { reason: String, nothing_changed: bool },
}

/// Takes the frame off the stack and leaves its obligation on the link.
pub fn end(state: &mut State, frame: &Frame, ending: Ending, head: Option<Sha>, now: &Time) -> Result<()> {
    let (paused, detour) = (&frame.paused_epic, &frame.spawned_detour);
    let was_top = state.stack().last() == Some(frame);
    if state.get(paused).is_none() && matches!(ending, Ending::Dropped { .. }) {
        state.header.detour_stack.retain(|other| other != frame);
        return Ok(());
    }
    reconcile::pin_to_links(state, paused)?;
    let flag_was_early = reconcile::frame_explains_flag(state, state.epic(paused)?);
    state.header.detour_stack.retain(|other| other != frame);
    state.epic_mut(paused)?.reconcile_needed &= !flag_was_early;
    // Without its frame, the link answers for a flag that the frame did not explain.
    reconcile::pin_to_links(state, paused)?;
    let epic = state.epic_mut(paused)?;
    let resumable = !epic.is_archived();
    close_link(epic.link_entry(LinkType::MayInvalidate, detour), frame, &ending, head, now);

    if resumable && state.frame_pausing(paused).is_none() {
        pointer::set_status(state, paused, if was_top { Status::Active } else { Status::Queued }, now)?;
    }
    let still_needed = state.frame_pausing(detour).is_some();
    if matches!(ending, Ending::Dropped { .. })
        && !still_needed
        && state.get(detour).is_some_and(|epic| !epic.is_archived())
    {
        pointer::set_status(state, detour, Status::Queued, now)?;
    }
    reconcile::raise_flags(state)
}

fn close_link(link: &mut Link, frame: &Frame, ending: &Ending, head: Option<Sha>, now: &Time) {
    let pushed_by_hand = link.pause(&frame.paused_at).is_none();
    if pushed_by_hand {
        link.pauses.push(Pause {
            paused_at: frame.paused_at.clone(),
            reason: frame.reason.clone(),
            ..Pause::default()
        });
        link.reconcile_on_resume.get_or_insert(false);
        if link.answer().is_some() || !link.is_armed() {
            link.paused_at_sha = None;
        }
    }
    // A verdict given while the frame stood judged an unfinished detour.
    if frame.is_armed() && (pushed_by_hand || link.reconciled.is_some() || !link.is_armed()) {
        arm(link, if frame.paused_at.instant().is_some() { &frame.paused_at } else { now });
    }
    link.resumed_at_sha = head;
    let pause = link.pauses.iter_mut().rfind(|pause| pause.paused_at == frame.paused_at).expect("added above");
    pause.ended_at = Some(now.clone());
    if let Ending::Dropped { reason, nothing_changed } = ending {
        pause.dropped = Some(reason.clone());
        link.dropped = Some(Dropped { reason: reason.clone(), dropped_at: now.clone() });
        if *nothing_changed && frame.is_armed() && !frame.already_owed {
            disarm(link);
        }
    }
}

/// Undoes `arm`, so that amendments which were pending before the push are pending again.
fn disarm(link: &mut Link) {
    let mut verdicts = link.superseded.take().map(|verdict| verdict.unstack()).unwrap_or_default();
    link.reconciled = (!verdicts.is_empty()).then(|| Box::new(verdicts.remove(0)));
    link.superseded = Verdict::stack(verdicts).map(Box::new);
    link.reconcile_on_resume = Some(link.reconciled.is_some());
    link.armed_at = None;
}
