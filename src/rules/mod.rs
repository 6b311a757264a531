//! The decisions. Time, plans and git facts come in as arguments.

mod collision;
pub mod detour;
pub mod guard;
pub mod lost;
pub mod mending;
pub mod merge;
pub mod next;
pub mod pointer;
pub mod readiness;
pub mod reconcile;
pub mod structure;
