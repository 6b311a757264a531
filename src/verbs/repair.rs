use anyhow::{Context as _, Result};
use schemars::JsonSchema;
use serde::Serialize;

use crate::model::{State, paths};
use crate::refusal::{Code, Refusal};
use crate::rules::{lost, merge};
use crate::session;
use crate::store::decode_state;
use crate::view::{Page, Report};
use crate::workspace::{Context, Project, discovery};

/// How many commits back a readable state is looked for.
const MOST_COMMITS: usize = 500;

/// Mend a conflicted or damaged state, and bring back a pause that git took out
///
/// A conflicted file is merged. A damaged one gives way to the newest readable version, and is kept beside it.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pm-engine repair
  pm-engine repair --forget")]
pub struct Args {
    /// Let a vanished pause go instead of restoring it
    #[arg(long)]
    forget: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    /// What was done; empty when nothing needed it.
    repairs: Vec<String>,
}

pub fn run(context: &Context, args: Args) -> Result<Output> {
    // A stash or a reset can take the whole file away.
    let here = discovery::real_path(&context.cwd);
    let project = match discovery::project_root(&here).or_else(|| discovery::emptied_root(&here)) {
        Some(root) => context.adopt(root),
        None => context.project()?,
    };
    let lock = project.store.lock()?;
    let mut repairs = Vec::new();
    let mut state = match project.store.read().and_then(State::parse) {
        Ok(state) => merge_unmerged(project, &state, &mut repairs)?.unwrap_or(state),
        Err(fault) if fault.is_newer => return Err(Refusal::from(fault).into()),
        Err(fault) => {
            let state = recover(project, &mut repairs)?.ok_or_else(|| {
                let remedy = format!(
                    "mend that place by hand; to start afresh, move {} away and run `pm-engine init`",
                    paths::STATE
                );
                Code::StateUnreadable
                    .because(format!("{} cannot be read: {fault}; no earlier version can either", paths::STATE), remedy)
            })?;
            repairs.extend(project.store.keep_broken(&lock)?.map(|name| format!("kept the broken file as {name}")));
            state
        }
    };
    if state.duplicates().next().is_some() {
        let joined = merge::join_duplicates(&state)?;
        repairs.extend(["joined the epics that shared an id".into()].into_iter().chain(joined.reports));
        state = State::parse(joined.text).map_err(Refusal::from)?;
    }
    session::transact_from(project, lock, state, !repairs.is_empty(), |session| {
        for pause in session.survey().lost_pauses() {
            let what = format!("the pause of '{}' for the detour '{}'", pause.epic.id, pause.detour.id);
            if args.forget {
                session.journal.open_pauses.retain(|open| *open != pause);
            } else {
                lost::restore(&mut session.state, &pause, &session.now)?;
            }
            repairs.push(format!("{} {what}", if args.forget { "forgot" } else { "restored" }));
            session.saves_journal = true;
        }
        Ok(Output { repairs })
    })
}

fn parse(bytes: impl Into<Vec<u8>>) -> Option<State> {
    decode_state(bytes.into()).and_then(State::parse).ok()
}

fn merge_sides(project: &Project, sides: [Option<State>; 3], repairs: &mut Vec<String>) -> Result<Option<State>> {
    let [base, Some(ours), Some(theirs)] = sides else { return Ok(None) };
    let merged = merge::merge(base, &ours, &theirs, project.store.journal().last_active().as_ref())?;
    repairs.push(format!("merged both sides of the conflict; mark it resolved with `git add {}`", paths::STATE));
    repairs.extend(merged.reports);
    Ok(parse(merged.text))
}

/// When its driver cannot be run, git leaves our side in place without markers.
fn merge_unmerged(project: &Project, present: &State, repairs: &mut Vec<String>) -> Result<Option<State>> {
    let sides = project.git()?.and_then(|git| git.conflict_sides(paths::STATE)).map(|sides| sides.map(parse));
    match sides
        .filter(|[_, ours, _]| ours.as_ref().is_some_and(|ours| ours.source().lines().eq(present.source().lines())))
    {
        Some(sides) => merge_sides(project, sides, repairs),
        None => Ok(None),
    }
}

fn recover(project: &Project, repairs: &mut Vec<String>) -> Result<Option<State>> {
    let git = project.git().context("could not look for earlier versions")?;
    let from_index = git.and_then(|git| git.conflict_sides(paths::STATE)).map(|sides| sides.map(parse));
    let from_markers =
        project.store.read().ok().and_then(|text| merge::sides_of_conflict(&text)).map(|sides| sides.map(parse));
    for sides in from_index.into_iter().chain(from_markers) {
        if let Some(merged) = merge_sides(project, sides, repairs)? {
            return Ok(Some(merged));
        }
    }
    let in_commit =
        |(commit, _)| Some((parse(git?.file_at(&commit, paths::STATE).ok()??)?, format!("commit {}", commit.short())));
    let committed = git.and_then(|git| git.mainline().take(MOST_COMMITS).find_map(in_commit));
    let written = project.store.last_written().map(|state| (state, "the copy kept by the last write".into()));
    let touched = |state: &State| state.epics().filter_map(|epic| epic.touched_at.clone()).max();
    let Some((state, source)) = committed.into_iter().chain(written).max_by_key(|(state, _)| touched(state)) else {
        return Ok(None);
    };
    let since = touched(&state).map(|time| format!(" after {time}")).unwrap_or_default();
    repairs.push(format!("restored the state from {source}; it may lack what was changed by hand or merged in{since}"));
    Ok(Some(state))
}

impl Report for Output {
    fn write(&self, page: &mut Page) {
        page.line(if self.repairs.is_empty() { "Nothing needs repair." } else { "Repaired:" });
        for repair in &self.repairs {
            page.line(format!("  {repair}"));
        }
    }
}
