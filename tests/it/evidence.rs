use serde_json::Value;

use crate::support::Repo;

fn findings(repo: &Repo, arguments: &str) -> Vec<String> {
    let describe =
        |finding: &Value| format!("{} {}", finding["kind"].as_str().unwrap(), finding["subject"].as_str().unwrap());
    repo.json(&format!("evidence {arguments}"))["findings"].as_array().unwrap().iter().map(describe).collect()
}

fn body(name: &str) -> String {
    (0..8).map(|line| format!("// {name} {line}\n")).collect()
}

/// `feature` has this plan file, and is paused for `fix`.
fn paused_with(plan: &str, files: &[(&str, &str)]) -> Repo {
    let repo = Repo::new();
    files.iter().for_each(|(name, content)| repo.write(name, content));
    repo.write("docs/plans/plan.md", plan);
    repo.ok("add-epic feature --status active --plan docs/plans/plan.md");
    repo.commit_all("Plan");
    repo.ok("push-detour --detour fix --reason x");
    repo
}

#[test]
fn every_kind_is_found_with_its_line_and_ranked() {
    let plan = "- [x] Read `src/done.rs`\n- [ ] Edit src/edited.rs:2-3, then create `src/new.rs`\n- [ ] Call `old_name()` and `Limit`, in `src/gone.rs` and `src/moved.rs`\n- [ ] Keep `kept_name` in `src/same.rs`\n";
    let edited = "fn old_name() {}\nstruct Limit(u8);\nfn kept_name() {}\n";
    let repo = paused_with(
        plan,
        &[
            ("src/done.rs", "a"),
            ("src/edited.rs", edited),
            ("src/gone.rs", &body("gone")),
            ("src/moved.rs", &body("moved")),
            ("src/same.rs", "kept_name();"),
        ],
    );
    repo.git("rm -q src/done.rs src/gone.rs src/moved.rs");
    repo.write("src/lib/moved.rs", body("moved") + "// more\n");
    repo.commit_all("Fix");
    repo.write("src/edited.rs", "struct Limit(u64);\nfn kept_name() {}\n");
    repo.write("src/new.rs", "uncommitted");
    let expected = [
        "path-gone src/gone.rs",
        "path-gone src/done.rs",
        "path-renamed src/moved.rs",
        "symbol-gone old_name",
        "symbol-changed Limit",
        "path-created src/new.rs",
        "path-changed src/edited.rs",
    ];
    assert_eq!(findings(&repo, "feature"), expected);
    let cited = &repo.json("evidence feature")["findings"][0]["citedAt"][0];
    assert!(cited["file"] == "docs/plans/plan.md" && cited["line"] == 3);
    repo.unchanged_by(|| repo.ok("evidence feature"))
        .says("-> src/lib/moved.rs")
        .says("+struct Limit(u64);")
        .says("on the cited lines");
}

#[test]
fn paths_are_cited_in_many_ways() {
    let cases = [
        ("See [it](../../src/deep/a.rs#L3).", "src/deep/a.rs"),
        ("**Files:**\n- Modify: `./src/deep/a.rs:12-40`", "src/deep/a.rs"),
        ("Change **a.rs**.", "src/deep/a.rs"),
        ("In (deep/a.rs), do", "src/deep/a.rs"),
        ("`src\\deep\\a.rs`", "src/deep/a.rs"),
        ("`src/deep/{a,b}.rs`", "src/deep/a.rs"),
        ("All of `src/**/*.rs`", "src/deep/a.rs"),
        ("Under src/", "src/deep/a.rs"),
        ("Under `src/deep/`", "src/deep"),
        ("```sh\ncat src/deep/a.rs\n```", "src/deep/a.rs"),
        ("`app/(shop)/[id]/my page.tsx`", "app/(shop)/[id]/my page.tsx"),
    ];
    let repo = paused_with(
        "",
        &[("src/deep/a.rs", "a"), ("app/(shop)/[id]/my page.tsx", "b"), ("one/mod.rs", "c"), ("two/mod.rs", "d")],
    );
    repo.git("rm -qr src/deep app one");
    for (plan, subject) in cases {
        repo.write("docs/plans/plan.md", plan);
        assert_eq!(findings(&repo, "feature"), [format!("path-gone {subject}")], "{plan}");
    }
    repo.write("docs/plans/plan.md", "`mod.rs`, https://example.com/src/deep/a.rs, other/a.rs and a deep dive");
    repo.ok("evidence feature").says("No findings");
}

