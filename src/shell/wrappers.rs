//! Programs that run another program.

use super::calls::program_name;
use super::options::{Options, is_listed};
use super::target::HOLE;
use super::walk::{Input, Walker};
use super::{Reach, Shape};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Runs {
    Command,
    /// In this shell, so that a `cd` lasts.
    Builtin,
    /// Its words are joined and given to a shell.
    Line,
    /// With further arguments from its input.
    CommandPerInput,
    LinePerInput,
    /// The first operand may be a script of the project's, so only known tools are judged.
    Tool,
    /// Its words are a further call of the same program.
    Itself,
}

pub struct Wrapper {
    pub programs: &'static str,
    pub verbs: &'static str,
    valued: &'static str,
    /// Flags whose value is the folder to run in.
    folder: &'static str,
    /// Flags whose value is a line for a shell.
    line: &'static str,
    /// Flags with which nothing is run.
    unless: &'static str,
    own_operands: usize,
    runs: Runs,
}

const PLAIN: Wrapper = Wrapper {
    programs: "",
    verbs: "",
    valued: "",
    folder: "",
    line: "",
    unless: "",
    own_operands: 0,
    runs: Runs::Command,
};
const UV_VALUED: &str = "--with --with-requirements --with-editable --from --python -p --project --package --extra --group --env-file --index --spec";
const NPM_VALUED: &str = "-p --package -w --workspace --filter -F --registry";

pub const WRAPPERS: &[Wrapper] = &[
    Wrapper {
        programs: "sudo doas",
        valued: "-u -g -h -p -C -R -T -U --user --group",
        folder: "-D --chdir",
        unless: "-l -v",
        ..PLAIN
    },
    Wrapper { programs: "env", valued: "-u --unset", folder: "-C --chdir", line: "-S --split-string", ..PLAIN },
    Wrapper { programs: "command builtin", unless: "-v -V", runs: Runs::Builtin, ..PLAIN },
    Wrapper { programs: "exec", valued: "-a", ..PLAIN },
    Wrapper {
        programs: "nohup setsid chronic unbuffer busybox noglob nocorrect caffeinate cross-env corepack fakeroot valgrind",
        ..PLAIN
    },
    Wrapper { programs: "time", valued: "-f -o --format --output", ..PLAIN },
    Wrapper { programs: "nice ionice", valued: "-n -c --adjustment --class --classdata", ..PLAIN },
    Wrapper { programs: "stdbuf", valued: "-i -o -e", ..PLAIN },
    Wrapper { programs: "strace ltrace", valued: "-e -o -p -s -P -u -E", ..PLAIN },
    Wrapper { programs: "timeout", valued: "-s -k --signal --kill-after", own_operands: 1, ..PLAIN },
    Wrapper { programs: "taskset chrt", own_operands: 1, ..PLAIN },
    Wrapper { programs: "flock", valued: "-w -E --timeout --wait", line: "-c --command", own_operands: 1, ..PLAIN },
    Wrapper { programs: "su runuser script", valued: "-s -g", line: "-c --command", own_operands: 1, ..PLAIN },
    Wrapper { programs: "watch", valued: "-n --interval", runs: Runs::Line, ..PLAIN },
    Wrapper {
        programs: "xargs",
        valued: "-I -n -P -L -d -E -s -a -J --max-args --max-procs --delimiter --arg-file",
        runs: Runs::CommandPerInput,
        ..PLAIN
    },
    Wrapper { programs: "parallel", valued: "-j -I -n -N -a --jobs", runs: Runs::LinePerInput, ..PLAIN },
    Wrapper { programs: "npx pnpx bunx", valued: NPM_VALUED, line: "-c --call", ..PLAIN },
    Wrapper {
        programs: "npm pnpm yarn bun",
        verbs: "exec x dlx",
        valued: NPM_VALUED,
        folder: "-C --dir --cwd",
        line: "-c --call",
        ..PLAIN
    },
    Wrapper { programs: "uvx", valued: UV_VALUED, folder: "--directory", ..PLAIN },
    Wrapper {
        programs: "uv poetry pipenv pdm hatch pipx rye pixi",
        verbs: "run",
        valued: UV_VALUED,
        folder: "--directory -C",
        ..PLAIN
    },
    Wrapper {
        programs: "conda mamba micromamba",
        verbs: "run",
        valued: "-n -p --name --prefix",
        folder: "--cwd",
        ..PLAIN
    },
    Wrapper { programs: "bundle asdf rbenv pyenv mise", verbs: "exec", ..PLAIN },
    Wrapper { programs: "rustup", verbs: "run", own_operands: 1, ..PLAIN },
    Wrapper { programs: "uv", verbs: "tool", valued: UV_VALUED, own_operands: 1, ..PLAIN },
    Wrapper {
        programs: "yarn",
        verbs: "workspace workspaces",
        valued: "--include --exclude --from -j",
        own_operands: 1,
        runs: Runs::Itself,
        ..PLAIN
    },
    Wrapper { programs: "pnpm", verbs: "recursive", valued: NPM_VALUED, runs: Runs::Itself, ..PLAIN },
    Wrapper { programs: "go", verbs: "run tool", runs: Runs::Tool, ..PLAIN },
    Wrapper { programs: "pnpm yarn bun", verbs: "run", valued: NPM_VALUED, runs: Runs::Tool, ..PLAIN },
    Wrapper { programs: "pnpm yarn bun", valued: NPM_VALUED, folder: "-C --dir --cwd", runs: Runs::Tool, ..PLAIN },
];

