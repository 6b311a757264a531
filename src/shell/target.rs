//! A path that a command would write, of which parts may be unknown until it runs.

use std::fmt;
use std::path::{Path, PathBuf};

/// Stands in a word for the value of a variable or a substitution.
pub const HOLE: char = '\u{e000}';
/// Stands for an unquoted glob character.
pub const STAR: char = '\u{e001}';
/// A path segment that stands for any number of folders.
pub const DEEP: &str = "\u{e002}";

pub fn is_literal(text: &str) -> bool {
    !text.contains([HOLE, STAR, '\u{e002}'])
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// The file itself, or new files in the folder.
    Entry,
    /// Whatever is there may be overwritten.
    Contents,
    /// Whatever is there goes.
    Removal,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Target {
    /// Absolute, or beginning with a hole.
    path: String,
    pub reach: Reach,
}

/// `path` as read from the folder `cwd`.
pub fn join(cwd: &str, path: &str) -> String {
    if path.starts_with(['/', HOLE]) || Path::new(path).is_absolute() {
        path.to_owned()
    } else {
        format!("{cwd}/{path}")
    }
}

fn segments(path: &str) -> Vec<&str> {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split(std::path::is_separator) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| last.contains(HOLE) || *last == DEEP) => parts = vec![DEEP],
            ".." => drop(parts.pop()),
            part => parts.push(part),
        }
    }
    parts
}

/// Whether a segment with holes and globs could be `name`. As in a shell, a glob does not match a leading dot.
fn could_be(pattern: &str, name: &str) -> bool {
    let (pattern, name) = (pattern.to_lowercase(), name.to_lowercase());
    let mut pieces = pattern.split([HOLE, STAR]);
    let Some(mut rest) = name.strip_prefix(pieces.next().unwrap_or_default()) else { return false };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    for piece in pieces {
        let Some((_, after)) = rest.split_once(piece) else { return false };
        rest = after;
    }
    rest.ends_with(last) && !(pattern.starts_with(STAR) && name.starts_with('.'))
}

impl Target {
    pub fn new(path: &str, reach: Reach) -> Self {
        Self { path: path.to_owned(), reach }
    }

    fn starts_unknown(&self) -> bool {
        self.path.starts_with(HOLE)
    }

    /// The same target with its literal folders put through `resolve`, which follows links.
    pub fn resolved(&self, resolve: impl Fn(&Path) -> PathBuf) -> Self {
        let known = self.path.split_inclusive('/').take_while(|part| is_literal(part)).map(str::len).sum();
        let (known, rest) = self.path.split_at(known);
        match known {
            "" => self.clone(),
            known => Self { path: format!("{}/{rest}", resolve(Path::new(known)).display()), reach: self.reach },
        }
    }

    /// Whether the write could land in `folder`, or take it away.
    pub fn may_touch(&self, folder: &str) -> bool {
        let (parts, folder) = (segments(&self.path), segments(folder));
        let fixed = parts.iter().position(|part| *part == DEEP).unwrap_or(parts.len());
        let agrees = parts[..fixed].iter().zip(&folder).all(|(part, name)| could_be(part, name));
        // `/tmp/$name` is a file in /tmp, not a project that happens to lie there.
        let names_it = parts.len() == folder.len() && parts.last().is_some_and(|last| is_literal(last));
        let reaches = parts.len() > folder.len() || names_it || fixed < parts.len() || self.reach == Reach::Removal;
        self.starts_unknown() || (agrees && reaches)
    }

    /// The segments beneath `folder`, if the target surely lies in it.
    pub fn beneath(&self, folder: &str) -> Option<Vec<&str>> {
        let (parts, folder) = (segments(&self.path), segments(folder));
        let inside = parts.len() >= folder.len()
            && parts.iter().zip(&folder).all(|(part, name)| part.eq_ignore_ascii_case(name));
        (inside && !self.starts_unknown()).then(|| parts[folder.len()..].to_vec())
    }

    /// Whether it names `root/folder/file` plainly enough to be meant, replaces `root/folder` whole, or removes `root`.
    pub fn hits(&self, root: &str, folder: &str, file: &str) -> bool {
        let is_above = is_literal(&self.path) && segments(root).starts_with(&segments(&self.path));
        if is_above && self.reach == Reach::Removal {
            return true;
        }
        let is_folder = |part: &str| !part.contains(HOLE) && could_be(part, folder);
        let parts = match self.beneath(root) {
            Some(parts) => parts,
            None if self.starts_unknown() => segments(&self.path).split_off(1),
            None => return false,
        };
        match parts[..] {
            [only] => is_folder(only) && self.reach != Reach::Entry,
            [DEEP, name] => !name.contains(HOLE) && (could_be(name, file) || is_folder(name)),
            [parent, name] | [parent, DEEP, name] => is_folder(parent) && could_be(name, file),
            _ => false,
        }
    }
}

/// Whether a segment of a target could be this file or folder name.
pub fn segment_could_be(segment: &str, name: &str) -> bool {
    segment == DEEP || could_be(segment, name)
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = segments(&self.path).last().copied().unwrap_or("/");
        f.write_str(&crate::text::clip(&name.replace(HOLE, "…").replace(STAR, "*"), 60))
    }
}
