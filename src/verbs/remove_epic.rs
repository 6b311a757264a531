use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::model::EpicId;
use crate::rules::mending::Mending;
use crate::rules::structure;
use crate::session;
use crate::survey::registry;
use crate::text::some_of;
use crate::view::{Page, Report};
use crate::workspace::Context;

/// Delete an epic from the state
///
/// Refused while a frame or an obligation names it. Its plan files stay, and `sync` does not register them again.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pm-engine remove-epic old-idea
  pm-engine remove-epic billing --cascade")]
pub struct Args {
    /// The epic to delete
    epic: EpicId,
    /// Delete its descendants too
    #[arg(long)]
    cascade: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    removed: Vec<EpicId>,
}

pub fn run(context: &Context, args: Args) -> Result<Output> {
    let project = context.project()?;
    session::transact(project, |session| {
        let id = session.find(&args.epic)?;
        let unsound =
            |epic| Ok(session.survey().committed_findings(epic)?.iter().any(|finding| finding.code.refuses_archive()));
        let family = structure::family(&session.state, &id);
        let archived = session.state.epics().filter(|epic| family.contains(&epic.id) && epic.is_archived());
        let sound = archived
            .filter_map(|epic| {
                unsound(epic).map(|unsound: bool| (!unsound || !epic.gated).then(|| epic.id.clone())).transpose()
            })
            .collect::<Result<Vec<_>>>()?;
        for epic in session.state.epics().filter(|epic| !family.contains(&epic.id)) {
            for link in epic.detour_links().filter(|link| family.contains(&link.epic) && !link.pauses.is_empty()) {
                project.warn(format!(
                    "the pauses and verdicts of '{}' for the detour '{}' went with it",
                    epic.id, link.epic
                ));
            }
        }
        let removed =
            structure::remove(&mut session.state, &id, args.cascade, |epic| Mending::of(epic, || project.plan(epic)))?;
        let header = &mut session.state.header;
        for epic in &removed {
            let sources = [
                project.has_live_change(&epic.id).then(|| epic.id.clone()),
                epic.plan_path.as_deref().map(registry::id_for_plan),
            ];
            header.removed_epics.extend(sources.into_iter().flatten());
        }
        // Its record vouched for its archive; one that did not leaves `check` failing.
        header.settled_archives.extend(sound.iter().flat_map(|id| project.archives_of(id)).cloned());
        Ok(Output { removed: removed.into_iter().map(|epic| epic.id).collect() })
    })
}

impl Report for Output {
    fn write(&self, page: &mut Page) {
        page.line(format!("Removed {}", some_of(self.removed.iter().map(|id| format!("'{id}'")), 20)));
    }
}
