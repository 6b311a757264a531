//! The stored state, as values. Nothing here touches the outside.

mod document;
mod epic;
mod journal;
mod layers;
mod link;
pub mod log;
mod names;
mod outline;
pub mod paths;
pub mod reprint;
mod review;
mod salvage;
mod state;
mod words;

pub use document::{StateFile, Unreadable};
pub use epic::*;
pub use journal::*;
pub use layers::Layered;
pub use link::*;
pub use names::*;
pub use review::*;
pub use state::{Header, State};
pub use words::*;

/// Keys that another tool or a later release wrote.
pub type Unknown = serde_json::Map<String, serde_json::Value>;

fn is_false(flag: &bool) -> bool {
    !flag
}
