//! Generated repositories and projects.

use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::json;

pub const STATE: &str = ".conductor/state.json";

pub fn command(folder: &Path, program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    #[allow(clippy::disallowed_methods)]
    command.current_dir(folder).env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command.env("HOME", folder.with_file_name("home")).env("GIT_CONFIG_NOSYSTEM", "1");
    command
}

pub fn run(folder: &Path, program: impl AsRef<std::ffi::OsStr>, line: &str) -> String {
    let output = command(folder, program).args(shlex::split(line).unwrap()).output().unwrap();
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

pub fn commit_all(folder: &Path) {
    run(folder, "git", "add -A");
    run(folder, "git", "commit -q --allow-empty -m Work");
}

pub fn write(folder: &Path, name: &str, text: &str) {
    fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
    fs::write(folder.join(name), text).unwrap();
}

pub fn source_path(file: usize) -> String {
    format!("src/area{}/part{}/unit{file}.rs", file / 1000, file / 40 % 25)
}

pub fn source_text(file: usize, version: usize) -> String {
    (0..30).map(|line| format!("pub fn unit_{file}_{line}(input: u32) -> u32 {{ input + {version} }}\n")).collect()
}

/// One commit with every file, then commits that each rewrite one.
pub fn repository(folder: PathBuf, files: usize, commits: usize) -> PathBuf {
    fs::create_dir_all(&folder).unwrap();
    for line in ["init -q -b main", "config user.name Bench", "config user.email bench@example.com", "config gc.auto 0"]
    {
        run(&folder, "git", line);
    }
    let mut import = command(&folder, "git").args(["fast-import", "--quiet"]).stdin(Stdio::piped()).spawn().unwrap();
    let mut stream = BufWriter::new(import.stdin.take().unwrap());
    for commit in 0..commits {
        let time = 1_600_000_000 + commit * 60;
        writeln!(stream, "commit refs/heads/main\ncommitter Bench <bench@example.com> {time} +0000\ndata 5\nWork")
            .unwrap();
        for file in if commit == 0 { 0..files } else { commit * 7 % files..commit * 7 % files + 1 } {
            let text = source_text(file, commit);
            writeln!(stream, "M 100644 inline {}\ndata {}\n{text}", source_path(file), text.len()).unwrap();
        }
    }
    drop(stream);
    assert!(import.wait().unwrap().success());
    run(&folder, "git", "reset -q --hard");
    folder
}

/// Half are archived, and each has a change folder. `epic-1` is active. 80 of them make 100 KB of state.
pub fn project(folder: &Path, binary: &Path, epics: usize) {
    for old in [".conductor", "openspec"] {
        let _ = fs::remove_dir_all(folder.join(old));
    }
    let time = "2026-01-02T03:04:05.000Z";
    let epic = |number: usize| {
        let (id, is_archived) = (format!("epic-{number}"), number.is_multiple_of(2));
        let change = if is_archived { format!("archive/2026-02-01-{id}") } else { id.clone() };
        let task = |task| {
            format!(
                "- [{}] {task}. Change `unit_{task}_1` in `{}`\n",
                if is_archived || task < 4 { 'x' } else { ' ' },
                source_path(task)
            )
        };
        write(folder, &format!("openspec/changes/{change}/tasks.md"), &(0..12).map(task).collect::<String>());
        write(folder, &format!("openspec/changes/{change}/proposal.md"), "## Why\nBecause.\n");
        let status = if is_archived { "archived" } else { if number == 1 { "active" } else { "queued" } };
        let mut epic = json!({
            "id": id, "title": format!("The work of epic {number}"), "priority": format!("P{}", number % 4), "status": status,
            "role": "epic", "lane": "openspec", "links": [{ "type": "relates-to", "epic": format!("epic-{}", number / 3), "reason": "shares code" }],
            "reconcileNeeded": false, "createdAt": time, "touchedAt": time, "description": "What it is for, and how far it goes. ".repeat(20),
        });
        if is_archived {
            epic["gateReview"] = json!({ "gate2": { "verdict": "pass", "reviewedAt": time } });
        }
        epic
    };
    let state = json!({ "version": 1, "active": "epic-1", "epics": (0..epics).map(epic).collect::<Vec<_>>(), "detourStack": [] });
    write(folder, STATE, &format!("{state:#}\n"));
    run(folder, binary, "init");
    commit_all(folder);
    run(folder, binary, "update-epic epic-1 --title 'The active epic'");
    commit_all(folder);
    run(folder, "git", "repack -dq");
    // Files as new as the index would be read again by every status.
    std::thread::sleep(std::time::Duration::from_millis(1100));
    run(folder, "git", "update-index -q --really-refresh --force-write-index");
}

/// The state and the journal at one moment, to be put back before each run.
#[derive(Clone)]
pub struct Moment(Vec<(PathBuf, Vec<u8>)>);

impl Moment {
    pub fn of(folder: &Path) -> Self {
        let paths = [STATE, ".conductor/local/journal.json", "PROJECT.md"].map(|name| folder.join(name));
        Self(paths.into_iter().filter_map(|path| Some((path.clone(), fs::read(path).ok()?))).collect())
    }

    pub fn restore(&self) {
        for (path, bytes) in self.0.iter().filter(|(path, bytes)| fs::read(path).ok().as_ref() != Some(bytes)) {
            let mut file = fs::File::create(path).unwrap();
            // Unsynced, these bytes would be charged to the next program that syncs.
            file.write_all(bytes).and_then(|()| file.sync_all()).unwrap();
        }
    }
}
