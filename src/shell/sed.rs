//! `sed`: `-i`, and scripts that write a file or run a command.

use std::iter::Peekable;
use std::str::Chars;

use super::Reach;
use super::calls::Call;
use super::walk::Walker;

type Script<'a> = Peekable<Chars<'a>>;

pub fn sed(walker: &mut Walker, call: &Call) {
    let in_place = call.options.has("-i -I --in*");
    // BSD's `-i` takes its suffix, often empty, as the next word.
    let is_suffix = |at: usize, word: &str| in_place && at == 0 && (word.is_empty() || word == ".bak");
    let mut files: Vec<_> = call
        .options
        .operands
        .iter()
        .enumerate()
        .filter(|(at, word)| !is_suffix(*at, word))
        .map(|(_, word)| *word)
        .collect();
    let mut scripts = call.options.values("-e --expression");
    if scripts.is_empty() && !call.options.has("-f --file") && !files.is_empty() {
        scripts.push(files.remove(0));
    }
    if in_place {
        files.iter().for_each(|file| walker.write(call.shape, "sed -i", file, Reach::Entry));
    }
    commands(walker, call, &mut scripts.join("\n").chars().peekable());
}

fn commands(walker: &mut Walker, call: &Call, script: &mut Script) {
    while let Some(command) = script.next() {
        match command {
            '/' => skip_past(script, '/', true),
            '\\' => script.next().into_iter().for_each(|delimiter| skip_past(script, delimiter, true)),
            's' | 'y' => {
                let Some(delimiter) = script.next() else { return };
                skip_past(script, delimiter, command == 's');
                skip_past(script, delimiter, false);
                while script.next_if(|flag| flag.is_ascii_digit() || "gpiImM".contains(*flag)).is_some() {}
            }
            'w' | 'W' => walker.write(call.shape, "sed w", rest_of_line(script).trim(), Reach::Entry),
            'e' => return walker.opaque("sed's `e` command"),
            'a' | 'i' | 'c' => while rest_of_line(script).ends_with('\\') {},
            '#' | 'r' | 'R' => drop(rest_of_line(script)),
            ':' | 'b' | 't' | 'T' => while script.next_if(|c| !";\n}".contains(*c)).is_some() {},
            _ => {}
        }
    }
}

fn rest_of_line(script: &mut Script) -> String {
    script.take_while(|c| *c != '\n').collect()
}

/// In a pattern, a delimiter between square brackets does not count.
fn skip_past(script: &mut Script, delimiter: char, is_pattern: bool) {
    while let Some(c) = script.next() {
        match c {
            c if c == delimiter => return,
            '\\' => drop(script.next()),
            '[' if is_pattern => {
                script.next_if_eq(&'^');
                script.next_if_eq(&']');
                while let Some(c) = script.next().filter(|c| *c != ']') {
                    if c == '[' && script.next_if_eq(&':').is_some() {
                        script.find(|c| *c == ']');
                    }
                }
            }
            _ => {}
        }
    }
}
