//! What one work tree remembers between calls. It is git-ignored, and the state is whole without it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::*;

/// The content id of each uncommitted file; `None` for a deleted one.
pub type Uncommitted = BTreeMap<String, Option<Sha>>;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Journal {
    pub cursor: Option<Cursor>,
    /// Commits that HEAD does not hold yet.
    pub made: Vec<MadeCommit>,
    /// The latest that it came to hold, each with the epic that it was stored under.
    pub landed: Vec<MadeCommit>,
    /// Commits that a reset or a rebase left behind.
    pub left_behind: Vec<Sha>,
    pub open_pauses: Vec<OpenPause>,
    pub work_trees: Vec<WorkTreeNote>,
    pub assignments: Vec<Assignment>,
}

/// How far HEAD's reflog had come at the last write, and which epic that write left active.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    pub entries: usize,
    pub sha: Sha,
    pub seconds: i64,
    pub active: Option<EpicId>,
}

/// A commit that was made in this work tree.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MadeCommit {
    pub sha: Sha,
    pub epic: Option<EpicId>,
    /// Every earlier form of it.
    pub replaces: Vec<Sha>,
}

/// Enough to put back a frame or an obligation that git took out of the state.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OpenPause {
    pub epic: Epic,
    pub detour: Epic,
    pub frame: Option<Frame>,
    pub since: Time,
}

/// The files that were uncommitted when a pause began and when it ended.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WorkTreeNote {
    pub epic: EpicId,
    pub detour: EpicId,
    /// At the first push that no verdict has judged.
    pub at_base: Uncommitted,
    pub at_push: Uncommitted,
    pub at_pop: Option<Uncommitted>,
}

/// The pause that a reconciler agent was briefed on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Assignment {
    pub agent: String,
    pub epic: EpicId,
    pub detour: EpicId,
    pub armed_at: Option<Time>,
    pub sent_back: bool,
}

impl Journal {
    /// The commits that this one was amended or rebased from.
    pub fn earlier_forms<'a>(&'a self, commit: &'a Sha) -> impl Iterator<Item = &'a Sha> + Clone {
        self.made.iter().chain(&self.landed).filter(move |made| made.sha == *commit).flat_map(|made| &made.replaces)
    }

    /// The epic that the last write left active.
    pub fn last_active(&self) -> Option<EpicId> {
        self.cursor.as_ref()?.active.clone()
    }

    pub fn work_tree(&self, epic: &EpicId, detour: &EpicId) -> Option<&WorkTreeNote> {
        self.work_trees.iter().find(|note| note.epic == *epic && note.detour == *detour)
    }

    pub fn work_tree_entry(&mut self, epic: &EpicId, detour: &EpicId) -> &mut WorkTreeNote {
        let note = self.work_tree(epic, detour).cloned();
        self.work_trees.retain(|note| note.epic != *epic || note.detour != *detour);
        self.work_trees.push_mut(note.unwrap_or(WorkTreeNote {
            epic: epic.clone(),
            detour: detour.clone(),
            ..Default::default()
        }))
    }
}
