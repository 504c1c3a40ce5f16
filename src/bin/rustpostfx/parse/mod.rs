//! Parsers of what people type, in flags and in box files.

pub mod color;
pub mod number;
mod time;

pub use time::parse as time;
