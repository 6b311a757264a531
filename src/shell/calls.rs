//! One simple command, judged by its program.

use std::path::Path;

use super::options::{Options, is_listed, spelt_out};
use super::table::{self, Row, Writes};
use super::target::{self, HOLE};
use super::walk::Walker;
use super::{Effect, PointerChange, Reach, Shape};

/// A call that matched a row of the table.
pub struct Call<'a> {
    pub shape: Shape,
    /// The program and its subcommand.
    pub name: String,
    pub args: &'a [String],
    /// Its operands are those after the subcommand.
    pub options: Options<'a>,
}

/// `/usr/bin/python3.12`, `gsed` and `@scope/prettier@3` by the names that the tables use.
pub fn program_name(word: &str) -> String {
    let name = crate::model::paths::file_name(word).to_ascii_lowercase();
    let name = name.split(['@', '=']).next().unwrap_or_default().trim_end_matches(".exe").trim_end_matches(".cmd");
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    match name {
        _ if is_listed("python pypy perl ruby php lua pip", unversioned) => unversioned,
        "gsed" | "gcp" | "gmv" | "grm" | "gln" | "gtar" | "gsort" | "gfind" | "gtouch" | "ginstall" | "gxargs"
        | "gtimeout" => &name[1..],
        name => name,
    }
    .to_owned()
}

