//! The real binary, on real git repositories.

mod support;

mod archive_gate;
mod attribution;
mod detours;
mod epics;
mod evidence;
mod files;
mod freshness;
mod guard;
mod plans;
mod reconcile;
mod shell_cases;
mod shell_differential;
