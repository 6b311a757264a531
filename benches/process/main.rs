//! Whole-process benchmarks, printed as Markdown. `docs/performance.md` says how to run them.
#![allow(clippy::disallowed_macros)]

mod fixtures;
mod timing;

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Parser;
use fixtures::{Moment, commit_all, project, repository, run, source_path, source_text, write};
use serde_json::{Value, json};
use timing::{Job, medians};

#[derive(Parser)]
struct Options {
    /// A checkout of the PM plugin, to run in turn with pm-engine
    #[arg(long)]
    peer: Option<PathBuf>,
    /// The binary to time
    #[arg(long, default_value = env!("CARGO_BIN_EXE_pm-engine"))]
    binary: PathBuf,
    /// Which parts to run
    #[arg(default_values = ["guard", "peer", "plan", "git", "verbs"])]
    parts: Vec<String>,
    #[arg(long, hide = true)]
    bench: bool,
}

struct Bench {
    binary: PathBuf,
    peer: Option<PathBuf>,
    small: PathBuf,
}

fn payload(folder: &Path, tool: &str, input: Value) -> Value {
    json!({ "hook_event_name": "PreToolUse", "cwd": folder, "tool_name": tool, "tool_input": input })
}

fn edit(folder: &Path) -> Value {
    payload(folder, "Edit", json!({ "file_path": folder.join(source_path(0)), "old_string": "a", "new_string": "b" }))
}

/// One row for our job against each of the others that is present.
fn compare(work: &str, ours: Job, others: Vec<(&str, Option<Job>)>) {
    let (names, jobs): (Vec<_>, Vec<_>) =
        [("", Some(ours))].into_iter().chain(others).filter_map(|(name, job)| Some((name, job?))).unzip();
    let times = medians(&jobs, Duration::from_secs(4));
    for (name, theirs) in names.iter().zip(&times).skip(usize::from(jobs.len() > 1)) {
        let ratio = if theirs / times[0] > 3.0 {
            format!("{:.0}× faster", theirs / times[0])
        } else {
            format!("{:.2}× its time", times[0] / theirs)
        };
        println!("| {work} | {:.2} | {name} | {theirs:.2} | {ratio} |", times[0]);
    }
}

fn compare_memory(work: &str, ours: &Job, name: &str, other: Option<&Job>) {
    if let (Some(ours), Some(theirs)) = (ours.memory(), other.and_then(Job::memory)) {
        println!(
            "| {work}, peak memory | {ours:.1} MiB | {name} | {theirs:.1} MiB | {:.2}× its memory |",
            ours / theirs
        );
    }
}

impl Bench {
    fn ours(&self, folder: &Path, line: &str) -> Job {
        Job::new(folder, &self.binary, line)
    }

    fn theirs(&self, folder: &Path, line: &str) -> Option<Job> {
        Some(Job::new(folder, "node", &format!("'{}/scripts/conductor.mjs' {line}", self.peer.as_ref()?.display())))
    }

    /// The moments before a push, before a pop and before the verdict.
    fn detour(&self, folder: &Path) -> [Moment; 3] {
        write(folder, &source_path(5), &source_text(5, fastrand::usize(..1 << 20)));
        let idle = Moment::of(folder);
        run(folder, "git", "stash -q -- src");
        run(folder, &self.binary, "push-detour --detour fix --reason urgent");
        run(folder, "git", "stash pop -q");
        commit_all(folder);
        run(folder, &self.binary, "update-epic fix --status archived");
        let finished = Moment::of(folder);
        run(folder, &self.binary, "pop-detour");
        [idle, finished, Moment::of(folder)]
    }

    fn guard(&self) {
        let folder = &self.small;
        project(folder, &self.binary, 80);
        write(folder.parent().unwrap(), "empty.rs", "fn main() {}");
        assert!(
            std::process::Command::new("rustc")
                .current_dir(folder.parent().unwrap())
                .args(["-O", "-Cstrip=symbols", "empty.rs"])
                .status()
                .unwrap()
                .success()
        );
        let [idle, _, owed] = self.detour(folder);
        let idle_guard = self.ours(folder, "gate-guard").fed(edit(folder)).at(&idle);
        let original = self.theirs(folder, "gate-guard").map(|job| job.fed(edit(folder)));
        let size = folder.join(fixtures::STATE).metadata().unwrap().len() / 1000;
        let empty = Job::new(folder, folder.with_file_name("empty"), "");
        compare(
            &format!("idle guard, {size} KB of state"),
            idle_guard.clone(),
            vec![("original", original.clone()), ("empty Rust program", Some(empty))],
        );
        let bash = |line| self.ours(folder, "gate-guard").fed(payload(folder, "Bash", json!({ "command": line })));
        let cases = [
            ("owed, an edit", self.ours(folder, "gate-guard").fed(edit(folder)).at(&owed).exiting(2)),
            ("owed, a reading command", bash("cd src && grep -rn 'Vec<String>' . 2>/dev/null | head -20").at(&owed)),
            (
                "owed, a writing command",
                bash("cargo test 2>&1 | tail -5 && sed -i 's/a/b/' src/lib.rs").at(&owed).exiting(2),
            ),
            ("a command that names the state", bash("jq .active .conductor/state.json").at(&idle)),
            ("a command that names the archive", bash("ls openspec/changes/archive").at(&idle)),
        ];
        for (name, job) in cases {
            compare(&format!("guard, {name}"), job, vec![("idle guard", Some(idle_guard.clone()))]);
        }
        compare(
            "`check`, 80 epics",
            self.ours(folder, "check").at(&idle),
            vec![("idle guard", Some(idle_guard.clone()))],
        );
        compare_memory("idle guard", &idle_guard, "original", original.as_ref());
    }

