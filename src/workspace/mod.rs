//! A project on disk: finding it, and reading its plans.

mod changes;
mod context;
pub mod discovery;
mod plans;

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

pub use changes::split_archive_name;
pub use context::Context;

use crate::git::Git;
use crate::limits;
use crate::model::{Sha, Uncommitted};
use crate::refusal::Code;
use crate::store::{Store, files};

/// Whatever costs time is looked at on first use and remembered for this one call.
pub struct Project {
    pub root: PathBuf,
    pub store: Store,
    git: OnceCell<Option<Git>>,
    live_changes: OnceCell<Vec<String>>,
    archives: OnceCell<HashMap<String, Vec<String>>>,
    default_schema: OnceCell<Option<String>>,
    has_own_schemas: OnceCell<bool>,
    tracked_by_schema: RefCell<HashMap<String, Option<String>>>,
    warnings: RefCell<Vec<String>>,
}

impl Project {
    pub fn at(root: PathBuf) -> Self {
        Self {
            store: Store::new(&root),
            root,
            git: OnceCell::new(),
            live_changes: OnceCell::new(),
            archives: OnceCell::new(),
            default_schema: OnceCell::new(),
            has_own_schemas: OnceCell::new(),
            tracked_by_schema: RefCell::default(),
            warnings: RefCell::default(),
        }
    }

    pub fn git(&self) -> Result<Option<&Git>> {
        if let Some(git) = self.git.get() {
            return Ok(git.as_ref());
        }
        let opened = Git::open(&self.root)?;
        Ok(self.git.get_or_init(|| opened).as_ref())
    }

    /// The repository and its HEAD, once there is a commit.
    pub fn history(&self) -> Result<Option<(&Git, Sha)>> {
        Ok(self.git()?.and_then(|git| Some((git, git.head()?))))
    }

    /// Empty without git.
    pub fn uncommitted(&self) -> Result<Uncommitted> {
        Ok(self.git()?.map(Git::uncommitted).transpose()?.unwrap_or_default())
    }

    /// The repository, for something that cannot be done without a commit.
    pub fn require_history(&self, purpose: &str) -> Result<&Git> {
        match self.git()? {
            Some(git) if git.head().is_some() => Ok(git),
            Some(_) => {
                Code::NoGit.refuse(format!("{purpose} needs a commit, and there is none yet"), "commit the work first")
            }
            None => {
                Code::NoGit.refuse(format!("{purpose} needs a git repository"), "run `git init` and commit the work")
            }
        }
    }

    /// The project asks for the merge driver, and this clone has none.
    pub fn lacks_merge_driver(&self) -> bool {
        self.root.join(".conductor/.gitattributes").exists()
            && self.git().is_ok_and(|git| git.is_some_and(|git| git.merge_driver().is_none()))
    }

    pub fn warn(&self, warning: impl Into<String>) {
        let (warning, mut warnings) = (warning.into(), self.warnings.borrow_mut());
        if warnings.last() != Some(&warning) {
            warnings.push(warning);
        }
    }

    pub fn take_warnings(&self) -> Vec<String> {
        self.warnings.take()
    }

    pub fn read_text(&self, path: &str) -> std::io::Result<Option<String>> {
        files::read_text_if_present(&self.root.join(path), limits::PLAN_FILE_BYTES)
    }

    /// The sorted names in a folder, less hidden ones, each with whether it is a folder itself.
    pub fn list(&self, folder: &str) -> Vec<(String, bool)> {
        let describe = |entry: std::fs::DirEntry| {
            let name = entry.file_name().into_string().ok().filter(|name| !name.starts_with('.'))?;
            Some((name, entry.file_type().ok()?.is_dir()))
        };
        let mut names: Vec<_> =
            std::fs::read_dir(self.root.join(folder)).into_iter().flatten().flatten().filter_map(describe).collect();
        names.sort_unstable();
        names
    }

    /// Every file beneath a folder, relative to it.
    pub fn files_under(&self, folder: &str) -> Vec<String> {
        let expand = |(name, is_folder): (String, bool)| match is_folder {
            true => {
                self.files_under(&format!("{folder}/{name}")).into_iter().map(|file| format!("{name}/{file}")).collect()
            }
            false => vec![name],
        };
        self.list(folder).into_iter().flat_map(expand).collect()
    }

    /// A typed path as the project stores it. It is read from `cwd` unless only the project root has such a file.
    pub fn relative(&self, cwd: &Path, typed: &str) -> Result<String> {
        let from_cwd = cwd.join(typed);
        let path = if !from_cwd.exists() && self.root.join(typed).exists() { self.root.join(typed) } else { from_cwd };
        match discovery::within(&self.root, &discovery::real_path(&path)) {
            Some(path) if !path.is_empty() => Ok(path),
            _ => Code::InvalidValue
                .refuse(format!("'{typed}' is not inside the project"), "name a file or folder in the project"),
        }
    }
}
