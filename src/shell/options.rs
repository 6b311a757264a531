//! A program's arguments, split into flags and operands. Lists of flags are written with spaces between them; a
//! final `*` matches any ending.

#[derive(Debug, Default)]
pub struct Options<'a> {
    flags: Vec<(String, Option<&'a str>)>,
    pub operands: Vec<&'a str>,
    /// How many operands came before `--`.
    pub before_dashes: Option<usize>,
    takes_any_value: bool,
}

pub fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| {
        listed.strip_suffix('*').map_or(listed == word && !word.is_empty(), |start| word.starts_with(start))
    })
}

/// The arguments with each long flag that is cut short, as GNU programs and git allow, in its listed form.
pub fn spelt_out(args: &[String], lists: &[&str]) -> Vec<String> {
    let listed = || lists.iter().flat_map(|list| list.split(' ')).map(|flag| flag.trim_end_matches('*'));
    let spell = |word: &String| {
        let (name, value) = word.split_at(word.find('=').unwrap_or(word.len()));
        let whole = listed().filter(|flag| name.len() > 2 && name.starts_with("--") && flag.starts_with(name)).min();
        whole.map_or(word.clone(), |whole| format!("{whole}{value}"))
    };
    args.iter().map(spell).collect()
}

impl<'a> Options<'a> {
    /// Flags may stand anywhere before `--`. `valued` lists those that take a value.
    pub fn parse(args: &'a [String], valued: &str) -> Self {
        Self::default().read_all(args, valued)
    }

    /// As getopt and git read them: the word after a valued flag is its value, even `--help` or `--`.
    pub fn getopt(args: &'a [String], valued: &str) -> Self {
        Self { takes_any_value: true, ..Self::default() }.read_all(args, valued)
    }

    fn read_all(mut self, mut rest: &'a [String], valued: &str) -> Self {
        while !rest.is_empty() {
            rest = self.read_flags(rest, valued);
            let taken = if self.before_dashes.is_some() { rest.len() } else { rest.len().min(1) };
            self.operands.extend(rest[..taken].iter().map(String::as_str));
            rest = &rest[taken..];
        }
        self
    }

    /// Flags end at the first operand, as they do for a program that runs another. Returns the rest too.
    pub fn leading(args: &'a [String], valued: &str) -> (Self, &'a [String]) {
        let mut options = Self::default();
        let rest = options.read_flags(args, valued);
        (options, rest)
    }

    fn read_flags(&mut self, mut args: &'a [String], valued: &str) -> &'a [String] {
        while let [word, rest @ ..] = args
            && word.len() > 1
            && word.starts_with('-')
        {
            args = rest;
            if word == "--" {
                self.before_dashes = Some(self.operands.len());
                break;
            }
            // Tools differ on which flags take a value, and a swallowed `--fix` would hide a write.
            let mut next_word = || match args.first() {
                Some(next) if next.starts_with("--") && !self.takes_any_value => None,
                _ => args.split_off_first().map(String::as_str),
            };
            let (name, attached) =
                word.split_once('=').map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
            if attached == Some("false") && !is_listed(valued, name) {
                self.flags.push((word.clone(), None));
                continue;
            }
            if word.starts_with("--") || (name.len() > 2 && is_listed(valued, name)) {
                let value = attached.or_else(|| is_listed(valued, name).then(&mut next_word).flatten());
                self.flags.push((name.into(), value));
                self.flags.extend(value.map(|value| (format!("{name}={value}"), None)));
                continue;
            }
            // Go's tools spell long flags with one dash, so the whole word is a flag as well as each letter.
            self.flags.extend((word.len() > 2).then(|| (word.clone(), None)));
            for (at, letter) in word.char_indices().skip(1).take_while(|(_, letter)| letter.is_ascii_alphanumeric()) {
                let flag = format!("-{letter}");
                if is_listed(valued, &flag) {
                    self.flags
                        .push((flag, Some(&word[at + 1..]).filter(|value| !value.is_empty()).or_else(&mut next_word)));
                    break;
                }
                self.flags.push((flag, None));
            }
        }
        args
    }

    pub fn has(&self, list: &str) -> bool {
        self.flags.iter().any(|(flag, _)| is_listed(list, flag))
    }

    pub fn values(&self, list: &str) -> Vec<&'a str> {
        self.flags.iter().filter(|(flag, _)| is_listed(list, flag)).filter_map(|(_, value)| *value).collect()
    }

    pub fn value(&self, list: &str) -> Option<&'a str> {
        self.values(list).pop()
    }
}
