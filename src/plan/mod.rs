//! Plans as text in, values out: tasks, OpenSpec deltas, citations, and a reviewer's reply.

pub mod citations;
mod markdown;
pub mod reply;
pub mod requirements;
pub mod schema;
pub mod tasks;

use schemars::JsonSchema;
use serde::Serialize;

pub use markdown::first_heading;

use crate::model::Story;
use crate::text;

/// The stand-in for a file name where the plan is the epic's own `stories`.
pub const STORIES: &str = "stories";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PlanFile {
    /// From the project root.
    pub path: String,
    /// From the change directory, so that it stays the same when the change is archived.
    pub name: String,
    pub text: String,
    /// Its checkboxes count as progress.
    pub holds_tasks: bool,
}

/// An epic's plan files and stories.
#[derive(Debug, Clone, Default)]
pub struct Plan {
    pub files: Vec<PlanFile>,
    pub stories: Vec<Story>,
    /// What should be there and could not be read, each with its cause.
    pub missing: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Progress {
    pub done: usize,
    pub total: usize,
    /// The first open story.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<OpenStory>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct OpenStory {
    pub title: String,
    /// Absent for an inline story.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line in the file, or the number of the inline story.
    pub line: usize,
}

impl Plan {
    pub fn progress(&self) -> Progress {
        let mut progress = Progress { missing: self.missing.clone(), ..Progress::default() };
        let mut count = |done: bool, title: &str, file: Option<&String>, line: usize| {
            progress.total += 1;
            progress.done += usize::from(done);
            if !done && progress.next.is_none() {
                let title = title
                    .strip_prefix("**")
                    .and_then(|bold| bold.strip_suffix("**"))
                    .filter(|_| file.is_some())
                    .unwrap_or(title);
                progress.next = Some(OpenStory { title: title.to_owned(), file: file.cloned(), line });
            }
        };
        for file in self.files.iter().filter(|file| file.holds_tasks) {
            for (line, task) in (1..).zip(file.text.split('\n')).filter_map(|(n, line)| Some((n, tasks::parse(line)?)))
            {
                count(task.done, task.title, Some(&file.path), line);
            }
        }
        for (number, story) in (1..).zip(&self.stories).filter(|(_, story)| story.disposition.is_none()) {
            count(story.done, &story.title, None, number);
        }
        progress
    }

    /// Changes with the plan's wording, and not with ticked boxes or how a file was saved.
    pub fn digest(&self) -> String {
        let files = self.files.iter().map(|file| format!("{}\0{}\0", file.name, wording_digest(&file.text)));
        let stories = self.stories.iter().map(|story| format!("{}\0{}\0", story.title, story.disposition.is_some()));
        text::sha256(files.chain(stories).collect::<String>())
    }

    /// What the plan's delta specs do to requirements.
    pub fn deltas(&self) -> Vec<requirements::Delta> {
        self.files.iter().flat_map(requirements::deltas).collect()
    }
}

/// A digest that ignores ticks, line endings, trailing space and blank lines.
fn wording_digest(text: &str) -> String {
    let unticked = tasks::untick(text);
    let lines: Vec<_> = unticked.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
    text::sha256(lines.join("\n"))
}
