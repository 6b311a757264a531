//! The state on disk: other people's bytes, damage, crashes and crowds.

use std::process::Stdio;

use serde_json::json;

use crate::support::{BINARY, Repo, STATE, data};

/// Shaped like the original's files: few keys, unknown ones, and values off the lists.
const FOREIGN: &str = r#"{
  "version": 1,
  "revision": 7,
  "pmVersion": "0.25.0",
  "active": null,
  "epics": [
    { "id": "old", "status": "done", "links": ["see other"], "spend": { "usd": 1.10, "big": 12345678901234567890123 } },
    {
      "title": "caf\u00e9",
      "id": "other",
      "priority": 1,
      "parent": null,
      "stories": ["plain", { "title": "b", "done": true, "owner": "x" }],
      "disposition": { "outcome": "unknown", "extra": [] }
    }
  ],
  "detourStack": [],
  "tracker": {"system": "none"}
}
"#;

#[test]
fn a_write_changes_only_what_it_is_about() {
    let repo = Repo::new();
    for text in [FOREIGN.to_owned(), FOREIGN.replace('\n', "\r\n")] {
        repo.write(STATE, &text);
        repo.ok("add-epic new");
        let written = repo.read(STATE);
        let changed: Vec<_> =
            text.split_inclusive('\n').filter(|line| !written.contains(line)).map(str::trim).collect();
        assert_eq!(changed, ["\"revision\": 7,"]);
        repo.ok("update-epic other --story 2 --title-to c --add-story d");
        let other = repo.epic("other");
        assert!(
            other["stories"][0] == "plain"
                && other["stories"][1]["owner"] == "x"
                && other["priority"] == 1
                && other["disposition"]["extra"] == json!([])
        );
        assert!(repo.state()["revision"] == 9 && repo.read(STATE).contains("caf\\u00e9"));
    }
}

#[test]
fn the_first_format_opens_whole() {
    let repo = Repo::folder();
    repo.write(STATE, data("state-v1.json"));
    let status = repo.json("status");
    assert_eq!(status["owed"], json!([{ "epic": "add-oauth", "detours": ["fix-cache"] }]));
    assert_eq!(status["detourStack"][0]["spawnedDetour"], "fix-build");
    assert_eq!(repo.json("show shipped")["gates"], json!(["pass", "pass"]));
    assert_eq!(repo.json("history")["events"].as_array().unwrap().len(), 13);
    let before = repo.state();
    repo.ok("add-epic new");
    repo.ok("remove-epic new");
    assert_eq!(repo.state(), before);
}

#[test]
fn unreadable_state_is_never_empty_and_never_overwritten() {
    let repo = Repo::active();
    let good = repo.read(STATE);
    let damaged = [
        ("".into(), "empty"),
        (good[..good.len() / 2].to_owned(), "cut short"),
        (good.replace("  \"active\"", "<<<<<<< HEAD\n  \"active\""), "conflict markers (line 3, column 1)"),
        (good.replace("\"version\": 1", "\"version\": 2"), "upgrade pm-engine"),
        ("{}".into(), "no `epics`"),
        ("[".repeat(100_000), "line 1"),
        (" ".repeat((64 << 20) + 1), "64 MiB"),
    ];
    for (text, cause) in damaged {
        repo.write(STATE, text);
        repo.unchanged_by(|| {
            for line in ["init", "add-epic a", "status", "check", "render", "log-detour x"] {
                repo.pm(line).exits(11).warns(cause);
            }
        });
        repo.edit("src/auth.rs").exits(2);
        repo.ok("brief").says("cannot be read");
    }
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    let repo = Repo::active();
    let plan = "# Café 計画\n\n- [x] één\n- [ ] två: `src/auth.rs`\n";
    repo.write("my plans/plan.md", plan);
    repo.ok("update-epic feature --plan 'my plans/plan.md' --title 'Ünï 漢字'");
    repo.ok("log-detour naïve");
    repo.detour("fix", "");
    repo.write("src/auth.rs", "changed");
    let views = || ["show", "evidence", "next", "check", "history"].map(|view| repo.json(view));
    let (clean, texts) =
        (views(), [STATE, ".conductor/detours.log", "my plans/plan.md"].map(|name| (name, repo.read(name))));
    let variants: [fn(&str) -> String; 3] =
        [|text| format!("\u{feff}{text}"), |text| text.replace('\n', "\r\n"), |text| format!("{text}\n\n")];
    for variant in variants {
        texts.iter().for_each(|(name, text)| repo.write(name, variant(text)));
        assert_eq!(views(), clean);
    }
    for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        repo.write("my plans/plan.md", format!("\u{feff}{plan}").encode_utf16().flat_map(bytes).collect::<Vec<_>>());
        assert_eq!(views(), clean);
    }
}

