//! Opens the video tracks of a file in any format, as [`Videos`], and the file of `--mask`.

mod demuxed;
mod mask;
mod raw_headers;
mod videos;

pub use mask::{check_mask_length, open_mask};
pub use videos::{Videos, decode_gray, first_video};
