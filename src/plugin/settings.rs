//! What Claude Code's own settings say about plugins.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::read_json;

/// Claude Code's settings for the user and the project.
pub fn settings(config: &Path, project: Option<&Path>) -> Vec<(PathBuf, Value)> {
    let local = project
        .into_iter()
        .flat_map(|root| ["settings.json", "settings.local.json"].map(|name| root.join(".claude").join(name)));
    [config.join("settings.json")]
        .into_iter()
        .chain(local)
        .filter_map(|file| Some((file.clone(), read_json(&file)?)))
        .collect()
}

/// Marketplace plugins named `pm` that are installed or enabled, and not turned off.
pub fn enabled_namesakes(config: &Path, project: Option<&Path>) -> Vec<String> {
    let installed: Value = read_json(&config.join("plugins/installed_plugins.json")).unwrap_or_default();
    let mut enabled: BTreeMap<_, _> =
        installed["plugins"].as_object().into_iter().flatten().map(|(name, _)| (name.clone(), true)).collect();
    for (_, settings) in settings(config, project) {
        enabled.extend(
            settings["enabledPlugins"]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(name, is_on)| (name.clone(), *is_on != false)),
        );
    }
    enabled
        .into_iter()
        .filter(|(name, is_on)| *is_on && name.starts_with("pm@") && name != "pm@skills-dir")
        .map(|(name, _)| name)
        .collect()
}
