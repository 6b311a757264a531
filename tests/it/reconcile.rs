use serde_json::json;

use crate::support::{BINARY, Repo};

const RECORD: &str = "record-reconcile feature --detour fix";

#[test]
fn a_verdict_is_stored_on_the_link_and_lifts_the_block() {
    let repo = Repo::owing();
    repo.edit("src/auth.rs").blocks("/pm:resume");
    repo.ok(&format!("{RECORD} --verdict VALID --amendments none")).says("Extend `check_token`");
    let verdict = &repo.link("feature", "fix")["reconciled"];
    assert!(verdict["verdict"] == "valid" && verdict["amendments"] == json!([]) && verdict["reconciledAt"].is_string());
    assert_eq!(repo.epic("feature")["reconcileNeeded"], false);
    repo.edit("src/auth.rs").passes();
    repo.ok("brief").says("feature valid after fix");
}

#[test]
fn a_verdict_never_creates_a_link_and_refusals_name_what_is_owed() {
    let repo = Repo::owing();
    repo.detour("isolated", "--no-reconcile");
    repo.ok("add-epic unrelated");
    repo.ok("push-detour --detour open --reason x");
    for detour in ["feature", "unrelated", "isolated", "open", "nowhere"] {
        repo.refuses(
            &format!("record-reconcile feature --detour {detour} --verdict valid"),
            "against the detour 'fix'",
        );
    }
}

#[test]
fn amendments_are_verbatim_or_split_but_not_both() {
    let repo = Repo::owing();
    repo.refuses(&format!("{RECORD} --verdict invalidated --amendment a --amendments b"), "cannot be used with");
    repo.ok(&format!("{RECORD} --verdict invalidated --amendment 'a; b' --amendment '- timeout > 5s'"));
    repo.ok(&format!("{RECORD} --verdict invalidated --amendments 'c; d;'"));
    repo.ok(&format!("{RECORD} --verdict valid --amendment e")).warns("yet lists amendments");
    repo.ok(&format!("{RECORD} --verdict invalidated")).warns("lists no amendments");
    let older = &repo.link("feature", "fix")["superseded"]["superseded"];
    assert_eq!(older["amendments"], json!(["c", "d"]));
    assert_eq!(older["superseded"]["amendments"], json!(["a; b", "- timeout > 5s"]));
}

#[test]
fn a_reviewers_reply_is_read_from_stdin_or_a_file() {
    let repo = Repo::owing();
    repo.write("bad.txt", "VERDICT: valid or invalidated");
    repo.refuses(&format!("{RECORD} --from bad.txt"), "neither");
    repo.refuses(&format!("{RECORD} --from absent.txt"), "absent.txt");
    let reply = "\u{feff}I looked.\r\n**VERDICT:** Invalidated\r\nAMENDMENTS:\r\n- drop story 2\r\n2. add a; b\r\nNOTES: none of this\r\n- is one\r\n";
    repo.run(BINARY, &format!("{RECORD} --from -"), reply.as_bytes()).exits(0);
    assert_eq!(repo.link("feature", "fix")["reconciled"]["amendments"], json!(["drop story 2", "add a; b"]));
}

#[test]
fn the_flag_clears_only_when_every_detour_is_answered() {
    let repo = Repo::owing();
    repo.detour("second", "").says("'fix', 'second'");
    repo.ok(&format!("{RECORD} --verdict valid"));
    repo.edit("src/auth.rs").blocks("'second'").omits("'fix'");
    repo.follow(&repo.ok("next").out, "record-reconcile");
    repo.edit("src/auth.rs").passes();
}

#[test]
fn nothing_but_a_verdict_ends_an_obligation() {
    let repo = Repo::owing();
    repo.ok("add-epic other");
    for away in ["clear-active", "set-active other", "update-epic feature --status archived"] {
        repo.ok(away).warns("still owes");
        repo.ok("update-epic feature --status active");
        repo.edit("src/auth.rs").blocks("'fix'");
    }
    for erasing in ["update-epic feature --clear-links", "remove-epic fix", "remove-epic feature --cascade"] {
        repo.refuses(erasing, "owes a reconcile");
    }
    repo.ok("update-epic feature --link may-invalidate:fix:again");
    repo.ok("set-gate-guard off");
    repo.edit_state(|state| state["epics"][0]["reconcileNeeded"] = json!(false));
    repo.edit("src/auth.rs").blocks("'fix'");
    repo.ok("render");
    assert_eq!(repo.epic("feature")["reconcileNeeded"], true);
}

