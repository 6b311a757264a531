//! The merge driver's place in git's configuration, and the sides of a conflict.

use anyhow::{Context, Result};
use git2::ConfigLevel;

use super::{Git, sha};

const DRIVER: &str = "merge.pm-state.driver";

impl Git {
    pub fn merge_driver(&self) -> Option<String> {
        self.repo.config().ok()?.get_string(DRIVER).ok()
    }

    pub fn set_merge_driver(&self, command: &str) -> Result<()> {
        let mut config = self.repo.config()?.open_level(ConfigLevel::Local)?;
        config.set_str(DRIVER, command).context("could not register the merge driver in git's configuration")
    }

    /// The base, ours and theirs of a file that git left unmerged. The base is empty if both sides added the file.
    pub fn conflict_sides(&self, path: &str) -> Option<[Vec<u8>; 3]> {
        let index = self.repo.index().ok()?;
        let path = self.repository_path(path);
        let stage = |number| self.blob(&sha(index.get_path(path.as_ref(), number)?.id)).ok();
        Some([stage(1).unwrap_or_default(), stage(2)?, stage(3)?])
    }
}
