//! Sizes past which input is refused.

pub const STATE_BYTES: u64 = 64 << 20;
pub const PAYLOAD_BYTES: u64 = 64 << 20;
pub const PLAN_FILE_BYTES: u64 = 8 << 20;
pub const COMMAND_BYTES: usize = 1 << 20;
pub const COMMAND_DEPTH: usize = 64;
pub const TEXT_BYTES: usize = 64 << 10;
