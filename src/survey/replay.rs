//! Reading HEAD's reflog into the commits that were made here, and for which epic.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use crate::git::{Commit, Git, Move, MoveKind};
use crate::model::{Cursor, EpicId, Journal, MadeCommit, Sha, State, paths};
use crate::store::decode_state;

/// How far back a work tree without a journal is read.
const MOST_WITHOUT_CURSOR: usize = 500;

/// Whether a commit from before a rebase and one from after it are the same.
type Likeness<'a> = &'a dyn Fn(&Commit, &Commit) -> bool;

struct Replay<'a> {
    git: &'a Git,
    state: &'a State,
    journal: &'a mut Journal,
    /// git has swapped the state file since the last write, so each commit's own copy says what was active.
    is_swapped: bool,
    active_by_blob: HashMap<Sha, Option<EpicId>>,
}

/// Brings the journal's cursor, `made` and `left_behind` up to the present.
pub fn replay(git: &Git, state: &State, journal: &mut Journal) -> Result<()> {
    let (mut entries, newest_first) = git.moves()?;
    let is_ours = || state.header.gated_since.is_some() || state.epics().any(|epic| epic.gated);
    let mut newest_first = newest_first.peekable();
    let mut last = newest_first.peek().cloned();
    let mut moves: Vec<Move> = match &journal.cursor {
        Some(cursor) => {
            let is_cursor = |at: usize, entry: &Move| {
                entries - at <= cursor.entries && entry.to == cursor.sha && entry.seconds == cursor.seconds
            };
            let mut newest_first = newest_first.enumerate().peekable();
            let mut since: Vec<_> = std::iter::from_fn(|| newest_first.next_if(|(at, entry)| !is_cursor(*at, entry)))
                .map(|(_, entry)| entry)
                .collect();
            // Commits can be backdated, so time decides only when git has pruned the cursor's entry.
            if newest_first.peek().is_none() {
                since.truncate(since.iter().rposition(|entry| entry.seconds >= cursor.seconds).map_or(0, |at| at + 1));
            }
            since
        }
        None if is_ours() => newest_first.take(MOST_WITHOUT_CURSOR).collect(),
        None => Vec::new(),
    };
    moves.reverse();
    // A rebase is read as a whole, once it has ended.
    if git.is_rebasing()
        && let Some(start) = moves.iter().rposition(|entry| entry.kind == MoveKind::RebaseStart)
    {
        entries -= moves.split_off(start).len();
        last = moves.last().cloned();
    }
    let mut replay =
        Replay { git, state, is_swapped: journal.cursor.is_none(), journal, active_by_blob: HashMap::new() };
    let mut rest = moves.as_slice();
    while let Some(entry) = rest.split_off_first() {
        let ends_rebase = |entry: &Move| {
            matches!(entry.kind, MoveKind::RebaseFinish { .. } | MoveKind::RebaseAbort | MoveKind::RebaseStart)
        };
        match (&entry.kind, &entry.from) {
            (MoveKind::RebaseStart, _) => {
                let (steps, after) = rest.split_at(rest.iter().position(ends_rebase).unwrap_or(rest.len()));
                rest = after;
                replay.rebase(entry, steps, after.first())?;
            }
            _ if git.find(&entry.to).is_none() => {}
            (MoveKind::Amend, Some(old)) => replay.rewritten(&entry.to, &[old], entry),
            (MoveKind::Commit | MoveKind::Amend, _) => replay.rewritten(&entry.to, &[], entry),
            (kind, Some(from)) if git.find(from).is_some() => {
                if *kind == MoveKind::Reset {
                    replay.journal.left_behind.extend(git.range([from], &[&entry.to])?);
                }
                replay.note_swap(from, &entry.to);
            }
            _ => {}
        }
    }
    let cursor = journal.cursor.get_or_insert_default();
    if let Some(last) = last {
        *cursor = Cursor { entries, sha: last.to, seconds: last.seconds, active: cursor.active.take() };
    }
    Ok(())
}

