use serde_json::json;

use crate::support::{BINARY, Repo, Run, STATE, data};

#[test]
fn real_payloads_are_blocked_only_while_a_reconcile_is_owed() {
    let repo = Repo::owing();
    let root = json!(repo.root).to_string();
    let ask = |name: &str| {
        let payload =
            data(&format!("payloads/PreToolUse.{name}.json")).replace("/home/user/project", root.trim_matches('"'));
        repo.unchanged_by(|| repo.run(BINARY, "gate-guard", payload.as_bytes()))
    };
    let writers = ["Edit", "Write", "Write.in-subagent", "NotebookEdit", "Monitor", "mcp__fs__write_file"];
    for name in writers {
        ask(name).blocks("/pm:resume").omits("record-reconcile");
    }
    ask("Agent").passes();
    repo.ok("record-reconcile feature --detour fix --verdict valid");
    for name in writers {
        ask(name).passes();
    }
}

#[test]
fn while_owed_every_edit_is_blocked_and_other_tools_pass() {
    let repo = Repo::owing();
    for path in ["openspec/changes/a/tasks.md", "README.md", "../elsewhere.txt"] {
        repo.edit(path).blocks("'fix'");
    }
    repo.guard("MultiEdit", json!({ "file_path": "a" })).exits(2);
    repo.guard("PowerShell", json!({ "command": "Set-Content a b" })).blocks("opaque");
    repo.guard("PowerShell", json!({ "command": "pm-engine evidence" })).passes();
    repo.guard("Read", json!({ "file_path": "a" })).passes();
    repo.guard("mcp__fs__read_file", json!({ "path": ["a"] })).passes();
    repo.guard("Monitor", json!({ "ws": {} })).passes();
    assert!(repo.bash("sed -i s/a/b/ f").blocks("in-place").err.lines().count() <= 4);
}

#[test]
fn a_payload_that_cannot_be_read_counts_as_an_edit() {
    let (owing, idle) = (Repo::owing(), Repo::active());
    let deep = format!(r#"{{"tool_name":"Write","tool_input":{}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    for payload in [
        &b""[..],
        b"{",
        b"[]",
        b"null",
        b"\xff\xfe\x00",
        br#"{"tool_name":"Bash","tool_input":{"command":5}}"#,
        deep.as_bytes(),
    ] {
        owing.run(BINARY, "gate-guard", payload).exits(2);
        idle.run(BINARY, "gate-guard", payload).passes();
        Repo::folder().run(BINARY, "gate-guard", payload).passes();
    }
    owing
        .run(
            BINARY,
            "gate-guard",
            "\u{feff}{\r\n\"tool_name\": \"Bash\",\r\n\"tool_input\": {\"command\": \"ls é\"}}\r\n".as_bytes(),
        )
        .passes();
}

#[test]
fn huge_and_deep_commands_get_an_answer() {
    let repo = Repo::owing();
    let nested = [
        ("$(", ")"),
        ("$((", "))"),
        ("( ", " )"),
        ("${a:-", "}"),
        ("{ ", ";}"),
        ("if :; then ", "; fi"),
        ("$(( \")\" + ", "))"),
        ("sudo ", ""),
        ("eval ", ""),
    ];
    for (open, close) in nested {
        for depth in [70, 60_000] {
            repo.bash(&format!(": ; {}touch a{}", open.repeat(depth), close.repeat(depth)))
                .exits(2)
                .omits("internal error");
        }
    }
    // Without spaces this is arithmetic, so only its depth blocks it.
    repo.bash(&format!(": ; {}touch a{}", "(".repeat(60_000), ")".repeat(60_000))).exits(2).omits("internal error");
    repo.bash(&format!("echo {}", "a".repeat(1 << 20))).blocks("over 1 MiB");
    repo.bash(&format!("{}ls{}", "( ".repeat(20), " )".repeat(20))).passes();
    repo.bash(&"ls && ls | wc; ".repeat(500)).passes();
}

#[test]
fn unreadable_state_blocks_edits_and_lets_git_remedies_run() {
    let repo = Repo::active();
    repo.write(STATE, "<<<<<<< HEAD\n{}");
    repo.edit("src/auth.rs").blocks("pm-engine repair");
    repo.bash("git checkout -- .conductor/state.json && touch a").passes();
    repo.guard("mcp__fs__write_file", json!({ "path": "a" })).passes();
}

