//! HEAD's reflog, which is the only record of which commits were made here rather than fetched.

use anyhow::Result;
use git2::RepositoryState;

use super::{Git, sha};
use crate::model::Sha;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum MoveKind {
    Commit,
    Amend,
    Reset,
    RebaseStart,
    RebasePick,
    RebaseSquash,
    RebaseAbort,
    RebaseFinish {
        branch: Option<String>,
    },
    /// A checkout, merge, pull or clone.
    Other,
}

/// One movement of HEAD.
#[derive(Debug, Clone)]
pub struct Move {
    pub kind: MoveKind,
    pub from: Option<Sha>,
    pub to: Sha,
    pub seconds: i64,
}

/// Messages read `action (step): subject`, where the action may be a whole `git pull` command line.
fn kind_of(message: &str) -> MoveKind {
    let (action, subject) = message.split_once(": ").unwrap_or((message, ""));
    let step = action.strip_suffix(')').and_then(|action| action.rsplit_once(" (")).map_or("", |(_, step)| step);
    match (action.split([' ', ':']).next().unwrap_or_default(), step) {
        (_, "amend") => MoveKind::Amend,
        (_, "start") => MoveKind::RebaseStart,
        (_, "abort") => MoveKind::RebaseAbort,
        (_, "finish") => MoveKind::RebaseFinish { branch: subject.strip_prefix("returning to ").map(str::to_owned) },
        (_, "squash" | "fixup") => MoveKind::RebaseSquash,
        (_, "pick" | "reword" | "edit" | "continue") => MoveKind::RebasePick,
        ("commit" | "cherry-pick" | "revert" | "am", _) => MoveKind::Commit,
        ("reset", _) => MoveKind::Reset,
        _ => MoveKind::Other,
    }
}

impl Git {
    /// The length of HEAD's reflog, and its entries from the newest back.
    pub fn moves(&self) -> Result<(usize, impl Iterator<Item = Move>)> {
        // Asking for a reflog that does not exist would create it.
        let log = self.has_reflog("HEAD").then(|| self.repo.reflog("HEAD")).transpose()?;
        let length = log.as_ref().map_or(0, git2::Reflog::len);
        let read = move |at| {
            let entry = log.as_ref()?.get(at)?;
            Some(Move {
                kind: kind_of(&String::from_utf8_lossy(entry.message_bytes().unwrap_or_default())),
                from: Some(entry.id_old()).filter(|oid| !oid.is_zero()).map(sha),
                to: sha(entry.id_new()),
                seconds: entry.committer().when().seconds(),
            })
        };
        Ok((length, (0..length).filter_map(read)))
    }

    pub fn has_reflog(&self, name: &str) -> bool {
        self.repo.reference_has_log(name).unwrap_or(false)
    }

    /// Where a branch stood before it last moved to `tip`.
    pub fn tip_before(&self, branch: &str, tip: &Sha) -> Option<Sha> {
        let log = self.has_reflog(branch).then(|| self.repo.reflog(branch))?.ok()?;
        log.iter().find(|entry| sha(entry.id_new()) == *tip).and_then(|entry| self.find(&sha(entry.id_old())))
    }

    pub fn is_rebasing(&self) -> bool {
        use RepositoryState::{Rebase, RebaseInteractive, RebaseMerge};
        matches!(self.repo.state(), Rebase | RebaseInteractive | RebaseMerge)
    }
}
