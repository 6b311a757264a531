use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::plugin;
use crate::text::{count, some_of};
use crate::view::{Page, Report};
use crate::workspace::Context;

/// Remove the Claude Code plugin
///
/// Removes only the files that `install` wrote and that are unchanged. Projects keep their state.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pm-engine uninstall")]
pub struct Args {}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    folder: PathBuf,
    removed: usize,
    /// Files that were edited since the install.
    kept: Vec<String>,
}

pub fn run(context: &Context, _: Args) -> Result<Output> {
    let folder = plugin::folder_in(&context.claude_config()?);
    let (removed, kept) = plugin::uninstall(&folder)?;
    Ok(Output { folder, removed, kept })
}

impl Report for Output {
    fn write(&self, page: &mut Page) {
        match self.removed {
            0 => page.line(format!("pm-engine has no plugin in {}", self.folder.display())),
            removed => page.line(format!("Removed {} from {}", count(removed, "file"), self.folder.display())),
        };
        if !self.kept.is_empty() {
            page.line(format!("Kept what you edited: {}", some_of(&self.kept, 20)));
        }
    }
}
