//! Claude Code's hook events: a payload in, an answer out.

pub mod guard;
mod payload;
pub mod reconciler;

pub enum Answer {
    Pass,
    /// JSON for the host.
    Say(serde_json::Value),
    /// The reason reaches the model.
    Block(String),
}
