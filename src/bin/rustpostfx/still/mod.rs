//! PNG and JPEG images. These do not use GStreamer's codecs, which lose 16-bit colour, chroma
//! subsampling and metadata.

mod exif;
mod jpeg;
mod photoshop;
mod pixels;
mod png;

use anyhow::Result;
use bytes::Bytes;
use image::ImageFormat;
use img_parts::ImageEXIF;

use crate::display::Orientation;
use crate::monitor::Monitor;
use crate::quality::Quality;
pub use pixels::Filter;

#[derive(Clone, Copy)]
pub enum Still {
    Png,
    Jpeg,
}

impl Still {
    pub fn recognize(start: &[u8]) -> Option<Self> {
        match image::guess_format(start) {
            Ok(ImageFormat::Png) => Some(Self::Png),
            Ok(ImageFormat::Jpeg) => Some(Self::Jpeg),
            _ => None,
        }
    }

    pub fn orientation(file: &Bytes) -> Orientation {
        let image = img_parts::DynImage::from_bytes(file.clone()).ok().flatten();
        let data = image.and_then(|image| image.exif()).unwrap_or_default();
        exif::sanitize(&data, &Monitor::default()).1
    }

    pub fn rewrite(
        self,
        file: &Bytes,
        filter: &dyn Filter,
        quality: Quality,
        monitor: &Monitor,
    ) -> Result<Bytes> {
        match self {
            Self::Png => png::rewrite(file, filter, monitor),
            Self::Jpeg => jpeg::rewrite(file, filter, quality, monitor),
        }
    }
}
