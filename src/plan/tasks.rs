//! Checkbox lines, recognised as OpenSpec 1.13 recognises them.

#[derive(Debug, PartialEq, Eq)]
pub struct Task<'a> {
    /// What stands before the box, and after it.
    around_box: (&'a str, &'a str),
    pub done: bool,
    pub title: &'a str,
}

/// JavaScript's idea of white space, which OpenSpec uses.
fn is_space(c: char) -> bool {
    (c.is_whitespace() && c != '\u{85}') || c == '\u{feff}'
}

/// The text after a list marker such as `-` or `12.`.
pub fn after_list_marker(line: &str) -> Option<&str> {
    let line = line.trim_start_matches(is_space);
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    match line.len() - after_digits.len() {
        0 => line.strip_prefix(['-', '*', '+']),
        1..=9 => after_digits.strip_prefix(['.', ')']),
        _ => None,
    }
}

pub fn parse(line: &str) -> Option<Task<'_>> {
    let from_box = after_list_marker(line)?.trim_start_matches(is_space);
    let (inside, rest) = from_box.strip_prefix('[')?.split_once(']')?;
    let mark = inside.trim_matches(is_space);
    // `[x](url)` and `[x][ref]` are links, but a link's text is never only spaces.
    let is_link = rest.starts_with(['(', '[']) && (inside.is_empty() || !mark.is_empty());
    (mark.encode_utf16().count() <= 1 && !is_link).then(|| Task {
        around_box: (&line[..line.len() - from_box.len()], rest),
        done: mark.eq_ignore_ascii_case("x"),
        title: rest.trim_matches(is_space),
    })
}

/// The text with every box empty and every line ended by a bare newline.
pub fn untick(text: &str) -> String {
    let mut unticked = String::with_capacity(text.len());
    for line in text.lines() {
        match parse(line) {
            Some(Task { around_box: (before, after), .. }) => unticked.extend([before, "[ ]", after, "\n"]),
            None => unticked.extend([line, "\n"]),
        }
    }
    unticked
}
