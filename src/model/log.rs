//! Rows of `detours.log`.

use std::collections::HashSet;

use super::{EpicId, Sha, Time};
use crate::text::one_line;

pub const MINIMAL: &str = "MINIMAL";
pub const RETRACTED_MINIMAL: &str = "RETRACTED-MINIMAL";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Row {
    pub time: Time,
    pub sha: Option<Sha>,
    pub kind: String,
    pub epic: Option<EpicId>,
    pub note: String,
}

impl Row {
    fn parse(line: &str) -> Option<Self> {
        let mut cells = line.splitn(5, '\t').map(str::trim);
        let given = |cell: &&str| *cell != "-";
        Some(Self {
            time: cells.next()?.into(),
            sha: Some(cells.next()?).filter(given).map(Sha::from),
            kind: cells.next()?.to_uppercase(),
            epic: Some(cells.next()?).filter(given).map(EpicId::from),
            note: cells.next().unwrap_or_default().to_owned(),
        })
    }

    pub fn print(&self) -> String {
        let sha = self.sha.as_ref().map_or("-", Sha::as_str);
        let epic = self.epic.as_ref().map_or("-", EpicId::as_str);
        [self.time.as_str(), sha, &self.kind, epic, self.note.trim()].map(one_line).join("\t") + "\n"
    }

    /// Whether this row is about that commit.
    pub fn names(&self, commit: &Sha) -> bool {
        self.sha.as_ref().is_some_and(|sha| sha.as_str().len() >= 4 && commit.as_str().starts_with(sha.as_str()))
    }
}

/// The minimal detours in a log, oldest first, less those that a later row retracts.
pub fn minimal_detours(log: &str) -> Vec<Row> {
    let mut retracted = HashSet::new();
    let mut rows = Vec::new();
    for row in log.lines().rev().filter_map(Row::parse) {
        if row.kind == RETRACTED_MINIMAL {
            retracted.extend(row.sha);
        } else if row.kind == MINIMAL && !row.sha.as_ref().is_some_and(|sha| retracted.contains(sha)) {
            rows.push(row);
        }
    }
    rows.reverse();
    rows
}
