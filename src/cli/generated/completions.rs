use std::ffi::OsString;

use anyhow::{Context as _, Result};
use clap_complete::engine::{ArgValueCandidates, CompletionCandidate};
use clap_complete::env::Shells;

pub use super::Generated as Output;
use crate::workspace::Context;

/// The variable with which a completion script calls back.
pub const COMPLETE: &str = "PM_ENGINE_COMPLETE";

/// Print a completion script that also offers epic ids
#[derive(clap::Args)]
#[command(after_help = "Examples:
  source <(pm-engine completions bash)
  pm-engine completions fish | source")]
pub struct Args {
    /// The shell that will load it
    #[arg(ignore_case = true, value_parser = ["bash", "zsh", "fish", "elvish", "powershell"])]
    shell: String,
}

pub fn run(_: &Context, args: Args) -> Result<Output> {
    let (shells, mut script) = (Shells::builtins(), Vec::new());
    let shell = shells.completer(&args.shell.to_lowercase()).context("that shell is not known")?;
    shell.write_registration(COMPLETE, "pm-engine", "pm-engine", "pm-engine", &mut script)?;
    Ok(Output { text: String::from_utf8(script)? })
}

fn epic_ids() -> Vec<CompletionCandidate> {
    let context = crate::cli::context();
    let Some(state) = context.project_if_any().and_then(|project| project.store.load().ok()) else { return Vec::new() };
    let candidate = |epic: &crate::model::Epic| {
        CompletionCandidate::new(epic.id.to_string())
            .help(Some(crate::text::clip(&epic.title, 60).into()))
            .hide(epic.is_archived())
    };
    state.epics().map(candidate).collect()
}

/// Answers a completion script's call.
pub fn complete(args: Vec<OsString>) -> u8 {
    let offer_ids = |arg: clap::Arg| match arg.get_id().as_str() {
        "epic" | "detour" | "parent" | "carried_to" => arg.add(ArgValueCandidates::new(epic_ids)),
        _ => arg,
    };
    let command = || crate::cli::command().mut_subcommands(|verb| verb.mut_args(offer_ids));
    u8::from(
        clap_complete::CompleteEnv::with_factory(command)
            .var(COMPLETE)
            .try_complete(args, std::env::current_dir().ok().as_deref())
            .is_err(),
    )
}
