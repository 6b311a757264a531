use serde_json::{Value, json};

use crate::support::{BINARY, Repo, Run};

const NASTY: &str = "a|b\n::error::x `y` \"] --> z \u{1b}[31m<b>\u{202e}漢字";

#[test]
fn users_text_forges_nothing() {
    let repo = Repo::active();
    let text = shlex::try_quote(NASTY).unwrap();
    repo.ok(&format!("update-epic feature --title {text} --description {text} --story 1 --title-to {text}"));
    repo.detour("fix", "");
    repo.ok(&format!("record-reconcile feature --detour fix --verdict invalidated --amendment {text}"));
    repo.ok(&format!("log-detour {text}"));
    repo.ok(&format!("push-detour --detour more --reason {text} --title {text}"));
    repo.edit_state(|state| {
        state["epics"].as_array_mut().unwrap().push(json!({ "id": NASTY, "status": "queued", "parent": "more" }))
    });
    repo.ok("render");
    let index = repo.read("PROJECT.md");
    let views = [
        "status",
        "status --short",
        "list",
        "show feature",
        "history",
        "brief",
        "next",
        "evidence feature",
        "check",
        "check --format github",
    ];
    for out in views.map(|view| repo.ok(view).out).into_iter().chain([index.clone()]) {
        assert!(!out.contains(['\u{1b}', '\u{202e}']) && !out.lines().any(|line| line.starts_with("::error")), "{out}");
    }
    assert_eq!(repo.ok("status --short").out.lines().count(), 1);
    let cells = |row: &str| row.replace("\\|", "").matches('|').count();
    assert!(
        index.lines().filter(|line| line.starts_with('|')).all(|row| [4, 5, 7].contains(&cells(row)))
            && !index.contains(" <b>"),
        "{index}"
    );
    assert!(index.lines().filter(|line| line.contains("[\"")).all(|node| node.matches('"').count() == 2), "{index}");
    assert_eq!(repo.json("show feature")["title"], NASTY);
}

#[test]
fn the_briefing_is_short_at_any_size() {
    let repo = Repo::owing();
    let long = |number: usize| format!("{number}-{}", "長".repeat(80));
    repo.edit_state(|state| {
        let epic = |number| json!({ "id": long(number), "title": long(number), "reconcileNeeded": true, "links": [{ "type": "may-invalidate", "epic": long(number + 1) }] });
        state["epics"].as_array_mut().unwrap().extend((0..5000).map(epic));
        state["detourStack"] = (0..200).map(|number| json!({ "pausedEpic": long(number), "spawnedDetour": long(number + 1), "reason": long(0) })).collect();
    });
    let briefing =
        repo.ok("brief").says("'feature' owes").says("Active: feature").says("Next: ").says("/pm:detour").out;
    assert!(briefing.chars().count() <= 2000);
    assert_eq!(repo.json("brief")["hookSpecificOutput"]["additionalContext"], briefing);
}

#[test]
fn colour_is_for_terminals_and_those_who_ask() {
    let repo = Repo::owing();
    let status = |variables: &[(&str, &str)]| {
        Run::of(repo.command(BINARY).envs(variables.iter().copied()), "", b"").says("OWED")
    };
    status(&[]).omits("\u{1b}");
    status(&[("CLICOLOR_FORCE", "1")]).says("\u{1b}");
    status(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]).omits("\u{1b}");
}

#[test]
fn the_project_page_is_the_same_for_the_same_state() {
    let repo = Repo::active();
    repo.ok("push-detour --detour fix --reason x");
    let page = repo.read("PROJECT.md");
    std::fs::remove_file(repo.path("PROJECT.md")).unwrap();
    repo.ok("render");
    assert!(
        repo.read("PROJECT.md") == page
            && page.contains("```mermaid")
            && !page.contains(&chrono::Utc::now().date_naive().to_string())
    );
}

#[test]
fn every_verb_has_examples_a_man_page_and_a_schema() {
    let repo = Repo::folder();
    repo.ok("man pages");
    for verb in pm_engine::cli::command().get_subcommands().map(clap::Command::get_name).filter(|verb| *verb != "help")
    {
        repo.ok("--help").says(&format!("  {verb} "));
        repo.ok(&format!("{verb} --help")).says("Examples:");
        assert!(repo.path(&format!("pages/pm-engine-{verb}.1")).exists());
        if !["gate-guard", "reconciler-hook"].contains(&verb) {
            assert!(repo.json(&format!("schema {verb}"))["$schema"].is_string(), "{verb}");
        }
    }
}

#[test]
fn the_examples_in_the_help_parse() {
    for verb in pm_engine::cli::command().get_subcommands() {
        let help = verb.get_after_help().map(ToString::to_string).unwrap_or_default();
        for example in
            help.lines().map(str::trim).filter(|line| line.starts_with("pm-engine") && !line.contains(['|', '<']))
        {
            assert!(
                pm_engine::cli::command().try_get_matches_from(shlex::split(example).unwrap()).is_ok(),
                "{example}"
            );
        }
    }
}

#[test]
fn outputs_have_the_keys_that_their_schemas_require_and_no_others() {
    let repo = Repo::owing();
    let calls = [
        "status",
        "next",
        "list",
        "show",
        "history",
        "evidence",
        "check",
        "sync",
        "render",
        "repair",
        "doctor",
        "init",
        "brief",
        "log-detour x",
        "add-epic a",
        "record-reconcile feature --detour fix --verdict valid",
        "push-detour --detour a --reason x",
        "drop-detour --reason x",
        "clear-active",
        "remove-epic a",
    ];
    let outputs = calls.map(|call| (call.split(' ').next().unwrap(), repo.json(call)));
    for (name, output) in outputs.into_iter().chain([("state", repo.state()), ("error", repo.json("show a"))]) {
        let schema = repo.json(&format!("schema {name}"));
        assert!(output.as_object().unwrap().keys().all(|key| !schema["properties"][key].is_null()), "{name}: {output}");
        assert!(
            schema["required"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str)
                .all(|key| output.get(key).is_some()),
            "{name}"
        );
    }
}

#[test]
fn completions_offer_epic_ids() {
    let repo = Repo::active();
    repo.ok("completions bash").says("PM_ENGINE_COMPLETE");
    Run::of(repo.command(BINARY).env("PM_ENGINE_COMPLETE", "fish").args(["--", "pm-engine", "show", "fe"]), "", b"")
        .says("feature");
}
