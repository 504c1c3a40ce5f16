//! Reads video tracks.

pub mod contents;
pub mod demux;
pub mod gif;
pub mod input;
pub mod mask;
pub mod parse;
pub mod y4m;
