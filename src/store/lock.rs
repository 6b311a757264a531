use std::fs::File;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result};
use fs2::FileExt;

use crate::refusal::Code;

const PATIENCE: Duration = Duration::from_secs(10);

/// The writers' lock. The system releases it when the process ends, however it ends.
#[derive(Debug)]
pub struct Lock {
    _file: File,
}

impl Lock {
    pub(super) fn acquire(path: &Path) -> Result<Self> {
        let failure = || format!("could not lock {}", path.display());
        let file = File::options().append(true).read(true).create(true).open(path).with_context(failure)?;
        if FileExt::try_lock_exclusive(&file).is_ok() {
            return Ok(Self { _file: file });
        }
        // Waiting in the kernel hands the lock over at once, which polling does not; the thread gives it a deadline.
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send(FileExt::lock_exclusive(&file).map(|()| file)));
        match receiver.recv_timeout(PATIENCE) {
            Ok(file) => Ok(Self { _file: file.with_context(failure)? }),
            Err(_) => Code::LockTimeout.refuse(
                "another pm-engine has held the lock for 10 seconds; nothing was changed",
                "run the command again",
            ),
        }
    }
}
