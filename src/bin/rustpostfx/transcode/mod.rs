//! Takes a video or an image from its file, through the filter, into another file.
//!
//! A [`MediaFile`] is an input and its [`FileFormat`](format::FileFormat). `read` opens its video tracks,
//! `video` decodes, filters and encodes each, and `write` puts the result into the output. That
//! gives an [`Outline`], against which the output is checked. Images take a shorter way, in `still`.

pub mod ffmpeg;
pub mod format;
mod gif;
mod media_file;
pub mod muxers;
mod outline;
pub mod quality;
mod read;
pub mod still;
pub mod video;
pub mod write;
mod y4m;

use std::fs::File;
use std::path::Path;

pub use media_file::MediaFile;
pub use outline::Outline;
pub use read::{Videos, check_mask_length, decode_gray, first_video, open_mask};

/// Where an output is written.
#[derive(Clone, Copy)]
pub enum Destination<'a> {
    /// An empty file, which other programs may also open by its `path`.
    File {
        file: &'a File,
        path: &'a Path,
    },
    StandardOutput,
}
