//! The flags that `add-epic` and `update-epic` share.

use std::str::FromStr;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::one_of;
use crate::model::{EpicId, Lane, LinkType, Priority, Status, Story, Text};
use crate::refusal::Code;
use crate::rules::structure;
use crate::session::Session;
use crate::survey::overview::Summary;
use crate::view::{Page, Report, parts};
use crate::workspace::Context;

#[derive(clap::Args)]
pub struct Fields {
    /// One line that says what the work is
    #[arg(long, allow_hyphen_values = true)]
    pub title: Option<Text>,
    /// The workflow that it follows; only openspec is held to Gate 2
    #[arg(long, ignore_case = true, value_parser = one_of::<Lane>(Lane::WORDS))]
    pub lane: Option<Lane>,
    /// P0 is the most urgent
    #[arg(long, ignore_case = true, value_parser = one_of::<Priority>(Priority::WORDS))]
    pub priority: Option<Priority>,
    /// `active` moves the pointer; `archived` passes the archive gate
    #[arg(long, ignore_case = true, value_parser = one_of::<Status>(Status::WORDS))]
    pub status: Option<Status>,
    /// The epic that this one is part of
    #[arg(long, value_name = "EPIC")]
    parent: Option<EpicId>,
    /// Longer text about it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    description: Option<Text>,
    /// A plan file, whose checkboxes count as progress
    #[arg(long, value_name = "PATH")]
    plan: Option<Text>,
    /// A design document that belongs to the plan
    #[arg(long, value_name = "PATH")]
    spec: Option<Text>,
    /// Link to another epic: depends-on, blocks, relates-to or supersedes; may repeat
    #[arg(long, value_name = "TYPE:EPIC[:REASON]")]
    link: Vec<NewLink>,
    /// Add an inline story; may repeat
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    add_story: Vec<Text>,
}

#[derive(Clone)]
struct NewLink {
    kind: LinkType,
    to: EpicId,
    reason: Option<Text>,
}

impl FromStr for NewLink {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (kind, rest) = text.split_once(':').ok_or("write it as type:epic or type:epic:reason")?;
        let (to, reason) = rest.split_once(':').unwrap_or((rest, ""));
        let reason = Some(reason).filter(|reason| !reason.trim().is_empty()).map(str::parse).transpose()?;
        Ok(Self { kind: kind.trim().parse()?, to: to.trim().into(), reason })
    }
}

pub fn set_lane(session: &mut Session, id: &EpicId, lane: Lane) -> Result<()> {
    let epic = session.state.epic_mut(id)?;
    if let Some(change) =
        session.project.change_of(epic).folder().filter(|_| epic.lane == Lane::OpenSpec && lane != Lane::OpenSpec)
    {
        let remedy = format!(
            "keep the lane; to end it without delivering, run `pm-engine update-epic {} --status archived --outcome abandoned --reason <why>`",
            id.arg()
        );
        return Code::InvalidValue.refuse(format!("'{id}' stays on the openspec lane while {change} exists"), remedy);
    }
    epic.choose_lane(lane);
    Ok(())
}

impl Fields {
    /// Everything but the status, which is judged last, on the record that the rest leaves.
    pub fn apply(self, context: &Context, session: &mut Session, id: &EpicId) -> Result<()> {
        if let Some(lane) = self.lane {
            set_lane(session, id, lane)?;
        }
        if let Some(parent) = self.parent {
            let parent = session.find(&parent)?;
            structure::set_parent(&mut session.state, id, &parent)?;
        }
        for link in self.link {
            let to = session.find(&link.to)?;
            structure::add_link(&mut session.state, id, link.kind, &to, link.reason.map(String::from))?;
        }
        let (project, epic) = (session.project, session.state.epic_mut(id)?);
        for (typed, stored) in [(self.plan, &mut epic.plan_path), (self.spec, &mut epic.spec_path)] {
            let Some(path) = typed.map(|typed| project.relative(&context.cwd, typed.as_str())).transpose()? else {
                continue;
            };
            if !project.root.join(&path).exists() {
                project.warn(format!("{path} does not exist yet"));
            }
            *stored = Some(path);
        }
        self.title.into_iter().for_each(|title| epic.title = title.into());
        self.priority.into_iter().for_each(|priority| epic.priority = priority);
        epic.description = self.description.map(String::from).or(epic.description.take());
        epic.stories.extend(self.add_story.into_iter().map(|title| Story { title: title.into(), ..Story::default() }));
        Ok(())
    }
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Edit {
    Added,
    Updated,
    Unchanged,
}

#[derive(Serialize, JsonSchema)]
pub struct Edited {
    result: Edit,
    epic: Summary,
}

impl Edited {
    pub fn new(session: &Session, id: &EpicId, result: Edit) -> Result<Self> {
        let epic = session.state.epic(id)?;
        Ok(Self { result, epic: Summary::of(epic, session.project.progress(epic)) })
    }
}

impl Report for Edited {
    fn write(&self, page: &mut Page) {
        let Self { result, epic } = self;
        let verb = match result {
            Edit::Added => "Added",
            Edit::Updated => "Updated",
            Edit::Unchanged => "Nothing to change in",
        };
        let done =
            if epic.progress.total > 0 { format!(", {} done", parts::fraction(&epic.progress)) } else { String::new() };
        page.line(format!("{verb} '{}': {}, {}, {}{done}", epic.id, parts::standing(epic), epic.priority, epic.lane));
    }
}
