//! Which commits belong to which epic. Writers store the answer and readers compute it, so no hook is needed.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::replay::replay;
use crate::git::{Branches, Git};
use crate::model::{Epic, EpicId, Journal, MadeCommit, Sha, State, log};
use crate::workspace::Project;

/// Commits off HEAD's history that are remembered in case they are merged.
const MOST_WAITING: usize = 1000;
/// Commits in it that are remembered in case git takes their attribution out of the state.
const MOST_LANDED: usize = 300;

/// The open epics whose commits are not as stored.
pub type Attributed = HashMap<EpicId, Epic>;

struct Ledger<'a> {
    git: &'a Git,
    state: &'a State,
    minimal: Vec<log::Row>,
    /// New commits that are neither minimal nor withdrawn, in any form.
    own_work: HashSet<Sha>,
    changed: Attributed,
}

/// Also brings the journal up to the present.
pub fn attribute(project: &Project, state: &State, journal: &mut Journal) -> Result<Attributed> {
    let Some(git) = project.git()? else { return Ok(Attributed::new()) };
    replay(git, state, journal)?;
    let mut ledger = Ledger {
        git,
        state,
        minimal: project.store.minimal_detours()?,
        own_work: HashSet::new(),
        changed: Attributed::new(),
    };
    if let Some(head) = git.head().filter(|_| !git.is_rebasing()) {
        ledger.take_in(&head, journal)?;
        ledger.let_go(&head, journal)?;
    }
    ledger.drop_minimal_detours();
    Ok(ledger.changed)
}

