use serde_json::json;

use crate::support::Repo;

const FRESH: [&str; 0] = [];

fn lines(changes: &[(usize, &str)]) -> String {
    (0..12)
        .map(|at| {
            changes.iter().find(|(line, _)| *line == at).map_or(format!("line {at}\n"), |(_, text)| format!("{text}\n"))
        })
        .collect()
}

/// Two reviewed commits on the branch `work`, and the review's record after them.
fn reviewed() -> Repo {
    let repo = Repo::new();
    repo.commit("src/shared.rs", &lines(&[]));
    let repo = repo.with_change();
    repo.git("checkout -qb work");
    repo.commit("src/shared.rs", &lines(&[(5, "ours")]));
    repo.commit("src/feature.rs", "new\n");
    repo.ok("record-gate-review feature --gate 2 --verdict pass --base-sha main --head-sha HEAD");
    repo.commit_all("Record the review");
    repo
}

/// A teammate's commit arrives on `main`.
fn main_moves(repo: &Repo, content: &str) {
    let teammate = repo.cloned("teammate", "-b main");
    teammate.commit("src/shared.rs", content);
    repo.git("fetch -q ../teammate main:main");
}

fn assert_fresh_here_and_at_depth_1(repo: &Repo) {
    assert_eq!(repo.codes("feature"), FRESH);
    repo.ok("update-epic feature --status archived");
    repo.commit_all("Archive");
    repo.cloned("ci", "--depth 1").ok("check");
}

#[test]
fn a_commit_after_the_review_is_named() {
    let repo = reviewed();
    let late = repo.commit("src/feature.rs", "more\n");
    repo.pm("check feature").exits(1).says(&late[..7]);
    repo.follow(&repo.refuses("update-epic feature --status archived", &late[..7]).err, "record-gate-review");
    assert_fresh_here_and_at_depth_1(&repo);
}

#[test]
fn the_head_must_reach_every_commit_and_not_only_the_last() {
    let repo = reviewed();
    repo.git("checkout -qb side main");
    let side = repo.commit("src/side.rs", "x");
    repo.git("checkout -q work");
    repo.ok(&format!("update-epic feature --attribute-commit {side}"));
    repo.commit("src/last.rs", "x");
    repo.pass_gate2("feature").warns(&side[..7]);
    assert_eq!(repo.codes("feature"), ["gate2-stale"]);
}

#[test]
fn a_reword_keeps_it_fresh_and_an_amend_stales_it() {
    let repo = Repo::new().with_change();
    repo.commit("src/a.rs", "a\n");
    repo.pass_gate2("feature");
    repo.git("commit -qa --amend -m Reworded");
    assert_eq!(repo.codes("feature"), FRESH);
    repo.write("src/a.rs", "  a\n");
    repo.git("commit -qa --amend --no-edit");
    assert_eq!(repo.codes("feature"), ["gate2-stale"]);
}

#[test]
fn a_clean_rebase_over_nearby_edits_keeps_it_fresh() {
    let repo = reviewed();
    main_moves(&repo, &lines(&[(3, "theirs")]));
    repo.git("rebase -q main");
    assert_eq!(repo.commits_of("feature"), [repo.git("rev-parse HEAD~2"), repo.git("rev-parse HEAD~")]);
    assert_fresh_here_and_at_depth_1(&repo);
}

#[test]
fn a_rebase_with_a_changed_resolution_stales_it_and_does_not_obstruct_the_next_review() {
    let repo = reviewed();
    main_moves(&repo, &lines(&[(5, "theirs")]));
    repo.run("git", "rebase -q main", b"").exits(1);
    repo.write("src/shared.rs", lines(&[(5, "both")]));
    repo.git("add -A");
    repo.git("rebase --continue");
    assert_eq!(repo.codes("feature"), ["gate2-stale"]);
    repo.pass_gate2("feature");
    assert_fresh_here_and_at_depth_1(&repo);
}

