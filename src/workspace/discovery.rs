//! Finding the project that a path belongs to.

use std::path::{Component, Path, PathBuf};

use crate::model::paths;
use crate::store::Store;

/// The nearest folder at or above `start` that holds a state, without leaving the git work tree.
pub fn project_root(start: &Path) -> Option<PathBuf> {
    for folder in start.ancestors() {
        // A dangling link is an unreadable state, not a missing one.
        match folder.join(paths::STATE).symlink_metadata() {
            Ok(_) => return Some(folder.to_owned()),
            Err(error)
                if error.kind() == std::io::ErrorKind::PermissionDenied && folder.join(paths::CONDUCTOR).exists() =>
            {
                return Some(folder.to_owned());
            }
            Err(_) if folder.join(".git").exists() => return None,
            Err(_) => {}
        }
    }
    None
}

/// The nearest folder at or above `start` where a state was written and is no more.
pub fn emptied_root(start: &Path) -> Option<PathBuf> {
    let top = start.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(usize::MAX - 1);
    start.ancestors().take(top + 1).find(|folder| Store::new(folder).has_journal()).map(Path::to_owned)
}

/// An absolute path with links resolved as far as it exists, and without `.` or `..`.
pub fn real_path(path: &Path) -> PathBuf {
    // No system resolves a path of more parts than this, and trying each ancestor of one is quadratic.
    const MOST_PARTS: usize = 256;
    let skipped = path.components().count().saturating_sub(MOST_PARTS);
    let existing = path
        .ancestors()
        .skip(skipped)
        .find_map(|part| Some((part.canonicalize().ok()?, path.strip_prefix(part).ok()?)));
    let (mut real, rest) = existing.unwrap_or((PathBuf::new(), path));
    for part in rest.components() {
        match part {
            Component::ParentDir => drop(real.pop()),
            Component::CurDir => {}
            part => real.push(part),
        }
    }
    real
}

/// `path` relative to `root` with forward slashes, if it lies inside. Both are real paths.
pub fn within(root: &Path, path: &Path) -> Option<String> {
    let parts: Vec<_> = path.strip_prefix(root).ok()?.iter().map(|part| part.to_string_lossy()).collect();
    Some(parts.join("/"))
}
