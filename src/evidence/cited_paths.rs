//! Paths that the plan cites and that went, moved, appeared or changed.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use globset::GlobBuilder;

use super::difference::Difference;
use super::{Finding, Kind};
use crate::model::paths;
use crate::plan::citations::{Citations, Place};
use crate::text::{count, some_of};

/// A folder or glob with more changed files than this gets one finding instead of one for each.
const MOST_SPELT_OUT: usize = 8;

/// Every changed file and every folder above one, by its last segment.
type Touched = HashMap<String, BTreeSet<String>>;

pub fn find(difference: &mut Difference, citations: &Citations) -> Result<Vec<Finding>> {
    let mut touched = Touched::new();
    for file in difference.files.keys() {
        for path in std::iter::successors(Some(file.as_str()), |path| Some(paths::parent(path)))
            .take_while(|path| !path.is_empty())
        {
            if !touched.entry(paths::file_name(path).to_owned()).or_default().insert(path.to_owned()) {
                break;
            }
        }
    }
    let mut cited = BTreeMap::<String, Vec<Place>>::new();
    let mut groups = Vec::new();
    for (word, places) in &citations.paths {
        match resolve(difference, &touched, word, places)? {
            found if found.is_empty() && word.contains(['*', '?']) => {
                groups.push((word.clone(), matching(difference, word), places.clone()))
            }
            found => found.into_iter().for_each(|path| cited.entry(path).or_default().extend(places.iter().cloned())),
        }
    }
    let mut findings = BTreeMap::new();
    for (path, places) in cited {
        match about_file(difference, &path, &places).or_else(|| about_folder(difference, &path, &places)) {
            Some(finding) => drop(findings.insert(path, finding)),
            None => groups.push((
                format!("{path}/"),
                difference.beneath(&path).map(|(file, _)| file.clone()).collect(),
                places,
            )),
        }
    }
    // The narrowest group claims a file first.
    groups.sort_by_key(|(_, files, _)| files.len());
    for (group, mut files, places) in groups {
        // Other changes come and go all the time.
        files.retain(|file| !paths::is_within(file, paths::CHANGES));
        if files.len() > MOST_SPELT_OUT {
            // `*.md` that matches this much is prose, not a citation.
            if group.starts_with('*') {
                continue;
            }
            let gone = files.iter().filter(|file| difference.files[*file].new.is_none()).count();
            let note = format!("{} changed, {gone} of them gone: {}", count(files.len(), "file"), some_of(&files, 2));
            let summary = Finding {
                via: Some(group.clone()),
                note: Some(note),
                ..Finding::new(Kind::PathChanged, group.trim_end_matches('/'), places.clone())
            };
            findings.insert(group.clone(), summary);
            files.retain(|file| gone <= MOST_SPELT_OUT && difference.files[file].new.is_none());
        }
        for file in files.into_iter().filter(|file| !findings.contains_key(file)).collect::<Vec<_>>() {
            findings.extend(
                about_file(difference, &file, &places)
                    .map(|finding| (file, Finding { via: Some(group.clone()), ..finding })),
            );
        }
    }
    Ok(findings.into_values().collect())
}

