//! The PreToolUse guard. It runs before every tool call, so it reads as little as it can, and writes nothing.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Answer;
use super::payload::{Call, Payload};
use crate::model::{EpicId, State, paths};
use crate::refusal::Refusal;
use crate::rules::guard::{self, Hold};
use crate::rules::mending::Mending;
use crate::rules::readiness::Severity;
use crate::session;
use crate::shell::{self, Effect, Surroundings, Target};
use crate::survey::checks;
use crate::text::{clip, one_line};
use crate::workspace::discovery::real_path;
use crate::workspace::{Context, Project};

const STATE_IS_OURS: &str = "pm-engine blocked this change to .conductor/state.json.\n\
    Change the state with pm-engine's verbs (`pm-engine --help`); git may restore or merge it.";

/// `closing` is called once a project is found: from then on, a crash must block.
pub fn run(context: &Context, payload: &str, closing: impl FnOnce()) -> Answer {
    let payload = Payload::read(payload);
    let (call, cwd) = (payload.call(), context.cwd.join(payload.cwd().unwrap_or(&context.cwd)));
    let targets: Vec<PathBuf> = match &call {
        Call::Other => return Answer::Pass,
        Call::Edit(path) => path.iter().map(|path| cwd.join(path)).collect(),
        Call::McpWrite(paths) => paths.iter().map(|path| cwd.join(path)).collect(),
        Call::Command(_) | Call::PowerShell(_) => Vec::new(),
    };
    let starts: Vec<_> = targets.iter().map(PathBuf::as_path).chain(payload.cwd()).collect();
    let Some(root) = context.root_for(&starts) else { return Answer::Pass };
    closing();
    let project = Project::at(root);
    let judge = |state| {
        let guard = Guard {
            root: project.root.to_string_lossy().into_owned(),
            hold: hold(&project, &state),
            project: &project,
            state,
        };
        match &call {
            Call::Command(line) => guard.command(line, shell::effects, context, &cwd),
            Call::PowerShell(line) => guard.command(line, shell::powershell_effects, context, &cwd),
            _ => Ok(guard.edit(&targets)),
        }
    };
    let reason = match project.store.read().and_then(State::parse_current_work) {
        Ok(state) => judge(state).unwrap_or_else(|error| {
            Some(format!(
                "pm-engine blocked this call, because it could not judge it: {}",
                one_line(&format!("{error:#}"))
            ))
        }),
        Err(fault) => matches!(call, Call::Edit(_)).then(|| {
            let Refusal { message, remedy, .. } = fault.clone().into();
            let remedy =
                if fault.is_newer { remedy } else { "run `pm-engine repair`; shell commands still run".into() };
            format!(
                "pm-engine blocked this edit: {message}.\nWhether a reconcile is owed is unknown until then: {remedy}."
            )
        }),
    };
    reason.map_or(Answer::Pass, Answer::Block)
}

fn hold(project: &Project, state: &State) -> Option<Hold> {
    guard::hold(state).or_else(|| {
        let epic = state.active().filter(|_| state.header.gate_guard == Some(true))?;
        let pending = Mending::of(epic, || project.plan(epic)).amendments.first()?.describe();
        Some(Hold::Amendments {
            pending: clip(&pending, 600),
            plan: epic.plan_path.iter().chain(&epic.spec_path).cloned().collect(),
        })
    })
}

fn resolve(target: &Target) -> Target {
    target.resolved(real_path)
}

struct Guard<'a> {
    project: &'a Project,
    root: String,
    state: State,
    hold: Option<Hold>,
}

impl Guard<'_> {
    fn edit(&self, paths: &[PathBuf]) -> Option<String> {
        let targets: Vec<_> = paths.iter().map(|path| guard::edited(&real_path(path).to_string_lossy())).collect();
        if let Some(hold) = &self.hold {
            let is_spared = |target| {
                hold.spares(target, &self.root)
                    || (matches!(hold, Hold::Amendments { .. }) && !target.may_touch(&self.root))
            };
            if targets.is_empty() || !targets.iter().all(is_spared) {
                return Some(format!("pm-engine blocked this edit: {}", hold.describe()));
            }
        }
        let state_file = self.project.store.state_path();
        let is_behind_link =
            || state_file.is_symlink() && paths.iter().any(|path| real_path(path) == real_path(&state_file));
        (targets.iter().any(|target| guard::is_state_file(target, &self.root)) || is_behind_link())
            .then(|| STATE_IS_OURS.into())
    }

    fn command(
        &self,
        line: &str,
        read: fn(&str, &Surroundings) -> Vec<Effect>,
        context: &Context,
        cwd: &Path,
    ) -> Result<Option<String>> {
        if self.hold.is_none() && !could_concern_us(line, cwd) {
            return Ok(None);
        }
        let [cwd, home] = [Some(&real_path(cwd)), context.home.as_ref()]
            .map(|path| path.map(|path| path.to_string_lossy().into_owned()));
        let effects = read(line, &Surroundings { cwd: cwd.unwrap_or_default(), home, exists: Path::exists });
        if let Some(hold) = &self.hold
            && let Some((shape, by)) =
                effects.iter().find_map(|effect| hold.blocks(effect, &self.state, &self.root, resolve))
        {
            let reads = "Reads, builds, tests and writes to absolute paths outside the project still run.";
            return Ok(Some(format!(
                "pm-engine blocked this command ({}: {}): {}\n{reads}",
                shape.name(),
                clip(&by, 100),
                hold.describe()
            )));
        }
        if effects.iter().any(|effect| guard::rewrites_state(effect, &self.root, resolve)) {
            return Ok(Some(STATE_IS_OURS.into()));
        }
        self.archiving(&effects)
    }

    fn archiving(&self, effects: &[Effect]) -> Result<Option<String>> {
        if !effects.iter().any(|effect| matches!(effect, Effect::Archive { .. } | Effect::Transfer { .. })) {
            return Ok(None);
        }
        let archived = effects
            .iter()
            .flat_map(|effect| guard::archived_by(effect, &self.root, self.project.live_changes(), resolve));
        let ids: Vec<EpicId> = archived.map(|name| name.as_str().into()).collect();
        if ids.is_empty() {
            return Ok(None);
        }
        let findings = checks::of_epics(self.project, &mut session::read(self.project)?, &ids, &session::now())?;
        let Some(finding) = findings.iter().find(|finding| finding.severity == Severity::Error) else {
            return Ok(None);
        };
        let unnamed = if ids.len() > 1 { "\nTo archive another change, name it in plain words." } else { "" };
        let way = if finding.code.refuses_archive() {
            "Finish and commit the work, then run /pm:review"
        } else {
            "Mend that first"
        };
        Ok(Some(format!(
            "pm-engine blocked archiving '{}': {}.\n{way}; `pm-engine check {}` lists all that stands in the way.{unnamed}",
            finding.epic,
            clip(&finding.message, 600),
            finding.epic.arg()
        )))
    }
}

/// With no hold, only the state file and the archive are guarded, and most lines cannot name either.
fn could_concern_us(line: &str, cwd: &Path) -> bool {
    let unquoted: String = line.chars().filter(|c| !"'\"\\".contains(*c)).map(|c| c.to_ascii_lowercase()).collect();
    let names_either =
        [".c", "state", "archive", "openspec", ".*", ".json", "rm -"].iter().any(|word| unquoted.contains(word));
    names_either || cwd.iter().any(|part| part == paths::CONDUCTOR || part == paths::OPENSPEC)
}
