//! A change that takes the id of finished work gets none of that work's reviews.

use crate::support::{Repo, STATE};

/// `feature` was reviewed and archived, in both places.
fn shipped() -> Repo {
    let repo = Repo::new().with_change();
    repo.commit("src/a.rs", "x");
    repo.pass_gate2("feature");
    repo.ok("update-epic feature --status archived").warns("openspec archive feature");
    repo.move_to_archive("feature");
    repo.commit_all("Ship");
    repo
}

#[test]
fn a_leftover_folder_is_no_new_change() {
    let repo = shipped();
    repo.write("openspec/changes/feature/.DS_Store", "");
    repo.ok("add-epic other");
    assert_eq!(repo.epic("feature")["status"], "archived");
    repo.change("feature");
    repo.ok("sync").warns("open again");
    assert_eq!(repo.codes("feature"), ["gate2-missing"]);
    repo.ok("update-epic feature --status archived --outcome killed --reason x");
}

#[test]
fn a_second_archive_of_one_id_needs_its_own_review() {
    let repo = shipped();
    repo.write("openspec/changes/archive/2999-01-01-feature/tasks.md", "- [x] Again\n");
    assert_eq!(repo.codes(""), ["archived-without-gate2"]);
    repo.pass_gate2("feature");
    repo.ok("sync").says("Archived feature");
    repo.ok("check").says("sound");
}

#[test]
fn an_archived_epic_that_had_no_change_vouches_for_none() {
    let repo = Repo::new();
    repo.ok("add-epic fix --status archived");
    repo.change("fix");
    repo.bash("openspec archive fix").blocks("no Gate 2 pass");
    repo.move_to_archive("fix");
    assert_eq!(repo.codes(""), ["archived-without-gate2"]);
}

#[test]
fn a_project_from_the_original_comes_under_the_gate_once_work_starts() {
    let repo = Repo::git_with("");
    repo.write(STATE, r#"{"version": 1, "active": null, "epics": [], "detourStack": []}"#);
    repo.change("old");
    repo.move_to_archive("old");
    repo.ok("add-epic work --status active");
    repo.ok("check");
    repo.change("new");
    repo.move_to_archive("new");
    assert_eq!(repo.codes(""), ["archived-without-gate2"]);
}
