use serde_json::{Value, json};

use crate::support::{Repo, data};

fn progress(repo: &Repo, id: &str) -> (Value, Value) {
    let progress = &repo.json(&format!("show {id}"))["progress"];
    (progress["done"].clone(), progress["total"].clone())
}

#[test]
fn checkboxes_count_as_openspec_counts_them() {
    let repo = Repo::new().with_change();
    for line in data("task-forms.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        repo.write("openspec/changes/feature/tasks.md", case["text"].as_str().unwrap());
        assert_eq!(progress(&repo, "feature"), (case["done"].clone(), case["total"].clone()), "{line}");
    }
}

#[test]
fn progress_adds_stories_to_the_files_that_the_schema_tracks() {
    let repo = Repo::new().with_change();
    repo.write(
        "openspec/schemas/own/schema.yaml",
        "artifacts:\n  - id: steps\n    generates: steps/*.md\napply:\n  tracks: steps/*.md\n",
    );
    repo.write("openspec/changes/feature/.openspec.yaml", "schema: own\n");
    repo.write("openspec/changes/feature/steps/a.md", "- [x] a\n\n- [ ] b\n");
    repo.ok("update-epic feature --add-story c");
    assert_eq!(progress(&repo, "feature"), (json!(1), json!(3)));
    repo.ok("next").says("b (openspec/changes/feature/steps/a.md:3)");
}

#[test]
fn a_missing_plan_is_not_all_done() {
    let repo = Repo::new();
    repo.ok("add-epic a --status active --plan docs/a.md").warns("does not exist");
    assert_eq!(repo.json("next")["action"], "plan");
    assert_eq!(repo.codes("a --strict"), ["plan-missing"]);
    repo.write("docs/a.md", vec![b'\n'; (8 << 20) + 1]);
    repo.ok("next").says("limit of 8 MiB").says("mend that file");
}

#[test]
fn sync_registers_changes_and_plans_and_a_removed_epic_stays_removed() {
    let repo = Repo::new();
    repo.change("Odd_Name");
    repo.write("docs/superpowers/plans/2027-01-02-search.MD", "# Faster search\n- [ ] a\n");
    repo.ok("sync").says("Odd_Name, 2027-01-02-search");
    let plan = repo.epic("2027-01-02-search");
    assert_eq!([&plan["title"], &plan["lane"], &plan["status"]], ["Faster search", "superpowers", "untriaged"]);
    assert_eq!(repo.epic("Odd_Name")["lane"], "openspec");
    repo.ok("remove-epic Odd_Name");
    repo.ok("remove-epic 2027-01-02-search");
    repo.unchanged_by(|| repo.ok("sync"));
}

#[test]
fn a_lane_that_nobody_chose_becomes_openspec_and_cannot_be_left() {
    let repo = Repo::active();
    repo.ok("push-detour --detour fix --reason x");
    repo.change("fix");
    repo.refuses("update-epic fix --status archived", "no Gate 2 pass");
    repo.refuses("update-epic fix --lane claude-code --status archived", "stays on the openspec lane");
    repo.change("new");
    repo.refuses("add-epic new --lane decision", "stays on the openspec lane");
}

#[test]
fn an_old_archive_never_ends_a_newer_change() {
    let repo = Repo::git_with("");
    repo.change("feature");
    repo.move_to_archive("feature");
    let repo = repo.initialised().with_change();
    std::fs::remove_dir_all(repo.path("openspec/changes/feature")).unwrap();
    repo.ok("sync").omits("in the archive");
    assert_eq!(repo.epic("feature")["status"], "active");
    repo.ok("check");
}

#[test]
fn a_new_change_does_not_inherit_the_review_of_one_that_shipped() {
    let repo = Repo::new().with_change();
    repo.pass_gate2("feature");
    repo.move_to_archive("feature");
    repo.ok("sync").says("Archived feature");
    repo.change("feature");
    assert_eq!(repo.codes("feature"), ["gate2-missing"]);
}
