//! The hooks as processes. The host runs the tool on any exit but 2, so a crash must exit 2 as well.

use super::output::{Output, print_json, print_to_stderr, print_warnings};
use crate::hooks::{self, Answer};
use crate::store::files;
use crate::workspace::Context;
use crate::{limits, text};

const BLOCK: u8 = 2;

/// Judge one tool call (PreToolUse)
///
/// Reads the hook's payload on stdin. Passes in silence with 0, or blocks with 2 and a reason on stderr.
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  echo '{"tool_name":"Bash","tool_input":{"command":"rm a.txt"}}' | pm-engine gate-guard"#)]
pub struct GuardArgs {}

/// Brief the reconciler agent and record its verdict
///
/// Reads a PreToolUse, SubagentStart or SubagentStop payload on stdin.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pm-engine reconciler-hook < payload.json")]
pub struct ReconcilerArgs {}

/// Empty if it is too large, which reads as a payload that cannot be made out.
fn payload() -> Vec<u8> {
    files::read_stream(std::io::stdin().lock(), 4096, limits::PAYLOAD_BYTES).unwrap_or_default()
}

pub fn guard(context: &Context, json: bool) -> u8 {
    let answer = hooks::guard::run(context, &text::decode(&payload()), block_on_crash);
    if json {
        let reason = if let Answer::Block(reason) = &answer { Some(reason) } else { None };
        let _ = print_json(&serde_json::json!({ "blocked": reason.is_some(), "reason": reason }));
    }
    give(answer)
}

pub fn reconciler(context: &Context) -> u8 {
    let answer = hooks::reconciler::run(context, &text::decode(&payload()));
    if matches!(answer, Ok(Answer::Pass | Answer::Say(_))) {
        print_warnings(context);
    }
    answer.map_or_else(|error| Output::new(false).refuse(&error.into()), give)
}

fn give(answer: Answer) -> u8 {
    match answer {
        Answer::Pass => 0,
        Answer::Say(value) => u8::from(print_json(&value).is_err()),
        Answer::Block(reason) => {
            print_to_stderr(&(reason + "\n"));
            BLOCK
        }
    }
}

fn block_on_crash() {
    std::panic::set_hook(Box::new(|panic| {
        let cause = text::clip(&panic.to_string(), 300);
        print_to_stderr(&format!("pm-engine blocked this call after an internal error: {cause}\n"));
        std::process::exit(BLOCK.into());
    }));
    #[cfg(unix)]
    {
        // Running out of stack or memory aborts instead of panicking.
        extern "C" fn on_abort(_: libc::c_int) {
            // SAFETY: `_exit` may be called from a signal handler.
            unsafe { libc::_exit(BLOCK.into()) }
        }
        // SAFETY: the handler touches no state.
        unsafe { libc::signal(libc::SIGABRT, on_abort as *const () as libc::sighandler_t) };
    }
}
