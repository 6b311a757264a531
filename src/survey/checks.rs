//! The findings behind `check`: for named epics, or for the whole repository.

use anyhow::Result;

use super::{Survey, registry};
use crate::model::{Epic, EpicId, State, Status, Time};
use crate::rules::readiness::{self, Finding};
use crate::rules::{reconcile, structure};
use crate::workspace::{Project, split_archive_name};

pub fn of_epics(project: &Project, state: &mut State, typed: &[EpicId], now: &Time) -> Result<Vec<Finding>> {
    let ids =
        typed.iter().map(|id| registry::find(project, state, id, now)).collect::<Result<indexmap::IndexSet<_>>>()?;
    let survey = Survey::new(project, state);
    let mut findings = structure::faults(state);
    findings.retain(|fault| ids.contains(&fault.epic));
    for id in &ids {
        findings.extend(survey.findings(state.epic(id)?)?);
    }
    Ok(findings)
}

pub fn of_repository(project: &Project, state: &mut State, now: &Time) -> Result<Vec<Finding>> {
    for name in project.archived_changes() {
        let id = EpicId::from(split_archive_name(&name).1);
        if state.get(&id).is_none()
            && state.get(&name.as_str().into()).is_none()
            && registry::is_gated_archive(state, &name)
        {
            registry::find(project, state, &id, now)?;
        }
    }
    let (state, survey) = (&*state, Survey::new(project, state));
    let is_started = |epic: &Epic| {
        let has_record =
            !epic.attributed_commits.is_empty() || !epic.gate_review.is_empty() || epic.detour_links().next().is_some();
        matches!(epic.status, Status::Active | Status::Paused) || has_record || reconcile::owed(state, epic).is_some()
    };
    let mut findings = structure::faults(state);
    for epic in
        state.epics().filter(|epic| epic.is_archived() || is_started(epic) || project.change_of(epic).is_archived())
    {
        findings.extend(readiness::for_repository(epic, survey.committed_findings(epic)?));
    }
    Ok(findings)
}
