use serde_json::json;

use crate::support::Repo;

#[test]
fn a_push_pauses_links_and_activates_in_one_write() {
    let repo = Repo::active();
    repo.ok("push-detour --detour fix --reason 'login is down'");
    let (state, fix) = (repo.state(), repo.epic("fix"));
    assert_eq!(state["active"], "fix");
    let frame = &state["detourStack"][0];
    assert_eq!([&frame["pausedEpic"], &frame["spawnedDetour"], &frame["reason"]], ["feature", "fix", "login is down"]);
    assert_eq!(frame["reconcileOnResume"], true);
    assert_eq!(frame["pausedAt"].as_str().unwrap().len(), "2027-01-04T18:00:00.000Z".len());
    assert_eq!([&fix["role"], &fix["priority"], &fix["status"]], ["detour", "P0", "active"]);
    assert_eq!([&fix["links"][0]["type"], &fix["links"][0]["epic"]], ["resolves-blocker-for", "feature"]);
    assert_eq!(repo.epic("feature")["status"], "paused");
    assert_eq!(repo.link("feature", "fix")["pausedAtSha"], repo.head());
    repo.edit("src/auth.rs").passes();
}

#[test]
fn each_refused_push_names_a_way_out() {
    let repo = Repo::new();
    let refusal = repo.refuses("push-detour --detour fix --reason x", "nothing to pause");
    repo.follow(&refusal.err, "add-epic");
    repo.ok("add-epic other");
    repo.ok("add-epic old --status archived");
    repo.refuses("push-detour --detour work --reason x", "its own detour");
    repo.refuses("push-detour --detour 'Not An Id' --reason x", "try 'not-an-id'");
    repo.refuses("push-detour --detour fix --reason ' '", "blank");
    let refusal = repo.refuses("push-detour --detour old --reason x", "is archived");
    repo.follow(&refusal.err, "update-epic");
    let refusal = repo.refuses("push-detour other --detour old --reason x", "not the active epic");
    repo.follow(&refusal.err, "set-active");
    repo.ok("push-detour other --detour old --reason x");
    repo.refuses("push-detour --detour other --reason x", "is paused");
    let refusal = repo.refuses("set-active other", "is paused");
    repo.follow(&refusal.err, "drop-detour");
}

#[test]
fn a_pop_waits_until_the_detour_is_archived_and_committed() {
    let repo = Repo::active();
    repo.refuses("pop-detour", "stack is empty");
    repo.ok("push-detour --detour fix --reason x");
    let refusal = repo.refuses("pop-detour", "not archived");
    repo.follow(&refusal.err, "update-epic");
    repo.write("src/new.rs", "untracked");
    repo.refuses("pop-detour", "src/new.rs");
    repo.commit_all("Fix");
    repo.refuses("pop-detour fix", "the top of the stack is 'feature'");
    repo.ok("pop-detour feature").says("RECONCILE GATE").says("'fix'");
    assert_eq!((&repo.state()["active"], &repo.state()["detourStack"]), (&json!("feature"), &json!([])));
    assert_eq!(
        (&repo.epic("feature")["status"], &repo.epic("feature")["reconcileNeeded"]),
        (&json!("active"), &json!(true))
    );
    assert_eq!(repo.link("feature", "fix")["resumedAtSha"], repo.head());
    repo.refuses("pop-detour", "owes a reconcile");
}

#[test]
fn files_as_dirty_as_at_the_push_do_not_hold_a_pop() {
    let repo = Repo::active();
    repo.write("src/auth.rs", "half done");
    repo.write("notes.txt", "mine");
    repo.ok("push-detour --detour fix --reason x").warns("src/auth.rs");
    repo.ok("update-epic fix --status archived");
    repo.write("notes.txt", "the detour's");
    let refusal = repo.refuses("pop-detour", "notes.txt").omits("src/auth.rs");
    repo.follow(&refusal.err, "pop-detour").omits("src/auth.rs ");
}

#[test]
fn a_hotfix_on_another_branch_must_be_merged_first() {
    for merge in ["merge -q hotfix", "cherry-pick hotfix", "merge -q --squash hotfix"] {
        let repo = Repo::active();
        repo.ok("push-detour --detour fix --reason x");
        repo.git("checkout -qb hotfix");
        let fix = repo.commit("src/fix.rs", "fixed\n");
        repo.git("checkout -q main");
        repo.commit("README.md", "diverge\n");
        repo.ok("update-epic fix --status archived");
        repo.refuses("pop-detour --allow-dirty", &fix[..7]);
        repo.git(merge);
        repo.commit_all("Merge");
        repo.ok("pop-detour").says("RECONCILE GATE");
    }
}

#[test]
fn an_archived_detour_may_be_amended_before_the_pop() {
    let repo = Repo::active();
    repo.ok("push-detour --detour fix --reason x");
    repo.commit("src/fix.rs", "one\n");
    repo.ok("update-epic fix --status archived");
    repo.write("src/fix.rs", "two\n");
    repo.git("commit -qa --amend --no-edit");
    repo.ok("pop-detour");
}

