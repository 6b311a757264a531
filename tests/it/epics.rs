use serde_json::json;

use crate::support::{BINARY, Repo, Run};

#[test]
fn a_new_epic_has_its_defaults_and_values_take_any_case() {
    let repo = Repo::new();
    repo.ok("add-epic --id a");
    let epic = repo.epic("a");
    assert_eq!(
        [&epic["status"], &epic["priority"], &epic["lane"], &epic["role"]],
        ["queued", "P?", "claude-code", "epic"]
    );
    assert!(epic.as_object().unwrap().values().all(|value| !value.is_null()));
    repo.ok("update-epic A --priority p1 --lane DECISION --status Later");
    assert_eq!(
        [repo.epic("a")].map(|epic| format!("{} {} {}", epic["priority"], epic["lane"], epic["status"])),
        [r#""P1" "decision" "later""#]
    );
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let repo = Repo::active();
    repo.refuses("add-epic feature", "already exists");
    repo.refuses("add-epic ../x", "is not an id");
    repo.refuses("add-epic a --status done", "possible values");
    repo.refuses("add-epic a --link depends-on:featur", "did you mean 'feature'");
    repo.refuses("add-epic a --link needs:feature", "depends-on");
    repo.refuses("add-epic a --plan ../outside.md", "not inside the project");
    repo.refuses("update-epic feature --parent feature", "its own ancestor");
    repo.refuses("update-epic feature --story 3 --done", "no story 3");
    repo.refuses("update-epic feature --done", "--story");
    repo.refuses("update-epic feature --outcome killed --reason x", "--status archived");
    repo.refuses("frobnicate", "frobnicate");
    assert!(repo.refuses(&format!("add-epic a --title {}", "x".repeat(70_000)), "64 KiB").err.len() < 1000);
    for line in ["show nothing", "add-epic", "list --status x"] {
        let error = &repo.json(line)["error"];
        assert!(["code", "message", "remedy"].iter().all(|key| error[key].is_string()), "{line}: {error}");
    }
}

#[test]
fn a_call_that_changes_nothing_writes_nothing() {
    let repo = Repo::active();
    for line in [
        "init",
        "sync",
        "render",
        "set-active feature",
        "update-epic feature --status active",
        "set-gate-guard off",
        "repair",
        "status",
        "check",
        "show",
        "history",
        "list",
    ] {
        repo.unchanged_by(|| repo.ok(line));
    }
}

#[test]
fn at_most_one_epic_is_active() {
    let repo = Repo::active();
    repo.ok("add-epic other --status active");
    assert_eq!((&repo.epic("feature")["status"], &repo.state()["active"]), (&json!("queued"), &json!("other")));
    repo.ok("update-epic other --status archived");
    assert!(repo.state()["active"].is_null() && repo.epic("other")["completedAt"].is_string());
}

#[test]
fn stories_are_edited_by_number() {
    let repo = Repo::active();
    repo.ok("update-epic feature --add-story third --story 1 --done --title-to first");
    repo.ok("update-epic feature --story 2 --wont-do 'not needed'");
    assert_eq!(
        repo.json("show")["progress"],
        json!({ "done": 1, "total": 2, "next": { "title": "third", "line": 3 } })
    );
    repo.follow(&repo.ok("next").out, "update-epic");
    repo.follow(&repo.ok("next").out, "update-epic").says("archived");
}

#[test]
fn next_picks_the_best_queued_epic_whose_dependencies_are_done() {
    let repo = Repo::new();
    repo.ok("add-epic base --priority P3");
    repo.ok("add-epic urgent --priority P0 --link depends-on:base");
    repo.ok("add-epic held --priority P0");
    repo.ok("add-epic middling --priority P2 --link blocks:held");
    assert_eq!(repo.json("next")["epic"], "middling");
    repo.ok("update-epic base --status archived");
    assert_eq!(repo.json("next")["epic"], "urgent");
    assert_eq!(repo.json("list --priority p0,p3")["epics"].as_array().unwrap().len(), 2);
}

#[test]
fn removing_takes_links_along_and_needs_cascade_for_children() {
    let repo = Repo::new();
    repo.ok("add-epic parent");
    repo.ok("add-epic child --parent parent");
    repo.ok("add-epic other --link relates-to:child:why");
    repo.follow(&repo.refuses("remove-epic parent", "child").err, "remove-epic");
    assert_eq!((repo.state()["epics"].as_array().unwrap().len(), &repo.epic("other")["links"]), (1, &json!([])));
}

#[test]
fn the_project_is_found_upward_but_not_past_the_work_tree() {
    let repo = Repo::active();
    repo.at(repo.path("src")).ok("status").says("feature");
    Repo::folder().ok(&format!("-C '{}' status", repo.path("src").display())).says("feature");
    repo.write("vendor/lib/a", "");
    let nested = repo.at(repo.path("vendor/lib"));
    nested.git("init -q");
    nested.refuses("add-epic a", "pm-engine init");
    nested.ok("brief").passes();
    nested.ok("status --short").passes();
    Run::of(nested.command(BINARY).arg("status").env("CLAUDE_PROJECT_DIR", &repo.root), "status", b"").says("feature");
}

#[test]
fn a_users_own_project_file_is_never_overwritten() {
    let repo = Repo::git_with("");
    repo.write("PROJECT.md", "# Ours\n");
    repo.ok("init");
    repo.ok("add-epic a");
    repo.ok("render").says("left alone");
    assert_eq!(repo.read("PROJECT.md"), "# Ours\n");
    repo.write("PROJECT.md", "# PROJECT — Conductor Index\r\n\r\n> GENERATED by the `pm` plugin\r\n");
    repo.ok("render");
    assert!(repo.read("PROJECT.md").contains("| a |"));
}
