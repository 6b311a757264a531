//! The one gate on the way into `archived`.

use anyhow::Result;

use super::one_of;
use crate::model::*;
use crate::refusal::Code;
use crate::rules::pointer;
use crate::rules::readiness::{Finding, FindingCode, Severity};
use crate::session::Session;

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "With --status archived")]
pub struct Ending {
    /// How it ended [default: delivered]
    #[arg(long, ignore_case = true, value_parser = one_of::<Outcome>(Outcome::WORDS))]
    outcome: Option<Outcome>,
    /// Why; needed for any outcome but delivered
    #[arg(long, value_name = "WHY", allow_hyphen_values = true)]
    reason: Option<Text>,
    /// The epic that takes over what is left
    #[arg(long, value_name = "EPIC")]
    carried_to: Option<EpicId>,
    /// State that nothing was deferred
    #[arg(long, conflicts_with_all = ["deferral", "declined_deferral"])]
    no_deferrals: bool,
    /// Work that was deferred to another epic; may repeat
    #[arg(long, value_name = "EPIC:SECTION")]
    deferral: Vec<Text>,
    /// Work that was left out for good; may repeat
    #[arg(long, value_name = "WHAT::WHY")]
    declined_deferral: Vec<Text>,
}

fn halves<'a>(text: &'a Text, mark: &str, form: &str) -> Result<(&'a str, String)> {
    match text.as_str().split_once(mark).map(|(first, second)| (first.trim(), second.trim())) {
        Some((first, second)) if !first.is_empty() && !second.is_empty() => Ok((first, second.to_owned())),
        _ => Code::InvalidValue
            .refuse(format!("'{}' lacks one of its two parts", text.as_str()), format!("write it as {form}")),
    }
}

impl Ending {
    fn record(self, session: &mut Session, id: &EpicId) -> Result<()> {
        let mut assertion = DeferralAssertion { asserted_at: session.now.clone(), ..Default::default() };
        for deferral in &self.deferral {
            let (epic, section) = halves(deferral, ":", "--deferral epic:section")?;
            assertion.deferrals.push(Deferral { epic: session.find(&epic.into())?, section });
        }
        for declined in &self.declined_deferral {
            let (what, reason) = halves(declined, "::", "--declined-deferral what::why")?;
            assertion.declined.push(DeclinedDeferral { what: what.into(), reason });
        }
        let carried_to = self.carried_to.map(|epic| session.find(&epic)).transpose()?;
        if carried_to.as_ref() == Some(id) {
            return Code::InvalidValue
                .refuse(format!("'{id}' cannot carry work to itself"), "name another epic in --carried-to");
        }
        let epic = session.state.epic_mut(id)?;
        let old = epic.disposition.clone().filter(|_| epic.is_archived()).map(|old| *old).unwrap_or_default();
        let outcome = self.outcome.unwrap_or(old.outcome.clone());
        let reason = self.reason.map(String::from).or(old.reason.clone().filter(|_| outcome == old.outcome));
        if outcome.is_undelivered() && reason.is_none() {
            return Code::Usage.refuse(format!("the outcome '{outcome}' needs a reason"), "add --reason <why>");
        }
        let new = Disposition { outcome, reason, carried_to: carried_to.or(old.carried_to.clone()), ..old.clone() };
        if !epic.is_archived() || new != old {
            epic.disposition = Some(Box::new(Disposition { recorded_at: session.now.clone(), ..new }));
        }
        if self.no_deferrals || !assertion.deferrals.is_empty() || !assertion.declined.is_empty() {
            epic.deferral_assertion = Some(Box::new(assertion));
        }
        Ok(())
    }
}

/// The last step of `add-epic` and `update-epic`.
pub fn set_status(session: &mut Session, id: &EpicId, status: Option<Status>, ending: Ending) -> Result<()> {
    let was_archived = session.state.epic(id)?.is_archived();
    if status.as_ref().map_or(was_archived, |status| *status == Status::Archived) {
        ending.record(session, id)?;
        return if was_archived {
            Ok(())
        } else {
            archive(session, id)?.map_or(Ok(()), |obstacles| refuse(id, "cannot be archived", &obstacles))
        };
    }
    if ending != Ending::default() {
        return Code::Usage
            .refuse("--outcome, --reason and the deferral flags say how an epic ended", "add --status archived");
    }
    status.map_or(Ok(()), |status| pointer::set_status(&mut session.state, id, status, &session.now))
}

/// Archives the epic, or returns what stands in the way.
pub fn archive(session: &mut Session, id: &EpicId) -> Result<Option<Vec<Finding>>> {
    let findings = session.survey().findings(session.state.epic(id)?)?;
    let (obstacles, others): (Vec<_>, Vec<_>) =
        findings.into_iter().partition(|finding| finding.code.refuses_archive());
    if !obstacles.is_empty() {
        return Ok(Some(obstacles));
    }
    // The session itself warns of a reconcile when the pointer leaves the epic that owes it.
    let is_said_later = |finding: &Finding| finding.code == FindingCode::ReconcileOwed && session.state.is_active(id);
    for finding in others.iter().filter(|finding| !is_said_later(finding)) {
        let remedy =
            if finding.severity == Severity::Warning { String::new() } else { format!("; {}", finding.remedy) };
        session.project.warn(format!("'{id}': {}{remedy}", finding.message));
    }
    if session.project.has_live_change(id) && !session.state.epic(id)?.outcome().is_undelivered() {
        session
            .project
            .warn(format!("the change '{id}' is still live; merge its specs with `openspec archive {}`", id.arg()));
    }
    pointer::set_status(&mut session.state, id, Status::Archived, &session.now)?;
    let delivered = || Box::new(Disposition { recorded_at: session.now.clone(), ..Disposition::default() });
    session.state.epic_mut(id)?.disposition.get_or_insert_with(delivered);
    Ok(None)
}

pub fn refuse<T>(id: &EpicId, predicate: &str, obstacles: &[Finding]) -> Result<T> {
    let causes: Vec<_> = obstacles.iter().map(|finding| finding.message.as_str()).collect();
    let code = obstacles[0].code.refusal().unwrap_or(Code::InvalidValue);
    code.refuse(format!("'{id}' {predicate}: {}", causes.join("; ")), &obstacles[0].remedy)
}

/// Runs an edit, and refuses it if it leaves an archived record that the gate would not have let through.
pub fn keeping_sound(session: &mut Session, id: &EpicId, edit: impl FnOnce(&mut Session) -> Result<()>) -> Result<()> {
    let obstacles = |session: &Session| -> Result<Option<Vec<Finding>>> {
        let Some(epic) = session.state.get(id).filter(|epic| epic.is_archived()) else { return Ok(None) };
        Ok(Some(
            session.survey().findings(epic)?.into_iter().filter(|finding| finding.code.refuses_archive()).collect(),
        ))
    };
    let was_sound = obstacles(session)?.is_some_and(|before| before.is_empty());
    edit(session)?;
    match was_sound.then(|| obstacles(session)).transpose()?.flatten() {
        Some(mut after) if !after.is_empty() => {
            after[0].remedy = format!("reopen it first with `pm-engine update-epic {} --status queued`", id.arg());
            refuse(id, "is archived, and this would leave it unsound", &after)
        }
        _ => Ok(()),
    }
}
