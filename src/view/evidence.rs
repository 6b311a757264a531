//! Evidence as text: the gravest first, within a budget, saying what was left out.

use crate::evidence::{ChangeKind, Evidence, Finding, Kind};
use crate::model::{Sha, paths};
use crate::text::{clip, count, some_of, word_for};

/// Bytes, which bound characters however they are counted.
pub const BUDGET: usize = 9000;
const ROOM_FOR_FOOTER: usize = 500;

/// What gets the room first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Frame,
    Gone,
    Breaking,
    BreakingDetail,
    Cited,
    Context,
    FirstHunk,
    Indirect,
    LaterHunk,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Finding,
    Alone,
    /// Shown only with the piece that it follows.
    Detail,
}

struct Piece {
    claim: Claim,
    role: Role,
    text: String,
}

pub fn headline(finding: &Finding) -> String {
    let moved = finding.renamed_to.as_ref().map(|to| format!(" -> {to}")).unwrap_or_default();
    let note = finding.note.as_ref().map(|note| format!(" ({})", clip(note, 160))).unwrap_or_default();
    format!("{} {}{moved}{note}", word_for(finding.kind), finding.subject)
}

/// `tasks.md:4,9`. A plan file is named by its last part where that is clear.
fn cited_at(finding: &Finding, plan_files: &[String], most: usize) -> String {
    let (mut text, mut last) = (String::new(), None);
    for place in finding.cited_at.iter().take(most) {
        let name = paths::file_name(&place.file);
        let is_clear = name != "spec.md" && plan_files.iter().filter(|file| file.ends_with(name)).count() == 1;
        match last.replace(&place.file) {
            Some(file) if *file == place.file => text += &format!(",{}", place.line),
            _ => text += &format!(" {}:{}", if is_clear { name } else { &place.file }, place.line),
        }
    }
    let more = finding.cited_at.len().checked_sub(most + 1).map(|more| format!(" +{}", more + 1)).unwrap_or_default();
    let via = finding.via.as_ref().map(|via| format!(" as {via}")).unwrap_or_default();
    format!("cited{via} at{text}{more}{}", if finding.only_in_done_stories() { " (done)" } else { "" })
}

fn indented(label: &str, text: &str, most_lines: usize, columns: usize) -> String {
    let mut lines: Vec<_> = text
        .lines()
        .take(most_lines)
        .map(|line| format!("    {}\n", clip(&line.replace('\t', "    "), columns)))
        .collect();
    lines.extend(
        text.lines()
            .count()
            .checked_sub(most_lines)
            .filter(|more| *more > 0)
            .map(|more| format!("    … {} more\n", count(more, "line"))),
    );
    match lines.as_slice() {
        _ if label.is_empty() => lines.concat(),
        [] => format!("  {label}: (nothing)\n"),
        [only] => format!("  {label}: {}", only.trim_start()),
        _ => format!("  {label}:\n{}", lines.concat()),
    }
}

/// A line that would be cut before it parts from one of `rivals` begins shortly before that point instead.
fn from_where_it_differs<'a>(line: &str, rivals: impl Iterator<Item = &'a str>, columns: usize) -> String {
    const LEAD_IN: usize = 40;
    let shared = |rival: &str| line.chars().zip(rival.chars()).take_while(|(one, other)| one == other).count();
    let rivals = rivals.filter(|rival| *rival != line).take(if line.len() > columns { 200 } else { 0 });
    match rivals.map(shared).max().filter(|shared| shared + LEAD_IN > columns) {
        Some(shared) => "…".chars().chain(line.chars().skip(shared - LEAD_IN)).collect(),
        None => line.to_owned(),
    }
}

