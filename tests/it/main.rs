//! The real binary, on real git repositories.

mod support;

mod archive_gate;
mod attribution;
mod detours;
mod docs;
mod epics;
mod evidence;
mod files;
mod freshness;
mod guard;
mod merge_properties;
mod model;
mod plans;
mod plugin;
mod real_claude;
mod real_openspec;
mod reconcile;
mod reused_ids;
mod shell_cases;
mod shell_differential;
mod stand_in;
mod teams;
mod views;