#[test]
fn no_reconcile_resumes_with_the_next_story() {
    let repo = Repo::active();
    repo.detour("fix", "--no-reconcile").says("Extend `check_token`").omits("RECONCILE GATE");
    assert_eq!(repo.link("feature", "fix")["reconcileOnResume"], false);
    repo.edit("src/auth.rs").passes();
}

#[test]
fn a_later_no_reconcile_push_cancels_nothing() {
    let repo = Repo::owing();
    repo.detour("second", "--no-reconcile").says("RECONCILE GATE").says("'fix'");
    repo.ok("update-epic fix --status queued");
    repo.detour("fix", "--no-reconcile").says("RECONCILE GATE");
    repo.edit("src/auth.rs").blocks("'fix'");
}

#[test]
fn arming_again_supersedes_a_verdict_and_keeps_an_unanswered_base() {
    let repo = Repo::owing();
    let base = repo.link("feature", "fix")["pausedAtSha"].clone();
    repo.ok("update-epic fix --status queued");
    repo.detour("fix", "");
    assert_eq!(repo.link("feature", "fix")["pausedAtSha"], base);
    repo.ok("record-reconcile feature --detour fix --verdict valid");
    repo.ok("update-epic fix --status queued");
    repo.detour("fix", "").says("RECONCILE GATE");
    let link = repo.link("feature", "fix");
    assert!(link["pausedAtSha"] != base && link["reconciled"].is_null() && link["superseded"]["verdict"] == "valid");
}

#[test]
fn nested_detours_unwind_one_gate_at_a_time() {
    let repo = Repo::active();
    repo.ok("push-detour --detour outer --reason x");
    repo.detour("inner", "").says("'outer' owes");
    repo.ok("record-reconcile outer --detour inner --verdict valid");
    repo.finish("outer").says("'feature' owes");
    assert_eq!(repo.json("evidence")["detours"], json!(["outer", "inner"]));
}

#[test]
fn a_drop_arms_the_gate_only_if_something_changed() {
    let repo = Repo::active();
    repo.ok("push-detour --detour fix --reason x");
    repo.ok("drop-detour --reason 'no repro'").omits("RECONCILE GATE");
    assert_eq!((&repo.epic("fix")["status"], &repo.state()["active"]), (&json!("queued"), &json!("feature")));
    assert_eq!(repo.link("feature", "fix")["dropped"]["reason"], "no repro");
    repo.edit("src/auth.rs").passes();
    repo.ok("push-detour --detour fix --reason x");
    repo.write("src/auth.rs", "uncommitted");
    repo.ok("drop-detour --reason later").says("RECONCILE GATE");
}

#[test]
fn dropping_a_lower_frame_queues_its_epic() {
    let repo = Repo::active();
    repo.ok("push-detour --detour outer --reason x");
    repo.commit("src/outer.rs", "x");
    repo.ok("push-detour --detour inner --reason x");
    repo.ok("drop-detour feature --reason x");
    assert_eq!(
        [repo.epic("feature"), repo.epic("outer"), repo.epic("inner")].map(|epic| epic["status"].clone()),
        ["queued", "paused", "active"]
    );
    repo.edit("src/auth.rs").passes();
    repo.ok("set-active feature");
    repo.edit("src/auth.rs").blocks("'outer'");
}

#[test]
fn a_frame_written_by_hand_gets_its_link_at_the_pop() {
    let repo = Repo::active();
    repo.ok("add-epic fix --status archived");
    repo.edit_state(|state| {
        state["active"] = json!(null);
        state["epics"][0]["status"] = json!("paused");
        state["epics"][0]["reconcileNeeded"] = json!(true);
        state["detourStack"] = json!([{ "pausedEpic": "feature", "pausedAt": "2024-01-15T14:23:00Z", "reason": "x", "spawnedDetour": "fix", "reconcileOnResume": true }]);
    });
    repo.ok("pop-detour").says("RECONCILE GATE").says("pausedAt");
    repo.ok("record-reconcile feature --detour fix --verdict valid");
    repo.edit("src/auth.rs").passes();
}

#[test]
fn a_minimal_detour_is_one_row_and_no_more() {
    let repo = Repo::active();
    let (before, fix) = (repo.state(), repo.commit("src/typo.rs", "x"));
    repo.ok("log-detour fixed 'a\ttypo\nhere'");
    let log = repo.read(".conductor/detours.log");
    assert_eq!(log.split('\t').skip(1).collect::<Vec<_>>(), [&fix[..7], "MINIMAL", "feature", "fixed a typo here\n"]);
    assert_eq!(repo.state(), before);
    repo.refuses("log-detour x --sha nonsense", "not a commit");
    repo.edit("src/auth.rs").passes();
    repo.ok("history").says("fixed a typo");
}

#[test]
fn the_whole_flow_works_without_git() {
    let repo = Repo::folder();
    repo.ok("init");
    repo.ok("add-epic feature --status active");
    repo.ok("log-detour typo");
    repo.ok("push-detour --detour fix --reason x");
    repo.finish("fix").says("RECONCILE GATE").says("no git history");
    repo.ok("record-reconcile feature --detour fix --verdict valid");
    repo.refuses(
        "record-gate-review feature --gate 2 --verdict pass --base-sha a --head-sha b",
        "needs a git repository",
    );
}
