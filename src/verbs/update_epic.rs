use anyhow::Result;

use super::common::archiving::{self, Ending};
use super::common::commits::Commits;
use super::common::fields::{Edit, Edited, Fields};
use crate::model::{Epic, EpicId, StoryDisposition, Text, Time};
use crate::refusal::Code;
use crate::rules::structure;
use crate::session;
use crate::text::count;
use crate::workspace::Context;

/// Change an epic, tick its stories, or archive it
///
/// The rules judge the record that the whole call would leave. An openspec-lane epic is archived only with a Gate 2
/// pass that covers its commits, unless nothing of it shipped.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pm-engine update-epic add-oauth --story 2 --done
  pm-engine update-epic fix-login --status archived
  pm-engine update-epic old-idea --status archived --outcome killed --reason 'no longer needed'
  pm-engine update-epic add-oauth --attribute-commit main..HEAD")]
pub struct Args {
    /// The epic to change
    epic: EpicId,
    /// Remove every link; any --link is added afterwards
    #[arg(long)]
    clear_links: bool,
    #[command(flatten)]
    fields: Fields,
    #[command(flatten)]
    story: StoryEdit,
    #[command(flatten)]
    commits: Commits,
    #[command(flatten)]
    ending: Ending,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Inline stories", group(clap::ArgGroup::new("story_edit").multiple(true).requires("story")))]
struct StoryEdit {
    /// The story to change, counted from 1
    #[arg(long, value_name = "N", requires = "story_edit")]
    story: Option<usize>,
    /// Mark it done
    #[arg(long, group = "story_edit")]
    done: bool,
    /// Mark it open again
    #[arg(long, group = "story_edit", conflicts_with = "done")]
    reopen: bool,
    /// Keep it on record as something that will not be done
    #[arg(long, value_name = "WHY", group = "story_edit", conflicts_with_all = ["done", "reopen"], allow_hyphen_values = true)]
    wont_do: Option<Text>,
    /// Reword it
    #[arg(long, value_name = "TEXT", group = "story_edit", allow_hyphen_values = true)]
    title_to: Option<Text>,
    /// Delete it
    #[arg(long, group = "story_edit", conflicts_with_all = ["done", "reopen", "wont_do", "title_to"])]
    remove: bool,
}

impl StoryEdit {
    fn apply(self, epic: &mut Epic, now: &Time) -> Result<()> {
        let Some(number) = self.story else { return Ok(()) };
        let Some(story) = number.checked_sub(1).and_then(|at| epic.stories.get_mut(at)) else {
            let message = format!(
                "'{}' has no story {number}: its list holds {}",
                epic.id,
                count(epic.stories.len(), "inline item")
            );
            return Code::InvalidValue.refuse(
                message,
                format!(
                    "see the numbers with `pm-engine show {}`; a box in a plan file is ticked in that file",
                    epic.id.arg()
                ),
            );
        };
        self.title_to.into_iter().for_each(|title| story.title = title.into());
        if self.done || self.reopen || self.wont_do.is_some() {
            let declined = self.wont_do.map(|why| StoryDisposition {
                state: "wont-do".into(),
                reason: why.into(),
                recorded_at: now.clone(),
            });
            (story.done, story.disposition) = (self.done, declined);
        }
        if self.remove {
            epic.stories.remove(number - 1);
        }
        Ok(())
    }
}

pub type Output = Edited;

pub fn run(context: &Context, args: Args) -> Result<Edited> {
    session::transact(context.project()?, |session| {
        let id = session.find(&args.epic)?;
        let before = session.state.epic(&id)?.clone();
        archiving::keeping_sound(session, &id, |session| {
            if args.clear_links {
                let mending = session.survey().mending(&before);
                structure::clear_links(&mut session.state, &id, &mending)?;
            }
            let status = args.fields.status.clone();
            args.fields.apply(context, session, &id)?;
            args.story.apply(session.state.epic_mut(&id)?, &session.now)?;
            args.commits.apply(session, &id)?;
            archiving::set_status(session, &id, status, args.ending)
        })?;
        Edited::new(session, &id, if *session.state.epic(&id)? == before { Edit::Unchanged } else { Edit::Updated })
    })
}
