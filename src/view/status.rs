//! `status`, in full and on one line.

use super::parts::{self, bar, duration, fraction};
use super::{Page, Report, Tone};
use crate::model::EpicId;
use crate::rules::lost;
use crate::rules::next::Action;
use crate::survey::overview::Overview;
use crate::text::clip;

pub fn write_status(page: &mut Page, overview: &Overview) {
    alerts(page, overview);
    let mut last_shown = None;
    for (depth, frame) in overview.detour_stack.iter().enumerate() {
        if last_shown != Some(&frame.paused_epic) {
            node(page, overview, &frame.paused_epic, depth, depth > 0);
        }
        let age = duration(&frame.paused_at, &overview.now).map(|age| format!(" {age} ago")).unwrap_or_default();
        let gate = if frame.is_armed() { "" } else { " (no reconcile)" };
        page.fit(Tone::Faint, format!("{}│  paused{age}{gate}: {}", indent(depth), frame.reason)).end();
        node(page, overview, &frame.spawned_detour, depth + 1, true);
        last_shown = Some(&frame.spawned_detour);
    }
    match &overview.active {
        Some(active) if last_shown != Some(active) => node(page, overview, active, 0, false),
        Some(_) => {}
        None => drop(page.put(Tone::Faint, "No epic is active.").end()),
    }
    if !overview.queue.is_empty() {
        page.end().put(Tone::Strong, "Ready to start").end();
        parts::table(page, &overview.queue);
    }
    if !overview.counts.is_empty() {
        let counts: Vec<_> = overview.counts.iter().map(|(status, count)| format!("{count} {status}")).collect();
        page.end().wrap(Tone::Faint, counts.join(", ")).end();
    }
    overview.next.write(page);
}

fn indent(depth: usize) -> String {
    "   ".repeat(depth.min(8))
}

fn alerts(page: &mut Page, overview: &Overview) {
    let amendments = overview.pending.amendments.iter().map(|pending| ("AMEND ", pending.describe()));
    let collisions = overview.pending.collisions.iter().map(|standing| ("AMEND ", standing.describe()));
    let owed = overview.owed.iter().map(|owed| ("OWED  ", owed.describe()));
    let lost = overview.lost.iter().map(|lost| ("LOST  ", format!("{lost}; {}", lost::REMEDY)));
    let alerts: Vec<_> = amendments.chain(collisions).chain(owed).chain(lost).collect();
    for (label, text) in &alerts {
        page.put(Tone::Bad, label).line(text);
    }
    if !alerts.is_empty() {
        page.end();
    }
}

fn node(page: &mut Page, overview: &Overview, id: &EpicId, depth: usize, is_branch: bool) {
    if is_branch {
        page.put(Tone::Faint, format!("{}└─ ", indent(depth - 1)));
    }
    let is_active = overview.active.as_ref() == Some(id);
    page.fit(if is_active { Tone::Good } else { Tone::Faint }, if is_active { "● " } else { "○ " })
        .fit(Tone::Strong, format!("{id}  "));
    let Some(epic) = overview.summary(id) else {
        page.fit(Tone::Bad, "not in the state").end();
        return;
    };
    let age = epic.since.as_ref().filter(|_| is_active).and_then(|since| duration(since, &overview.now));
    page.fit(
        Tone::Plain,
        format!("{}{}  ", parts::standing(epic), age.map(|age| format!(" {age}")).unwrap_or_default()),
    );
    if epic.progress != Default::default() {
        page.fit(Tone::Plain, format!("{}  ", bar(&epic.progress)));
    }
    epic.gates.into_iter().for_each(|gates| parts::gates(page, gates));
    page.fit(Tone::Faint, parts::title(epic)).end();
}

pub fn one_line_status(overview: &Overview) -> String {
    let name = |id: &EpicId| clip(id.as_str(), 32);
    let mut line = match overview.active.as_ref().map(|id| (id, overview.summary(id))) {
        Some((id, Some(epic))) if epic.progress.total > 0 => format!("{} {}", name(id), fraction(&epic.progress)),
        Some((id, _)) => name(id),
        None => "no active epic".into(),
    };
    match overview.detour_stack.as_slice() {
        [] => {}
        [frame] => line += &format!(" · {} paused", name(&frame.paused_epic)),
        frames => line += &format!(" · {} paused", frames.len()),
    }
    let flags = [
        (!overview.owed.is_empty(), "reconcile owed"),
        (!overview.pending.is_empty(), "amend the plan"),
        (overview.next.action == Action::Resume, "resume"),
        (!overview.lost.is_empty(), "pause lost"),
    ];
    flags.into_iter().filter(|(is_raised, _)| *is_raised).fold(line, |line, (_, flag)| format!("{line} · {flag}"))
}
