//! What a merge by fields leaves inconsistent: references, obligations, frames and the pointer.

use std::collections::HashSet;

use anyhow::Result;
use indexmap::IndexMap;
use serde_json::Value;

use super::values::items;
use crate::model::{Epic, EpicId, Frame, Gate, LinkType, State, Status};
use crate::rules::reconcile;

/// Brings back an epic that one side removed while the other came to refer to it.
pub fn keep_referenced(merged: &mut Value, sides: [&Value; 2], reports: &mut Vec<String>) {
    loop {
        let epics = items(merged.get("epics"));
        let present: HashSet<_> = epics.iter().map(|epic| &epic["id"]).collect();
        let links = epics
            .iter()
            .flat_map(|epic| items(epic.get("links")).iter().map(|link| &link["epic"]).chain([&epic["parent"]]));
        let frames =
            items(merged.get("detourStack")).iter().flat_map(|frame| [&frame["pausedEpic"], &frame["spawnedDetour"]]);
        let lacking: HashSet<_> = links.chain(frames).filter(|id| !present.contains(id)).collect();
        let Some(epic) =
            sides.iter().flat_map(|side| items(side.get("epics"))).find(|epic| lacking.contains(&epic["id"]))
        else {
            return;
        };
        reports.push(format!("{} was removed on one side and referred to on the other, so it stays", epic["id"]));
        merged["epics"].as_array_mut().into_iter().for_each(|epics| epics.push(epic.clone()));
    }
}

/// What one side owes stays owed, unless the other answered it knowing how that pause ended.
pub fn keep_obligations(state: &mut State, [ours, theirs]: [&State; 2], reports: &mut Vec<String>) -> Result<()> {
    for (side, other) in [(ours, theirs), (theirs, ours)] {
        for (id, detour) in
            reconcile::all_owed(side).iter().flat_map(|owed| owed.detours.iter().map(|detour| (&owed.epic, detour)))
        {
            let [own, others] = [side, other].map(|state| state.get(id)?.link(&LinkType::MayInvalidate, detour));
            let merged = state.get(id).and_then(|epic| epic.link(&LinkType::MayInvalidate, detour));
            let (Some(own), Some(merged)) = (own, merged) else { continue };
            let Some(pause) = own.pauses.last() else { continue };
            let knew = others
                .and_then(|link| link.pause(&pause.paused_at))
                .is_some_and(|known| known.ended_at == pause.ended_at);
            if knew || (merged.is_armed() && merged.answer().is_none()) {
                continue;
            }
            let link = state.epic_mut(id)?.link_entry(LinkType::MayInvalidate, detour);
            link.supersede_verdict();
            (link.reconcile_on_resume, link.dropped) = (Some(true), own.dropped.clone());
            link.armed_at = link.armed_at.take().max(own.armed_at.clone());
            reports.push(format!(
                "'{id}' still owes a reconcile against '{detour}': the other side never saw that detour's end"
            ));
        }
    }
    Ok(())
}

/// A pop beats a frame, a withdrawal beats what it withdrew, and the flags follow the links.
pub fn settle_epics(state: &mut State, sides: [&State; 2]) -> Result<()> {
    let has_ended = |frame: &Frame| {
        let link =
            state.get(&frame.paused_epic).and_then(|epic| epic.link(&LinkType::MayInvalidate, &frame.spawned_detour));
        link.and_then(|link| link.pause(&frame.paused_at)).is_some_and(|pause| pause.ended_at.is_some())
    };
    state.header.detour_stack = state.stack().iter().filter(|frame| !has_ended(frame)).cloned().collect();
    let differs = |epic: &&Epic| sides[0].get(&epic.id) != sides[1].get(&epic.id);
    for id in state.epics().filter(differs).map(|epic| epic.id.clone()).collect::<Vec<_>>() {
        let flag_rests_on_links = |epic: &Epic| {
            !epic.reconcile_needed || epic.detour_links().any(|link| link.is_armed() && link.answer().is_none())
        };
        let links_decide = sides.iter().filter_map(|side| side.get(&id)).all(flag_rests_on_links);
        let epic = state.epic_mut(&id)?;
        epic.reconcile_needed &= !links_decide;
        epic.attributed_commits =
            epic.attributed_commits.iter().filter(|sha| !epic.has_withdrawn(sha)).cloned().collect();
        for gate in [Gate::Plan, Gate::Code] {
            let withdrawn = epic.withdrawn_gate_reviews.iter().filter(|withdrawn| withdrawn.gate == gate as u8);
            let times: Vec<_> = withdrawn.map(|withdrawn| withdrawn.entry.reviewed_at.clone()).collect();
            epic.gate_review.slot(gate).take_if(|review| times.contains(&review.reviewed_at));
        }
    }
    reconcile::raise_flags(state)
}

/// At most one epic stays active: one that owes a reconcile, so that no merge opens the gate; else this work tree's
/// own; else the later-touched.
pub fn settle_pointer(
    state: &mut State,
    sides: [&State; 2],
    own_work: Option<&EpicId>,
    reports: &mut Vec<String>,
) -> Result<()> {
    let may_be_active = |epic: &&&Epic| !epic.is_archived() && state.frame_pausing(&epic.id).is_none();
    let owes = |epic: &Epic| reconcile::owed(state, epic).is_some();
    let mut claimants: Vec<_> =
        state.epics().filter(|epic| epic.status == Status::Active || state.is_active(&epic.id)).collect();
    // The pointer went to a detour that the other side has finished since.
    let is_outdated = state.active().is_some() && !claimants.iter().any(|epic| may_be_active(&epic));
    let on_a_side = sides.iter().filter_map(|side| state.get(side.header.active.as_ref()?));
    claimants.extend(on_a_side.filter(|epic| owes(epic) || (is_outdated && epic.status == Status::Paused)));
    let winner = claimants
        .iter()
        .filter(may_be_active)
        .max_by_key(|epic| (owes(epic), Some(&epic.id) == own_work, &epic.touched_at));
    let winner = winner.map(|epic| epic.id.clone());
    let on_stack = sides.iter().flat_map(|side| side.stack()).filter_map(|frame| state.get(&frame.paused_epic));
    let mut statuses: IndexMap<EpicId, Status> = IndexMap::new();
    for epic in on_stack.chain(claimants).filter(|epic| !epic.is_archived()) {
        let status = match &epic.status {
            _ if Some(&epic.id) == winner.as_ref() => Status::Active,
            _ if state.frame_pausing(&epic.id).is_some() => Status::Paused,
            Status::Active | Status::Paused => Status::Queued,
            other => other.clone(),
        };
        if let (Status::Active, Status::Queued, Some(winner)) = (&epic.status, &status, &winner) {
            let back = format!("pm-engine set-active {}", epic.id.arg());
            reports.extend(
                (!statuses.contains_key(&epic.id))
                    .then(|| format!("'{winner}' is active and '{}' is queued; to swap them, run `{back}`", epic.id)),
            );
        }
        statuses.insert(epic.id.clone(), status);
    }
    for (id, status) in statuses {
        state.epic_mut(&id)?.status = status;
    }
    state.header.active = winner;
    Ok(())
}
