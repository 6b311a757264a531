//! The Claude Code plugin: its files, embedded, and their place in the user's config folder.

mod settings;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use settings::{enabled_namesakes, settings};

use crate::refusal::Code;
use crate::store::files::{self, Durability};
use crate::{limits, text};

macro_rules! embedded {
    ($($path:literal),+ $(,)?) => { [$(($path, include_str!(concat!("../../", $path)))),+] };
}

const FILES: [(&str, &str); 13] = embedded![
    ".claude-plugin/plugin.json",
    "agents/gate-reviewer.md",
    "agents/reconciler.md",
    "commands/detour.md",
    "commands/epic.md",
    "commands/gate-guard.md",
    "commands/init.md",
    "commands/next.md",
    "commands/resume.md",
    "commands/review.md",
    "commands/status.md",
    "commands/sync.md",
    "hooks/hooks.json",
];
pub const HOOKS: &str = "hooks/hooks.json";
pub const MARKETPLACE_NAME: &str = "pm@pm-engine";
const RECEIPT: &str = ".pm-engine-install.json";
/// Claude Code puts a plugin's `bin/` on the Bash tool's PATH, so the commands find the same binary as the hooks.
const LINK: &str = "bin/pm-engine";

/// What `install` wrote, so that it can tell its own files from the user's.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Receipt {
    version: String,
    binary: String,
    digests: BTreeMap<String, String>,
}

pub struct Installed {
    pub version: String,
    pub binary: String,
    pub hooks_intact: bool,
}

pub fn folder_in(config: &Path) -> PathBuf {
    config.join("skills").join("pm")
}

fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_str(&files::read_text_if_present(path, limits::PLAN_FILE_BYTES).ok()??).ok()
}

/// The digest of a file, or of a link's target; `None` if there is neither.
fn digest_at(path: &Path) -> Option<String> {
    match fs::read_link(path) {
        Ok(target) => Some(text::sha256(&*target.to_string_lossy())),
        Err(_) => path.exists().then(|| text::sha256(fs::read(path).unwrap_or_default())),
    }
}

fn hooks_running(hooks: &str, binary: &str) -> String {
    let in_json = |text: &str| Value::from(text).to_string();
    let lookup = in_json(&format!("command -v {} ", text::quote(binary)));
    hooks.replace("\"pm-engine\"", &in_json(binary)).replace("\"command -v pm-engine ", lookup.trim_end_matches('"'))
}

/// Returns whether anything changed.
pub fn install(folder: &Path, binary: &Path) -> Result<bool> {
    let binary = binary.to_string_lossy().into_owned();
    let mut wanted: Vec<_> = FILES
        .map(|(name, text)| (name, if name == HOOKS { hooks_running(text, &binary) } else { text.to_owned() }))
        .into();
    wanted.extend(cfg!(unix).then(|| (LINK, binary.clone())));
    let old: Receipt = read_json(&folder.join(RECEIPT)).unwrap_or_default();
    let digests: BTreeMap<_, _> = wanted.iter().map(|(name, text)| (name.to_string(), text::sha256(text))).collect();
    let is_foreign = |name: &&str| {
        digest_at(&folder.join(name))
            .is_some_and(|digest| old.digests.get(*name) != Some(&digest) && digests.get(*name) != Some(&digest))
    };
    if let Some(name) = wanted.iter().map(|(name, _)| *name).chain(["SKILL.md"]).find(is_foreign) {
        let message = format!("{} was not written by pm-engine, or was edited since", folder.join(name).display());
        return Code::NotOurs.refuse(message, "move it away, then run `pm-engine install` again");
    }
    wanted.retain(|(name, _)| digest_at(&folder.join(name)).as_ref() != digests.get(*name));
    let receipt = Receipt { version: env!("CARGO_PKG_VERSION").into(), binary, digests };
    if wanted.is_empty() && receipt == old {
        return Ok(false);
    }
    remove_unchanged(folder, old.digests.iter().filter(|(name, _)| !receipt.digests.contains_key(*name)))?;
    for (name, text) in wanted.into_iter().chain([(RECEIPT, serde_json::to_string_pretty(&receipt)?)]) {
        let path = folder.join(name);
        write(&path, name == LINK, &text).with_context(|| format!("could not write {}", path.display()))?;
    }
    Ok(true)
}

fn write(path: &Path, is_link: bool, text: &str) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    if is_link {
        let _ = fs::remove_file(path);
        #[cfg(unix)]
        return std::os::unix::fs::symlink(text, path);
    }
    files::replace(path, text.as_bytes(), Durability::Cached)
}

/// Returns how many went, and the names of those that were edited.
fn remove_unchanged<'a>(
    folder: &Path,
    written: impl Iterator<Item = (&'a String, &'a String)>,
) -> Result<(usize, Vec<String>)> {
    let (mut removed, mut kept) = (0, Vec::new());
    for (name, digest) in written {
        let path = folder.join(name);
        match digest_at(&path) {
            Some(present) if present == *digest => {
                fs::remove_file(&path).with_context(|| format!("could not remove {}", path.display()))?;
                removed += 1;
                // Fails, as it should, while the folder holds anything else.
                let _ = path.parent().map(fs::remove_dir);
            }
            Some(_) => kept.push(name.clone()),
            None => {}
        }
    }
    Ok((removed, kept))
}

pub fn uninstall(folder: &Path) -> Result<(usize, Vec<String>)> {
    let Some(receipt) = read_json::<Receipt>(&folder.join(RECEIPT)) else { return Ok((0, Vec::new())) };
    let outcome = remove_unchanged(folder, receipt.digests.iter())?;
    fs::remove_file(folder.join(RECEIPT))?;
    let _ = fs::remove_dir(folder);
    Ok(outcome)
}

pub fn inspect(folder: &Path) -> Option<Installed> {
    let Receipt { version, binary, digests } = read_json(&folder.join(RECEIPT))?;
    Some(Installed { version, binary, hooks_intact: digest_at(&folder.join(HOOKS)).as_ref() == digests.get(HOOKS) })
}
