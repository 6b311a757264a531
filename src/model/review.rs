//! Gate reviews and what they proved.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gate {
    /// The review of the plan, before code.
    Plan = 1,
    /// The review of the commits, before the archive.
    Code = 2,
}

impl std::fmt::Display for Gate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Gate {}", *self as u8)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GateReviews {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gate1: Option<Box<Review>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gate2: Option<Box<Review>>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl GateReviews {
    pub fn is_empty(&self) -> bool {
        self.gate1.is_none() && self.gate2.is_none() && self.unknown.is_empty()
    }

    pub fn get(&self, gate: Gate) -> Option<&Review> {
        match gate {
            Gate::Plan => self.gate1.as_deref(),
            Gate::Code => self.gate2.as_deref(),
        }
    }

    pub fn passed(&self, gate: Gate) -> Option<&Review> {
        self.get(gate).filter(|review| review.verdict == Grade::Pass)
    }

    pub fn slot(&mut self, gate: Gate) -> &mut Option<Box<Review>> {
        match gate {
            Gate::Plan => &mut self.gate1,
            Gate::Code => &mut self.gate2,
        }
    }

    pub fn proof_mut(&mut self) -> Option<&mut Proof> {
        self.gate2.as_mut()?.proof.as_mut()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Review {
    pub verdict: Grade,
    pub reviewed_at: Time,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reviewer: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub artifacts: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub artifact_digests: Vec<ArtifactDigest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_sha: Option<Sha>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub head_sha: Option<Sha>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub superseded: Option<Box<Review>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<Review>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ArtifactDigest {
    pub path: String,
    pub sha256: String,
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// What git showed about a Gate 2 pass, kept so that a clone without the commits can check the record.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Proof {
    /// Attributed commits that the review's head reaches, or holds in rewritten form.
    pub covered: Vec<Sha>,
    /// Attributed commits that the recording clone could not judge.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unseen: Vec<Sha>,
    /// Covered commits that were thrown away after the review.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub discarded: Vec<Sha>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub before_base: Vec<Sha>,
    /// The object id of each reviewed path at the head; empty for a deleted one.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, Sha>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct WithdrawnCommit {
    pub sha: Sha,
    pub reason: String,
    pub withdrawn_at: Time,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct WithdrawnReview {
    pub gate: u8,
    pub entry: Review,
    pub reason: String,
    pub withdrawn_at: Time,
}
