//! A detour's work that HEAD does not hold, which keeps its pause from ending.

use anyhow::Result;

use super::attribution;
use crate::git::{Branches, Git};
use crate::model::{Epic, Journal, MadeCommit, Sha, paths};
use crate::workspace::Project;

#[derive(Default)]
pub struct Unmerged {
    /// Children first.
    pub commits: Vec<Sha>,
    /// The same, but on no branch: thrown away, or left on a detached HEAD.
    pub branchless: Vec<Sha>,
}

pub fn of_detour(project: &Project, detour: &Epic, journal: &Journal) -> Result<Unmerged> {
    let Some((git, head)) = project.history()? else { return Ok(Unmerged::default()) };
    let is_its = |made: &&MadeCommit| {
        made.epic.as_ref() == Some(&detour.id) && !detour.has_withdrawn(&made.sha) && !git.is_merge(&made.sha)
    };
    let waiting: Vec<_> = journal.made.iter().filter(is_its).filter_map(|made| git.find(&made.sha)).collect();
    let rewrites =
        journal.made.iter().filter(|made| made.replaces.iter().any(|old| detour.attributed_commits.contains(old)));
    let elsewhere = in_other_work_trees(git, detour);
    let stored = detour.attributed_commits.iter().chain(rewrites.map(|made| &made.sha)).chain(&elsewhere);
    let mut commits: Vec<_> = stored.filter_map(|sha| git.find(sha)).chain(waiting.iter().cloned()).collect();
    commits.retain(|sha| !journal.made.iter().chain(&journal.landed).any(|made| made.replaces.contains(sha)));

    let mut strays = git.unreached(&head, &commits)?;
    let source: Vec<_> = strays.iter().filter(|sha| git.touches_source(sha).unwrap_or(true)).cloned().collect();
    let carriers = git.carriers(&head, &source)?;
    strays.retain(|sha| if source.contains(sha) { !carriers.contains_key(sha) } else { is_unapplied(git, &head, sha) });
    let off_branches = git.off_every_branch(&strays, Branches::LocalAndRemote)?;
    let (branchless, commits) = strays.into_iter().partition(|sha| off_branches.contains(sha) && waiting.contains(sha));
    Ok(Unmerged { commits, branchless })
}

/// For a commit of specs or docs alone: HEAD has every one of its files as it was before.
fn is_unapplied(git: &Git, head: &Sha, commit: &Sha) -> bool {
    let (Ok(mut changes), Ok(at_head)) = (git.changes(git.first_parent(commit).as_ref(), commit), git.objects_at(head))
    else {
        return false;
    };
    changes.retain(|change| !paths::is_generated(&change.path));
    !changes.is_empty() && changes.iter().all(|change| at_head(&change.path) == change.old)
}

/// Each work tree has its own reflog and state. One that cannot be read has nothing to tell.
fn in_other_work_trees(git: &Git, detour: &Epic) -> Vec<Sha> {
    let commits_in = |root| {
        let project = Project::at(root);
        let state = project.store.load().ok()?;
        let attributed = attribution::attribute(&project, &state, &mut project.store.journal()).ok()?;
        Some(attributed.get(&detour.id).or(state.get(&detour.id))?.attributed_commits.clone())
    };
    let is_only_there = |sha: &Sha| !detour.has_withdrawn(sha) && !detour.attributed_commits.contains(sha);
    let found: Vec<_> = git
        .other_work_trees()
        .into_iter()
        .filter_map(commits_in)
        .flatten()
        .filter(is_only_there)
        .filter_map(|sha| git.find(&sha))
        .collect();
    // An older copy of the state may name commits that were rewritten since.
    let outdated = git.off_every_branch(&found, Branches::Local).unwrap_or_default();
    found.into_iter().filter(|sha| !outdated.contains(sha)).collect()
}
