use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::evidence::{self, Evidence, Span};
use crate::model::EpicId;
use crate::session;
use crate::survey::registry;
use crate::text::quote;
use crate::view::{self, Page, Report};
use crate::workspace::Context;

/// Show what changed beneath an epic's plan
///
/// Requirements, paths and code names that the plan cites and that changed between the pause and the work tree,
/// gravest first. It is an index for a reviewer, never a verdict.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pm-engine evidence add-oauth
  pm-engine evidence add-oauth --since main~20 --full")]
pub struct Args {
    /// Defaults to the active epic
    epic: Option<EpicId>,
    /// Start at the pause for this detour [default: the earliest that is owed]
    #[arg(long, value_name = "ID", conflicts_with = "since")]
    detour: Option<EpicId>,
    /// Start at this revision instead of a pause
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// Do not stop at 9,000 characters
    #[arg(long)]
    full: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    #[serde(flatten)]
    evidence: Evidence,
    #[serde(skip)]
    budget: Option<usize>,
    #[serde(skip)]
    command: String,
}

pub fn run(context: &Context, args: Args) -> Result<Output> {
    let project = context.project()?;
    let mut state = session::read(project)?;
    let id = registry::named_or_active(project, &mut state, args.epic, &session::now())?;
    let (epic, detour) = (state.epic(&id)?, args.detour.map(|typed| state.spelling_of(&typed).unwrap_or(typed)));
    let (span, start) = match &args.since {
        Some(revision) => (
            Span::since(Some(project.require_history("--since")?.resolve(revision)?)),
            format!(" --since {}", quote(revision)),
        ),
        None => {
            let start = detour.as_ref().map(|detour| format!(" --detour {}", detour.arg())).unwrap_or_default();
            (Span::of_pause(project, &state, &project.store.journal(), epic, detour.as_ref())?, start)
        }
    };
    let (budget, command) =
        ((!args.full).then_some(view::evidence::BUDGET), format!("pm-engine evidence {}{start}", id.arg()));
    Ok(Output { evidence: evidence::gather(project, &state, epic, span)?, budget, command })
}

impl Report for Output {
    fn write(&self, page: &mut Page) {
        page.block(&view::evidence::text(&self.evidence, self.budget, &self.command));
    }
}
