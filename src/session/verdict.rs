//! Recording a reconcile verdict, from the command line or straight from the reconciler.

use anyhow::Result;

use super::Session;
use crate::evidence::{self, Span};
use crate::model::{EpicId, Link, Ruling, Verdict};
use crate::plan::reply::Reply;
use crate::plan::requirements::fold;
use crate::refusal::Code;
use crate::rules::reconcile;
use crate::text::{self, some_of};

const MOST_FILES_STORED: usize = 200;

pub fn record(
    session: &mut Session,
    id: &EpicId,
    detour: &EpicId,
    reply: Reply,
    by: Option<String>,
    overwrite: Vec<String>,
) -> Result<Verdict> {
    let (epic, link) =
        (session.state.epic(id)?, reconcile::link_to_answer(&session.state, id, detour, !overwrite.is_empty())?);
    if let Some(stray) = overwrite
        .iter()
        .find(|subject| link.collisions.iter().all(|collision| fold(&collision.subject) != fold(subject)))
    {
        let known = some_of(link.collisions.iter().map(|collision| text::quote(&collision.subject)), 20);
        let remedy =
            if known.is_empty() { "leave --overwrite out".into() } else { format!("give --overwrite one of {known}") };
        return Code::InvalidValue.refuse(format!("'{stray}' is not a collision with the detour '{detour}'"), remedy);
    }
    let is_owed = reconcile::owes_against(&session.state, epic, detour);
    let plan_digest = || link.plan_at_resume.clone().unwrap_or_else(|| session.project.plan(epic).digest());
    let verdict = Verdict {
        plan_digest: (reply.ruling == Ruling::Invalidated).then(plan_digest),
        changed_while_owed: if is_owed { changed_since_pop(session, id, link)? } else { Vec::new() },
        verdict: reply.ruling,
        amendments: reply.amendments,
        notes: reply.notes,
        reconciled_at: session.now.clone(),
        by,
        overwrite,
        ..Verdict::default()
    };
    reconcile::record(&mut session.state, id, detour, verdict.clone())?;
    Ok(verdict)
}

/// What slipped past the guard. A later detour's work did not: it has a link of its own.
fn changed_since_pop(session: &Session, id: &EpicId, link: &Link) -> Result<Vec<String>> {
    let Some((git, _)) = session.project.history()? else { return Ok(Vec::new()) };
    let Some(pop) = link.resumed_at_sha.as_ref().and_then(|sha| git.find(sha)) else { return Ok(Vec::new()) };
    let at_pop = session.journal.work_tree(id, &link.epic).and_then(|note| note.at_pop.clone()).unwrap_or_default();
    let mut changed =
        evidence::changed_files(session.project, &Span::since(Some(pop)).ignoring(at_pop))?.unwrap_or_default();
    let began = |link: &Link| link.pauses.last().map(|pause| pause.paused_at.clone());
    for later in session.state.epic(id)?.detour_links().filter(|other| began(other) > began(link)) {
        if let [Some(from), Some(to)] = [&later.paused_at_sha, &later.resumed_at_sha].map(|sha| git.find(sha.as_ref()?))
        {
            let theirs: std::collections::HashSet<_> =
                git.changes(Some(&from), &to)?.into_iter().map(|change| change.path).collect();
            changed.retain(|path| !theirs.contains(path));
        }
    }
    changed.truncate(MOST_FILES_STORED);
    Ok(changed)
}
