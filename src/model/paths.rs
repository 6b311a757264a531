//! Where things live in a project. Paths are relative to its root, with forward slashes.

pub const CONDUCTOR: &str = ".conductor";
pub const STATE: &str = ".conductor/state.json";
pub const LOG: &str = ".conductor/detours.log";
pub const INDEX: &str = "PROJECT.md";
pub const OPENSPEC: &str = "openspec";
pub const SPECS: &str = "openspec/specs";
pub const CHANGES: &str = "openspec/changes";
pub const ARCHIVE: &str = "openspec/changes/archive";
pub const PLANS: &str = "docs/superpowers/plans";

/// Whether `path` is `folder` or lies beneath it.
pub fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Files that pm-engine itself writes.
pub fn is_generated(path: &str) -> bool {
    is_within(path, CONDUCTOR) || path == INDEX || path == ".gitattributes"
}

pub fn is_markdown(path: &str) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, ending)| ["md", "markdown"].iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

/// Everything but plans, docs and pm-engine's own files: what Gate 2 is about.
pub fn is_source(path: &str) -> bool {
    !(is_generated(path)
        || is_within(path, OPENSPEC)
        || is_within(path, "docs")
        || (!path.contains('/') && is_markdown(path)))
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// `path` read from `folder`, without `.` and `..`; `None` if it climbs out of the project.
pub fn join(folder: &str, path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            part => parts.push(part),
        }
    }
    Some(parts.join("/"))
}
