use serde_json::json;

use crate::support::Repo;

const REVIEW: &str = "record-gate-review feature";
const ARCHIVE: &str = "update-epic feature --status archived";

fn built() -> Repo {
    let repo = Repo::new().with_change();
    repo.commit("src/feature.rs", "one\n");
    repo
}

#[test]
fn each_gate_takes_its_own_evidence() {
    let repo = built();
    repo.refuses(&format!("{REVIEW} --gate 1 --verdict pass"), "needs at least one");
    repo.refuses(&format!("{REVIEW} --gate 1 --verdict pass --artifact absent.md"), "absent.md");
    repo.refuses(
        &format!("{REVIEW} --gate 1 --verdict pass --artifact openspec --base-sha HEAD~ --head-sha HEAD"),
        "wrong evidence",
    );
    repo.refuses(&format!("{REVIEW} --gate 2 --verdict pass"), "--base-sha and --head-sha");
    repo.refuses(
        &format!("{REVIEW} --gate 2 --verdict pass --base-sha HEAD~ --head-sha HEAD:src"),
        "'HEAD:src' is not a commit",
    );
    repo.refuses(&format!("{REVIEW} --gate 2 --verdict pass --base-sha HEAD --head-sha HEAD~"), "comes after");
    repo.refuses(&format!("{REVIEW} --gate 3 --verdict fail"), "possible values");
    repo.ok(&format!("{REVIEW} --gate 2 --verdict fail --note 'no tests'"));
    repo.refuses(ARCHIVE, "review failed");
    repo.ok(&format!("{REVIEW} --gate 2 --verdict pass --base-sha main~ --head-sha main"));
    let review = &repo.epic("feature")["gateReview"]["gate2"];
    assert_eq!(
        [&review["baseSha"], &review["headSha"], &review["superseded"]["note"]],
        [&repo.git("rev-parse HEAD~"), &repo.head(), "no tests"]
    );
    repo.ok(ARCHIVE).warns("no Gate 1 pass");
    assert_eq!(repo.epic("feature")["disposition"]["outcome"], "delivered");
}

#[test]
fn gate_1_goes_stale_on_wording_and_not_on_ticks() {
    let repo = built();
    repo.pass_gate2("feature");
    repo.follow(&repo.pm("check feature --strict").exits(1).out, "record-gate-review");
    repo.ok("check feature --strict");
    repo.write("openspec/changes/feature/tasks.md", "\u{feff}- [ ] 1.1 Build it\r\n");
    assert_eq!(repo.codes("feature --strict"), ["open-tasks"]);
    repo.write("openspec/changes/feature/tasks.md", "- [x] 1.1 Build more\n");
    assert_eq!(repo.codes("feature --strict"), ["gate1-stale"]);
}

#[test]
fn only_the_openspec_lane_is_held_to_gate_2() {
    let repo = Repo::new();
    for lane in ["superpowers", "claude-code", "decision", "external"] {
        repo.ok(&format!("add-epic {lane} --lane {lane} --status active"));
        repo.commit("src/a.rs", lane);
        repo.ok(&format!("record-gate-review {lane} --gate 2 --verdict fail"));
        repo.ok(&format!("update-epic {lane} --status archived"));
    }
    repo.ok("check --strict");
    repo.refuses("add-epic a --lane openspec --status archived", "no Gate 2 pass");
    repo.refuses("update-epic external --lane openspec", "unsound");
}

#[test]
fn the_printed_remedy_opens_the_gate() {
    let repo = built();
    assert_eq!(repo.json(ARCHIVE)["error"]["code"], "gate2-missing");
    repo.follow(&repo.refuses(ARCHIVE, "no Gate 2 pass").err, "record-gate-review");
    repo.write("src/feature.rs", "uncommitted");
    repo.refuses(ARCHIVE, "src/feature.rs");
    repo.git("restore src");
    repo.ok(&format!("{ARCHIVE} --declined-deferral 'dark mode::no demand'"));
    assert_eq!(
        repo.epic("feature")["deferralAssertion"]["declined"],
        json!([{ "what": "dark mode", "reason": "no demand" }])
    );
    repo.refuses("update-epic feature --withdraw-gate-review 2 --withdrawal-reason x", "unsound");
}

#[test]
fn another_outcome_is_spared_only_if_nothing_shipped() {
    let killed = format!("{ARCHIVE} --outcome killed --reason 'not needed'");
    built().refuses(&killed, "no Gate 2 pass");
    let repo = Repo::new().with_change();
    repo.refuses(&format!("{ARCHIVE} --outcome killed"), "needs a reason");
    repo.ok(&killed).says("not delivered");
    repo.refuses("update-epic feature --outcome delivered", "unsound");
    repo.ok("check");
    repo.move_to_archive("feature");
    assert_eq!(repo.codes(""), ["archived-without-gate2"]);
}

#[test]
fn withdrawing_cannot_empty_the_gate() {
    let repo = built();
    repo.pass_gate2("feature");
    repo.refuses("update-epic feature --withdraw-commit HEAD", "--withdrawal-reason");
    repo.refuses(&format!("{ARCHIVE} --withdraw-commit HEAD --withdrawal-reason x"), "was withdrawn");
    repo.ok("update-epic feature --withdraw-gate-review 2 --withdrawal-reason mistake");
    assert_eq!(repo.epic("feature")["withdrawnGateReviews"][0]["entry"]["verdict"], "pass");
    assert_eq!(repo.codes("feature"), ["gate2-missing"]);
}

