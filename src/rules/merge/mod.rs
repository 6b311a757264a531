//! Merging two versions of the state, so that nothing added on either side is lost.

mod markers;
mod settle;
mod values;

use std::collections::HashSet;

use anyhow::Result;
use indexmap::IndexMap;
use serde_json::Value;

use crate::model::reprint::Printer;
use crate::model::{EpicId, State};
use crate::refusal::Refusal;
pub use markers::sides_of_conflict;
use settle::{keep_obligations, keep_referenced, settle_epics, settle_pointer};
use values::Merger;

pub struct Merged {
    pub text: String,
    /// Values that lost to the other side's.
    pub reports: Vec<String>,
}

/// The epics that every version holds in the same words. Merging looks no further into them than their ids.
fn untouched<'a>(ours: &'a State, others: &[&State]) -> HashSet<&'a EpicId> {
    if others.iter().chain([&ours]).any(|state| state.duplicates().next().is_some()) {
        return HashSet::new();
    }
    let is_same = |id: &&EpicId| others.iter().all(|other| other.record_text(id) == ours.record_text(id));
    ours.epics().map(|epic| &epic.id).filter(is_same).collect()
}

fn reprinted(original: &State, old: &Value, new: &Value) -> Result<State> {
    let printer = Printer::like(original.source());
    Ok(State::parse(printer.changed(original.source().trim(), old, new, 0).into_owned() + printer.newline())
        .map_err(Refusal::from)?)
}

/// `own_work` is the epic that this work tree last had active.
pub fn merge(base: Option<State>, ours: &State, theirs: &State, own_work: Option<&EpicId>) -> Result<Merged> {
    let untouched = untouched(ours, &base.iter().chain([theirs]).collect::<Vec<_>>());
    let json = |state: &State| state.to_json(|id| untouched.contains(id));
    let (base, our_json, their_json) = (base.map(|base| json(&base)).transpose()?, json(ours)?, json(theirs)?);
    let mut merger = Merger::default();
    let mut merged = merger.merge("", [base.as_ref(), Some(&our_json), Some(&their_json)]).unwrap_or_default();
    let text = match base {
        _ if our_json == their_json => ours.source().to_owned(),
        Some(base) if base == their_json => ours.source().to_owned(),
        Some(base) if base == our_json => theirs.source().to_owned(),
        _ => {
            keep_referenced(&mut merged, [&our_json, &their_json], &mut merger.reports);
            let mut state = reprinted(ours, &our_json, &merged)?;
            keep_obligations(&mut state, [ours, theirs], &mut merger.reports)?;
            settle_epics(&mut state, [ours, theirs])?;
            settle_pointer(&mut state, [ours, theirs], own_work, &mut merger.reports)?;
            state.print()
        }
    };
    Ok(Merged { text, reports: merger.reports })
}

/// The state with epics of one id merged into the first of them.
pub fn join_duplicates(state: &State) -> Result<Merged> {
    let (old, mut merger) = (state.to_json(|_| false)?, Merger::default());
    let mut epics = IndexMap::<String, Value>::new();
    for epic in old["epics"].as_array().into_iter().flatten() {
        let id = epic["id"].to_string();
        let joined = merger.merge("epics", [None, epics.get(&id), Some(epic)]);
        epics.extend(joined.map(|joined| (id, joined)));
    }
    let mut new = old.clone();
    new["epics"] = epics.into_values().collect();
    Ok(Merged { text: reprinted(state, &old, &new)?.print(), reports: merger.reports })
}
