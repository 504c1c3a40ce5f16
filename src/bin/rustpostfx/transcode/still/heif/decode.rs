//! Reads the primary image of a HEIC or AVIF file, and reports all else in it as dropped.

use std::ffi::c_int;
use std::ptr::{null, null_mut};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use frame::ColorTags;
use image::{DynamicImage, ImageBuffer};
use memchr::memmem;
use remux::file::Source;
use remux::hidden_images::report_dropped;
use remux::still::{DAMAGED, Photo};
use remux::{Loss, StillLoss};

use super::library::{self, CHANNEL_INTERLEAVED, COLORSPACE_RGB, Libheif, Owned, libheif};
use crate::transcode::format::{HeifCodec, brands};

/// The image that a viewer shows of a file.
struct Primary {
    heif: &'static Libheif,
    handle: Owned,
    context: Owned,
}

/// Fails unless `file` has the headers of an image.
pub fn check(file: &[u8]) -> Result<()> {
    Primary::open(file).map(drop)
}

pub fn decode(file: &[u8], codec: HeifCodec, source: &Source) -> Result<Photo> {
    let heif = libheif()?;
    ensure!(
        !matches!(
            brands(file).next(),
            Some(b"avis" | b"msf1" | b"hevc" | b"hevx")
        ),
        "Animated HEIC and AVIF are not supported."
    );
    ensure!(
        // SAFETY: It takes any number.
        unsafe { (heif.have_decoder_for_format)(codec as c_int) } != 0,
        "libheif has no decoder for this photo (usually in the package {}).",
        codec.decoder_package()
    );
    let primary = Primary::open(file)?;
    let mut photo = primary
        .pixels()
        .with_context(|| format!("{DAMAGED}, or of a kind that is not supported"))?;
    photo.exif = primary.exif(source)?;
    photo.icc_profile = primary.icc_profile()?;
    // The pixels are now RGB, even those of a grey photo.
    let is_for_grey = |profile: &mut Vec<u8>| profile.get(16..20) == Some(b"GRAY");
    if photo.icc_profile.take_if(is_for_grey).is_some() {
        source.observer.report(Loss::Still(StillLoss::ColorProfile));
    }
    primary.report_other_images(file, source);
    Ok(photo)
}

impl Primary {
    /// Reads the headers, and refuses an image that is too large.
    fn open(file: &[u8]) -> Result<Self> {
        /// Also bounds the tiles and the alpha image, whose sizes only libheif sees.
        const MAX_SIDE: c_int = 16384;
        let heif = libheif()?;
        let mut context = Owned::new(heif.context_free);
        let mut handle = Owned::new(heif.image_handle_release);
        // SAFETY: libheif copies `file`, and each object is used only after it has been made.
        unsafe {
            context.pointer = (heif.context_alloc)();
            (heif.context_read_from_memory)(context.pointer, file.as_ptr(), file.len(), null_mut())
                .check()
                .context(DAMAGED)?;
            (heif.context_get_primary_image_handle)(context.pointer, &mut handle.pointer)
                .check()
                .context(DAMAGED)?;
            let width = (heif.image_handle_get_ispe_width)(handle.pointer);
            let height = (heif.image_handle_get_ispe_height)(handle.pointer);
            frame::check_size([width as u32, height as u32])?;
            (heif.context_set_maximum_image_size_limit)(context.pointer, MAX_SIDE);
        }
        Ok(Self {
            heif,
            handle,
            context,
        })
    }

    /// libheif crops and turns them as the file's properties say. By the standard, the orientation
    /// in the Exif data only repeats those.
    fn pixels(&self) -> Result<Photo> {
        let heif = self.heif;
        let handle = self.handle.pointer;
        let mut image = Owned::new(heif.image_release);
        let mut nclx = Owned::new(heif.nclx_color_profile_free);
        // SAFETY: The handle is valid, and so is the image once it is decoded.
        unsafe {
            let has_alpha = (heif.image_handle_has_alpha_channel)(handle) != 0;
            let is_deep = (heif.image_handle_get_luma_bits_per_pixel)(handle) > 8;
            let chroma = library::interleaved_chroma(is_deep, has_alpha);
            (heif.decode_image)(
                handle,
                &mut image.pointer,
                COLORSPACE_RGB,
                chroma,
                null_mut(),
            )
            .check()?;
            let width = (heif.image_get_width)(image.pointer, CHANNEL_INTERLEAVED) as u32;
            let height = (heif.image_get_height)(image.pointer, CHANNEL_INTERLEAVED) as u32;
            frame::check_size([width, height])?;
            let bits = (heif.image_get_bits_per_pixel_range)(image.pointer, CHANNEL_INTERLEAVED);
            let bits = if is_deep { bits.clamp(8, 16) as u8 } else { 8 };
            let samples = heif
                .rows(&mut image)?
                .flat_map(|row| &*row)
                .copied()
                .collect();
            let mut pixels = to_image(samples, [width, height], is_deep.then_some(bits), has_alpha)
                .context("libheif gave pixels of another format.")?;
            if (heif.image_handle_is_premultiplied_alpha)(handle) != 0 && has_alpha {
                pixels = unpremultiply(pixels, is_deep);
            }
            // Where the container has no colour tags, the bitstream may.
            if (heif.image_handle_get_nclx_color_profile)(handle, &mut nclx.pointer)
                .check()
                .is_err()
            {
                let _ = (heif.image_get_nclx_color_profile)(image.pointer, &mut nclx.pointer);
            }
            let codes = nclx
                .pointer
                .as_ref()
                .map(|nclx| [nclx.primaries, nclx.transfer, nclx.matrix]);
            let color = codes.map(|codes| ColorTags::from_codes(codes.map(|code| code as u8)));
            Ok(Photo {
                bits,
                color: color.unwrap_or_default(),
                ..pixels.into()
            })
        }
    }

