//! Keeping the epics in step with OpenSpec's changes and the plan files.

use anyhow::Result;

use crate::model::{Epic, EpicId, Gate, Lane, State, Status, Time};
use crate::rules::pointer;
use crate::workspace::{Project, split_archive_name};

/// What follows from the changes on disk, without anyone asking. Returns the archived epics that it opened again.
pub fn settle(project: &Project, state: &mut State, now: &Time) -> Result<Vec<EpicId>> {
    project.require_readable_changes()?;
    let archived = state.epics().filter(|epic| epic.is_archived() && epic.gated);
    let reused: Vec<_> =
        archived.filter_map(|epic| Some((epic.id.clone(), archives_before_reuse(project, epic)?))).collect();
    for (id, earlier_archives) in &reused {
        pointer::set_status(state, id, Status::Untriaged, now)?;
        let epic = state.epic_mut(id)?;
        epic.earlier_archives = earlier_archives.to_vec();
        epic.earlier_commits.append(&mut epic.attributed_commits);
        for gate in [Gate::Plan, Gate::Code] {
            epic.withdraw_review(gate, "a new change took this id", now);
        }
    }
    let proposed =
        |epic: &&Epic| epic.lane_defaulted && !epic.is_archived() && project.change_of(epic).folder().is_some();
    for id in state.epics().filter(proposed).map(|epic| epic.id.clone()).collect::<Vec<_>>() {
        state.epic_mut(&id)?.choose_lane(Lane::OpenSpec);
    }
    Ok(reused.into_iter().map(|(id, _)| id).collect())
}

/// If a new change has taken an archived epic's id, the archives that came before that change.
fn archives_before_reuse<'a>(project: &'a Project, epic: &Epic) -> Option<&'a [String]> {
    let archives = project.archives_of(&epic.id);
    let own = archives.iter().filter(|name| !epic.earlier_archives.contains(name)).count();
    // A lane stays defaulted only while the epic has no change.
    let reviewed = usize::from(!epic.lane_defaulted);
    if own >= reviewed && project.has_written_change(&epic.id) {
        return Some(archives);
    }
    (own > reviewed).then(|| &archives[..archives.len() - 1])
}

/// What OpenSpec archived before today is history. A day's margin allows for time zones.
pub fn begin_gating(project: &Project, state: &mut State, now: &Time) {
    if state.header.gated_since.is_some() {
        return;
    }
    let since = now.instant().map(|now| (now - chrono::TimeDelta::days(1)).date_naive().to_string());
    let could_be_newer = |name: &String| split_archive_name(name).0.is_none_or(|date| Some(date) >= since.as_deref());
    state.header.settled_archives.extend(project.archived_changes().into_iter().filter(could_be_newer));
    state.header.gated_since = since;
}

/// Whether a change was archived since the project came under the gate.
pub fn is_gated_archive(state: &State, name: &str) -> bool {
    let is_recent = |since: &String| split_archive_name(name).0.is_none_or(|date| date >= since.as_str());
    state.header.gated_since.as_ref().is_some_and(is_recent)
        && !state.header.settled_archives.iter().any(|settled| settled == name)
}

/// A new epic, which knows the archives of its id that are not its own.
pub fn new_epic(project: &Project, state: &State, id: &EpicId, now: &Time) -> Epic {
    let mut epic = Epic::new(id.clone(), now);
    let is_live = project.has_live_change(id);
    epic.earlier_archives =
        project.archives_of(id).iter().filter(|name| is_live || !is_gated_archive(state, name)).cloned().collect();
    if project.change_of(&epic).folder().is_some() {
        epic.choose_lane(Lane::OpenSpec);
    }
    epic
}

/// The stored spelling of a typed id. A change of that id that is not registered yet is registered.
pub fn find(project: &Project, state: &mut State, typed: &EpicId, now: &Time) -> Result<EpicId> {
    if let Some(id) = state.spelling_of(typed) {
        return Ok(id);
    }
    let on_disk = project.live_changes().iter().find(|name| name.eq_ignore_ascii_case(typed.as_str()));
    let epic = new_epic(project, state, &on_disk.map_or(typed.clone(), |name| name.as_str().into()), now);
    let id = epic.id.clone();
    if epic.lane == Lane::OpenSpec {
        state.add(Epic { status: Status::Untriaged, ..epic });
    }
    Ok(state.epic(&id)?.id.clone())
}

/// Registers every change and plan that is not yet an epic, and was not removed. Returns their ids.
pub fn register_all(project: &Project, state: &mut State, now: &Time) -> Vec<EpicId> {
    let known = state.epics().map(|epic| &epic.id).chain(&state.header.removed_epics);
    let mut taken: std::collections::HashSet<_> = known.map(|id| id.as_str().to_lowercase()).collect();
    let planned: std::collections::HashSet<_> =
        state.epics().filter_map(|epic| crate::model::paths::join("", epic.plan_path.as_ref()?)).collect();
    let changes = project.live_changes().iter().map(|name| (EpicId::from(name.as_str()), None));
    let documents = project.plan_documents().into_iter().filter(|path| !planned.contains(path));
    let mut registered = Vec::new();
    for (id, document) in changes.chain(documents.map(|path| (id_for_plan(&path), Some(path)))) {
        if !taken.insert(id.as_str().to_lowercase()) {
            continue;
        }
        let mut epic = Epic { status: Status::Untriaged, ..new_epic(project, state, &id, now) };
        if let Some(path) = document {
            let text = project.read_text(&path).ok().flatten().unwrap_or_default();
            epic.title = crate::plan::first_heading(&text).map_or(epic.title, |title| crate::text::clip(title, 200));
            epic.plan_path = Some(path);
            epic.choose_lane(Lane::Superpowers);
        }
        state.add(epic);
        registered.push(id);
    }
    registered
}

/// The id that `sync` gives a plan file. A name in another script keeps its letters, so that two stay apart.
pub fn id_for_plan(path: &str) -> EpicId {
    let name = crate::model::paths::file_name(path);
    let stem = EpicId::from(name.rsplit_once('.').map_or(name, |(stem, _)| stem));
    if stem.as_str().is_ascii() { stem.well_formed() } else { stem }
}

pub fn named_or_active(project: &Project, state: &mut State, typed: Option<EpicId>, now: &Time) -> Result<EpicId> {
    match typed.or(state.header.active.clone()) {
        Some(id) => find(project, state, &id, now),
        None => crate::refusal::Code::Usage
            .refuse("no epic was named, and none is active", "name one from `pm-engine list`"),
    }
}