#[test]
fn inline_stories_are_a_plan_and_unreviewed_breakage_is_pointed_out() {
    let repo = Repo::active();
    repo.commit("src/auth.rs", "pub fn check_token(token: &[u8]) {}\n");
    repo.ok("log-detour bytes").warns("symbol-changed check_token");
    repo.ok("push-detour --detour fix --reason x --no-reconcile");
    repo.git("rm -q src/auth.rs");
    repo.commit_all("Remove");
    repo.finish("fix").warns("path-gone src/auth.rs");
}

#[test]
fn the_text_fits_its_budget_and_says_what_it_left_out() {
    let names: Vec<_> = (0..400).map(|number| format!("src/module_{number}.rs")).collect();
    let repo =
        paused_with(&names.join("\n"), &names.iter().map(|name| (name.as_str(), name.as_str())).collect::<Vec<_>>());
    names.iter().for_each(|name| repo.write(name, body("changed")));
    std::fs::remove_file(repo.path(&names[399])).unwrap();
    let capped = repo.ok("evidence feature").says("path-gone src/module_399.rs").says("Left out");
    assert!(capped.out.len() <= 9000);
    assert_eq!(repo.follow(&capped.out, "evidence").out.matches("\npath-").count(), 400);
}

#[test]
fn what_could_not_be_looked_at_is_never_no_findings() {
    let repo = paused_with("`logo.png` and `big.txt`", &[("logo.png", "\0a"), ("big.txt", "a")]);
    repo.write("logo.png", "\0b");
    repo.write("big.txt", vec![b'a'; 9 << 20]);
    repo.ok("evidence feature").says("path-changed logo.png").says("(binary): logo.png").says("8 MiB");
    repo.git("checkout -q logo.png big.txt");
    std::thread::sleep(std::time::Duration::from_millis(1100));
    repo.commit_all("Later");
    repo.cloned("shallow", "--depth 1").ok("evidence feature").says("git fetch --unshallow").omits("No findings");
    repo.edit_state(|state| {
        state["epics"][0]["links"][0]["pausedAtSha"] = "0123456789012345678901234567890123456789".into()
    });
    repo.ok("evidence feature").says("last commit before pausedAt").omits("No findings");
    std::fs::remove_file(repo.path("docs/plans/plan.md")).unwrap();
    repo.ok("evidence feature --since HEAD").says("docs/plans/plan.md does not exist").omits("No findings");
    repo.refuses("evidence fix", "--since");
}

const SPEC: &str = "openspec/specs/auth/login/spec.md";
const DELTA: &str = "openspec/changes/feature/specs/auth/login/spec.md";

fn requirement(section: &str, lines: &str) -> String {
    format!("## {section}\n\n### Requirement: Session length\n{lines}\n")
}

/// The plan adds a line to a requirement, and the detour `fix` is under way.
fn planning(section: &str) -> Repo {
    let repo = Repo::new();
    repo.write(SPEC, requirement("Requirements", "It SHALL last 30 days."));
    repo.write(DELTA, requirement(section, "It SHALL last 30 days.\nOAuth SHALL renew it."));
    let repo = repo.with_change();
    repo.ok("push-detour --detour fix --reason x");
    repo
}

fn colliding() -> Repo {
    let repo = planning("MODIFIED Requirements");
    repo.commit(SPEC, &requirement("Requirements", "It SHALL last 1 hour."));
    repo.finish("fix").says("requirement-collision auth/login/Session length");
    repo.ok("evidence")
        .says("before: It SHALL last 30 days.")
        .says("now: It SHALL last 1 hour.")
        .says("OAuth SHALL renew it.");
    repo.ok("record-reconcile feature --detour fix --verdict valid");
    repo.pass_gate2("feature");
    repo
}

