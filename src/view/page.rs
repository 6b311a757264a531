//! Lines for a terminal. Every piece passes through `one_line`, so no text can forge a line or an escape code.

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::text::{clip, one_line};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Strong,
    Faint,
    Good,
    Caution,
    Bad,
}

impl Tone {
    fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Strong => Style::new().bold(),
            Self::Faint => Style::new().dimmed(),
            Self::Good => AnsiColor::Green.on_default(),
            Self::Caution => AnsiColor::Yellow.on_default(),
            Self::Bad => AnsiColor::Red.on_default().bold(),
        }
    }
}

#[derive(Debug, Default)]
pub struct Page {
    text: String,
    is_coloured: bool,
    /// `None` for a pipe, where nothing is cut.
    width: Option<usize>,
    column: usize,
}

impl Page {
    pub fn new(is_coloured: bool, width: Option<usize>) -> Self {
        Self { is_coloured, width, ..Self::default() }
    }

    pub fn width(&self) -> Option<usize> {
        self.width
    }

    pub fn put(&mut self, tone: Tone, text: impl AsRef<str>) -> &mut Self {
        let text = one_line(text.as_ref());
        if self.width.is_some() {
            self.column += text.width();
        }
        match Some(tone.style()).filter(|style| self.is_coloured && !style.is_plain()) {
            Some(style) => self.text += &format!("{style}{text}{style:#}"),
            None => self.text += &text,
        }
        self
    }

    /// Cut to what is left of the line.
    pub fn fit(&mut self, tone: Tone, text: impl AsRef<str>) -> &mut Self {
        match self.width.map(|width| width.saturating_sub(self.column)) {
            Some(0) => self,
            Some(room) => self.put(tone, clip(text.as_ref(), room)),
            None => self.put(tone, text),
        }
    }

    /// Padded to `columns`, and cut to them on a terminal.
    pub fn cell(&mut self, tone: Tone, text: &str, columns: usize) -> &mut Self {
        let text = if self.width.is_some() { clip(text, columns).into() } else { one_line(text) };
        let padding = " ".repeat(columns.saturating_sub(text.width()) + 2);
        self.fit(tone, text).fit(Tone::Plain, padding)
    }

    /// Broken at spaces on a terminal, with later lines under the first. A command in backticks stays whole.
    pub fn wrap(&mut self, tone: Tone, text: impl AsRef<str>) -> &mut Self {
        let Some(width) = self.width else { return self.put(tone, text) };
        let (text, indent, mut in_code) = (one_line(text.as_ref()), self.column, false);
        let is_break = |c: char| {
            in_code ^= c == '`';
            c == ' ' && !in_code
        };
        for word in text.split_inclusive(is_break) {
            if self.column > indent && self.column + word.trim_end().width() > width {
                self.end().put(Tone::Plain, " ".repeat(indent));
            }
            self.put(tone, word);
        }
        self
    }

    pub fn end(&mut self) -> &mut Self {
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
        self.column = 0;
        self
    }

    pub fn line(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.wrap(Tone::Plain, text).end()
    }

    /// Text that the engine laid out itself, line by line.
    pub fn block(&mut self, text: &str) -> &mut Self {
        text.lines().fold(self, |page, line| page.put(Tone::Plain, line.replace('\t', "    ")).end())
    }

    /// A generated file, byte for byte.
    pub fn verbatim(&mut self, text: &str) {
        self.text += text;
    }

    pub fn finish(self) -> String {
        self.text
    }
}
