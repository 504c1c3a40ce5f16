//! HEIC and AVIF photos, through libheif.
//!
//! A file is never copied: [`decode`] takes its primary image as a `Photo`, and [`encode`] makes a
//! new file of that. So nothing is left of its thumbnails, depth maps and other images.

mod decode;
mod encode;
mod library;

pub use decode::{check, decode};
pub use encode::{encode, has_encoder};
pub use library::PACKAGE;
