//! Three-way merge of the state as JSON, so that keys from other tools merge as well as ours.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::model::{Layered, Review, Time, Verdict};
use crate::text::clip;

/// Base, ours and theirs. `None` is a key or an item that the side does not have.
pub type Sides<'a> = [Option<&'a Value>; 3];

#[derive(Default)]
pub struct Merger {
    /// Values that lost to the other side's.
    pub reports: Vec<String>,
    /// The epic being merged, and whether theirs touched it later.
    epic: Option<(String, bool)>,
}

fn field<'a>(sides: Sides<'a>, key: &str) -> Sides<'a> {
    sides.map(|side| side?.get(key))
}

fn time(value: Option<&Value>, key: &str) -> Time {
    value.and_then(|value| value[key].as_str()).unwrap_or_default().into()
}

impl Merger {
    pub fn merge(&mut self, key: &str, sides: Sides) -> Option<Value> {
        match sides {
            [base, ours, theirs] if ours == theirs || theirs == base => ours.cloned(),
            [base, ours, theirs] if ours == base => theirs.cloned(),
            [_, None, Some(kept)] | [_, Some(kept), None] => {
                let name = kept.get("id").or(kept.get("title")).map_or(key.to_owned(), Value::to_string);
                self.report(format!(
                    "{} was removed on one side and changed on the other, so it stays",
                    clip(&name, 80)
                ));
                Some(kept.clone())
            }
            [_, Some(Value::Object(_)), Some(Value::Object(_))] => Some(self.object(key, sides)),
            [_, Some(Value::Array(_)), Some(Value::Array(_))] => Some(self.array(key, sides)),
            [_, Some(ours), Some(theirs)] => Some(self.choose(key, ours, theirs).clone()),
            [_, None, None] => None,
        }
    }

    fn report(&mut self, what: String) {
        let epic = self.epic.as_ref().map(|(id, _)| format!("'{id}': "));
        self.reports.push(epic.unwrap_or_default() + &what);
    }

    fn choose<'a>(&mut self, key: &str, ours: &'a Value, theirs: &'a Value) -> &'a Value {
        let theirs_wins = match key {
            "touchedAt" | "armedAt" | "activatedAt" => ours.as_str() < theirs.as_str(),
            "createdAt" | "startedAt" | "gatedSince" => ours.as_str() > theirs.as_str(),
            "revision" => ours.as_u64() < theirs.as_u64(),
            "reconcileOnResume" | "reconcileNeeded" | "gateGuard" | "done" => *theirs == true,
            // The pointer is settled afterwards, with the epics in view.
            "active" => ours.is_null(),
            _ => {
                let theirs_is_later = self.epic.as_ref().is_some_and(|(_, later)| *later);
                let (kept, lost) = if theirs_is_later { (theirs, ours) } else { (ours, theirs) };
                self.report(format!(
                    "{key} is {}; the other side had {}",
                    clip(&kept.to_string(), 200),
                    clip(&lost.to_string(), 200)
                ));
                theirs_is_later
            }
        };
        if theirs_wins { theirs } else { ours }
    }

    fn object(&mut self, key: &str, sides: Sides) -> Value {
        let [_, ours, theirs] = sides;
        if matches!(key, "gate1" | "gate2") && time(ours, "reviewedAt") != time(theirs, "reviewedAt") {
            let reviews = history::<Review>([ours, theirs], |review| &review.reviewed_at);
            if let Some(newest) = reviews.and_then(Review::stack) {
                self.report(format!(
                    "both sides recorded {key}; the later review stands, and the other is kept beneath it"
                ));
                return serde_json::json!(newest);
            }
        }
        if key == "epics" {
            let id = ours.and_then(|epic| epic["id"].as_str()).unwrap_or_default();
            self.epic = Some((id.to_owned(), time(ours, "touchedAt") < time(theirs, "touchedAt")));
        }
        let differs = |name| field(sides, name)[1] != field(sides, name)[2];
        if key == "stories" && differs("title") && differs("done") {
            let [ours, theirs] = [ours, theirs]
                .map(|story| clip(&story.map(|story| story["title"].to_string()).unwrap_or_default(), 80));
            self.report(format!(
                "the stories {ours} and {theirs} were taken for one, reworded; check whether it is done"
            ));
        }
        let verdicts = (key == "links").then(|| self.verdicts(sides)).flatten();
        let keys: IndexSet<_> =
            [ours, theirs].into_iter().flatten().filter_map(Value::as_object).flat_map(Map::keys).collect();
        let mut merged = Map::new();
        for name in
            keys.into_iter().filter(|name| verdicts.is_none() || !matches!(name.as_str(), "reconciled" | "superseded"))
        {
            merged.extend(self.merge(name, field(sides, name)).map(|value| (name.clone(), value)));
        }
        merged.extend(verdicts.unwrap_or_default());
        self.epic.take_if(|_| key == "epics");
        Value::Object(merged)
    }

