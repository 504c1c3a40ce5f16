//! Images. These do not use GStreamer's codecs, which lose 16-bit colour, chroma subsampling and
//! metadata.

mod convert;
mod exif;
mod jpeg;
mod loss;
mod photoshop;
mod pixels;
mod png;

use anyhow::Result;
use bytes::Bytes;
pub use convert::{GIF_SPEED, Image};
use frame::Orientation;
use image::ImageFormat;
use img_parts::ImageEXIF;
pub use loss::StillLoss;
pub use pixels::{Filter, upright};

use crate::file::Source;

pub fn orientation(file: &Bytes) -> Orientation {
    let image = img_parts::DynImage::from_bytes(file.clone()).ok().flatten();
    let data = image.and_then(|image| image.exif()).unwrap_or_default();
    exif::sanitize(&data, &Source::default()).1
}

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
            let mut image = Image::decode(file, from, filter, source)?;
            image.pixels = filter.apply(image.pixels, Orientation::default(), &*source.observer)?;
            image.encode(to, jpeg_quality, source)
        }
    }
}
