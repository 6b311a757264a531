use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::evidence::{self, Finding, Span};
use crate::model::log::{MINIMAL, RETRACTED_MINIMAL, Row};
use crate::model::{Epic, EpicId, Sha, Text};
use crate::refusal::Code;
use crate::session::{self, Session};
use crate::text::{clip, some_of};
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
    /// Take that commit's entry back, and attribute the commit again; the text says why
    #[arg(long)]
    retract: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    sha: Option<Sha>,
    epic: Option<EpicId>,
    note: String,
    retracted: bool,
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
        let (mut logged, mut findings) = (sha.as_ref().map(|sha| sha.short().into()), Vec::new());
        if args.retract {
            logged = give_back(session, sha.as_ref())?.sha;
        } else if let Some(sha) = &sha {
            findings = breakage(session, sha)?;
            disown(session, sha, args.sha.is_none())?;
        }
        let (epic, note) = (session.state.header.active.clone(), String::from(note));
        let row = Row {
            time: session.now.clone(),
            sha: logged,
            kind: if args.retract { RETRACTED_MINIMAL } else { MINIMAL }.into(),
            epic: epic.clone(),
            note: note.clone(),
        };
        project.store.append_to_log(&session.lock, &row)?;
        Ok(Output { sha, epic, note, retracted: args.retract, findings })
    })
}

/// Returns the commit's entry, having attributed the commit to the epic that was active then.
fn give_back(session: &mut Session, commit: Option<&Sha>) -> Result<Row> {
    let forms: Vec<_> =
        commit.into_iter().flat_map(|commit| session.journal.earlier_forms(commit).chain([commit])).collect();
    let row =
        session.project.store.minimal_detours()?.into_iter().rfind(|row| forms.iter().any(|form| row.names(form)));
    let (Some(row), Some(commit), Some(git)) = (row, commit, session.project.git()?) else {
        return Code::InvalidValue
            .refuse("that commit is not logged as a minimal detour", "give --sha one from `pm-engine history`");
    };
    let lacks_it =
        |epic: &&Epic| !epic.is_archived() && !epic.has_withdrawn(commit) && !epic.attributed_commits.contains(commit);
    if let Some(id) = row.epic.as_ref().filter(|id| session.state.get(id).filter(lacks_it).is_some())
        && git.touches_source(commit)?
    {
        session.state.epic_mut(id)?.attributed_commits.push(commit.clone());
    }
    Ok(row)
}

fn breakage(session: &Session, commit: &Sha) -> Result<Vec<Finding>> {
    let project = session.project;
    let (Some(git), Some(epic)) = (project.git()?, session.state.active()) else { return Ok(Vec::new()) };
    let span = Span::since(git.first_parent(commit)).until(commit.clone());
    let mut findings = evidence::gather(project, &session.state, epic, span)?.findings;
    findings.retain(Finding::is_breaking);
    if !findings.is_empty() {
        let (broken, id) = (some_of(findings.iter().map(headline), 3), &epic.id);
        let command = format!("pm-engine evidence {} --since {}~", id.arg(), commit.short());
        project.warn(format!("this fix broke what the plan of '{id}' cites: {broken}; see `{command}`"));
    }
    Ok(findings)
}

/// Takes the commit from the open epics. `is_guess` when nobody named it.
fn disown(session: &mut Session, commit: &Sha, is_guess: bool) -> Result<()> {
    let holders = session.state.epics().filter(|epic| !epic.is_archived() && epic.attributed_commits.contains(commit));
    for id in holders.map(|epic| epic.id.clone()).collect::<Vec<_>>() {
        session.state.epic_mut(&id)?.attributed_commits.retain(|other| other != commit);
        if let Some(git) = session.project.git()?.filter(|_| is_guess)
            && git.dirty()?.iter().any(|file| file.tracked)
        {
            let (sha, subject) = (commit.short(), git.describe(commit)?.subject);
            session.project.warn(format!(
                "files are uncommitted, and {sha} ({}) no longer counts for '{id}'; if it is not the fix, run \
                 `pm-engine log-detour --retract --sha {sha} <why>`",
                clip(&subject, 60)
            ));
        }
    }
    Ok(())
}

impl Report for Output {
    fn write(&self, page: &mut Page) {
        let at = self.sha.as_ref().map(|sha| format!(" at {}", sha.short())).unwrap_or_default();
        let verb = if self.retracted { "Retracted the" } else { "Logged a" };
        page.line(format!("{verb} minimal detour{at}: {}", self.note));
    }
}
