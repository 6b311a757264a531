//! The parts of OpenSpec's YAML files that decide where a change keeps its tasks.

use yaml_rust2::{Yaml, YamlLoader};

fn load(text: &str) -> Option<Yaml> {
    YamlLoader::load_from_str(text).ok()?.into_iter().next()
}

/// The schema that a `.openspec.yaml` or `config.yaml` names.
pub fn named_in(text: &str) -> Option<String> {
    load(text)?["schema"].as_str().map(str::to_owned)
}

/// The file or glob whose checkboxes a `schema.yaml` tracks.
pub fn tracked_files(text: &str) -> Option<String> {
    let schema = load(text)?;
    let (key, value) = schema["apply"]["tracks"].as_str().map_or(("id", "tasks"), |tracks| ("generates", tracks));
    let artifact = schema["artifacts"].as_vec()?.iter().find(|artifact| artifact[key].as_str() == Some(value))?;
    artifact["generates"].as_str().map(str::to_owned)
}
