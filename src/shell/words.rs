//! Words as the program will get them: unquoted, split and brace-expanded, with holes for what is not known yet.

use shuck_ast::{
    Assignment, AssignmentValue, HeredocBody, HeredocBodyPart, LiteralText, Span, Word, WordPart, WordPartNode,
};
use shuck_parser::parser::Parser;

use super::target::{HOLE, STAR};
use super::walk::Walker;
use super::written::{holds_operator, is_arithmetic, next_substitution, slice};
use crate::plan::citations::is_name_char;

// Unquoted braces, commas and the spaces of an unquoted variable, until the word is complete.
const OPEN: char = '\u{e010}';
const COMMA: char = '\u{e011}';
const CLOSE: char = '\u{e012}';
const GAP: char = '\u{e013}';
const MOST_EXPANSIONS: usize = 256;

impl Walker<'_> {
    /// The arguments that a word becomes. Commands inside it are walked.
    pub(super) fn expand(&mut self, word: &Word, source: &str) -> Vec<String> {
        let mut text = String::new();
        self.parts(&word.parts, source, false, &mut text);
        if slice(word.span, source).starts_with("=(") {
            self.opaque("zsh's `=(…)`");
        }
        if holds_operator(word, source) {
            self.opaque("an unquoted `{` or `[` that is not closed");
        }
        if slice(word.span, source).starts_with('~') && text.starts_with('~') {
            let (user, path) = text.split_at(text.find('/').unwrap_or(text.len()));
            text = self.surroundings.home.clone().filter(|_| user == "~").unwrap_or(HOLE.into()) + path;
        }
        if !text.contains([OPEN, COMMA, CLOSE, GAP]) {
            return vec![text];
        }
        let mut words = Vec::new();
        let mut unexpanded: Vec<String> = text.rsplit(GAP).filter(|word| !word.is_empty()).map(str::to_owned).collect();
        while let Some(word) = unexpanded.pop() {
            match innermost_list(&word) {
                Some(_) if words.len() + unexpanded.len() > MOST_EXPANSIONS => words.push(HOLE.into()),
                Some((head, list, tail)) => {
                    unexpanded.extend(list.rsplit(COMMA).map(|item| [head, item, tail].concat()))
                }
                None => words.push(word.replace(OPEN, "{").replace(COMMA, ",").replace(CLOSE, "}")),
            }
        }
        words
    }

    fn parts(&mut self, parts: &[WordPartNode], source: &str, quoted: bool, text: &mut String) {
        for part in parts {
            match &part.kind {
                WordPart::Literal(literal) => unescape(literal, source, part.span, quoted, text),
                WordPart::SingleQuoted { value, .. } => text.push_str(value.slice(source)),
                WordPart::DoubleQuoted { parts, .. } => self.parts(parts, source, true, text),
                WordPart::CommandSubstitution { .. } | WordPart::ProcessSubstitution { .. } => {
                    text.push_str(&self.substitution(slice(part.span, source)));
                }
                _ => {
                    let value = self.expansion(slice(part.span, source));
                    text.extend(value.chars().map(|c| if c.is_whitespace() && !quoted { GAP } else { c }));
                }
            }
        }
    }

    /// The text is parsed anew, because the parser gives an inner command that it cannot read as an empty one.
    fn substitution(&mut self, written: &str) -> String {
        let inner = match written.as_bytes() {
            [b'$' | b'<' | b'>', b'(', .., b')'] => written[2..written.len() - 1].to_owned(),
            [b'`', .., b'`'] if !written.contains("\\`") => {
                written[1..written.len() - 1].replace("\\$", "$").replace("\\\\", "\\")
            }
            _ => {
                self.opaque("nested backticks, or a substitution that does not parse");
                return HOLE.into();
            }
        };
        let walk = |walker: &mut Self| walker.nested(|walker| walker.script(&inner));
        if written.starts_with('>') {
            self.piped(walk)
        } else {
            self.apart(walk)
        }
        match (inner.trim(), self.folders.as_slice()) {
            _ if written.starts_with(['<', '>']) => "/dev/fd/63".into(),
            ("mktemp" | "mktemp -d", _) if !self.line.contains("TMPDIR") => "/tmp/tmp.XXXXXXXXXX".into(),
            ("pwd", [cwd]) => cwd.clone(),
            _ => HOLE.into(),
        }
    }

    /// The value of `$name`, `${…}` or `$((…))`.
    fn expansion(&mut self, written: &str) -> String {
        if written.starts_with("$((") && !is_arithmetic(&written[1..]) {
            return self.substitution(written);
        }
        self.embedded(written);
        let name = written.trim_start_matches(['$', '{']).trim_end_matches('}');
        let known = match (name, self.folders.as_slice()) {
            _ if !self.reads_variables => None,
            ("PWD", [cwd]) => Some(cwd),
            ("HOME", _) if !self.line.contains("HOME=") => self.surroundings.home.as_ref(),
            _ => self.variables.get(name),
        };
        known.cloned().unwrap_or(HOLE.into())
    }

    /// Walks the commands inside syntax that is not itself one: `${…}`, arithmetic, `[[ … ]]`, a pattern or an array.
    pub(super) fn embedded(&mut self, mut text: &str) {
        while let Some(start) = next_substitution(text) {
            text = &text[start..];
            if !self.spend(text.len()) {
                return;
            }
            let word = Parser::parse_word_string(text);
            match word.parts.first() {
                // The parser takes a `case` pattern's bracket for the end of the substitution.
                Some(
                    first @ WordPartNode {
                        kind: WordPart::CommandSubstitution { .. } | WordPart::ProcessSubstitution { .. },
                        span,
                    },
                ) if !slice(*span, text).contains("case ") => {
                    self.parts(std::slice::from_ref(first), text, true, &mut String::new());
                    text = text.get(span.end.offset().max(1)..).unwrap_or_default();
                }
                _ => return self.opaque("a substitution that does not parse"),
            }
        }
    }

    /// A command in `((…))`: arithmetic, or subshells within a subshell.
    pub(super) fn double_brackets(&mut self, span: Span, source: &str) {
        match slice(span, source) {
            written if is_arithmetic(written) => self.embedded(written),
            written => drop(self.substitution(&format!("${}", written.trim_end()))),
        }
    }

    pub(super) fn embedded_at(&mut self, span: Span, source: &str) {
        self.embedded(slice(span, source));
    }

    pub(super) fn heredoc(&mut self, body: &HeredocBody, expands: bool, source: &str) -> String {
        let mut text = String::new();
        for (part, span) in body.parts_with_spans() {
            match part {
                HeredocBodyPart::Literal(literal) if expands => unescape(literal, source, span, true, &mut text),
                HeredocBodyPart::Literal(literal) => text.push_str(literal.as_str(source, span)),
                HeredocBodyPart::CommandSubstitution { .. } => text.push_str(&self.substitution(slice(span, source))),
                _ => text.push_str(&self.expansion(slice(span, source))),
            }
        }
        text
    }

    /// `lasts` is false for `NAME=value command`.
    pub(super) fn assign(&mut self, assignment: &Assignment, lasts: bool, source: &str) {
        let (AssignmentValue::Scalar(word), None) = (&assignment.value, &assignment.target.subscript) else {
            return self.embedded_at(assignment.span, source);
        };
        let (name, value) = (assignment.target.name.as_str(), self.expand(word, source).join(" "));
        if lasts
            && !assignment.append
            && value.len() < 4096
            && self.spend(self.line.len() / 64)
            && is_set_once(self.line, name)
        {
            self.variables.insert(name.to_owned(), value);
        }
    }
}

