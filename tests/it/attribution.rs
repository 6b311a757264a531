use crate::support::Repo;

#[test]
fn commits_go_to_the_epic_that_was_active_without_dirtying_the_tree() {
    let repo = Repo::new();
    repo.commit("src/before.rs", "x");
    let repo = repo.with_change();
    let first = repo.commit("src/a.rs", "x");
    for docs in ["README.md", "docs/a.txt", "openspec/project.md"] {
        repo.commit(docs, "x");
    }
    assert_eq!(repo.commits_of("feature"), [first.as_str()]);
    assert_eq!(repo.git("status --porcelain"), "");
    repo.ok("push-detour --detour fix --reason x");
    let fix = repo.commit("src/fix.rs", "x");
    repo.finish("fix");
    let second = repo.commit("src/b.rs", "x");
    repo.ok("clear-active");
    repo.commit("src/after.rs", "x");
    assert_eq!((repo.commits_of("feature"), repo.commits_of("fix")), (vec![first, second], vec![fix]));
}

#[test]
fn an_amended_commit_replaces_its_predecessor() {
    let repo = Repo::new().with_change();
    for is_stored in [false, true] {
        repo.commit("src/a.rs", &format!("{is_stored}"));
        if is_stored {
            repo.ok("sync");
        }
        repo.write("src/a.rs", format!("amended {is_stored}"));
        repo.git("commit -q --amend --no-edit src/a.rs");
    }
    assert_eq!(repo.commits_of("feature"), [repo.git("rev-parse HEAD~"), repo.head()]);
}

#[test]
fn pulled_and_merge_commits_are_nobodys() {
    for pull in ["pull -q --no-rebase --no-edit", "pull -q --rebase"] {
        let origin = Repo::new().with_change();
        let clone = origin.cloned("clone", "");
        origin.commit("src/theirs.rs", "x");
        clone.commit("src/ours.rs", "x");
        clone.git(pull);
        assert_eq!(clone.commits_of("feature"), [clone.git("log -1 --format=%H -- src/ours.rs")], "{pull}");
    }
}

#[test]
fn a_commit_counts_only_while_head_reaches_it() {
    let repo = Repo::new().with_change();
    repo.git("checkout -qb side");
    let side = repo.commit("src/side.rs", "x");
    repo.git("checkout -q main");
    repo.commit("src/discarded.rs", "x");
    repo.ok("sync");
    repo.git("reset -q --keep HEAD~");
    repo.ok("update-epic feature --title x");
    assert!(repo.commits_of("feature").is_empty());
    repo.git("merge -q side");
    assert_eq!(repo.commits_of("feature"), [side]);
}

#[test]
fn a_minimal_detour_is_left_out_even_if_logged_late() {
    let repo = Repo::new().with_change();
    let own = repo.commit("src/a.rs", "x");
    repo.pass_gate2("feature");
    let typo = repo.commit("src/typo.rs", "x");
    repo.commit("README.md", "later");
    repo.ok("sync");
    assert_eq!(repo.codes("feature"), ["gate2-stale"]);
    repo.ok(&format!("log-detour typo --sha {typo}"));
    assert_eq!((repo.commits_of("feature"), repo.codes("feature")), (vec![own], vec![]));
}

#[test]
fn by_hand_a_range_is_attributed_and_a_withdrawal_lasts() {
    let repo = Repo::new();
    let [first, second] = ["a", "b"].map(|name| repo.commit(&format!("src/{name}.rs"), name));
    repo.ok("add-epic feature --status active");
    repo.refuses("update-epic feature --attribute-commit nonsense", "'nonsense' is not a commit");
    repo.ok("update-epic feature --attribute-commit HEAD~2..HEAD");
    assert_eq!(repo.commits_of("feature"), [first.as_str(), &second]);
    repo.ok("update-epic feature --withdraw-commit HEAD --withdrawal-reason 'not ours'");
    repo.refuses("update-epic feature --attribute-commit HEAD", "withdrawn");
    repo.git("commit -q --amend -m reworded");
    assert_eq!(repo.commits_of("feature"), [first]);
}

