//! The files that a Gate 1 pass was given, and whether they still read the same.

use anyhow::{Context, Result};

use crate::limits;
use crate::model::{ArtifactDigest, Epic, Review, paths};
use crate::plan::tasks::untick;
use crate::store::files;
use crate::text;
use crate::workspace::Project;

fn files_of(project: &Project, artifact: &str) -> Vec<String> {
    match project.root.join(artifact).is_dir() {
        true => project.files_under(artifact).into_iter().map(|name| format!("{artifact}/{name}")).collect(),
        false => vec![artifact.to_owned()],
    }
}

/// The digest with ticked boxes set aside, and that of the bytes, which the original stores.
fn digests_of(project: &Project, path: &str) -> std::io::Result<[String; 2]> {
    let bytes = files::read_up_to(&project.root.join(path), limits::PLAN_FILE_BYTES)?;
    Ok([text::sha256(untick(&text::decode(&bytes))), text::sha256(&bytes)])
}

pub fn digests(project: &Project, artifacts: &[String]) -> Result<Vec<ArtifactDigest>> {
    let digest = |path: String| {
        let [sha256, _] = digests_of(project, &path).with_context(|| format!("could not read {path}"))?;
        Ok(ArtifactDigest { path, sha256, ..ArtifactDigest::default() })
    };
    artifacts.iter().flat_map(|artifact| files_of(project, artifact)).map(digest).collect()
}

pub fn changed_since(project: &Project, epic: &Epic, review: &Review) -> Vec<String> {
    // The change may have moved to the archive since.
    let (live, change) = (format!("{}/{}", paths::CHANGES, epic.id.as_str()), project.change_of(epic));
    let now_at = |path: &str| match change.folder() {
        Some(folder) if paths::is_within(path, &live) => path.replacen(&live, folder, 1),
        _ => path.to_owned(),
    };
    let stored: Vec<_> = review.artifact_digests.iter().map(|digest| (now_at(&digest.path), &digest.sha256)).collect();
    let differs =
        |(path, sha256): &&(String, &String)| !digests_of(project, path).is_ok_and(|now| now.contains(sha256));
    let present = review
        .artifacts
        .iter()
        .filter(|_| !stored.is_empty())
        .flat_map(|artifact| files_of(project, &now_at(artifact)));
    let added =
        present.filter(|path| project.root.join(path).exists() && stored.iter().all(|(known, _)| known != path));
    stored.iter().filter(differs).map(|(path, _)| path.clone()).chain(added).collect()
}
