//! A scratch repository, and assertions on what the binary does in it.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::rc::Rc;

use serde_json::{Value, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_pm-engine");
pub const STATE: &str = ".conductor/state.json";

#[derive(Clone)]
pub struct Repo {
    /// Holds the home folder, the repository and any clones of it.
    scratch: Rc<tempfile::TempDir>,
    pub root: PathBuf,
}

pub fn data(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name)).unwrap()
}

impl Repo {
    /// No git, and no project.
    pub fn folder() -> Self {
        let scratch = Rc::new(tempfile::tempdir().unwrap());
        let root = scratch.path().canonicalize().unwrap().join("my project");
        fs::create_dir_all(&root).unwrap();
        Self { scratch, root }
    }

    pub fn git_with(flags: &str) -> Self {
        let repo = Self::folder();
        repo.git(&format!("init -q -b main {flags}"));
        repo.commit("src/auth.rs", "pub fn check_token(token: &str) -> bool {\n    !token.is_empty()\n}\n");
        repo
    }

    pub fn new() -> Self {
        Self::git_with("").initialised()
    }

    pub fn initialised(self) -> Self {
        self.ok("init");
        self.commit_all("Set up");
        self
    }

    /// `feature` is active, with two stories.
    pub fn active() -> Self {
        let repo = Self::new();
        repo.ok(
            "add-epic feature --status active --add-story 'Extend `check_token` in src/auth.rs' --add-story 'Ship it'",
        );
        repo
    }

    /// `feature` owes a reconcile against `fix`.
    pub fn owing() -> Self {
        let repo = Self::active();
        repo.detour("fix", "");
        repo
    }

    /// `feature` is an active OpenSpec change.
    pub fn with_change(self) -> Self {
        self.change("feature");
        self.ok("set-active feature");
        self.commit_all("Propose");
        self
    }

    pub fn change(&self, id: &str) {
        self.write(&format!("openspec/changes/{id}/proposal.md"), "## Why\nBecause.\n");
        self.write(&format!("openspec/changes/{id}/tasks.md"), "- [x] 1.1 Build it\n");
    }

    pub fn move_to_archive(&self, id: &str) {
        fs::create_dir_all(self.path("openspec/changes/archive")).unwrap();
        let today = chrono::Utc::now().date_naive();
        fs::rename(
            self.path(&format!("openspec/changes/{id}")),
            self.path(&format!("openspec/changes/archive/{today}-{id}")),
        )
        .unwrap();
    }

    /// Pushes, builds, archives and pops a detour.
    pub fn detour(&self, id: &str, flags: &str) -> Run {
        self.ok(&format!("push-detour --detour {id} --reason urgent {flags}"));
        self.commit(&format!("src/{id}.rs"), &format!("// {}\n", self.head()));
        self.finish(id)
    }

    pub fn finish(&self, detour: &str) -> Run {
        self.ok(&format!("update-epic {detour} --status archived"));
        self.ok("pop-detour")
    }

    pub fn pass_gate2(&self, id: &str) -> Run {
        let base = self.git("rev-list --max-parents=0 HEAD");
        self.ok(&format!("record-gate-review {id} --gate 2 --verdict pass --base-sha {base} --head-sha HEAD"))
    }

    pub fn at(&self, root: PathBuf) -> Self {
        Self { scratch: self.scratch.clone(), root }
    }

    pub fn beside(&self, name: &str) -> Self {
        self.at(self.scratch.path().canonicalize().unwrap().join(name))
    }

    pub fn cloned(&self, name: &str, flags: &str) -> Self {
        let clone = self.beside(name);
        self.git(&format!("clone -q {flags} 'file://{}' '{}'", self.root.display(), clone.root.display()));
        clone
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn state(&self) -> Value {
        serde_json::from_str(&self.read(STATE)).unwrap()
    }

    pub fn epic(&self, id: &str) -> Value {
        self.state()["epics"].as_array().unwrap().iter().find(|epic| epic["id"] == id).cloned().unwrap_or_default()
    }

    pub fn link(&self, id: &str, detour: &str) -> Value {
        let is_it = |link: &&Value| link["type"] == "may-invalidate" && link["epic"] == detour;
        self.epic(id)["links"].as_array().unwrap().iter().find(is_it).cloned().unwrap_or_default()
    }

    pub fn edit_state(&self, edit: impl FnOnce(&mut Value)) {
        let mut state = self.state();
        edit(&mut state);
        self.write(STATE, format!("{state:#}\n"));
    }

    /// A command that sees none of this machine's configuration.
    #[allow(clippy::disallowed_methods)]
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let inherited = std::env::var_os("PATH").unwrap();
        let folders =
            [Path::new(BINARY).parent().unwrap().to_owned()].into_iter().chain(std::env::split_paths(&inherited));
        command.current_dir(&self.root).env_clear().env("PATH", std::env::join_paths(folders).unwrap());
        command.envs(std::env::var_os("SYSTEMROOT").map(|root| ("SYSTEMROOT", root)));
        command.env("HOME", self.beside("home").root).env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_EDITOR", "true");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "Test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        command
    }

    pub fn run(&self, program: &str, line: &str, input: &[u8]) -> Run {
        Run::of(self.command(program).args(shlex::split(line).unwrap()), line, input)
    }

    #[track_caller]
    pub fn git(&self, line: &str) -> String {
        self.run("git", line, b"").exits(0).out.trim().to_owned()
    }

    pub fn head(&self) -> String {
        self.git("rev-parse HEAD")
    }

    /// Commits this one file.
    pub fn commit(&self, name: &str, content: &str) -> String {
        self.write(name, content);
        self.git(&format!("add '{name}'"));
        self.git(&format!("commit -qm 'Change {name}' -- '{name}'"));
        self.head()
    }

