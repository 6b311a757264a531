//! The one next step.

use std::collections::HashSet;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::mending::Mending;
use super::readiness::Finding;
use super::reconcile;
use crate::model::{Epic, EpicId, LinkType, State, Status};
use crate::plan::Progress;

/// The facts that cost time, asked for only when the answer turns on them.
pub trait Lookup {
    fn mending(&self, epic: &Epic) -> Mending;
    fn progress(&self, epic: &Epic) -> Progress;
    fn change_is_archived(&self, epic: &Epic) -> bool;
    fn unregistered_change(&self) -> Option<String>;
    fn archive_obstacle(&self, epic: &Epic) -> Result<Option<Finding>>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Reconcile,
    Amend,
    Resume,
    Plan,
    Build,
    Review,
    Archive,
    Start,
    Triage,
    Idle,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Step {
    pub action: Action,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub epic: Option<EpicId>,
    pub summary: String,
    /// How to take the step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub how: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
}

impl Step {
    fn new(action: Action, epic: &EpicId, summary: String, how: String) -> Self {
        Self { action, epic: Some(epic.clone()), summary, how: Some(how), file: None, line: None }
    }

    fn run(action: Action, epic: &EpicId, summary: String, verb: &str, flags: &str) -> Self {
        Self::new(action, epic, summary, format!("run `pm-engine {verb} {}{flags}`", epic.arg()))
    }
}

pub fn step(state: &State, lookup: &impl Lookup) -> Result<Step> {
    // What a paused epic owes waits for its detour: emergencies come first.
    let is_paused = |id: &EpicId| state.frame_pausing(id).is_some();
    if let Some(owed) = reconcile::all_owed(state).into_iter().find(|owed| !is_paused(&owed.epic)) {
        return Ok(Step::new(Action::Reconcile, &owed.epic, owed.describe(), owed.remedy()));
    }
    let active = state.active().filter(|epic| !epic.is_closed());
    let open = active.into_iter().chain(state.epics().filter(|epic| !epic.is_closed() && !is_paused(&epic.id)));
    if let Some(step) = open.into_iter().find_map(|epic| amend(&lookup.mending(epic))) {
        return Ok(step);
    }
    if let Some(frame) = state.stack().last() {
        let (paused, detour) = (&frame.paused_epic, &frame.spawned_detour);
        let finished = |epic: &Epic| -> Result<bool> {
            Ok(epic.is_archived() || (lookup.change_is_archived(epic) && lookup.archive_obstacle(epic)?.is_none()))
        };
        match state.get(detour) {
            None => {
                return Ok(Step::run(
                    Action::Resume,
                    paused,
                    format!("the detour '{detour}' is gone; end the pause"),
                    "drop-detour",
                    " --reason <why>",
                ));
            }
            Some(epic) if finished(epic)? => {
                let how = "run /pm:resume or `pm-engine pop-detour`".into();
                return Ok(Step::new(
                    Action::Resume,
                    paused,
                    format!("the detour '{detour}' is finished; resume '{paused}'"),
                    how,
                ));
            }
            Some(_) if active.is_none() => {
                return Ok(Step::run(
                    Action::Start,
                    detour,
                    format!("go on with the detour '{detour}'"),
                    "set-active",
                    "",
                ));
            }
            Some(_) => {}
        }
    }
    match active {
        Some(epic) => work_on(epic, lookup),
        None => pick(state, lookup),
    }
}

fn amend(mending: &Mending) -> Option<Step> {
    if let Some(pending) = mending.amendments.first() {
        return Some(Step::new(
            Action::Amend,
            &pending.epic,
            pending.describe(),
            "amend the plan before writing code".into(),
        ));
    }
    let standing = mending.collisions.first()?;
    let step = Step::new(Action::Amend, &standing.epic, standing.describe(), standing.remedy());
    Some(Step { file: Some(standing.file.clone()), line: Some(standing.line), ..step })
}

/// The step within one epic, whatever else is owed.
pub fn work_on(epic: &Epic, lookup: &impl Lookup) -> Result<Step> {
    let (id, progress) = (&epic.id, lookup.progress(epic));
    let archive = format!("`pm-engine update-epic {} --status archived`", id.arg());
    if let Some(story) = progress.next {
        let how = story.file.is_none().then(|| {
            format!("when it is done, run `pm-engine update-epic {} --story {} --done`", id.arg(), story.line)
        });
        let line = story.file.is_some().then_some(story.line);
        return Ok(Step {
            action: Action::Build,
            epic: Some(id.clone()),
            summary: story.title,
            how,
            file: story.file,
            line,
        });
    }
    if let Some(missing) = progress.missing.first() {
        return Ok(Step::new(
            Action::Plan,
            id,
            format!("the plan of '{id}' is incomplete: {missing}"),
            "write, restore or mend that file".into(),
        ));
    }
    Ok(match lookup.archive_obstacle(epic)? {
        _ if progress.total == 0 => Step::new(
            Action::Build,
            id,
            format!("work on '{id}', which lists no stories"),
            format!("when it is done and committed, run {archive}"),
        ),
        Some(finding) => Step::new(
            Action::Review,
            id,
            format!("every story of '{id}' is done, but {}", finding.message),
            finding.remedy,
        ),
        None => Step::new(
            Action::Archive,
            id,
            format!("every story of '{id}' is done; archive it"),
            format!("run {archive}"),
        ),
    })
}

/// Queued epics whose dependencies are done, best first.
pub fn ready_queue(state: &State) -> Vec<&Epic> {
    let open_links = state.epics().filter(|epic| !epic.is_closed()).flat_map(|epic| &epic.links);
    let blocked: HashSet<_> = open_links.filter(|link| link.kind == LinkType::Blocks).map(|link| &link.epic).collect();
    let waits = |epic: &Epic| {
        epic.links.iter().any(|link| {
            link.kind == LinkType::DependsOn && state.get(&link.epic).is_some_and(|other| !other.is_closed())
        })
    };
    let mut ready: Vec<_> = state
        .epics()
        .filter(|epic| epic.status == Status::Queued && !blocked.contains(&epic.id) && !waits(epic))
        .collect();
    ready.sort_by_key(|epic| &epic.priority);
    ready
}

fn pick(state: &State, lookup: &impl Lookup) -> Result<Step> {
    if let Some(epic) = ready_queue(state).first() {
        let title = if epic.own_title().is_empty() { String::new() } else { format!(": {}", epic.title) };
        return Ok(Step::run(Action::Start, &epic.id, format!("start '{}'{title}", epic.id), "set-active", ""));
    }
    if let Some(epic) = state.epics().find(|epic| epic.status == Status::Untriaged) {
        if lookup.change_is_archived(epic) {
            return work_on(epic, lookup);
        }
        let summary = format!("nothing queued is ready; triage '{}'", epic.id);
        return Ok(Step::run(Action::Triage, &epic.id, summary, "update-epic", " --status queued"));
    }
    if let Some(id) = lookup.unregistered_change().as_deref().map(EpicId::from) {
        let summary = format!("the change '{id}' is not registered yet");
        return Ok(Step::new(Action::Triage, &id, summary, "run `pm-engine sync`".into()));
    }
    let (summary, how) = match state.epics().any(|epic| !epic.is_closed()) {
        true => ("no queued epic is ready", "see what waits with `pm-engine list`"),
        false => ("nothing is open", "add work with `pm-engine add-epic <id> --status active`"),
    };
    Ok(Step {
        action: Action::Idle,
        epic: None,
        summary: summary.into(),
        how: Some(how.into()),
        file: None,
        line: None,
    })
}
