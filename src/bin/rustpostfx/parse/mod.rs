//! Parsers of what people type, in flags and in box files, and its reverse for a shell.

pub mod color;
pub mod number;
pub mod shell;
mod time;

pub use time::{MAX_SECONDS, parse as time};
