use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::session;
use crate::view::{Page, Report};
use crate::workspace::Context;

/// Also hold code edits while amendments are pending
///
/// Off by default. The block while a reconcile is owed does not depend on this.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pm-engine set-gate-guard on
  pm-engine set-gate-guard")]
pub struct Args {
    /// Leave it out to see the present setting
    #[arg(value_enum, ignore_case = true)]
    setting: Option<Setting>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Setting {
    On,
    Off,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    gate_guard: bool,
}

pub fn run(context: &Context, args: Args) -> Result<Output> {
    let project = context.project()?;
    let Some(gate_guard) = args.setting.map(|setting| setting == Setting::On) else {
        return Ok(Output { gate_guard: project.store.load()?.header.gate_guard == Some(true) });
    };
    session::transact(project, |session| {
        let stored = &mut session.state.header.gate_guard;
        *stored = (gate_guard || stored.is_some()).then_some(gate_guard);
        Ok(Output { gate_guard })
    })
}

impl Report for Output {
    fn write(&self, page: &mut Page) {
        let setting = if self.gate_guard { "on" } else { "off" };
        page.line(format!(
            "The hold on code edits while amendments are pending is {setting}. An owed reconcile always blocks."
        ));
    }
}
