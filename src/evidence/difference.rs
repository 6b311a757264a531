//! The files that differ between the base and the work tree, and their content on both sides.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::span::{Base, Span};
use crate::git::{Commit, Git};
use crate::limits;
use crate::model::{Sha, paths};
use crate::store::files;
use crate::text::{self, some_of};
use crate::workspace::Project;

/// How many new files a deleted one is compared with, to tell a move from a deletion.
const MOST_RENAME_CANDIDATES: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeKind {
    Added,
    Deleted,
    Renamed,
    Modified,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChangedFile {
    pub path: String,
    pub change: ChangeKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub renamed_to: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Sides {
    pub old: Option<Sha>,
    pub new: Option<Sha>,
    is_uncommitted: bool,
}

pub struct Difference<'a> {
    pub project: &'a Project,
    pub git: &'a Git,
    base: Option<Sha>,
    pub head: Sha,
    pub files: BTreeMap<String, Sides>,
    renames: HashMap<String, Option<String>>,
    created_by_blob: HashMap<Sha, Vec<String>>,
    line_sets: HashMap<String, HashSet<u64>>,
    hasher: RandomState,
    base_files: OnceCell<Vec<String>>,
    unread: RefCell<BTreeMap<&'static str, BTreeSet<String>>>,
}

impl<'a> Difference<'a> {
    /// `None` when there is nothing to compare with. The plan's own files are left out.
    pub fn since(project: &'a Project, span: &Span, plan_files: &[String]) -> Result<Option<Self>> {
        let Some((git, head)) = project.history()?.filter(|_| span.base != Base::Unknown) else { return Ok(None) };
        let (base, head) = (span.base.commit().cloned(), span.until.clone().unwrap_or(head));
        let committed = git.changes(base.as_ref(), &head)?.into_iter();
        let mut files: BTreeMap<_, _> = committed
            .map(|change| (change.path, Sides { old: change.old, new: change.new, is_uncommitted: false }))
            .collect();
        let at_base = base.as_ref().map(|base| git.objects_at(base)).transpose()?;
        for (path, new) in span.uncommitted.clone().map_or_else(|| git.uncommitted(), Ok)? {
            let old = at_base.as_ref().and_then(|object_at| object_at(&path));
            files.insert(path, Sides { old, new, is_uncommitted: true });
        }
        let is_news = |path: &String, sides: &Sides| span.at_push.get(path) != Some(&sides.new);
        files.retain(|path, sides| {
            sides.old != sides.new && !paths::is_generated(path) && !plan_files.contains(path) && is_news(path, sides)
        });
        let mut created_by_blob = HashMap::<_, Vec<_>>::new();
        for (path, blob) in files
            .iter()
            .filter(|(_, sides)| sides.old.is_none())
            .filter_map(|(path, sides)| Some((path, sides.new.clone()?)))
        {
            created_by_blob.entry(blob).or_default().push(path.clone());
        }
        let (renames, line_sets, hasher, base_files, unread) = Default::default();
        Ok(Some(Self {
            project,
            git,
            base,
            head,
            files,
            renames,
            created_by_blob,
            line_sets,
            hasher,
            base_files,
            unread,
        }))
    }

    pub fn existed(&self, path: &str) -> bool {
        self.base.as_ref().and_then(|base| self.git.objects_at(base).ok()?(path)).is_some()
    }

    /// The changed files beneath a folder.
    pub fn beneath(&self, folder: &str) -> impl Iterator<Item = (&String, &Sides)> {
        self.files.range(format!("{folder}/")..format!("{folder}0"))
    }

    pub fn base_files(&self) -> Result<&[String]> {
        if self.base_files.get().is_none() {
            let listed = self.base.as_ref().map(|base| self.git.files_in(base)).transpose()?;
            self.base_files.get_or_init(|| listed.unwrap_or_default());
        }
        Ok(self.base_files.get().map_or(&[], Vec::as_slice))
    }

    fn note_unread(&self, cause: &'static str, path: &str) {
        self.unread.borrow_mut().entry(cause).or_default().insert(path.to_owned());
    }

    fn blob(&self, path: &str, blob: &Sha) -> Option<Vec<u8>> {
        let bytes = self.git.blob_up_to(blob, limits::PLAN_FILE_BYTES);
        if bytes.is_none() {
            self.note_unread("over 8 MiB, or not in this clone", path);
        }
        bytes
    }

    /// A changed file's bytes at the base: empty if it was not there, `None` if they cannot be had.
    pub fn old(&self, path: &str) -> Option<Vec<u8>> {
        self.files.get(path)?.old.as_ref().map_or(Some(Vec::new()), |blob| self.blob(path, blob))
    }

    /// The same in the work tree.
    pub fn now(&self, path: &str) -> Option<Vec<u8>> {
        match self.files.get(path)? {
            Sides { new: None, .. } => Some(Vec::new()),
            Sides { new: Some(blob), is_uncommitted: false, .. } => self.blob(path, blob),
            _ => files::read_up_to(&self.project.root.join(path), limits::PLAN_FILE_BYTES)
                .inspect_err(|_| self.note_unread("over 8 MiB, or unreadable", path))
                .ok(),
        }
    }

    pub fn note_binary(&self, path: &str) {
        self.note_unread("binary", path);
    }

    fn lines_of(&self, bytes: Option<Vec<u8>>) -> HashSet<u64> {
        let bytes = bytes.unwrap_or_default();
        text::decode(&bytes)
            .lines()
            .map(str::trim)
            .filter(|line| line.len() > 2)
            .map(|line| self.hasher.hash_one(line))
            .collect()
    }

    fn moved_whole(&self, path: &str) -> Option<String> {
        let twins = self.created_by_blob.get(self.files.get(path)?.old.as_ref()?)?;
        twins.iter().find(|twin| paths::file_name(twin) == paths::file_name(path)).or(twins.first()).cloned()
    }

    /// Where a deleted file went: a new file that holds at least half of its lines.
    pub fn renamed_to(&mut self, path: &str) -> Option<String> {
        if let Some(known) = self.renames.get(path) {
            return known.clone();
        }
        let found = self.moved_whole(path).or_else(|| {
            let lines = self.lines_of(self.old(path));
            let extension =
                |path: &str| path.rsplit_once('.').map(|(_, ending)| paths::is_markdown(path) || ending.is_empty());
            let mut candidates: Vec<_> = self
                .created_by_blob
                .values()
                .flatten()
                .filter(|new| extension(new) == extension(path))
                .cloned()
                .collect();
            candidates.sort_by_cached_key(|new| (paths::file_name(new) != paths::file_name(path), new.clone()));
            let mut best = None;
            for candidate in candidates.into_iter().take(MOST_RENAME_CANDIDATES) {
                if !self.line_sets.contains_key(&candidate) {
                    self.line_sets.insert(candidate.clone(), self.lines_of(self.now(&candidate)));
                }
                let theirs = &self.line_sets[&candidate];
                let likeness = 100 * lines.intersection(theirs).count() / lines.len().max(theirs.len()).max(1);
                if likeness >= 50 && best.as_ref().is_none_or(|(most, _)| likeness > *most) {
                    best = Some((likeness, candidate));
                }
                if likeness >= 90 {
                    break;
                }
            }
            best.map(|(_, candidate)| candidate)
        });
        self.renames.insert(path.to_owned(), found.clone());
        found
    }

    pub fn commits(&self) -> Result<Vec<Commit>> {
        self.git
            .range([&self.head], &self.base.iter().collect::<Vec<_>>())?
            .iter()
            .map(|commit| self.git.describe(commit))
            .collect()
    }

    pub fn listing(&self) -> Vec<ChangedFile> {
        let describe = |(path, sides): (&String, &Sides)| {
            let renamed_to = sides
                .new
                .is_none()
                .then(|| self.renames.get(path).cloned().flatten().or_else(|| self.moved_whole(path)))
                .flatten();
            let change = match (&sides.old, &sides.new) {
                _ if renamed_to.is_some() => ChangeKind::Renamed,
                (None, _) => ChangeKind::Added,
                (_, None) => ChangeKind::Deleted,
                _ => ChangeKind::Modified,
            };
            ChangedFile { path: path.clone(), change, renamed_to }
        };
        self.files.iter().map(describe).collect()
    }

    pub fn unknown(&self) -> Vec<String> {
        self.unread
            .borrow()
            .iter()
            .map(|(cause, paths)| format!("content not compared ({cause}): {}", some_of(paths, 5)))
            .collect()
    }
}