#[test]
fn a_collision_outlives_a_valid_verdict_until_the_delta_is_mended() {
    let repo = colliding();
    assert_eq!(repo.codes("feature"), ["requirement-collision"]);
    repo.bash("openspec archive feature").blocks("would undo");
    repo.write(DELTA, requirement("MODIFIED Requirements", "It SHALL last 30 days.\nOAuth SHALL extend it."));
    assert_eq!(repo.codes("feature"), ["requirement-collision"]);
    repo.write(DELTA, requirement("MODIFIED Requirements", "It SHALL always last 30 days\nOAuth SHALL renew it."));
    assert_eq!(repo.codes("feature"), ["requirement-collision"]);
    repo.write(DELTA, requirement("MODIFIED Requirements", "It SHALL last 2 hours.\nOAuth SHALL renew it."));
    assert_eq!(repo.codes("feature"), [""; 0]);
    repo.write(DELTA, requirement("modified requirements", "It SHALL last 1 hour.\r\nOAuth SHALL renew it."));
    repo.ok("check feature");
}

#[test]
fn a_verdict_can_overwrite_a_collision_by_name() {
    let repo = colliding();
    repo.refuses(
        "record-reconcile feature --detour fix --verdict valid --overwrite other",
        "auth/login/Session length",
    );
    repo.follow(&repo.pm("check feature").out, "record-reconcile");
    repo.bash("openspec archive feature").passes();
}

#[test]
fn removals_additions_and_the_detours_own_change_collide_too() {
    let expected = ["requirement-collision auth/login/Session length"];
    let repo = planning("REMOVED Requirements");
    assert_eq!(findings(&repo, "feature"), [""; 0]);
    repo.write(
        "openspec/changes/fix/specs/auth/login/spec.md",
        requirement("MODIFIED Requirements", "It SHALL last 1 hour."),
    );
    assert_eq!(findings(&repo, "feature"), expected);
    let repo = planning("ADDED Requirements");
    let without = repo.commit(SPEC, "## Requirements\n");
    repo.commit(SPEC, &requirement("Requirements", "It SHALL last 1 hour."));
    assert_eq!(findings(&repo, &format!("feature --since {without}")), expected);
}

#[test]
fn a_collision_stands_while_the_plan_lacks_what_the_detour_added() {
    let repo = planning("MODIFIED Requirements");
    repo.commit(SPEC, &requirement("Requirements", "It SHALL last 30 days.\nFive failures SHALL lock the account."));
    repo.finish("fix");
    repo.ok("record-reconcile feature --detour fix --verdict valid");
    repo.pass_gate2("feature");
    repo.refuses("remove-epic feature", "would undo");
    repo.write(DELTA, requirement("MODIFIED Requirements", "It SHALL last 30 days.\nOAuth SHALL extend it."));
    assert_eq!(repo.codes("feature"), ["requirement-collision"]);
    repo.write(
        DELTA,
        requirement("MODIFIED Requirements", "It SHALL last 30 days.\nFive failures SHALL lock an account."),
    );
    repo.ok("check feature");
}

#[test]
fn a_change_far_along_a_line_is_shown() {
    let line = |end: &str| format!("{}{end}\n", "so on and so forth, ".repeat(20));
    let repo = paused_with("`notes.txt`", &[("notes.txt", &line("for 30 days"))]);
    repo.write("notes.txt", line("for 1 hour"));
    repo.ok("evidence feature").says("for 30 days").says("for 1 hour");
}

#[test]
fn a_detours_commit_in_the_second_of_the_pause_is_not_the_base() {
    let repo = paused_with("`src/new.rs`", &[]);
    repo.commit("src/new.rs", "x");
    repo.finish("fix");
    let made = repo.git("log -1 --format=%cI");
    repo.edit_state(|state| {
        let link = &mut state["epics"][0]["links"][0];
        (link["pausedAtSha"], link["pauses"][0]["pausedAt"]) = (Value::Null, made.into());
    });
    assert_eq!(findings(&repo, "feature"), ["path-created src/new.rs"]);
}