    fn against_peer(&self) {
        let folder = &self.small;
        for epics in [80, 1000, 10_000] {
            project(folder, &self.binary, epics);
            let moment = Moment::of(folder);
            for verb in ["brief", "status", "next"].into_iter().filter(|_| epics <= 1000) {
                compare(
                    &format!("`{verb}`, {epics} epics"),
                    self.ours(folder, verb),
                    vec![("original `brief`", self.theirs(folder, "brief"))],
                );
            }
            let line = "add-epic --id new --title New --lane claude-code";
            compare(
                &format!("`add-epic`, {epics} epics"),
                self.ours(folder, line).at(&moment),
                vec![("original", self.theirs(folder, line).map(|job| job.at(&moment)))],
            );
        }
    }

    fn against_git(&self, folder: &Path, size: &str) {
        project(folder, &self.binary, 80);
        let git = |line: &str| Some(Job::new(folder, "git", line));
        let [idle, finished, owed] = self.detour(folder);
        let calls = [
            ("push-detour --detour other --reason x", &idle),
            ("pop-detour", &finished),
            ("record-reconcile epic-1 --detour fix --verdict valid", &owed),
        ];
        for (line, moment) in calls {
            compare(
                &format!("`{}`, {size}", line.split(' ').next().unwrap()),
                self.ours(folder, line).at(moment),
                vec![("`git status`", git("status"))],
            );
        }
        let history = run(folder, "git", "rev-list HEAD");
        let history: Vec<_> = history.lines().collect();
        let spread: String = history
            .iter()
            .step_by(history.len() / 200)
            .take(200)
            .map(|sha| format!(" --attribute-commit {sha}"))
            .collect();
        run(folder, &self.binary, &format!("update-epic epic-3{spread}"));
        run(
            folder,
            &self.binary,
            &format!(
                "record-gate-review epic-3 --gate 2 --verdict pass --base-sha {} --head-sha HEAD",
                history[history.len() - 1]
            ),
        );
        for line in ["check", "check epic-3"] {
            compare(
                &format!("`{line}`, 200 attributed, {size}"),
                self.ours(folder, line),
                vec![("`git rev-list HEAD`", git("rev-list HEAD"))],
            );
        }

        // A change of about a tenth of the files, with deletions and moves, beneath a plan that cites some of each.
        let (base, files) = (run(folder, "git", "rev-parse HEAD"), run(folder, "git", "ls-files src").lines().count());
        for file in (0..files).step_by(11) {
            std::fs::remove_file(folder.join(source_path(file))).unwrap();
            match file % 20 {
                0 => {}
                1 => write(folder, &format!("src/moved/unit{file}.rs"), &(source_text(file, 0) + "// moved\n")),
                _ => write(folder, &source_path(file), &source_text(file, 1 << 20)),
            }
        }
        let plan: String = (0..files)
            .step_by(files / 150 + 1)
            .map(|file| format!("- [ ] Call `unit_{file}_3` in `{}`\n", source_path(file)))
            .collect();
        write(folder, "openspec/changes/epic-1/tasks.md", &plan);
        commit_all(folder);
        std::thread::sleep(Duration::from_millis(1100));
        run(folder, "git", "status");
        let diff = format!("diff -M {base}");
        let work = format!("`evidence`, {:.1} MB diff, {size}", run(folder, "git", &diff).len() as f64 / 1e6);
        compare(
            &work,
            self.ours(folder, &format!("evidence epic-1 --since {base}")),
            vec![("`git diff -M`", git(&diff))],
        );
    }

    /// The same work on a plan of some size and on one ten times as long.
    fn plan_growth(&self) {
        let folder = &self.small;
        project(folder, &self.binary, 80);
        let [_, _, owed] = self.detour(folder);
        owed.restore();
        for (id, lines) in [("epic-3", 5000), ("epic-5", 50_000)] {
            let task = |task: usize| format!("- [ ] Call `unit_{task}_3` in `{}`\n", source_path(task));
            write(folder, &format!("openspec/changes/{id}/tasks.md"), &(0..lines).map(task).collect::<String>());
        }
        for (verb, flags) in [("show", ""), ("evidence", "--since HEAD~20")] {
            let [short, long] = ["epic-3", "epic-5"].map(|id| self.ours(folder, &format!("{verb} {id} {flags}")));
            compare(
                &format!("`{verb}`, a plan of 50,000 tasks"),
                long.clone(),
                vec![("5,000 tasks", Some(short.clone()))],
            );
            compare_memory(&format!("`{verb}`, a plan of 50,000 tasks"), &long, "5,000 tasks", Some(&short));
        }
    }

