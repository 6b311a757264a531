use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::model::{Epic, EpicId, Gate, Layered, Review, State, Time};
use crate::session;
use crate::survey::registry;
use crate::text::word_for;
use crate::view::{Page, Report, Tone, parts};
use crate::workspace::Context;

/// Show pauses, verdicts, reviews and minimal detours in time order
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pm-engine history
  pm-engine history add-oauth")]
pub struct Args {
    /// Only what concerns this epic
    epic: Option<EpicId>,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    Paused,
    Resumed,
    Dropped,
    Verdict,
    Review,
    Withdrawn,
    Minimal,
    Archived,
}

#[derive(Serialize, JsonSchema)]
struct Event {
    at: Time,
    kind: Kind,
    epic: Option<EpicId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    detour: Option<EpicId>,
    /// How long the pause lasted.
    #[serde(skip_serializing_if = "Option::is_none")]
    seconds: Option<i64>,
    detail: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    events: Vec<Event>,
}

pub fn run(context: &Context, args: Args) -> Result<Output> {
    let (project, now) = (context.project()?, session::now());
    let mut state = session::read(project)?;
    let wanted = args.epic.map(|epic| registry::find(project, &mut state, &epic, &now)).transpose()?;
    let mut events: Vec<_> = state.epics().flat_map(|epic| events_of(&state, epic, &now)).collect();
    for row in project.store.minimal_detours()? {
        let detail = row.sha.map_or(row.note.clone(), |sha| format!("{} {}", sha.short(), row.note));
        events.push(Event { at: row.time, kind: Kind::Minimal, epic: row.epic, detour: None, seconds: None, detail });
    }
    events.retain(|event| wanted.is_none() || event.epic == wanted || event.detour == wanted);
    events.sort_by_cached_key(|event| event.at.instant());
    Ok(Output { events })
}

fn events_of(state: &State, epic: &Epic, now: &Time) -> Vec<Event> {
    let event = |at: &Time, kind, detour: Option<&EpicId>, detail| Event {
        at: at.clone(),
        kind,
        epic: Some(epic.id.clone()),
        detour: detour.cloned(),
        seconds: None,
        detail,
    };
    let lasted = |from: &Time, to: &Time| parts::duration(from, to).unwrap_or("?".into());
    let mut events = Vec::new();
    for frame in state.stack().iter().filter(|frame| frame.paused_epic == epic.id) {
        let detail =
            format!("for {}, {} so far: {}", frame.spawned_detour, lasted(&frame.paused_at, now), frame.reason);
        events.push(event(&frame.paused_at, Kind::Paused, Some(&frame.spawned_detour), detail));
    }
    for link in epic.detour_links() {
        let detour = &link.epic;
        for (pause, end) in link.pauses.iter().filter_map(|pause| Some((pause, pause.ended_at.as_ref()?))) {
            events.push(event(&pause.paused_at, Kind::Paused, Some(detour), format!("for {detour}: {}", pause.reason)));
            let (kind, why) = pause
                .dropped
                .as_ref()
                .map_or((Kind::Resumed, String::new()), |why| (Kind::Dropped, format!(": {why}")));
            let seconds = end.instant().zip(pause.paused_at.instant()).map(|(end, start)| (end - start).num_seconds());
            events.push(Event {
                seconds,
                ..event(end, kind, Some(detour), format!("after {} on {detour}{why}", lasted(&pause.paused_at, end)))
            });
        }
        for verdict in link.verdicts() {
            let amendments = if verdict.amendments.is_empty() {
                String::new()
            } else {
                format!(": {}", verdict.amendments.join("; "))
            };
            events.push(event(
                &verdict.reconciled_at,
                Kind::Verdict,
                Some(detour),
                format!("{} against {detour}{amendments}", verdict.verdict),
            ));
        }
    }
    let standing =
        [Gate::Plan, Gate::Code].into_iter().filter_map(|gate| Some((gate as u8, epic.gate_review.get(gate)?)));
    for (gate, latest) in
        standing.chain(epic.withdrawn_gate_reviews.iter().map(|withdrawn| (withdrawn.gate, &withdrawn.entry)))
    {
        let detail = |review: &Review| {
            format!(
                "Gate {gate} {}{}",
                review.verdict,
                review.note.as_ref().map(|note| format!(": {note}")).unwrap_or_default()
            )
        };
        events.extend(latest.layers().map(|review| event(&review.reviewed_at, Kind::Review, None, detail(review))));
    }
    events.extend(epic.withdrawn_gate_reviews.iter().map(|review| {
        event(&review.withdrawn_at, Kind::Withdrawn, None, format!("Gate {}: {}", review.gate, review.reason))
    }));
    events.extend(epic.withdrawn_commits.iter().map(|commit| {
        event(&commit.withdrawn_at, Kind::Withdrawn, None, format!("{}: {}", commit.sha.short(), commit.reason))
    }));
    events.extend(
        epic.completed_at
            .iter()
            .filter(|_| epic.is_archived())
            .map(|at| event(at, Kind::Archived, None, epic.outcome().to_string())),
    );
    events
}

impl Report for Output {
    fn write(&self, page: &mut Page) {
        let name = |event: &Event| event.epic.as_ref().map_or("-".into(), EpicId::to_string);
        let widest = self.events.iter().map(|event| name(event).chars().count()).max().unwrap_or(0).min(32);
        for event in &self.events {
            let time = event.at.instant().map_or(event.at.to_string(), |at| at.format("%Y-%m-%d %H:%MZ").to_string());
            page.cell(Tone::Faint, &time, 17).cell(Tone::Strong, &name(event), widest).cell(
                Tone::Plain,
                &word_for(event.kind),
                9,
            );
            page.fit(Tone::Plain, &event.detail).end();
        }
        if self.events.is_empty() {
            page.line("Nothing has happened yet.");
        }
    }
}