#[test]
fn a_raised_flag_arms_an_old_link_and_is_healed_only_without_one() {
    let repo = Repo::active();
    repo.ok("add-epic fix --status archived");
    repo.edit_state(|state| state["epics"][0]["reconcileNeeded"] = json!(true));
    repo.edit("src/auth.rs").blocks("owes a reconcile");
    repo.ok("render").warns("cleared reconcileNeeded");
    repo.edit("src/auth.rs").passes();
    repo.edit_state(|state| {
        state["epics"][0]["reconcileNeeded"] = json!(true);
        state["epics"][0]["links"] = json!([{ "type": "may-invalidate", "epic": "fix" }]);
    });
    repo.ok("render").omits("cleared");
    repo.edit("src/auth.rs").blocks("'fix'");
    repo.ok(&format!("{RECORD} --verdict valid"));
    repo.edit("src/auth.rs").passes();
}

#[test]
fn amendments_are_pending_until_the_plan_changes() {
    let repo = Repo::owing();
    repo.ok(&format!("{RECORD} --verdict invalidated --amendment 'drop story 2'"));
    repo.ok("update-epic feature --story 1 --done");
    for view in ["next", "status", "brief"] {
        assert!(repo.ok(view).out.lines().take(2).any(|line| line.contains("drop story 2")), "{view}");
    }
    assert_eq!(repo.codes("feature"), ["amendments-pending"]);
    repo.ok("update-epic feature --story 2 --remove");
    assert_eq!(repo.json("next")["action"], "archive");
}

#[test]
fn a_later_valid_verdict_ends_pending_amendments() {
    let repo = Repo::owing();
    repo.ok(&format!("{RECORD} --verdict invalidated --amendment x"));
    repo.follow(&repo.pm("check feature").out, "record-reconcile");
    repo.ok("check feature");
}

#[test]
fn the_optional_hold_keeps_code_waiting_and_the_plan_editable() {
    let repo = Repo::active();
    repo.commit("docs/plan.md", "- [ ] one\n");
    repo.ok("update-epic feature --plan docs/plan.md");
    repo.detour("fix", "");
    repo.ok(&format!("{RECORD} --verdict invalidated --amendment 'add two'"));
    repo.edit("src/auth.rs").passes();
    assert_eq!(repo.json("set-gate-guard")["gateGuard"], false);
    repo.ok("set-gate-guard ON");
    repo.edit("src/auth.rs").blocks("add two");
    repo.bash("touch src/new.rs").blocks("add two");
    repo.edit("docs/plan.md").passes();
    repo.bash("echo '- [ ] two' >> docs/plan.md").passes();
    repo.write("docs/plan.md", "- [x] one\r\n\r\n");
    repo.edit("src/auth.rs").blocks("add two");
    repo.write("docs/plan.md", "- [ ] one\n- [ ] two\n");
    repo.edit("src/auth.rs").passes();
}

#[test]
fn files_that_changed_while_it_was_owed_are_named_and_stored() {
    let repo = Repo::owing();
    repo.write("src/generated.rs", "by a script");
    repo.commit("src/auth.rs", "by a make target");
    repo.ok(&format!("{RECORD} --verdict valid")).warns("src/auth.rs, src/generated.rs");
    assert_eq!(
        repo.link("feature", "fix")["reconciled"]["changedWhileOwed"],
        json!(["src/auth.rs", "src/generated.rs"])
    );
    assert!(repo.codes("feature --strict").contains(&"changed-while-owed".into()));
}

#[test]
fn an_old_link_that_does_not_say_is_armed_only_by_a_flag_that_was_raised_for_it() {
    let with_old_link = |is_flagged: bool| {
        let repo = Repo::active();
        repo.ok("add-epic old --status archived");
        repo.edit_state(|state| {
            state["epics"][0]["links"] = json!([{ "type": "may-invalidate", "epic": "old" }]);
            state["epics"][0]["reconcileNeeded"] = is_flagged.into();
        });
        repo
    };
    let repo = with_old_link(false);
    repo.detour("fix", "").omits("'old'");
    repo.ok("record-reconcile feature --detour fix --verdict valid");
    repo.edit("src/auth.rs").passes();

    let repo = with_old_link(true);
    repo.edit_state(|state| {
        state["detourStack"] = json!([{ "pausedEpic": "feature", "spawnedDetour": "old", "reconcileOnResume": false }]);
    });
    repo.follow(&repo.ok("pop-detour").out, "record-reconcile");
    repo.edit("src/auth.rs").passes();
}

#[test]
fn a_reply_may_use_headings_and_explain_itself_and_a_typo_is_not_turned_into_its_opposite() {
    let repo = Repo::owing();
    repo.refuses("record-reconcile feature --detour fix --verdict invalid", "invalidated").omits("similar");
    repo.write("reply.md", "VERDICT: invalidated (the plan is no longer valid)\n\n## Amendments\n- use the session\n");
    repo.ok("record-reconcile feature --detour fix --from reply.md");
    assert_eq!(repo.link("feature", "fix")["reconciled"]["amendments"], json!(["use the session"]));
}