fn ids(repo: &Repo) -> Vec<String> {
    repo.state()["epics"].as_array().unwrap().iter().map(|epic| epic["id"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn many_writers_lose_nothing_and_readers_never_see_half_a_file() {
    let repo = Repo::new();
    for (round, crowd) in [32, 32, 32, 32, 32, 64].into_iter().enumerate() {
        let start = |writer| {
            repo.command(BINARY)
                .args(["add-epic", &format!("e{round}-{writer}")])
                .stdout(Stdio::null())
                .spawn()
                .unwrap()
        };
        for mut writer in (0..crowd).map(start).collect::<Vec<_>>() {
            assert!(repo.state()["epics"].is_array());
            assert!(writer.wait().unwrap().success());
        }
    }
    assert_eq!(ids(&repo).len(), 5 * 32 + 64);
}

#[test]
fn a_thousand_kills_lose_no_acknowledged_write_and_leave_no_litter() {
    let repo = Repo::new();
    let (mut random, mut acknowledged, mut kills) = (fastrand::Rng::with_seed(6), Vec::new(), 0);
    // Follows the time that a write takes here, so that kills fall on every part of it.
    let mut window = 2000.0_f64;
    for number in 0.. {
        let id = format!("e{number}");
        let mut writer = repo.command(BINARY).args(["add-epic", &id]).stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(std::time::Duration::from_micros((random.f64() * window) as u64));
        writer.kill().unwrap();
        if writer.wait().unwrap().success() {
            acknowledged.push(id);
            window *= 0.8;
        } else {
            kills += 1;
            window *= 1.01;
        }
        let stored = ids(&repo);
        assert!(acknowledged.iter().all(|id| stored.contains(id)));
        if kills == 1000 {
            break;
        }
    }
    assert!(!acknowledged.is_empty());
    repo.ok("add-epic last");
    assert!(!repo.snapshot().keys().any(|path| path.to_string_lossy().ends_with("pm-tmp")));
}

#[test]
fn a_held_lock_times_out_with_9_and_stops_no_reader() {
    let repo = Repo::active();
    let lock = std::fs::File::open(repo.path(".conductor/engine.lock")).unwrap();
    lock.lock().unwrap();
    repo.ok("status");
    repo.edit("src/auth.rs").passes();
    repo.unchanged_by(|| repo.pm("add-epic a")).exits(9).warns("again");
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn mode_and_a_symlink_are_respected() {
        let repo = Repo::new();
        std::fs::rename(repo.path(STATE), repo.path("real.json")).unwrap();
        symlink("../real.json", repo.path(STATE)).unwrap();
        std::fs::set_permissions(repo.path("real.json"), PermissionsExt::from_mode(0o640)).unwrap();
        repo.ok("add-epic a");
        assert!(repo.path(STATE).is_symlink() && repo.read("real.json").contains("\"a\""));
        assert_eq!(repo.path("real.json").metadata().unwrap().permissions().mode() & 0o777, 0o640);
        repo.edit("real.json").blocks("state.json");
    }

    #[test]
    fn a_write_that_runs_out_of_room_leaves_the_old_state() {
        let repo = Repo::active();
        let line = format!("-c \"trap '' XFSZ; ulimit -f 1; pm-engine add-epic a --title {}\"", "x".repeat(5000));
        repo.unchanged_by(|| repo.run("sh", &line, b"")).exits(1).warns("could not write .conductor/state.json");
    }

    #[test]
    fn a_closed_pipe_is_no_error() {
        let repo = Repo::active();
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            repo.command(BINARY).args(["add-epic", "a"]).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty() && ids(&repo).len() == 2);
    }
}
