//! Bounded reads and all-or-nothing writes.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;

use crate::{limits, text};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    /// Survives a power cut.
    Synced,
    /// For files that can be made again.
    Cached,
}

pub fn read_up_to(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    // Opening a named pipe would wait for ever.
    let about = fs::metadata(path)?;
    if !about.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if about.len() > limit {
        return Err(too_large(limit));
    }
    read_stream(File::open(path)?, about.len() as usize + 1, limit)
}

pub fn read_stream(source: impl Read, expected: usize, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected);
    prefault(bytes.spare_capacity_mut());
    source.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(too_large(limit)) } else { Ok(bytes) }
}

/// Asks for a large buffer's pages in one call, where filling it would fault on each.
fn prefault(_buffer: &mut [std::mem::MaybeUninit<u8>]) {
    #[cfg(target_os = "linux")]
    if let Some(pages) = _buffer.get_mut(_buffer.as_ptr().align_offset(4096)..).filter(|pages| pages.len() >= 32 << 10)
    {
        // SAFETY: the range is ours and its content stays as it is. A refusal only costs the time saved.
        unsafe { libc::madvise(pages.as_mut_ptr().cast(), pages.len() & !4095, libc::MADV_POPULATE_WRITE) };
    }
}

fn too_large(limit: u64) -> io::Error {
    io::Error::new(ErrorKind::FileTooLarge, format!("it is over the limit of {} MiB", limit >> 20))
}

pub fn read_text_if_present(path: &Path, limit: u64) -> io::Result<Option<String>> {
    match read_up_to(path, limit) {
        Ok(bytes) => Ok(Some(text::decode(&bytes).into_owned())),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(error),
    }
}

/// A fixed name, so that the next writer replaces whatever a killed one left.
fn draft_of(path: &Path) -> PathBuf {
    path.with_file_name(format!(".{}.pm-tmp", path.file_name().unwrap_or_default().display()))
}

pub fn discard_draft(path: &Path) {
    let _ = fs::remove_file(draft_of(path));
}

/// Replaces a file in one step, through a symlink and keeping its mode.
pub fn replace(path: &Path, bytes: &[u8], durability: Durability) -> io::Result<()> {
    let path = &if path.is_symlink() { fs::canonicalize(path)? } else { path.to_owned() };
    let draft = draft_of(path);
    discard_draft(path);
    let write = || {
        let mut file = File::create_new(&draft)?;
        if let Ok(old) = fs::metadata(path) {
            file.set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        if durability == Durability::Synced {
            file.sync_all()?;
        }
        fs::rename(&draft, path)
    };
    write().inspect_err(|_| discard_draft(path))?;
    // Windows cannot open a directory, and journals the rename itself.
    if durability == Durability::Synced && cfg!(unix) {
        File::open(path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(".".as_ref()))?
            .sync_all()?;
    }
    Ok(())
}

/// Appends those lines that the file lacks. Returns whether there were any.
pub fn ensure_lines(path: &Path, wanted: &[&str]) -> anyhow::Result<bool> {
    let ensure = || -> io::Result<bool> {
        let present = read_text_if_present(path, limits::PLAN_FILE_BYTES)?.unwrap_or_default();
        let lacking: Vec<_> =
            wanted.iter().filter(|line| !present.lines().any(|has| has.trim() == **line)).copied().collect();
        if !lacking.is_empty() {
            let gap = if present.is_empty() || present.ends_with('\n') { "" } else { "\n" };
            File::options()
                .append(true)
                .create(true)
                .open(path)?
                .write_all(format!("{gap}{}\n", lacking.join("\n")).as_bytes())?;
        }
        Ok(!lacking.is_empty())
    };
    ensure().with_context(|| format!("could not write {}", path.display()))
}
