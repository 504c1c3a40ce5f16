//! Reads and writes images.
//!
//! [`rewrite`] filters an image file, and [`from_video`] makes one of a [`VideoFrame`]. An
//! [`ImageCodec`] says who codes the pixels: `remux::still`, or libheif for HEIC and AVIF. Between
//! the two, an image travels as a [`Photo`].

mod heif;

use std::io::Cursor;

use anyhow::{Result, bail};
use bytes::Bytes;
use frame::{ColorTags, Orientation};
use image::imageops::FilterType;
use image::{DynamicImage, ImageFormat, ImageReader};
use remux::file::Source;
use remux::still::{self, Filter, Photo};
use remux::{Loss, StillLoss};

use super::format::{FileFormat, ImageCodec, Reader, Writer};
use super::media_file::MediaFile;
use super::quality::{JPEG_LEVELS, Quality};

/// A filtered, upright frame of a video.
pub struct VideoFrame {
    /// Full-range RGB with the video's primaries and transfer. It has 16 bits if the video has over 8.
    pub pixels: DynamicImage,
    pub color: ColorTags,
    /// The width of a pixel over its height.
    pub pixel_aspect: f64,
}

fn decoder_of(file: &MediaFile) -> Result<ImageCodec> {
    match file.format.reader {
        Reader::Image(codec) => Ok(codec),
        _ => bail!("It is no image."),
    }
}

fn encoder_of(format: &FileFormat) -> Result<ImageCodec> {
    match format.writer {
        Some(Writer::Image(ImageCodec::Heif(codec))) if !heif::has_encoder(codec) => bail!(
            "{} cannot be written without libheif and its encoder (usually in the packages {} and {}). Install them, or choose another format, such as JPEG.",
            format.name,
            heif::PACKAGE,
            codec.encoder_package()
        ),
        Some(Writer::Image(codec)) => Ok(codec),
        Some(Writer::Gif) => Ok(ImageCodec::BuiltIn(ImageFormat::Gif)),
        _ => bail!("An image can only become another image."),
    }
}

/// Whether this is a format for images, and its encoder is installed.
pub fn can_write(format: &FileFormat) -> bool {
    encoder_of(format).is_ok()
}

fn decode(file: &MediaFile) -> Result<Photo> {
    let bytes = file.source.read_whole()?;
    match decoder_of(file)? {
        ImageCodec::BuiltIn(format) => Photo::decode(
            &bytes,
            format,
            &|size| Ok(frame::check_size(size)?),
            &file.source,
        ),
        ImageCodec::Heif(codec) => heif::decode(&bytes, codec, &file.source),
    }
}

/// Returns an image file in the format `to`. Its losses are reported to `source`.
pub fn encode(photo: Photo, to: &FileFormat, quality: Quality, source: &Source) -> Result<Bytes> {
    match encoder_of(to)? {
        ImageCodec::BuiltIn(format) => photo.encode(format, quality.level(JPEG_LEVELS), source),
        ImageCodec::Heif(codec) => heif::encode(photo, codec, quality, source),
    }
}

/// Returns the image as it is shown, turned in the same way as [`rewrite`] tells its filter.
pub fn read(file: &MediaFile) -> Result<DynamicImage> {
    Ok(decode(file)?.without_color_tags(&file.source).pixels)
}

/// Returns the filtered file, in the format `to`.
pub fn rewrite(
    file: &MediaFile,
    to: &FileFormat,
    quality: Quality,
    filter: &dyn Filter,
) -> Result<Bytes> {
    let source = &file.source;
    let mut photo = match (decoder_of(file)?, encoder_of(to)?) {
        (ImageCodec::BuiltIn(from), ImageCodec::BuiltIn(to)) => {
            let level = quality.level(JPEG_LEVELS);
            return still::rewrite(&source.read_whole()?, [from, to], filter, level, source);
        }
        (ImageCodec::Heif(from), ImageCodec::BuiltIn(to)) => {
            let photo = decode(file)?;
            if to == ImageFormat::Jpeg && !heif::has_encoder(from) {
                let package = from.encoder_package().into();
                file.monitor
                    .warn(Loss::Still(StillLoss::Format { package }));
            }
            photo.without_color_tags(source)
        }
        (_, ImageCodec::Heif(_)) => decode(file)?,
    };
    photo.pixels = filter.apply(photo.pixels, Orientation::default())?;
    encode(photo, to, quality, source)
}

/// Returns the frame as a player shows it: in 8-bit sRGB, with square pixels.
pub fn as_displayed(frame: VideoFrame) -> DynamicImage {
    let pixels = still::to_srgb(frame.pixels, frame.color);
    let scaled = |side: u32, factor: f64| (f64::from(side) * factor).round().max(1.0) as u32;
    let mut width = scaled(pixels.width(), frame.pixel_aspect);
    let mut height = pixels.height();
    if width == pixels.width() {
        return pixels;
    }
    // Fewer rows give the same shape.
    if frame::check_size([width, height]).is_err() {
        width = pixels.width();
        height = scaled(height, frame.pixel_aspect.recip());
    }
    pixels.resize_exact(width, height, FilterType::CatmullRom)
}

/// Returns an image file, in the format `to`, that looks like this frame of `file`.
pub fn from_video(
    frame: VideoFrame,
    file: &MediaFile,
    to: &FileFormat,
    quality: Quality,
) -> Result<Bytes> {
    encode(as_displayed(frame).into(), to, quality, &file.source)
}

/// Fails unless `file`, which has just been written, has the headers of an image.
pub fn check(file: &MediaFile) -> Result<()> {
    let bytes = file.source.read_whole()?;
    if let Reader::Image(ImageCodec::Heif(_)) = file.format.reader {
        return heif::check(&bytes);
    }
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    Ok(reader.into_dimensions().map(drop)?)
}
