//! The list of verbs, grouped by task. Dispatch, the help and the schemas all come from it.

use std::path::PathBuf;

use clap::CommandFactory;

use super::output::Output;
use super::{generated, hook};
use crate::verbs::*;
use crate::workspace::Context;

/// Park interrupted work on a detour stack, and resume it only after its plan is checked
#[derive(clap::Parser)]
#[command(name = "pm-engine", version, max_term_width = 100)]
pub struct Cli {
    /// Run as if started in this folder
    #[arg(short = 'C', global = true, value_name = "DIR", help_heading = "Global options")]
    pub directory: Option<PathBuf>,
    /// Print one JSON document, for refusals too
    #[arg(long, global = true, help_heading = "Global options")]
    pub json: bool,
    #[command(subcommand)]
    pub verb: Option<Verb>,
}

macro_rules! verbs {
    ($($group:literal: $($variant:ident $module:ident),+;)+) => {
        #[derive(clap::Subcommand)]
        #[command(defer = true)]
        pub enum Verb {
            $($($variant($module::Args),)+)+
            GateGuard(hook::GuardArgs),
            ReconcilerHook(hook::ReconcilerArgs),
        }

        impl Verb {
            pub fn run(self, context: &Context, output: &Output) -> u8 {
                match self {
                    $($(Self::$variant(args) => output.run(context, || $module::run(context, args)),)+)+
                    Self::GateGuard(_) => hook::guard(context, output.json),
                    Self::ReconcilerHook(_) => hook::reconciler(context),
                }
            }
        }

        /// Each heading with its verbs' module names.
        const GROUPS: &[(&str, &[&str])] =
            &[$(($group, &[$(stringify!($module)),+]),)+ ("Hooks, which Claude Code runs", &["gate_guard", "reconciler_hook"])];

        /// The schema of a verb's `--json` output.
        pub fn output_schema(verb: &str) -> Option<schemars::Schema> {
            match verb.replace('-', "_").as_str() {
                $($(stringify!($module) => Some(generated::schema_of::<$module::Output>()),)+)+
                _ => None,
            }
        }
    };
}

use generated::{completions, man, schema};

verbs! {
    "See where things stand": Status status, Next next, List list, Show show, History history;
    "Take a detour": PushDetour push_detour, PopDetour pop_detour, DropDetour drop_detour, LogDetour log_detour,
        Evidence evidence, RecordReconcile record_reconcile;
    "Manage epics": AddEpic add_epic, UpdateEpic update_epic, RemoveEpic remove_epic, SetActive set_active,
        ClearActive clear_active, Sync sync;
    "Review and archive": RecordGateReview record_gate_review, Check check;
    "Set up and mend": Init init, Install install, Uninstall uninstall, Doctor doctor, Repair repair,
        SetGateGuard set_gate_guard, Render render;
    "For other programs": Brief brief, MergeState merge_state, Completions completions, Man man, Schema schema;
}

/// The whole tree, which only help and completion need. clap has no headings among verbs, so they are laid out here.
pub fn command() -> clap::Command {
    let mut command = Cli::command();
    command.build();
    let styles = command.get_styles();
    let (header, literal) = (*styles.get_header(), *styles.get_literal());
    let mut verbs = String::new();
    for (heading, modules) in GROUPS {
        verbs += &format!("{header}{heading}:{header:#}\n");
        for verb in modules.iter().filter_map(|module| command.find_subcommand(module.replace('_', "-"))) {
            verbs += &format!(
                "  {literal}{:<20}{literal:#}{}\n",
                verb.get_name(),
                verb.get_about().map(ToString::to_string).unwrap_or_default()
            );
        }
        verbs.push('\n');
    }
    let closing = "`pm-engine <verb> --help` shows a verb's flags and examples.";
    command.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{verbs}{header}Options:{header:#}\n{{options}}\n\n{closing}"
    ))
}
