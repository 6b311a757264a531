//! Verbs that print something generated from the command tree or the types.

pub mod completions;
pub mod man;
pub mod schema;

use schemars::JsonSchema;
use serde::Serialize;

use crate::view::{Page, Report};

#[derive(Serialize, JsonSchema)]
pub struct Generated {
    text: String,
}

impl Report for Generated {
    fn write(&self, page: &mut Page) {
        page.verbatim(&self.text);
    }
}

pub fn schema_of<T: JsonSchema>() -> schemars::Schema {
    schemars::generate::SchemaSettings::default().for_serialize().into_generator().into_root_schema_for::<T>()
}
