//! What an epic owes, and the verdict that answers it.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::model::{Epic, EpicId, Link, LinkType, State, Verdict};
use crate::refusal::Code;
use crate::text::some_of;

/// An unanswered reconcile.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Owed {
    pub epic: EpicId,
    /// Empty when `reconcileNeeded` is raised and nothing says for which detour.
    pub detours: Vec<EpicId>,
}

impl Owed {
    pub fn describe(&self) -> String {
        let detours = self.detours.iter().map(|detour| format!("'{detour}'"));
        match self.detours.len() {
            0 => format!("'{}' owes a reconcile, but no detour is on record for it", self.epic),
            1 => format!("'{}' owes a reconcile against the detour {}", self.epic, some_of(detours, 1)),
            _ => format!("'{}' owes a reconcile against the detours {}", self.epic, some_of(detours, 20)),
        }
    }

    pub fn command(&self) -> String {
        match self.detours.first() {
            Some(detour) => record_command(&self.epic, detour, "<valid|invalidated>"),
            None => "pm-engine render".into(),
        }
    }

    pub fn remedy(&self) -> String {
        match self.detours.is_empty() {
            true => format!("`{}` clears a flag that nothing could answer", self.command()),
            false => format!(
                "run /pm:resume, or review `pm-engine evidence {}` and run `{}`",
                self.epic.arg(),
                self.command()
            ),
        }
    }
}

pub fn record_command(epic: &EpicId, detour: &EpicId, verdict: &str) -> String {
    format!("pm-engine record-reconcile {} --detour {} --verdict {verdict}", epic.arg(), detour.arg())
}

/// The original raises the flag at the push, when nothing is owed yet.
pub fn frame_explains_flag(state: &State, epic: &Epic) -> bool {
    let link_is_armed = |detour| epic.link(&LinkType::MayInvalidate, detour).is_some_and(Link::is_armed);
    state
        .stack()
        .iter()
        .any(|frame| frame.paused_epic == epic.id && (frame.is_armed() || link_is_armed(&frame.spawned_detour)))
}

fn flag_counts(state: &State, epic: &Epic) -> bool {
    epic.reconcile_needed && !frame_explains_flag(state, epic)
}

/// The links that a verdict may be recorded on.
fn answerable<'a>(state: &'a State, epic: &'a Epic) -> impl Iterator<Item = &'a Link> {
    let flagged = flag_counts(state, epic);
    let is_armed = move |link: &&Link| link.reconcile_on_resume.unwrap_or(flagged);
    epic.detour_links().filter(is_armed).filter(|link| state.frame_for(&epic.id, &link.epic).is_none())
}

pub fn owed(state: &State, epic: &Epic) -> Option<Owed> {
    let mut detours: Vec<_> =
        answerable(state, epic).filter(|link| link.answer().is_none()).map(|link| link.epic.clone()).collect();
    detours.dedup();
    if detours.is_empty() {
        if !flag_counts(state, epic) {
            return None;
        }
        detours.extend(answerable(state, epic).last().map(|link| link.epic.clone()));
    }
    Some(Owed { epic: epic.id.clone(), detours })
}

pub fn owes_against(state: &State, epic: &Epic, detour: &EpicId) -> bool {
    owed(state, epic).is_some_and(|owed| owed.detours.contains(detour))
}

/// Everything owed, the active epic's first.
pub fn all_owed(state: &State) -> Vec<Owed> {
    let mut all: Vec<_> = state.epics().filter_map(|epic| owed(state, epic)).collect();
    all.sort_by_key(|owed| !state.is_active(&owed.epic));
    all
}

/// Writes an obligation that rests on the flag alone onto its links, where a new frame or a verdict cannot hide it.
pub fn pin_to_links(state: &mut State, id: &EpicId) -> Result<()> {
    let Some(owed) = owed(state, state.epic(id)?) else { return Ok(()) };
    for link in state.epic_mut(id)?.links.iter_mut() {
        if link.kind == LinkType::MayInvalidate && owed.detours.contains(&link.epic) {
            link.reconcile_on_resume = Some(true);
            link.supersede_verdict();
        }
    }
    Ok(())
}

/// Raises `reconcileNeeded` wherever the links say that something is owed.
pub fn raise_flags(state: &mut State) -> Result<()> {
    for owed in all_owed(state) {
        if !state.epic(&owed.epic)?.reconcile_needed {
            let epic = state.epic_mut(&owed.epic)?;
            epic.reconcile_needed = true;
            // A raised flag would arm the old links that do not say.
            for link in epic.links.iter_mut().filter(|link| link.kind == LinkType::MayInvalidate) {
                link.reconcile_on_resume.get_or_insert(false);
            }
        }
    }
    Ok(())
}

/// Lowers each flag that no verdict could ever answer, and returns those epics.
pub fn clear_unanswerable_flags(state: &mut State) -> Result<Vec<EpicId>> {
    let stuck =
        all_owed(state).into_iter().filter(|owed| owed.detours.is_empty() && state.frame_pausing(&owed.epic).is_none());
    let stuck: Vec<_> = stuck.map(|owed| owed.epic).collect();
    for id in &stuck {
        state.epic_mut(id)?.reconcile_needed = false;
    }
    Ok(stuck)
}

/// The link that a verdict against `detour` would answer.
pub fn link_to_answer<'a>(state: &'a State, id: &EpicId, detour: &EpicId, overwrites: bool) -> Result<&'a Link> {
    let epic = state.epic(id)?;
    let link = epic.link(&LinkType::MayInvalidate, detour);
    let armed = answerable(state, epic).find(|link| link.epic == *detour);
    let cause = match (armed, link) {
        _ if id == detour => format!("'{id}' cannot be reconciled against itself"),
        _ if state.frame_for(id, detour).is_some() => {
            format!("the detour '{detour}' is still on the stack; pop it first")
        }
        (Some(link), _) => return Ok(link),
        // An unarmed detour can still leave a collision, and only a verdict can overrule one.
        (None, Some(link)) if overwrites && !link.collisions.is_empty() => return Ok(link),
        (None, Some(_)) => format!("the detour '{detour}' asked for no reconcile of '{id}'"),
        (None, None) => format!("'{detour}' was never a detour of '{id}'"),
    };
    match owed(state, epic) {
        Some(owed) => Code::NotOwed.refuse(format!("{cause}; {}", owed.describe()), owed.remedy()),
        None => {
            Code::NotOwed.refuse(format!("{cause}; '{id}' owes nothing now"), "see the next step with `pm-engine next`")
        }
    }
}

pub fn record(state: &mut State, id: &EpicId, detour: &EpicId, mut verdict: Verdict) -> Result<()> {
    let link = link_to_answer(state, id, detour, !verdict.overwrite.is_empty())?;
    let was_armed = link.reconcile_on_resume.unwrap_or(true);
    let previous = link.verdicts().next().map(|previous| &previous.reconciled_at);
    verdict.reconciled_at = verdict.reconciled_at.after(previous).after(link.armed_at.as_ref());
    pin_to_links(state, id)?;
    let epic = state.epic_mut(id)?;
    // Hand-edited state may hold the link twice, and an unanswered twin would owe for ever.
    for link in epic.links.iter_mut().filter(|link| link.kind == LinkType::MayInvalidate && link.epic == *detour) {
        link.reconcile_on_resume = Some(was_armed);
        link.supersede_verdict();
        link.reconciled = Some(Box::new(verdict.clone()));
    }
    epic.reconcile_needed = false;
    raise_flags(state)
}
