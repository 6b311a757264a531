use std::path::PathBuf;

use anyhow::{Context as _, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::sync;
use crate::model::{State, paths};
use crate::rules::next::Step;
use crate::session::{self, IndexOutcome};
use crate::store::files;
use crate::survey::registry;
use crate::text::quote;
use crate::view::{Page, Report};
use crate::workspace::{Context, discovery};

/// Set up a project here, or this clone of one
///
/// Creates .conductor/, registers the merge driver and syncs. It is safe to repeat, and on the PM plugin's projects.
/// Inside a project it sets that one up, and makes no second.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pm-engine init
  pm-engine -C services/billing init")]
pub struct Args {}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    root: PathBuf,
    created: bool,
    index: IndexOutcome,
    synced: sync::Output,
    next: Step,
}

pub fn run(context: &Context, _: Args) -> Result<Output> {
    let here = discovery::real_path(&context.cwd);
    let project = context.adopt(discovery::project_root(&here).unwrap_or(here));
    let folder = project.root.join(paths::CONDUCTOR);
    std::fs::create_dir_all(&folder).with_context(|| format!("could not create {}", folder.display()))?;
    let lock = project.store.lock()?;
    let created = project.store.state_path().symlink_metadata().is_err();
    let state = if created { State::empty() } else { project.store.load()? };
    session::transact_from(project, lock, state, created, |session| {
        let driver =
            format!("{} merge-state %O %A %B", quote(&std::env::current_exe()?.to_string_lossy().replace('\\', "/")));
        if let Some(git) = project.git()?.filter(|git| git.merge_driver().as_ref() != Some(&driver)) {
            git.set_merge_driver(&driver)?;
        }
        if created {
            registry::begin_gating(project, &mut session.state, &session.now);
        }
        session.saves_journal = !project.store.has_journal();
        let synced = sync::sync(session)?;
        project.store.ensure_ignored()?;
        files::ensure_lines(&folder.join(".gitattributes"), &["state.json merge=pm-state", "detours.log merge=union"])?;
        let index = session::write_index(project, &session.state)?;
        if index != IndexOutcome::UsersOwn {
            files::ensure_lines(&project.root.join(".gitattributes"), &["/PROJECT.md merge=union"])?;
        }
        Ok(Output { root: project.root.clone(), created, index, synced, next: session.survey().next()? })
    })
}

impl Report for Output {
    fn write(&self, page: &mut Page) {
        match self.created {
            true if self.index == IndexOutcome::UsersOwn => {
                page.line("Created .conductor/; commit it. Your own PROJECT.md is left alone.")
            }
            true => page.line("Created .conductor/ and PROJECT.md; commit them with .gitattributes"),
            false => page.line(format!("The project at {} is set up", self.root.display())),
        };
        self.synced.write_changes(page);
        self.next.write(page);
    }
}
