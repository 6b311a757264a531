use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::refusal::Refusal;
use crate::session;
use crate::survey::Survey;
use crate::view::briefing::briefing;
use crate::view::{Page, Report};
use crate::workspace::Context;

/// Print the briefing that starts an agent's session
///
/// At most 2,000 characters, and nothing outside a project. With --json it is in the form of a SessionStart hook.
#[derive(clap::Args, Default)]
#[command(after_help = "Examples:
  pm-engine brief")]
pub struct Args {}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    #[serde(skip_serializing_if = "Option::is_none")]
    hook_specific_output: Option<Briefing>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Briefing {
    hook_event_name: &'static str,
    additional_context: String,
}

pub fn run(context: &Context, _: Args) -> Result<Output> {
    let briefing = context.project_if_any().map(|project| {
        let overview = session::read(project).and_then(|state| Survey::new(project, &state).overview(&session::now()));
        // The host shows the agent a hook's output only when it exits 0.
        overview.map_err(Refusal::from).map_or_else(
            |refusal| format!("pm-engine: {refusal}; {}\n", refusal.remedy),
            |overview| briefing(&overview),
        )
    });
    Ok(Output {
        hook_specific_output: briefing
            .map(|additional_context| Briefing { hook_event_name: "SessionStart", additional_context }),
    })
}

impl Report for Output {
    fn write(&self, page: &mut Page) {
        page.block(self.hook_specific_output.as_ref().map_or("", |briefing| &briefing.additional_context));
    }
}
