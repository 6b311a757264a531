use serde_json::json;

use crate::support::{Repo, STATE};

/// `main` and `side` have each added an epic and logged a minimal detour.
fn diverged() -> Repo {
    let repo = Repo::active();
    repo.commit_all("Base");
    for (checkout, id) in [("checkout -qb side", "theirs"), ("checkout -q main", "ours")] {
        repo.git(checkout);
        repo.ok(&format!("add-epic {id}"));
        repo.ok(&format!("update-epic feature --add-story {id} --title {id}"));
        repo.ok(&format!("log-detour {id}"));
        repo.commit_all(id);
    }
    repo
}

#[track_caller]
fn assert_holds_both(repo: &Repo) {
    assert!(repo.epic("ours").is_object() && repo.epic("theirs").is_object());
    assert_eq!(
        (repo.epic("feature")["stories"].as_array().unwrap().len(), &repo.epic("feature")["title"]),
        (4, &json!("ours"))
    );
}

#[test]
fn merge_rebase_and_cherry_pick_go_through_the_driver() {
    for operation in ["merge side", "rebase side", "cherry-pick side"] {
        let repo = diverged();
        repo.run("git", operation, b"").exits(0).warns("the other side had \"theirs\"");
        assert_holds_both(&repo);
        assert_eq!(repo.read(".conductor/detours.log").lines().count(), 2);
    }
}

#[test]
fn a_clone_without_the_driver_is_told_and_repair_does_the_same_merge() {
    for forgets_the_index in [false, true] {
        let clone = diverged().cloned("clone", "");
        let warning = clone.ok("status").warns("no merge driver").err;
        clone.run("git", "merge origin/side", b"").exits(1);
        if forgets_the_index {
            clone.git("add -A");
        }
        clone.follow(&clone.pm("status").exits(11).err, "repair").says("git add");
        assert_holds_both(&clone);
        clone.follow(&warning, "init");
        clone.ok("add-epic more").omits("driver");
    }
}

#[test]
fn a_driver_that_cannot_run_loses_nothing() {
    let repo = diverged();
    repo.git("config merge.pm-state.driver '/moved/pm-engine merge-state %O %A %B'");
    repo.run("git", "merge side", b"").exits(1);
    repo.pm("doctor").exits(1).says("/moved/pm-engine");
    repo.ok("repair");
    assert_holds_both(&repo);
}

#[test]
fn an_obligation_from_either_side_survives_and_an_older_verdict_answers_nothing() {
    let repo = Repo::owing();
    repo.commit_all("Owed");
    repo.git("checkout -qb side");
    repo.ok("record-reconcile feature --detour fix --verdict valid");
    repo.ok("add-epic other --status active");
    repo.commit_all("Answered");
    repo.git("checkout -q main");
    repo.ok("update-epic fix --status queued");
    repo.detour("fix", "");
    repo.commit_all("Armed again");
    repo.git("merge -q side");
    assert_eq!(repo.link("feature", "fix")["superseded"]["verdict"], "valid");
    assert_eq!(repo.json("status")["owed"][0]["detours"], json!(["fix"]));
}

#[test]
fn a_pop_beats_a_frame_and_a_withdrawal_an_attribution() {
    let repo = Repo::active();
    let commit = repo.commit("src/a.rs", "x");
    repo.git("branch before");
    repo.ok("push-detour --detour fix --reason x");
    repo.write("paused.json", repo.read(STATE));
    repo.commit_all("Paused");
    repo.finish("fix");
    repo.ok(&format!("update-epic feature --withdraw-commit {commit} --withdrawal-reason x"));
    repo.write("base.json", "");
    repo.ok(&format!("merge-state base.json {STATE} paused.json"));
    assert_eq!((&repo.state()["detourStack"], &repo.state()["active"]), (&json!([]), &json!("feature")));
    assert_eq!(repo.epic("feature")["attributedCommits"], json!([]));
    repo.edit("src/a.rs").blocks("'fix'");
    repo.write("base.json", "not json");
    repo.unchanged_by(|| repo.pm(&format!("merge-state paused.json {STATE} base.json"))).exits(11);
}

