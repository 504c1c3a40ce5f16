//! Decodes and encodes images in any format, with their colour profile and Exif data.

use std::io::Cursor;

use anyhow::{Context, Result, anyhow, ensure};
use bytes::Bytes;
use frame::{ColorTags, Orientation};
use image::codecs::bmp::BmpEncoder;
use image::codecs::gif::GifEncoder;
use image::codecs::png::{PngDecoder, PngEncoder};
use image::codecs::tiff::TiffEncoder;
use image::codecs::webp::{WebPDecoder, WebPEncoder};
use image::{ColorType, DynamicImage, ImageDecoder, ImageEncoder, ImageFormat, ImageReader};

use super::pixels::{DAMAGED, MAX_DECODED_BYTES, SizeCheck, report, upright};
use super::{color, exif, jpeg, png};
use crate::StillLoss;
use crate::file::Source;

/// How coarsely the colours for a palette are sampled, from 1 to 30.
pub const GIF_SPEED: i32 = 10;

/// An image apart from any file format.
pub struct Photo {
    /// Rotated as they are displayed.
    pub pixels: DynamicImage,
    /// The depth in the file. The samples of `pixels` are scaled to 8 or 16 bits.
    pub bits: u8,
    pub color: ColorTags,
    pub icc_profile: Option<Vec<u8>>,
    /// As it was read, with its thumbnail and its orientation.
    pub exif: Option<Bytes>,
}

impl From<DynamicImage> for Photo {
    fn from(pixels: DynamicImage) -> Self {
        let color = pixels.color();
        Self {
            pixels,
            bits: 8 * (color.bytes_per_pixel() / color.channel_count()),
            color: ColorTags::default(),
            icc_profile: None,
            exif: None,
        }
    }
}

/// How the stored pixels of `file` are turned to be shown.
pub fn orientation(file: &Bytes) -> Orientation {
    match image::guess_format(file) {
        // Exif data has the structure of a TIFF file.
        Ok(ImageFormat::Tiff) => exif::orientation(Some(file)),
        _ => exif::orientation(exif_of(file).as_ref()),
    }
}

fn exif_of(file: &Bytes) -> Option<Bytes> {
    match image::guess_format(file).ok()? {
        ImageFormat::Jpeg => jpeg::exif_of(file),
        ImageFormat::Png => png::exif_of(file),
        ImageFormat::WebP => {
            let mut decoder = WebPDecoder::new(Cursor::new(&file[..])).ok()?;
            Some(decoder.exif_metadata().ok()??.into())
        }
        _ => None,
    }
}

impl Photo {
    pub fn decode(
        file: &Bytes,
        format: ImageFormat,
        check_size: SizeCheck,
        source: &Source,
    ) -> Result<Self> {
        let damaged = |error| anyhow!("{DAMAGED}, or of a kind that is not supported: {error}");
        let mut file = file.clone();
        let mut keeps_profile = true;
        match format {
            ImageFormat::Jpeg => {
                let jpeg = jpeg::CompleteJpeg::read(&file, check_size, source)?;
                keeps_profile = !jpeg.is_cmyk();
                file = jpeg.file;
            }
            ImageFormat::Png => file = png::with_end_marker(&file).unwrap_or(file),
            ImageFormat::Tiff => exif::inspect_tiff(&file, source)?,
            _ => {}
        }
        let bytes = || Cursor::new(&file[..]);
        let mut limits = image::Limits::default();
        limits.max_alloc = Some(MAX_DECODED_BYTES);
        let mut reader = ImageReader::with_format(bytes(), format);
        reader.limits(limits);
        let mut decoder = reader.into_decoder().map_err(damaged)?;
        check_size(decoder.dimensions().into())?;
        let is_animated = match format {
            ImageFormat::Png => PngDecoder::new(bytes())?.is_apng()?,
            ImageFormat::WebP => WebPDecoder::new(bytes())?.has_animation(),
            _ => false,
        };
        ensure!(!is_animated, "Animated PNG and WebP are not supported.");

        let has_text = decoder.xmp_metadata().is_ok_and(|data| data.is_some())
            || decoder.iptc_metadata().is_ok_and(|data| data.is_some())
            || png::has_text(&file);
        if has_text && !source.strip_metadata {
            report(StillLoss::Text, source);
        }
        let icc_profile = decoder.icc_profile().ok().flatten();
        let pixels = DynamicImage::from_decoder(decoder).map_err(damaged)?;
        if matches!(pixels.color(), ColorType::Rgb32F | ColorType::Rgba32F) {
            report(StillLoss::FloatingPoint, source);
        }
        Ok(Self {
            color: png::color_tags(&file).unwrap_or_default(),
            icc_profile: icc_profile.filter(|_| keeps_profile),
            exif: exif_of(&file),
            ..upright(pixels, orientation(&file)).into()
        })
    }

    /// Converts to sRGB if the colours would be wrong in a format that has no colour tags.
    pub fn without_color_tags(self, source: &Source) -> Self {
        let has_usable_profile = self.icc_profile.is_some() && !color::is_hdr(self.color);
        if has_usable_profile || color::is_like_srgb(self.color) {
            return self;
        }
        report(StillLoss::ColorSpace, source);
        Self {
            exif: self.exif,
            ..color::to_srgb(self.pixels, self.color).into()
        }
    }

    /// The part of the Exif data that an output may have.
    pub fn sanitized_exif(&self, source: &Source) -> Option<Vec<u8>> {
        let size = [self.pixels.width(), self.pixels.height()];
        exif::sanitize(self.exif.as_ref()?, Some(size), source)
    }

    pub fn encode(
        mut self,
        format: ImageFormat,
        jpeg_quality: u8,
        source: &Source,
    ) -> Result<Bytes> {
        if self.bits > 8 && !matches!(format, ImageFormat::Png | ImageFormat::Tiff) {
            report(StillLoss::Depth(8), source);
        }
        self.pixels = match (format, self.pixels.color()) {
            (ImageFormat::Tiff, ColorType::La16) => self.pixels.into_rgba16().into(),
            (ImageFormat::Tiff, ColorType::La8) | (ImageFormat::Gif, _) => {
                self.pixels.into_rgba8().into()
            }
            _ => self.pixels,
        };
        let mut file = Cursor::new(Vec::new());
        match format {
            ImageFormat::Jpeg => {
                if self.pixels.color().has_alpha() {
                    report(StillLoss::Transparency, source);
                }
                self.write_jpeg(jpeg::JpegEncoder::new(file.get_mut(), jpeg_quality), source)
            }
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
        if let Some(data) = self.sanitized_exif(source)
            && encoder.set_exif_metadata(data).is_err()
            && !source.strip_metadata
        {
            report(StillLoss::Exif, source);
        }
        if let Some(data) = self.icc_profile
            && encoder.set_icc_profile(data).is_err()
        {
            report(StillLoss::ColorProfile, source);
        }
        Ok(self.pixels.write_with_encoder(encoder)?)
    }

    fn write_jpeg(self, mut encoder: jpeg::JpegEncoder, source: &Source) -> Result<()> {
        if let Some(data) = self.sanitized_exif(source)
            && encoder.add_exif_metadata(&data).is_err()
        {
            report(StillLoss::Exif, source);
        }
        if let Some(data) = self.icc_profile
            && encoder.add_icc_profile(&data).is_err()
        {
            report(StillLoss::ColorProfile, source);
        }
        jpeg::encode(self.pixels, encoder, jpeg::Storage::FULL_CHROMA)
    }
}
