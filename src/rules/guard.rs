//! What the guard blocks, given the state and what a tool call would do.

use super::reconcile::{self, Owed};
use crate::model::{EpicId, Frame, State, paths};
use crate::shell::{Effect, PointerChange, Reach, Shape, Target};

/// Why writes are held in a project.
#[derive(Debug, Clone)]
pub enum Hold {
    Owed(Owed),
    /// The detour is archived and nobody resumed.
    NotResumed(Frame),
    /// The optional hold: the text of the amendments, and the plan's own files.
    Amendments {
        pending: String,
        plan: Vec<String>,
    },
}

/// The holds that the state alone decides.
pub fn hold(state: &State) -> Option<Hold> {
    let active = state.active();
    if let Some(owed) = active.and_then(|epic| reconcile::owed(state, epic)) {
        return Some(Hold::Owed(owed));
    }
    let is_finished = |frame: &&Frame| state.get(&frame.spawned_detour).is_some_and(|detour| detour.is_archived());
    let frame = state.stack().last().filter(is_finished).filter(|_| active.is_none_or(|epic| epic.is_archived()))?;
    (frame.is_armed() || frame.already_owed).then(|| Hold::NotResumed(frame.clone()))
}

impl Hold {
    /// Whether a write to a target in the project may go ahead all the same.
    pub fn spares(&self, target: &Target, root: &str) -> bool {
        let lies_in = |folder: &str| target.beneath(&format!("{root}/{folder}")).is_some();
        match self {
            Self::Owed(_) => false,
            Self::NotResumed(_) => lies_in(paths::OPENSPEC),
            Self::Amendments { plan, .. } => lies_in(paths::OPENSPEC) || plan.iter().any(|file| lies_in(file)),
        }
    }

    /// The shape of an effect that this hold blocks, and what has it. `resolve` follows links.
    pub fn blocks(
        &self,
        effect: &Effect,
        state: &State,
        root: &str,
        resolve: impl Fn(&Target) -> Target,
    ) -> Option<(Shape, String)> {
        let is_held = |target: &Target| target.may_touch(root) && !self.spares(target, root);
        match effect {
            // OpenSpec writes under `openspec/`, which only an owed reconcile holds.
            Effect::Archive { folder, .. } if matches!(self, Self::Owed(_)) && is_held(&resolve(folder)) => {
                Some((Shape::Tool, "`openspec archive`".into()))
            }
            Effect::Write { shape, by, target } if is_held(target) || is_held(&resolve(target)) => {
                Some((*shape, if by == ">" { format!("`> {target}`") } else { format!("`{by}`") }))
            }
            Effect::InlineCode { by, .. } => Some((Shape::InlineCode, format!("program text for `{by}`"))),
            Effect::Opaque { cause } => Some((Shape::Opaque, cause.clone())),
            Effect::Pointer { by, change, folder } => match self {
                Self::Owed(owed) if is_held(&resolve(folder)) && leaves(change, &owed.epic, state) => {
                    Some((Shape::Sidestep, format!("`{by}`")))
                }
                _ => None,
            },
            _ => None,
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Owed(owed) => format!(
                "{}.\nRun /pm:resume: a fresh reviewer checks the plan, and its verdict lifts the block.",
                owed.describe()
            ),
            Self::NotResumed(frame) => format!(
                "the detour '{}' is archived, and nobody resumed '{}'.\nRun /pm:resume before writing outside openspec/.",
                frame.spawned_detour, frame.paused_epic
            ),
            Self::Amendments { pending, .. } => {
                format!("{pending}.\nAmend the plan first; its files and stories stay editable.")
            }
        }
    }
}

fn leaves(change: &PointerChange, owing: &EpicId, state: &State) -> bool {
    match change {
        PointerChange::Clear => true,
        PointerChange::Activate(id) => !id.eq_ignore_ascii_case(owing.as_str()),
        PointerChange::Deactivate(id) => id.eq_ignore_ascii_case(owing.as_str()),
        PointerChange::EndPause => !state.stack().is_empty(),
    }
}

pub fn is_state_file(target: &Target, root: &str) -> bool {
    target.hits(root, paths::CONDUCTOR, paths::file_name(paths::STATE))
}

/// Whether the effect would edit, overwrite or remove the state by other means than git.
pub fn rewrites_state(effect: &Effect, root: &str, resolve: impl Fn(&Target) -> Target) -> bool {
    const WRITING: &[&str] = &[
        "set-content",
        "add-content",
        "clear-content",
        "out-file",
        "move-item",
        "write",
        "dump(",
        "'w",
        "\"w",
        "'a'",
        "\"a\"",
        "r+",
        "unlink",
        "remove",
        "rename",
        "rmtree",
        "rmsync",
        "\">",
        "'>",
    ];
    match effect {
        Effect::Write { shape, target, .. } => {
            *shape != Shape::Git && (is_state_file(target, root) || is_state_file(&resolve(target), root))
        }
        Effect::InlineCode { text, .. } => {
            let text = text.to_lowercase().replace("stdout.write", "").replace("stderr.write", "");
            text.contains(paths::CONDUCTOR)
                && text.contains("state.json")
                && WRITING.iter().any(|word| text.contains(word))
        }
        _ => false,
    }
}

/// Those of the `live` changes that the effect would archive.
pub fn archived_by<'a>(
    effect: &Effect,
    root: &str,
    live: &'a [String],
    resolve: impl Fn(&Target) -> Target,
) -> Vec<&'a String> {
    let named = |pattern: &str| live.iter().filter(|id| crate::shell::segment_could_be(pattern, id)).collect();
    match effect {
        Effect::Archive { change, folder } if resolve(folder).may_touch(root) => match change {
            Some(change) => named(paths::file_name(change.trim_end_matches('/'))),
            None => live.iter().collect(),
        },
        Effect::Transfer { from, to } if resolve(to).beneath(&format!("{root}/{}", paths::ARCHIVE)).is_some() => {
            let from = resolve(from);
            match from.beneath(&format!("{root}/{}", paths::CHANGES)).as_deref() {
                Some([change]) | Some([change, _]) if *change != "archive" => named(change),
                None if from.may_touch(&format!("{root}/{}", paths::CHANGES)) => live.iter().collect(),
                _ => Vec::new(),
            }
        }
        _ => Vec::new(),
    }
}

/// The target of an edit tool.
pub fn edited(path: &str) -> Target {
    Target::new(path, Reach::Entry)
}
