use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::session;
use crate::survey::Survey;
use crate::survey::overview::Overview;
use crate::view::{self, Page, Report, Tone};
use crate::workspace::Context;

/// Show where things stand
///
/// What is owed, the detour stack, progress, gates, the queue and the next step. `pm-engine` alone does the same.
#[derive(clap::Args, Default)]
#[command(after_help = "Examples:
  pm-engine status
  pm-engine status --short")]
pub struct Args {
    /// One line for a prompt or a status line; nothing outside a project
    #[arg(long)]
    short: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    #[serde(flatten)]
    overview: Option<Overview>,
    #[serde(skip)]
    is_short: bool,
}

pub fn run(context: &Context, args: Args) -> Result<Output> {
    if args.short && context.project_if_any().is_none() {
        return Ok(Output { overview: None, is_short: true });
    }
    let project = context.project()?;
    let overview = Survey::new(project, &session::read(project)?).overview(&session::now())?;
    // Once this clone has written, every write says it, and `status` is spared opening git.
    if !args.short && !project.store.has_journal() && project.lacks_merge_driver() {
        project.warn(session::NO_DRIVER);
    }
    Ok(Output { overview: Some(overview), is_short: args.short })
}

impl Report for Output {
    fn write(&self, page: &mut Page) {
        match &self.overview {
            Some(overview) if self.is_short => drop(page.fit(Tone::Plain, view::one_line_status(overview)).end()),
            Some(overview) => view::write_status(page, overview),
            None => {}
        }
    }
}
