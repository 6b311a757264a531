use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::git::Commit;
use crate::model::{Epic, EpicId, Gate, Link, Sha};
use crate::plan::Progress;
use crate::rules::mending::Mending;
use crate::rules::reconcile::{self, Owed};
use crate::session;
use crate::survey::overview::{GateState, Summary};
use crate::survey::{Survey, registry};
use crate::text::word_for;
use crate::view::{Page, Report, Tone, parts};
use crate::workspace::Context;

const COMMITS_SHOWN: usize = 30;

/// Show one epic whole
///
/// Its plan, stories, links, verdicts, reviews and commits, including those made since the last write.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pm-engine show add-oauth
  pm-engine show add-oauth --json")]
pub struct Args {
    /// Defaults to the active epic
    epic: Option<EpicId>,
}

/// The stored record with every key, and what is worked out from it.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    #[serde(flatten)]
    #[schemars(with = "Epic")]
    record: serde_json::Map<String, serde_json::Value>,
    progress: Progress,
    plan_files: Vec<String>,
    gates: Option<[GateState; 2]>,
    owed: Option<Owed>,
    pending: Mending,
    /// The commit just before its first, where a Gate 2 review begins.
    review_base: Option<Sha>,
    #[serde(skip)]
    shown: (Epic, Summary, Vec<Commit>),
}

pub fn run(context: &Context, args: Args) -> Result<Output> {
    let project = context.project()?;
    let mut state = session::read(project)?;
    let id = registry::named_or_active(project, &mut state, args.epic, &session::now())?;
    *state.epic_mut(&id)? = Survey::new(project, &state).current(state.epic(&id)?)?.clone();
    let (survey, epic, git) = (Survey::settled(project, &state), state.epic(&id)?, project.git()?);
    let summary = survey.summary(epic)?;
    let absent = |sha: &Sha| Commit { sha: sha.clone(), subject: "(not in this clone)".into(), authored: 0 };
    let describe = |sha| git.and_then(|git| git.describe(sha).ok()).unwrap_or_else(|| absent(sha));
    let commits = epic.attributed_commits.iter().rev().take(COMMITS_SHOWN).map(describe).collect();
    let mut record: serde_json::Map<_, _> = serde_json::from_value(serde_json::json!(epic))?;
    record.extend(state.whole_record(&id).and_then(|stored| stored.as_object().cloned()).unwrap_or_default());
    record
        .retain(|key, _| !["progress", "planFiles", "gates", "owed", "pending", "reviewBase"].contains(&key.as_str()));
    Ok(Output {
        record,
        progress: summary.progress.clone(),
        plan_files: project.plan(epic).files.into_iter().map(|file| file.path).collect(),
        gates: summary.gates,
        owed: reconcile::owed(&state, epic),
        pending: survey.mending(epic),
        review_base: survey.review_base(epic)?.filter(|_| !epic.attributed_commits.is_empty()),
        shown: (epic.clone(), summary, commits),
    })
}

fn section(page: &mut Page, label: &str, lines: impl IntoIterator<Item = String>) {
    for (at, line) in lines.into_iter().enumerate() {
        page.cell(Tone::Faint, if at == 0 { label } else { "" }, 9).line(line);
    }
}

fn link_lines(link: &Link) -> Vec<String> {
    let reason = link.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    let mut lines = vec![format!("{} {}{reason}", link.kind, link.epic)];
    if let Some(verdict) = link.answer() {
        let by = verdict.by.as_ref().map(|by| format!(" by the {by}")).unwrap_or_default();
        lines.push(format!("  {} on {}{by}", verdict.verdict, verdict.reconciled_at.date()));
        lines.extend(verdict.amendments.iter().map(|amendment| format!("  - {amendment}")));
        lines.extend(verdict.notes.iter().map(|notes| format!("  notes: {notes}")));
    }
    lines
}

impl Report for Output {
    fn write(&self, page: &mut Page) {
        let (epic, summary, commits) = &self.shown;
        page.put(Tone::Strong, format!("{}  ", epic.id)).line(parts::title(summary));
        section(
            page,
            "status",
            [format!("{}, {}, {} lane, {}", parts::standing(summary), epic.priority, epic.lane, epic.role)],
        );
        section(page, "reason", epic.disposition.iter().filter_map(|disposition| disposition.reason.clone()));
        section(page, "about", epic.description.clone());
        section(page, "parent", epic.parent.iter().map(EpicId::to_string));
        section(page, "owed", self.owed.iter().map(Owed::describe));
        section(
            page,
            "amend",
            self.pending
                .amendments
                .iter()
                .map(|pending| pending.describe())
                .chain(self.pending.collisions.iter().map(|standing| standing.describe())),
        );
        section(page, "progress", (self.progress.total > 0).then(|| parts::bar(&self.progress)));
        section(page, "plan", self.plan_files.iter().chain(&self.progress.missing).cloned());
        let stories = (1..).zip(&epic.stories).map(|(number, story)| match &story.disposition {
            Some(declined) => format!("{number}. [-] {} (won't do: {})", story.title, declined.reason),
            None => format!("{number}. [{}] {}", if story.done { 'x' } else { ' ' }, story.title),
        });
        section(page, "stories", stories);
        section(page, "links", epic.links.iter().filter(|link| !link.epic.as_str().is_empty()).flat_map(link_lines));
        for (gate, state) in [Gate::Plan, Gate::Code].into_iter().zip(self.gates.into_iter().flatten()) {
            let review = epic.gate_review.get(gate);
            let date = review.map(|review| review.reviewed_at.date().to_owned());
            let range = review.and_then(|review| {
                Some(format!("{}..{}", review.base_sha.as_ref()?.short(), review.head_sha.as_ref()?.short()))
            });
            let details = [
                Some(word_for(state)),
                date,
                range,
                review.and_then(|review| review.reviewer.clone()),
                review.and_then(|review| review.note.clone()),
            ];
            section(
                page,
                &gate.to_string().to_lowercase(),
                [details.into_iter().flatten().collect::<Vec<_>>().join(", ")],
            );
        }
        let earlier = epic.attributed_commits.len() - commits.len();
        let listed = commits.iter().map(|commit| format!("{} {}", commit.sha.short(), commit.subject));
        section(page, "commits", listed.chain((earlier > 0).then(|| format!("and {earlier} earlier"))));
        section(
            page,
            "range",
            self.review_base.iter().filter(|_| !epic.is_archived()).map(|base| format!("{}..HEAD", base.short())),
        );
        section(
            page,
            "withdrawn",
            epic.withdrawn_commits.iter().map(|withdrawn| format!("{}: {}", withdrawn.sha.short(), withdrawn.reason)),
        );
    }
}
