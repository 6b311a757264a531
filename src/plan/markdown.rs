//! Just enough Markdown to tell prose from fenced code.

pub struct Line<'a> {
    /// From 1.
    pub number: usize,
    pub text: &'a str,
    /// Inside a code fence, or the fence itself.
    pub fenced: bool,
}

pub fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let mut open_fence: Option<&str> = None;
    (1..).zip(text.lines()).map(move |(number, text)| {
        let trimmed = text.trim();
        let after_fence = ['`', '~'].iter().map(|&mark| trimmed.trim_start_matches(mark)).min_by_key(|rest| rest.len());
        let fence = &trimmed[..trimmed.len() - after_fence.map_or(0, str::len)];
        let was_open = open_fence.is_some();
        match open_fence {
            None if fence.len() >= 3 => open_fence = Some(fence),
            Some(opener) if fence == trimmed && fence.starts_with(opener) => open_fence = None,
            _ => {}
        }
        Line { number, text, fenced: was_open || open_fence.is_some() }
    })
}

impl<'a> Line<'a> {
    /// The title, if this is a heading with exactly these marks.
    pub fn heading(&self, marks: &str) -> Option<&'a str> {
        let rest = self.text.strip_prefix(marks).filter(|rest| !self.fenced && rest.starts_with([' ', '\t']))?;
        Some(rest.trim())
    }
}

pub fn first_heading(text: &str) -> Option<&str> {
    lines(text).find_map(|line| line.heading("#")).filter(|title| !title.is_empty())
}
