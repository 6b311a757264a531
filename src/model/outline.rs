//! Where the top-level values and the epics lie in the state's text.
//!
//! serde_json checks every value. Only the commas between them are read here, because its `RawValue` would check each
//! value twice, and the guard pays for that on every tool call.

use std::ops::Range;

use serde::de::IgnoredAny;

#[derive(Debug, Clone, Default)]
pub(super) struct Outline {
    pub fields: Vec<(String, Range<usize>)>,
    /// `None` when there is no such list.
    pub epics: Option<Vec<Range<usize>>>,
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
}

impl Reader<'_> {
    fn skip_space(&mut self) {
        self.at += self.text.as_bytes()[self.at..].iter().take_while(|byte| b" \t\r\n".contains(byte)).count();
    }

    fn takes(&mut self, mark: char) -> bool {
        self.skip_space();
        let is_next = self.text[self.at..].starts_with(mark);
        self.at += usize::from(is_next);
        is_next
    }

    fn value<T: serde::de::DeserializeOwned>(&mut self) -> Option<(T, Range<usize>)> {
        self.skip_space();
        let (start, mut values) = (self.at, serde_json::Deserializer::from_str(&self.text[self.at..]).into_iter());
        let value = values.next()?.ok()?;
        self.at += values.byte_offset();
        Some((value, start..self.at))
    }

    /// The members of a list or an object that has just been opened.
    fn members<T>(&mut self, close: char, mut member: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut members = Vec::new();
        while !self.takes(close) {
            (members.is_empty() || self.takes(',')).then_some(())?;
            members.push(member(self)?);
        }
        Some(members)
    }
}

impl Outline {
    /// `None` unless the text is one JSON object.
    pub fn of(text: &str) -> Option<Self> {
        let (mut reader, mut epics) = (Reader { text, at: 0 }, None);
        reader.takes('{').then_some(())?;
        let fields = reader.members('}', |reader| {
            let (key, _) = reader.value::<String>().filter(|_| reader.takes(':'))?;
            let start = reader.at;
            if key == "epics" && reader.takes('[') {
                epics = Some(reader.members(']', |reader| Some(reader.value::<IgnoredAny>()?.1))?);
                return Some((key, start..start));
            }
            Some((key, reader.value::<IgnoredAny>()?.1))
        })?;
        reader.skip_space();
        (reader.at == text.len()).then_some(Self { fields, epics })
    }

    pub fn field(&self, name: &str) -> Option<Range<usize>> {
        self.fields.iter().find(|(key, _)| key == name).map(|(_, span)| span.clone())
    }
}
