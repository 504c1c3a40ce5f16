//! Reads the file of `--mask`.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use image::{DynamicImage, GrayImage, Luma};

use super::input;
use crate::effect::{Effect, MaskFrames, MaskSource};
use crate::file::{READING, Source};
use crate::format::{Format, Reader};
use crate::still::Image;
use crate::time::{SECOND, Time};

struct StillMask(GrayImage);

struct VideoMask {
    source: Source,
    format: &'static Format,
}

pub fn open_mask(path: &Path) -> Result<Arc<dyn MaskSource>> {
    let source = Source {
        path: path.into(),
        ..Source::default()
    };
    let open = || -> Result<Arc<dyn MaskSource>> {
        ensure!(
            path.metadata().context(READING)?.is_file(),
            "It is not a file."
        );
        let format = Format::of(path)?;
        if let Reader::Image(format) = format.reader {
            let image = Image::decode(&source.read_whole()?, format, &Effect::default(), &source)?;
            return Ok(Arc::new(StillMask(to_gray(image.pixels))));
        }
        let mask = VideoMask { source, format };
        mask.decode_from(None).map(|_| Arc::new(mask) as _)
    };
    open().with_context(|| format!("The mask {path:?} cannot be used"))
}

/// What is transparent counts as black.
fn to_gray(image: DynamicImage) -> GrayImage {
    if !image.has_alpha() {
        return image.into_luma8();
    }
    let image = image.into_luma_alpha8();
    GrayImage::from_fn(image.width(), image.height(), |x, y| {
        let [luma, alpha] = image[(x, y)].0.map(u16::from);
        Luma([((luma * alpha + 127) / 255) as u8])
    })
}

impl MaskSource for StillMask {
    fn frames_from(&self, _: Time) -> Result<MaskFrames> {
        Ok(Box::new(std::iter::once(Ok((0, self.0.clone())))))
    }
}

impl VideoMask {
    fn decode_from(&self, start: Option<Time>) -> Result<MaskFrames> {
        let frames = input::decode_gray(&self.source, self.format, start)?;
        let info = frames.video_info()?;
        Ok(Box::new(frames.map(move |frame| {
            let frame =
                frame.map_err(|error| anyhow::anyhow!("The mask cannot be used: {error:#}"))?;
            Ok((frame.time, to_gray(input::to_image(&info, frame)?)))
        })))
    }
}

impl MaskSource for VideoMask {
    fn frames_from(&self, time: Time) -> Result<MaskFrames> {
        let mut nearby = self
            .decode_from(Some(time - SECOND))
            .map(Iterator::peekable);
        let is_in_time =
            |frame: &Result<(Time, _)>| frame.as_ref().is_ok_and(|(at, _)| *at <= time);
        // The mask that applies is older if the masks are slow, or have ended.
        match nearby
            .as_mut()
            .is_ok_and(|frames| frames.peek().is_some_and(is_in_time))
        {
            true => Ok(Box::new(nearby?)),
            false => self.decode_from(None),
        }
    }
}
