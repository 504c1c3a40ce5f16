//! Images. These do not use GStreamer's codecs, which lose 16-bit colour, chroma subsampling and
//! metadata.
//!
//! [`rewrite`] passes the pixels of a file through a [`Filter`]. A PNG or a JPEG that keeps its
//! format also keeps its metadata, and the way it is stored. Any other image becomes a [`Photo`],
//! which is upright and has only a colour description and Exif data. What an image loses is
//! reported as a [`StillLoss`].

mod color;
mod exif;
mod jpeg;
mod photo;
mod photoshop;
mod pixels;
mod planes;
mod png;

use anyhow::Result;
use bytes::Bytes;
pub use color::to_srgb;
use frame::Orientation;
use image::ImageFormat;
pub use photo::{GIF_SPEED, Photo, orientation};
pub use pixels::{DAMAGED, Filter, upright};
pub use planes::{Planes, Subsampling};

use crate::file::Source;

/// Filters the image `file`, and returns it in the format `to`.
pub fn rewrite(
    file: &Bytes,
    [from, to]: [ImageFormat; 2],
    filter: &dyn Filter,
    jpeg_quality: u8,
    source: &Source,
) -> Result<Bytes> {
    match (from, to) {
        (ImageFormat::Png, ImageFormat::Png) => png::rewrite(file, filter, source),
        (ImageFormat::Jpeg, ImageFormat::Jpeg) => jpeg::rewrite(file, filter, jpeg_quality, source),
        _ => {
            let mut photo = Photo::decode(file, from, &|size| filter.check_size(size), source)?
                .without_color_tags(source);
            photo.pixels = filter.apply(photo.pixels, Orientation::default())?;
            photo.encode(to, jpeg_quality, source)
        }
    }
}
