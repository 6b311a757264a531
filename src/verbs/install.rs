use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::plugin;
use crate::view::{Page, Report};
use crate::workspace::Context;

/// Install the Claude Code plugin for this user
///
/// Unpacks it to skills/pm in Claude Code's config folder, with the hooks pointing at this binary. It never overwrites
/// what it did not write. Run it again after upgrading or moving the binary.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pm-engine install")]
pub struct Args {}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    folder: PathBuf,
    changed: bool,
}

pub fn run(context: &Context, _: Args) -> Result<Output> {
    let config = context.claude_config()?;
    let folder = plugin::folder_in(&config);
    let changed = plugin::install(&folder, &std::env::current_exe()?)?;
    if let Some(name) =
        plugin::enabled_namesakes(&config, context.project_if_any().map(|project| project.root.as_path())).first()
    {
        context.warn(format!("the plugin {name} has the same name; remove it with `claude plugin uninstall {name}`"));
    }
    Ok(Output { folder, changed })
}

impl Report for Output {
    fn write(&self, page: &mut Page) {
        match self.changed {
            true => page
                .line(format!("Installed the pm plugin in {}", self.folder.display()))
                .line("Start Claude Code anew, then try /pm:status"),
            false => page.line(format!("The pm plugin in {} is up to date", self.folder.display())),
        };
    }
}
