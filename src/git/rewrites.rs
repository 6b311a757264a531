//! Recognising the same work under another sha, after a rebase, a squash or a reword.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::{FileChange, Git, hunks};
use crate::model::Sha;
use crate::text;

/// How far back a rewritten form is looked for.
const MOST_CANDIDATES: usize = 2000;

impl Git {
    /// A digest of the exact lines changed, without context or line numbers, so that it survives edits nearby.
    /// `None` when the clone lacks the content.
    fn patch_id(&self, changes: &[FileChange]) -> Option<String> {
        let mut patch = String::new();
        for change in changes {
            let mode = (change.modes.0 != change.modes.1).then_some(change.modes.1);
            patch += &format!("\0{}\0{mode:?}\0", change.path);
            let lines = match (&change.old, &change.new) {
                // A submodule's commit is not an object here.
                (Some(old), Some(new)) if change.modes.1 != 0o160000 => {
                    hunks(&self.blob(old).ok()?, &self.blob(new).ok()?, 0).ok()?
                }
                _ => None,
            };
            match lines {
                Some(hunks) => patch.extend(hunks.into_iter().flat_map(|hunk| hunk.lines)),
                None => patch += change.new.as_ref().map_or("", Sha::as_str),
            }
        }
        Some(text::sha256(patch))
    }

    fn same_patch(&self, one: &[FileChange], other: &[FileChange]) -> bool {
        let same_files = || one.iter().map(|change| &change.path).eq(other.iter().map(|change| &change.path));
        one == other || (same_files() && self.patch_id(one).is_some_and(|id| Some(id) == self.patch_id(other)))
    }

    pub fn same_work(&self, one: &Sha, other: &Sha) -> bool {
        matches!((self.work_of(one), self.work_of(other)), (Ok(one), Ok(other)) if self.same_patch(&one, &other))
    }

    /// Those of `among` that `tip` reaches and `head` does not, and the patches that they could be squashed into.
    fn run_ending_at(&self, tip: &Sha, head: &Sha, among: &HashSet<&Sha>) -> Result<(Vec<Sha>, Vec<Vec<FileChange>>)> {
        let run: Vec<_> = self.range([tip], &[head])?.into_iter().filter(|commit| among.contains(commit)).collect();
        let starts = [run.last().and_then(|first| self.first_parent(first)), self.merge_base(tip, head)];
        let patches = starts.iter().map(|start| self.source_changes(start.as_ref(), tip)).collect::<Result<_>>()?;
        Ok((run, patches))
    }

    /// For each of `strays` whose work is in `head`'s history in rewritten form, the commit that carries it there.
    /// `strays` are commits that `head` does not reach, children first.
    pub fn carriers(&self, head: &Sha, strays: &[Sha]) -> Result<HashMap<Sha, Sha>> {
        let mut carriers = HashMap::new();
        let mut work = HashMap::new();
        let among = strays.iter().collect();
        for tip in strays {
            if carriers.contains_key(tip) {
                continue;
            }
            let own = self.work_of(tip)?;
            let (run, squashed) = self.run_ending_at(tip, head, &among)?;
            let at_tip = self.objects_at(tip)?;
            for candidate in self.range([head], &[tip])?.into_iter().take(MOST_CANDIDATES) {
                if !work.contains_key(&candidate) {
                    work.insert(candidate.clone(), self.work_of(&candidate)?);
                }
                let theirs = &work[&candidate];
                let at_candidate = self.objects_at(&candidate)?;
                // Later commits hold the same blobs too, but only one that changed them carries the work.
                let brings_any = || {
                    squashed[0].is_empty()
                        || squashed[0].iter().any(|own| theirs.iter().any(|change| change.path == own.path))
                };
                let same_blobs = || {
                    squashed[0].iter().all(|change| at_candidate(&change.path) == at_tip(&change.path)) && brings_any()
                };
                if same_blobs() || squashed.iter().any(|patch| self.same_patch(patch, theirs)) {
                    carriers.extend(run.iter().map(|commit| (commit.clone(), candidate.clone())));
                    break;
                }
                if self.same_patch(&own, theirs) {
                    carriers.insert(tip.clone(), candidate);
                    break;
                }
            }
        }
        Ok(carriers)
    }

    /// Those of `commits` that say exactly what `reviewed` said before a rewrite took it out of HEAD's history.
    /// `commits` are in HEAD's history and not in `reviewed`'s, children first.
    pub fn rewrites_of(&self, reviewed: &Sha, review_base: Option<&Sha>, commits: &[Sha]) -> Result<HashSet<Sha>> {
        let mut matched = HashSet::new();
        let Some(head) = self.head().filter(|_| !commits.is_empty()) else { return Ok(matched) };
        let replaced = self.range([reviewed], &[&head])?;
        let Some(oldest) = replaced.last() else { return Ok(matched) };
        let starts =
            [self.first_parent(oldest), self.merge_base(reviewed, &head), review_base.and_then(|base| self.find(base))];
        let wholes = starts
            .iter()
            .flatten()
            .map(|start| self.source_changes(Some(start), reviewed))
            .collect::<Result<Vec<_>>>()?;
        let singles = replaced.iter().take(MOST_CANDIDATES).map(|commit| self.work_of(commit));
        let mut singles = singles.collect::<Result<Vec<_>>>()?;
        let among = commits.iter().collect();
        for tip in commits {
            let (run, squashed) = self.run_ending_at(tip, reviewed, &among)?;
            let same_whole = || squashed.iter().any(|patch| wholes.iter().any(|whole| self.same_patch(patch, whole)));
            if self.source_changes(Some(reviewed), tip)?.is_empty() || same_whole() {
                return Ok(run.into_iter().collect());
            }
        }
        // Oldest first, and each reviewed patch vouches once: applying it again later is new work.
        for commit in commits.iter().rev() {
            let own = self.work_of(commit)?;
            if let Some(at) = singles.iter().position(|single| self.same_patch(&own, single)) {
                singles.swap_remove(at);
                matched.insert(commit.clone());
            }
        }
        Ok(matched)
    }
}