/// A long requirement is cut down to the lines that are not in all three versions.
fn versions(finding: &Finding, full: bool) -> String {
    let sides = [("before", &finding.before), ("now", &finding.now), ("planned", &finding.planned)];
    let is_collision = finding.kind == Kind::RequirementCollision;
    let is_long = !full && sides.iter().filter_map(|(_, text)| text.as_ref()).map(String::len).sum::<usize>() > 1200;
    let is_shared = |line: &&str| {
        is_long
            && sides.iter().all(|(_, text)| text.as_ref().is_some_and(|text| text.lines().any(|other| other == *line)))
    };
    let side = |(label, text): &(&str, &Option<String>)| {
        let lines: Vec<_> = text.iter().flat_map(|text| text.lines()).filter(|line| !is_shared(line)).collect();
        let label = if is_long && text.is_some() {
            format!("{label}, less the lines that all three share")
        } else {
            label.to_string()
        };
        if full {
            indented(&label, &lines.join("\n"), usize::MAX, usize::MAX)
        } else {
            let rivals = || sides.iter().filter_map(|(_, text)| text.as_ref()).flat_map(|text| text.lines());
            let lines: Vec<_> = lines.iter().map(|line| from_where_it_differs(line, rivals(), 200)).collect();
            indented(&label, &lines.join("\n"), 10, 200)
        }
    };
    sides.iter().filter(|(_, text)| is_collision || text.is_some()).map(side).collect()
}

/// Long runs of added or removed lines are cut, so that one side cannot crowd out the other.
fn excerpt(hunk: &str, full: bool) -> String {
    if full {
        return indented("", hunk, usize::MAX, usize::MAX);
    }
    let lines: Vec<_> = hunk.lines().collect();
    let focus = |line: &&str| match line.split_at_checked(1) {
        Some((sign @ ("+" | "-"), text)) => {
            let rivals = lines.iter().filter_map(|other| other.strip_prefix(if sign == "+" { '-' } else { '+' }));
            format!("{sign}{}\n", from_where_it_differs(text, rivals, 140))
        }
        _ => format!("{line}\n"),
    };
    let cut = |run: &[&str]| match run.split_at_checked(5).filter(|(_, rest)| rest.len() > 1) {
        Some((shown, rest)) => {
            shown.iter().map(focus).chain([format!("… {} more\n", count(rest.len(), "line"))]).collect()
        }
        None => run.iter().map(focus).collect::<String>(),
    };
    indented("", &lines.chunk_by(|one, other| one.get(..1) == other.get(..1)).map(cut).collect::<String>(), 18, 140)
}

/// The plan's files, with the folder that they share said once.
fn plan_line(evidence: &Evidence, most: usize) -> String {
    let files = &evidence.plan_files;
    let folder = files.first().map(|file| format!("{}/", paths::parent(file)));
    let folder = folder
        .filter(|folder| files.len() > 1 && files.iter().all(|file| file.starts_with(folder)))
        .unwrap_or_default();
    let stories = evidence.has_stories.then(|| format!("the stories in `pm-engine show {}`", evidence.epic.arg()));
    let parts = some_of(files.iter().map(|file| file[folder.len()..].to_owned()).chain(stories), most);
    match (parts.is_empty(), folder.is_empty()) {
        (true, _) => parts,
        (_, true) => format!("Plan: {parts}"),
        (_, false) => format!("Plan, in {folder}: {parts}"),
    }
}

