use std::collections::HashMap;
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::outline::Outline;
use super::*;
use crate::refusal::{Code, Refusal};

/// Everything in the state but the epics.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Header {
    pub active: Option<EpicId>,
    /// The top frame is last.
    pub detour_stack: Vec<Frame>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gate_guard: Option<bool>,
    /// Ids that `sync` must not register again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub removed_epics: Vec<EpicId>,
    /// Changes archived from this date on need a Gate 2 pass, registered or not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gated_since: Option<String>,
    /// Archived changes that need none, whatever their date.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub settled_archives: Vec<String>,
}

impl Header {
    pub(super) const KEYS: [&str; 6] =
        ["active", "detourStack", "gateGuard", "removedEpics", "gatedSince", "settledArchives"];
}

#[derive(Debug, Clone)]
pub(super) struct Record {
    pub epic: Epic,
    /// Where it lies in the source; `None` for a new epic.
    pub span: Option<Range<usize>>,
    /// Set once the epic has been lent out for change.
    pub as_read: Option<Box<Epic>>,
}

impl Record {
    pub fn stored(epic: Epic, span: Range<usize>) -> Self {
        Self { epic, span: Some(span), as_read: None }
    }

    fn is_changed(&self) -> bool {
        self.span.is_none() || self.as_read.as_ref().is_some_and(|old| **old != self.epic)
    }
}

/// A project's epics and detour stack. It remembers its source, so that only what changed is printed anew.
#[derive(Debug, Clone)]
pub struct State {
    pub header: Header,
    pub(super) header_as_read: Header,
    pub(super) records: Vec<Record>,
    pub(super) outline: Outline,
    pub(super) source: String,
    positions: HashMap<EpicId, usize>,
    has_removals: bool,
}

impl State {
    pub(super) fn assemble(header: Header, records: Vec<Record>, outline: Outline, source: String) -> Self {
        let positions = positions_of(&records);
        Self { header_as_read: header.clone(), header, records, outline, source, positions, has_removals: false }
    }

    pub fn epics(&self) -> impl DoubleEndedIterator<Item = &Epic> + Clone {
        self.records.iter().map(|record| &record.epic)
    }

    pub(super) fn record(&self, id: &EpicId) -> Option<&Record> {
        self.positions.get(id).map(|&at| &self.records[at])
    }

    pub fn get(&self, id: &EpicId) -> Option<&Epic> {
        self.record(id).map(|record| &record.epic)
    }

    pub fn epic(&self, id: &EpicId) -> Result<&Epic, Refusal> {
        self.get(id).ok_or_else(|| self.unknown(id))
    }

    pub fn epic_mut(&mut self, id: &EpicId) -> Result<&mut Epic, Refusal> {
        let at = *self.positions.get(id).ok_or_else(|| self.unknown(id))?;
        let record = &mut self.records[at];
        record.as_read.get_or_insert_with(|| Box::new(record.epic.clone()));
        Ok(&mut record.epic)
    }

    /// The stored spelling of a typed id, which may differ in letter case.
    pub fn spelling_of(&self, typed: &EpicId) -> Option<EpicId> {
        let same_letters = |epic: &&Epic| epic.id.as_str().eq_ignore_ascii_case(typed.as_str());
        self.get(typed).or_else(|| self.epics().find(same_letters)).map(|epic| epic.id.clone())
    }

    fn unknown(&self, id: &EpicId) -> Refusal {
        let typed = crate::text::clip(id.as_str(), 200);
        let likeness = |epic: &Epic| strsim::jaro_winkler(&typed, epic.id.as_str());
        let nearest = self.epics().map(|epic| (likeness(epic), &epic.id)).max_by(|a, b| a.0.total_cmp(&b.0));
        let guess = nearest.filter(|(score, _)| *score > 0.7).map(|(_, id)| format!("; did you mean '{id}'?"));
        let message = format!("there is no epic '{typed}'{}", guess.unwrap_or_default());
        Code::UnknownEpic.because(message, "see the ids with `pm-engine list --all`")
    }

    pub fn add(&mut self, epic: Epic) {
        self.header.removed_epics.retain(|removed| *removed != epic.id);
        self.positions.entry(epic.id.clone()).or_insert(self.records.len());
        self.records.push(Record { epic, span: None, as_read: None });
    }

    pub fn remove_where(&mut self, mut doomed: impl FnMut(&Epic) -> bool) {
        let before = self.records.len();
        self.records.retain(|record| !doomed(&record.epic));
        self.has_removals |= self.records.len() < before;
        self.positions = positions_of(&self.records);
    }

    /// Epics whose id an earlier epic already has.
    pub fn duplicates(&self) -> impl Iterator<Item = &Epic> {
        self.epics().enumerate().filter(|(at, epic)| self.positions[&epic.id] != *at).map(|(_, epic)| epic)
    }

    pub fn active(&self) -> Option<&Epic> {
        self.get(self.header.active.as_ref()?)
    }

    pub fn is_active(&self, id: &EpicId) -> bool {
        self.header.active.as_ref() == Some(id)
    }

    pub fn stack(&self) -> &[Frame] {
        &self.header.detour_stack
    }

    pub fn frame_pausing(&self, id: &EpicId) -> Option<&Frame> {
        self.stack().iter().rfind(|frame| frame.paused_epic == *id)
    }

    pub fn frame_spawning(&self, detour: &EpicId) -> Option<&Frame> {
        self.stack().iter().rfind(|frame| frame.spawned_detour == *detour)
    }

    pub fn frame_for(&self, paused: &EpicId, detour: &EpicId) -> Option<&Frame> {
        self.stack().iter().rfind(|frame| frame.paused_epic == *paused && frame.spawned_detour == *detour)
    }

    pub fn is_changed(&self) -> bool {
        self.has_removals || self.header != self.header_as_read || self.records.iter().any(Record::is_changed)
    }

    pub fn changed_ids(&self) -> Vec<EpicId> {
        self.records.iter().filter(|record| record.is_changed()).map(|record| record.epic.id.clone()).collect()
    }

    /// Dates every changed epic, and holds the open ones to the archive gate from now on.
    pub fn stamp_changes(&mut self, now: &Time) {
        for record in self.records.iter_mut().filter(|record| record.is_changed()) {
            let was_open = record.as_read.as_ref().is_some_and(|old| !old.is_archived());
            record.epic.gated |= was_open || !record.epic.is_archived();
            record.epic.touched_at = Some(now.clone());
        }
    }
}

/// The first epic of an id answers for it.
fn positions_of(records: &[Record]) -> HashMap<EpicId, usize> {
    records.iter().enumerate().rev().map(|(at, record)| (record.epic.id.clone(), at)).collect()
}
