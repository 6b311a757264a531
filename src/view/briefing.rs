//! What an agent is told when a session starts.

use super::parts::{fraction, step_summary, title};
use crate::rules::lost;
use crate::survey::overview::Overview;
use crate::text::{clip, some_of};

const MOST_CHARACTERS: usize = 2000;
const RULE: &str = "When something interrupts planned work, run /pm:detour before touching a file; when the detour is done, /pm:resume. \
    Change the state only through pm-engine.";

pub fn briefing(overview: &Overview) -> String {
    let mut lines = Vec::new();
    let mut add = |label: &str, text: String, room: usize| {
        lines.extend((!text.is_empty()).then(|| clip(&format!("{label}: {text}"), room)))
    };
    add("Amend the plan first", some_of(overview.pending.amendments.iter().map(|pending| pending.describe()), 2), 300);
    add("Collision", some_of(overview.pending.collisions.iter().map(|standing| standing.describe()), 1), 180);
    add(
        "Owed, and blocking writes while that epic is active",
        some_of(overview.owed.iter().map(|owed| owed.describe()), 2),
        240,
    );
    add(
        "Lost",
        overview.lost.first().map(|lost| format!("{}; {}", clip(lost, 130), lost::REMEDY)).unwrap_or_default(),
        300,
    );
    let active = overview.active.as_ref().and_then(|id| overview.summary(id));
    add(
        "Active",
        active.map_or("none".into(), |epic| {
            format!("{} ({}, {}) {}", epic.id, epic.lane, fraction(&epic.progress), title(epic)).trim_end().into()
        }),
        160,
    );
    let frames = overview.detour_stack.iter().rev().map(|frame| {
        format!("{} paused for {} ({})", frame.paused_epic, frame.spawned_detour, clip(&frame.reason, 50))
    });
    add("Detour stack, top first", some_of(frames, 3), 320);
    let verdicts = overview
        .recent_verdicts
        .iter()
        .map(|recent| format!("{} {} after {}", recent.epic, recent.verdict, recent.detour));
    add("Recent verdicts", some_of(verdicts, 3), 200);

    let how = overview.next.how.as_ref().map(|how| format!("; {}", clip(how, 260))).unwrap_or_default();
    let closing = format!("Next: {}{how}\n{RULE}\n", clip(&step_summary(&overview.next), 220));
    let mut text = String::from("This project uses pm-engine.\n");
    for line in lines {
        if text.chars().count() + line.chars().count() + closing.chars().count() < MOST_CHARACTERS {
            text += &(line + "\n");
        }
    }
    text + &closing
}
