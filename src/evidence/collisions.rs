//! Requirements that the plan changes and that changed beneath it.

use std::collections::{HashMap, HashSet};

use super::difference::Difference;
use super::{Finding, Kind};
use crate::model::{Collision, EpicId, State, paths};
use crate::plan::Plan;
use crate::plan::citations::Place;
use crate::plan::requirements::{self, Body, Delta, Operation, fold};
use crate::text;
use crate::workspace::Project;

type Spec = HashMap<String, Body>;

pub(super) fn find(
    project: &Project,
    state: &State,
    plan: &Plan,
    detours: &[EpicId],
    difference: Option<&Difference>,
    unknown: &mut Vec<String>,
) -> Vec<Finding> {
    let deltas = plan.deltas();
    if deltas.is_empty() {
        return Vec::new();
    }
    // An archived detour shows in the spec itself, provided that there is a base to compare it with.
    let unarchived = detours
        .iter()
        .filter_map(|id| state.get(id))
        .filter(|detour| difference.is_none() || project.has_live_change(&detour.id));
    let coming: HashMap<_, _> = unarchived
        .flat_map(|detour| project.plan(detour).deltas())
        .map(|delta| (fold(&delta.subject()), delta))
        .collect();
    let mut specs = HashMap::new();
    let collide = |delta: &Delta| {
        let [then, present] = specs
            .entry(delta.capability.clone())
            .or_insert_with(|| read_spec(project, difference, &delta.capability, unknown));
        let (name, coming) = (fold(&delta.name), coming.get(&fold(&delta.subject())));
        let now = match coming {
            Some(Delta { operation: Operation::Removed | Operation::RenamedFrom, .. }) => None,
            Some(other) => Some(&other.body),
            None => present.get(&name),
        };
        let (before, adds) = (then.get(&name), matches!(delta.operation, Operation::Added | Operation::RenamedTo));
        let collides = (before != now || (coming.is_some() && difference.is_none())) && (now.is_some() || !adds);
        collides.then(|| finding(delta, before, now, coming))
    };
    let mut subjects = HashSet::new();
    deltas.iter().filter_map(collide).filter(|finding| subjects.insert(fold(&finding.subject))).collect()
}

/// A capability's requirements at the base, and now.
fn read_spec(
    project: &Project,
    difference: Option<&Difference>,
    capability: &str,
    unknown: &mut Vec<String>,
) -> [Spec; 2] {
    let path = format!("{}/{capability}/spec.md", paths::SPECS);
    let now = match project.read_text(&path) {
        Ok(text) => requirements::in_spec(&text.unwrap_or_default()),
        Err(error) => {
            unknown.push(format!("{path} could not be checked for collisions: {error}"));
            return Default::default();
        }
    };
    let then = difference
        .and_then(|difference| difference.old(&path))
        .map(|bytes| requirements::in_spec(&text::decode(&bytes)));
    [then.unwrap_or_else(|| now.clone()), now]
}

fn finding(delta: &Delta, before: Option<&Body>, now: Option<&Body>, coming: Option<&Delta>) -> Finding {
    let lines = |body: Option<&Body>| body.into_iter().flatten().map(|line| line.trim().to_owned()).collect::<Vec<_>>();
    let (old, new, planned) = (lines(before), lines(now), lines(Some(&delta.body)));
    let removed_lines: Vec<_> = old.iter().filter(|line| !new.contains(line)).cloned().collect();
    let keeps_additions = new.iter().all(|line| old.contains(line) || planned.contains(line));
    let is_mended = delta.operation == Operation::Modified
        && now.is_some()
        && keeps_additions
        && !removed_lines.iter().any(|line| planned.contains(line));
    let intent = match delta.operation {
        Operation::Added | Operation::RenamedTo => "adds",
        Operation::Modified => "modifies",
        Operation::Removed => "removes",
        Operation::RenamedFrom => "renames",
    };
    let fate = match (coming, before, now) {
        (Some(other), ..) => format!("{} alters it too", other.file),
        (_, _, None) => "it is gone".into(),
        (_, None, _) => "it now exists".into(),
        _ => "its text changed".into(),
    };
    let place = Place { done: false, fenced: false, file: delta.file.clone(), line: delta.line, cited_lines: None };
    Finding {
        note: Some(format!(
            "the plan {intent} it, and {fate}{}",
            if is_mended { "; the plan already holds that change" } else { "" }
        )),
        before: before.map(|body| body.join("\n")),
        now: now.map(|body| body.join("\n")),
        planned: Some(delta.body.join("\n")),
        collision: (!is_mended).then(|| Collision {
            subject: delta.subject(),
            planned_digest: delta.digest(),
            added_lines: new.iter().filter(|line| !old.contains(line)).cloned().collect(),
            removed_lines,
        }),
        ..Finding::new(Kind::RequirementCollision, &delta.subject(), vec![place])
    }
}
