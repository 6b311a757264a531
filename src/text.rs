//! Small helpers that keep users' text inert and short.

use std::borrow::Cow;
use std::fmt::Display;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Decodes a file as UTF-8, or as whatever its byte-order mark names.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text on one line, with nothing that a terminal would act on.
pub fn one_line(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    let visible = |c: char| match c {
        c if !is_unprintable(c) => c,
        c if c.is_whitespace() => ' ',
        _ => '\u{fffd}',
    };
    text.chars().map(visible).collect()
}

/// One line of at most `columns` terminal cells, and about as many characters.
pub fn clip(text: &str, columns: usize) -> String {
    let text = one_line(text);
    if text.len() <= columns || (text.width() <= columns && text.chars().count() <= columns) {
        return text.into_owned();
    }
    let mut used = 0;
    let fits = |c: &char| {
        // An emoji selector widens the character before it, so nothing counts as zero.
        used += c.width().unwrap_or(1).max(1);
        used < columns
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// The word as a POSIX shell must see it.
pub fn quote(word: &str) -> String {
    let word = one_line(word);
    shlex::try_quote(&word).map_or_else(|_| "''".into(), Cow::into_owned)
}

/// "a, b, c and 4 more".
pub fn some_of<T: Display>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(most).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

/// "1 file", "2 files".
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// The word that a unit enum has in JSON.
pub fn word_for(value: impl serde::Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().to_owned()
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    use sha2::Digest;
    sha2::Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The rest of `text` after a prefix in any letter case.
pub fn strip_prefix_caseless<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(prefix.len())?;
    head.eq_ignore_ascii_case(prefix).then_some(rest)
}
