use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use schemars::JsonSchema;
use serde::Serialize;

use crate::model::State;
use crate::refusal::Code;
use crate::rules::merge;
use crate::store::files::{self, Durability};
use crate::store::read_state_text;
use crate::view::{Page, Report};
use crate::workspace::Context;

/// Merge two versions of the state into OURS (git's merge driver)
///
/// Three-way by epic, link, story and frame. `init` registers it, and git calls it.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pm-engine merge-state base.json ours.json theirs.json")]
pub struct Args {
    /// The common ancestor; may be empty
    base: PathBuf,
    /// Our version, which receives the result
    ours: PathBuf,
    /// Their version
    theirs: PathBuf,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    /// Values that lost to the other side's.
    reports: Vec<String>,
}

pub fn run(context: &Context, args: Args) -> Result<Output> {
    let read = |path: &Path| read_state_text(&context.cwd.join(path)).and_then(State::parse);
    let side = |name: &str, path: &Path| {
        let remedy = "mend that side, then run `pm-engine repair`";
        read(path).map_err(|fault| {
            Code::StateUnreadable.because(format!("{name} version of the state cannot be read: {fault}"), remedy)
        })
    };
    // Without a readable base, everything on both sides counts as added.
    let (base, ours, theirs) = (read(&args.base).ok(), side("our", &args.ours)?, side("their", &args.theirs)?);
    let own_work = context.project_if_any().and_then(|project| project.store.journal().last_active());
    let merged = merge::merge(base, &ours, &theirs, own_work.as_ref())?;
    let written = files::replace(&context.cwd.join(&args.ours), merged.text.as_bytes(), Durability::Cached);
    written.with_context(|| format!("could not write {}", args.ours.display()))?;
    merged.reports.iter().for_each(|report| context.warn(format!("merging the state: {report}")));
    Ok(Output { reports: merged.reports })
}

impl Report for Output {
    fn write(&self, _: &mut Page) {}
}
