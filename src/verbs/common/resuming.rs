//! What `pop-detour` and `drop-detour` share: ending the pause, and saying what changed beneath the plan.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::evidence::{self, Finding, Span};
use crate::model::{EpicId, Frame, LinkType, Uncommitted};
use crate::rules::detour::{self, Ending};
use crate::rules::next::{self, Step};
use crate::rules::reconcile::{self, Owed};
use crate::session::Session;
use crate::text::{count, some_of};
use crate::view::evidence::headline;
use crate::view::{Page, Report, Tone, parts};

const FINDINGS_SHOWN: usize = 5;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Resumed {
    epic: EpicId,
    detour: EpicId,
    /// False when a lower frame was dropped, which leaves its epic queued.
    resumed: bool,
    dropped: bool,
    owed: Option<Owed>,
    /// The gravest; `evidence` has them all.
    findings: Vec<Finding>,
    finding_count: usize,
    unknown: Vec<String>,
    /// No file differs from the pause, which suggests that the detour's work is elsewhere.
    nothing_changed: bool,
    /// The step within the epic once nothing is owed.
    then: Option<Step>,
    next: Step,
}

pub fn span_of(session: &Session, frame: &Frame, uncommitted: &Uncommitted) -> Result<Span> {
    let epic = session.state.epic(&frame.paused_epic)?;
    let mut span =
        Span::of_pause(session.project, &session.state, &session.journal, epic, Some(&frame.spawned_detour))?;
    span.uncommitted = Some(uncommitted.clone());
    Ok(span)
}

pub fn end_pause(session: &mut Session, frame: &Frame, ending: Ending, uncommitted: Uncommitted) -> Result<Resumed> {
    let (project, id, detour) = (session.project, &frame.paused_epic, &frame.spawned_detour);
    let dropped = matches!(ending, Ending::Dropped { .. });
    let head = project.history()?.map(|(_, head)| head);
    detour::end(&mut session.state, frame, ending, head, &session.now)?;
    let (mut findings, mut unknown, mut nothing_changed) = (Vec::new(), Vec::new(), false);
    if let Some(epic) = session.state.get(id) {
        let evidence = evidence::gather(project, &session.state, epic, span_of(session, frame, &uncommitted)?)?;
        nothing_changed = evidence.base.is_some() && evidence.files.is_empty();
        (findings, unknown) = (evidence.findings, evidence.unknown);
        let digest = project.plan(epic).digest();
        let link = session.state.epic_mut(id)?.link_entry(LinkType::MayInvalidate, detour);
        link.plan_at_resume = Some(digest);
        for collision in findings.iter().filter_map(|finding| finding.collision.clone()) {
            link.collisions.retain(|known| known.subject != collision.subject);
            link.collisions.push(collision);
        }
        session.journal.work_tree_entry(id, detour).at_pop = Some(uncommitted);
    }
    let (survey, epic) = (session.survey(), session.state.get(id));
    let owed = epic.and_then(|epic| reconcile::owed(&session.state, epic));
    let broken: Vec<_> = findings.iter().filter(|finding| finding.is_breaking()).map(headline).collect();
    if !broken.is_empty() && !owed.as_ref().is_some_and(|owed| owed.detours.contains(detour)) {
        let remedy = format!("see `pm-engine evidence {} --detour {}`", id.arg(), detour.arg());
        project.warn(format!(
            "no reconcile was asked for, but '{detour}' broke what the plan cites: {}; {remedy}",
            some_of(broken, 3)
        ));
    }
    let (resumed, finding_count) = (session.state.is_active(id), findings.len());
    findings.truncate(FINDINGS_SHOWN);
    let then = epic.filter(|_| resumed && owed.is_some()).map(|epic| next::work_on(epic, &survey)).transpose()?;
    Ok(Resumed {
        epic: id.clone(),
        detour: detour.clone(),
        resumed,
        dropped,
        owed,
        findings,
        finding_count,
        unknown,
        nothing_changed,
        then,
        next: survey.next()?,
    })
}

impl Report for Resumed {
    fn write(&self, page: &mut Page) {
        let Self { epic, detour, .. } = self;
        page.line(match (self.resumed, self.dropped) {
            (true, false) => format!("Resumed '{epic}' after the detour '{detour}'"),
            (true, true) => format!("Dropped the detour '{detour}' and resumed '{epic}'"),
            (false, _) => format!("Ended the pause of '{epic}' for the detour '{detour}'"),
        });
        let Some(owed) = &self.owed else { return self.next.write(page) };
        page.put(Tone::Bad, "RECONCILE GATE: ").line(owed.describe());
        for finding in &self.findings {
            page.put(Tone::Plain, "  ")
                .fit(if finding.is_breaking() { Tone::Caution } else { Tone::Plain }, headline(finding))
                .end();
        }
        if self.finding_count > self.findings.len() {
            page.line(format!("  and {}", count(self.finding_count - self.findings.len(), "more finding")));
        }
        if self.nothing_changed {
            page.line(
                "  no file has changed since the pause; if the fix lies on another branch, merge it before the verdict",
            );
        }
        for unknown in &self.unknown {
            page.put(Tone::Faint, "  unknown: ").line(unknown);
        }
        page.put(Tone::Strong, "Next: ").line(owed.remedy());
        if let Some(step) = &self.then {
            page.put(Tone::Strong, "Then, if the plan holds: ").line(parts::step_summary(step));
        }
    }
}
