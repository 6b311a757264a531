//! Random verbs and git operations on the real binary, against a small model of what must hold.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use crate::support::Repo;

const EPICS: [&str; 4] = ["spec-a", "spec-b", "plain-c", "plain-d"];

#[derive(Default)]
struct Model {
    active: Option<String>,
    /// Paused epic, detour, and whether the push was armed.
    stack: Vec<(String, String, bool)>,
    /// Armed and unanswered, whether or not a frame still stands.
    armed: BTreeSet<(String, String)>,
    /// Epics with source that no Gate 2 pass has seen.
    unreviewed: BTreeSet<String>,
    passed: BTreeSet<String>,
    /// Whose commit HEAD is, while it may still be amended.
    last_committer: Option<String>,
}

struct Trial {
    repo: Repo,
    model: Model,
    random: Rng,
    done: Vec<String>,
}

impl Trial {
    fn attempt(&mut self, line: &str) -> bool {
        self.done.push(line.to_owned());
        let (before, run) = (self.repo.snapshot(), self.repo.pm(line));
        assert!(
            run.status == 0 || (run.status == 1 && self.repo.snapshot() == before),
            "{run:?} after {:#?}",
            self.done
        );
        run.status == 0
    }

    fn git(&mut self, line: &str) {
        self.done.push(format!("git {line}"));
        self.repo.git(line);
    }

    fn step(&mut self) {
        let [id, other] = [(); 2].map(|()| self.random.choice(EPICS).unwrap().to_owned());
        let active = self.model.active.clone();
        let mostly_active = active.clone().filter(|_| self.random.usize(..4) > 0).unwrap_or(id.clone());
        match self.random.usize(..16) {
            0 => drop(self.attempt(&format!("set-active {id}"))),
            1 => drop(self.attempt(self.random.clone().choice(["clear-active", "sync", "render", "repair"]).unwrap())),
            2 | 3 => {
                let is_armed = self.random.usize(..3) > 0;
                if self.attempt(&format!(
                    "push-detour --detour {id} --reason x {}",
                    if is_armed { "" } else { "--no-reconcile" }
                )) {
                    self.model.stack.push((active.clone().unwrap(), id.clone(), is_armed));
                    self.model.armed.extend(is_armed.then(|| (active.unwrap(), id)));
                }
            }
            4 | 5 => drop(self.attempt("pop-detour").then(|| self.model.stack.pop())),
            6 => {
                // With a change since the pause, a drop owes what a pop would.
                self.repo.commit("docs/notes.txt", &self.done.len().to_string());
                self.model.last_committer = None;
                if self.attempt(&format!("drop-detour {id} --reason x")) {
                    self.model.stack.retain(|(paused, ..)| *paused != id);
                }
            }
            7 | 8 => drop(self.attempt(&format!("update-epic {mostly_active} --status archived"))),
            9 => drop(self.attempt(&format!(
                "update-epic {id} --status queued {}",
                if self.random.clone().bool() { "--clear-links" } else { "" }
            ))),
            10 => {
                let pair = self.model.armed.first().cloned().unwrap_or((id, other));
                if self.attempt(&format!("record-reconcile {} --detour {} --verdict valid", pair.0, pair.1)) {
                    self.model.armed.remove(&pair);
                }
            }
            11 => {
                let base = self.repo.git("rev-list --max-parents=0 HEAD");
                if self.attempt(&format!(
                    "record-gate-review {mostly_active} --gate 2 --verdict pass --base-sha {base} --head-sha HEAD"
                )) {
                    self.model.unreviewed.remove(&mostly_active);
                    self.model.passed.insert(mostly_active);
                }
            }
            12 | 13 => {
                let amends = self.random.bool() && active.is_some() && self.model.last_committer == active;
                self.repo.write(&format!("src/{}.rs", self.done.len()), "x");
                self.git("add -A");
                self.git(if amends { "commit -q --amend --no-edit" } else { "commit -qm Work" });
                self.model.unreviewed.extend(active.clone());
                self.model.last_committer = active;
            }
            14 => {
                let reword = format!("commit -q --amend --allow-empty -m 'Reworded {}'", self.done.len());
                self.git(&reword);
            }
            _ => ["stash -q", "stash pop -q"].into_iter().for_each(|line| drop(self.repo.run("git", line, b""))),
        }
    }

    fn verify(&mut self) {
        let (state, model) = (self.repo.state(), &mut self.model);
        let epics = state["epics"].as_array().unwrap();
        let active: Vec<_> =
            epics.iter().filter(|epic| epic["status"] == "active").map(|epic| epic["id"].as_str()).collect();
        assert_eq!(active, Vec::from_iter(state["active"].as_str().map(Some)), "{:#?}", self.done);
        model.active = state["active"].as_str().map(str::to_owned);

        let is_stacked = |pair: &&(String, String)| {
            model.stack.iter().any(|(paused, detour, _)| (paused, detour) == (&pair.0, &pair.1))
        };
        let expected: BTreeSet<_> = model.armed.iter().filter(|pair| !is_stacked(pair)).cloned().collect();
        let owed: Vec<BTreeMap<String, serde_json::Value>> =
            serde_json::from_value(self.repo.json("status")["owed"].clone()).unwrap();
        let pairs = owed.iter().flat_map(|owed| {
            owed["detours"]
                .as_array()
                .unwrap()
                .iter()
                .map(|detour| [&owed["epic"], detour].map(|id| id.as_str().unwrap().to_owned()).into())
        });
        assert_eq!(pairs.collect::<BTreeSet<(String, String)>>(), expected, "{:#?}", self.done);
        if expected.iter().any(|(epic, _)| Some(epic) == model.active.as_ref()) {
            self.repo.edit("src/auth.rs").exits(2);
        }
        for id in epics
            .iter()
            .filter(|epic| epic["status"] == "archived" && epic["lane"] == "openspec")
            .map(|epic| epic["id"].as_str().unwrap())
        {
            assert!(
                model.passed.contains(id) && !model.unreviewed.contains(id),
                "{id} was delivered after {:#?}",
                self.done
            );
        }
    }

    /// Does only what `next` prints, until nothing is open.
    fn follow_remedies(&self) {
        for _ in 0..40 {
            let next = self.repo.json("next");
            if next["action"] == "idle" {
                assert!(self.repo.state()["detourStack"].as_array().unwrap().is_empty());
                self.repo.ok("check");
                return;
            }
            let verb = match next["action"].as_str().unwrap() {
                "reconcile" => "record-reconcile",
                _ => "",
            };
            self.repo.follow(next["how"].as_str().unwrap(), verb);
        }
        panic!("no way out of {} after {:#?}", self.repo.json("next"), self.done);
    }
}

#[test]
fn the_promises_hold_whatever_is_done() {
    #[allow(clippy::disallowed_methods)]
    let seeds = std::env::var("PM_TEST_ROUNDS").map_or(8, |rounds| rounds.parse::<u64>().unwrap() / 50);
    for seed in 0..seeds {
        let repo = Repo::new();
        EPICS[..2].iter().for_each(|id| repo.change(id));
        EPICS.iter().for_each(|id| drop(repo.ok(&format!("add-epic {id}"))));
        repo.commit_all("Start");
        let mut trial = Trial {
            repo,
            model: Model::default(),
            random: Rng::with_seed(seed),
            done: vec!["set-active spec-a".into()],
        };
        trial.repo.ok("set-active spec-a");
        trial.verify();
        for _ in 0..60 {
            trial.step();
            trial.verify();
        }
        trial.follow_remedies();
    }
}