/// A value is trusted only if every other mention of the name reads it, which rules out branches, loops and `read`.
fn is_set_once(line: &str, name: &str) -> bool {
    let may_set = |(at, _): &(usize, &str)| {
        let (before, after) = (&line[..*at], &line[at + name.len()..]);
        let is_part = before.ends_with(|c| is_name_char(c) || "$/.-".contains(c)) || after.starts_with(is_name_char);
        !is_part && !before.ends_with("${")
    };
    line.match_indices(name).filter(may_set).count() == 1
}

/// What stands before, in and after the first `{a,b}` that holds no other.
fn innermost_list(word: &str) -> Option<(&str, &str, &str)> {
    word.match_indices(CLOSE).find_map(|(end, _)| {
        let (head, list) = word[..end].rsplit_once(OPEN)?;
        (list.contains(COMMA) && !list.contains(CLOSE)).then(|| (head, list, &word[end + CLOSE.len_utf8()..]))
    })
}

fn unescape(literal: &LiteralText, source: &str, span: Span, quoted: bool, text: &mut String) {
    let is_raw = matches!(literal, LiteralText::Source);
    let mut chars = literal.as_str(source, span).chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\\' if is_raw => match chars.next_if(|next| !quoted || "$`\"\\\n".contains(*next)) {
                Some('\n') => {}
                escaped => text.push(escaped.unwrap_or(c)),
            },
            _ if quoted => text.push(c),
            '*' | '?' => text.push(STAR),
            '{' => text.push(OPEN),
            ',' => text.push(COMMA),
            '}' => text.push(CLOSE),
            _ => text.push(c),
        }
    }
}
