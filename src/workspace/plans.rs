//! Reading an epic's plan.

use std::path::Path;

use globset::GlobBuilder;

use super::Project;
use crate::model::{Epic, Lane, paths};
use crate::plan::{Plan, PlanFile, Progress, schema};
use crate::store::files;
use crate::{limits, parallel};

const DEFAULT_SCHEMA: &str = "spec-driven";
const DEFAULT_TASKS: &str = "tasks.md";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    TasksOnly,
    Whole,
}

impl Project {
    pub fn plan(&self, epic: &Epic) -> Plan {
        self.read_plan(epic, Extent::Whole)
    }

    pub fn progress(&self, epic: &Epic) -> Progress {
        self.read_plan(epic, Extent::TasksOnly).progress()
    }

    /// For many epics at once, in order.
    pub fn progress_of_each(&self, epics: &[&Epic]) -> Vec<Progress> {
        self.live_changes();
        let listed: Vec<_> = epics.iter().map(|epic| self.list_plan(epic, Extent::TasksOnly)).collect();
        let root = &self.root;
        let read =
            |part: &[Plan]| part.iter().map(|plan| read_files(root, plan.clone()).progress()).collect::<Vec<_>>();
        parallel::map_chunks(&listed, read).into_iter().flatten().collect()
    }

    fn read_plan(&self, epic: &Epic, extent: Extent) -> Plan {
        read_files(&self.root, self.list_plan(epic, extent))
    }

    /// The plan with its files named and not yet read.
    fn list_plan(&self, epic: &Epic, extent: Extent) -> Plan {
        let mut plan = Plan { stories: epic.stories.clone(), ..Plan::default() };
        match self.change_of(epic).folder() {
            Some(folder) => {
                let tracked = self.task_files(folder);
                let others = (extent == Extent::Whole).then(|| self.files_under(folder));
                let others = others.into_iter().flatten().filter(|name| !tracked.contains(name) && is_prose(name));
                for (name, holds_tasks) in
                    tracked.iter().map(|name| (name.clone(), true)).chain(others.map(|name| (name, false)))
                {
                    add_file(&mut plan, format!("{folder}/{name}"), name, holds_tasks);
                }
            }
            None if epic.lane == Lane::OpenSpec && epic.plan_path.is_none() && epic.stories.is_empty() => {
                plan.missing.push(format!("{}/{} does not exist", paths::CHANGES, epic.id));
            }
            None => {}
        }
        let spec = epic.spec_path.as_ref().filter(|_| extent == Extent::Whole);
        for (stored, holds_tasks) in [(epic.plan_path.as_ref(), true), (spec, false)] {
            let Some(stored) = stored else { continue };
            match paths::join("", stored) {
                Some(path) if self.root.join(&path).is_dir() => {
                    for name in self.files_under(&path).into_iter().filter(|name| is_prose(name)) {
                        add_file(&mut plan, format!("{path}/{name}"), format!("{path}/{name}"), holds_tasks);
                    }
                }
                Some(path) => add_file(&mut plan, path.clone(), path, holds_tasks),
                None => plan.missing.push(format!("{stored} is outside the project")),
            }
        }
        plan
    }

    /// The files in a change whose checkboxes its schema tracks.
    fn task_files(&self, change: &str) -> Vec<String> {
        let matching = self.tracked_pattern(change).and_then(|pattern| {
            let glob = GlobBuilder::new(pattern.trim_start_matches("./"))
                .literal_separator(true)
                .build()
                .ok()?
                .compile_matcher();
            Some(self.files_under(change).into_iter().filter(|name| glob.is_match(name)).collect::<Vec<_>>())
        });
        matching.filter(|names| !names.is_empty()).unwrap_or_else(|| vec![DEFAULT_TASKS.to_owned()])
    }

    fn tracked_pattern(&self, change: &str) -> Option<String> {
        // OpenSpec's built-in schema tracks the default, so most projects need no YAML read at all.
        if !*self.has_own_schemas.get_or_init(|| self.root.join("openspec/schemas").is_dir()) {
            return None;
        }
        let named_in = |path: &str| schema::named_in(&self.read_text(path).ok()??);
        let project_default = || {
            self.default_schema
                .get_or_init(|| named_in("openspec/config.yaml").or_else(|| named_in("openspec/config.yml")))
        };
        let name = named_in(&format!("{change}/.openspec.yaml")).or_else(|| project_default().clone());
        let read = |name: &String| {
            schema::tracked_files(&self.read_text(&format!("openspec/schemas/{name}/schema.yaml")).ok()??)
        };
        self.tracked_by_schema
            .borrow_mut()
            .entry(name.unwrap_or(DEFAULT_SCHEMA.into()))
            .or_insert_with_key(read)
            .clone()
    }

    /// The Superpowers plans, as paths.
    pub fn plan_documents(&self) -> Vec<String> {
        let documents =
            self.list(paths::PLANS).into_iter().filter(|(name, is_folder)| !is_folder && paths::is_markdown(name));
        documents.map(|(name, _)| format!("{}/{name}", paths::PLANS)).collect()
    }
}

fn add_file(plan: &mut Plan, path: String, name: String, holds_tasks: bool) {
    if plan.files.iter().all(|file| file.path != path) {
        plan.files.push(PlanFile { path, name, text: String::new(), holds_tasks });
    }
}

fn read_files(root: &Path, mut plan: Plan) -> Plan {
    plan.files.retain_mut(|file| {
        let text = files::read_text_if_present(&root.join(&file.path), limits::PLAN_FILE_BYTES);
        let text = text
            .map_err(|error| format!("cannot be read: {error}"))
            .and_then(|text| text.ok_or("does not exist".into()));
        text.map(|text| file.text = text).map_err(|cause| plan.missing.push(format!("{} {cause}", file.path))).is_ok()
    });
    plan
}

/// Pictures and sample data in a change are not part of what it says.
fn is_prose(name: &str) -> bool {
    paths::is_markdown(name)
        || [".txt", ".mdx", ".rst", ".adoc", ".feature", ".yaml", ".yml"].iter().any(|ending| name.ends_with(ending))
}
