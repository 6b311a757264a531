//! Which commits reach which.

use std::collections::HashSet;

use anyhow::Result;
use git2::{BranchType, Sort};

use super::{Git, sha};
use crate::model::Sha;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Branches {
    Local,
    LocalAndRemote,
}

impl Git {
    /// Commits that a tip reaches and no `hidden` commit does, children before parents.
    pub fn range<'a>(&self, tips: impl IntoIterator<Item = &'a Sha>, hidden: &[&Sha]) -> Result<Vec<Sha>> {
        let mut walk = self.repo.revwalk()?;
        walk.set_sorting(Sort::TOPOLOGICAL)?;
        for tip in tips {
            walk.push(self.commit(tip)?.id())?;
        }
        for commit in hidden {
            walk.hide(self.commit(commit)?.id())?;
        }
        Ok(walk.map(|oid| oid.map(sha)).collect::<Result<_, _>>()?)
    }

    /// Those of `commits` that `head` does not reach, children before parents. All must be full names in this clone.
    pub fn unreached(&self, head: &Sha, commits: &[Sha]) -> Result<Vec<Sha>> {
        if commits.is_empty() {
            return Ok(Vec::new());
        }
        let wanted: HashSet<_> = commits.iter().collect();
        Ok(self.range(commits, &[head])?.into_iter().filter(|commit| wanted.contains(commit)).collect())
    }

    /// A commit reaches itself.
    pub fn reaches(&self, head: &Sha, commit: &Sha) -> bool {
        self.merge_base(head, commit).is_some_and(|base| Some(base) == self.find(commit))
    }

    pub fn merge_base(&self, one: &Sha, other: &Sha) -> Option<Sha> {
        self.repo.merge_base(self.commit(one).ok()?.id(), self.commit(other).ok()?.id()).ok().map(sha)
    }

    /// Those of `commits` that neither HEAD nor one of the `branches` reaches.
    pub fn off_every_branch(&self, commits: &[Sha], branches: Branches) -> Result<Vec<Sha>> {
        if commits.is_empty() {
            return Ok(Vec::new());
        }
        let wanted = (branches == Branches::Local).then_some(BranchType::Local);
        let branches = self.repo.branches(wanted)?.filter_map(|branch| branch.ok()?.0.get().target().map(sha));
        let tips: Vec<_> = branches.chain(self.head()).collect();
        let outside: HashSet<_> = self.range(commits, &tips.iter().collect::<Vec<_>>())?.into_iter().collect();
        Ok(commits.iter().filter(|commit| outside.contains(*commit)).cloned().collect())
    }

    /// HEAD and its first parents, each with its commit time in seconds.
    pub fn mainline(&self) -> impl Iterator<Item = (Sha, i64)> {
        let head = self.repo.head().and_then(|head| head.peel_to_commit()).ok();
        std::iter::successors(head, |commit| commit.parent(0).ok())
            .map(|commit| (sha(commit.id()), commit.time().seconds()))
    }
}
