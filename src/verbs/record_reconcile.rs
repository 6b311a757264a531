use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::common::one_of;
use crate::limits;
use crate::model::{EpicId, Ruling, Text, Verdict};
use crate::plan::reply::{self, Reply};
use crate::refusal::Code;
use crate::rules::next::Step;
use crate::session::{self, verdict};
use crate::store::files;
use crate::text::{self, some_of};
use crate::view::{Page, Report};
use crate::workspace::Context;

/// Record the verdict on a paused plan after a detour
///
/// This is the only thing that ends an obligation. After `invalidated`, the amendments are pending until the plan
/// changes.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pm-engine record-reconcile add-oauth --detour fix-login --verdict valid
  pm-engine record-reconcile add-oauth --detour fix-login --verdict invalidated --amendment 'use src/session.rs'
  pm-engine record-reconcile add-oauth --detour fix-login --from reply.txt")]
pub struct Args {
    /// The epic that was paused
    epic: EpicId,
    /// The detour that the plan was checked against
    #[arg(long, value_name = "ID")]
    detour: EpicId,
    /// Whether the plan still holds
    #[arg(long, required_unless_present = "from", ignore_case = true, value_parser = one_of::<Ruling>(Ruling::WORDS))]
    verdict: Option<Ruling>,
    /// One change that the plan needs, kept verbatim; may repeat
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    amendment: Vec<Text>,
    /// Changes with ';' between them, or `none`
    #[arg(long, value_name = "LIST", conflicts_with = "amendment", allow_hyphen_values = true)]
    amendments: Option<Text>,
    /// Read a reviewer's VERDICT: and AMENDMENTS: reply from a file, or `-` for stdin
    #[arg(long, value_name = "FILE", conflicts_with_all = ["verdict", "amendment", "amendments"])]
    from: Option<PathBuf>,
    /// A colliding requirement that the plan is meant to overwrite; may repeat
    #[arg(long, value_name = "SUBJECT")]
    overwrite: Vec<Text>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    epic: EpicId,
    detour: EpicId,
    #[serde(flatten)]
    verdict: Verdict,
    next: Step,
}

pub fn run(context: &Context, args: Args) -> Result<Output> {
    let project = context.project()?;
    let reply = match (&args.from, args.verdict) {
        (Some(source), _) => read_reply(context, source)?,
        (None, ruling) => {
            let list =
                args.amendments.as_ref().map(Text::as_str).filter(|list| !list.trim().eq_ignore_ascii_case("none"));
            let listed = list
                .into_iter()
                .flat_map(|list| list.split(';'))
                .map(str::trim)
                .filter(|item| !item.is_empty())
                .map(str::to_owned);
            Reply {
                ruling: ruling.unwrap_or_default(),
                amendments: listed.chain(args.amendment.into_iter().map(String::from)).collect(),
                notes: None,
            }
        }
    };
    session::transact(project, |session| {
        let epic = session.find(&args.epic)?;
        let detour = session.state.spelling_of(&args.detour).unwrap_or(args.detour);
        let verdict = verdict::record(
            session,
            &epic,
            &detour,
            reply,
            None,
            args.overwrite.into_iter().map(String::from).collect(),
        )?;
        match (&verdict.verdict, verdict.amendments.is_empty()) {
            (Ruling::Valid, false) => {
                project.warn("the verdict is `valid` and yet lists amendments; nothing will hold the plan to them")
            }
            (Ruling::Invalidated, true) => project
                .warn("the verdict is `invalidated` and lists no amendments; say what must change with --amendment"),
            _ => {}
        }
        if !verdict.changed_while_owed.is_empty() {
            project.warn(format!(
                "files changed while the reconcile was owed: {}",
                some_of(&verdict.changed_while_owed, 20)
            ));
        }
        Ok(Output { epic, detour, verdict, next: session.survey().next()? })
    })
}

fn read_reply(context: &Context, source: &std::path::Path) -> Result<Reply> {
    let bytes = match source.to_str() {
        Some("-") => files::read_stream(std::io::stdin(), 0, limits::PLAN_FILE_BYTES),
        _ => std::fs::File::open(context.cwd.join(source))
            .and_then(|file| files::read_stream(file, 0, limits::PLAN_FILE_BYTES)),
    };
    let reply = bytes.map_err(|error| error.to_string()).and_then(|bytes| reply::parse(&text::decode(&bytes)));
    let remedy = "give a line `VERDICT: valid` or `VERDICT: invalidated`, then `AMENDMENTS:` with one a line";
    Ok(reply.map_err(|cause| {
        Code::InvalidValue.because(format!("the reply in {} cannot be used: {cause}", source.display()), remedy)
    })?)
}

impl Report for Output {
    fn write(&self, page: &mut Page) {
        page.line(format!(
            "Recorded `{}` for '{}' against the detour '{}'",
            self.verdict.verdict, self.epic, self.detour
        ));
        self.next.write(page);
    }
}
