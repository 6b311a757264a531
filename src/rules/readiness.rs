//! The one rule for whether an epic may be archived. `update-epic`, `sync`, `check` and the guard all ask it.

use schemars::JsonSchema;
use serde::Serialize;

use super::mending::Mending;
use super::{pointer, reconcile};
use crate::model::*;
use crate::plan::Progress;
use crate::refusal::Code;
use crate::text::{clip, count, quote, some_of};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Error,
    CannotTell,
    Warning,
}

/// In order of gravity.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FindingCode {
    PausedOnStack,
    UncommittedWork,
    AttributionWithdrawn,
    Gate2Missing,
    Gate2Failed,
    Gate2Stale,
    ReconcileOwed,
    AmendmentsPending,
    RequirementCollision,
    ArchivedWithoutGate2,
    DanglingReference,
    DuplicateId,
    Gate2Unverifiable,
    Gate1Missing,
    Gate1Stale,
    OpenTasks,
    PlanMissing,
    NoCommits,
    OutsideRange,
    ChangedSinceReview,
    ChangedWhileOwed,
}
use FindingCode::*;

impl FindingCode {
    fn severity(self) -> Severity {
        match self {
            PausedOnStack | UncommittedWork | AttributionWithdrawn | Gate2Missing | Gate2Failed | Gate2Stale
            | ReconcileOwed | AmendmentsPending | RequirementCollision | ArchivedWithoutGate2 | DanglingReference
            | DuplicateId => Severity::Error,
            Gate2Unverifiable => Severity::CannotTell,
            Gate1Missing | Gate1Stale | OpenTasks | PlanMissing | NoCommits | OutsideRange | ChangedSinceReview
            | ChangedWhileOwed => Severity::Warning,
        }
    }

    /// The refusal that archiving meets, for the findings that refuse it.
    pub fn refusal(self) -> Option<Code> {
        Some(match self {
            PausedOnStack => Code::PausedOnStack,
            UncommittedWork => Code::UncommittedWork,
            AttributionWithdrawn => Code::AttributionWithdrawn,
            Gate2Missing => Code::Gate2Missing,
            Gate2Failed => Code::Gate2Failed,
            Gate2Stale => Code::Gate2Stale,
            ArchivedWithoutGate2 => Code::ArchivedWithoutGate2,
            _ => return None,
        })
    }

    pub fn refuses_archive(self) -> bool {
        self.refusal().is_some()
    }

