//! Where things stand: the facts behind `status`, `list`, the briefing and `PROJECT.md`.

use std::collections::BTreeMap;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Survey, artifacts, coverage};
use crate::model::*;
use crate::plan::Progress;
use crate::rules::lost;
use crate::rules::mending::Mending;
use crate::rules::next::{self, Step};
use crate::rules::reconcile::{self, Owed};

const QUEUE_SHOWN: usize = 5;
const VERDICTS_SHOWN: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum GateState {
    Missing,
    Pass,
    Fail,
    Stale,
    Unverifiable,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Summary {
    pub id: EpicId,
    pub title: String,
    pub status: Status,
    pub priority: Priority,
    pub lane: Lane,
    pub role: Role,
    pub progress: Progress,
    /// How an archived epic ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    /// Gate 1 and Gate 2, where they were worked out and apply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gates: Option<[GateState; 2]>,
    #[serde(skip)]
    pub since: Option<Time>,
}

impl Summary {
    pub fn of(epic: &Epic, progress: Progress) -> Self {
        let Epic { id, title, status, priority, lane, role, .. } = epic;
        Self {
            id: id.clone(),
            title: title.clone(),
            status: status.clone(),
            priority: priority.clone(),
            lane: lane.clone(),
            role: role.clone(),
            progress,
            outcome: epic.is_archived().then(|| epic.outcome()),
            gates: None,
            since: epic.activated_at.clone().or(epic.started_at.clone()),
        }
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RecentVerdict {
    pub epic: EpicId,
    pub detour: EpicId,
    pub verdict: Ruling,
    pub reconciled_at: Time,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    pub active: Option<EpicId>,
    /// The top frame is last.
    pub detour_stack: Vec<Frame>,
    /// The active epic and those on the stack.
    pub epics: Vec<Summary>,
    pub owed: Vec<Owed>,
    pub pending: Mending,
    /// Pauses that git took out of the state.
    pub lost: Vec<String>,
    /// The best queued epics that are ready to start.
    pub queue: Vec<Summary>,
    pub counts: BTreeMap<String, usize>,
    pub recent_verdicts: Vec<RecentVerdict>,
    pub next: Step,
    #[serde(skip)]
    pub now: Time,
}

impl Overview {
    pub fn summary(&self, id: &EpicId) -> Option<&Summary> {
        self.epics.iter().find(|epic| epic.id == *id)
    }
}

impl Survey<'_> {
    pub fn overview(&self, now: &Time) -> Result<Overview> {
        let state = self.state;
        let mut in_play: Vec<_> = state
            .stack()
            .iter()
            .flat_map(|frame| [&frame.paused_epic, &frame.spawned_detour])
            .chain(&state.header.active)
            .collect();
        in_play.dedup();
        let mut counts = BTreeMap::<&str, usize>::new();
        let (mut pending, mut verdicts) = (Mending::default(), Vec::new());
        for epic in state.epics() {
            *counts.entry(epic.status.as_str()).or_default() += 1;
            verdicts.extend(epic.detour_links().filter_map(|link| Some((epic, link, link.answer()?))));
            if !epic.is_closed() {
                let Mending { amendments, collisions } = self.mending(epic);
                pending.amendments.extend(amendments);
                pending.collisions.extend(collisions);
            }
        }
        verdicts.sort_by_key(|(_, _, verdict)| std::cmp::Reverse(&verdict.reconciled_at));
        let recent = |(epic, link, verdict): &(&Epic, &Link, &Verdict)| RecentVerdict {
            epic: epic.id.clone(),
            detour: link.epic.clone(),
            verdict: verdict.verdict.clone(),
            reconciled_at: verdict.reconciled_at.clone(),
        };
        Ok(Overview {
            active: state.header.active.clone(),
            detour_stack: state.stack().to_vec(),
            epics: in_play
                .into_iter()
                .filter_map(|id| state.get(id))
                .map(|epic| self.summary(epic))
                .collect::<Result<_>>()?,
            owed: reconcile::all_owed(state),
            pending,
            lost: self.lost_pauses().iter().map(lost::describe).collect(),
            queue: next::ready_queue(state)
                .into_iter()
                .take(QUEUE_SHOWN)
                .map(|epic| Summary::of(epic, self.project.progress(epic)))
                .collect(),
            counts: counts.into_iter().map(|(status, count)| (status.to_owned(), count)).collect(),
            recent_verdicts: verdicts.iter().take(VERDICTS_SHOWN).map(recent).collect(),
            next: self.next()?,
            now: now.clone(),
        })
    }

    /// With the state of its gates.
    pub fn summary(&self, epic: &Epic) -> Result<Summary> {
        let gates = if epic.lane == Lane::OpenSpec || !epic.gate_review.is_empty() {
            Some([self.gate_state(epic, Gate::Plan)?, self.gate_state(epic, Gate::Code)?])
        } else {
            None
        };
        Ok(Summary { gates, ..Summary::of(epic, self.project.progress(epic)) })
    }

    fn gate_state(&self, epic: &Epic, gate: Gate) -> Result<GateState> {
        let Some(review) = epic.gate_review.get(gate) else { return Ok(GateState::Missing) };
        Ok(match (&review.verdict, gate) {
            (Grade::Fail, _) => GateState::Fail,
            (Grade::Other(_), _) => GateState::Missing,
            (Grade::Pass, Gate::Plan)
                if epic.is_archived() || artifacts::changed_since(self.project, epic, review).is_empty() =>
            {
                GateState::Pass
            }
            (Grade::Pass, Gate::Plan) => GateState::Stale,
            (Grade::Pass, Gate::Code) => match coverage::coverage(self.project, self.current(epic)?)? {
                coverage if !coverage.stale.is_empty() => GateState::Stale,
                coverage if !coverage.unseen.is_empty() => GateState::Unverifiable,
                _ => GateState::Pass,
            },
        })
    }
}
