//! Printing a changed JSON value so that everything unchanged keeps its bytes and its place.

use std::borrow::Cow;
use std::collections::HashMap;

use indexmap::IndexMap;
use serde_json::Value;
use serde_json::value::RawValue;

/// Two-space JSON in a file's own line ending.
#[derive(Debug, Clone, Copy)]
pub struct Printer {
    newline: &'static str,
}

impl Printer {
    pub fn like(source: &str) -> Self {
        let first_line = source.split_once('\n').map_or("", |(line, _)| line);
        Self { newline: if first_line.ends_with('\r') { "\r\n" } else { "\n" } }
    }

    pub fn newline(self) -> &'static str {
        self.newline
    }

    pub fn fresh(self, value: &Value, depth: usize) -> String {
        format!("{value:#}").replace('\n', &self.line_start(depth))
    }

    /// `stored` with the difference between `old` and `new` applied. `old` is how `stored` was read, so keys that it
    /// lacks are ones the reader does not know, and they stay.
    pub fn changed<'a>(self, stored: &'a str, old: &Value, new: &Value, depth: usize) -> Cow<'a, str> {
        if old == new {
            return stored.into();
        }
        match (old, new) {
            (Value::Object(_), Value::Object(_)) => match serde_json::from_str::<IndexMap<String, &RawValue>>(stored) {
                Ok(fields) => {
                    let fields = fields.iter().map(|(key, raw)| (key.as_str(), raw.get()));
                    self.object(&self.changed_fields(fields, old, new, depth), depth).into()
                }
                Err(_) => self.fresh(new, depth).into(),
            },
            (Value::Array(old), Value::Array(new)) => {
                let items = serde_json::from_str::<Vec<&RawValue>>(stored);
                // A lone value where a list belongs was read as a list of one.
                let items = items.map_or_else(|_| vec![stored], |items| items.into_iter().map(RawValue::get).collect());
                self.array(&self.changed_items(&items, old, new, depth), depth).into()
            }
            _ => self.fresh(new, depth).into(),
        }
    }

    pub fn changed_fields<'a>(
        self,
        stored: impl Iterator<Item = (&'a str, &'a str)>,
        old: &Value,
        new: &Value,
        depth: usize,
    ) -> IndexMap<String, Cow<'a, str>> {
        let mut fields = IndexMap::new();
        for (key, text) in stored {
            let text = match (old.get(key), new.get(key)) {
                (Some(_), None) => continue,
                (None, None) => text.into(),
                (old, Some(new)) => self.changed(text, old.unwrap_or(&Value::Null), new, depth + 1),
            };
            fields.insert(key.to_owned(), text);
        }
        for (key, value) in new.as_object().into_iter().flatten() {
            if !fields.contains_key(key) && old.get(key) != Some(value) {
                fields.insert(key.clone(), self.fresh(value, depth + 1).into());
            }
        }
        fields
    }

    fn changed_items<'a>(self, stored: &[&'a str], old: &[Value], new: &[Value], depth: usize) -> Vec<Cow<'a, str>> {
        let identity = |item: &Value| item.get("id").unwrap_or(item).to_string();
        let mut unclaimed = HashMap::<String, Vec<usize>>::new();
        for (at, item) in old.iter().enumerate().take(stored.len()).rev() {
            unclaimed.entry(identity(item)).or_default().push(at);
        }
        let origins: Vec<_> = new.iter().map(|item| unclaimed.get_mut(&identity(item))?.pop()).collect();
        let print = |(at, (item, origin)): (usize, (&Value, Option<usize>))| {
            // An item that matches nothing is the unclaimed one in its place, edited.
            let edited = || unclaimed.get(&identity(old.get(at)?))?.contains(&at).then_some(at);
            match origin.or_else(edited) {
                Some(from) => self.changed(stored[from], &old[from], item, depth + 1),
                None => self.fresh(item, depth + 1).into(),
            }
        };
        new.iter().zip(origins).enumerate().map(print).collect()
    }

    pub fn object(self, fields: &IndexMap<String, Cow<str>>, depth: usize) -> String {
        let members = fields.iter().map(|(key, text)| (format!("{}: ", Value::from(key.as_str())), &**text));
        self.enclose('{', members, '}', depth)
    }

    pub fn array(self, items: &[Cow<str>], depth: usize) -> String {
        self.enclose('[', items.iter().map(|text| (String::new(), &**text)), ']', depth)
    }

    fn enclose<'a>(
        self,
        open: char,
        members: impl Iterator<Item = (String, &'a str)>,
        close: char,
        depth: usize,
    ) -> String {
        let line_start = self.line_start(depth + 1);
        let mut out = String::from(open);
        for (label, text) in members {
            out.extend([line_start.as_str(), &label, text, ","]);
        }
        if out.ends_with(',') {
            out.pop();
            out += &self.line_start(depth);
        }
        out.push(close);
        out
    }

    fn line_start(self, depth: usize) -> String {
        format!("{}{}", self.newline, "  ".repeat(depth))
    }
}
