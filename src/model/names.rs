//! Identifiers and times. Stored values are taken as they are; typed ones are checked.

use std::fmt;
use std::str::FromStr;

use chrono::{DateTime, SecondsFormat, TimeDelta, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{limits, text};

macro_rules! string_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
        #[serde(transparent)]
        pub struct $name(String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.to_owned())
            }
        }

        impl std::borrow::Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&text::one_line(&self.0))
            }
        }
    };
}

string_type! {
    /// The name of an epic.
    EpicId
}
string_type! {
    /// A git object name.
    Sha
}
string_type! {
    /// UTC with milliseconds.
    Time
}

impl EpicId {
    /// The nearest id of the form `[a-z0-9][a-z0-9._-]*`; equal to `self` when that is well formed.
    pub fn well_formed(&self) -> Self {
        let allowed = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        let id: String = self.0.chars().map(|c| if allowed(c) { c.to_ascii_lowercase() } else { '-' }).collect();
        match id.trim_start_matches(['.', '_', '-']) {
            "" => "my-epic".into(),
            id => id.into(),
        }
    }

    /// The id as an argument in a printed command.
    pub fn arg(&self) -> String {
        text::quote(&self.0)
    }
}

impl Sha {
    pub fn short(&self) -> &str {
        if self.is_hex() { &self.0[..7] } else { &self.0 }
    }

    /// Whether this could name an object. Hand-edited state may hold `HEAD` or a branch, which must never be resolved.
    pub fn is_hex(&self) -> bool {
        (7..=64).contains(&self.0.len()) && self.0.bytes().all(|byte| byte.is_ascii_hexdigit())
    }
}

impl Time {
    pub fn instant(&self) -> Option<DateTime<Utc>> {
        DateTime::parse_from_rfc3339(&self.0).ok().map(|time| time.to_utc())
    }

    /// False when either time cannot be read.
    pub fn is_before(&self, other: &Self) -> bool {
        matches!((self.instant(), other.instant()), (Some(this), Some(other)) if this < other)
    }

    /// This time, or just after `earlier` when clocks disagree, so that stored order is causal order.
    pub fn after(&self, earlier: Option<&Self>) -> Self {
        match earlier.and_then(Self::instant) {
            Some(earlier) if self.instant() <= Some(earlier) => (earlier + TimeDelta::milliseconds(1)).into(),
            _ => self.clone(),
        }
    }

    pub fn date(&self) -> &str {
        self.0.get(..10).unwrap_or(&self.0)
    }
}

impl From<DateTime<Utc>> for Time {
    fn from(time: DateTime<Utc>) -> Self {
        Self(time.to_rfc3339_opts(SecondsFormat::Millis, true))
    }
}

/// Text that a user typed: not blank, and within the size limit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Text(String);

impl FromStr for Text {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim().is_empty() {
            Err("it is blank; give it some words".into())
        } else if text.len() > limits::TEXT_BYTES {
            Err("it is over the limit of 64 KiB for one text value; shorten it".into())
        } else {
            Ok(Self(text.to_owned()))
        }
    }
}

impl Text {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<Text> for String {
    fn from(text: Text) -> Self {
        text.0
    }
}
