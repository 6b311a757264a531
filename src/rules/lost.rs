//! Pauses that git took out of the state: a stash, a hard reset or a branch switch.

use anyhow::Result;

use super::{pointer, reconcile};
use crate::model::{Epic, EpicId, Frame, Link, LinkType, OpenPause, State, Status, Time};

/// Every frame and every obligation, with what it takes to restore it.
pub fn open_pauses(state: &State) -> Vec<OpenPause> {
    let open = |epic: &EpicId, detour: &EpicId, frame: Option<&Frame>| {
        let epic = state.get(epic)?;
        let last_pause = epic.link(&LinkType::MayInvalidate, detour).and_then(|link| link.pauses.last());
        let since = frame.map(|frame| &frame.paused_at).or(last_pause.map(|pause| &pause.paused_at)).cloned();
        Some(OpenPause {
            epic: epic.clone(),
            detour: state.get(detour)?.clone(),
            frame: frame.cloned(),
            since: since.unwrap_or_default(),
        })
    };
    let owed = reconcile::all_owed(state);
    let obligations = owed.iter().flat_map(|owed| owed.detours.iter().map(|detour| open(&owed.epic, detour, None)));
    let frames = state.stack().iter().map(|frame| open(&frame.paused_epic, &frame.spawned_detour, Some(frame)));
    obligations.chain(frames).flatten().collect()
}

/// Whether the state neither holds the pause nor knows how it ended.
pub fn is_lost(state: &State, pause: &OpenPause) -> bool {
    let Some(epic) = state.get(&pause.epic.id) else { return true };
    let detour = &pause.detour.id;
    let ended = |link: &Link| {
        let answered = link.answer().is_some_and(|verdict| !verdict.reconciled_at.is_before(&pause.since));
        answered || link.pause(&pause.since).is_some_and(|known| known.ended_at.is_some())
    };
    state.frame_for(&epic.id, detour).is_none()
        && !reconcile::owes_against(state, epic, detour)
        && !epic.link(&LinkType::MayInvalidate, detour).is_some_and(ended)
}

pub fn describe(pause: &OpenPause) -> String {
    let (epic, detour) = (&pause.epic.id, &pause.detour.id);
    match pause.frame {
        Some(_) => format!("the pause of '{epic}' for the detour '{detour}' has vanished from the state"),
        None => format!("the reconcile that '{epic}' owes against the detour '{detour}' has vanished from the state"),
    }
}

pub const REMEDY: &str = "a git stash, reset or branch switch does this: go back, restore it with `pm-engine repair`, or let it go with `pm-engine repair --forget`";

pub fn restore(state: &mut State, pause: &OpenPause, now: &Time) -> Result<()> {
    let (paused, detour) = (&pause.epic.id, &pause.detour.id);
    for epic in [&pause.epic, &pause.detour] {
        if state.get(&epic.id).is_none() {
            state.add(epic.clone());
        }
    }
    let copy_link = |from: &Epic, to: &mut Epic, kind: LinkType, target: &EpicId| {
        if let Some(link) = from.link(&kind, target) {
            *to.link_entry(kind, target) = link.clone();
        }
    };
    let epic = state.epic_mut(paused)?;
    copy_link(&pause.epic, epic, LinkType::MayInvalidate, detour);
    epic.reconcile_needed |= pause.epic.reconcile_needed;
    let epic = state.epic_mut(detour)?;
    copy_link(&pause.detour, epic, LinkType::ResolvesBlockerFor, paused);
    epic.role = pause.detour.role.clone();
    if let Some(frame) = pause.frame.as_ref().filter(|_| state.frame_pausing(paused).is_none()) {
        state.epic_mut(paused)?.status = Status::Paused;
        state.header.active.take_if(|active| active == paused);
        state.header.detour_stack.push(frame.clone());
    }
    for epic in [&pause.epic, &pause.detour].into_iter().filter(|epic| epic.status == Status::Active) {
        if state.frame_pausing(&epic.id).is_none() && !state.epic(&epic.id)?.is_archived() {
            pointer::activate(state, &epic.id, now)?;
        }
    }
    Ok(())
}
