//! The text of `state.json`: reading it into a `State`, and printing it back.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::outline::Outline;
use super::reprint::Printer;
use super::state::Record;
use super::*;
use crate::refusal::{Code, Refusal};

const VERSION: u64 = 1;

/// The file as pm-engine writes it. Keys that it does not know may appear at any depth, and are kept.
#[derive(Serialize, JsonSchema)]
pub struct StateFile {
    version: u64,
    epics: Vec<Epic>,
    #[serde(flatten)]
    header: Header,
}

/// Why some text is not a state.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unreadable {
    pub cause: String,
    pub line: usize,
    pub column: usize,
    /// A later release wrote it, so it is not damaged.
    pub is_newer: bool,
}

impl Unreadable {
    pub fn at(text: &[u8], offset: usize, cause: impl Into<String>) -> Self {
        let before = &text[..offset];
        let line = memchr::memchr_iter(b'\n', before).count() + 1;
        let column = offset - memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1) + 1;
        Self { cause: cause.into(), line, column, is_newer: false }
    }

    fn from_json(text: &str, start: usize, error: &serde_json::Error) -> Self {
        if let Some(marker) = text.find("\n<<<<<<<").map(|at| at + 1).or(text.starts_with("<<<<<<<").then_some(0)) {
            return Self::at(text.as_bytes(), marker, "it holds git conflict markers");
        }
        let message = error.to_string();
        let cause = match message.rsplit_once(" at line ") {
            _ if text.trim().is_empty() => "it is empty",
            _ if error.is_eof() => "it is cut short",
            Some((cause, _)) => cause,
            None => &message,
        };
        let origin = Self::at(text.as_bytes(), start, crate::text::clip(cause, 200));
        Self { line: origin.line + error.line().saturating_sub(1), column: error.column().max(1), ..origin }
    }
}

impl From<Unreadable> for Refusal {
    fn from(fault: Unreadable) -> Self {
        let remedy =
            if fault.is_newer { "upgrade pm-engine" } else { "mend that place by hand, or run `pm-engine repair`" };
        Code::StateUnreadable.because(format!("{} cannot be read: {fault}", paths::STATE), remedy)
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (line {}, column {})", self.cause, self.line, self.column)
    }
}

impl Outline {
    fn read(text: &str) -> Result<(Self, Vec<Range<usize>>), Unreadable> {
        let fault = |offset, cause: String| Unreadable::at(text.as_bytes(), offset, cause);
        let mut outline = Self::of(text).ok_or_else(|| match serde_json::from_str::<IgnoredAny>(text) {
            Err(error) => Unreadable::from_json(text, 0, &error),
            Ok(_) => fault(0, "it is not a JSON object".into()),
        })?;
        let mut keys = std::collections::BTreeSet::new();
        if let Some((key, span)) = outline.fields.iter().find(|(key, _)| !keys.insert(key)) {
            return Err(fault(span.start, format!("the key `{}` appears twice", crate::text::clip(key, 80))));
        }
        if let Some(span) = outline.field("version") {
            let version = &text[span.clone()];
            match version.trim_matches('"').parse::<f64>() {
                Ok(number) if number <= VERSION as f64 => {}
                Ok(_) => {
                    let cause = format!("it has format version {version}, and this release knows only {VERSION}");
                    return Err(Unreadable { is_newer: true, ..fault(span.start, cause) });
                }
                Err(_) => return Err(fault(span.start, "its `version` is not a number".into())),
            }
        }
        let epics = outline.epics.take().ok_or_else(|| fault(0, "it has no `epics` list".into()))?;
        let id_key = memchr::memmem::Finder::new("\"id\"");
        let has_id = |epic: &str| epic.starts_with('{') && id_key.find(epic.as_bytes()).is_some();
        match epics.iter().find(|span| !has_id(&text[(*span).clone()])) {
            Some(span) => Err(fault(span.start, "an epic has no `id`".into())),
            None => Ok((outline, epics)),
        }
    }

    fn header(&self, text: &str) -> Result<Header, Unreadable> {
        let mut known = String::from("{");
        for (key, span) in self.fields.iter().filter(|(key, _)| Header::KEYS.contains(&key.as_str())) {
            known.extend([if known.len() > 1 { ",\"" } else { "\"" }, key, "\":", &text[span.clone()]]);
        }
        known.push('}');
        let start = self.field("detourStack").map_or(0, |span| span.start);
        let header: Header = salvage::parse(&known).map_err(|error| Unreadable::from_json(text, start, &error))?;
        if header.detour_stack.iter().any(|frame| frame.paused_epic.as_str().is_empty()) {
            return Err(Unreadable::at(text.as_bytes(), start, "a frame of `detourStack` names no `pausedEpic`"));
        }
        Ok(header)
    }
}