#[test]
fn an_archived_detour_that_nobody_resumed_blocks_outside_openspec() {
    let repo = Repo::active();
    repo.ok("push-detour --detour fix --reason x");
    repo.ok("update-epic fix --status archived");
    repo.edit("src/auth.rs").blocks("nobody resumed");
    repo.bash("cd openspec && touch ../a").blocks("nobody resumed");
    repo.guard("mcp__fs__edit_file", json!({ "path": "src/auth.rs" })).exits(2);
    repo.edit("openspec/specs/a/spec.md").passes();
    repo.bash("echo x > openspec/project.md; git commit -am x; pm-engine pop-detour").passes();
    repo.guard("mcp__fs__edit_file", json!({ "path": "openspec/a.md" })).passes();
}

#[test]
fn moving_the_pointer_off_the_owing_epic_is_a_sidestep() {
    let repo = Repo::owing();
    for call in [
        "clear-active",
        "set-active other",
        "--json update-epic feature --status=later",
        "add-epic x --status Active",
        "-C . set-active \"$x\"",
    ] {
        repo.bash(&format!("pm-engine {call}")).blocks("sidestep");
    }
    for call in [
        "set-active feature",
        "push-detour --detour x --reason y",
        "update-epic other --status later",
        "update-epic feature --title clear-active",
        "pop-detour",
    ] {
        repo.bash(&format!("pm-engine {call}")).passes();
    }
}

#[test]
fn the_state_file_is_protected_at_all_times() {
    let repo = Repo::active();
    for path in [STATE, "src/../.conductor/state.json", ".Conductor/State.JSON"] {
        repo.edit(path).blocks("state.json");
    }
    let writes = [
        "jq . .conductor/state.json > /tmp/s && mv /tmp/s .conductor/state.json",
        "cd .conductor && sed -i s/true/false/ state.json",
        "rm -rf .conductor",
        "rm .conductor/*",
        "rm .cond'uct'or/state.{json,bak}",
        "mv .conductor /tmp/away",
        "cp /tmp/state.json .conductor/",
        "find . -name state.json -delete",
        "f=.conductor/state.json; : > \"$f\"",
        "echo {} | tee \"$ROOT/.conductor/state.json\"",
        "python3 -c \"import json; json.dump({}, open('.conductor/state.json', 'w'))\"",
    ];
    for command in writes {
        repo.bash(command).blocks("state.json");
    }
    let others = [
        "jq .active .conductor/state.json > active.txt",
        "cp .conductor/state.json backup.json",
        "git checkout HEAD -- .conductor/state.json",
        "rm -rf * src/state.json \"$tmp\"",
        "cp notes.md .conductor/",
        "find src -name '*.json' -delete",
        "python3 -c \"import json; print(json.load(open('.conductor/state.json'))['active'])\"",
    ];
    for command in others {
        repo.bash(command).passes();
    }
}

#[test]
fn an_edit_is_judged_by_its_target_and_a_worktree_answers_for_itself() {
    let main = Repo::active();
    main.commit_all("State");
    let worktree = main.at(main.path(".claude/worktrees/w"));
    main.write(".git/info/exclude", ".claude\n");
    main.git("worktree add -q .claude/worktrees/w");
    main.detour("fix", "");
    let in_session = |tool: &str, cwd: &Repo, input| {
        let payload = json!({ "cwd": cwd.root, "tool_name": tool, "tool_input": input }).to_string();
        Run::of(
            Repo::folder()
                .command(BINARY)
                .arg("gate-guard")
                .current_dir("/")
                .env("CLAUDE_PROJECT_DIR", main.path("src")),
            tool,
            payload.as_bytes(),
        )
    };
    in_session("Write", &worktree, json!({ "file_path": worktree.path("new/a.rs") })).passes();
    in_session("Bash", &worktree, json!({ "command": "touch a" })).passes();
    in_session("Write", &worktree, json!({ "file_path": main.path("new/a.rs") })).exits(2);
    in_session("Bash", &Repo::folder(), json!({ "command": format!("touch '{}'", main.path("a").display()) })).exits(2);
}

#[cfg(unix)]
#[test]
fn a_link_from_outside_leads_into_the_project() {
    let repo = Repo::owing();
    let link = repo.beside("shortcut").root;
    std::os::unix::fs::symlink(&repo.root, &link).unwrap();
    repo.bash(&format!("touch {}/a", link.display())).exits(2);
    repo.bash(&format!("touch {}-2/a", link.display())).passes();
}
