//! Where the evidence starts.

use anyhow::Result;

use crate::model::{Epic, EpicId, Journal, Link, LinkType, Sha, State, Time, Uncommitted};
use crate::refusal::Code;
use crate::rules::reconcile;
use crate::workspace::Project;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Base {
    Commit(Sha),
    /// The pause came before the first commit.
    Nothing,
    #[default]
    Unknown,
}

impl Base {
    pub fn commit(&self) -> Option<&Sha> {
        if let Self::Commit(sha) = self { Some(sha) } else { None }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Span {
    pub(super) base: Base,
    pub(super) detours: Vec<EpicId>,
    /// Uncommitted work of the paused epic's own, which is no news to its plan.
    pub(super) at_push: Uncommitted,
    /// The uncommitted files now, if the caller has looked already.
    pub uncommitted: Option<Uncommitted>,
    /// Where it ends, if not at the work tree.
    pub(super) until: Option<Sha>,
    pub(super) unknown: Vec<String>,
}

impl Span {
    pub fn since(commit: Option<Sha>) -> Self {
        Self { base: commit.map_or(Base::Nothing, Base::Commit), ..Self::default() }
    }

    pub fn until(self, commit: Sha) -> Self {
        Self { until: Some(commit), uncommitted: Some(Uncommitted::new()), ..self }
    }

    /// Leaves out files that are as they were in `uncommitted`.
    pub fn ignoring(self, uncommitted: Uncommitted) -> Self {
        Self { at_push: uncommitted, ..self }
    }

    /// From the pause for one detour; or else for all that are owed, the one under way, or the latest.
    pub fn of_pause(
        project: &Project,
        state: &State,
        journal: &Journal,
        epic: &Epic,
        detour: Option<&EpicId>,
    ) -> Result<Self> {
        let began = |detour: &EpicId| {
            let link = epic.link(&LinkType::MayInvalidate, detour);
            let frame = state.frame_for(&epic.id, detour).map(|frame| frame.paused_at.clone());
            link.and_then(unanswered_since).or(frame).or_else(|| {
                state.get(detour).and_then(|detour| detour.started_at.clone().or(detour.created_at.clone()))
            })
        };
        let mut detours = match detour {
            Some(detour) => vec![detour.clone()],
            None => reconcile::owed(state, epic).map(|owed| owed.detours).unwrap_or_default(),
        };
        if detours.is_empty() {
            let latest = || {
                epic.detour_links()
                    .max_by_key(|link| link.pauses.last().map(|pause| &pause.paused_at))
                    .map(|link| &link.epic)
            };
            detours.extend(state.frame_pausing(&epic.id).map(|frame| &frame.spawned_detour).or_else(latest).cloned());
        }
        detours.retain(|detour| {
            epic.link(&LinkType::MayInvalidate, detour).is_some() || state.frame_for(&epic.id, detour).is_some()
        });
        let Some(first) = detours.iter().min_by_key(|detour| began(detour)).cloned() else {
            let message = format!(
                "'{}' was never paused{}",
                epic.id,
                detour.map(|detour| format!(" for '{detour}'")).unwrap_or_default()
            );
            return Code::InvalidValue.refuse(
                message,
                format!("name a starting point with `pm-engine evidence {} --since <rev>`", epic.id.arg()),
            );
        };
        let at_push = journal.work_tree(&epic.id, &first).map(|note| note.at_base.clone()).unwrap_or_default();
        let mut span = Self { detours: with_nested(state, detours), at_push, ..Self::default() };
        let paused_at_sha = epic.link(&LinkType::MayInvalidate, &first).and_then(|link| link.paused_at_sha.as_ref());
        span.find_base(project, state, paused_at_sha, began(&first))?;
        Ok(span)
    }

    fn find_base(
        &mut self,
        project: &Project,
        state: &State,
        stored: Option<&Sha>,
        paused_at: Option<Time>,
    ) -> Result<()> {
        let Some((git, head)) = project.history()? else {
            self.unknown.push("there is no git history here, so no file could be compared".into());
            return Ok(());
        };
        if let Some(base) = stored.and_then(|stored| git.find(stored)) {
            if !git.reaches(&head, &base) {
                self.unknown.push(format!("the pause commit {} is no longer in HEAD's history: its files are compared exactly, but the list of commits may hold the epic's own", base.short()));
            }
            self.base = Base::Commit(base);
            return Ok(());
        }
        let lack = stored.map_or("the pause has no commit on record".into(), |stored| {
            format!("the pause commit {} is not in this clone", stored.short())
        });
        let seconds = paused_at.as_ref().and_then(Time::instant).map(|instant| instant.timestamp());
        let detours: Vec<_> = self.detours.iter().filter_map(|id| state.get(id)).collect();
        let last_before = |seconds| {
            // git's times are whole seconds, so a detour's commit can share the pause's.
            let is_theirs = |sha: &Sha| detours.iter().any(|detour| detour.attributed_commits.contains(sha));
            let recent = git.mainline().take_while(|(_, made)| *made >= seconds).enumerate();
            let past_theirs = recent.filter(|(_, (sha, _))| is_theirs(sha)).last().map_or(0, |(at, _)| at + 1);
            git.mainline().skip(past_theirs).find(|(_, made)| *made <= seconds)
        };
        self.base = match seconds.map(last_before) {
            Some(Some((commit, _))) => Base::Commit(commit),
            Some(None) if !git.is_shallow() => Base::Nothing,
            _ => Base::Unknown,
        };
        self.unknown.push(match (&self.base, paused_at) {
            (Base::Unknown, _) | (_, None) if git.is_shallow() => {
                format!("{lack}, which is shallow, so no file could be compared; run `git fetch --unshallow`")
            }
            (Base::Unknown, _) | (_, None) => {
                format!("{lack} and no time either, so no file could be compared; give one with --since")
            }
            (_, Some(time)) => format!("{lack}, so the base is the last commit before pausedAt ({time})"),
        });
        Ok(())
    }
}

/// When the first pause began that no verdict has judged, or else the last one.
fn unanswered_since(link: &Link) -> Option<Time> {
    let judged = link.verdicts().next().map(|verdict| &verdict.reconciled_at);
    let unjudged = link.pauses.iter().find(|pause| judged.is_none_or(|judged| judged.is_before(&pause.paused_at)));
    unjudged.or(link.pauses.last()).map(|pause| pause.paused_at.clone()).or(link.armed_at.clone())
}

/// The detours, and those that interrupted them in turn.
fn with_nested(state: &State, mut detours: Vec<EpicId>) -> Vec<EpicId> {
    let mut at = 0;
    while let Some(detour) = detours.get(at) {
        let nested = state
            .get(detour)
            .into_iter()
            .flat_map(Epic::detour_links)
            .filter(|link| !link.pauses.is_empty() || link.is_armed());
        let unlisted: Vec<_> =
            nested.map(|link| link.epic.clone()).filter(|nested| !detours.contains(nested)).collect();
        detours.extend(unlisted);
        at += 1;
    }
    detours
}
