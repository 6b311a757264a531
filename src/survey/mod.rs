//! Gathers what the rules need to know about an epic from its plan and from git.

pub mod artifacts;
pub mod attribution;
pub mod checks;
pub mod coverage;
pub mod overview;
pub mod registry;
mod replay;
pub mod unmerged;

use std::cell::OnceCell;

use anyhow::Result;

use crate::git::Git;
use crate::model::{Epic, Gate, Lane, OpenPause, Sha, State, Time, paths};
use crate::plan::Progress;
use crate::rules::lost;
use crate::rules::mending::Mending;
use crate::rules::next::{self, Step};
use crate::rules::readiness::{self, Facts, Finding, WorkFacts};
use crate::workspace::Project;
use attribution::Attributed;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    WorkTree,
    Committed,
}

/// git is opened only when an answer turns on it.
pub struct Survey<'a> {
    pub project: &'a Project,
    pub state: &'a State,
    attributed: OnceCell<Attributed>,
    uncommitted_source: OnceCell<Vec<String>>,
}

impl<'a> Survey<'a> {
    pub fn new(project: &'a Project, state: &'a State) -> Self {
        Self { project, state, attributed: OnceCell::new(), uncommitted_source: OnceCell::new() }
    }

    /// For a state whose attribution is already up to date.
    pub fn settled(project: &'a Project, state: &'a State) -> Self {
        Self { attributed: Attributed::new().into(), ..Self::new(project, state) }
    }

    /// The epic with the commits made since the last write.
    pub fn current<'e>(&'e self, epic: &'e Epic) -> Result<&'e Epic> {
        if epic.is_archived() {
            return Ok(epic);
        }
        if self.attributed.get().is_none() {
            let attributed = attribution::attribute(self.project, self.state, &mut self.project.store.journal())?;
            self.attributed.get_or_init(|| attributed);
        }
        Ok(self.attributed.get().and_then(|attributed| attributed.get(&epic.id)).unwrap_or(epic))
    }

    /// Everything that stands against archiving the epic, with the work tree in view.
    pub fn findings(&self, epic: &Epic) -> Result<Vec<Finding>> {
        self.findings_in(Scope::WorkTree, epic)
    }

    /// The same for a check of the whole repository, which judges only what is committed.
    pub fn committed_findings(&self, epic: &Epic) -> Result<Vec<Finding>> {
        self.findings_in(Scope::Committed, epic)
    }

    fn findings_in(&self, scope: Scope, epic: &Epic) -> Result<Vec<Finding>> {
        let project = self.project;
        let epic = if epic.lane == Lane::OpenSpec { self.current(epic)? } else { epic };
        let change = project.change_of(epic);
        let is_held = readiness::needs_gate2(epic, &change);
        let coverage = if is_held { coverage::coverage(project, epic)? } else { Default::default() };
        let work = (!epic.is_archived()).then(|| self.work_facts(scope, epic, is_held)).transpose()?;
        Ok(readiness::findings(self.state, epic, &Facts { change, coverage, mending: self.mending(epic), work }))
    }

    fn work_facts(&self, scope: Scope, epic: &Epic, is_held: bool) -> Result<WorkFacts> {
        let project = self.project;
        let mut work = WorkFacts { progress: project.progress(epic), ..WorkFacts::default() };
        if let Some(review) = epic.gate_review.passed(Gate::Plan) {
            work.changed_since_gate1 = artifacts::changed_since(project, epic, review);
        }
        let Some((git, head)) = is_held.then(|| project.history()).transpose()?.flatten() else { return Ok(work) };
        if let Some(review) = epic.gate_review.passed(Gate::Code) {
            work.changed_since_gate2 = coverage::changed_since(git, &head, review)?;
        }
        work.review_base = self.review_base(epic)?;
        if scope == Scope::WorkTree {
            work.uncommitted_source = self.uncommitted_source(git, epic)?;
        }
        Ok(work)
    }

    /// What the paused epic left uncommitted is not its detour's to commit.
    fn uncommitted_source(&self, git: &Git, epic: &Epic) -> Result<Vec<String>> {
        if self.uncommitted_source.get().is_none() {
            let source = git.dirty()?.into_iter().filter(|file| file.tracked && paths::is_source(&file.path));
            self.uncommitted_source.get_or_init(|| source.map(|file| file.path).collect());
        }
        let mut files = self.uncommitted_source.get().cloned().unwrap_or_default();
        if let Some(frame) = self.state.frame_spawning(&epic.id)
            && let Some(note) = self.project.store.journal().work_tree(&frame.paused_epic, &epic.id)
        {
            files.retain(|path| note.at_push.get(path) != Some(&git.content_id(path)));
        }
        Ok(files)
    }

    /// The commit just before the epic's first; without any, the last one from before the epic.
    pub fn review_base(&self, epic: &Epic) -> Result<Option<Sha>> {
        const MOST_COMMITS: usize = 200;
        let Some((git, head)) = self.project.history()? else { return Ok(None) };
        if let Some(first) = epic.attributed_commits.iter().find_map(|sha| git.find(sha)) {
            return Ok(git.first_parent(&first).or(Some(first)));
        }
        let created = epic.created_at.as_ref().and_then(Time::instant).map(|time| time.timestamp());
        let earlier = git.mainline().take(MOST_COMMITS).find(|(_, made)| Some(*made) <= created);
        Ok(Some(earlier.map_or(head, |(commit, _)| commit)))
    }

    pub fn mending(&self, epic: &Epic) -> Mending {
        Mending::of(epic, || self.project.plan(epic))
    }

    pub fn next(&self) -> Result<Step> {
        next::step(self.state, self)
    }

    /// Pauses that the last write left open and that the state no longer knows.
    pub fn lost_pauses(&self) -> Vec<OpenPause> {
        self.project.store.journal().open_pauses.into_iter().filter(|pause| lost::is_lost(self.state, pause)).collect()
    }
}

impl next::Lookup for Survey<'_> {
    fn mending(&self, epic: &Epic) -> Mending {
        self.mending(epic)
    }

    fn progress(&self, epic: &Epic) -> Progress {
        self.project.progress(epic)
    }

    fn change_is_archived(&self, epic: &Epic) -> bool {
        self.project.change_of(epic).is_archived()
    }

    fn unregistered_change(&self) -> Option<String> {
        let is_known = |name: &&String| {
            self.state.get(&name.as_str().into()).is_some()
                || self.state.header.removed_epics.iter().any(|id| id.as_str() == *name)
        };
        self.project.live_changes().iter().find(|name| !is_known(name)).cloned()
    }

    fn archive_obstacle(&self, epic: &Epic) -> Result<Option<Finding>> {
        Ok(self.findings(epic)?.into_iter().find(|finding| finding.code.refuses_archive()))
    }
}
