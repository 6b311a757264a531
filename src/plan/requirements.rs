//! OpenSpec requirement blocks, in main specs and in a change's deltas.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::PlanFile;
use super::markdown::{self, Line};
use crate::text::{self, strip_prefix_caseless};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Operation {
    Added,
    Modified,
    Removed,
    RenamedFrom,
    RenamedTo,
}

/// One thing that a change does to one requirement.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Delta {
    pub operation: Operation,
    pub capability: String,
    pub name: String,
    /// The lines under the header.
    pub body: Body,
    pub file: String,
    pub line: usize,
}

/// A requirement's lines, without blank ones or trailing space.
pub type Body = Vec<String>;

impl Delta {
    pub fn subject(&self) -> String {
        format!("{}/{}", self.capability, self.name)
    }

    pub fn digest(&self) -> String {
        text::sha256(format!("{}\n{}", self.operation as u8, self.body.join("\n")))
    }
}

/// Names that differ only in letter case or spacing mean one requirement.
pub fn fold(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

fn header_name(text: &str) -> Option<&str> {
    let name = strip_prefix_caseless(text.strip_prefix("###")?.trim_start(), "Requirement:")?.trim();
    let unclosed = name.trim_end_matches('#');
    Some(if unclosed.ends_with([' ', '\t']) { unclosed.trim_end() } else { name }).filter(|name| !name.is_empty())
}

/// The name in "- `### Requirement: name`", with an optional label such as `FROM:` before it.
fn listed_name<'a>(line: &Line<'a>, label: &str) -> Option<&'a str> {
    let item = line.text.trim().trim_start_matches(['-', '*', '+']).trim_start();
    let item = strip_prefix_caseless(item, label).filter(|_| !line.fenced)?.trim_start();
    header_name(item.strip_prefix('`').map_or(item, |item| item.strip_suffix('`').unwrap_or(item)))
}

struct Block<'a> {
    section: String,
    label: &'static str,
    name: &'a str,
    line: usize,
    body: Body,
}

fn blocks(text: &str) -> Vec<Block<'_>> {
    let mut blocks: Vec<Block> = Vec::new();
    let (mut section, mut in_block) = (String::new(), false);
    for line in markdown::lines(text) {
        if let Some(title) = line.heading("##") {
            (section, in_block) = (fold(title), false);
            continue;
        }
        let start = match section.as_str() {
            "renamed requirements" => {
                ["FROM:", "TO:"].into_iter().find_map(|label| Some((label, listed_name(&line, label)?)))
            }
            "removed requirements" => listed_name(&line, "").map(|name| ("", name)),
            _ => header_name(line.text).filter(|_| !line.fenced).map(|name| ("", name)),
        };
        if let Some((label, name)) = start {
            blocks.push(Block { section: section.clone(), label, name, line: line.number, body: Body::new() });
            in_block = true;
        } else if let Some(block) = blocks.last_mut().filter(|_| in_block && !line.text.trim().is_empty()) {
            block.body.push(line.text.trim_end().to_owned());
        }
    }
    blocks
}

/// A main spec's requirements, by folded name.
pub fn in_spec(text: &str) -> HashMap<String, Body> {
    blocks(text).into_iter().map(|block| (fold(block.name), block.body)).collect()
}

/// Empty unless the file is `specs/<capability>/spec.md` in a change.
pub fn deltas(file: &PlanFile) -> Vec<Delta> {
    let capability = file.name.strip_prefix("specs/").and_then(|rest| rest.rsplit_once('/'));
    let Some((capability, _)) = capability.filter(|(_, name)| name.eq_ignore_ascii_case("spec.md")) else {
        return Vec::new();
    };
    let delta = |block: Block| {
        let operation = match (block.section.as_str(), block.label) {
            ("added requirements", _) => Operation::Added,
            ("modified requirements", _) => Operation::Modified,
            ("removed requirements", _) => Operation::Removed,
            (_, "FROM:") => Operation::RenamedFrom,
            (_, "TO:") => Operation::RenamedTo,
            _ => return None,
        };
        let (capability, name) = (capability.to_owned(), block.name.to_owned());
        Some(Delta { operation, capability, name, body: block.body, file: file.path.clone(), line: block.line })
    };
    blocks(&file.text).into_iter().filter_map(delta).collect()
}
