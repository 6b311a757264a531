//! Flags and steps that several verbs share.

pub mod archiving;
pub mod commits;
pub mod fields;
pub mod resuming;

use clap::builder::{PossibleValuesParser, TypedValueParser};

/// A parser for a closed list of words, which `--help` and the completions then show.
pub fn one_of<T: From<String> + Clone + Send + Sync + 'static>(
    words: &'static [&'static str],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(words).map(T::from)
}
