//! Every question put to git, answered with owned values. Paths are relative to the project, which may be a
//! subfolder of its repository; files outside it are not seen.

mod ancestry;
mod hunks;
mod merging;
mod reflog;
mod rewrites;
mod status;
mod trees;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use git2::{ErrorCode, Oid, Repository};
use schemars::JsonSchema;
use serde::Serialize;

pub use ancestry::Branches;
pub use hunks::{Hunk, hunks};
pub use reflog::{Move, MoveKind};
pub use status::Dirty;
pub use trees::FileChange;

use crate::model::Sha;
use crate::refusal::Code;

pub struct Git {
    repo: Repository,
    root: PathBuf,
    /// From the top of the work tree to the project; empty when they are one.
    prefix: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Commit {
    pub sha: Sha,
    pub subject: String,
    #[serde(skip)]
    pub authored: i64,
}

fn sha(oid: Oid) -> Sha {
    oid.to_string().as_str().into()
}

impl Git {
    /// `None` outside a work tree.
    pub fn open(root: &Path) -> Result<Option<Self>> {
        // libgit2 takes longer to start than most verbs take to run.
        if !root.ancestors().any(|folder| folder.join(".git").exists()) {
            return Ok(None);
        }
        // SAFETY: these set libgit2's global options before any repository is open, on the only thread that uses it.
        unsafe {
            // CI checkouts often belong to another user, and libgit2 runs no hook or filter that could exploit that.
            git2::opts::set_verify_owner_validation(false)?;
            git2::opts::set_extensions(&["partialclone"])?;
            git2::opts::strict_hash_verification(false);
        }
        let repo = match Repository::discover(root) {
            Err(error) if error.code() == ErrorCode::NotFound => return Ok(None),
            opened => opened.context("could not open the git repository")?,
        };
        let Some(top) = repo.workdir().map(Path::canonicalize).transpose()? else { return Ok(None) };
        let prefix =
            root.canonicalize()?.strip_prefix(top).ok().map(|prefix| prefix.to_string_lossy().replace('\\', "/"));
        Ok(prefix.map(|prefix| Self { repo, root: root.to_owned(), prefix }))
    }

    /// `None` before the first commit.
    pub fn head(&self) -> Option<Sha> {
        self.repo.refname_to_id("HEAD").ok().map(sha)
    }

    pub fn is_shallow(&self) -> bool {
        self.repo.is_shallow()
    }

    /// A typed revision as a full commit name.
    pub fn resolve(&self, revision: &str) -> Result<Sha> {
        match self.repo.revparse_single(revision).and_then(|object| object.peel_to_commit()) {
            Ok(commit) => Ok(sha(commit.id())),
            Err(_) => {
                let fetch = if self.is_shallow() { "git fetch --unshallow" } else { "git fetch" };
                let remedy = format!("name one from `git log --oneline`, or bring it in with `{fetch}`");
                Code::NotACommit.refuse(format!("'{revision}' is not a commit in this clone"), remedy)
            }
        }
    }

    fn commit(&self, stored: &Sha) -> Result<git2::Commit<'_>> {
        anyhow::ensure!(stored.is_hex(), "'{stored}' is not a sha");
        self.repo
            .find_commit_by_prefix(stored.as_str())
            .with_context(|| format!("commit {} is not in this clone", stored.short()))
    }

    /// A stored sha in full, if this clone has that commit.
    pub fn find(&self, stored: &Sha) -> Option<Sha> {
        self.commit(stored).ok().map(|commit| sha(commit.id()))
    }

    pub fn describe(&self, stored: &Sha) -> Result<Commit> {
        let commit = self.commit(stored)?;
        let subject = String::from_utf8_lossy(commit.summary_bytes().unwrap_or_default()).into_owned();
        Ok(Commit { sha: sha(commit.id()), subject, authored: commit.author().when().seconds() })
    }

    pub fn first_parent(&self, of: &Sha) -> Option<Sha> {
        self.commit(of).ok()?.parent_id(0).ok().map(sha)
    }

    pub fn is_merge(&self, commit: &Sha) -> bool {
        self.commit(commit).is_ok_and(|commit| commit.parent_count() > 1)
    }

    /// Where this project lies in the repository's other work trees.
    pub fn other_work_trees(&self) -> Vec<PathBuf> {
        let Ok(names) = self.repo.worktrees() else { return Vec::new() };
        let linked = names.iter().filter_map(|name| Some(self.repo.find_worktree(name.ok()?).ok()?.path().to_owned()));
        let main = self.repo.commondir().parent().filter(|_| self.repo.is_worktree()).map(Path::to_owned);
        let roots = linked.chain(main).filter_map(|top| top.join(&self.prefix).canonicalize().ok());
        roots.filter(|root| *root != self.root).collect()
    }

    /// A project path as seen from the top of the repository.
    pub fn repository_path(&self, path: &str) -> String {
        if self.prefix.is_empty() { path.to_owned() } else { format!("{}/{path}", self.prefix) }
    }

    /// The inverse of `repository_path`.
    pub fn project_path<'a>(&self, path: &'a str) -> Option<&'a str> {
        if self.prefix.is_empty() { Some(path) } else { path.strip_prefix(&self.prefix)?.strip_prefix('/') }
    }
}