#[test]
fn repair_restores_the_newest_readable_version_and_keeps_the_broken_file() {
    let repo = Repo::active();
    let good = repo.state();
    repo.write(STATE, "{ broken");
    repo.ok("repair").says("may lack").says("state.broken-1.json");
    assert_eq!((repo.state(), repo.read(".conductor/state.broken-1.json")), (good.clone(), "{ broken".into()));
    repo.commit_all("Good");
    repo.commit(STATE, "");
    let clone = repo.cloned("clone", "");
    clone.ok("repair").says("commit");
    assert_eq!(clone.state(), good);
    repo.write(STATE, r#"{"version": 2, "epics": []}"#);
    repo.unchanged_by(|| repo.pm("repair")).exits(11);
}

#[test]
fn a_pause_that_git_takes_out_is_noticed_and_can_be_restored_or_forgotten() {
    for taking in ["stash -q", "reset -q --hard"] {
        let repo = Repo::active();
        repo.commit_all("Active");
        repo.ok("push-detour --detour fix --reason x");
        repo.git(taking);
        repo.ok("add-epic unrelated");
        repo.ok("brief").says("vanished");
        repo.follow(&repo.ok("status").says("vanished").out, "repair");
        repo.finish("fix").says("RECONCILE GATE");
        repo.git(taking);
        repo.ok("repair");
        repo.edit("src/auth.rs").blocks("'fix'");
        repo.git(taking);
        repo.follow(&repo.ok("status").out, "repair --forget");
        repo.ok("status").omits("vanished");
    }
}

#[test]
fn a_state_that_git_took_away_whole_comes_back() {
    let repo = Repo::git_with("");
    repo.ok("init");
    repo.ok("add-epic feature --status active");
    repo.git("stash -qu");
    repo.follow(&repo.pm("status").exits(1).warns("vanished").err, "repair");
    assert_eq!(repo.state()["active"], "feature");
}

#[test]
fn local_files_stay_out_of_git() {
    let repo = Repo::owing();
    repo.commit_all("All");
    assert_eq!(
        repo.git("ls-files .conductor"),
        ".conductor/.gitattributes\n.conductor/.gitignore\n.conductor/state.json"
    );
}

#[test]
fn a_merge_leaves_the_owing_epic_active_though_the_other_side_moved_the_pointer() {
    let repo = Repo::active();
    repo.commit_all("Base");
    repo.git("checkout -qb side");
    repo.ok("add-epic other --status active");
    repo.commit_all("Other");
    repo.git("checkout -q main");
    repo.detour("fix", "");
    repo.commit_all("Owed");
    repo.run("git", "merge -q side", b"").exits(0).warns("'other' is queued");
    repo.edit("src/auth.rs").blocks("'fix'");
}

#[test]
fn popping_a_stashed_pause_after_its_detour_leaves_the_gate_shut() {
    let repo = Repo::active();
    repo.commit_all("Base");
    repo.ok("push-detour --detour fix --reason x");
    repo.git("stash -q");
    repo.ok("repair");
    repo.finish("fix");
    repo.commit_all("Owed");
    repo.git("stash pop -q");
    repo.edit("src/auth.rs").blocks("'fix'");
}

#[test]
fn a_pull_keeps_the_epic_that_this_clone_works_on() {
    for pull in ["pull -q --no-rebase --no-edit", "pull -q --rebase"] {
        let origin = Repo::new();
        let clone = origin.cloned("clone", "").initialised();
        for (repo, id) in [(&clone, "mine"), (&origin, "theirs")] {
            repo.ok(&format!("add-epic {id} --status active"));
            repo.commit_all(id);
        }
        clone.run("git", pull, b"").exits(0).warns("pm-engine set-active theirs");
        assert_eq!(clone.state()["active"], "mine");
    }
}

#[test]
fn a_verdict_answers_no_arming_that_its_side_never_saw() {
    let repo = Repo::owing();
    repo.commit_all("Owed");
    repo.git("checkout -qb side");
    repo.ok("update-epic fix --status queued");
    repo.detour("fix", "");
    repo.commit_all("Armed again");
    repo.git("checkout -q main");
    repo.ok("record-reconcile feature --detour fix --verdict valid");
    repo.commit_all("Answered later by the clock");
    repo.git("merge -q side");
    repo.edit("src/auth.rs").blocks("'fix'");
    repo.ok("record-reconcile feature --detour fix --verdict valid");
    repo.edit("src/auth.rs").passes();
}

#[test]
fn a_merge_keeps_what_one_side_came_to_refer_to_and_reports_a_guess() {
    let repo = Repo::active();
    repo.ok("add-epic old");
    repo.commit_all("Base");
    repo.git("checkout -qb side");
    repo.ok("update-epic feature --link depends-on:old --story 2 --done");
    repo.commit_all("Linked");
    repo.git("checkout -q main");
    repo.ok("remove-epic old");
    repo.ok("update-epic feature --story 2 --title-to Release");
    repo.commit_all("Removed");
    repo.run("git", "merge -q side", b"").exits(0).warns("referred to").warns("check whether it is done");
    repo.ok("check");
}

#[test]
fn a_pop_waits_for_work_in_a_worktree_on_a_remote_branch_or_in_specs_alone() {
    let paused = || {
        let repo = Repo::active();
        repo.ok("push-detour --detour fix --reason x");
        repo.commit_all("Paused");
        repo
    };
    let in_worktree = paused();
    in_worktree.git("worktree add -q ../linked -b hotfix");
    in_worktree.beside("linked").commit("src/fix.rs", "x");
    let [in_specs, on_remote] = ["openspec/specs/a/spec.md", "src/fix.rs"].map(|file| {
        let repo = paused();
        repo.git("checkout -qb hotfix");
        repo.commit(file, "x");
        repo.git("checkout -q main");
        repo
    });
    on_remote.git("update-ref refs/remotes/hotfix hotfix");
    on_remote.git("branch -qD hotfix");
    for repo in [in_worktree, in_specs, on_remote] {
        repo.ok("update-epic fix --status archived");
        repo.refuses("pop-detour", "does not hold the work");
        repo.git("merge -q --squash hotfix");
        repo.commit_all("Squashed");
        repo.ok("pop-detour");
    }
    let detached = paused();
    detached.git("checkout -q --detach");
    detached.commit("src/fix.rs", "x");
    detached.git("checkout -q main");
    detached.finish("fix").warns("on no branch");
}

#[test]
fn on_a_branch_that_lacks_the_pause_a_refusal_says_so() {
    let repo = Repo::active();
    repo.commit_all("Base");
    repo.ok("push-detour --detour fix --reason x");
    repo.commit_all("Paused");
    repo.git("checkout -q HEAD~");
    repo.refuses("pop-detour", "go back");
    repo.refuses("update-epic fix --status archived", "go back");
}

#[test]
fn neither_a_drop_nor_a_verdict_on_another_ending_answers_this_sides_pop() {
    let endings: [fn(&Repo); 2] = [
        |repo| drop(repo.ok("drop-detour --reason x")),
        |repo| {
            drop((
                repo.finish("fix").says("no file has changed"),
                repo.ok("record-reconcile feature --detour fix --verdict valid"),
            ))
        },
    ];
    for end in endings {
        let repo = Repo::active();
        repo.ok("push-detour --detour fix --reason x");
        repo.commit_all("Paused");
        repo.git("checkout -qb side");
        end(&repo);
        repo.commit_all("Ended");
        repo.git("checkout -q main");
        repo.commit("src/auth.rs", "changed");
        repo.finish("fix");
        repo.commit_all("Owed");
        repo.run("git", "merge -q side", b"").exits(0).warns("still owes");
        repo.edit("src/auth.rs").blocks("'fix'");
    }
}

#[test]
fn a_fix_that_was_changed_on_its_way_in_has_a_way_out() {
    let repo = Repo::active();
    repo.ok("push-detour --detour fix --reason x");
    repo.commit_all("Paused");
    repo.git("checkout -qb hotfix");
    repo.commit("src/fix.rs", "x");
    repo.git("checkout -q main");
    repo.commit("src/fix.rs", "x, as resolved");
    repo.ok("update-epic fix --status archived");
    repo.follow(&repo.refuses("pop-detour", "does not hold").err, "update-epic");
    repo.ok("pop-detour");
}
