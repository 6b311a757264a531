//! Files as commits hold them.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result};
use git2::{ObjectType, Oid, Tree, TreeEntry};

use super::{Git, sha};
use crate::model::{Sha, paths};

/// A file that differs between two commits, with its blob on each side.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileChange {
    pub path: String,
    pub old: Option<Sha>,
    pub new: Option<Sha>,
    pub(super) modes: (i32, i32),
}

fn is_folder(entry: &TreeEntry) -> bool {
    entry.kind() == Some(ObjectType::Tree)
}

impl Git {
    /// `None` when the project's folder is not in that commit.
    fn project_tree(&self, commit: &Sha) -> Result<Option<Tree<'_>>> {
        let tree = self.commit(commit)?.tree()?;
        if self.prefix.is_empty() {
            return Ok(Some(tree));
        }
        let entry = tree.get_path(Path::new(&self.prefix)).ok().filter(is_folder);
        Ok(entry.map(|entry| self.repo.find_tree(entry.id())).transpose()?)
    }

    /// The object at each path in a commit: a blob, or a tree for a folder.
    pub fn objects_at<'a>(&'a self, commit: &Sha) -> Result<impl Fn(&str) -> Option<Sha> + use<'a>> {
        let tree = self.project_tree(commit)?;
        Ok(move |path: &str| match path {
            "" => tree.as_ref().map(|tree| sha(tree.id())),
            path => tree.as_ref()?.get_path(Path::new(path)).ok().map(|entry| sha(entry.id())),
        })
    }

    fn object_id(&self, name: &Sha) -> Result<Oid> {
        Ok(Oid::from_str_ext(name.as_str(), self.repo.object_format())?)
    }

    pub fn blob(&self, name: &Sha) -> Result<Vec<u8>> {
        let blob = self.repo.find_blob(self.object_id(name)?).context("its content is not in this clone")?;
        Ok(blob.content().to_owned())
    }

    /// `None` for a larger blob, or one that this clone lacks.
    pub fn blob_up_to(&self, name: &Sha, limit: u64) -> Option<Vec<u8>> {
        let (size, _) = self.repo.odb().ok()?.read_header(self.object_id(name).ok()?).ok()?;
        (size as u64 <= limit).then(|| self.blob(name).ok())?
    }

    /// `Ok(None)` when the commit has no such file; an error when this clone cannot say what it held.
    pub fn file_at(&self, commit: &Sha, path: &str) -> Result<Option<Vec<u8>>> {
        self.objects_at(commit)?(path).map(|blob| self.blob(&blob)).transpose()
    }

    /// What differs between two commits, by path. No `base` means the empty tree.
    pub fn changes(&self, base: Option<&Sha>, head: &Sha) -> Result<Vec<FileChange>> {
        let old = base.map(|base| self.project_tree(base)).transpose()?.flatten();
        let mut changes = Vec::new();
        self.compare("", old, self.project_tree(head)?, &mut changes)?;
        Ok(changes)
    }

    pub fn source_changes(&self, base: Option<&Sha>, head: &Sha) -> Result<Vec<FileChange>> {
        let mut changes = self.changes(base, head)?;
        changes.retain(|change| paths::is_source(&change.path));
        Ok(changes)
    }

    /// The source files that one commit changed.
    pub fn work_of(&self, commit: &Sha) -> Result<Vec<FileChange>> {
        self.source_changes(self.first_parent(commit).as_ref(), commit)
    }

    /// Whether a commit changed source. The top level of the tree settles it.
    pub fn touches_source(&self, commit: &Sha) -> Result<bool> {
        let old = self.first_parent(commit).map(|parent| self.project_tree(&parent)).transpose()?.flatten();
        Ok(differing(old.as_ref(), self.project_tree(commit)?.as_ref()).keys().any(|name| paths::is_source(name)))
    }

    /// libgit2's own tree diff visits every file; this skips folders that are the same on both sides.
    fn compare(&self, folder: &str, old: Option<Tree>, new: Option<Tree>, changes: &mut Vec<FileChange>) -> Result<()> {
        for (name, sides) in differing(old.as_ref(), new.as_ref()) {
            let path = format!("{folder}{name}");
            let [old, new] = sides.each_ref().map(|side| side.as_ref().filter(|entry| !is_folder(entry)));
            if old.is_some() || new.is_some() {
                let modes = (old.map_or(0, TreeEntry::filemode), new.map_or(0, TreeEntry::filemode));
                let [old, new] = [old, new].map(|side| side.map(|entry| sha(entry.id())));
                changes.push(FileChange { path: path.clone(), old, new, modes });
            }
            let [old, new] =
                sides.map(|side| side.filter(is_folder).map(|entry| self.repo.find_tree(entry.id())).transpose());
            let (old, new) = (old?, new?);
            if old.is_some() || new.is_some() {
                self.compare(&format!("{path}/"), old, new, changes)?;
            }
        }
        Ok(())
    }

    /// Every file path in a commit.
    pub fn files_in(&self, commit: &Sha) -> Result<Vec<String>> {
        let mut files = Vec::new();
        let mut folders: Vec<_> = self.project_tree(commit)?.map(|tree| (String::new(), tree)).into_iter().collect();
        while let Some((folder, tree)) = folders.pop() {
            for entry in &tree {
                let path = [&folder, &*String::from_utf8_lossy(entry.name_bytes())].concat();
                if is_folder(&entry) {
                    folders.push((path + "/", self.repo.find_tree(entry.id())?));
                } else {
                    files.push(path);
                }
            }
        }
        Ok(files)
    }
}

/// The entries that are not the same in both trees, as `[old, new]`.
fn differing<'a>(old: Option<&'a Tree>, new: Option<&'a Tree>) -> BTreeMap<String, [Option<TreeEntry<'a>>; 2]> {
    let identity = |entry: &TreeEntry| (entry.id(), entry.filemode(), entry.name_bytes().to_owned());
    let [mut old, mut new] = [old, new].map(|tree| tree.into_iter().flatten().collect::<Vec<_>>());
    if old.len() == new.len() {
        // The usual case: the same names in the same order.
        let same = |(a, b): &(TreeEntry, TreeEntry)| {
            a.id() == b.id() && a.filemode() == b.filemode() && a.name_bytes() == b.name_bytes()
        };
        (old, new) = old.into_iter().zip(new).filter(|pair| !same(pair)).unzip();
    }
    let [in_old, in_new] = [&old, &new].map(|entries| entries.iter().map(identity).collect::<HashSet<_>>());
    let mut entries = BTreeMap::<String, [Option<TreeEntry>; 2]>::new();
    for (side, (tree, other)) in [(old, in_new), (new, in_old)].into_iter().enumerate() {
        for entry in tree.into_iter().filter(|entry| !other.contains(&identity(entry))) {
            let name = String::from_utf8_lossy(entry.name_bytes()).into_owned();
            entries.entry(name).or_default()[side] = Some(entry);
        }
    }
    entries
}