    pub fn commit_all(&self, subject: &str) -> String {
        self.git("add -A");
        self.git(&format!("commit -q --allow-empty -m '{subject}'"));
        self.head()
    }

    pub fn pm(&self, line: &str) -> Run {
        self.run(BINARY, line, b"")
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Run {
        self.pm(line).exits(0)
    }

    pub fn json(&self, line: &str) -> Value {
        let run = self.pm(&format!("{line} --json"));
        serde_json::from_str(&run.out).unwrap_or_else(|error| panic!("{error}: {run:#?}"))
    }

    /// Also checks that no byte changed.
    #[track_caller]
    pub fn refuses(&self, line: &str, cause: &str) -> Run {
        self.unchanged_by(|| self.pm(line)).exits(1).warns(cause).warns("fix: ")
    }

    #[track_caller]
    pub fn unchanged_by<T>(&self, action: impl FnOnce() -> T) -> T {
        let before = self.snapshot();
        let outcome = action();
        let after = self.snapshot();
        let changed: Vec<_> =
            before.keys().chain(after.keys()).filter(|path| before.get(*path) != after.get(*path)).collect();
        assert!(changed.is_empty(), "changed: {changed:?}");
        outcome
    }

    /// Every file but git's objects and the lock.
    pub fn snapshot(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let (mut files, mut folders) = (BTreeMap::new(), vec![self.root.clone()]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).unwrap().flatten() {
                let path = entry.path();
                if !entry.file_type().unwrap().is_dir() {
                    files.extend(
                        (!path.ends_with("engine.lock")).then(|| (path.clone(), fs::read(&path).unwrap_or_default())),
                    );
                } else if !path.ends_with(".git/objects") && !path.ends_with(".git/hooks") {
                    folders.push(path);
                }
            }
        }
        files
    }

    /// The codes that `check` finds, less warnings unless it is strict.
    pub fn codes(&self, arguments: &str) -> Vec<String> {
        let report = self.json(&format!("check {arguments}"));
        let findings = report["findings"].as_array().unwrap_or_else(|| panic!("{report}")).iter();
        let counted = findings.filter(|finding| finding["severity"] != "warning" || arguments.contains("--strict"));
        counted.map(|finding| finding["code"].as_str().unwrap().to_owned()).collect()
    }

    pub fn commits_of(&self, id: &str) -> Vec<String> {
        serde_json::from_value(self.json(&format!("show {id}"))["attributedCommits"].clone()).unwrap()
    }

    pub fn guard(&self, tool: &str, input: Value) -> Run {
        let payload =
            json!({ "hook_event_name": "PreToolUse", "cwd": self.root, "tool_name": tool, "tool_input": input });
        self.run(BINARY, "gate-guard", payload.to_string().as_bytes())
    }

    pub fn edit(&self, name: &str) -> Run {
        self.guard("Edit", json!({ "file_path": self.path(name) }))
    }

    pub fn bash(&self, command: &str) -> Run {
        Run { line: command.chars().take(300).collect(), ..self.guard("Bash", json!({ "command": command })) }
    }

    /// Runs the `pm-engine` command that a message prints, with its blanks filled in.
    #[track_caller]
    pub fn follow(&self, message: &str, verb: &str) -> Run {
        let start = format!("pm-engine {verb}");
        let command = message.split('`').skip(1).step_by(2).find(|span| span.starts_with(&start));
        let command = command.unwrap_or_else(|| panic!("no `{start}` in {message}"));
        self.ok(&command["pm-engine ".len()..]
            .replace("<why>", "because")
            .replace("<valid|invalidated>", "valid")
            .replace("<id>", "work"))
    }
}

#[derive(Debug)]
pub struct Run {
    pub line: String,
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Run {
    pub fn of(command: &mut Command, line: &str, input: &[u8]) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // A program may answer before it has read everything.
        let _ = child.stdin.take().unwrap().write_all(input);
        let output = child.wait_with_output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { line: line.chars().take(300).collect(), status: output.status.code().unwrap_or(-1), out, err }
    }

    #[track_caller]
    fn holds(self, is_so: bool, expected: &str) -> Self {
        assert!(
            is_so,
            "`{}`: expected {expected}\nexit {}\nstdout: {}\nstderr: {}",
            self.line, self.status, self.out, self.err
        );
        self
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        let is_so = self.status == status;
        self.holds(is_so, &format!("exit {status}"))
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let is_so = self.out.contains(text);
        self.holds(is_so, &format!("{text:?} on stdout"))
    }

    #[track_caller]
    pub fn warns(self, text: &str) -> Self {
        let is_so = self.err.contains(text);
        self.holds(is_so, &format!("{text:?} on stderr"))
    }

    #[track_caller]
    pub fn omits(self, text: &str) -> Self {
        let is_so = !self.out.contains(text) && !self.err.contains(text);
        self.holds(is_so, &format!("no {text:?}"))
    }

    #[track_caller]
    pub fn passes(self) -> Self {
        let is_so = self.status == 0 && self.out.is_empty() && self.err.is_empty();
        self.holds(is_so, "a silent pass")
    }

    #[track_caller]
    pub fn blocks(self, reason: &str) -> Self {
        self.exits(2).warns(reason)
    }
}

/// A program from the npm packages that `.ci/run` installs.
#[allow(clippy::disallowed_methods)]
pub fn npm_program(name: &str) -> String {
    format!(
        "{}/node_modules/.bin/{name}",
        std::env::var("PM_TEST_NPM").expect("PM_TEST_NPM names the npm prefix; see .ci/run")
    )
}
