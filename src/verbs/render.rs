use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::rules::reconcile;
use crate::session::{self, IndexOutcome};
use crate::view::{Page, Report};
use crate::workspace::Context;

/// Write PROJECT.md anew
///
/// Every write does this too. A PROJECT.md that pm-engine did not generate is never overwritten.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pm-engine render")]
pub struct Args {}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    index: IndexOutcome,
}

pub fn run(context: &Context, _: Args) -> Result<Output> {
    let project = context.project()?;
    session::transact(project, |session| {
        for id in reconcile::clear_unanswerable_flags(&mut session.state)? {
            project.warn(format!(
                "cleared reconcileNeeded on '{id}': it has no frame and no armed link, so nothing could answer it"
            ));
        }
        Ok(Output { index: session::write_index(project, &session.state)? })
    })
}

impl Report for Output {
    fn write(&self, page: &mut Page) {
        page.line(match self.index {
            IndexOutcome::Written => "Wrote PROJECT.md",
            IndexOutcome::Unchanged => "PROJECT.md is up to date",
            IndexOutcome::UsersOwn => {
                "PROJECT.md is your own, so it was left alone; move it away to have one generated"
            }
        });
    }
}
