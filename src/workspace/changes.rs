//! OpenSpec's change directories, live and archived.

use std::collections::HashMap;
use std::io::ErrorKind;

use anyhow::{Context, Result};

use super::Project;
use crate::model::{Epic, EpicId, paths};
use crate::rules::readiness::Change;

/// `2027-01-04-add-oauth` as its date and its id.
pub fn split_archive_name(name: &str) -> (Option<&str>, &str) {
    let is_date = |date: &[u8]| {
        date.iter().zip(b"0000-00-00-").all(|(c, form)| c == form || (*form == b'0' && c.is_ascii_digit()))
    };
    match name.as_bytes().get(..11).filter(|date| name.len() > 11 && is_date(date)) {
        Some(_) => (Some(&name[..10]), &name[11..]),
        None => (None, name),
    }
}

impl Project {
    fn folders_in(&self, folder: &str) -> Vec<String> {
        let leads_to_folder =
            |(name, is_folder): &(String, bool)| *is_folder || self.root.join(folder).join(name).is_dir();
        self.list(folder).into_iter().filter(leads_to_folder).map(|(name, _)| name).collect()
    }

    /// A folder that cannot be listed must not pass for one without changes.
    pub fn require_readable_changes(&self) -> Result<()> {
        for folder in [paths::CHANGES, paths::ARCHIVE] {
            if let Err(error) = std::fs::read_dir(self.root.join(folder))
                && !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
            {
                return Err(error).with_context(|| format!("could not list {folder}"));
            }
        }
        // One listing now spares a stat for each epic later.
        self.live_changes();
        Ok(())
    }

    /// A live change, and not just a folder that ignored files have kept.
    pub fn has_written_change(&self, id: &EpicId) -> bool {
        self.has_live_change(id) && {
            let folder = format!("{}/{}", paths::CHANGES, id.as_str());
            self.root.join(&folder).join(".openspec.yaml").exists()
                || self.files_under(&folder).iter().any(|name| paths::is_markdown(name))
        }
    }

    /// Sorted.
    pub fn live_changes(&self) -> &[String] {
        self.live_changes
            .get_or_init(|| self.folders_in(paths::CHANGES).into_iter().filter(|name| name != "archive").collect())
    }

    pub fn has_live_change(&self, id: &EpicId) -> bool {
        let id = id.as_str();
        match self.live_changes.get() {
            Some(listed) => listed.binary_search_by(|name| name.as_str().cmp(id)).is_ok(),
            None => {
                let is_name = !id.is_empty() && id != "archive" && !id.starts_with('.') && !id.contains(['/', '\\']);
                is_name && self.root.join(paths::CHANGES).join(id).is_dir()
            }
        }
    }

    pub fn archived_changes(&self) -> Vec<String> {
        self.folders_in(paths::ARCHIVE)
    }

    /// The archive's directory names for an id, oldest first.
    pub fn archives_of(&self, id: &EpicId) -> &[String] {
        let index = self.archives.get_or_init(|| {
            let mut index = HashMap::<_, Vec<_>>::new();
            for name in self.archived_changes() {
                // An id may itself begin with a date, and OpenSpec then adds none.
                if let (Some(_), id) = split_archive_name(&name) {
                    index.entry(id.to_owned()).or_default().push(name.clone());
                }
                index.entry(name.clone()).or_default().push(name);
            }
            index
        });
        index.get(id.as_str()).map_or(&[], Vec::as_slice)
    }

    pub fn change_of(&self, epic: &Epic) -> Change {
        if self.has_live_change(&epic.id) {
            return Change::Live(format!("{}/{}", paths::CHANGES, epic.id.as_str()));
        }
        // Records from the original name no earlier archives, so their age has to tell.
        let created = epic.created_at.as_ref().filter(|_| !epic.gated).and_then(|time| time.instant());
        let created = created.map(|time| (time - chrono::TimeDelta::days(1)).date_naive().to_string());
        let is_earlier = |name: &String| {
            epic.earlier_archives.contains(name)
                || split_archive_name(name).0.is_some_and(|date| Some(date) < created.as_deref())
        };
        match self.archives_of(&epic.id).iter().rfind(|name| !is_earlier(name)) {
            Some(name) => Change::Archived(format!("{}/{name}", paths::ARCHIVE)),
            None => Change::Absent,
        }
    }
}