    fn icc_profile(&self) -> Result<Option<Vec<u8>>> {
        let heif = self.heif;
        // SAFETY: The handle is valid, and the buffer has the size that libheif has asked for.
        unsafe {
            let size = (heif.image_handle_get_raw_color_profile_size)(self.handle.pointer);
            if size == 0 {
                return Ok(None);
            }
            let mut profile = vec![0; size];
            (heif.image_handle_get_raw_color_profile)(self.handle.pointer, profile.as_mut_ptr())
                .check()?;
            Ok(Some(profile))
        }
    }

    /// Reports all other metadata as dropped.
    fn exif(&self, source: &Source) -> Result<Option<Bytes>> {
        let heif = self.heif;
        let handle = self.handle.pointer;
        let mut id = 0;
        // SAFETY: The handle is valid, there is room for one ID, and the buffer has the size that
        // libheif has asked for.
        let block = unsafe {
            let count = (heif.image_handle_get_list_of_metadata_block_IDs)(
                handle,
                c"Exif".as_ptr(),
                &mut id,
                1,
            );
            if (heif.image_handle_get_number_of_metadata_blocks)(handle, null()) > count
                && !source.strip_metadata
            {
                source.observer.report(Loss::Still(StillLoss::Text));
            }
            if count == 0 {
                return Ok(None);
            }
            let mut block = vec![0; (heif.image_handle_get_metadata_size)(handle, id)];
            (heif.image_handle_get_metadata)(handle, id, block.as_mut_ptr()).check()?;
            block
        };
        // The block begins with the offset of the data.
        let data = block
            .split_first_chunk()
            .and_then(|(offset, rest)| rest.get(u32::from_be_bytes(*offset) as usize..));
        Ok(Some(Bytes::copy_from_slice(data.unwrap_or(&block))))
    }

    fn report_other_images(&self, file: &[u8], source: &Source) {
        const WITHOUT_ALPHA_AND_DEPTH: c_int = 2 | 4;
        let heif = self.heif;
        let handle = self.handle.pointer;
        let has_brand = |wanted: &[u8; 4]| brands(file).any(|brand| brand == wanted);
        // A motion photo ends with an MP4 file.
        let has_video = ["ftypmp4", "ftypiso", "ftypqt "]
            .iter()
            .any(|start| memmem::find(&file[8..], start.as_bytes()).is_some());
        // SAFETY: The handle and the context are valid.
        let parts = unsafe {
            [
                (
                    "the thumbnail",
                    (heif.image_handle_get_number_of_thumbnails)(handle) > 0,
                ),
                (
                    "the depth map",
                    (heif.image_handle_has_depth_image)(handle) != 0,
                ),
                (
                    "the HDR gain map or another auxiliary image",
                    has_brand(b"tmap")
                        || (heif.image_handle_get_number_of_auxiliary_images)(
                            handle,
                            WITHOUT_ALPHA_AND_DEPTH,
                        ) > 0,
                ),
                (
                    "every image but the primary one",
                    (heif.context_get_number_of_top_level_images)(self.context.pointer) > 1,
                ),
                ("the video in the photo", has_video || has_brand(b"msf1")),
            ]
        };
        for (name, is_present) in parts {
            if is_present {
                report_dropped(name, &*source.observer);
            }
        }
    }
}

/// With `deep_bits`, each sample is two bytes, big-endian, of which so many bits are used.
fn to_image(
    samples: Vec<u8>,
    [width, height]: [u32; 2],
    deep_bits: Option<u8>,
    has_alpha: bool,
) -> Option<DynamicImage> {
    let Some(bits) = deep_bits else {
        return if has_alpha {
            ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageRgba8)
        } else {
            ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageRgb8)
        };
    };
    let widen = |bytes: &[u8; 2]| library::rescale(u16::from_be_bytes(*bytes), bits, 16);
    let samples = samples.as_chunks().0.iter().map(widen).collect();
    if has_alpha {
        ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageRgba16)
    } else {
        ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageRgb16)
    }
}

fn unpremultiply(pixels: DynamicImage, is_deep: bool) -> DynamicImage {
    let mut rgba = pixels.into_rgba16();
    for pixel in rgba.pixels_mut() {
        let gain = f32::from(u16::MAX) / f32::from(pixel[3].max(1));
        for sample in &mut pixel.0[..3] {
            *sample = (f32::from(*sample) * gain).round() as u16;
        }
    }
    let pixels = DynamicImage::from(rgba);
    if is_deep {
        pixels
    } else {
        pixels.into_rgba8().into()
    }
}
