use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::common::one_of;
use crate::model::{Epic, EpicId, Lane, Priority, Role, Status};
use crate::session;
use crate::survey::overview::Summary;
use crate::survey::registry;
use crate::view::{Page, Report, Tone, parts};
use crate::workspace::Context;

/// List epics with their progress
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pm-engine list
  pm-engine list --status queued,blocked --lane openspec")]
pub struct Args {
    /// Include archived epics
    #[arg(long, short)]
    all: bool,
    /// Only these statuses
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = one_of::<Status>(Status::WORDS))]
    status: Vec<Status>,
    /// Only these lanes
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = one_of::<Lane>(Lane::WORDS))]
    lane: Vec<Lane>,
    /// Only these priorities
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = one_of::<Priority>(Priority::WORDS))]
    priority: Vec<Priority>,
    /// Only detours, or only planned epics
    #[arg(long, ignore_case = true, value_parser = one_of::<Role>(Role::WORDS))]
    role: Option<Role>,
    /// Only this epic's children
    #[arg(long, value_name = "EPIC")]
    parent: Option<EpicId>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    epics: Vec<Summary>,
    /// Archived epics that --all would add.
    hidden: usize,
}

pub fn run(context: &Context, args: Args) -> Result<Output> {
    let project = context.project()?;
    let mut state = session::read(project)?;
    let parent =
        args.parent.as_ref().map(|parent| registry::find(project, &mut state, parent, &session::now())).transpose()?;
    fn allows<T: PartialEq>(wanted: &[T], value: &T) -> bool {
        wanted.is_empty() || wanted.contains(value)
    }
    let is_wanted = |epic: &&Epic| {
        allows(&args.status, &epic.status)
            && allows(&args.lane, &epic.lane)
            && allows(&args.priority, &epic.priority)
            && allows(args.role.as_slice(), &epic.role)
            && (parent.is_none() || epic.parent == parent)
    };
    let (mut epics, hidden): (Vec<_>, Vec<_>) =
        state.epics().filter(is_wanted).partition(|epic| args.all || !args.status.is_empty() || !epic.is_archived());
    epics.sort_by_key(|epic| (&epic.status, &epic.priority));
    let summaries =
        epics.iter().zip(project.progress_of_each(&epics)).map(|(epic, progress)| Summary::of(epic, progress));
    Ok(Output { epics: summaries.collect(), hidden: hidden.len() })
}

impl Report for Output {
    fn write(&self, page: &mut Page) {
        parts::table(page, &self.epics);
        if self.hidden > 0 {
            page.put(Tone::Faint, format!("{} archived; --all shows them", self.hidden)).end();
        } else if self.epics.is_empty() {
            page.line("No epics match.");
        }
    }
}
