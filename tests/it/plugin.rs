//! Installing the plugin, and the reconciler's hooks on payloads that Claude Code really sent.

use serde_json::{Value, json};

use crate::support::{BINARY, Repo, Run, data};

const PLUGIN: &str = ".claude/skills/pm";

#[test]
fn install_points_the_hooks_at_this_binary_and_uninstall_removes_only_its_own() {
    let repo = Repo::new();
    let home = repo.beside("home");
    repo.follow(&repo.pm("doctor").exits(1).says("the guard is off").out, "install");
    repo.ok("doctor");
    let hooks: Value = serde_json::from_str(&home.read(&format!("{PLUGIN}/hooks/hooks.json"))).unwrap();
    assert_eq!(hooks["hooks"]["PreToolUse"][0]["hooks"][0]["command"], BINARY);
    home.unchanged_by(|| repo.ok("install")).says("up to date");
    home.write(&format!("{PLUGIN}/commands/next.md"), "mine");
    home.unchanged_by(|| repo.pm("install")).exits(1).warns("next.md");
    repo.ok("uninstall").says("commands/next.md");
    assert_eq!(home.snapshot().into_values().collect::<Vec<_>>(), [b"mine"]);
}

#[test]
fn doctor_finds_the_original_and_its_rules() {
    let repo = Repo::new();
    repo.beside("home")
        .write(".claude/settings.json", r#"{"enabledPlugins": {"pm@cfdude-plugins": true}, "disableAllHooks": true}"#);
    repo.write("CLAUDE.md", "<!-- BEGIN pm-conductor rules -->");
    repo.ok("install").warns("pm@cfdude-plugins");
    repo.pm("doctor")
        .exits(1)
        .says("claude plugin uninstall pm@cfdude-plugins")
        .says("CLAUDE.md")
        .says("all hooks off");
}

#[test]
fn every_command_is_embedded_thin_and_keeps_arguments_from_a_shell() {
    let repo = Repo::folder();
    repo.ok("install");
    let source = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    for folder in ["commands", "agents"] {
        for file in std::fs::read_dir(source.join(folder)).unwrap().flatten() {
            let text = repo.beside("home").read(&format!("{PLUGIN}/{folder}/{}", file.file_name().display()));
            assert!(text.len() <= 1500 && !text.contains("!`"), "{file:?}");
        }
    }
    let manifest: Value = serde_json::from_str(include_str!("../../.claude-plugin/plugin.json")).unwrap();
    assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
}

#[cfg(unix)]
#[test]
fn a_missing_binary_is_announced_only_in_a_project() {
    let hooks: Value = serde_json::from_str(include_str!("../../hooks/hooks.json")).unwrap();
    let line = hooks["hooks"]["SessionStart"][0]["hooks"][1]["command"].as_str().unwrap();
    let start =
        |repo: &Repo, path: &str| Run::of(repo.command("/bin/sh").env("PATH", path).args(["-c", line]), line, b"");
    let repo = Repo::new();
    start(&repo.at(repo.path("src")), "/nowhere").says("the guard is off");
    start(&repo, BINARY.trim_end_matches("pm-engine")).passes();
    start(&Repo::git_with(""), "/nowhere").passes();
}

fn hook(repo: &Repo, name: &str, changes: Value) -> Run {
    let mut payload: Value = serde_json::from_str(&data(&format!("payloads/{name}.json"))).unwrap();
    payload["cwd"] = json!(repo.path("src"));
    payload.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    repo.run(BINARY, "reconciler-hook", payload.to_string().as_bytes())
}

fn start(repo: &Repo, agent: &str) -> Run {
    hook(repo, "SubagentStart", json!({ "agent_id": agent })).exits(0)
}

fn stop(repo: &Repo, agent: &str, reply: &str) -> Run {
    hook(repo, "SubagentStop", json!({ "agent_id": agent, "last_assistant_message": reply }))
}

#[test]
fn the_engine_writes_the_prompt_and_records_the_first_well_formed_verdict() {
    let repo = Repo::owing();
    hook(&repo, "PreToolUse.Agent", json!({})).says("Evidence for 'feature'").says("Ship it").omits("paused=a");
    hook(&repo, "PreToolUse.Agent", json!({ "tool_input": { "subagent_type": "Explore", "prompt": "x" } })).passes();
    stop(&repo, "never-briefed", "VERDICT: valid").passes();
    start(&repo, "one");
    hook(&repo, "SubagentStop.compaction", json!({ "agent_id": "one", "last_assistant_message": "VERDICT: valid" }))
        .passes();
    stop(&repo, "one", "Looks fine").blocks("no VERDICT line");
    stop(&repo, "one", "Still fine").passes();
    repo.edit("src/auth.rs").exits(2);
    stop(&repo, "one", "VERDICT: invalidated\nAMENDMENTS:\n- drop story 2\nNOTES: sorry").passes();
    start(&repo, "one");
    stop(&repo, "one", "VERDICT: valid").passes();
    let verdict = &repo.link("feature", "fix")["reconciled"];
    assert_eq!(
        [&verdict["verdict"], &verdict["by"], &verdict["amendments"]],
        [&json!("invalidated"), &json!("reconciler"), &json!(["drop story 2"])]
    );
}

#[test]
fn each_agent_answers_only_the_pause_that_it_was_briefed_on() {
    let repo = Repo::owing();
    repo.detour("second", "");
    start(&repo, "one").says("against the detour 'fix'");
    start(&repo, "two").says("against the detour 'second'");
    stop(&repo, "two", "VERDICT: valid").passes();
    assert_eq!(repo.json("status")["owed"][0]["detours"], json!(["fix"]));
    repo.ok("update-epic fix --status queued");
    repo.detour("fix", "");
    stop(&repo, "one", "VERDICT: valid").passes();
    repo.edit("src/auth.rs").blocks("'fix'");
}
