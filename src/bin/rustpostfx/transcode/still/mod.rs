//! Reads and writes images.

use anyhow::{Result, bail};
use bytes::Bytes;
use frame::{ColorTags, Orientation};
use image::{DynamicImage, ImageFormat};
use remux::Observer;
use remux::still::{self, Image};

use super::MediaFile;
use super::format::{Format, Reader, Writer};
use super::quality::{JPEG_LEVELS, Quality};

/// Takes an image as it is stored, and how it is turned to be shown.
pub type Filter<'a> = &'a dyn Fn(DynamicImage, Orientation) -> Result<DynamicImage>;

struct Adapter<'a>(Filter<'a>);

impl still::Filter for Adapter<'_> {
    fn check_size(&self, size: [u32; 2]) -> Result<()> {
        Ok(frame::check_size(size)?)
    }

    fn apply(
        &self,
        image: DynamicImage,
        turn: Orientation,
        _: &dyn Observer,
    ) -> Result<DynamicImage> {
        (self.0)(image, turn)
    }
}

fn format_of(file: &MediaFile) -> Result<ImageFormat> {
    match file.format.reader {
        Reader::Image(format) => Ok(format),
        _ => bail!("It is no image."),
    }
}

fn encoding_of(to: &Format) -> Result<ImageFormat> {
    match to.writer {
        Some(Writer::Image(format)) => Ok(format),
        Some(Writer::Gif) => Ok(ImageFormat::Gif),
        _ => bail!("An image can only become another image."),
    }
}

/// Returns the image as it is shown, turned in the same way as [`rewrite`] tells its filter.
pub fn read(file: &MediaFile) -> Result<DynamicImage> {
    let bytes = file.source.read_whole()?;
    let unchanged = Adapter(&|image, _| Ok(image));
    Ok(Image::decode(&bytes, format_of(file)?, &unchanged, &file.source)?.pixels)
}

/// Returns the filtered file, in the format `to`.
pub fn rewrite(file: &MediaFile, to: &Format, quality: Quality, filter: Filter) -> Result<Bytes> {
    let formats = [format_of(file)?, encoding_of(to)?];
    let bytes = file.source.read_whole()?;
    let quality = quality.level(JPEG_LEVELS);
    still::rewrite(&bytes, formats, &Adapter(filter), quality, &file.source)
}

/// A filtered, upright frame of a video.
pub struct VideoFrame {
    /// Full-range RGB with the video's primaries and transfer. It has 16 bits if the video has over 8.
    pub pixels: DynamicImage,
    pub color: ColorTags,
    /// The width of a pixel over its height.
    pub pixel_aspect: f64,
}

/// Returns an image file, in the format `to`, that looks like this frame of `file`.
pub fn from_video(
    frame: VideoFrame,
    file: &MediaFile,
    to: &Format,
    quality: Quality,
) -> Result<Bytes> {
    let _ = (frame.color, frame.pixel_aspect);
    Image::from(frame.pixels).encode(encoding_of(to)?, quality.level(JPEG_LEVELS), &file.source)
}

/// Fails unless `file`, which has just been written, has the headers of an image.
pub fn check(file: &MediaFile) -> Result<()> {
    let reader = image::ImageReader::open(&file.source.path)?.with_guessed_format()?;
    Ok(reader.into_dimensions().map(drop)?)
}
