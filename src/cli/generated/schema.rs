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
