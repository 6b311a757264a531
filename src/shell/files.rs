//! File programs whose written operand takes some working out.

use super::calls::Call;
use super::options::{Options, is_listed};
use super::target::{self, HOLE};
use super::walk::Walker;
use super::{Effect, Reach};
use crate::model::paths::file_name;

/// The sources and the destination of `cp`, `mv` and their like.
fn ends<'a>(call: &'a Call) -> Option<(&'a [&'a str], &'a str)> {
    let operands = call.options.operands.as_slice();
    match (call.options.value("-t --target-directory").filter(|_| call.name != "rsync"), operands) {
        (Some(folder), _) => Some((operands, folder)),
        (None, [only]) if call.name == "ln" || only.contains(HOLE) => Some((operands, ".")),
        (None, [_, _, ..]) => operands.split_last().map(|(last, sources)| (sources, *last)),
        _ => None,
    }
}

pub fn copy(walker: &mut Walker, call: &Call) {
    let Some((sources, destination)) = ends(call) else { return };
    let is_remote =
        destination.split('/').next().is_some_and(|start| start.contains(':')) && is_listed("rsync scp", &call.name);
    if call.options.has("--remove-source-files") {
        walker.written(call, sources, Reach::Removal);
    }
    if is_remote {
        return;
    }
    walker.written(
        call,
        &[destination],
        if call.options.has("-T --no-target-directory") { Reach::Contents } else { Reach::Entry },
    );
    for source in sources {
        let pairs = walker.targets(source, Reach::Entry).into_iter().zip(walker.targets(destination, Reach::Entry));
        walker.effects.extend(pairs.map(|(from, to)| Effect::Transfer { from, to }));
        let name = if call.name == "rsync" { file_name(source) } else { file_name(source.trim_end_matches('/')) };
        if !name.contains(HOLE) && name != ".." {
            walker.written(call, &[&format!("{destination}/{name}")], Reach::Contents);
        }
    }
}

pub fn install(walker: &mut Walker, call: &Call) {
    if !call.options.has("-d --directory") {
        copy(walker, call);
    }
}

pub fn relocate(walker: &mut Walker, call: &Call) {
    let Some((sources, _)) = ends(call) else { return };
    walker.written(call, sources, Reach::Removal);
    copy(walker, call);
}

pub fn dd(walker: &mut Walker, call: &Call) {
    let outputs: Vec<_> = call.args.iter().filter_map(|word| word.strip_prefix("of=")).collect();
    walker.written(call, &outputs, Reach::Entry);
}

pub fn patch(walker: &mut Walker, call: &Call) {
    let target = call.options.value("-o --output").or(call.options.operands.first().copied());
    walker.written(call, &[target.unwrap_or(".")], Reach::Entry);
}

pub fn tar(walker: &mut Walker, call: &Call) {
    // The old style gives its letters without a dash.
    let mut args = call.args.to_vec();
    args.iter_mut().take(1).filter(|first| !first.starts_with('-')).for_each(|first| first.insert(0, '-'));
    let options = Options::getopt(&args, "-f --file -C --directory -T -X -I --exclude --index-file");
    walker.written(call, &options.values("--index-file"), Reach::Entry);
    if options.has("-x --extract --get") && !options.has("-O --to-stdout") {
        let folders = options.values("-C --directory");
        // Each folder is read from the one before.
        for folder in folders.iter().chain(folders.is_empty().then_some(&".")) {
            walker.enter(folder);
            walker.written(call, &["."], Reach::Entry);
        }
    } else if options.has("-c -r -u --create --append --update --delete") {
        walker.written(call, &options.values("-f --file"), Reach::Entry);
        if options.has("--remove-files") {
            options.values("-C --directory").iter().for_each(|folder| walker.enter(folder));
            walker.written(call, &options.operands, Reach::Removal);
        }
    }
}

pub fn seven_zip(walker: &mut Walker, call: &Call) {
    walker.written(call, &[call.options.value("-o").unwrap_or(".")], Reach::Entry);
}

pub fn first_operand(walker: &mut Walker, call: &Call) {
    walker.written(call, call.options.operands.get(..1).unwrap_or_default(), Reach::Entry);
}

pub fn later_operands(walker: &mut Walker, call: &Call) {
    walker.written(call, call.options.operands.get(1..).unwrap_or_default(), Reach::Entry);
}

pub fn split(walker: &mut Walker, call: &Call) {
    let prefix =
        if call.name == "csplit" { call.options.value("-f --prefix") } else { call.options.operands.get(1).copied() };
    walker.written(call, &[prefix.unwrap_or(".")], Reach::Entry);
}

pub fn curl(walker: &mut Walker, call: &Call) {
    let folder = call.options.value("--output-dir").unwrap_or(".");
    walker.written(call, &call.options.values("-D --dump-header -c --cookie-jar"), Reach::Entry);
    for file in call.options.values("-o --output").into_iter().filter(|file| *file != "-") {
        walker.written(call, &[&target::join(folder, file)], Reach::Entry);
    }
    if call.options.has("-O --remote-name*") {
        walker.written(call, &[folder], Reach::Entry);
    }
}

pub fn wget(walker: &mut Walker, call: &Call) {
    let target = call.options.value("-O --output-document").or(call.options.value("-P --directory-prefix"));
    walker.written(call, &[target.unwrap_or(".")], Reach::Entry);
}

/// An editor's commands can name any file, so without an operand the folder is the target.
pub fn editor(walker: &mut Walker, call: &Call) {
    let files: Vec<_> =
        call.options.operands.iter().copied().filter(|word| !word.starts_with('+') && *word != "-").collect();
    walker.written(call, if files.is_empty() { &["."] } else { &files }, Reach::Entry);
}

pub fn last_operand(walker: &mut Walker, call: &Call) {
    walker.written(call, call.options.operands.last().map(std::slice::from_ref).unwrap_or_default(), Reach::Entry);
}

/// `sd FIND REPLACE FILE…` edits its files, and filters when it has none.
pub fn sd(walker: &mut Walker, call: &Call) {
    walker.written(call, call.options.operands.get(2..).unwrap_or_default(), Reach::Entry);
}
