//! The OpenSpec CLI from npm.

use crate::support::{Repo, Run, npm_program};

fn openspec(repo: &Repo, line: &str) -> Run {
    Run::of(repo.command(&npm_program("openspec")).env("OPENSPEC_TELEMETRY", "0").args(line.split(' ')), line, b"")
        .exits(0)
}

fn requirement(section: &str, rule: &str, scenario: &str) -> String {
    let base = "#### Scenario: Expiry\n- **WHEN** it is older\n- **THEN** it ends\n";
    format!("## {section}\n\n### Requirement: Session length\nA session SHALL last {rule}.\n\n{base}{scenario}")
}

fn propose(repo: &Repo, id: &str, delta: &str) {
    openspec(repo, &format!("new change {id}"));
    let proposal = "## Why\nSessions need this change, for reasons that take at least fifty characters.\n\n## What Changes\n- Sessions\n";
    repo.write(&format!("openspec/changes/{id}/proposal.md"), proposal);
    repo.write(&format!("openspec/changes/{id}/tasks.md"), "- [x] 1.1 Build it\n");
    repo.write(&format!("openspec/changes/{id}/specs/auth/spec.md"), delta);
    openspec(repo, &format!("validate {id} --strict"));
    repo.commit_all("Propose");
}

fn project() -> Repo {
    let repo = Repo::new();
    openspec(&repo, "init --tools none");
    let purpose = "# auth\n\n## Purpose\nHow people sign in, and for how long they then stay signed in.\n\n";
    repo.commit("openspec/specs/auth/spec.md", &(purpose.to_owned() + &requirement("Requirements", "30 days", "")));
    repo
}

fn pass_both_gates_and_archive(repo: &Repo, id: &str) {
    repo.ok(&format!("record-gate-review {id} --gate 1 --verdict pass --artifact openspec/changes/{id}"));
    repo.commit(&format!("src/{id}.rs"), "built\n");
    repo.bash(&format!("openspec archive {id} --yes")).blocks("no Gate 2 pass");
    repo.follow(&repo.pm(&format!("check {id}")).exits(1).out, "record-gate-review");
    repo.ok(&format!("check {id} --strict"));
    repo.bash(&format!("openspec archive {id} --yes")).passes();
    openspec(repo, &format!("archive {id} --yes"));
    repo.ok("sync").says(&format!("Archived {id}")).omits("warning");
    repo.commit_all("Archive");
}

#[test]
#[ignore = "needs OpenSpec from npm; .ci/run runs it"]
fn a_change_passes_both_gates_and_one_that_skips_gate_2_fails_check() {
    let repo = project();
    propose(&repo, "shorten", &requirement("MODIFIED Requirements", "1 day", ""));
    repo.ok("set-active shorten");
    pass_both_gates_and_archive(&repo, "shorten");
    repo.cloned("ci", "--depth 1").ok("check --strict");
    propose(&repo, "sneak", &requirement("MODIFIED Requirements", "2 days", ""));
    openspec(&repo, "archive sneak --yes");
    repo.pm("check").exits(1).says("error[archived-without-gate2] sneak");
}

#[test]
#[ignore = "needs OpenSpec from npm; .ci/run runs it"]
fn a_feature_and_a_detour_modify_one_requirement() {
    let repo = project();
    let renewal = "\n#### Scenario: Renewal\n- **WHEN** OAuth refreshes\n- **THEN** it goes on\n";
    propose(&repo, "feature", &requirement("MODIFIED Requirements", "30 days", renewal));
    repo.ok("set-active feature");
    repo.ok("push-detour --detour fix --reason 'sessions last too long'");
    propose(&repo, "fix", &requirement("MODIFIED Requirements", "1 hour", ""));
    pass_both_gates_and_archive(&repo, "fix");
    repo.ok("pop-detour").says("requirement-collision auth/Session length");
    let collision = &repo.json("evidence")["findings"][0];
    for (side, text) in [("before", "30 days"), ("now", "1 hour"), ("planned", "Renewal")] {
        assert!(collision[side].as_str().unwrap().contains(text), "{collision}");
    }
    repo.ok("record-reconcile feature --detour fix --verdict valid");
    repo.pass_gate2("feature");
    openspec(&repo, "validate feature --strict");
    assert_eq!(repo.codes("feature"), ["requirement-collision"]);
    repo.write("openspec/changes/feature/specs/auth/spec.md", requirement("MODIFIED Requirements", "1 hour", renewal));
    repo.ok("check feature");
    openspec(&repo, "archive feature --yes");
    assert!(repo.read("openspec/specs/auth/spec.md").contains("1 hour"));
}