    pub fn on(self, epic: &EpicId, message: impl Into<String>, remedy: impl Into<String>) -> Finding {
        Finding {
            epic: epic.clone(),
            code: self,
            severity: self.severity(),
            message: message.into(),
            remedy: remedy.into(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Finding {
    pub epic: EpicId,
    pub code: FindingCode,
    pub severity: Severity,
    pub message: String,
    pub remedy: String,
}

/// Where an epic's OpenSpec change lies.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Change {
    #[default]
    Absent,
    Live(String),
    Archived(String),
}

impl Change {
    pub fn folder(&self) -> Option<&str> {
        match self {
            Self::Absent => None,
            Self::Live(folder) | Self::Archived(folder) => Some(folder),
        }
    }

    pub fn is_archived(&self) -> bool {
        matches!(self, Self::Archived(_))
    }
}

/// How the attributed commits stand to a Gate 2 pass.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Coverage {
    pub covered: Vec<Sha>,
    pub stale: Vec<Sha>,
    /// This clone cannot say.
    pub unseen: Vec<Sha>,
}

/// What the plan and git say about an epic.
#[derive(Debug, Default)]
pub struct Facts {
    pub change: Change,
    pub coverage: Coverage,
    pub mending: Mending,
    /// Absent once the epic is archived, which freezes these answers.
    pub work: Option<WorkFacts>,
}

#[derive(Debug, Default)]
pub struct WorkFacts {
    pub progress: Progress,
    pub uncommitted_source: Vec<String>,
    pub changed_since_gate1: Vec<String>,
    pub changed_since_gate2: Vec<String>,
    /// A revision just before the epic's first commit, for the printed remedy.
    pub review_base: Option<Sha>,
}

/// An openspec-lane epic is spared Gate 2 only if it ends undelivered and nothing of it shipped.
pub fn needs_gate2(epic: &Epic, change: &Change) -> bool {
    let undelivered = epic.outcome().is_undelivered();
    epic.lane == Lane::OpenSpec && !(undelivered && epic.attributed_commits.is_empty() && !change.is_archived())
}

pub fn review_command(epic: &Epic, base: Option<&Sha>) -> String {
    let base = base.map_or("<base>", Sha::short);
    format!("pm-engine record-gate-review {} --gate 2 --verdict pass --base-sha {base} --head-sha HEAD", epic.id.arg())
}

/// Everything that stands against archiving the epic, gravest first.
pub fn findings(state: &State, epic: &Epic, facts: &Facts) -> Vec<Finding> {
    let id = &epic.id;
    let mut found = Vec::new();
    if let Some(frame) = state.frame_pausing(id) {
        found.push(PausedOnStack.on(
            id,
            format!("it is paused for the detour '{}'", frame.spawned_detour),
            pointer::way_off_stack(id),
        ));
    }
    found.extend(reconcile::owed(state, epic).map(|owed| ReconcileOwed.on(id, owed.describe(), owed.remedy())));
    found.extend(
        facts.mending.amendments.iter().map(|pending| AmendmentsPending.on(id, pending.describe(), pending.remedy())),
    );
    found.extend(
        facts
            .mending
            .collisions
            .iter()
            .map(|standing| RequirementCollision.on(id, standing.describe(), standing.remedy())),
    );
    if needs_gate2(epic, &facts.change) {
        found.extend(gate2_findings(epic, facts));
    }
    if let Some(work) = &facts.work {
        found.extend(work_warnings(epic, &facts.change, work));
    }
    found.sort_by_key(|finding| finding.code);
    found
}

fn shas(commits: &[Sha]) -> String {
    some_of(
        commits.iter().map(|sha| if sha.is_hex() { sha.short().to_owned() } else { format!("'{sha}' (not a sha)") }),
        20,
    )
}

fn lack_of_pass(epic: &Epic, gate: Gate) -> String {
    match epic.gate_review.get(gate).filter(|review| review.verdict == Grade::Fail).map(|review| &review.note) {
        Some(Some(note)) => format!("its {gate} review failed: {}", clip(note, 300)),
        Some(None) => format!("its {gate} review failed"),
        None => format!("it has no {gate} pass"),
    }
}

fn gate2_findings(epic: &Epic, facts: &Facts) -> Vec<Finding> {
    let id = &epic.id;
    let command = review_command(epic, facts.work.as_ref().and_then(|work| work.review_base.as_ref()));
    let review = format!("have the commits reviewed (/pm:review), then run `{command}`");
    let withdraw = |sha: &Sha| {
        format!(
            "`pm-engine update-epic {} --withdraw-commit {} --withdrawal-reason <why>`",
            id.arg(),
            quote(sha.short())
        )
    };
    let Coverage { stale, unseen, .. } = &facts.coverage;
    let mut found = Vec::new();
    match epic.gate_review.get(Gate::Code).map(|review| &review.verdict) {
        Some(Grade::Pass) => {}
        Some(Grade::Fail) => found.push(Gate2Failed.on(
            id,
            lack_of_pass(epic, Gate::Code),
            format!("mend what the review found, {review}"),
        )),
        _ if epic.is_archived() => {}
        _ => found.push(Gate2Missing.on(id, lack_of_pass(epic, Gate::Code), &review)),
    }
    if let Some(first) = stale.first() {
        let remedy = format!("{review}; a commit that is not this epic's leaves by {}", withdraw(first));
        found.push(Gate2Stale.on(id, format!("its Gate 2 pass does not cover {}", shas(stale)), remedy));
    }
    if epic.attributed_commits.is_empty() && !epic.withdrawn_commits.is_empty() {
        let remedy = format!(
            "name the commits that deliver it with `pm-engine update-epic {} --attribute-commit <rev>`",
            id.arg()
        );
        found.push(AttributionWithdrawn.on(id, "every commit attributed to it was withdrawn", remedy));
    }
    let has_pass = epic.gate_review.passed(Gate::Code).is_some();
    if (epic.is_archived() && !has_pass) || (!epic.is_archived() && facts.change.is_archived() && !found.is_empty()) {
        let what = if epic.is_archived() { "it" } else { "its change" };
        found.push(ArchivedWithoutGate2.on(id, format!("{what} was archived without a fresh Gate 2 pass"), &review));
    }
    if epic.is_archived() && !epic.gated {
        // The original let these through, and its users cannot undo that.
        found.iter_mut().for_each(|finding| finding.severity = Severity::Warning);
    }
    if let Some(first) = unseen.first() {
        let message = format!("this clone cannot tell whether its Gate 2 pass covers {}", shas(unseen));
        let remedy = format!("fetch the full history; if the commits are gone for good, run {}", withdraw(first));
        found.push(Gate2Unverifiable.on(id, message, remedy));
    }
    if let Some(work) = facts.work.as_ref().filter(|work| !work.uncommitted_source.is_empty()) {
        let message = format!("source files are not committed: {}", some_of(&work.uncommitted_source, 10));
        found.push(UncommittedWork.on(id, message, "commit them, or set them aside with `git stash push -- <files>`"));
    }
    found
}

fn work_warnings(epic: &Epic, change: &Change, work: &WorkFacts) -> Vec<Finding> {
    let (id, progress) = (&epic.id, &work.progress);
    let mut found = Vec::new();
    if epic.outcome() != Outcome::Delivered {
        return found;
    }
    if progress.done < progress.total {
        let message = format!("{} of {} still open", count(progress.total - progress.done, "task"), progress.total);
        found.push(OpenTasks.on(id, message, format!("finish or drop them; see `pm-engine show {}`", id.arg())));
    }
    found
        .extend(progress.missing.iter().map(|missing| PlanMissing.on(id, missing, "write, restore or mend that file")));
    let gate2 = epic.gate_review.passed(Gate::Code);
    for link in epic.detour_links() {
        let reviewed_since =
            |verdict: &Verdict| gate2.is_some_and(|review| verdict.reconciled_at.is_before(&review.reviewed_at));
        if let Some(verdict) =
            link.answer().filter(|verdict| !verdict.changed_while_owed.is_empty() && !reviewed_since(verdict))
        {
            let message =
                format!("files changed while the reconcile was owed: {}", some_of(&verdict.changed_while_owed, 10));
            let again = reconcile::record_command(id, &link.epic, "<valid|invalidated>");
            found.push(ChangedWhileOwed.on(id, message, format!("check them against the plan, then run `{again}`")));
        }
    }
    if epic.lane != Lane::OpenSpec {
        return found;
    }
    let artifact = quote(change.folder().unwrap_or("<plan>"));
    let gate1 = format!(
        "have the plan reviewed (/pm:review), then run `pm-engine record-gate-review {} --gate 1 --verdict pass --artifact {artifact}`",
        id.arg()
    );
    if epic.gate_review.passed(Gate::Plan).is_none() {
        found.push(Gate1Missing.on(id, lack_of_pass(epic, Gate::Plan), gate1));
    } else if !work.changed_since_gate1.is_empty() {
        found.push(Gate1Stale.on(
            id,
            format!("changed since Gate 1: {}", some_of(&work.changed_since_gate1, 10)),
            gate1,
        ));
    }
    if epic.attributed_commits.is_empty() && epic.withdrawn_commits.is_empty() {
        let remedy = format!("name them with `pm-engine update-epic {} --attribute-commit <a>..<b>`", id.arg());
        found.push(NoCommits.on(id, "no commit is attributed to it", remedy));
    }
    let review_again = format!("review again, then run `{}`", review_command(epic, work.review_base.as_ref()));
    let early = gate2.and_then(|review| review.proof.as_ref()).into_iter().flat_map(|proof| &proof.before_base);
    let early: Vec<_> = early.filter(|sha| epic.attributed_commits.contains(sha)).cloned().collect();
    if !early.is_empty() {
        found.push(OutsideRange.on(id, format!("the reviewed range begins after {}", shas(&early)), &review_again));
    }
    if !work.changed_since_gate2.is_empty() {
        found.push(ChangedSinceReview.on(
            id,
            format!("changed since Gate 2: {}", some_of(&work.changed_since_gate2, 10)),
            review_again,
        ));
    }
    found
}

/// In a check of the whole repository, work in progress only warns, so that a hotfix can always merge.
pub fn for_repository(epic: &Epic, mut found: Vec<Finding>) -> Vec<Finding> {
    let shipped_unreviewed = found.iter().any(|finding| finding.code == ArchivedWithoutGate2);
    let delivered = epic.is_archived() && epic.outcome() == Outcome::Delivered;
    for finding in &mut found {
        let about_shipped_work =
            finding.code.refuses_archive() && (epic.is_archived() || finding.code == ArchivedWithoutGate2);
        if !delivered && !about_shipped_work {
            finding.severity = Severity::Warning;
        }
    }
    if shipped_unreviewed {
        found.retain(|finding| finding.code != Gate2Missing);
    }
    found
}
