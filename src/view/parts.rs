//! Pieces that several reports share.

use unicode_width::UnicodeWidthStr;

use super::{Page, Report, Tone};
use crate::model::Time;
use crate::plan::Progress;
use crate::rules::next::Step;
use crate::survey::overview::{GateState, Summary};
use crate::text::word_for;

/// "40s", "5m", "3h", "12d"; `None` if either time cannot be read.
pub fn duration(from: &Time, to: &Time) -> Option<String> {
    Some(match (to.instant()? - from.instant()?).num_seconds().max(0) {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    })
}

pub fn fraction(progress: &Progress) -> String {
    match progress {
        Progress { total: 0, missing, .. } if missing.is_empty() => "-".into(),
        Progress { total: 0, .. } => "no plan".into(),
        Progress { done, total, missing, .. } if missing.is_empty() => format!("{done}/{total}"),
        Progress { done, total, .. } => format!("{done}/{total}+?"),
    }
}

pub fn bar(progress: &Progress) -> String {
    const CELLS: usize = 10;
    match (progress.done * CELLS).checked_div(progress.total) {
        Some(full) => format!("{}{} {}", "█".repeat(full), "░".repeat(CELLS - full), fraction(progress)),
        None => fraction(progress),
    }
}

/// The status, or for an archived epic that was not delivered, how it ended.
pub fn standing(epic: &Summary) -> String {
    match &epic.outcome {
        Some(outcome) if outcome.is_undelivered() => format!("{outcome}, not delivered"),
        _ => epic.status.to_string(),
    }
}

pub fn gates(page: &mut Page, gates: [GateState; 2]) {
    for (number, state) in (1..).zip(gates) {
        let tone = match state {
            GateState::Pass => Tone::Good,
            GateState::Missing => Tone::Faint,
            GateState::Fail => Tone::Bad,
            GateState::Stale | GateState::Unverifiable => Tone::Caution,
        };
        page.fit(tone, format!("gate {number} {}  ", word_for(state)));
    }
}

pub fn table(page: &mut Page, epics: &[Summary]) {
    let rows: Vec<_> = epics
        .iter()
        .map(|epic| {
            [
                epic.id.to_string(),
                epic.priority.to_string(),
                standing(epic),
                epic.lane.to_string(),
                fraction(&epic.progress),
            ]
        })
        .collect();
    let widest = page.width().map_or(48, |width| (width / 3).max(12));
    let widths: [usize; 5] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0).min(widest));
    for (epic, row) in epics.iter().zip(&rows) {
        for ((text, width), tone) in
            row.iter().zip(widths).zip([Tone::Strong, Tone::Plain, Tone::Plain, Tone::Faint, Tone::Plain])
        {
            page.cell(tone, text, width);
        }
        page.fit(Tone::Plain, title(epic)).end();
    }
}

/// Empty when it only repeats the id.
pub fn title(epic: &Summary) -> &str {
    if epic.title == epic.id.as_str() { "" } else { &epic.title }
}

pub fn step_summary(step: &Step) -> String {
    match (&step.file, step.line) {
        (Some(file), Some(line)) => format!("{} ({file}:{line})", step.summary),
        _ => step.summary.clone(),
    }
}

impl Report for Step {
    fn write(&self, page: &mut Page) {
        page.put(Tone::Strong, "Next: ").wrap(Tone::Plain, step_summary(self)).end();
        if let Some(how) = &self.how {
            page.put(Tone::Plain, "      ").wrap(Tone::Faint, how).end();
        }
    }
}
