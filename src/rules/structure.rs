//! Keeping epics' references to one another sound.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::mending::Mending;
use super::readiness::{Finding, FindingCode};
use super::{pointer, reconcile};
use crate::model::{Epic, EpicId, LinkType, State};
use crate::refusal::Code;
use crate::text::some_of;

pub fn refuse_if_malformed(id: &EpicId) -> Result<()> {
    if id.as_str().len() > 255 {
        return Code::TooLarge.refuse("an id holds at most 255 bytes", "choose a shorter one");
    }
    if id.well_formed() != *id {
        let message = format!(
            "'{id}' is not an id: use lower-case letters, digits, '.', '_' and '-', and begin with a letter or digit"
        );
        return Code::InvalidValue.refuse(message, format!("try '{}'", id.well_formed()));
    }
    Ok(())
}

pub fn set_parent(state: &mut State, id: &EpicId, parent: &EpicId) -> Result<()> {
    let parent = state.epic(parent)?.id.clone();
    if family(state, id).contains(&parent) {
        return Code::InvalidValue
            .refuse(format!("'{id}' would be its own ancestor"), "choose a parent outside its descendants");
    }
    state.epic_mut(id)?.parent = Some(parent);
    Ok(())
}

/// The epic and all its descendants.
pub fn family(state: &State, id: &EpicId) -> HashSet<EpicId> {
    let mut children = HashMap::<_, Vec<_>>::new();
    for epic in state.epics() {
        children.entry(epic.parent.as_ref()).or_default().push(&epic.id);
    }
    let (mut family, mut unvisited) = (HashSet::new(), vec![id]);
    while let Some(id) = unvisited.pop() {
        family.insert(id.clone());
        unvisited.extend(children.remove(&Some(id)).into_iter().flatten());
    }
    family
}

/// A link that is already there keeps its record.
pub fn add_link(state: &mut State, id: &EpicId, kind: LinkType, to: &EpicId, reason: Option<String>) -> Result<()> {
    if state.epic(to)?.id == *id {
        return Code::InvalidValue.refuse(format!("'{id}' cannot link to itself"), "name another epic in --link");
    }
    let is_new = state.epic(id)?.link(&kind, to).is_none();
    let link = state.epic_mut(id)?.link_entry(kind, to);
    link.reason = reason.or(link.reason.take());
    if is_new && link.kind == LinkType::MayInvalidate {
        link.reconcile_on_resume = Some(false);
    }
    Ok(())
}

/// Refuses if dropping the epic's links to the `doomed` would drop something unanswered with them.
fn refuse_if_unsettled(state: &State, epic: &Epic, mending: &Mending, doomed: impl Fn(&EpicId) -> bool) -> Result<()> {
    if let Some(owed) =
        reconcile::owed(state, epic).filter(|owed| doomed(&owed.epic) || owed.detours.iter().any(&doomed))
    {
        return Code::ReconcileOwed.refuse(owed.describe(), owed.remedy());
    }
    if state.frame_pausing(&epic.id).is_some_and(|frame| doomed(&frame.paused_epic) || doomed(&frame.spawned_detour)) {
        pointer::refuse_if_paused(state, &epic.id)?;
    }
    if let Some(pending) = mending.amendments.iter().find(|pending| doomed(&pending.detour)) {
        return Code::StillReferenced.refuse(pending.describe(), pending.remedy());
    }
    match mending.collisions.iter().find(|standing| doomed(&standing.detour)) {
        Some(standing) => Code::StillReferenced.refuse(standing.describe(), standing.remedy()),
        None => Ok(()),
    }
}

pub fn clear_links(state: &mut State, id: &EpicId, mending: &Mending) -> Result<()> {
    refuse_if_unsettled(state, state.epic(id)?, mending, |_| true)?;
    state.epic_mut(id)?.links.clear();
    Ok(())
}

/// Removes the epic, with its descendants if `cascade`, and every link to them. Returns what went.
pub fn remove(state: &mut State, id: &EpicId, cascade: bool, mending: impl Fn(&Epic) -> Mending) -> Result<Vec<Epic>> {
    let doomed = family(state, &state.epic(id)?.id);
    let removed: Vec<_> = state.epics().filter(|epic| doomed.contains(&epic.id)).cloned().collect();
    if doomed.len() > 1 && !cascade {
        let children = some_of(removed.iter().map(|epic| &epic.id).filter(|other| *other != id), 5);
        let remedy = format!("remove them too with `pm-engine remove-epic {} --cascade`", id.arg());
        return Code::StillReferenced.refuse(format!("'{id}' has descendants: {children}"), remedy);
    }
    let links_to_doomed =
        |epic: &Epic| !doomed.contains(&epic.id) && epic.links.iter().any(|link| doomed.contains(&link.epic));
    for epic in state.epics() {
        let mending = if links_to_doomed(epic) { mending(epic) } else { Mending::default() };
        refuse_if_unsettled(state, epic, &mending, |id| doomed.contains(id))?;
    }
    if let Some(standing) =
        removed.iter().filter(|epic| !epic.is_archived()).find_map(|epic| mending(epic).collisions.pop())
    {
        return Code::StillReferenced
            .refuse(standing.describe(), format!("delete its change first, or {}", standing.remedy()));
    }
    let linking: Vec<_> = state.epics().filter(|epic| links_to_doomed(epic)).map(|epic| epic.id.clone()).collect();
    for id in linking {
        state.epic_mut(&id)?.links.retain(|link| !doomed.contains(&link.epic));
    }
    state.header.active.take_if(|active| doomed.contains(active));
    state.remove_where(|epic| doomed.contains(&epic.id));
    Ok(removed)
}

/// Duplicate ids, and references to epics that do not exist.
pub fn faults(state: &State) -> Vec<Finding> {
    let mut faults = Vec::new();
    for epic in state.duplicates() {
        faults.push(FindingCode::DuplicateId.on(
            &epic.id,
            format!("two epics have the id '{}'", epic.id),
            "join them with `pm-engine repair`",
        ));
    }
    let mut refer = |holder: &EpicId, role: &str, target: &EpicId| {
        // A link that was stored as a plain string names nothing.
        if !target.as_str().is_empty() && state.get(target).is_none() {
            let remedy = format!("bring it back with `pm-engine add-epic {}`", target.arg());
            faults.push(FindingCode::DanglingReference.on(
                holder,
                format!("{role} '{target}', which is not an epic"),
                remedy,
            ));
        }
    };
    if let Some(active) = &state.header.active {
        refer(active, "the active pointer names", active);
    }
    for frame in state.stack() {
        refer(&frame.paused_epic, "a frame pauses", &frame.paused_epic);
        refer(&frame.paused_epic, "a frame waits for", &frame.spawned_detour);
    }
    for epic in state.epics() {
        epic.parent.iter().for_each(|parent| refer(&epic.id, "its parent is", parent));
        epic.links.iter().for_each(|link| refer(&epic.id, "it links to", &link.epic));
    }
    faults
}
