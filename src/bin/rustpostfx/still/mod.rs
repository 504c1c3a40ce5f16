//! PNG and JPEG pictures. GStreamer's codecs for them lose 16-bit colour, chroma and metadata, so
//! this knows no GStreamer.

mod exif;
mod jpeg;
mod photoshop;
mod png;

use anyhow::Result;
use bytes::Bytes;
use image::{DynamicImage, ImageFormat, ImageReader, ImageResult};
use img_parts::ImageEXIF;

use crate::monitor::Monitor;
use crate::quality::Quality;
use crate::view::Orientation;

const DAMAGED: &str = "The picture is cut short or damaged";

#[derive(Clone, Copy)]
pub enum Still {
    Png,
    Jpeg,
}

pub trait Filter {
    /// It is asked before anything is decoded.
    fn check_size(&self, size: [u32; 2]) -> Result<()>;

    fn apply(
        &self,
        picture: DynamicImage,
        orientation: Orientation,
        monitor: &Monitor,
    ) -> Result<DynamicImage>;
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
        exif::sift(&data, &Monitor::default()).1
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

/// `size` has been checked. In a damaged file, the decoder may find another header with a larger one.
fn decode(file: &[u8], format: ImageFormat, size: [u32; 2]) -> ImageResult<DynamicImage> {
    let mut limits = image::Limits::default();
    [limits.max_image_width, limits.max_image_height] = size.map(Some);
    // Twice what the largest picture takes, at 16 bits with alpha.
    limits.max_alloc = Some(1 << 30);
    let mut reader = ImageReader::with_format(std::io::Cursor::new(file), format);
    reader.limits(limits);
    reader.decode()
}
