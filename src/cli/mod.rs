//! Arguments, dispatch, all printing and the exit status.

mod commands;
mod generated;
mod hook;
mod output;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Parser;
use clap::error::{ContextKind, ErrorKind};

pub use commands::command;
use commands::{Cli, Verb};
use generated::completions;
use output::Output;

use crate::refusal::Code;
use crate::verbs::{brief, status};
use crate::workspace::Context;

#[allow(clippy::disallowed_methods, reason = "the one place that reads the environment")]
fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

fn context() -> Context {
    let mut context = Context::default();
    context.cwd = std::env::current_dir().unwrap_or_default();
    context.session_folder = variable("CLAUDE_PROJECT_DIR").map(PathBuf::from);
    context.claude_config = variable("CLAUDE_CONFIG_DIR").map(PathBuf::from);
    context.home = variable("HOME").or_else(|| variable("USERPROFILE")).map(PathBuf::from);
    context.search_path = variable("PATH");
    context
}

pub fn main() -> u8 {
    let (args, mut context): (Vec<_>, _) = (std::env::args_os().collect(), context());
    // The hooks run all the time, and building clap's tree costs as much as the rest of their work.
    match args.get(1..) {
        Some([verb]) if verb == "gate-guard" => return hook::guard(&context, false),
        Some([verb]) if verb == "brief" => {
            return Output::new(false).run(&context, || brief::run(&context, brief::Args {}));
        }
        _ if variable(completions::COMPLETE).is_some() => return completions::complete(args),
        _ => {}
    }
    let cli = match Cli::try_parse_from(&args) {
        Ok(cli) => cli,
        Err(error) if matches!(error.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayVersion) => {
            let _ = command().try_get_matches_from(&args).err().unwrap_or(error).print();
            return 0;
        }
        Err(error) => return usage(&error, args.iter().take_while(|arg| *arg != "--").any(|arg| arg == "--json")),
    };
    let output = Output::new(cli.json);
    if let Some(folder) = cli.directory {
        context.cwd = context.cwd.join(&folder);
        if !context.cwd.is_dir() {
            return output.refuse(
                &Code::Usage.because(format!("{} is not a folder", folder.display()), "give -C a folder that exists"),
            );
        }
    }
    cli.verb.unwrap_or(Verb::Status(status::Args::default())).run(&context, &output)
}

/// clap would exit 2, which only a hook's block may.
fn usage(error: &clap::Error, json: bool) -> u8 {
    let rendered = error.render().to_string();
    let (cause, rest) = rendered.trim_start_matches("error: ").split_once("\n\n").unwrap_or((&rendered, ""));
    let tips = rest
        .lines()
        .map(str::trim)
        .filter_map(|line| line.strip_prefix("tip: ").or(line.starts_with("Usage: ").then_some(line)));
    // The choices are listed anyway, and the nearest to `invalid` is its opposite.
    let tips = tips.filter(|tip| !tip.starts_with("a similar value"));
    let meant = match error.get(ContextKind::InvalidSubcommand).map(ToString::to_string).as_deref() {
        Some("detour" | "pause") => Some("pm-engine push-detour"),
        Some("resume") => Some("pm-engine pop-detour"),
        Some("review") => Some("pm-engine record-gate-review"),
        Some("archive" | "done") => Some("pm-engine update-epic <id> --status archived"),
        _ => None,
    };
    let remedy: Vec<_> = meant
        .map(|verb| format!("try `{verb}`"))
        .into_iter()
        .chain(tips.map(|tip| tip.replace("Usage:", "usage:")))
        .chain(["add --help for more".into()])
        .collect();
    let cause = crate::text::clip(&cause.split_whitespace().collect::<Vec<_>>().join(" "), usize::MAX);
    // A value that is refused for its size must not be echoed whole.
    let cause = match cause.rsplit_once("' for '") {
        Some((start, end)) => format!("{}' for '{end}", crate::text::clip(start, 120)),
        None => crate::text::clip(&cause, 600),
    };
    Output::new(json).refuse(&Code::Usage.because(cause, remedy.join("; ")))
}
