//! Reading records whose values have the wrong JSON type. The stored text is never changed by this.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use serde_path_to_error::Segment;

/// Each misfit costs one more pass over the record.
const MOST_MISFITS: usize = 1000;

/// Parses a record, reading each misfit value as the nearest value of the right type.
pub fn parse<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    let first_error = match serde_json::from_str(text) {
        Ok(record) => return Ok(record),
        Err(error) => error,
    };
    let mut record: Value = serde_json::from_str(text)?;
    drop_nulls(&mut record);
    let (mut misfit, mut readings) = (String::new(), Vec::new());
    for _ in 0..MOST_MISFITS {
        let error = match serde_path_to_error::deserialize(&record) {
            Ok(record) => return Ok(record),
            Err(error) => error,
        };
        let Some(value) = locate(&mut record, error.path()) else { break };
        if misfit != error.path().to_string() {
            misfit = error.path().to_string();
            readings = other_readings(value, misfit.starts_with("stories"));
        }
        let Some(reading) = readings.pop() else { break };
        *value = reading;
    }
    Err(first_error)
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

fn locate<'a>(record: &'a mut Value, path: &serde_path_to_error::Path) -> Option<&'a mut Value> {
    path.iter().try_fold(record, |value, segment| match segment {
        Segment::Seq { index } => value.get_mut(index),
        Segment::Map { key } => value.get_mut(key),
        _ => None,
    })
}

/// The readings to try, last first.
fn other_readings(value: &Value, is_story: bool) -> Vec<Value> {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let truthy = !matches!(text.to_lowercase().as_str(), "" | "0" | "false" | "no");
    let number = text.trim_start_matches("gate").parse::<u8>().unwrap_or(0);
    let record = if is_story { json!({ "title": text }) } else { json!({}) };
    vec![json!([value]), record, json!(number), json!(truthy), json!(text)]
}
