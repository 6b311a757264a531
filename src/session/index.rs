//! Keeping `PROJECT.md` in step with the state.

use anyhow::Result;

use crate::model::{State, paths};
use crate::store::files::{self, Durability};
use crate::view::index;
use crate::workspace::Project;
use crate::{limits, text};

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum IndexOutcome {
    Written,
    Unchanged,
    /// Neither engine generated the file, so it was left alone.
    UsersOwn,
}

pub fn write_index(project: &Project, state: &State) -> Result<IndexOutcome> {
    let path = project.root.join(paths::INDEX);
    let present = match files::read_up_to(&path, limits::STATE_BYTES) {
        Ok(bytes) => Some(text::decode(&bytes).replace("\r\n", "\n")),
        Err(_) if path.symlink_metadata().is_ok() => return Ok(IndexOutcome::UsersOwn),
        Err(_) => None,
    };
    // A power cut can leave a renamed file empty, and an empty one holds nothing of anybody's.
    if present.as_ref().is_some_and(|text| !text.is_empty() && !index::is_generated(text)) {
        return Ok(IndexOutcome::UsersOwn);
    }
    let open = index::open_epics(state);
    let text = index::render(state, &open, &project.progress_of_each(&open));
    if present.as_ref() == Some(&text) {
        files::discard_draft(&path);
        return Ok(IndexOutcome::Unchanged);
    }
    files::replace(&path, text.as_bytes(), Durability::Cached)
        .map_err(|error| anyhow::anyhow!("could not write {}: {error}", paths::INDEX))?;
    Ok(IndexOutcome::Written)
}
