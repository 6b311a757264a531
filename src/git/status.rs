//! What is not committed. Nothing here writes the index.

use std::process::Command;

use anyhow::{Context, Result};
use git2::{IndexEntryExtendedFlag, ObjectType, Oid, Status, StatusOptions};

use super::{Git, sha};
use crate::model::{Sha, Uncommitted, paths};
use crate::text;

/// A larger uncommitted file is told apart by size and time instead of being read.
const LARGEST_HASHED: u64 = 4 << 20;
/// About 500 files.
const LARGE_INDEX: u64 = 48 << 10;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Dirty {
    pub path: String,
    pub tracked: bool,
}

impl Git {
    /// Files that differ from HEAD or are untracked, less pm-engine's own.
    pub fn dirty(&self) -> Result<Vec<Dirty>> {
        // git is several times faster on a large tree, and only git can read a sparse or split index.
        let is_large = self.repo.path().join("index").metadata().is_ok_and(|index| index.len() > LARGE_INDEX);
        let listed = match is_large {
            true => self.status_from_git().or_else(|error| self.status().context(error)),
            false => self.status().or_else(|error| self.status_from_git().context(error)),
        };
        let listed = listed.context("could not read git's status")?;
        let inside = |(path, tracked): (String, bool)| {
            let path = self.project_path(&path).filter(|path| !paths::is_generated(path))?;
            Some(Dirty { path: path.trim_end_matches('/').to_owned(), tracked })
        };
        Ok(listed.into_iter().filter_map(inside).collect())
    }

    fn status(&self) -> Result<Vec<(String, bool)>, git2::Error> {
        let mut options = StatusOptions::new();
        options.include_untracked(true).recurse_untracked_dirs(true).update_index(false);
        if !self.prefix.is_empty() {
            options.pathspec(&self.prefix)?.disable_pathspec_match(true);
        }
        let statuses = self.repo.statuses(Some(&mut options))?;
        let index = self.repo.index()?;
        let mut listed = Vec::new();
        for entry in statuses.iter() {
            let path = String::from_utf8_lossy(entry.path_bytes()).into_owned();
            let skipped = |entry: git2::IndexEntry| {
                IndexEntryExtendedFlag::from_bits_truncate(entry.flags_extended).is_skip_worktree()
            };
            // A sparse checkout leaves files out on purpose.
            if entry.status() != Status::WT_DELETED || !index.get_path(path.as_ref(), 0).is_some_and(skipped) {
                listed.push((path, entry.status() != Status::WT_NEW));
            }
        }
        Ok(listed)
    }

    fn status_from_git(&self) -> Result<Vec<(String, bool)>> {
        let arguments =
            ["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "."];
        let output = Command::new("git").current_dir(&self.root).args(arguments).output()?;
        anyhow::ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
        let rows = String::from_utf8_lossy(&output.stdout);
        Ok(rows.split('\0').filter_map(|row| Some((row.get(3..)?.to_owned(), !row.starts_with("??")))).collect())
    }

    /// The uncommitted files, each with an id for its present content.
    pub fn uncommitted(&self) -> Result<Uncommitted> {
        Ok(self.dirty()?.into_iter().map(|file| (file.path.clone(), self.content_id(&file.path))).collect())
    }

    pub fn content_id(&self, path: &str) -> Option<Sha> {
        let path = self.root.join(path);
        let about = path.symlink_metadata().ok()?;
        let small = about.is_file() && about.len() <= LARGEST_HASHED;
        let hashed =
            small.then(|| Oid::hash_file_ext(ObjectType::Blob, &path, self.repo.object_format()).ok()).flatten();
        let by_size_and_time = || text::sha256(format!("{} {:?}", about.len(), about.modified().ok())).as_str().into();
        Some(hashed.map_or_else(by_size_and_time, sha))
    }
}
