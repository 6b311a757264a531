//! A command line in, its effects out. The line is parsed and unquoted as a shell would, and never run.

mod awk;
mod calls;
mod files;
mod find;
mod git;
mod interpreters;
mod options;
mod sed;
pub mod table;
mod target;
mod walk;
mod words;
mod wrappers;
mod written;

use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

pub use target::{Reach, Target, segment_could_be};

use crate::limits;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Redirect,
    InPlace,
    FileOp,
    Git,
    Tool,
    InlineCode,
    Opaque,
    Sidestep,
}

impl Shape {
    pub fn name(self) -> &'static str {
        match self {
            Self::Redirect => "redirect",
            Self::InPlace => "in-place",
            Self::FileOp => "file-op",
            Self::Git => "git",
            Self::Tool => "tool",
            Self::InlineCode => "inline-code",
            Self::Opaque => "opaque",
            Self::Sidestep => "sidestep",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Effect {
    Write {
        shape: Shape,
        by: String,
        target: Target,
    },
    /// A file or folder is moved or copied.
    Transfer {
        from: Target,
        to: Target,
    },
    InlineCode {
        by: String,
        text: String,
    },
    Opaque {
        cause: String,
    },
    /// A `pm-engine` call that may move the active pointer.
    Pointer {
        by: String,
        change: PointerChange,
        folder: Target,
    },
    /// `openspec archive`; `None` when the line does not name the change in plain words.
    Archive {
        change: Option<String>,
        folder: Target,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PointerChange {
    Clear,
    Activate(String),
    Deactivate(String),
    EndPause,
}

/// Where the line would run.
#[derive(Debug, Clone)]
pub struct Surroundings {
    pub cwd: String,
    pub home: Option<String>,
    pub exists: fn(&Path) -> bool,
}

const PATIENCE: Duration = Duration::from_millis(600);

/// Everything that the line may do to files or to the active pointer.
pub fn effects(line: &str, surroundings: &Surroundings) -> Vec<Effect> {
    let mut effects = bounded_effects(line, surroundings);
    if effects.iter().any(|effect| matches!(effect, Effect::Opaque { .. })) {
        effects.extend(mentioned_archiving(line, surroundings));
    }
    effects
}

/// PowerShell is not parsed. Resuming takes pm-engine itself, though, and a plain call of it reads the same in any shell.
pub fn powershell_effects(line: &str, surroundings: &Surroundings) -> Vec<Effect> {
    if line.starts_with("pm-engine ") && !line.contains([';', '|', '&', '>', '(', '`', '$', '\n']) {
        return effects(line, surroundings);
    }
    let unread = [
        Effect::Opaque { cause: "PowerShell".into() },
        Effect::InlineCode { by: "PowerShell".into(), text: line.into() },
    ];
    unread.into_iter().chain(mentioned_archiving(line, surroundings)).collect()
}

/// For a line that cannot be read: the words `openspec archive`, wherever they stand.
fn mentioned_archiving(line: &str, surroundings: &Surroundings) -> Option<Effect> {
    let rest = line
        .split("openspec")
        .skip(1)
        .find_map(|rest| rest.trim_start_matches(|c| c != ' ').trim_start().strip_prefix("archive"))?;
    let arguments = rest.split([';', '|', '&', '\n']).next().unwrap_or_default();
    let word = arguments.split([' ', '"', '\'', ')']).find(|word| !word.is_empty() && !word.starts_with('-'));
    let change = word.filter(|word| !word.contains(['$', '`', '(', '%'])).map(str::to_owned);
    Some(Effect::Archive { change, folder: Target::new(&surroundings.cwd, Reach::Entry) })
}

fn bounded_effects(line: &str, surroundings: &Surroundings) -> Vec<Effect> {
    let opaque = |cause: &str| vec![Effect::Opaque { cause: cause.into() }];
    if line.len() > limits::COMMAND_BYTES {
        return opaque("a command over 1 MiB");
    }
    if bracket_depth(line) > 4 * limits::COMMAND_DEPTH {
        return opaque(walk::TOO_DEEP);
    }
    if line.len() <= 400 && line.matches(['(', '{', '[', '`']).count() <= 8 {
        return walk::effects(line, surroundings);
    }
    // The parser recurses and backtracks, and a crash or a hang would open the gate: give it room and a deadline.
    let stack = (16 << 20) + (line.len() << 11);
    let (line, surroundings, (sender, receiver)) = (line.to_owned(), surroundings.clone(), mpsc::channel());
    let _ =
        std::thread::Builder::new().stack_size(stack).spawn(move || sender.send(walk::effects(&line, &surroundings)));
    receiver.recv_timeout(PATIENCE).unwrap_or_else(|_| opaque("a command too intricate to read"))
}

/// Ignores quoting, so it only spares the parser what is plainly too deep.
fn bracket_depth(line: &str) -> usize {
    let step = |depth: &mut usize, byte| {
        match byte {
            b'(' | b'{' => *depth += 1,
            b')' | b'}' => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    };
    line.bytes().scan(0, step).max().unwrap_or(0)
}
