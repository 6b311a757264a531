//! The library behind the `pm-engine` binary. It is not a stable interface; `docs/architecture.md` describes it.

pub mod limits;
mod parallel;
pub mod refusal;
pub mod text;

pub mod model;
pub mod plan;
pub mod shell;

pub mod rules;

pub mod git;
pub mod store;
pub mod workspace;

pub mod evidence;
pub mod survey;

pub mod view;

pub mod plugin;
pub mod session;

pub mod hooks;
pub mod verbs;

pub mod cli;