impl Ledger<'_> {
    fn open_epics(&self) -> impl Iterator<Item = &Epic> {
        self.state.epics().filter(|epic| !epic.is_archived()).map(|epic| self.changed.get(&epic.id).unwrap_or(epic))
    }

    fn edit(&mut self, id: &EpicId) -> Option<&mut Epic> {
        let stored = self.state.get(id).filter(|epic| !epic.is_archived())?;
        Some(self.changed.entry(id.clone()).or_insert_with(|| stored.clone()))
    }

    fn holders(&self) -> HashMap<Sha, Vec<EpicId>> {
        let mut holders = HashMap::<_, Vec<_>>::new();
        for epic in self.open_epics() {
            epic.attributed_commits
                .iter()
                .for_each(|sha| holders.entry(sha.clone()).or_default().push(epic.id.clone()));
        }
        holders
    }

    /// Attributes the commits made here that HEAD now holds. The rest wait in the journal.
    fn take_in(&mut self, head: &Sha, journal: &mut Journal) -> Result<()> {
        let is_forgotten = |made: &mut MadeCommit| {
            let epic = made.epic.as_ref().and_then(|id| self.state.get(id));
            epic.is_some_and(|epic| {
                !epic.is_archived()
                    && !epic.attributed_commits.contains(&made.sha)
                    && !epic.earlier_commits.contains(&made.sha)
            })
        };
        let mut made: Vec<_> = journal.landed.extract_if(.., is_forgotten).chain(journal.made.drain(..)).collect();
        made.retain(|made| self.git.find(&made.sha).is_some());
        if made.is_empty() {
            return Ok(());
        }
        let unreached = self.git.unreached(head, &made.iter().map(|made| made.sha.clone()).collect::<Vec<_>>())?;
        let is_unreached: HashSet<_> = unreached.iter().collect();
        let replaced: HashSet<_> =
            made.iter().chain(&journal.landed).flat_map(|made| made.replaces.iter().cloned()).collect();
        self.note_own_work(&made, journal);
        let (waiting, reached): (Vec<_>, Vec<_>) = made.into_iter().partition(|made| is_unreached.contains(&made.sha));
        let holders = self.holders();
        for made in &reached {
            let epic = self.credit(made, &holders)?;
            journal.landed.retain(|known| known.sha != made.sha);
            if epic.is_some() || !made.replaces.is_empty() {
                journal.landed.push(MadeCommit { epic, ..made.clone() });
            }
        }
        journal.landed.drain(..journal.landed.len().saturating_sub(MOST_LANDED));

        // A squash that was made elsewhere and pulled holds the work under a sha that is nobody's.
        let is_wanted = |made: &MadeCommit| {
            let has_epic = made
                .epic
                .as_ref()
                .and_then(|id| self.state.get(id))
                .is_some_and(|epic| !epic.is_archived() || self.is_stacked(&epic.id));
            has_epic || made.replaces.iter().any(|old| holders.contains_key(old))
        };
        let mut waiting: Vec<_> = waiting.into_iter().filter(is_wanted).collect();
        let current: HashSet<_> = waiting.iter().map(|made| &made.sha).filter(|sha| !replaced.contains(*sha)).collect();
        let strays: Vec<_> = unreached
            .iter()
            .filter(|sha| current.contains(sha) && self.git.touches_source(sha).unwrap_or(false))
            .cloned()
            .collect();
        let carriers = self.git.carriers(head, &strays)?;
        let holders = self.holders();
        for made in waiting.extract_if(.., |made| carriers.contains_key(&made.sha)).collect::<Vec<_>>() {
            match holders.get(&carriers[&made.sha]) {
                Some(epics) => epics.iter().for_each(|id| self.undiscard(id, &made)),
                None => drop(self.credit(&made, &holders)?),
            }
        }
        // A pop must be able to follow an archived detour's commits through a rebase.
        let stacked = self.state.stack().iter().filter_map(|frame| self.state.get(&frame.spawned_detour));
        let frozen: HashSet<_> =
            stacked.filter(|epic| epic.is_archived()).flat_map(|epic| &epic.attributed_commits).collect();
        let rewrites_frozen = reached.into_iter().filter(|made| made.replaces.iter().any(|old| frozen.contains(old)));
        waiting.extend(rewrites_frozen.map(|made| MadeCommit { epic: None, ..made }));
        journal.made = waiting.split_off(waiting.len().saturating_sub(MOST_WAITING));
        Ok(())
    }

    fn note_own_work(&mut self, made: &[MadeCommit], journal: &Journal) {
        let withdrawn: HashSet<_> =
            self.state.epics().flat_map(|epic| &epic.withdrawn_commits).map(|withdrawn| &withdrawn.sha).collect();
        let is_excused = |sha: &Sha| withdrawn.contains(sha) || self.minimal.iter().any(|row| row.names(sha));
        let excused = made.iter().chain(&journal.landed).filter(|made| is_excused(&made.sha));
        let excused: HashSet<_> = excused.flat_map(|made| made.replaces.iter().chain([&made.sha])).collect();
        let own =
            made.iter().filter(|made| made.epic.is_some() && made.replaces.is_empty() && !excused.contains(&made.sha));
        self.own_work = own.map(|made| made.sha.clone()).collect();
    }

    fn is_stacked(&self, id: &EpicId) -> bool {
        self.state.frame_spawning(id).is_some()
    }

    /// Reviewed work that was thrown away has come back.
    fn undiscard(&mut self, id: &EpicId, made: &MadeCommit) {
        if let Some(proof) = self.edit(id).and_then(|epic| epic.gate_review.proof_mut()) {
            proof.discarded.retain(|sha| *sha != made.sha && !made.replaces.contains(sha));
        }
    }

    /// Returns an epic that now holds the commit.
    fn credit(&mut self, made: &MadeCommit, holders: &HashMap<Sha, Vec<EpicId>>) -> Result<Option<EpicId>> {
        let mut holder = None;
        let forms = || made.replaces.iter().chain([&made.sha]);
        // Work that is folded into a minimal or withdrawn commit is not excused with it.
        let folds_in_work =
            made.replaces.iter().any(|old| self.own_work.contains(old) && self.git.touches_source(old).unwrap_or(true));
        let mut epics: Vec<_> = forms().filter_map(|form| holders.get(form)).flatten().cloned().collect();
        if epics.is_empty() {
            let is_minimal = !folds_in_work && forms().any(|form| self.minimal.iter().any(|row| row.names(form)));
            let counts = !is_minimal
                && made.epic.is_some()
                && !self.git.is_merge(&made.sha)
                && self.git.touches_source(&made.sha)?;
            epics.extend(made.epic.clone().filter(|_| counts));
        }
        for id in epics {
            let Some(epic) = self.edit(&id) else { continue };
            let is_held = forms().any(|form| epic.attributed_commits.contains(form));
            if !is_held && !folds_in_work && forms().any(|form| epic.has_withdrawn(form)) {
                continue;
            }
            let at = epic.attributed_commits.iter().position(|sha| forms().any(|form| form == sha));
            epic.attributed_commits.retain(|sha| forms().all(|form| form != sha));
            epic.attributed_commits.insert(at.unwrap_or(epic.attributed_commits.len()), made.sha.clone());
            self.undiscard(&id, made);
            holder = Some(id);
        }
        Ok(holder)
    }

    /// Drops attributed commits that a reset or a rebase threw away, or squashed into another attributed commit.
    fn let_go(&mut self, head: &Sha, journal: &mut Journal) -> Result<()> {
        if journal.left_behind.is_empty() {
            return Ok(());
        }
        let holders = self.holders();
        let mut left = std::mem::take(&mut journal.left_behind);
        left.retain(|sha| holders.contains_key(sha) && self.git.find(sha).is_some());
        let strays = self.git.unreached(head, &left)?;
        let (carriers, branchless) =
            (self.git.carriers(head, &strays)?, self.git.off_every_branch(&strays, Branches::Local)?);
        for sha in strays {
            let is_discarded = match carriers.get(&sha) {
                Some(carrier) if holders.contains_key(carrier) => false,
                None if branchless.contains(&sha) => true,
                _ => continue,
            };
            for id in &holders[&sha] {
                let Some(epic) = self.edit(id) else { continue };
                epic.attributed_commits.retain(|other| *other != sha);
                if is_discarded {
                    let reviewed = epic.gate_review.proof_mut().filter(|proof| proof.covered.contains(&sha));
                    reviewed.into_iter().for_each(|proof| proof.discarded.push(sha.clone()));
                    journal.made.push(MadeCommit { sha: sha.clone(), epic: Some(id.clone()), replaces: Vec::new() });
                }
            }
        }
        Ok(())
    }

    fn drop_minimal_detours(&mut self) {
        let logged: HashSet<String> =
            self.minimal.iter().filter_map(|row| Some(row.sha.as_ref()?.short().to_owned())).collect();
        let rows = std::mem::take(&mut self.minimal);
        let is_logged = |sha: &Sha| logged.contains(sha.short()) && rows.iter().any(|row| row.names(sha));
        let affected = self.open_epics().filter(|epic| epic.attributed_commits.iter().any(is_logged));
        for id in affected.map(|epic| epic.id.clone()).collect::<Vec<_>>() {
            self.edit(&id).into_iter().for_each(|epic| epic.attributed_commits.retain(|sha| !is_logged(sha)));
        }
    }
}
