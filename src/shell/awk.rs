//! `awk`: `-i inplace`, and programs that redirect their output or run a command.

use super::Reach;
use super::calls::Call;
use super::target::HOLE;
use super::walk::Walker;
use crate::plan::citations::is_name_char;

#[derive(Debug, PartialEq, Eq)]
enum Token {
    Name(String),
    Text(String),
    Mark(char),
}
use Token::{Mark, Name, Text};

pub fn awk(walker: &mut Walker, call: &Call) {
    let mut files = call.options.operands.clone();
    let mut programs = call.options.values("-e --source");
    if programs.is_empty() && !call.options.has("-f --file") && !files.is_empty() {
        programs.push(files.remove(0));
    }
    if call.options.values("-i --include").iter().any(|library| library.starts_with("inplace")) {
        files
            .iter()
            .filter(|file| !file.contains('='))
            .for_each(|file| walker.write(call.shape, "awk -i inplace", file, Reach::Entry));
    }
    let tokens = tokens(&programs.join("\n"));
    // `>` redirects only in a print statement, outside its brackets.
    let (mut depth, mut printing_at) = (0_usize, None);
    for (at, token) in tokens.iter().enumerate() {
        let rest = &tokens[at + 1..];
        let mut run = |line: String| walker.piped(|walker| walker.nested(|walker| walker.script(&line)));
        match token {
            Name(name) if name == "print" || name == "printf" => printing_at = Some(depth),
            Name(name) if name == "system" && rest.first() == Some(&Mark('(')) => run(text_of(rest)),
            Mark('(' | '[') => depth += 1,
            Mark(')' | ']') => depth = depth.saturating_sub(1),
            Mark(';' | '\n' | '}') => printing_at = None,
            Mark('|') if printing_at == Some(depth) => run(text_of(rest)),
            Mark('|') if matches!(rest.first(), Some(Name(name)) if name == "getline") => {
                let start = tokens[..at]
                    .iter()
                    .rposition(|token| matches!(token, Mark(';' | '\n' | '{' | '(')))
                    .map_or(0, |mark| mark + 1);
                run(text_of(&tokens[start..at]));
            }
            Mark('>') if printing_at == Some(depth) && rest.first() != Some(&Mark('>')) => {
                walker.write(call.shape, "awk print >", &text_of(rest), Reach::Entry);
            }
            _ => {}
        }
    }
}

/// The string that an expression builds, with holes for all but its literals.
fn text_of(expression: &[Token]) -> String {
    let piece = |token: &Token| match token {
        Text(text) => Some(text.clone()),
        Mark('(') => Some(String::new()),
        Mark(';' | '\n' | '}' | ')') => None,
        _ => Some(HOLE.into()),
    };
    expression.iter().take(256).map_while(piece).collect()
}

fn tokens(program: &str) -> Vec<Token> {
    let (mut tokens, mut chars) = (Vec::new(), program.chars().peekable());
    while let Some(c) = chars.next() {
        let follows_value = match tokens.last() {
            Some(Name(name)) => name != "print",
            last => matches!(last, Some(Text(_) | Mark(')' | ']'))),
        };
        match c {
            '"' | '/' if c == '"' || !follows_value => {
                let mut text = String::new();
                while let Some(next) = chars.next().filter(|next| *next != c) {
                    text.extend(if next == '\\' { chars.next() } else { Some(next) });
                }
                tokens.push(Text(text));
            }
            '#' => while chars.next_if(|c| *c != '\n').is_some() {},
            '\\' => drop(chars.next()),
            '\n' if tokens.last() == Some(&Mark(',')) => {}
            '|' if chars.next_if_eq(&'|').is_some() => tokens.push(Mark('&')),
            c if is_name_char(c) || c == HOLE => {
                tokens.push(Name(
                    [c].into_iter().chain(std::iter::from_fn(|| chars.next_if(|c| is_name_char(*c)))).collect(),
                ));
            }
            ' ' | '\t' => {}
            c => tokens.push(Mark(c)),
        }
    }
    tokens
}