#[test]
fn every_kind_of_squash_keeps_it_fresh() {
    let squashes: [&[&str]; 3] = [
        &["reset -q --soft main", "commit -qm Squash"],
        &["checkout -q main", "merge -q --squash work", "commit -qm Squash", "branch -qD work"],
        &[
            "commit -q --allow-empty --fixup HEAD~2",
            "commit -q --allow-empty --amend --no-edit",
            "rebase -qi --autosquash main",
        ],
    ];
    for (steps, reviews_again) in squashes.iter().flat_map(|steps| [(steps, false), (steps, true)]) {
        let repo = reviewed();
        main_moves(
            &repo,
            &lines(&[
                (if steps.len() == 2 { 99 } else { 3 }, "theirs"),
                (0, if steps.len() == 2 { "line 0\r" } else { "line 0" }),
            ]),
        );
        if steps.len() == 2 {
            repo.git("rebase -q main");
        }
        steps.iter().for_each(|step| drop(repo.git(step)));
        if reviews_again {
            repo.pass_gate2("feature").omits("does not cover");
        }
        assert_fresh_here_and_at_depth_1(&repo);
    }
}

#[test]
fn a_squash_that_adds_something_stales_it() {
    let repo = reviewed();
    repo.git("reset -q --soft main");
    repo.write("src/feature.rs", "smuggled\n");
    repo.commit_all("Squash");
    assert_eq!(repo.codes("feature"), ["gate2-stale"]);
}

#[test]
fn a_late_commit_cannot_hide_in_a_squash_made_elsewhere() {
    for has_late_commit in [false, true] {
        let repo = reviewed();
        if has_late_commit {
            repo.commit("src/late.rs", "x");
        }
        let server = repo.cloned("server", "-b main");
        server.git("merge -q --squash origin/work");
        server.commit_all("Squash");
        repo.git("checkout -q main");
        repo.git("pull -q ../server main");
        assert_eq!(repo.codes("feature").len(), usize::from(has_late_commit));
    }
}

#[test]
fn dropping_a_reviewed_commit_stales_it() {
    let repo = reviewed();
    repo.git("rebase -q --onto HEAD~2 HEAD~1");
    assert_eq!(repo.codes("feature"), ["gate2-stale"]);
}

#[test]
fn shallow_and_blobless_clones_check_the_record_and_write_nothing() {
    let repo = reviewed();
    repo.git("config uploadpack.allowFilter true");
    for (name, flags) in [("shallow", "--depth 1"), ("blobless", "--filter=blob:none")] {
        let clone = repo.cloned(name, flags);
        clone.write("src/feature.rs", "new\n");
        clone.unchanged_by(|| clone.ok("check feature").omits("changed-since-review"));
    }
    let teammate = repo.cloned("teammate", "");
    teammate.commit("src/feature.rs", "edited\n");
    teammate.cloned("ci", "--depth 1").ok("check feature").says("warning[changed-since-review]");
    teammate.ok("sync");
    teammate.commit_all("Sync");
    assert_eq!(teammate.cloned("ci2", "--depth 1").codes("feature"), ["gate2-stale"]);
}

#[test]
fn without_proof_or_commits_a_clone_cannot_tell() {
    let repo = reviewed();
    repo.edit_state(|state| drop(state["epics"][0]["gateReview"]["gate2"].as_object_mut().unwrap().remove("proof")));
    repo.commit_all("As the original stores it");
    repo.ok("check feature");
    let clone = repo.cloned("ci", "--depth 1");
    clone.pm("check feature").exits(3).says("gate2-unverifiable");
    assert_eq!(clone.json("check feature")["ready"], false);
    clone.pm("check feature --strict").exits(1);
}

#[test]
fn a_stored_value_that_is_no_sha_is_reported_by_name() {
    let repo = reviewed();
    repo.edit_state(|state| state["epics"][0]["attributedCommits"].as_array_mut().unwrap().push(json!("HEAD")));
    repo.follow(&repo.pm("check feature").exits(1).says("'HEAD' (not a sha)").out, "update-epic");
    repo.ok("check feature");
    repo.edit_state(|state| state["epics"][0]["gateReview"]["gate2"]["headSha"] = json!("work"));
    repo.pm("check feature").exits(1).says("'work' (not a sha)");
}

#[test]
fn a_commit_before_the_base_is_a_warning() {
    let repo = reviewed();
    repo.ok("record-gate-review feature --gate 2 --verdict pass --base-sha HEAD~2 --head-sha HEAD")
        .warns("range begins after");
    repo.ok("check feature").says("warning[outside-range]");
}
