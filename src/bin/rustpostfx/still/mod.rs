//! PNG and JPEG pictures. GStreamer's codecs for them lose 16-bit colour, chroma and metadata.

mod exif;
mod jpeg;
mod pixels;
mod png;

use std::fs::File;
use std::io::{Cursor, Write};

use anyhow::{Context, Result, anyhow};
use bytes::Bytes;
use image::{DynamicImage, ImageError, ImageFormat, ImageReader, Limits};

use crate::effect::Effect;
use crate::file::{Source, WRITING};
use crate::orientation::Orientation;
use crate::quality::Quality;

/// Twice what the largest picture takes that the element filters, at 16 bits with alpha.
const MOST_BYTES: u64 = 1 << 30;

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

    pub fn filter(
        self,
        source: &Source,
        effect: &Effect,
        quality: Quality,
        mut output: File,
    ) -> Result<()> {
        let monitor = &*source.monitor;
        monitor.expect_frames(1);
        let old = source.read_whole()?;
        let filtered = |format, orientation| {
            pixels::filter(decode(&old, format)?, effect, orientation, monitor)
        };
        let new = match self {
            Self::Png => png::rewrite(&old, |turn| filtered(ImageFormat::Png, turn), monitor)?,
            Self::Jpeg => jpeg::rewrite(
                &old,
                |turn| filtered(ImageFormat::Jpeg, turn),
                quality,
                monitor,
            )?,
        };
        monitor.count_frame();
        output.write_all(&new).context(WRITING)
    }
}

/// Gives the filtered pixels of a picture that is shown in this orientation.
trait Filtered: FnOnce(Orientation) -> Result<DynamicImage> {}

impl<F: FnOnce(Orientation) -> Result<DynamicImage>> Filtered for F {}

const DAMAGED: &str = "The picture is cut short or damaged";

fn decode(file: &Bytes, format: ImageFormat) -> Result<DynamicImage> {
    let mut reader = ImageReader::with_format(Cursor::new(&file[..]), format);
    let mut limits = Limits::default();
    limits.max_alloc = Some(MOST_BYTES);
    reader.limits(limits);
    reader.decode().map_err(|error| match error {
        ImageError::Limits(_) => {
            anyhow!("The picture is past the limit: it needs more than {MOST_BYTES} bytes.")
        }
        ImageError::Unsupported(_) => anyhow!("{error}"),
        _ => anyhow!("{DAMAGED}: {error}"),
    })
}
