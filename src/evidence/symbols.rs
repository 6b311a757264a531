//! Code names that the plan cites and that vanished or were redefined. Keywords tell a definition; there is no parser.

use std::collections::{BTreeMap, BTreeSet};

use aho_corasick::AhoCorasick;
use anyhow::Result;

use super::difference::Difference;
use super::{Finding, Kind};
use crate::limits;
use crate::model::paths;
use crate::plan::citations::Citations;
use crate::store::files;
use crate::text::clip;

const DEFINERS: [&str; 17] = [
    "fn",
    "def",
    "class",
    "struct",
    "enum",
    "trait",
    "type",
    "interface",
    "function",
    "function*",
    "func",
    "fun",
    "mod",
    "module",
    "macro_rules!",
    "record",
    "#define",
];
const BINDERS: [&str; 5] = ["const", "static", "let", "var", "val"];
const MODIFIERS: [&str; 10] =
    ["export", "pub", "pub(crate)", "pub(super)", "public", "private", "protected", "static", "async", "readonly"];

/// Where one side of the diff holds a name.
#[derive(Default)]
struct Sightings {
    first_file: Option<String>,
    /// Each defining line, with its file.
    definitions: BTreeMap<String, String>,
}

fn is_code(path: &str) -> bool {
    paths::is_source(path) && !paths::is_markdown(path) && !path.contains("node_modules/")
}

/// Each whole-word match, as the name's number and its offset.
fn occurrences<'a>(names: &'a AhoCorasick, text: &'a [u8]) -> impl Iterator<Item = (usize, usize)> {
    let is_name_byte = |byte: Option<&u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    let is_binary = memchr::memchr(0, &text[..text.len().min(8000)]).is_some();
    let matches = names.find_iter(if is_binary { &[][..] } else { text });
    matches
        .filter(move |found| !is_name_byte(text[..found.start()].last()) && !is_name_byte(text.get(found.end())))
        .map(|found| (found.pattern().as_usize(), found.start()))
}

fn matcher<'a>(names: impl IntoIterator<Item = &'a String>) -> Result<AhoCorasick> {
    Ok(AhoCorasick::builder().match_kind(aho_corasick::MatchKind::LeftmostLongest).build(names)?)
}

/// The line, if the name at `start` is being defined on it.
fn definition(text: &[u8], start: usize, length: usize) -> Option<String> {
    let window = start.saturating_sub(200);
    let line_start =
        memchr::memrchr(b'\n', &text[window..start]).map(|at| window + at + 1).or((window == 0).then_some(0))?;
    let before = std::str::from_utf8(&text[line_start..start]).ok()?.trim_start_matches('\u{feff}');
    let after = &text[start + length..];
    let (first, last) = (before.split_whitespace().next(), before.split_whitespace().next_back());
    let is_exposed = first.is_some_and(|first| MODIFIERS.contains(&first));
    let is_defined = match (first, last) {
        (Some(first), _)
            if ["//", "/*", "*", "--", "import", "use"].iter().any(|mark| first.starts_with(mark)) || first == "#" =>
        {
            false
        }
        _ if before.contains(['"', '\'', '`', '=']) => false,
        (_, Some(last)) if DEFINERS.contains(&last) => true,
        // An indented binding is a local, of which every function has its own.
        (_, Some(last)) if BINDERS.contains(&last) => is_exposed || !before.starts_with([' ', '\t']),
        (Some("func"), Some(last)) => last.ends_with(')') && after.starts_with(b"("),
        (Some(_), _) => is_exposed && after.starts_with(b"(") && !before.contains(['(', '{', '.']),
        (None, _) => before.is_empty() && after.starts_with(b" = "),
    };
    let line_end = || start + length + memchr::memchr(b'\n', after).unwrap_or(after.len());
    is_defined.then(|| {
        String::from_utf8_lossy(&text[line_start..line_end()])
            .trim_start_matches('\u{feff}')
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    })
}

