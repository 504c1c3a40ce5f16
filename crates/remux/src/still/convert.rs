//! Decodes and encodes images in any format, with their colour profile and Exif data.

use std::io::Cursor;

use anyhow::{Context, Result, anyhow, ensure};
use bytes::Bytes;
use image::codecs::bmp::BmpEncoder;
use image::codecs::gif::GifEncoder;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::{PngDecoder, PngEncoder};
use image::codecs::tiff::TiffEncoder;
use image::codecs::webp::{WebPDecoder, WebPEncoder};
use image::metadata::Orientation;
use image::{ColorType, DynamicImage, ImageDecoder, ImageEncoder, ImageFormat, ImageReader};

use super::pixels::{DAMAGED, Filter, MAX_DECODED_BYTES};
use super::{exif, jpeg, png};
use crate::file::Source;

/// How coarsely the colours for a palette are sampled, from 1 to 30.
pub const GIF_SPEED: i32 = 10;

pub struct Image {
    /// Rotated as they are displayed.
    pub pixels: DynamicImage,
    profile: Option<Vec<u8>>,
    exif: Option<Vec<u8>>,
}

impl From<DynamicImage> for Image {
    fn from(pixels: DynamicImage) -> Self {
        Self {
            pixels,
            profile: None,
            exif: None,
        }
    }
}

impl Image {
    pub fn decode(
        file: &Bytes,
        format: ImageFormat,
        filter: &dyn Filter,
        source: &Source,
    ) -> Result<Self> {
        let observer = &*source.observer;
        let damaged = |error| anyhow!("{DAMAGED}, or of a kind that is not supported: {error}");
        let (file, is_cmyk) = match format {
            ImageFormat::Jpeg => jpeg::complete(file, filter, observer)?,
            _ => (file.clone(), false),
        };
        let bytes = || Cursor::new(&file[..]);
        let mut limits = image::Limits::default();
        limits.max_alloc = Some(MAX_DECODED_BYTES);
        let mut reader = ImageReader::with_format(bytes(), format);
        reader.limits(limits);
        let mut decoder = reader.into_decoder().map_err(damaged)?;
        filter.check_size(decoder.dimensions().into())?;
        let is_animated = match format {
            ImageFormat::Png => PngDecoder::new(bytes())?.is_apng()?,
            ImageFormat::WebP => WebPDecoder::new(bytes())?.has_animation(),
            _ => false,
        };
        ensure!(!is_animated, "Animated PNG and WebP are not supported.");

        let has_text = decoder.xmp_metadata().is_ok_and(|data| data.is_some())
            || decoder.iptc_metadata().is_ok_and(|data| data.is_some())
            || format == ImageFormat::Png && png::has_text(&file);
        if has_text && !source.strip_metadata {
            observer.still_dropped("the image's XMP, IPTC or text metadata");
        }
        if format == ImageFormat::Tiff {
            exif::report_tiff_losses(&file, source);
        }
        let profile = decoder.icc_profile().ok().flatten().filter(|_| !is_cmyk);
        let mut exif = decoder.exif_metadata().ok().flatten();
        // Some encoders of WebP copy JPEG's prefix.
        exif = exif.map(|data| data.strip_prefix(exif::SIGNATURE).unwrap_or(&data).into());
        let orientation = match &mut exif {
            Some(data) => Orientation::remove_from_exif_chunk(data),
            None => decoder.orientation().ok(),
        };
        let mut pixels = DynamicImage::from_decoder(decoder).map_err(damaged)?;
        pixels.apply_orientation(orientation.unwrap_or(Orientation::NoTransforms));
        if matches!(pixels.color(), ColorType::Rgb32F | ColorType::Rgba32F) {
            observer.still_warn("The image now has 16 bits: floating point cannot be filtered.");
        }
        Ok(Self {
            pixels,
            profile,
            exif,
        })
    }

    pub fn encode(
        mut self,
        format: ImageFormat,
        jpeg_quality: u8,
        source: &Source,
    ) -> Result<Bytes> {
        let (color, mut file) = (self.pixels.color(), Cursor::new(Vec::new()));
        let is_deep = color.bytes_per_pixel() > color.channel_count();
        if is_deep && !matches!(format, ImageFormat::Png | ImageFormat::Tiff) {
            source.observer.still_warn("The image now has 8 bits.");
        }
        match format {
            ImageFormat::Jpeg if color.has_alpha() => source.observer.still_dropped("transparency"),
            ImageFormat::Tiff if color == ColorType::La16 => {
                self.pixels = self.pixels.into_rgba16().into()
            }
            ImageFormat::Gif => self.pixels = self.pixels.into_rgba8().into(),
            ImageFormat::Tiff if color == ColorType::La8 => {
                self.pixels = self.pixels.into_rgba8().into()
            }
            _ => {}
        }
        match format {
            ImageFormat::Jpeg => self.write(
                JpegEncoder::new_with_quality(&mut file, jpeg_quality),
                source,
            ),
            ImageFormat::Png => self.write(PngEncoder::new(&mut file), source),
            ImageFormat::WebP => self.write(WebPEncoder::new_lossless(&mut file), source),
            ImageFormat::Tiff => self.write(TiffEncoder::new(&mut file), source),
            ImageFormat::Gif => {
                self.write(GifEncoder::new_with_speed(&mut file, GIF_SPEED), source)
            }
            _ => self.write(BmpEncoder::new(&mut file), source),
        }
        .context("The image cannot be encoded")?;
        Ok(file.into_inner().into())
    }

    fn write(self, mut encoder: impl ImageEncoder, source: &Source) -> Result<()> {
        if self
            .profile
            .is_some_and(|data| encoder.set_icc_profile(data).is_err())
        {
            source.observer.still_dropped("the colour profile");
        }
        if let Some(data) = self.exif.and_then(|data| exif::sanitize(&data, source).0)
            && encoder.set_exif_metadata(data).is_err()
            && !source.strip_metadata
        {
            source.observer.still_dropped("the Exif data");
        }
        Ok(self.pixels.write_with_encoder(encoder)?)
    }
}
