//! Whether a Gate 2 pass covers an epic's commits, and the proof that is stored with it.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;

use crate::git::Git;
use crate::model::{Epic, Gate, Proof, Review, Sha, paths};
use crate::rules::readiness::Coverage;
use crate::workspace::Project;

/// Past this many reviewed files, the proof names their folders instead.
const MOST_PROVEN_PATHS: usize = 200;

pub fn coverage(project: &Project, epic: &Epic) -> Result<Coverage> {
    let mut coverage = Coverage::default();
    let Some(review) = epic.gate_review.passed(Gate::Code) else { return Ok(coverage) };
    let proof = review.proof.as_ref();
    let proven: HashSet<_> = proof.iter().flat_map(|proof| &proof.covered).collect();
    coverage.stale.extend(review.head_sha.iter().filter(|head| !head.is_hex()).cloned());
    coverage.stale.extend(proof.iter().flat_map(|proof| &proof.discarded).cloned());
    let mut open = Vec::new();
    for sha in &epic.attributed_commits {
        match sha {
            sha if proven.contains(sha) => &mut coverage.covered,
            sha if !sha.is_hex() || !review.head_sha.as_ref().is_some_and(Sha::is_hex) => &mut coverage.stale,
            _ => &mut open,
        }
        .push(sha.clone());
    }
    if open.is_empty() {
        return Ok(coverage);
    }
    let answers = project.git()?.map(|git| judge(git, review, &open)).transpose()?.unwrap_or_default();
    for sha in open {
        match answers.get(&sha) {
            Some(true) => &mut coverage.covered,
            // A writer that had the commits would have put a covered one into the proof.
            None if proof.is_none_or(|proof| proof.unseen.contains(&sha)) => &mut coverage.unseen,
            _ => &mut coverage.stale,
        }
        .push(sha);
    }
    Ok(coverage)
}

/// For each commit that this clone can judge, whether the review covers it.
fn judge(git: &Git, review: &Review, commits: &[Sha]) -> Result<HashMap<Sha, bool>> {
    let Some(reviewed) = review.head_sha.as_ref().and_then(|head| git.find(head)) else { return Ok(HashMap::new()) };
    let present: Vec<_> = commits.iter().filter_map(|stored| Some((stored, git.find(stored)?))).collect();
    let unreached = git.unreached(&reviewed, &present.iter().map(|(_, full)| full.clone()).collect::<Vec<_>>())?;
    let orphans = git.unreached(&git.head().unwrap_or(reviewed.clone()), &unreached)?;
    let live: Vec<_> = unreached.iter().filter(|sha| !orphans.contains(sha)).cloned().collect();
    let (carried, rewritten) =
        (git.carriers(&reviewed, &orphans)?, git.rewrites_of(&reviewed, review.base_sha.as_ref(), &live)?);
    let is_covered = |sha: &Sha| !unreached.contains(sha) || carried.contains_key(sha) || rewritten.contains(sha);
    // Where history is cut, "not reached" is certain only of a commit that comes after the review's head.
    let is_certain = |sha: &Sha| is_covered(sha) || !git.is_shallow() || git.reaches(sha, &reviewed);
    Ok(present
        .iter()
        .filter(|(_, full)| is_certain(full))
        .map(|(stored, full)| ((*stored).clone(), is_covered(full)))
        .collect())
}

/// Stores what git now shows about the epic's Gate 2 pass.
pub fn extend_proof(project: &Project, epic: &mut Epic) -> Result<()> {
    let Coverage { covered, unseen, .. } = coverage(project, epic)?;
    let is_archived = epic.is_archived();
    if let Some(review) = epic.gate_review.gate2.as_mut().filter(|review| review.proof.is_some() || !covered.is_empty())
    {
        let proof = review.proof.get_or_insert_default();
        (proof.covered, proof.unseen) = (covered, unseen);
        if is_archived {
            proof.files.clear();
        }
    }
    Ok(())
}

/// The proof for a new pass over `base..head`, before its coverage is worked out.
pub fn start_proof(git: &Git, epic: &Epic, base: &Sha, head: &Sha) -> Result<Proof> {
    let (present, absent): (Vec<_>, Vec<_>) =
        epic.attributed_commits.iter().cloned().partition(|sha| git.find(sha).as_ref() == Some(sha));
    let after_base: HashSet<_> = git.unreached(base, &present)?.into_iter().collect();
    // A commit that is gone from this clone stays covered if an earlier pass proved it.
    let earlier = epic.gate_review.get(Gate::Code).into_iter().flat_map(crate::model::Layered::layers);
    let proven: HashSet<_> =
        earlier.filter_map(|review| review.proof.as_ref()).flat_map(|proof| &proof.covered).collect();
    let (covered, mut unseen): (Vec<_>, Vec<_>) = absent.into_iter().partition(|sha| proven.contains(sha));
    if git.is_shallow() {
        unseen.extend(present.iter().cloned());
    }
    let before_base = present.into_iter().filter(|sha| !after_base.contains(sha)).collect();
    Ok(Proof { covered, unseen, discarded: Vec::new(), before_base, files: reviewed_files(git, base, head)? })
}

fn reviewed_files(git: &Git, base: &Sha, head: &Sha) -> Result<BTreeMap<String, Sha>> {
    let mut reviewed: Vec<_> = git.source_changes(Some(base), head)?.into_iter().map(|change| change.path).collect();
    while reviewed.len() > MOST_PROVEN_PATHS && reviewed.iter().any(|path| path.contains('/')) {
        let deepest = reviewed.iter().map(|path| path.matches('/').count()).max();
        reviewed
            .iter_mut()
            .filter(|path| Some(path.matches('/').count()) == deepest)
            .for_each(|path| *path = paths::parent(path).to_owned());
        reviewed.sort_unstable();
        reviewed.dedup();
    }
    let object_at = git.objects_at(head)?;
    Ok(reviewed
        .into_iter()
        .map(|path| (object_at(&path).unwrap_or_default(), path))
        .map(|(object, path)| (path, object))
        .collect())
}

/// Reviewed paths whose content at HEAD is not what the reviewer saw.
pub fn changed_since(git: &Git, head: &Sha, review: &Review) -> Result<Vec<String>> {
    let bounds = [&review.base_sha, &review.head_sha].map(|bound| git.find(bound.as_ref()?));
    let reviewed = match (&review.proof, bounds) {
        (Some(proof), _) if !proof.files.is_empty() => proof.files.clone(),
        (_, [Some(base), Some(reviewed)]) => reviewed_files(git, &base, &reviewed)?,
        _ => BTreeMap::new(),
    };
    let object_at = git.objects_at(head)?;
    Ok(reviewed
        .into_iter()
        .filter(|(path, object)| object_at(path).unwrap_or_default() != *object)
        .map(|(path, _)| path)
        .collect())
}
