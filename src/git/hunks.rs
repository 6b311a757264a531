use anyhow::Result;
use git2::{DiffOptions, Patch};

/// One stretch of a unified diff.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hunk {
    pub old_start: u32,
    pub old_lines: u32,
    pub new_start: u32,
    /// Each begins with `+`, `-` or a space, and keeps its own line ending.
    pub lines: Vec<String>,
}

/// `None` for binary content.
pub fn hunks(old: &[u8], new: &[u8], context: u32) -> Result<Option<Vec<Hunk>>> {
    let patch = Patch::from_buffers(old, None, new, None, Some(DiffOptions::new().context_lines(context)))?;
    if patch.delta().flags().is_binary() {
        return Ok(None);
    }
    let mut hunks = Vec::new();
    for at in 0..patch.num_hunks() {
        let (hunk, line_count) = patch.hunk(at)?;
        let mut lines = Vec::with_capacity(line_count);
        for line in 0..line_count {
            let line = patch.line_in_hunk(at, line)?;
            if "+- ".contains(line.origin()) {
                lines.push(format!("{}{}", line.origin(), String::from_utf8_lossy(line.content())));
            }
        }
        hunks.push(Hunk {
            old_start: hunk.old_start(),
            old_lines: hunk.old_lines(),
            new_start: hunk.new_start(),
            lines,
        });
    }
    Ok(Some(hunks))
}
