//! The one way in which the state changes: lock, read, decide, write. No change, no write.

mod index;
pub mod verdict;

use anyhow::Result;

pub use index::{IndexOutcome, write_index};

use crate::model::{EpicId, Gate, Journal, State, Time};
use crate::refusal::{Code, Refusal};
use crate::rules::{lost, reconcile};
use crate::store::Lock;
use crate::survey::{Survey, attribution, coverage, registry};
use crate::workspace::Project;

pub const NO_DRIVER: &str = "this clone has no merge driver for the state; run `pm-engine init` once to register it";

pub struct Session<'a> {
    pub project: &'a Project,
    pub state: State,
    pub journal: Journal,
    pub now: Time,
    pub lock: Lock,
    /// Save the journal even if the state is as it was.
    pub saves_journal: bool,
    /// The state in hand is not the one on disk.
    replaces_file: bool,
}

pub fn now() -> Time {
    chrono::Utc::now().into()
}

/// The state for a reader, who takes no lock and writes nothing.
pub fn read(project: &Project) -> Result<State> {
    let mut state = project.store.load()?;
    registry::settle(project, &mut state, &now())?;
    Ok(state)
}

pub fn transact<T>(project: &Project, change: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
    let lock = project.store.lock()?;
    transact_from(project, lock, project.store.load()?, false, change)
}

/// `replaces_file` is for a state that was made anew or recovered.
pub fn transact_from<T>(
    project: &Project,
    lock: Lock,
    state: State,
    replaces_file: bool,
    change: impl FnOnce(&mut Session) -> Result<T>,
) -> Result<T> {
    let mut session = Session {
        project,
        state,
        journal: project.store.journal(),
        now: now(),
        lock,
        saves_journal: false,
        replaces_file,
    };
    for id in registry::settle(project, &mut session.state, &session.now)? {
        project.warn(format!(
            "a new change has taken the id of the archived epic '{id}', which is open again and needs its own reviews"
        ));
    }
    for (id, epic) in attribution::attribute(project, &session.state, &mut session.journal)? {
        *session.state.epic_mut(&id)? = epic;
    }
    let was_active = session.state.header.active.clone();
    let outcome = change(&mut session).map_err(|error| session.blaming_lost_pause(error))?;
    session.commit(was_active)?;
    Ok(outcome)
}

impl Session<'_> {
    pub fn find(&mut self, typed: &EpicId) -> Result<EpicId> {
        registry::find(self.project, &mut self.state, typed, &self.now)
    }

    pub fn survey(&self) -> Survey<'_> {
        Survey::settled(self.project, &self.state)
    }

    /// On another branch, a detour under way looks like a typo or an empty stack.
    fn blaming_lost_pause(&self, mut error: anyhow::Error) -> anyhow::Error {
        if let Some(refusal) = error.downcast_mut::<Refusal>()
            && matches!(refusal.code, Code::UnknownEpic | Code::EmptyStack)
            && let Some(pause) = self.survey().lost_pauses().first()
        {
            refusal.remedy = format!("{}; {}", lost::describe(pause), lost::REMEDY);
        }
        error
    }

    fn commit(mut self, was_active: Option<EpicId>) -> Result<()> {
        let (project, store) = (self.project, &self.project.store);
        reconcile::raise_flags(&mut self.state)?;
        for id in self.state.changed_ids() {
            let epic = self.state.epic_mut(&id)?;
            if epic.gate_review.passed(Gate::Code).is_some() {
                coverage::extend_proof(project, epic)?;
            }
        }
        if !self.state.is_changed() && !self.replaces_file {
            return if self.saves_journal { self.save_journal() } else { Ok(()) };
        }
        if self.state.header.active != was_active {
            registry::begin_gating(project, &mut self.state, &self.now);
        }
        self.state.stamp_changes(&self.now);
        let text = self.state.print();
        store.save(&self.lock, &text)?;

        // The write has happened, so what follows can only warn.
        let sequels = [
            self.save_journal(),
            store.keep_copy(&self.lock, &text),
            store.ensure_ignored().map(drop),
            write_index(project, &self.state).map(drop),
        ];
        for error in sequels.into_iter().filter_map(Result::err) {
            project.warn(format!("the state was saved, but {error:#}"));
        }
        let left = was_active.filter(|id| !self.state.is_active(id) && self.state.frame_pausing(id).is_none());
        if let Some(owed) = left.and_then(|id| reconcile::owed(&self.state, self.state.get(&id)?)) {
            project.warn(format!("{}; {}", owed.describe().replacen(" owes ", " still owes ", 1), owed.remedy()));
        }
        if project.lacks_merge_driver() {
            project.warn(NO_DRIVER);
        }
        Ok(())
    }

    fn save_journal(&mut self) -> Result<()> {
        let (state, journal) = (&self.state, &mut self.journal);
        journal.cursor.get_or_insert_default().active = state.header.active.clone();
        for made in &mut journal.landed {
            made.epic.take_if(|id| !state.get(id).is_some_and(|epic| epic.attributed_commits.contains(&made.sha)));
        }
        journal.open_pauses.retain(|pause| lost::is_lost(state, pause));
        journal.open_pauses.extend(lost::open_pauses(state));
        let open = &journal.open_pauses;
        journal
            .work_trees
            .retain(|note| open.iter().any(|pause| pause.epic.id == note.epic && pause.detour.id == note.detour));
        self.project.store.save_journal(&self.lock, journal)
    }
}
