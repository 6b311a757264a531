//! `find` and `fd`: what they delete, and the commands that they run.

use super::Reach;
use super::calls::Call;
use super::options::is_listed;
use super::target::{DEEP, HOLE, STAR};
use super::walk::Walker;

pub fn find(walker: &mut Walker, call: &Call) {
    let args = &call.args[call.args.iter().take_while(|word| is_listed("-H -L -P -E", word)).count()..];
    let (roots, mut tests) = args.split_at(args.iter().take_while(|word| !word.starts_with(['-', '(', '!'])).count());
    let is_narrowed = tests.iter().any(|word| is_listed("-path -ipath -prune -regex -not ! -o -maxdepth", word));
    let name = tests.windows(2).find(|pair| is_listed("-name -iname", &pair[0]) && !is_narrowed);
    let name = name.map_or(HOLE.into(), |pair| pair[1].replace(['*', '?'], &STAR.to_string()));
    let roots = roots.iter().map(String::as_str).chain(roots.is_empty().then_some("."));
    let found: Vec<_> = roots.map(|root| format!("{root}/{DEEP}/{name}")).collect();
    while let Some(test) = tests.split_off_first() {
        match test.as_str() {
            "-delete" => found.iter().for_each(|path| walker.write(call.shape, "find -delete", path, Reach::Removal)),
            "-fprint" | "-fprint0" | "-fprintf" | "-fls" => {
                tests.iter().take(1).for_each(|file| walker.written(call, &[file], Reach::Entry))
            }
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let end = tests.iter().position(|word| is_listed("; +", word)).unwrap_or(tests.len());
                let command = tests.split_off(..end).unwrap_or_default();
                for path in &found {
                    run(walker, command, path, test.ends_with("dir"));
                }
            }
            "-name" | "-iname" | "-path" | "-regex" | "-printf" => drop(tests.split_off_first()),
            _ => {}
        }
    }
}

fn run(walker: &mut Walker, command: &[String], found: &str, in_its_folder: bool) {
    let words: Vec<_> = command.iter().map(|word| word.replace("{}", found)).collect();
    walker.apart(|walker| {
        if in_its_folder {
            walker.enter(crate::model::paths::parent(found));
        }
        walker.nested(|walker| walker.call(&words));
    });
}

pub fn fd(walker: &mut Walker, call: &Call) {
    let Some(at) = call.args.iter().position(|word| is_listed("-x -X --exec --exec-batch", word)) else { return };
    let mut command: Vec<_> = call.args[at + 1..].iter().take_while(|word| *word != ";").cloned().collect();
    if !command.iter().any(|word| word.contains("{}")) {
        command.push("{}".into());
    }
    run(walker, &command, &HOLE.to_string(), false);
}
