//! The words in a plan that may name a path or a piece of code. Whether they do is for the repository to say.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Plan, STORIES, markdown, tasks};

/// A line of the plan.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Place {
    /// The line belongs to a story that is done.
    pub done: bool,
    /// The line is sample code, which is weaker evidence than prose.
    #[serde(skip)]
    pub fenced: bool,
    /// A plan file, or `stories` for the epic's inline stories.
    pub file: String,
    /// The line in the file, or the number of the inline story.
    pub line: usize,
    /// The lines of the cited file that `path:12-40` points at.
    #[serde(skip)]
    pub cited_lines: Option<(u32, u32)>,
}

#[derive(Debug, Default)]
pub struct Citations {
    pub paths: BTreeMap<String, Vec<Place>>,
    pub names: BTreeMap<String, Vec<Place>>,
}

impl Citations {
    pub fn of(plan: &Plan) -> Self {
        let mut found = Self::default();
        for file in &plan.files {
            let mut done = false;
            for line in markdown::lines(&file.text) {
                // Indented and fenced lines belong to the story above them.
                done = match tasks::parse(line.text) {
                    Some(task) => task.done,
                    None => done && (line.fenced || line.text.is_empty() || line.text.starts_with([' ', '\t'])),
                };
                let place = || Place {
                    done,
                    fenced: line.fenced,
                    file: file.path.clone(),
                    line: line.number,
                    cited_lines: None,
                };
                found.scan(line.text, line.fenced, &place);
            }
        }
        for (line, story) in (1..).zip(&plan.stories) {
            let done = story.done || story.disposition.is_some();
            found.scan(&story.title, false, &|| Place {
                done,
                fenced: false,
                file: STORIES.into(),
                line,
                cited_lines: None,
            });
        }
        found
    }

    fn scan(&mut self, line: &str, fenced: bool, place: &dyn Fn() -> Place) {
        for (at, span) in line.split('`').enumerate() {
            let is_code = at % 2 == 1 && !fenced;
            // `app/(shop)/page.tsx` does not cite `app/`.
            let goes_on = |word: &str| {
                word.ends_with('/')
                    && span[word.as_ptr().addr() - span.as_ptr().addr() + word.len()..].starts_with(['(', '[', '<'])
            };
            for word in span.split(ends_a_path).filter(|word| !goes_on(word)) {
                self.note_path(word, is_code && word == span, place);
            }
            // In backticks a path may hold spaces and brackets, as in `app/(shop)/[id]/page.tsx`.
            if is_code && span.contains(ends_a_path) {
                self.note_path(span, false, place);
            }
            if is_code {
                for name in code_names(span) {
                    self.names.entry(name.to_owned()).or_default().push(place());
                }
            }
        }
        for target in line.split("](").skip(1).filter_map(|rest| rest.split_once(')')) {
            if target.0.contains([' ', '%']) {
                self.note_path(&target.0.trim_matches(['<', '>']).replace("%20", " "), false, place);
            }
        }
    }

    fn note_path(&mut self, word: &str, alone_in_code: bool, place: &dyn Fn() -> Place) {
        if word.contains("://") || word.len() > 1024 {
            return;
        }
        let word = word.trim_end_matches(['.', ':', '!', '?']).trim_start_matches('@');
        let word =
            ["**", "__", "*", "_"].iter().find_map(|mark| word.strip_prefix(mark)?.strip_suffix(mark)).unwrap_or(word);
        let (path, suffix) = word.split_once([':', '#']).unwrap_or((word, ""));
        if !suffix.is_empty() && !path.contains(['/', '.']) && suffix.contains(['/', '.']) {
            // "Modify:src/lib.rs" and "HEAD:src/lib.rs".
            return self.note_path(suffix, false, place);
        }
        let looks_like_path = path.contains(['/', '.', '\\']) || alone_in_code || path.ends_with("file");
        if looks_like_path && path.contains(char::is_alphanumeric) {
            let place = Place { cited_lines: line_range(suffix), ..place() };
            for path in expand_braces(path) {
                self.paths.entry(path).or_default().push(place.clone());
            }
        }
    }
}

fn ends_a_path(c: char) -> bool {
    c.is_whitespace() || "()[]<>\"',;|=“”‘’«»—–→…，。、（）「」：".contains(c)
}

/// `src/{a,b}.rs` as its two paths.
fn expand_braces(path: &str) -> Vec<String> {
    match path.split_once('{').and_then(|(head, rest)| Some((head, rest.split_once('}')?))) {
        Some((head, (choices, tail))) => {
            choices.split(',').map(|choice| format!("{head}{}{tail}", choice.trim())).collect()
        }
        None => vec![path.to_owned()],
    }
}

/// `12`, `12-40` or `L12-L40`.
fn line_range(suffix: &str) -> Option<(u32, u32)> {
    let mut numbers = suffix.split('-').map(|number| number.trim_start_matches('L').parse().ok());
    let first = numbers.next()??;
    Some((first, numbers.next().flatten().unwrap_or(first)))
}

pub fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The identifiers in a code span. A plain word counts only when it stands alone or is called.
fn code_names(span: &str) -> impl Iterator<Item = &str> {
    let words = span.split_whitespace().filter(|word| !word.contains('/') && !word.starts_with('-'));
    words.flat_map(move |word| word.split_inclusive(|c| !is_name_char(c))).filter_map(move |piece| {
        let name = piece.trim_end_matches(|c| !is_name_char(c));
        let is_distinctive = name.contains('_') || name.contains(char::is_uppercase);
        let is_qualified = || span.contains("::") && !span.contains(' ');
        let stands_out = is_distinctive || name == span || piece.ends_with('(') || is_qualified();
        (name.len() >= 3 && !name.starts_with(|c: char| c.is_ascii_digit()) && stands_out).then_some(name)
    })
}
