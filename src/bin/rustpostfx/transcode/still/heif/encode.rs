//! Writes a photo as a new HEIC or AVIF file.

use std::ffi::c_int;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{slice, thread};

use anyhow::{Context, Result};
use bytes::Bytes;
use image::DynamicImage;
use remux::file::Source;
use remux::still::Photo;
use remux::{Loss, StillLoss};

use super::library::{
    self, CHANNEL_INTERLEAVED, COLORSPACE_RGB, Libheif, Object, Owned, Sink, Verdict, libheif,
};
use crate::transcode::format::HeifCodec;
use crate::transcode::quality::Quality;

/// libheif's qualities for `--quality` 1, the default and 100.
const LEVELS: [f64; 3] = [10.0, 75.0, 100.0];

pub fn has_encoder(codec: HeifCodec) -> bool {
    // SAFETY: It takes any number.
    libheif().is_ok_and(|heif| unsafe { (heif.have_encoder_for_format)(codec as c_int) } != 0)
}

pub fn encode(
    mut photo: Photo,
    codec: HeifCodec,
    quality: Quality,
    source: &Source,
) -> Result<Bytes> {
    let heif = libheif()?;
    let report = |loss| source.observer.report(Loss::Still(loss));
    if !matches!(photo.bits, 8 | 10 | 12) {
        photo.bits = 10;
        report(StillLoss::Depth(photo.bits));
    }
    if !photo.pixels.color().has_color() && photo.icc_profile.take().is_some() {
        report(StillLoss::ColorProfile);
    }
    let exif = photo.sanitized_exif(source);
    let file = with_heartbeat(source, || write(heif, photo, exif, codec, quality));
    Ok(file.context("The image cannot be encoded")?.into())
}

/// An encoder reports no progress, and may need longer for a large photo than a stalled job gets.
fn with_heartbeat<T>(source: &Source, work: impl FnOnce() -> Result<T>) -> Result<T> {
    const INTERVAL: Duration = Duration::from_millis(200);
    thread::scope(|scope| {
        let (_while_working, ended) = mpsc::channel::<()>();
        thread::Builder::new().spawn_scoped(scope, move || {
            while ended.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                source.observer.heartbeat();
            }
        })?;
        work()
    })
}

