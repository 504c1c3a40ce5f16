//! Parses and rewrites the stream headers that GStreamer's decoders do not report, or its encoders
//! do not write: exact colour tags, orientation and HDR metadata.
//!
//! A [`Parser`] follows one stream. It reads each packet's [`Headers`], and writes them into the
//! packet that replaces it.

mod av1;
mod bits;
mod exif;
mod h264;
mod h265;
mod headers;
mod mpeg;
mod nal;
mod parser;
mod prores;
mod sei;
mod sps;
mod theora;
mod vpx;

pub use av1::config as av1_config;
pub use headers::Headers;
pub use nal::with_config;
pub use parser::Parser;
pub use theora::repeat as theora_repeat;
