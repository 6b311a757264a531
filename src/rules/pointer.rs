//! The active pointer: at most one epic is active.

use anyhow::Result;

use crate::model::{EpicId, State, Status, Time};
use crate::refusal::Code;

pub fn activate(state: &mut State, id: &EpicId, now: &Time) -> Result<()> {
    refuse_if_archived(state, id)?;
    refuse_if_paused(state, id)?;
    if state.is_active(id) && state.epics().all(|epic| (epic.status == Status::Active) == (epic.id == *id)) {
        return Ok(());
    }
    clear(state)?;
    let epic = state.epic_mut(id)?;
    epic.status = Status::Active;
    epic.started_at.get_or_insert_with(|| now.clone());
    epic.activated_at = Some(now.clone());
    state.header.active = Some(id.clone());
    Ok(())
}

pub fn clear(state: &mut State) -> Result<()> {
    state.header.active = None;
    let active: Vec<_> =
        state.epics().filter(|epic| epic.status == Status::Active).map(|epic| epic.id.clone()).collect();
    for id in active {
        let status = if state.frame_pausing(&id).is_some() { Status::Paused } else { Status::Queued };
        state.epic_mut(&id)?.status = status;
    }
    Ok(())
}

/// Any change of status. The caller holds a change to `archived` to the gate.
pub fn set_status(state: &mut State, id: &EpicId, status: Status, now: &Time) -> Result<()> {
    if status != Status::Paused {
        refuse_if_paused(state, id)?;
    }
    let epic = state.epic_mut(id)?;
    if status == Status::Archived && !epic.is_archived() {
        epic.completed_at = Some(now.clone());
    } else if status != Status::Archived && epic.is_archived() {
        (epic.completed_at, epic.disposition) = (None, None);
    }
    epic.status = status.clone();
    if status == Status::Active {
        return activate(state, id, now);
    }
    state.header.active.take_if(|active| active == id);
    Ok(())
}

pub fn refuse_if_archived(state: &State, id: &EpicId) -> Result<()> {
    if state.epic(id)?.is_archived() {
        let remedy = format!("reopen it with `pm-engine update-epic {} --status queued`", id.arg());
        return Code::Archived.refuse(format!("'{id}' is archived"), remedy);
    }
    Ok(())
}

pub fn refuse_if_paused(state: &State, id: &EpicId) -> Result<()> {
    match state.frame_pausing(id) {
        Some(frame) => Code::PausedOnStack
            .refuse(format!("'{id}' is paused for the detour '{}'", frame.spawned_detour), way_off_stack(id)),
        None => Ok(()),
    }
}

pub fn way_off_stack(paused: &EpicId) -> String {
    format!(
        "finish the detour and run `pm-engine pop-detour`, or give it up with `pm-engine drop-detour {} --reason <why>`",
        paused.arg()
    )
}