fn write(
    heif: &Libheif,
    photo: Photo,
    exif: Option<Vec<u8>>,
    codec: HeifCodec,
    quality: Quality,
) -> Result<Vec<u8>> {
    // Code points of ITU-T H.273.
    const SRGB_PRIMARIES: u8 = 1;
    const SRGB_TRANSFER: u8 = 13;
    const BT601_MATRIX: c_int = 6;
    const UNSPECIFIED: u8 = 2;
    let image = to_heif_image(heif, photo.pixels, photo.bits)?;
    let mut context = Owned::new(heif.context_free);
    let mut encoder = Owned::new(heif.encoder_release);
    let mut nclx = Owned::new(heif.nclx_color_profile_free);
    let mut options = Owned::new(heif.encoding_options_free);
    let mut handle = Owned::new(heif.image_handle_release);
    let mut file = Vec::new();
    let code = |stated: Option<u8>, srgb| {
        let default = if photo.icc_profile.is_some() {
            UNSPECIFIED
        } else {
            srgb
        };
        c_int::from(stated.unwrap_or(default))
    };
    // SAFETY: Each object is used only after it has been made, and each buffer comes with its size.
    unsafe {
        nclx.pointer = (heif.nclx_color_profile_alloc)();
        let tags = nclx.pointer.as_mut().context("There is no memory.")?;
        tags.primaries = code(photo.color.primaries, SRGB_PRIMARIES);
        tags.transfer = code(photo.color.transfer, SRGB_TRANSFER);
        tags.matrix = BT601_MATRIX;
        tags.is_full_range = 1;
        (heif.image_set_nclx_color_profile)(image.pointer, nclx.pointer).check()?;
        if let Some(icc) = &photo.icc_profile {
            (heif.image_set_raw_color_profile)(
                image.pointer,
                c"prof".as_ptr(),
                icc.as_ptr(),
                icc.len(),
            )
            .check()?;
        }
        options.pointer = (heif.encoding_options_alloc)();
        let choices = options.pointer.as_mut().context("There is no memory.")?;
        choices.nclx = nclx.pointer;
        choices.saves_nclx_beside_icc = 1;
        choices.omits_nclx = 0;

        context.pointer = (heif.context_alloc)();
        (heif.context_get_encoder_for_format)(
            context.pointer,
            codec as c_int,
            &mut encoder.pointer,
        )
        .check()?;
        (heif.encoder_set_lossy_quality)(encoder.pointer, quality.level(LEVELS).into()).check()?;
        // An older libheif gives 10-bit AV1 the profile for 4:2:2, and libaom aborts on other chroma.
        if codec == HeifCodec::Av1 && photo.bits == 10 && (heif.get_version_number_minor)() < 17 {
            (heif.encoder_set_parameter)(encoder.pointer, c"chroma".as_ptr(), c"422".as_ptr())
                .check()?;
        }
        // The defaults take several times as long. Each encoder knows only one of these.
        for (name, value) in [(c"preset", c"veryfast"), (c"speed", c"8")] {
            let _ = (heif.encoder_set_parameter)(encoder.pointer, name.as_ptr(), value.as_ptr());
        }
        (heif.context_encode_image)(
            context.pointer,
            image.pointer,
            encoder.pointer,
            options.pointer,
            &mut handle.pointer,
        )
        .check()?;
        if let Some(exif) = exif {
            // Phones write JPEG's prefix here too, and some readers rely on it.
            let exif = [b"Exif\0\0", &exif[..]].concat();
            (heif.context_add_exif_metadata)(
                context.pointer,
                handle.pointer,
                exif.as_ptr(),
                exif.len().try_into()?,
            )
            .check()?;
        }
        let sink = Sink {
            version: 1,
            write: append,
        };
        (heif.context_write)(context.pointer, &sink, &raw mut file).check()?;
    }
    Ok(file)
}

unsafe extern "C" fn append(
    _: Object,
    data: *const u8,
    size: usize,
    file: *mut Vec<u8>,
) -> Verdict {
    // SAFETY: libheif passes `size` bytes, and the pointer that it was given with the sink.
    unsafe { (*file).extend(slice::from_raw_parts(data, size)) };
    Verdict::OK
}

fn to_heif_image(heif: &Libheif, pixels: DynamicImage, bits: u8) -> Result<Owned> {
    let width = pixels.width().try_into()?;
    let height = pixels.height().try_into()?;
    let has_alpha = pixels.color().has_alpha();
    let narrow = |samples: &[u16]| {
        let narrowed = samples
            .iter()
            .map(|&sample| library::rescale(sample, 16, bits));
        narrowed.flat_map(u16::to_be_bytes).collect()
    };
    let samples: Vec<u8> = match (bits, has_alpha) {
        (8, false) => pixels.into_rgb8().into_raw(),
        (8, true) => pixels.into_rgba8().into_raw(),
        (_, false) => narrow(&pixels.into_rgb16()),
        (_, true) => narrow(&pixels.into_rgba16()),
    };
    let chroma = library::interleaved_chroma(bits > 8, has_alpha);
    let mut image = Owned::new(heif.image_release);
    // SAFETY: The image is used only after it has been made.
    unsafe {
        (heif.image_create)(width, height, COLORSPACE_RGB, chroma, &mut image.pointer).check()?;
        (heif.image_add_plane)(
            image.pointer,
            CHANNEL_INTERLEAVED,
            width,
            height,
            bits.into(),
        )
        .check()?;
        for (row, samples) in heif
            .rows(&mut image)?
            .zip(samples.chunks(samples.len() / height as usize))
        {
            row.copy_from_slice(samples);
        }
    }
    Ok(image)
}
