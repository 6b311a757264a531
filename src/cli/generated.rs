//! Verbs that print something generated from the command tree or the types.

use std::ffi::OsString;

use clap_complete::engine::{ArgValueCandidates, CompletionCandidate};
use schemars::JsonSchema;
use serde::Serialize;

use crate::view::{Page, Report};

/// The variable with which a completion script calls back.
pub const COMPLETE: &str = "PM_ENGINE_COMPLETE";

#[derive(Serialize, JsonSchema)]
pub struct Generated {
    text: String,
}

impl Report for Generated {
    fn write(&self, page: &mut Page) {
        page.verbatim(&self.text);
    }
}

pub fn schema_of<T: JsonSchema>() -> schemars::Schema {
    schemars::generate::SchemaSettings::default().for_serialize().into_generator().into_root_schema_for::<T>()
}

fn epic_ids() -> Vec<CompletionCandidate> {
    let context = super::context();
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
    let command = || super::command().mut_subcommands(|verb| verb.mut_args(offer_ids));
    u8::from(
        clap_complete::CompleteEnv::with_factory(command)
            .var(COMPLETE)
            .try_complete(args, std::env::current_dir().ok().as_deref())
            .is_err(),
    )
}

pub mod completions {
    use anyhow::{Context as _, Result};
    use clap_complete::env::Shells;

    pub use super::Generated as Output;
    use crate::workspace::Context;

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
        shell.write_registration(super::COMPLETE, "pm-engine", "pm-engine", "pm-engine", &mut script)?;
        Ok(Output { text: String::from_utf8(script)? })
    }
}

pub mod man {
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
}

pub mod schema {
    use anyhow::Result;
    use schemars::JsonSchema;
    use serde::Serialize;

    use crate::cli::commands::output_schema;
    use crate::cli::output::Failure;
    use crate::model::StateFile;
    use crate::refusal::Code;
    use crate::view::{Page, Report};
    use crate::workspace::Context;

    /// Print the JSON Schema of the state file or of a verb's --json output
    #[derive(clap::Args)]
    #[command(after_help = "Examples:
  pm-engine schema
  pm-engine schema check")]
    pub struct Args {
        /// `state`, `error` or a verb
        #[arg(default_value = "state")]
        name: String,
    }

    #[derive(Serialize, JsonSchema)]
    pub struct Output(serde_json::Value);

    pub fn run(_: &Context, args: Args) -> Result<Output> {
        let schema = match args.name.to_lowercase().as_str() {
            "state" => Some(schemars::schema_for!(StateFile)),
            "error" => Some(super::schema_of::<Failure>()),
            verb => output_schema(verb),
        };
        let unknown = || {
            Code::Usage.because(
                format!("there is no schema named '{}'", args.name),
                "name `state`, `error` or a verb from `pm-engine --help`",
            )
        };
        Ok(Output(schema.ok_or_else(unknown)?.to_value()))
    }

    impl Report for Output {
        fn write(&self, page: &mut Page) {
            page.verbatim(&format!("{:#}\n", self.0));
        }
    }
}