/// The touched paths that a cited word means: read from the root, from the plan's folder, or as a unique ending.
fn resolve(difference: &Difference, touched: &Touched, word: &str, places: &[Place]) -> Result<Vec<String>> {
    let root = difference.project.root.to_string_lossy();
    let word = word.strip_prefix(&*root).unwrap_or(word).replace('\\', "/");
    let Some(namesakes) = touched.get(paths::file_name(word.trim_end_matches('/'))) else { return Ok(Vec::new()) };
    let from_root = paths::join("", &word);
    let from_plan = places.iter().filter_map(|place| paths::join(paths::parent(&place.file), &word));
    let from_repository = from_root.as_deref().and_then(|path| difference.git.project_path(path)).map(str::to_owned);
    for path in from_root.clone().into_iter().chain(from_plan).chain(from_repository) {
        if namesakes.contains(&path) {
            return Ok(vec![path]);
        }
        if difference.existed(&path) || difference.project.root.join(&path).exists() {
            return Ok(Vec::new());
        }
    }
    // A plain word such as `status` is not taken for a folder of that name.
    let ending = format!("/{}", word.trim_start_matches("../").trim_start_matches("./").trim_matches('/'));
    let is_meant =
        |path: &&String| path.ends_with(&ending) && (word.contains(['/', '.']) || difference.files.contains_key(*path));
    let candidates: Vec<_> = namesakes.iter().filter(is_meant).cloned().collect();
    if candidates.is_empty() {
        return Ok(candidates);
    }
    let inside = format!("{ending}/");
    let ends_so = |file: &'_ String| {
        if file.ends_with(&ending) {
            Some(file.clone())
        } else {
            file.find(&inside).map(|at| file[..at + ending.len()].to_owned())
        }
    };
    let at_base: BTreeSet<_> = difference.base_files()?.iter().filter_map(ends_so).collect();
    let is_gone = |path: &String| !difference.project.root.join(path).exists();
    Ok(match at_base.len() {
        0 if candidates.len() == 1 => candidates,
        1 => candidates.into_iter().filter(|path| at_base.contains(path)).collect(),
        2..=MOST_SPELT_OUT if at_base.iter().all(is_gone) => at_base.into_iter().collect(),
        _ => Vec::new(),
    })
}

fn matching(difference: &Difference, word: &str) -> Vec<String> {
    let pattern = word.trim_start_matches("./");
    let fixed = pattern.split(['*', '?']).max_by_key(|piece| piece.len()).unwrap_or_default().trim_matches('/');
    let mut files: Vec<_> =
        difference.files.keys().filter(|file| fixed.len() > 1 && file.contains(fixed)).cloned().collect();
    if !files.is_empty() {
        let pattern = if pattern.ends_with('/') { format!("**/{pattern}**") } else { format!("**/{pattern}") };
        let glob = GlobBuilder::new(&pattern).literal_separator(true).build().map(|glob| glob.compile_matcher());
        files.retain(|file| glob.as_ref().is_ok_and(|glob| glob.is_match(file)));
    }
    files
}

fn about_file(difference: &mut Difference, path: &str, places: &[Place]) -> Option<Finding> {
    let sides = difference.files.get(path)?.clone();
    let renamed_to = sides.new.is_none().then(|| difference.renamed_to(path)).flatten();
    let kind = match (sides.old, sides.new) {
        _ if renamed_to.is_some() => Kind::PathRenamed,
        (_, None) => Kind::PathGone,
        (None, _) => Kind::PathCreated,
        _ => Kind::PathChanged,
    };
    Some(Finding { renamed_to, ..Finding::new(kind, path, places.to_vec()) })
}

/// `None` for a folder that was there and still is.
fn about_folder(difference: &mut Difference, folder: &str, places: &[Place]) -> Option<Finding> {
    if !difference.existed(folder) {
        return Some(Finding::new(Kind::PathCreated, folder, places.to_vec()));
    }
    let gone: Vec<_> = difference
        .beneath(folder)
        .map(|(file, sides)| sides.new.is_none().then(|| file.clone()))
        .collect::<Option<_>>()?;
    // Ignored litter can keep an emptied folder on disk, so git is asked as well.
    let is_in_head = difference.git.objects_at(&difference.head).is_ok_and(|object_at| object_at(folder).is_some());
    if is_in_head && !difference.project.files_under(folder).is_empty() {
        return None;
    }
    let moved_with = |file: &String| Some(difference.renamed_to(file)?.strip_suffix(&file[folder.len()..])?.to_owned());
    let renamed_to = gone.iter().take(3).find_map(moved_with);
    let kind = if renamed_to.is_some() { Kind::PathRenamed } else { Kind::PathGone };
    Some(Finding { renamed_to, ..Finding::new(kind, folder, places.to_vec()) })
}
