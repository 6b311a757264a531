//! A file for each verb: its arguments, whose doc comments are its help, and a `run` that returns a report.

pub mod add_epic;
pub mod brief;
pub mod check;
pub mod clear_active;
pub mod doctor;
pub mod drop_detour;
pub mod evidence;
pub mod history;
pub mod init;
pub mod install;
pub mod list;
pub mod log_detour;
pub mod merge_state;
pub mod next;
pub mod pop_detour;
pub mod push_detour;
pub mod record_gate_review;
pub mod record_reconcile;
pub mod remove_epic;
pub mod render;
pub mod repair;
pub mod set_active;
pub mod set_gate_guard;
pub mod show;
pub mod status;
pub mod sync;
pub mod uninstall;
pub mod update_epic;

mod common;