fn pieces(evidence: &Evidence, full: bool) -> Vec<Piece> {
    let most = |capped: usize| if full { usize::MAX - 1 } else { capped };
    let line = |text: String| if text.is_empty() { text } else { clip(&text, most(500)) + "\n" };
    let mut pieces = Vec::new();
    let mut add = |claim, role, text: String| pieces.extend((!text.is_empty()).then_some(Piece { claim, role, text }));
    let after = if evidence.detours.is_empty() {
        String::new()
    } else {
        format!(" after {}", some_of(&evidence.detours, most(5)))
    };
    let range = format!(
        "{}..{}",
        evidence.base.as_ref().map_or("?", Sha::short),
        evidence.head.as_ref().map_or("?", Sha::short)
    );
    let size = format!("{}, {} changed", count(evidence.commits.len(), "commit"), count(evidence.files.len(), "file"));
    add(Claim::Frame, Role::Alone, line(format!("Evidence for '{}'{after}: {range}, {size}", evidence.epic)));
    add(Claim::Frame, Role::Alone, line(plan_line(evidence, most(12))));
    add(
        Claim::Frame,
        Role::Alone,
        evidence.unknown.iter().take(most(5)).map(|unknown| line(format!("Unknown: {unknown}"))).collect(),
    );
    let opening = match (evidence.findings.is_empty(), evidence.unknown.is_empty()) {
        (false, _) => "\n",
        (true, true) => "\nNo findings: nothing that the plan cites has changed. Changed behaviour can still matter.\n",
        (true, false) => "\nThe evidence is incomplete. What could be checked shows nothing.\n",
    };
    add(Claim::Frame, Role::Alone, opening.into());
    for finding in &evidence.findings {
        let claim = match finding.kind {
            Kind::PathGone | Kind::PathRenamed if finding.via.is_some() => Claim::Cited,
            _ if finding.via.is_some() => Claim::Indirect,
            Kind::RequirementCollision | Kind::PathGone | Kind::PathRenamed => Claim::Gone,
            Kind::SymbolGone | Kind::SymbolChanged => Claim::Breaking,
            _ => Claim::Cited,
        };
        add(
            claim,
            Role::Finding,
            line(format!("{}; {}", headline(finding), cited_at(finding, &evidence.plan_files, most(3)))),
        );
        add(Claim::BreakingDetail, Role::Detail, versions(finding, full));
    }
    for finding in &evidence.findings {
        for (at, hunk) in finding.hunks.iter().enumerate() {
            let claim = if at == 0 && finding.via.is_none() { Claim::FirstHunk } else { Claim::LaterHunk };
            match at {
                0 => add(
                    claim,
                    Role::Alone,
                    format!("\n{}{}", line(format!("{}:", finding.subject)), excerpt(hunk, full)),
                ),
                _ => add(claim, Role::Detail, excerpt(hunk, full)),
            }
        }
    }
    let commits = evidence
        .commits
        .iter()
        .take(most(8))
        .map(|commit| format!("  {} {}\n", commit.sha.short(), clip(&commit.subject, most(80))));
    add(Claim::Context, Role::Alone, listing("Commits, newest first", commits.collect(), evidence.commits.len()));
    let cited: std::collections::HashSet<_> = evidence
        .findings
        .iter()
        .flat_map(|finding| [Some(&finding.subject), finding.renamed_to.as_ref()])
        .flatten()
        .collect();
    let mut others: Vec<_> = evidence.files.iter().filter(|file| !cited.contains(&file.path)).collect();
    others.sort_by_key(|file| (!paths::is_source(&file.path), file.change == ChangeKind::Added));
    let files = others
        .iter()
        .take(most(12))
        .map(|file| format!("  {} {}\n", word_for(file.change), clip(&file.path, most(100))));
    add(Claim::Context, Role::Alone, listing("Other changed files", files.collect(), others.len()));
    pieces
}

fn listing(title: &str, lines: Vec<String>, total: usize) -> String {
    let more = if total > lines.len() { format!("  … and {} more\n", total - lines.len()) } else { String::new() };
    if lines.is_empty() { more } else { format!("\n{title}:\n{}{more}", lines.concat()) }
}

/// `command` is the call that made this evidence; `None` for `budget` prints everything.
pub fn text(evidence: &Evidence, budget: Option<usize>, command: &str) -> String {
    let pieces = pieces(evidence, budget.is_none());
    let mut order: Vec<_> = (0..pieces.len()).collect();
    order.sort_by_key(|&at| pieces[at].claim);
    let mut room = budget.map_or(usize::MAX, |budget| budget - ROOM_FOR_FOOTER);
    let mut shown = vec![false; pieces.len()];
    for at in order {
        if pieces[at].text.len() <= room && (pieces[at].role != Role::Detail || shown[at - 1]) {
            (shown[at], room) = (true, room - pieces[at].text.len());
        }
    }
    let left_out = |is_finding| {
        pieces
            .iter()
            .zip(&shown)
            .filter(|(piece, shown)| !**shown && (piece.role == Role::Finding) == is_finding)
            .count()
    };
    let (findings, excerpts) = (left_out(true), left_out(false));
    let mut text: String =
        pieces.iter().zip(&shown).filter(|(_, shown)| **shown).map(|(piece, _)| piece.text.as_str()).collect();
    let full = clip(&format!("{command} --full"), 400);
    if findings + excerpts > 0 {
        text += &format!(
            "\nLeft out: {} and {}. `{full}` shows all.\n",
            count(findings, "finding"),
            count(excerpts, "excerpt")
        );
    } else if budget.is_some() && text.contains('…') {
        text += &format!("\nLeft out: what … marks. `{full}` shows all.\n");
    }
    text
}