pub fn find(difference: &Difference, citations: &Citations) -> Result<Vec<Finding>> {
    let names: Vec<_> = citations.names.keys().collect();
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let finder = matcher(names.iter().copied())?;
    let [mut then, mut now] = [(); 2].map(|()| names.iter().map(|_| Sightings::default()).collect::<Vec<_>>());
    let scan = |sightings: &mut Vec<Sightings>, path: &String, text: &[u8]| {
        let mut holds_any = false;
        for (name, start) in occurrences(&finder, text) {
            holds_any = true;
            sightings[name].first_file.get_or_insert_with(|| path.clone());
            sightings[name]
                .definitions
                .extend(definition(text, start, names[name].len()).map(|line| (line, path.clone())));
        }
        holds_any
    };
    let changed = difference.files.keys().filter(|path| is_code(path));
    let (held, others): (Vec<_>, Vec<_>) =
        changed.partition(|path| difference.old(path).is_some_and(|text| scan(&mut then, path, &text)));
    for path in held {
        scan(&mut now, path, &difference.now(path).unwrap_or_default());
    }
    let is_lost = |then: &Sightings, now: &Sightings| then.first_file.is_some() && now.first_file.is_none();
    let lost_definition = |then: &Sightings, now: &Sightings| {
        then.definitions.clone().into_iter().find(|(line, _)| !now.definitions.contains_key(line))
    };
    // The other files matter only if something may have moved into one.
    if then.iter().zip(&now).any(|(then, now)| is_lost(then, now) || lost_definition(then, now).is_some()) {
        for path in others {
            scan(&mut now, path, &difference.now(path).unwrap_or_default());
        }
    }

    let missing = (0..names.len()).filter(|&name| is_lost(&then[name], &now[name])).map(|name| names[name]).collect();
    let gone = absent_from_unchanged_files(difference, missing)?;
    let mut findings = Vec::new();
    for ((name, then), now) in names.into_iter().zip(&then).zip(&now) {
        let finding =
            |kind, note| Finding { note: Some(note), ..Finding::new(kind, name, citations.names[name].clone()) };
        let old = lost_definition(then, now);
        let before = old.as_ref().map(|(line, _)| clip(line, 300));
        if gone.contains(name) {
            let file = old.map(|(_, file)| file).or(then.first_file.clone()).unwrap_or_default();
            findings.push(Finding { before, ..finding(Kind::SymbolGone, format!("was in {file}")) });
        } else if let Some((_, file)) = old {
            let new = now
                .definitions
                .iter()
                .filter(|(line, _)| !then.definitions.contains_key(*line))
                .max_by_key(|(_, other)| **other == file);
            let note = new.map_or(format!("no longer defined in {file}"), |(_, file)| format!("in {file}"));
            findings.push(Finding {
                before,
                now: new.map(|(line, _)| clip(line, 300)),
                ..finding(Kind::SymbolChanged, note)
            });
        }
    }
    Ok(findings)
}

fn absent_from_unchanged_files<'a>(difference: &Difference, names: Vec<&'a String>) -> Result<BTreeSet<&'a String>> {
    if names.is_empty() {
        return Ok(BTreeSet::new());
    }
    let (finder, root) = (matcher(names.iter().copied())?, &difference.project.root);
    let unchanged: Vec<_> =
        difference.base_files()?.iter().filter(|path| is_code(path) && !difference.files.contains_key(*path)).collect();
    let search = |part: &[&'_ String]| {
        let (mut seen, mut not_on_disk) = (BTreeSet::new(), Vec::new());
        for path in part {
            match files::read_up_to(&root.join(path), limits::PLAN_FILE_BYTES) {
                _ if seen.len() == names.len() => break,
                Ok(text) => seen.extend(occurrences(&finder, &text).map(|(name, _)| name)),
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => not_on_disk.push((*path).clone()),
                Err(_) => {}
            }
        }
        (seen, not_on_disk)
    };
    let mut absent: BTreeSet<_> = names.iter().copied().collect();
    for (mut seen, not_on_disk) in crate::parallel::map_chunks(&unchanged, search) {
        // A sparse checkout leaves files out.
        for text in not_on_disk.iter().filter_map(|path| difference.git.file_at(&difference.head, path).ok()?) {
            seen.extend(occurrences(&finder, &text).map(|(name, _)| name));
        }
        for name in seen {
            absent.remove(names[name]);
        }
    }
    Ok(absent)
}