    /// Every verb and hook by name: its time in text and with `--json`, and its peak memory.
    fn every_verb(&self, folder: &Path, epics: usize) -> Vec<(String, String)> {
        project(folder, &self.binary, epics);
        let [idle, finished, owed] = self.detour(folder);
        run(folder, &self.binary, "install");
        for side in ["base", "ours", "theirs"] {
            let changed = std::fs::read_to_string(folder.join(fixtures::STATE)).unwrap().replacen(
                "The work of",
                side,
                if side == "theirs" { 2 } else { 1 },
            );
            write(folder, &format!(".git/{side}"), &changed);
        }
        let at_rest = [
            "status",
            "status --short",
            "brief",
            "next",
            "list",
            "show epic-1",
            "history",
            "evidence",
            "check",
            "check epic-0",
            "doctor",
            "install",
            "set-gate-guard",
            "repair",
            "init",
            "sync",
            "render",
            "add-epic new",
            "update-epic epic-3 --title x",
            "remove-epic epic-79",
            "set-active epic-3",
            "clear-active",
            "log-detour typo",
            "record-reconcile epic-1 --detour fix --verdict valid",
            "record-gate-review epic-1 --gate 2 --verdict pass --base-sha HEAD~ --head-sha HEAD",
            "merge-state .git/base .git/ours .git/theirs",
        ];
        let others = [
            ("push-detour --detour other --reason x", &idle),
            ("pop-detour", &finished),
            ("drop-detour --reason x", &finished),
        ];
        let cell = |jobs: &[Job]| {
            let times: Vec<_> =
                medians(jobs, Duration::from_millis(500)).iter().map(|time| format!("{time:.1}")).collect();
            format!("{} ({:.0})", times.join(" / "), jobs[0].memory().unwrap_or(f64::NAN))
        };
        let mut cells = Vec::new();
        for (line, moment) in at_rest.map(|line| (line, &owed)).into_iter().chain(others) {
            let name: Vec<_> = line
                .split(' ')
                .take(if line.starts_with("status") || line.starts_with("check") { 2 } else { 1 })
                .collect();
            cells.push((
                format!("`{}`", name.join(" ").replace("epic-0", "<id>")),
                cell(&[line.to_owned(), format!("{line} --json")].map(|line| self.ours(folder, &line).at(moment))),
            ));
        }
        let agent = |event: &str| json!({ "hook_event_name": event, "cwd": folder, "agent_id": "a", "agent_type": "pm:reconciler", "last_assistant_message": "VERDICT: valid" });
        let hook = |payload, moment| self.ours(folder, "reconciler-hook").fed(payload).at(moment);
        cells.push(("hook: guard".into(), cell(&[self.ours(folder, "gate-guard").fed(edit(folder)).at(&idle)])));
        cells.push((
            "hook: reconciler's prompt".into(),
            cell(&[hook(payload(folder, "Agent", json!({ "subagent_type": "pm:reconciler" })), &owed)]),
        ));
        cells.push(("hook: reconciler starts".into(), cell(&[hook(agent("SubagentStart"), &owed)])));
        let briefed = Moment::of(folder);
        cells.push(("hook: reconciler stops".into(), cell(&[hook(agent("SubagentStop"), &briefed)])));
        cells
    }
}

fn main() {
    let (options, scratch) = (Options::parse(), tempfile::tempdir().unwrap());
    let wants = |part: &str| options.parts.iter().any(|wanted| wanted == part);
    let [binary, peer] =
        [Some(&options.binary), options.peer.as_ref()].map(|path| path.map(|path| path.canonicalize().unwrap()));
    let bench = Bench { binary: binary.unwrap(), peer, small: repository(scratch.path().join("small"), 100, 250) };
    let large = std::cell::LazyCell::new(|| repository(scratch.path().join("large"), 20_000, 50_000));
    println!("| Work | pm-engine, ms | Against | Its ms | Ratio |\n|---|--:|---|--:|--:|");
    if wants("guard") {
        bench.guard();
    }
    if wants("peer") {
        bench.against_peer();
    }
    if wants("plan") {
        bench.plan_growth();
    }
    if wants("git") {
        bench.against_git(&repository(scratch.path().join("medium"), 2000, 5000), "medium repository");
        bench.against_git(&large, "large repository");
    }
    if wants("verbs") {
        let columns: Vec<_> = [&bench.small, &*large]
            .iter()
            .flat_map(|folder| [80, 1000, 10_000].map(|epics| bench.every_verb(folder, epics)))
            .collect();
        println!(
            "\n| | 80 | 1,000 | 10,000 | large, 80 | large, 1,000 | large, 10,000 |\n|---|--:|--:|--:|--:|--:|--:|"
        );
        for (row, (name, _)) in columns[0].iter().enumerate() {
            println!(
                "| {name} | {} |",
                columns.iter().map(|column| column[row].1.as_str()).collect::<Vec<_>>().join(" | ")
            );
        }
    }
}
