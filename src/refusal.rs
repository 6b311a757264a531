//! The error that users see: a cause, and the way out.

use schemars::JsonSchema;
use serde::Serialize;

/// Why a call was refused. Scripts match on this.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    Usage,
    NoProject,
    UnknownEpic,
    DuplicateId,
    InvalidValue,
    TooLarge,
    NothingToPause,
    NotActive,
    Archived,
    PausedOnStack,
    EmptyStack,
    DetourUnfinished,
    UncommittedWork,
    WorkNotMerged,
    ReconcileOwed,
    NotOwed,
    StillReferenced,
    MissingEvidence,
    NotACommit,
    NoGit,
    AttributionWithdrawn,
    Gate2Missing,
    Gate2Failed,
    Gate2Stale,
    ArchivedWithoutGate2,
    NotOurs,
    LockTimeout,
    StateUnreadable,
    Io,
}

impl Code {
    pub fn exit_status(self) -> u8 {
        match self {
            Self::LockTimeout => 9,
            Self::StateUnreadable => 11,
            _ => 1,
        }
    }

    pub fn because(self, message: impl Into<String>, remedy: impl Into<String>) -> Refusal {
        Refusal { code: self, message: message.into(), remedy: remedy.into() }
    }

    /// Shorthand for returning a refusal.
    pub fn refuse<T>(self, message: impl Into<String>, remedy: impl Into<String>) -> anyhow::Result<T> {
        Err(self.because(message, remedy).into())
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Refusal {
    pub code: Code,
    pub message: String,
    pub remedy: String,
}

impl From<anyhow::Error> for Refusal {
    fn from(error: anyhow::Error) -> Self {
        error.downcast().unwrap_or_else(|error| {
            Code::Io.because(format!("{error:#}"), "check free space and permissions, then run the command again")
        })
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Refusal {}
