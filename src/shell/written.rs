//! Questions put to the text as it was written, where the parser is silent or reads it otherwise than bash.

use shuck_ast::{Heredoc, Span, Word, WordPart};

pub fn slice(span: Span, source: &str) -> &str {
    source.get(span.start.offset()..span.end.offset()).unwrap_or(source)
}

/// The bytes that no backslash escapes, with their offsets.
fn unescaped(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let mut is_escaped = false;
    text.bytes().enumerate().filter(move |&(_, byte)| {
        let counts = !is_escaped;
        is_escaped = counts && byte == b'\\';
        counts
    })
}

pub fn next_substitution(text: &str) -> Option<usize> {
    unescaped(text).map(|(at, _)| at).find(|&at| match text.as_bytes()[at..] {
        [b'$', b'(', ..] => !is_arithmetic(&text[at + 1..]),
        [b'`', ..] | [b'<' | b'>', b'(', ..] | [b'$', b'\\', b'\n', ..] => true,
        _ => false,
    })
}

/// `((` starts arithmetic only if both brackets close together. The parser also takes `((a) && (b))` for it.
pub fn is_arithmetic(text: &str) -> bool {
    let Some(inside) = text.strip_prefix("((") else { return false };
    let (mut depth, mut quote) = (0usize, None);
    for (at, byte) in unescaped(inside) {
        match (byte, quote) {
            // A backslash is plain text there, so the quote's end is in doubt.
            (b'\\', Some(b'\'')) => return false,
            (_, Some(open)) => quote = quote.filter(|_| byte != open),
            (b'"' | b'\'' | b'`', _) => quote = Some(byte),
            (b'(', _) => depth += 1,
            (b')', _) if depth == 0 => return inside[at..].starts_with("))"),
            (b')', _) => depth -= 1,
            _ => {}
        }
    }
    false
}

/// The parser lets an open bracket carry a word past its end, as in `echo {; rm a`.
pub fn holds_operator(word: &Word, source: &str) -> bool {
    // Without a brace, `(` and `|` are an extended glob.
    let operators: &[u8] = if slice(word.span, source).contains('{') { b";&<>\n(|" } else { b";&<>\n" };
    let literals = word.parts.iter().filter(|part| matches!(part.kind, WordPart::Literal(_)));
    literals.flat_map(|part| unescaped(slice(part.span, source))).any(|(_, byte)| operators.contains(&byte))
}

/// Bash joins continued lines before it looks for the delimiter, and the parser does not.
pub fn ends_early(heredoc: &Heredoc, source: &str) -> bool {
    let body = slice(heredoc.body.span, source);
    let is_delimiter = |line: &str| line.trim_start_matches('\t') == heredoc.delimiter.cooked.as_str();
    heredoc.delimiter.expands_body && body.contains("\\\n") && body.replace("\\\n", "").lines().any(is_delimiter)
}

/// The parser starts a comment at a `#` that a continued line joins to a closing bracket. Bash reads on.
pub fn has_false_comment(text: &str) -> bool {
    text.match_indices("\\\n#").any(|(at, _)| text[..at].trim_end_matches("\\\n").ends_with([']', '}']))
}
