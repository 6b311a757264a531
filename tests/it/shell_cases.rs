use serde_json::Value;

use crate::support::{Repo, data};

fn assert_all_right(cases: impl Iterator<Item = (String, String)>) {
    let repo = Repo::owing();
    let misjudged = |(expected, command): (String, String)| {
        let run = repo.bash(&command);
        let is_right = if expected == "pass" {
            run.status == 0
        } else {
            run.status == 2 && run.err.contains(&format!("({expected}: "))
        };
        (!is_right).then(|| format!("{expected}: {command:?}: {}", run.err.lines().next().unwrap_or("passed")))
    };
    let wrong: Vec<_> = cases.filter_map(misjudged).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn what_agents_usually_type() {
    assert_all_right(data("shell-commands.jsonl").lines().map(|line| {
        let case: Value = serde_json::from_str(line).unwrap();
        let expected = if case["expect"] == "pass" { "pass" } else { case["shape"].as_str().unwrap() };
        (expected.to_owned(), case["command"].as_str().unwrap().to_owned())
    }));
}

#[test]
fn the_corners_of_each_shape() {
    let cases = data("shell-more.txt");
    let cases = cases.lines().skip(1).map(|line| line.split_once(' ').unwrap_or((line, "")));
    assert_all_right(cases.map(|(expected, command)| (expected.to_owned(), command.replace('⏎', "\n"))));
}