impl Walker<'_> {
    pub(super) fn call(&mut self, words: &[String]) {
        let Some((first, args)) = words.split_first() else { return };
        let program = program_name(first);
        if !target::is_literal(&program) {
            return self.opaque("a computed command name");
        }
        let is_own_script = first.contains('/') && !first.starts_with(['/', '@', HOLE]) && !first.contains("bin/");
        match program.as_str() {
            "pm-engine" => self.engine(args),
            _ if is_own_script || matches!(args, [only] if only == "--version") => {}
            "cd" | "pushd" | "popd" => self.change_folder(args),
            "mkdir" => (self.made_folder, self.folders_on_failure) = (true, Some(Vec::new())),
            _ => {
                if !self.unwrap(&program, args) {
                    self.judge(&program, args, |_| true);
                }
            }
        }
    }

    fn change_folder(&mut self, args: &[String]) {
        let before = self.folders.clone();
        match Options::parse(args, "").operands.first() {
            Some(folder) if !folder.starts_with(['-', '+']) => self.enter(folder),
            _ => self.folders = vec![HOLE.into()],
        }
        let is_there = |folder: &String| {
            self.made_folder || !target::is_literal(folder) || (self.surroundings.exists)(Path::new(folder))
        };
        self.folders_on_failure = Some(if self.folders.iter().all(is_there) { Vec::new() } else { before });
    }

    /// Applies every row of the table that the call matches.
    pub(super) fn judge(&mut self, program: &str, args: &[String], wanted: fn(&Row) -> bool) {
        for row in table::rows().filter(|row| is_listed(row.programs, program) && wanted(row)) {
            // curl and the tools take only whole flags, of which one may begin another.
            let abbreviates = row.follows_getopt() && program != "curl";
            let lists = [row.with, row.unless, row.valued, row.folder];
            let spelt =
                (abbreviates && args.iter().any(|word| word.starts_with("--"))).then(|| spelt_out(args, &lists));
            self.apart(|walker| {
                if let Some(call) = walker.matching(row, program, spelt.as_deref().unwrap_or(args)) {
                    walker.apply(row, &call);
                }
            });
        }
    }

    fn matching<'a>(&mut self, row: &Row, program: &str, mut args: &'a [String]) -> Option<Call<'a>> {
        let mut name = program.to_owned();
        let valued = [row.valued, row.folder, if row.shape == Shape::Tool { table::TOOL_VALUED } else { "" }].join(" ");
        for choices in row.verbs {
            let own = if row.shape == Shape::Git { table::GIT_VALUED } else { &valued };
            let toolchain = usize::from(args.first().is_some_and(|word| word.starts_with('+')));
            let (before, rest) = Options::leading(&args[toolchain..], own);
            before
                .values(if row.shape == Shape::Git { "-C --work-tree" } else { row.folder })
                .into_iter()
                .for_each(|folder| self.enter(folder));
            let (verb, rest) = rest.split_first().filter(|(verb, _)| is_listed(choices, verb))?;
            (name, args) = (format!("{name} {verb}"), rest);
        }
        let options = if row.follows_getopt() { Options::getopt(args, &valued) } else { Options::parse(args, &valued) };
        // What follows `--` goes to the tool behind this one, as in `cargo fmt -- --check`.
        let dashes = args.iter().position(|word| word == "--").filter(|_| row.shape == Shape::Tool);
        let forwarded = Options::parse(dashes.map_or(&[], |at| &args[at + 1..]), &valued);
        let has = |list| options.has(list) || forwarded.has(list);
        let asks_help = has("--help") || (row.shape == Shape::Git && args == ["-h"]);
        if has(row.unless) || asks_help || !(row.with.is_empty() || has(row.with)) {
            return None;
        }
        options.values(row.folder).into_iter().for_each(|folder| self.enter(folder));
        Some(Call { shape: row.shape, name, args, options })
    }

    fn apply(&mut self, row: &Row, call: &Call) {
        let operands = &call.options.operands;
        match row.writes {
            Writes::Folder => self.written(call, &["."], Reach::Entry),
            Writes::FolderGivenOperands if operands.is_empty() => {}
            Writes::FolderGivenOperands => self.written(call, &["."], Reach::Entry),
            Writes::OperandsOrFolder if operands.is_empty() => self.written(call, &["."], Reach::Entry),
            Writes::Operands | Writes::OperandsOrFolder => self.written(call, operands, Reach::Entry),
            Writes::Removes => self.written(call, operands, Reach::Removal),
            Writes::Value(flags) => self.written(call, &call.options.values(flags), Reach::Entry),
            Writes::Judged(judge) => judge(self, call),
        }
    }

    pub(super) fn written(&mut self, call: &Call, paths: &[&str], reach: Reach) {
        let dash_is_a_file = call.shape == Shape::Git || is_listed(table::DASH_IS_A_FILE, &call.name);
        for path in paths.iter().filter(|path| **path != "-" || dash_is_a_file) {
            self.write(call.shape, &call.name, path, reach);
        }
    }

    fn engine(&mut self, args: &[String]) {
        let valued = "-C --status --id --title --lane --priority --parent --description --plan --spec --link --add-story --story --wont-do \
            --title-to --reason --outcome --carried-to --deferral --declined-deferral --attribute-commit --withdraw-commit \
            --withdraw-gate-review --withdrawal-reason";
        let options = Options::parse(args, valued);
        let id = options.operands.get(1).copied().or(options.value("--id")).unwrap_or_default().to_owned();
        let may_activate = |status: &str| status.eq_ignore_ascii_case("active") || status.contains(HOLE);
        let change = match (options.operands.first().copied(), options.value("--status")) {
            _ if options.has("--help -h") => return,
            (Some("clear-active"), _) => PointerChange::Clear,
            (Some(verb), _) if verb.contains(HOLE) => PointerChange::Clear,
            (Some("set-active"), _) => PointerChange::Activate(id),
            (Some("pop-detour" | "drop-detour"), _) => PointerChange::EndPause,
            (Some("add-epic" | "update-epic"), Some(status)) if may_activate(status) => PointerChange::Activate(id),
            (Some("update-epic"), Some(_)) if id.contains(HOLE) => PointerChange::Clear,
            (Some("update-epic"), Some(_)) => PointerChange::Deactivate(id),
            _ => return,
        };
        for folder in self.targets(options.value("-C").unwrap_or("."), Reach::Entry) {
            self.effects.push(Effect::Pointer {
                by: format!("pm-engine {}", options.operands[0]),
                change: change.clone(),
                folder,
            });
        }
    }
}

pub fn openspec_archive(walker: &mut Walker, call: &Call) {
    let change = call.options.operands.first().filter(|id| target::is_literal(id)).map(|id| id.to_string());
    for folder in walker.targets(".", Reach::Entry) {
        walker.effects.push(Effect::Archive { change: change.clone(), folder });
    }
}