#[test]
fn a_change_archived_behind_the_gates_back_fails_check_until_it_is_reviewed() {
    let repo = built();
    repo.ok("check").says("warning[gate2-missing]");
    repo.pm("check --strict").exits(1);
    repo.change("unregistered");
    repo.move_to_archive("unregistered");
    repo.move_to_archive("feature");
    repo.ok("sync").warns("stays open");
    assert_eq!(repo.unchanged_by(|| repo.codes("")), ["archived-without-gate2", "archived-without-gate2"]);
    repo.ok("remove-epic feature");
    repo.pm("check --format github")
        .exits(1)
        .says("::error file=.conductor/state.json,title=feature archived-without-gate2::");
    repo.pass_gate2("feature");
    repo.pass_gate2("unregistered");
    repo.ok("sync").says("Archived");
    repo.ok("check");
}

#[test]
fn a_record_archived_by_hand_is_an_error_and_the_originals_a_warning() {
    let repo = built();
    repo.edit_state(|state| (state["active"], state["epics"][0]["status"]) = (json!(null), json!("archived")));
    repo.pm("check").exits(1).says("error[archived-without-gate2]");
    repo.edit_state(|state| {
        state["epics"] =
            json!([{ "id": "feature", "status": "archived", "gateReview": { "gate2": { "verdict": "ungated" } } }])
    });
    repo.ok("check").says("warning[archived-without-gate2]");
}

#[test]
fn a_pop_archives_a_detour_whose_change_was_archived() {
    let repo = Repo::active();
    repo.ok("push-detour --detour fix --reason x");
    repo.change("fix");
    repo.commit("src/fix.rs", "x");
    repo.move_to_archive("fix");
    repo.commit_all("Archive");
    repo.follow(&repo.refuses("pop-detour", "no Gate 2 pass").err, "record-gate-review");
    repo.refuses("update-epic feature --status archived", "paused");
    repo.ok("pop-detour");
    assert_eq!(repo.epic("fix")["status"], "archived");
}

#[test]
fn the_guard_blocks_every_way_of_archiving_an_unready_change() {
    let repo = built();
    let ways = [
        "openspec archive feature --yes",
        "openspec archive",
        "cd src && npx -y @fission-ai/openspec@latest archive -y feature",
        "pnpm openspec archive \"$id\"",
        "mv openspec/changes/feature openspec/changes/archive/$(date +%F)-feature",
        "cd openspec/changes && git mv feat* archive/",
    ];
    for way in ways {
        repo.unchanged_by(|| repo.bash(way)).blocks("no Gate 2 pass");
    }
    repo.bash("openspec archive --help; openspec list; ls openspec/changes/archive; echo openspec archive feature")
        .passes();
    repo.pass_gate2("feature");
    for way in ways {
        repo.bash(way).passes();
    }
    repo.commit("src/feature.rs", "two\n");
    repo.bash(ways[0]).blocks("does not cover");
}

#[test]
fn structural_faults_are_errors_with_remedies() {
    let repo = Repo::active();
    repo.edit_state(|state| {
        let twin =
            json!({ "id": "feature", "description": "twin", "links": [{ "type": "depends-on", "epic": "gone" }] });
        state["epics"].as_array_mut().unwrap().push(twin);
    });
    assert_eq!(repo.codes(""), ["duplicate-id", "dangling-reference"]);
    let report = repo.pm("check").out;
    repo.follow(&report, "repair");
    repo.follow(&report, "add-epic");
    assert_eq!((repo.codes(""), &repo.epic("feature")["description"]), (vec![], &json!("twin")));
}

#[test]
fn what_the_paused_epic_left_uncommitted_is_not_its_detours_work() {
    let repo = Repo::active();
    repo.write("src/auth.rs", "half done");
    repo.ok("push-detour --detour fix --reason x");
    repo.change("fix");
    repo.commit("src/fix.rs", "x");
    repo.pass_gate2("fix");
    assert_eq!(repo.codes("fix"), [""; 0]);
    repo.write("src/auth.rs", "changed by the detour");
    assert_eq!(repo.codes("fix"), ["uncommitted-work"]);
}

#[test]
fn a_line_that_cannot_be_read_or_a_copy_does_not_get_round_the_gate() {
    let repo = Repo::new().with_change();
    for line in ["echo 'openspec archive feature -y' | sh", "cp -r openspec/changes/feature openspec/changes/archive/x"]
    {
        repo.bash(line).blocks("no Gate 2 pass");
    }
    let powershell = |line: &str| repo.guard("PowerShell", serde_json::json!({ "command": line }));
    powershell("npx openspec@latest archive feature").blocks("no Gate 2 pass");
    powershell("Remove-Item .conductor\\state.json").blocks("state.json");
    powershell("Get-Content .conductor/state.json; openspec list").passes();
    repo.bash("rm -rf .").blocks("state.json");
    repo.bash("rm -rf ./target ../other").passes();
}

#[test]
fn a_failed_review_shows_its_note_and_next_finds_unregistered_work() {
    let repo = Repo::new();
    repo.change("feature");
    repo.follow(&repo.ok("next").says("not registered").out, "sync");
    repo.ok("record-gate-review feature --gate 1 --verdict fail --note 'no rollback'");
    repo.pm("check feature").says("Gate 1 review failed: no rollback");
}