impl Walker<'_> {
    /// Returns whether the wrapped command is all there is to judge.
    pub(super) fn unwrap(&mut self, program: &str, args: &[String]) -> bool {
        for wrapper in WRAPPERS.iter().filter(|wrapper| is_listed(wrapper.programs, program)) {
            let valued = [wrapper.valued, wrapper.folder, wrapper.line].join(" ");
            let mut args = args.to_vec();
            if !wrapper.verbs.is_empty() {
                let at = args.len() - Options::leading(&args, &valued).1.len();
                if !args.get(at).is_some_and(|verb| is_listed(wrapper.verbs, verb)) {
                    continue;
                }
                args.remove(at);
            }
            match wrapper.runs {
                Runs::Builtin => self.nested(|walker| walker.run_wrapped(wrapper, &args, &valued)),
                _ => self.apart(|walker| walker.nested(|walker| walker.run_wrapped(wrapper, &args, &valued))),
            }
            return wrapper.runs != Runs::Tool;
        }
        false
    }

    fn run_wrapped(&mut self, wrapper: &Wrapper, args: &[String], valued: &str) {
        let (options, rest) = Options::leading(args, valued);
        let (later, rest) = Options::leading(rest.get(wrapper.own_operands..).unwrap_or_default(), valued);
        if options.has(wrapper.unless) {
            return;
        }
        options.values(wrapper.folder).into_iter().for_each(|folder| self.enter(folder));
        if let Some(report) = options
            .value("-o --output")
            .filter(|_| is_listed("time strace", wrapper.programs.split(' ').next().unwrap_or_default()))
        {
            self.write(Shape::Redirect, "-o", report, Reach::Entry);
        }
        let is_setting = |word: &&String| {
            word.split_once('=').is_some_and(|(name, _)| name.chars().all(crate::plan::citations::is_name_char))
                && !word.contains("==")
        };
        let mut words: Vec<String> = rest.iter().skip_while(|word| is_setting(word) || *word == "-").cloned().collect();
        if let Some(line) = options.value(wrapper.line).or(later.value(wrapper.line)) {
            return self.script(&format!("{line} {}", words.join(" ")));
        }
        if matches!(wrapper.runs, Runs::CommandPerInput | Runs::LinePerInput) {
            words.truncate(words.iter().position(|word| word.starts_with(":::")).unwrap_or(words.len()));
            let implied = (options.has("-i --replace")
                || (wrapper.runs == Runs::LinePerInput && words.concat().contains("{}")))
            .then_some("{}");
            match options.value("-I -J --replace").or(implied) {
                Some(mark) => words.iter_mut().for_each(|word| *word = word.replace(mark, &HOLE.to_string())),
                None if words.is_empty() && wrapper.runs == Runs::CommandPerInput => {}
                None => words.push(HOLE.into()),
            }
        }
        match wrapper.runs {
            Runs::Line | Runs::LinePerInput => self.script(&words.join(" ")),
            Runs::Tool => self.call_tool(&words),
            Runs::Itself => self.call(&[&[wrapper.programs.to_owned()], &words[..]].concat()),
            Runs::CommandPerInput => {
                let input = std::mem::replace(&mut self.input, Input::Inherited);
                self.call(&words);
                self.input = input;
            }
            Runs::Command | Runs::Builtin => self.call(&words),
        }
    }

    /// A package or module by name, which may as well be the project's own.
    pub(super) fn call_tool(&mut self, words: &[String]) {
        let Some((name, args)) = words.split_first().filter(|(name, _)| !name.starts_with('.')) else { return };
        self.judge(&program_name(name), args, |row| row.shape == Shape::Tool);
    }
}
