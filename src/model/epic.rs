use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::*;

/// A unit of planned work.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Epic {
    pub id: EpicId,
    pub title: String,
    pub priority: Priority,
    pub status: Status,
    pub role: Role,
    pub lane: Lane,
    /// Nobody chose the lane, so it becomes `openspec` once a change of this id exists.
    #[serde(skip_serializing_if = "is_false")]
    pub lane_defaulted: bool,
    pub links: Vec<Link>,
    pub reconcile_needed: bool,
    pub attributed_commits: Vec<Sha>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub created_at: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub touched_at: Option<Time>,
    /// pm-engine wrote this record while it was open, so it can only be archived through the gate.
    #[serde(skip_serializing_if = "is_false")]
    pub gated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<EpicId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan_path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spec_path: Option<String>,
    /// Archived changes of the same id that belong to earlier work.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier_archives: Vec<String>,
    /// The commits that were attributed to that work.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier_commits: Vec<Sha>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stories: Vec<Story>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<Time>,
    /// When pm-engine last made this the active epic.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub activated_at: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub completed_at: Option<Time>,
    #[serde(skip_serializing_if = "GateReviews::is_empty")]
    pub gate_review: GateReviews,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub withdrawn_commits: Vec<WithdrawnCommit>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub withdrawn_gate_reviews: Vec<WithdrawnReview>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disposition: Option<Box<Disposition>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deferral_assertion: Option<Box<DeferralAssertion>>,
}

impl Epic {
    pub fn new(id: EpicId, now: &Time) -> Self {
        Self {
            title: id.as_str().to_owned(),
            id,
            status: Status::Queued,
            lane: Lane::ClaudeCode,
            lane_defaulted: true,
            created_at: Some(now.clone()),
            gated: true,
            ..Self::default()
        }
    }

    /// Empty when the title only repeats the id.
    pub fn own_title(&self) -> &str {
        if self.title == self.id.as_str() { "" } else { &self.title }
    }

    pub fn is_archived(&self) -> bool {
        self.status == Status::Archived
    }

    /// Archived, or marked with the status `done` that the original's files hold.
    pub fn is_closed(&self) -> bool {
        self.is_archived() || self.status.as_str().eq_ignore_ascii_case("done")
    }

    pub fn outcome(&self) -> Outcome {
        self.disposition.as_ref().map(|disposition| disposition.outcome.clone()).unwrap_or_default()
    }

    pub fn choose_lane(&mut self, lane: Lane) {
        self.lane = lane;
        self.lane_defaulted = false;
    }

    pub fn link(&self, kind: &LinkType, to: &EpicId) -> Option<&Link> {
        self.links.iter().find(|link| link.kind == *kind && link.epic == *to)
    }

    /// The link of that type and target, added if need be.
    pub fn link_entry(&mut self, kind: LinkType, to: &EpicId) -> &mut Link {
        let found = self.links.iter().position(|link| link.kind == kind && link.epic == *to);
        let at = found.unwrap_or_else(|| {
            self.links.push(Link { kind, epic: to.clone(), ..Link::default() });
            self.links.len() - 1
        });
        &mut self.links[at]
    }

    pub fn detour_links(&self) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(|link| link.kind == LinkType::MayInvalidate)
    }

    /// Returns whether there was a review to withdraw.
    pub fn withdraw_review(&mut self, gate: Gate, reason: &str, now: &Time) -> bool {
        let Some(entry) = self.gate_review.slot(gate).take() else { return false };
        let (gate, reason, withdrawn_at) = (gate as u8, reason.to_owned(), now.clone());
        self.withdrawn_gate_reviews.push(WithdrawnReview { gate, entry: *entry, reason, withdrawn_at });
        true
    }

    pub fn has_withdrawn(&self, sha: &Sha) -> bool {
        self.withdrawn_commits.iter().any(|withdrawn| withdrawn.sha == *sha)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Story {
    pub title: String,
    pub done: bool,
    /// Present on a story that will not be done.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disposition: Option<StoryDisposition>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct StoryDisposition {
    pub state: String,
    pub reason: String,
    pub recorded_at: Time,
}

/// How an archived epic ended.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Disposition {
    pub outcome: Outcome,
    pub recorded_at: Time,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub carried_to: Option<EpicId>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct DeferralAssertion {
    pub asserted_at: Time,
    pub deferrals: Vec<Deferral>,
    pub declined: Vec<DeclinedDeferral>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Deferral {
    pub epic: EpicId,
    pub section: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DeclinedDeferral {
    pub what: String,
    pub reason: String,
}