    /// A link's `reconciled` and `superseded`, holding every verdict of both sides.
    fn verdicts(&mut self, link: Sides) -> Option<Map<String, Value>> {
        let ([_, our_answer, their_answer], [_, our_older, their_older]) =
            (field(link, "reconciled"), field(link, "superseded"));
        if our_answer == their_answer && our_older == their_older {
            return None;
        }
        let mut all =
            history::<Verdict>([our_answer, their_answer, our_older, their_older], |verdict| &verdict.reconciled_at)?;
        let armed = |side: usize| time(link[side], "armedAt");
        // Whatever the clocks say, a verdict cannot answer an arming that its side never saw.
        let answers = |side: usize, verdict: &Verdict| {
            let is_this =
                |stored: Option<&Value>| stored.is_some() && time(stored, "reconciledAt") == verdict.reconciled_at;
            let is_outdated = armed(side).is_before(&armed(3 - side))
                || (1..3).any(|side| verdict.reconciled_at.is_before(&armed(side)));
            is_this(field(link, "reconciled")[side]) && !is_outdated && !is_this(our_older) && !is_this(their_older)
        };
        let standing =
            all.iter().position(|verdict| answers(1, verdict) || answers(2, verdict)).map(|at| all.remove(at));
        if let Some(verdict) = &standing
            && our_answer.zip(their_answer).is_some_and(|(ours, theirs)| ours["verdict"] != theirs["verdict"])
        {
            self.report(format!("the sides' reconcile verdicts differ; the later one, {}, stands", verdict.verdict));
        }
        let answer = standing.map(|verdict| ("reconciled".to_owned(), serde_json::json!(verdict)));
        Some(
            answer
                .into_iter()
                .chain(Verdict::stack(all).map(|older| ("superseded".to_owned(), serde_json::json!(older))))
                .collect(),
        )
    }

    fn array(&mut self, key: &str, sides: Sides) -> Value {
        let base = items(sides[0]);
        let [base, ours, theirs] = sides.map(|side| by_identity(key, items(side), base));
        let identities: IndexSet<_> = ours.keys().chain(theirs.keys()).collect();
        let merge_item =
            |identity| self.merge(key, [&base, &ours, &theirs].map(|side| side.get::<String>(identity).copied()));
        identities.into_iter().filter_map(merge_item).collect()
    }
}

/// Every layer of the given records once, newest first.
fn history<T>(records: impl IntoIterator<Item = Option<impl Serialize>>, at: fn(&T) -> &Time) -> Option<Vec<T>>
where
    T: Layered + DeserializeOwned + PartialEq,
{
    let mut layers: Vec<T> = Vec::new();
    for record in records.into_iter().flatten() {
        let record: T = serde_json::from_value(serde_json::json!(record)).ok()?;
        let unseen: Vec<_> = record.unstack().into_iter().filter(|layer| !layers.contains(layer)).collect();
        layers.extend(unseen);
    }
    layers.sort_by(|one, other| at(other).cmp(at(one)));
    Some(layers)
}

pub fn items(list: Option<&Value>) -> &[Value] {
    list.and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn by_identity<'a>(key: &str, list: &'a [Value], base: &'a [Value]) -> IndexMap<String, &'a Value> {
    let fields: &[&str] = match key {
        "epics" => &["id"],
        "links" => &["type", "epic"],
        "stories" => &["title"],
        "detourStack" => &["pausedEpic", "spawnedDetour", "pausedAt"],
        "pauses" => &["pausedAt"],
        "withdrawnCommits" => &["sha"],
        "collisions" => &["subject"],
        _ => &[],
    };
    let has_title = |stories: &[Value], story: &Value| stories.iter().any(|other| other["title"] == story["title"]);
    let mut seen = HashMap::<String, usize>::new();
    let identify = |(at, item): (usize, &'a Value)| {
        // A new title where an old one stood is that story, reworded.
        let reworded = base.get(at).filter(|old| {
            key == "stories" && old["title"] != item["title"] && !has_title(list, old) && !has_title(base, item)
        });
        let named = reworded.unwrap_or(item);
        let name = if named.is_object() && !fields.is_empty() {
            fields.iter().map(|field| named[field].to_string()).collect()
        } else {
            named.to_string()
        };
        let times = seen.entry(name.clone()).and_modify(|times| *times += 1).or_default();
        (format!("{name}{times}"), item)
    };
    list.iter().enumerate().map(identify).collect()
}
