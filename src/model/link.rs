//! Links between epics, stack frames, and the reconcile record that a `may-invalidate` link carries.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::*;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Link {
    #[serde(rename = "type")]
    pub kind: LinkType,
    pub epic: EpicId,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// True when the link is armed: the epic owes a verdict against this detour.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reconcile_on_resume: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub armed_at: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paused_at_sha: Option<Sha>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resumed_at_sha: Option<Sha>,
    /// Every pause for this detour, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pauses: Vec<Pause>,
    /// Digest of the plan at the pop.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan_at_resume: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub collisions: Vec<Collision>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reconciled: Option<Box<Verdict>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub superseded: Option<Box<Verdict>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dropped: Option<Dropped>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Link {
    /// The verdict, unless it is older than the arming or says neither `valid` nor `invalidated`.
    pub fn answer(&self) -> Option<&Verdict> {
        self.reconciled
            .as_deref()
            .filter(|verdict| !self.outdates(verdict) && !matches!(verdict.verdict, Ruling::Other(_)))
    }

    fn outdates(&self, verdict: &Verdict) -> bool {
        self.armed_at.as_ref().is_some_and(|armed| verdict.reconciled_at.is_before(armed))
    }

    pub fn verdicts_since_arming(&self) -> impl Iterator<Item = &Verdict> {
        self.verdicts().filter(|verdict| !self.outdates(verdict))
    }

    pub fn is_armed(&self) -> bool {
        self.reconcile_on_resume == Some(true)
    }

    pub fn supersede_verdict(&mut self) {
        if let Some(verdict) = self.reconciled.take() {
            self.superseded = Some(Box::new(verdict.on_top_of(self.superseded.take().map(|older| *older))));
        }
    }

    /// Every verdict on this link, newest first.
    pub fn verdicts(&self) -> impl Iterator<Item = &Verdict> {
        [&self.reconciled, &self.superseded].into_iter().flatten().flat_map(|verdict| verdict.layers())
    }

    pub fn pause(&self, paused_at: &Time) -> Option<&Pause> {
        self.pauses.iter().find(|pause| pause.paused_at == *paused_at)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Pause {
    pub paused_at: Time,
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended_at: Option<Time>,
    /// Why the detour was dropped, if it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dropped: Option<String>,
}

/// The answer to a reconcile.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Verdict {
    pub verdict: Ruling,
    pub amendments: Vec<String>,
    pub reconciled_at: Time,
    /// `reconciler` when the hook took the verdict straight from the agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notes: Option<String>,
    /// The amendments are pending while the plan still has this digest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan_digest: Option<String>,
    /// Collisions that the plan is meant to overwrite.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub overwrite: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed_while_owed: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub superseded: Option<Box<Verdict>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<Verdict>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// A requirement that the plan changes and that changed beneath it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Collision {
    /// `capability/Requirement name`.
    pub subject: String,
    /// Digest of the plan's block when the collision was found.
    pub planned_digest: String,
    /// Lines that the detour took out of the requirement.
    pub removed_lines: Vec<String>,
    /// Lines that it put in.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub added_lines: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Dropped {
    pub reason: String,
    pub dropped_at: Time,
}

/// One pause on the detour stack.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Frame {
    pub paused_epic: EpicId,
    pub paused_at: Time,
    pub reason: String,
    pub spawned_detour: EpicId,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reconcile_on_resume: Option<bool>,
    /// A verdict against this same detour was owed before the push.
    #[serde(skip_serializing_if = "is_false")]
    pub already_owed: bool,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Frame {
    /// A hand-written frame that does not say is armed, as a push is by default.
    pub fn is_armed(&self) -> bool {
        self.reconcile_on_resume != Some(false)
    }
}
