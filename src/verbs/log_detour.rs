use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::evidence::{self, Finding, Span};
use crate::model::log::{MINIMAL, Row};
use crate::model::{EpicId, Sha, Text};
use crate::refusal::Code;
use crate::session;
use crate::text::some_of;
use crate::view::evidence::headline;
use crate::view::{Page, Report};
use crate::workspace::Context;

/// Log a minimal detour: a small fix that is already committed
///
/// No frame, no epic and no gate. The commit is not attributed to the active epic.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pm-engine log-detour fixed a typo in the auth header
  pm-engine log-detour --sha HEAD~2 'bumped the timeout'")]
pub struct Args {
    /// What was fixed
    #[arg(required = true)]
    text: Vec<String>,
    /// The commit of the fix [default: HEAD]
    #[arg(long, value_name = "REV")]
    sha: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    sha: Option<Sha>,
    epic: Option<EpicId>,
    note: String,
    /// What the commit broke in the active epic's plan.
    findings: Vec<Finding>,
}

pub fn run(context: &Context, args: Args) -> Result<Output> {
    let project = context.project()?;
    let note: Text = args.text.join(" ").parse().map_err(|cause| {
        Code::InvalidValue.because(format!("the note cannot be logged: {cause}"), "say what was fixed")
    })?;
    session::transact(project, |session| {
        let sha = match &args.sha {
            Some(revision) => Some(project.require_history("--sha")?.resolve(revision)?),
            None => project.history()?.map(|(_, head)| head),
        };
        let mut findings = Vec::new();
        if let (Some(sha), Some(git), Some(epic)) = (&sha, project.git()?, session.state.active()) {
            let span = Span::since(git.first_parent(sha)).until(sha.clone());
            findings = evidence::gather(project, &session.state, epic, span)?.findings;
            findings.retain(Finding::is_breaking);
            if !findings.is_empty() {
                let broken = some_of(findings.iter().map(headline), 3);
                project.warn(format!(
                    "this fix broke what the plan of '{}' cites: {broken}; see `pm-engine evidence {} --since {}~`",
                    epic.id,
                    epic.id.arg(),
                    sha.short()
                ));
            }
        }
        let holders = session.state.epics().filter(|epic| {
            !epic.is_archived() && sha.as_ref().is_some_and(|sha| epic.attributed_commits.contains(sha))
        });
        for id in holders.map(|epic| epic.id.clone()).collect::<Vec<_>>() {
            session.state.epic_mut(&id)?.attributed_commits.retain(|other| Some(other) != sha.as_ref());
        }
        let (epic, note) = (session.state.header.active.clone(), String::from(note));
        let row = Row {
            time: session.now.clone(),
            sha: sha.as_ref().map(|sha| sha.short().into()),
            kind: MINIMAL.into(),
            epic: epic.clone(),
            note: note.clone(),
        };
        project.store.append_to_log(&session.lock, &row)?;
        Ok(Output { sha, epic, note, findings })
    })
}

impl Report for Output {
    fn write(&self, page: &mut Page) {
        let at = self.sha.as_ref().map(|sha| format!(" at {}", sha.short())).unwrap_or_default();
        page.line(format!("Logged a minimal detour{at}: {}", self.note));
    }
}
