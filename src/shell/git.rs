//! git's subcommands that write in some forms only.

use std::path::Path;

use super::Reach;
use super::calls::Call;
use super::options::is_listed;
use super::target::{self, is_literal};
use super::walk::Walker;

/// The named paths where they can be told apart, else the whole work tree.
fn work_tree(walker: &mut Walker, call: &Call, paths: &[&str]) {
    walker.written(call, if paths.is_empty() { &["."] } else { paths }, Reach::Entry);
}

pub fn checkout(walker: &mut Walker, call: &Call) {
    let (options, operands) = (&call.options, call.options.operands.as_slice());
    match (options.before_dashes, operands) {
        (Some(at), _) if at < operands.len() => work_tree(walker, call, &operands[at..]),
        _ if options.has("-f --force -p --patch --ours --theirs --pathspec-from-file") => work_tree(walker, call, &[]),
        _ if options.has("-b -B --orphan -t --track --detach") => {}
        (None, [_, _, ..]) => work_tree(walker, call, &[]),
        (None, [only]) if is_path(walker, only) => work_tree(walker, call, operands),
        _ => {}
    }
}

/// Whether a lone operand is a path rather than a branch. A deleted file is told by its extension.
fn is_path(walker: &Walker, word: &str) -> bool {
    let ending = crate::model::paths::file_name(word).rsplit_once('.').map(|(_, ending)| ending);
    let has_extension = ending.is_some_and(|ending| {
        ending != "x" && ending.len() <= 4 && ending.bytes().all(|byte| byte.is_ascii_alphabetic())
    });
    let exists = || walker.folders.iter().any(|cwd| (walker.surroundings.exists)(Path::new(&target::join(cwd, word))));
    word.starts_with(['.', ':']) || word.ends_with('/') || has_extension || !is_literal(word) || exists()
}

pub fn restore(walker: &mut Walker, call: &Call) {
    if call.options.has("-W --worktree") || !call.options.has("-S --staged") {
        work_tree(walker, call, &call.options.operands);
    }
}

pub fn apply(walker: &mut Walker, call: &Call) {
    if call.options.has("--apply") || !call.options.has("--check --stat --numstat --summary") {
        work_tree(walker, call, &[]);
    }
}

pub fn stash(walker: &mut Walker, call: &Call) {
    if !call.args.first().is_some_and(|verb| is_listed("list show drop clear create store", verb)) {
        work_tree(walker, call, &[]);
    }
}

pub fn format_patch(walker: &mut Walker, call: &Call) {
    work_tree(walker, call, &call.options.values("-o --output-directory --output"));
}

pub fn clone(walker: &mut Walker, call: &Call) {
    work_tree(walker, call, call.options.operands.get(1..).unwrap_or_default());
}

/// `rebase --exec`, `bisect run` and `submodule foreach`.
pub fn runs_commands(walker: &mut Walker, call: &Call) {
    let line = match call.name.as_str() {
        "git rebase" => call.options.values("-x --exec").join("\n"),
        _ => call.args.iter().skip_while(|word| word.starts_with('-')).cloned().collect::<Vec<_>>().join(" "),
    };
    walker.nested(|walker| walker.script(&line));
}
