use std::path::PathBuf;

use anyhow::{Context as _, Result};

pub use super::Generated as Output;
use crate::workspace::Context;

/// Print the man page, or write one for every verb
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pm-engine man | man -l -
  pm-engine man ~/.local/share/man/man1")]
pub struct Args {
    /// The folder to write them into
    folder: Option<PathBuf>,
}

pub fn run(context: &Context, args: Args) -> Result<Output> {
    let (command, mut page) =
        (<crate::cli::Cli as clap::CommandFactory>::command().disable_help_subcommand(true), Vec::new());
    let Some(folder) = args.folder.map(|folder| context.cwd.join(folder)) else {
        clap_mangen::Man::new(command).render(&mut page)?;
        return Ok(Output { text: String::from_utf8(page)? });
    };
    let written = std::fs::create_dir_all(&folder).and_then(|()| clap_mangen::generate_to(command, &folder));
    written.with_context(|| format!("could not write to {}", folder.display()))?;
    Ok(Output { text: format!("Wrote the man pages to {}\n", crate::text::one_line(&folder.to_string_lossy())) })
}