#[test]
fn any_kind_of_repository_attributes_and_goes_stale() {
    let detached = Repo::new();
    detached.git("checkout -q --detach");
    let worktree = Repo::new();
    worktree.git("worktree add -q ../linked");
    let outer = Repo::git_with("");
    outer.commit("services/api/README.md", "x");
    let subfolder = outer.at(outer.path("services/api")).initialised();
    let mut repos =
        vec![detached, worktree.beside("linked"), subfolder, Repo::git_with("--object-format=sha256").initialised()];
    // git has had reftable since 2.45.
    if Repo::folder().run("git", "init -q --ref-format=reftable", b"").status == 0 {
        repos.push(Repo::git_with("--ref-format=reftable").initialised());
    }
    for repo in repos {
        let repo = repo.with_change();
        let first = repo.commit("src/a.rs", "x");
        repo.commit("docs/a.txt", "x");
        outer.commit("elsewhere.rs", &first);
        assert_eq!(repo.commits_of("feature"), [first]);
        repo.pass_gate2("feature");
        repo.detour("fix", "");
        repo.ok("record-reconcile feature --detour fix --verdict valid");
        assert_eq!(repo.codes("feature"), [""; 0]);
        repo.commit("src/a.rs", "y");
        assert_eq!(repo.codes("feature"), ["gate2-stale"]);
    }
}

#[test]
fn a_backdated_commit_is_attributed_and_hides_no_other() {
    let repo = Repo::new().with_change();
    let first = repo.commit("src/a.rs", "x");
    repo.write("src/a.rs", "y");
    let mut commit = repo.command("git");
    commit.args(["commit", "-qam", "Backdated"]).env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z");
    assert!(commit.status().unwrap().success());
    assert_eq!(repo.commits_of("feature"), [first, repo.head()]);
}

#[test]
fn attribution_that_git_takes_out_of_the_state_comes_back() {
    for taking in ["stash -q", "restore .conductor PROJECT.md"] {
        let repo = Repo::new().with_change();
        repo.commit("src/a.rs", "x");
        repo.pass_gate2("feature");
        repo.commit_all("Reviewed");
        repo.commit("src/late.rs", "x");
        repo.ok("sync");
        repo.git(taking);
        assert_eq!(repo.codes("feature"), ["gate2-stale"], "{taking}");
    }
}

#[test]
fn a_replaced_or_withdrawn_commit_does_not_come_back() {
    let repo = Repo::new().with_change();
    repo.commit("src/a.rs", "x");
    repo.git("commit -q --amend -m Reworded");
    let reworded = repo.head();
    repo.ok("sync");
    repo.commit_all("State");
    assert_eq!(repo.commits_of("feature"), [reworded.as_str()]);
    repo.commit("src/b.rs", "x");
    repo.ok("update-epic feature --withdraw-commit HEAD --withdrawal-reason x");
    for title in ["one", "two"] {
        repo.git(&format!("commit -q --amend -m {title}"));
        repo.ok(&format!("update-epic feature --title {title} --attribute-commit HEAD~..HEAD"));
        assert_eq!(repo.commits_of("feature"), [reworded.as_str()]);
    }
}

#[test]
fn a_minimal_detour_logged_before_its_commit_is_pointed_out_and_can_be_retracted() {
    let repo = Repo::new().with_change();
    let own = repo.commit("src/a.rs", "x");
    repo.write("src/auth.rs", "typo");
    let warning = repo.ok("log-detour typo").warns("(Change src/a.rs) no longer counts").err;
    repo.refuses("update-epic feature --attribute-commit HEAD", "--retract");
    repo.ok("update-epic feature --title later");
    repo.follow(&warning, "log-detour");
    assert_eq!(repo.commits_of("feature"), [own]);
    repo.refuses("log-detour --retract again", "not logged");
}

#[test]
fn a_squash_stays_fresh_with_a_write_in_the_middle() {
    let repo = Repo::new().with_change();
    repo.commit("src/a.rs", "x");
    repo.commit("src/b.rs", "x");
    repo.pass_gate2("feature");
    repo.git("reset -q --soft HEAD~2");
    repo.ok("update-epic feature --title x");
    repo.commit_all("Squashed");
    assert_eq!(repo.codes("feature"), [""; 0]);
}

#[test]
fn work_folded_into_a_minimal_detour_is_still_the_epics() {
    let repo = Repo::new().with_change();
    let base = repo.commit("src/a.rs", "x");
    repo.pass_gate2("feature");
    repo.commit("src/typo.rs", "x");
    repo.ok("log-detour typo");
    repo.commit_all("State");
    repo.write("src/typo.rs", "much more");
    repo.git("commit -qa --fixup HEAD~");
    repo.git(&format!("rebase -qi --autosquash {base}"));
    assert_eq!(repo.codes("feature"), ["gate2-stale"]);
}

#[test]
fn commits_follow_a_pointer_that_git_put_back() {
    let repo = Repo::new().with_change();
    repo.ok("add-epic other --status active");
    repo.git("stash -q");
    let commit = repo.commit("src/a.rs", "x");
    assert_eq!(repo.commits_of("feature"), [commit]);
}
