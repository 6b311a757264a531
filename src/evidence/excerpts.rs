//! The hunks that matter in a cited file.

use super::difference::Difference;
use super::{Finding, Kind};
use crate::git::{Hunk, hunks};
use crate::plan::citations::{Citations, is_name_char};
use crate::text;

pub fn attach(difference: &Difference, citations: &Citations, finding: &mut Finding) {
    let (old_path, new_path) = (&finding.subject, finding.renamed_to.as_ref().unwrap_or(&finding.subject));
    if !matches!(finding.kind, Kind::PathChanged | Kind::PathRenamed) {
        return;
    }
    let (Some(old), Some(new)) = (difference.old(old_path), difference.now(new_path)) else { return };
    let [old, new] = [&old, &new].map(|bytes| text::decode(bytes).replace("\r\n", "\n"));
    let Ok(Some(mut hunks)) = hunks(old.as_bytes(), new.as_bytes(), 2) else { return difference.note_binary(old_path) };
    let cited_lines: Vec<_> = finding.cited_at.iter().filter_map(|place| place.cited_lines).collect();
    let is_on_cited_lines = |hunk: &Hunk| {
        cited_lines.iter().any(|(first, last)| hunk.old_start <= *last && *first < hunk.old_start + hunk.old_lines)
    };
    let cited_names = |hunk: &Hunk| {
        let words =
            hunk.lines.iter().filter(|line| !line.starts_with(' ')).flat_map(|line| line.split(|c| !is_name_char(c)));
        words.filter(|word| word.len() >= 3 && citations.names.contains_key(*word)).take(5).count()
    };
    hunks.sort_by_cached_key(|hunk| std::cmp::Reverse((is_on_cited_lines(hunk), cited_names(hunk))));
    let [added, removed] =
        ['+', '-'].map(|sign| hunks.iter().flat_map(|hunk| &hunk.lines).filter(|line| line.starts_with(sign)).count());
    let on_cited = if hunks.first().is_some_and(is_on_cited_lines) { ", on the cited lines" } else { "" };
    finding.note = (!hunks.is_empty()).then(|| format!("+{added} -{removed}{on_cited}"));
    finding.hunks = hunks
        .iter()
        .map(|hunk| format!("@@ -{} +{} @@\n{}", hunk.old_start, hunk.new_start, hunk.lines.concat().trim_end()))
        .collect();
}