fn read_record(text: &str, span: &Range<usize>) -> Result<Record, Unreadable> {
    let mut epic: Epic =
        salvage::parse(&text[span.clone()]).map_err(|error| Unreadable::from_json(text, span.start, &error))?;
    // Room for four links is larger than the rest of the epic, and most have one.
    epic.links.shrink_to_fit();
    Ok(Record::stored(epic, span.clone()))
}

fn to_value(value: &impl Serialize) -> Value {
    serde_json::to_value(value).expect("the model has only string keys")
}

impl State {
    pub fn empty() -> Self {
        let text = "{\n  \"version\": 1,\n  \"active\": null,\n  \"epics\": [],\n  \"detourStack\": []\n}\n";
        Self::parse(text.into()).expect("the empty state is well formed")
    }

    pub fn parse(text: String) -> Result<Self, Unreadable> {
        let (outline, spans) = Outline::read(&text)?;
        let read_part = |part: &[Range<usize>]| {
            let mut records = Vec::with_capacity(part.len() + 1);
            for span in part {
                records.push(read_record(&text, span)?);
            }
            Ok(records)
        };
        let mut parts = crate::parallel::map_chunks(&spans, read_part).into_iter();
        let mut records = parts.next().unwrap_or(Ok(Vec::new()))?;
        for part in parts {
            records.append(&mut part?);
        }
        Ok(Self::assemble(outline.header(&text)?, records, outline, text))
    }

    /// Checks the whole text but reads only the active epic and the top detour, which is all that the guard needs.
    pub fn parse_current_work(text: String) -> Result<Self, Unreadable> {
        let (outline, spans) = Outline::read(&text)?;
        let header = outline.header(&text)?;
        let top_detour = header.detour_stack.last().map(|frame| &frame.spawned_detour);
        let mut records = Vec::new();
        if let Some(id) = header.active.as_ref().or(top_detour) {
            let quoted = to_value(id).to_string();
            let mention = memchr::memmem::Finder::new(&quoted);
            for span in spans.iter().filter(|span| mention.find(text[(*span).clone()].as_bytes()).is_some()) {
                records.push(read_record(&text, span)?);
            }
            if !records.iter().any(|record| record.epic.id == *id && !record.epic.is_archived()) {
                // The id is spelt with escapes, or the answer depends on further epics.
                return Self::parse(text);
            }
        }
        Ok(Self::assemble(header, records, outline, text))
    }

    /// The text that this state was read from.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The epic with every stored key, known or not.
    pub fn whole_record(&self, id: &EpicId) -> Option<Value> {
        serde_json::from_str(&self.record_text(id)?).ok()
    }

    pub fn record_text(&self, id: &EpicId) -> Option<Cow<'_, str>> {
        Some(self.print_record(self.record(id)?))
    }

    /// The state with every stored key, but with only the id of each epic that `is_left_out`.
    pub fn to_json(&self, is_left_out: impl Fn(&EpicId) -> bool) -> Result<Value, Refusal> {
        let parse = |text: &str| {
            let remedy = "take the deeply nested value out of it";
            serde_json::from_str::<Value>(text)
                .map_err(|error| Code::TooLarge.because(format!("the state cannot be merged: {error}"), remedy))
        };
        let epic = |record: &Record| match &record.epic.id {
            id if is_left_out(id) => Ok(serde_json::json!({ "id": id })),
            _ => parse(&self.print_record(record)),
        };
        let field = |(key, span): &(String, Range<usize>)| match key.as_str() {
            "epics" => Ok((key.clone(), self.records.iter().map(epic).collect::<Result<_, _>>()?)),
            _ => Ok((key.clone(), parse(&self.source[span.clone()])?)),
        };
        self.outline.fields.iter().map(field).collect()
    }

    fn print_record(&self, record: &Record) -> Cow<'_, str> {
        let printer = Printer::like(&self.source);
        match (&record.span, &record.as_read) {
            (Some(span), None) => self.source[span.clone()].into(),
            (Some(span), Some(old)) => {
                printer.changed(&self.source[span.clone()], &to_value(old), &to_value(&record.epic), 2)
            }
            (None, _) => printer.fresh(&to_value(&record.epic), 2).into(),
        }
    }

    pub fn print(&self) -> String {
        let printer = Printer::like(&self.source);
        let stored = self.outline.fields.iter().map(|(key, span)| (key.as_str(), &self.source[span.clone()]));
        let mut fields = printer.changed_fields(stored, &to_value(&self.header_as_read), &to_value(&self.header), 0);
        let epics: Vec<_> = self.records.iter().map(|record| self.print_record(record)).collect();
        fields["epics"] = printer.array(&epics, 1).into();
        if let Some(revision) = fields.get_mut("revision")
            && let Ok(number) = revision.parse::<u64>()
            && self.is_changed()
        {
            *revision = number.saturating_add(1).to_string().into();
        }
        printer.object(&fields, 0) + printer.newline()
    }
}
