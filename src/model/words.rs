//! Closed vocabularies. A typed word must be on the list; a stored word that is not stays as `Other`.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

macro_rules! vocabulary {
    ($name:ident, default $default:expr, { $($variant:ident = $word:literal),+ $(,)? }) => {
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(from = "String", into = "String")]
        pub enum $name {
            $($variant,)+
            Other(String),
        }

        impl $name {
            pub const WORDS: &[&str] = &[$($word),+];

            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$variant => $word,)+
                    Self::Other(word) => word,
                }
            }
        }

        impl Default for $name {
            fn default() -> Self {
                $default
            }
        }

        impl From<String> for $name {
            fn from(word: String) -> Self {
                $(if word.trim().eq_ignore_ascii_case($word) { return Self::$variant; })+
                Self::Other(word)
            }
        }

        impl From<$name> for String {
            fn from(word: $name) -> Self {
                word.as_str().to_owned()
            }
        }

        impl FromStr for $name {
            type Err = String;

            fn from_str(word: &str) -> Result<Self, String> {
                match Self::from(word.to_owned()) {
                    Self::Other(_) => Err(format!("choose one of {}", Self::WORDS.join(", "))),
                    known => Ok(known),
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&crate::text::one_line(self.as_str()))
            }
        }

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({ "type": "string", "examples": Self::WORDS })
            }
        }
    };
}

vocabulary!(Status, default Self::Untriaged, {
    Active = "active",
    Paused = "paused",
    Queued = "queued",
    Blocked = "blocked",
    Planned = "planned",
    Untriaged = "untriaged",
    Later = "later",
    Archived = "archived",
});

vocabulary!(Lane, default Self::OpenSpec, {
    OpenSpec = "openspec",
    Superpowers = "superpowers",
    ClaudeCode = "claude-code",
    Decision = "decision",
    External = "external",
});

vocabulary!(Priority, default Self::Unset, { P0 = "P0", P1 = "P1", P2 = "P2", P3 = "P3", Unset = "P?" });

vocabulary!(Role, default Self::Epic, { Epic = "epic", Detour = "detour" });

vocabulary!(LinkType, default Self::Other(String::new()), {
    DependsOn = "depends-on",
    Blocks = "blocks",
    RelatesTo = "relates-to",
    Supersedes = "supersedes",
    MayInvalidate = "may-invalidate",
    ResolvesBlockerFor = "resolves-blocker-for",
});

vocabulary!(Outcome, default Self::Delivered, {
    Delivered = "delivered",
    Killed = "killed",
    Superseded = "superseded",
    Abandoned = "abandoned",
    Declined = "declined",
    Unreconstructable = "unreconstructable",
});

impl Outcome {
    /// Known not to have been delivered, which a stored word such as `unknown` is not.
    pub fn is_undelivered(&self) -> bool {
        !matches!(self, Self::Delivered | Self::Other(_))
    }
}

vocabulary!(Ruling, default Self::Other(String::new()), { Valid = "valid", Invalidated = "invalidated" });

vocabulary!(Grade, default Self::Other(String::new()), { Pass = "pass", Fail = "fail" });
