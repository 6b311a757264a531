//! Reports as text. Nothing here touches the outside.

pub mod briefing;
pub mod evidence;
pub mod index;
mod page;
pub mod parts;
mod status;

use schemars::JsonSchema;
use serde::Serialize;

pub use page::{Page, Tone};
pub use status::{one_line_status, write_status};

/// What a verb returns. `--json` prints the value itself.
pub trait Report: Serialize + JsonSchema {
    fn write(&self, page: &mut Page);

    fn exit_status(&self) -> u8 {
        0
    }
}
