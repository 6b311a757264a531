//! The files under `.conductor/`: read without a lock, written under one.

pub mod files;
mod lock;

use std::fs::OpenOptions;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::limits;
use crate::model::{Journal, State, Unreadable, log, paths};
use crate::refusal::{Code, Refusal};
use files::Durability;
pub use lock::Lock;

const LOCAL: &str = ".conductor/local";
const JOURNAL: &str = ".conductor/local/journal.json";
const COPY: &str = ".conductor/local/last-written.json";

#[derive(Debug, Clone)]
pub struct Store {
    root: PathBuf,
}

impl Store {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned() }
    }

    pub fn state_path(&self) -> PathBuf {
        self.root.join(paths::STATE)
    }

    pub fn lock(&self) -> Result<Lock> {
        Lock::acquire(&self.root.join(".conductor/engine.lock"))
    }

    pub fn load(&self) -> Result<State, Refusal> {
        self.read().and_then(State::parse).map_err(Refusal::from)
    }

    pub fn read(&self) -> Result<String, Unreadable> {
        read_state_text(&self.state_path())
    }

    /// The copy that the last write kept.
    pub fn last_written(&self) -> Option<State> {
        read_state_text(&self.root.join(COPY)).and_then(State::parse).ok()
    }

    /// Once this returns, the state is on disk.
    pub fn save(&self, _: &Lock, text: &str) -> Result<()> {
        if text.len() as u64 > limits::STATE_BYTES {
            let remedy = "make room with `pm-engine remove-epic <id>`";
            return Code::TooLarge.refuse("this would take the state over its limit of 64 MiB", remedy);
        }
        files::replace(&self.state_path(), text.as_bytes(), Durability::Synced)
            .with_context(|| format!("could not write {}", paths::STATE))
    }

    pub fn keep_copy(&self, lock: &Lock, text: &str) -> Result<()> {
        self.write_local(lock, COPY, text.as_bytes())
    }

    /// Copies an unreadable state to a name that is not taken, and returns that name. `None` if there is no file.
    pub fn keep_broken(&self, _: &Lock) -> Result<Option<String>> {
        let mut names = (1..).map(|number| format!(".conductor/state.broken-{number}.json"));
        let name =
            names.find(|name| self.root.join(name).symlink_metadata().is_err()).filter(|_| self.state_path().is_file());
        if let Some(name) = &name {
            std::fs::copy(self.state_path(), self.root.join(name))
                .with_context(|| format!("could not write {name}"))?;
        }
        Ok(name)
    }

    /// A missing or damaged journal reads as empty: the state does not depend on it.
    pub fn journal(&self) -> Journal {
        let bytes = files::read_up_to(&self.root.join(JOURNAL), limits::STATE_BYTES).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    pub fn has_journal(&self) -> bool {
        self.root.join(JOURNAL).exists()
    }

    pub fn save_journal(&self, lock: &Lock, journal: &Journal) -> Result<()> {
        self.write_local(lock, JOURNAL, &serde_json::to_vec(journal)?)
    }

    fn write_local(&self, _: &Lock, name: &str, bytes: &[u8]) -> Result<()> {
        // The folder ignores itself, so it stays out of git even when `.conductor/.gitignore` is stashed.
        let ignore = self.root.join(LOCAL).join(".gitignore");
        if !ignore.metadata().is_ok_and(|file| file.len() > 0) {
            std::fs::create_dir_all(self.root.join(LOCAL))?;
            std::fs::write(ignore, "*\n")?;
        }
        files::replace(&self.root.join(name), bytes, Durability::Cached)
            .with_context(|| format!("could not write {name}"))
    }

    /// Keeps the lock and the local files out of git. Returns whether it had to.
    pub fn ensure_ignored(&self) -> Result<bool> {
        files::ensure_lines(
            &self.root.join(".conductor/.gitignore"),
            &["/engine.lock", "/local/", "*.pm-tmp", "/state.broken*"],
        )
    }

    pub fn minimal_detours(&self) -> Result<Vec<log::Row>> {
        let text = files::read_text_if_present(&self.root.join(paths::LOG), limits::STATE_BYTES);
        Ok(log::minimal_detours(&text.with_context(|| format!("could not read {}", paths::LOG))?.unwrap_or_default()))
    }

    pub fn append_to_log(&self, _: &Lock, row: &log::Row) -> Result<()> {
        let path = self.root.join(paths::LOG);
        let append = || -> io::Result<()> {
            let is_new = !path.exists();
            let mut file = OpenOptions::new().read(true).append(true).create(true).open(&path)?;
            let length = file.metadata()?.len();
            let mut last = [b'\n'];
            if length > 0 {
                file.seek(SeekFrom::End(-1))?;
                file.read_exact(&mut last)?;
            }
            let text = if last == [b'\n'] { row.print() } else { format!("\n{}", row.print()) };
            // A full disk must not leave half a row.
            let undo = || if is_new { std::fs::remove_file(&path) } else { file.set_len(length) };
            (&file).write_all(text.as_bytes()).and_then(|()| file.sync_data()).inspect_err(|_| drop(undo()))
        };
        append().with_context(|| format!("could not write {}", paths::LOG))
    }
}

pub fn read_state_text(path: &Path) -> Result<String, Unreadable> {
    decode_state(
        files::read_up_to(path, limits::STATE_BYTES).map_err(|error| Unreadable::at(b"", 0, error.to_string()))?,
    )
}

/// Strict, because the text is written back: a replacement character would lose a byte for good.
pub fn decode_state(bytes: Vec<u8>) -> Result<String, Unreadable> {
    let mut text = String::from_utf8(bytes)
        .map_err(|error| Unreadable::at(error.as_bytes(), error.utf8_error().valid_up_to(), "it is not UTF-8"))?;
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(text)
}
