//! The encodings of bytes that several formats share.

pub mod fields;
pub mod lacing;
pub mod zlib;
