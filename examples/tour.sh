#!/usr/bin/env bash
# Plays a whole detour in a scratch git repository. Set PM_ENGINE to use a binary instead of building one.
set -euo pipefail

if [ -z "${PM_ENGINE:-}" ]; then
  source=$(cd "$(dirname "$0")/.." && pwd)
  cargo build --release --locked --manifest-path "$source/Cargo.toml"
  PM_ENGINE=${CARGO_TARGET_DIR:-$source/target}/release/pm-engine
fi
PATH=$(cd "$(dirname "$PM_ENGINE")" && pwd):$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
unset CLAUDE_PROJECT_DIR

say() { printf '\n# %s\n' "$*"; }
run() { printf '$ %s\n' "$1"; eval "$1"; }
# Asks the guard what Claude Code asks it before an edit, and checks the answer.
agent_edits() {
  local status=0
  printf '{"tool_name":"Edit","tool_input":{"file_path":"%s"}}' "$1" | pm-engine gate-guard 2>&1 || status=$?
  echo "(the guard exits $status)"
  [ "$status" = "$2" ]
}

git init -q -b main
git config user.name Tour
git config user.email tour@example.com
mkdir -p src docs
cat > src/auth.rs <<'RUST'
pub fn check_token(token: &str) -> bool {
    let trimmed = token.trim();
    let known = trimmed.starts_with("v1.");
    known && trimmed.len() > 8
}
RUST
cat > docs/oauth.md <<'PLAN'
# OAuth login

- [x] Register the client
- [ ] Accept OAuth tokens in `check_token` (`src/auth.rs`)
- [ ] Add the login button
PLAN
git add -A
git commit -qm 'Start'

say 'Register the work in hand.'
run 'pm-engine init'
run "pm-engine add-epic add-oauth --title 'OAuth login' --plan docs/oauth.md --status active"
run "git add -A && git commit -qm 'Track the plan'"

say 'Something comes up. Park the work.'
run "pm-engine push-detour --detour fix-login --reason 'login returns 500'"
run 'pm-engine status'

say 'The fix moves the very code that the plan relies on.'
run 'git mv src/auth.rs src/session.rs'
run "sed -i.bak 's/check_token/verify_session/' src/session.rs && rm src/session.rs.bak"
run "git add -A && git commit -qm 'Verify sessions in one place'"
run 'pm-engine update-epic fix-login --status archived'

say 'Resume. The plan is stale, and an agent may not write until it has been checked.'
run 'pm-engine pop-detour'
agent_edits src/auth.rs 2

say 'This is what the reviewer is shown.'
run 'pm-engine evidence'

say 'The verdict lifts the block, and the amendment is the next step.'
run "pm-engine record-reconcile add-oauth --detour fix-login --verdict invalidated --amendment 'Use verify_session in src/session.rs'"
agent_edits docs/oauth.md 0
run "sed -i.bak 's/check_token/verify_session/; s/auth.rs/session.rs/' docs/oauth.md && rm docs/oauth.md.bak"
run 'pm-engine next'
run 'pm-engine history'
