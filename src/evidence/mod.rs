//! What changed beneath a plan: a diff and the plan in, ranked findings out. It never gives the verdict.

mod cited_paths;
mod collisions;
mod difference;
mod excerpts;
mod span;
mod symbols;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

pub use difference::{ChangeKind, ChangedFile};
pub use span::Span;

use crate::git::Commit;
use crate::model::{Collision, Epic, EpicId, Sha, State};
use crate::plan::citations::{Citations, Place};
use crate::workspace::Project;
use difference::Difference;

/// In order of gravity.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    RequirementCollision,
    PathGone,
    PathRenamed,
    SymbolGone,
    SymbolChanged,
    PathCreated,
    PathChanged,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "EvidenceFinding")]
pub struct Finding {
    pub kind: Kind,
    pub subject: String,
    pub cited_at: Vec<Place>,
    /// The folder or glob that the plan names, when it does not name the subject itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub renamed_to: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub now: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub planned: Option<String>,
    /// Unified hunks, the most telling first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hunks: Vec<String>,
    /// What to store at a pop, if archiving the plan as it is would undo something.
    #[serde(skip)]
    pub collision: Option<Collision>,
}

impl Finding {
    fn new(kind: Kind, subject: &str, mut cited_at: Vec<Place>) -> Self {
        cited_at.sort();
        cited_at.dedup_by(|one, other| one.file == other.file && one.line == other.line);
        let subject = subject.to_owned();
        Self {
            kind,
            subject,
            cited_at,
            via: None,
            renamed_to: None,
            note: None,
            before: None,
            now: None,
            planned: None,
            hunks: Vec::new(),
            collision: None,
        }
    }

    /// Something that the plan names no longer holds.
    pub fn is_breaking(&self) -> bool {
        self.kind <= Kind::SymbolChanged && self.via.is_none()
    }

    pub fn only_in_done_stories(&self) -> bool {
        self.cited_at.iter().all(|place| place.done)
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Evidence {
    pub epic: EpicId,
    pub base: Option<Sha>,
    pub head: Option<Sha>,
    pub detours: Vec<EpicId>,
    pub commits: Vec<Commit>,
    pub files: Vec<ChangedFile>,
    pub findings: Vec<Finding>,
    /// What could not be worked out.
    pub unknown: Vec<String>,
    #[serde(skip)]
    pub plan_files: Vec<String>,
    #[serde(skip)]
    pub has_stories: bool,
}

/// `None` unless git can say exactly.
pub fn changed_files(project: &Project, span: &Span) -> Result<Option<Vec<String>>> {
    let difference = Difference::since(project, span, &[])?.filter(|_| span.unknown.is_empty());
    Ok(difference.map(|difference| difference.files.into_keys().collect()))
}

pub fn gather(project: &Project, state: &State, epic: &Epic, span: Span) -> Result<Evidence> {
    let plan = project.plan(epic);
    let mut unknown = span.unknown.clone();
    unknown.extend(plan.missing.iter().map(|missing| format!("part of the plan could not be checked: {missing}")));
    if plan.files.is_empty() && plan.stories.is_empty() && plan.missing.is_empty() {
        unknown.push("the epic has no plan file and no stories to check".into());
    }
    let plan_files: Vec<_> = plan.files.iter().map(|file| file.path.clone()).collect();
    let difference = Difference::since(project, &span, &plan_files)?;
    let mut findings = collisions::find(project, state, &plan, &span.detours, difference.as_ref(), &mut unknown);
    let (mut commits, mut files) = (Vec::new(), Vec::new());
    if let Some(mut difference) = difference {
        let citations = Citations::of(&plan);
        findings.extend(cited_paths::find(&mut difference, &citations)?);
        findings.extend(symbols::find(&difference, &citations)?);
        findings.iter_mut().for_each(|finding| excerpts::attach(&difference, &citations, finding));
        (commits, files) = (difference.commits()?, difference.listing());
        unknown.extend(difference.unknown());
    }
    findings.sort_by_cached_key(|finding| {
        let only_in_samples = finding.cited_at.iter().all(|place| place.fenced);
        (
            finding.via.is_some(),
            finding.kind,
            finding.only_in_done_stories(),
            only_in_samples,
            usize::MAX - finding.cited_at.len(),
            finding.subject.clone(),
        )
    });
    let (head, has_stories) = (project.history()?.map(|(_, head)| head), !plan.stories.is_empty());
    Ok(Evidence {
        epic: epic.id.clone(),
        base: span.base.commit().cloned(),
        head,
        detours: span.detours,
        commits,
        files,
        findings,
        unknown,
        plan_files,
        has_stories,
    })
}
