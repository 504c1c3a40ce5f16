//! Decoding and filtering, which all formats share.

use anyhow::Result;
use frame::Orientation;
use image::{DynamicImage, ImageFormat, ImageReader, ImageResult};

use super::planes::Planes;
use crate::file::Source;
use crate::{Loss, StillLoss};

pub const DAMAGED: &str = "The image is truncated or damaged";
/// Twice the size of the largest allowed image at 16 bits with alpha.
pub const MAX_DECODED_BYTES: u64 = 1 << 30;

/// Changes the pixels of an image.
pub trait Filter {
    /// Called before anything is decoded, to refuse an image that is too large. The fuzz targets have
    /// a limit of their own.
    fn check_size(&self, size: [u32; 2]) -> Result<()> {
        Ok(frame::check_size(size)?)
    }

    /// Takes an image as it is stored, and how it is turned to be shown.
    fn apply(&self, image: DynamicImage, orientation: Orientation) -> Result<DynamicImage>;

    /// Called instead for most JPEG files that stay JPEG.
    fn apply_to_planes(&self, planes: Planes, orientation: Orientation) -> Result<Planes>;
}

/// Refuses an image that is too large, before it is decoded.
pub type SizeCheck<'a> = &'a dyn Fn([u32; 2]) -> Result<()>;

pub fn report(loss: StillLoss, source: &Source) {
    source.observer.report(Loss::Still(loss));
}

/// Rotates and mirrors a stored image, to show it.
pub fn upright(mut image: DynamicImage, orientation: Orientation) -> DynamicImage {
    let turn = image::metadata::Orientation::from_exif(orientation.to_exif());
    image.apply_orientation(turn.expect("it is from 1 to 8"));
    image
}

/// Decodes an image of at most `size`, which the caller has checked. In a damaged file, the decoder
/// may find another header with a larger size.
pub fn decode(file: &[u8], format: ImageFormat, size: [u32; 2]) -> ImageResult<DynamicImage> {
    let mut limits = image::Limits::default();
    limits.max_image_width = Some(size[0]);
    limits.max_image_height = Some(size[1]);
    limits.max_alloc = Some(MAX_DECODED_BYTES);
    let mut reader = ImageReader::with_format(std::io::Cursor::new(file), format);
    reader.limits(limits);
    reader.decode()
}
