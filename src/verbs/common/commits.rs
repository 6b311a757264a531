//! Attributing and withdrawing by hand.

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::model::{Epic, EpicId, Gate, Journal, Sha, Text, WithdrawnCommit};
use crate::refusal::Code;
use crate::session::Session;
use crate::workspace::Project;

pub fn gate_number() -> impl TypedValueParser<Value = Gate> {
    PossibleValuesParser::new(["1", "2"]).map(|number| if number == "1" { Gate::Plan } else { Gate::Code })
}

#[derive(clap::Args)]
#[command(next_help_heading = "Commits and reviews")]
pub struct Commits {
    /// Attribute a commit, or each one in A..B; may repeat
    #[arg(long, value_name = "REV")]
    attribute_commit: Vec<String>,
    /// Take an attributed commit away for good; may repeat
    #[arg(long, value_name = "REV", requires = "withdrawal_reason")]
    withdraw_commit: Vec<String>,
    /// Take a recorded review back
    #[arg(long, value_name = "GATE", requires = "withdrawal_reason", value_parser = gate_number())]
    withdraw_gate_review: Vec<Gate>,
    /// Why the commit or review is withdrawn
    #[arg(long, value_name = "WHY", allow_hyphen_values = true)]
    withdrawal_reason: Option<Text>,
}

impl Commits {
    pub fn apply(self, session: &mut Session, id: &EpicId) -> Result<()> {
        let (project, now, epic) = (session.project, &session.now, session.state.epic_mut(id)?);
        self.attribute_commit.iter().try_for_each(|revision| attribute(project, &session.journal, epic, revision))?;
        let Some(reason) = self.withdrawal_reason.map(String::from) else { return Ok(()) };
        if self.withdraw_commit.is_empty() && self.withdraw_gate_review.is_empty() {
            return Code::Usage.refuse(
                "--withdrawal-reason withdraws nothing by itself",
                "add --withdraw-commit or --withdraw-gate-review",
            );
        }
        for revision in &self.withdraw_commit {
            let sha = attributed(project, &session.journal, epic, revision)?;
            epic.attributed_commits.retain(|other| *other != sha);
            epic.gate_review.proof_mut().into_iter().for_each(|proof| proof.discarded.retain(|other| *other != sha));
            if !epic.has_withdrawn(&sha) {
                epic.withdrawn_commits.push(WithdrawnCommit { sha, reason: reason.clone(), withdrawn_at: now.clone() });
            }
        }
        for gate in self.withdraw_gate_review {
            if !epic.withdraw_review(gate, &reason, now) {
                return Code::InvalidValue.refuse(
                    format!("'{id}' has no {gate} review to withdraw"),
                    format!("see `pm-engine show {}`", id.arg()),
                );
            }
        }
        Ok(())
    }
}

fn attribute(project: &Project, journal: &Journal, epic: &mut Epic, revision: &str) -> Result<()> {
    let (git, minimal) = (project.require_history("attributing a commit")?, project.store.minimal_detours()?);
    let objection = |epic: &Epic, sha: &Sha| {
        let mut forms = [sha].into_iter().chain(journal.earlier_forms(sha));
        if forms.clone().any(|form| epic.has_withdrawn(form)) {
            return Some((
                "was withdrawn from this epic, and stays so",
                "attribute the commits that deliver the epic".into(),
            ));
        }
        let is_logged = forms.any(|form| minimal.iter().any(|row| row.names(form)));
        let retract =
            format!("if that was a mistake, run `pm-engine log-detour --retract --sha {} <why>`", sha.short());
        is_logged.then_some(("is logged as a minimal detour", retract))
    };
    let commits = match revision.split_once("..") {
        Some((from, to)) => {
            let [from, to] = [from, to].map(|end| git.resolve(if end.is_empty() { "HEAD" } else { end }));
            let range = git.range([&to?], &[&from?])?;
            if range.is_empty() {
                return Code::InvalidValue.refuse(
                    format!("the range {revision} holds no commit"),
                    "write it as <before the first>..<the last>",
                );
            }
            range.into_iter().rev().filter(|sha| objection(epic, sha).is_none() && !git.is_merge(sha)).collect()
        }
        None => vec![git.resolve(revision)?],
    };
    let held: std::collections::HashSet<_> = epic.attributed_commits.iter().cloned().collect();
    for sha in commits.into_iter().filter(|sha| !held.contains(sha)) {
        if let Some((cause, remedy)) = objection(epic, &sha) {
            return Code::InvalidValue.refuse(format!("{} {cause}", sha.short()), remedy);
        }
        epic.attributed_commits.push(sha);
    }
    Ok(())
}

/// The stored value that a typed revision means. It may no longer be a commit in this clone, or never have been.
fn attributed(project: &Project, journal: &Journal, epic: &Epic, revision: &str) -> Result<Sha> {
    let discarded = epic
        .gate_review
        .get(Gate::Code)
        .and_then(|review| review.proof.as_ref())
        .into_iter()
        .flat_map(|proof| &proof.discarded);
    let stored = epic
        .attributed_commits
        .iter()
        .chain(discarded)
        .chain(journal.made.iter().filter(|made| made.epic.as_ref() == Some(&epic.id)).map(|made| &made.sha))
        .chain(epic.withdrawn_commits.iter().map(|withdrawn| &withdrawn.sha));
    let is_typed = |sha: &&Sha| {
        sha.as_str() == revision || (Sha::from(revision).is_hex() && sha.as_str().starts_with(&revision.to_lowercase()))
    };
    if let Some(sha) = stored.clone().find(is_typed) {
        return Ok(sha.clone());
    }
    let resolved = project.require_history("withdrawing a commit")?.resolve(revision)?;
    let not_its = || {
        Code::InvalidValue.because(
            format!("{} is not attributed to '{}'", resolved.short(), epic.id),
            format!("see its commits with `pm-engine show {}`", epic.id.arg()),
        )
    };
    Ok(stored
        .clone()
        .find(|sha| sha.is_hex() && resolved.as_str().starts_with(sha.as_str()))
        .ok_or_else(not_its)?
        .clone())
}
