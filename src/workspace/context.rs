//! Where a call was made from.

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Project, discovery};
use crate::refusal::Code;

/// The command line fills this in, so that nothing else reads the environment.
#[derive(Default)]
pub struct Context {
    pub cwd: PathBuf,
    /// `CLAUDE_PROJECT_DIR`.
    pub session_folder: Option<PathBuf>,
    pub home: Option<PathBuf>,
    /// `CLAUDE_CONFIG_DIR`.
    pub claude_config: Option<PathBuf>,
    pub search_path: Option<std::ffi::OsString>,
    project: OnceCell<Project>,
    warnings: RefCell<Vec<String>>,
}

impl Context {
    /// The project of the first of `starts` that has one; then of the session's folder; then of our own.
    pub fn root_for(&self, starts: &[&Path]) -> Option<PathBuf> {
        let mut starts = starts.iter().copied().chain(self.session_folder.as_deref()).chain([self.cwd.as_path()]);
        starts.find_map(|start| discovery::project_root(&discovery::real_path(&self.cwd.join(start))))
    }

    pub fn project_if_any(&self) -> Option<&Project> {
        match self.project.get() {
            Some(project) => Some(project),
            None => self.root_for(&[&self.cwd]).map(|root| self.adopt(root)),
        }
    }

    pub fn project(&self) -> Result<&Project> {
        let refusal = || match discovery::emptied_root(&self.cwd) {
            Some(root) => Code::NoProject.because(
                format!(
                    "the state has vanished from {}; a git stash, reset or branch switch does this",
                    root.display()
                ),
                "go back, restore it with `pm-engine repair`, or start afresh with `pm-engine init`",
            ),
            None => Code::NoProject.because(
                format!("there is no project at or above {}", self.cwd.display()),
                "create one with `pm-engine init`",
            ),
        };
        Ok(self.project_if_any().ok_or_else(refusal)?)
    }

    pub fn adopt(&self, root: PathBuf) -> &Project {
        self.project.get_or_init(|| Project::at(root))
    }

    pub fn claude_config(&self) -> Result<PathBuf> {
        let folder = self.claude_config.clone().or_else(|| Some(self.home.as_ref()?.join(".claude")));
        Ok(self.cwd.join(folder.ok_or_else(|| {
            Code::Usage.because("there is no home folder to find Claude Code's in", "set CLAUDE_CONFIG_DIR")
        })?))
    }

    pub fn warn(&self, warning: String) {
        self.warnings.borrow_mut().push(warning);
    }

    pub fn take_warnings(&self) -> Vec<String> {
        self.project.get().map(Project::take_warnings).into_iter().flatten().chain(self.warnings.take()).collect()
    }
}