impl Replay<'_> {
    fn state_blob(&self, commit: &Sha) -> Option<Sha> {
        self.git.objects_at(commit).ok()?(paths::STATE)
    }

    fn note_swap(&mut self, from: &Sha, to: &Sha) {
        self.is_swapped = self.is_swapped || self.state_blob(from) != self.state_blob(to);
    }

    /// The epic that was active when a commit was made.
    fn owner(&mut self, commit: &Sha, seconds: i64) -> Option<EpicId> {
        let last_written = self.journal.last_active();
        // A hotfix is often made on a branch whose state knows nothing of the detour.
        let is_detouring = last_written.as_ref().is_some_and(|id| self.state.frame_spawning(id).is_some());
        if is_detouring && self.is_swapped {
            return last_written;
        }
        let blob = self.is_swapped.then(|| self.state_blob(commit));
        if blob == Some(None) && self.journal.cursor.is_some() {
            return None;
        }
        if let Some(Some(blob)) = blob {
            let read = |blob: &Sha| {
                let state = State::parse_current_work(decode_state(self.git.blob(blob).ok()?).ok()?).ok()?;
                let is_ours = self.journal.cursor.is_some() || state.header.gated_since.is_some();
                state.active().filter(|epic| is_ours || epic.gated).map(|epic| epic.id.clone())
            };
            return self.active_by_blob.entry(blob).or_insert_with_key(read).clone();
        }
        let cursor = self.journal.cursor.as_ref();
        // The pointer may have moved by hand, or by the original.
        let since = self.state.active().and_then(|epic| {
            epic.activated_at.as_ref().or(epic.started_at.as_ref().filter(|_| cursor.is_some()))?.instant()
        });
        let moved_before = since.is_some_and(|since| since.timestamp() <= seconds)
            || last_written.is_none() && since.is_none() && cursor.is_some();
        if moved_before { self.state.header.active.clone() } else { last_written }
    }

    /// Notes a commit that takes the place of `old` ones, or of none.
    fn rewritten(&mut self, new: &Sha, old: &[&Sha], when: &Move) {
        let earlier = old.iter().flat_map(|old| self.journal.earlier_forms(old));
        let mut replaces: Vec<Sha> = old.iter().copied().chain(earlier).cloned().collect();
        let inherited =
            self.journal.made.iter().filter(|made| old.contains(&&made.sha)).find_map(|made| made.epic.clone());
        replaces.retain(|replaced| replaced != new);
        let is_same_work = matches!(old, [only] if self.git.same_work(only, new));
        let is_open = inherited.as_ref().and_then(|id| self.state.get(id)).is_some_and(|epic| !epic.is_archived());
        let epic = if is_same_work || is_open { inherited } else { self.owner(new, when.seconds) };
        self.journal.made.push(MadeCommit { sha: new.clone(), epic, replaces });
    }

    fn rebase(&mut self, start: &Move, steps: &[Move], end: Option<&Move>) -> Result<()> {
        let git = self.git;
        // On a detached HEAD a rebase logs no end, so its last step is the new tip.
        let (new_tip, branch) = match end.map(|end| (&end.kind, end)) {
            Some((MoveKind::RebaseAbort, _)) => return Ok(()),
            Some((MoveKind::RebaseFinish { branch }, end)) => (end, branch.as_deref()),
            _ => (steps.last().unwrap_or(start), None),
        };
        let old_tip =
            branch.and_then(|branch| git.tip_before(branch, &new_tip.to)).or_else(|| git.find(start.from.as_ref()?));
        let (Some(old_tip), Some(_)) = (old_tip, git.find(&new_tip.to)) else { return Ok(()) };
        let made_here: HashSet<_> = steps.iter().map(|step| &step.to).collect();
        let describe =
            |commits: Vec<Sha>| commits.iter().rev().map(|commit| git.describe(commit)).collect::<Result<Vec<_>>>();
        let mut old = describe(git.range([&old_tip], &[&new_tip.to])?)?;
        let new = describe(
            git.range([&new_tip.to], &[&old_tip, &start.to])?
                .into_iter()
                .filter(|commit| made_here.contains(commit))
                .collect(),
        )?;

        let files = |commit: &Commit| {
            git.work_of(&commit.sha).unwrap_or_default().into_iter().map(|change| change.path).collect::<HashSet<_>>()
        };
        let squashed = steps.iter().any(|step| matches!(step.kind, MoveKind::RebaseSquash | MoveKind::Amend));
        let likenesses: [Likeness; 3] = [
            &|old, new| old.authored == new.authored && old.subject == new.subject,
            &|old, new| git.same_work(&old.sha, &new.sha),
            &|old, new| old.authored == new.authored && !files(old).is_disjoint(&files(new)),
        ];
        let mut origins = vec![Vec::new(); new.len()];
        for is_alike in likenesses {
            for (commit, origin) in new.iter().zip(&mut origins).filter(|(_, origin)| origin.is_empty()) {
                origin.extend(old.iter().position(|old| is_alike(old, commit)).map(|at| old.remove(at).sha));
            }
        }
        for unmatched in old {
            match new.iter().position(|commit| squashed && !files(&unmatched).is_disjoint(&files(commit))) {
                Some(at) => origins[at].push(unmatched.sha),
                None => self.journal.left_behind.push(unmatched.sha),
            }
        }
        for (commit, origin) in new.iter().zip(&origins) {
            self.rewritten(&commit.sha, &origin.iter().collect::<Vec<_>>(), new_tip);
        }
        self.note_swap(start.from.as_ref().unwrap_or(&old_tip), &new_tip.to);
        Ok(())
    }
}
