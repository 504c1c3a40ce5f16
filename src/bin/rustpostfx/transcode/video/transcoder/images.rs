//! Hands out uncompressed frames as images.

use std::ops::Range;

use anyhow::{Context, Result};
use frame::time::Time;
use gst_video::VideoFormat;
use image::{DynamicImage, ImageBuffer};

use super::Transcoder;
use crate::transcode::still::VideoFrame;
use crate::transcode::video::traits::FormatTraits;

impl Transcoder {
    /// Returns the next frame and the times in which it is shown, if the target takes images.
    pub fn next_image(&mut self) -> Result<Option<(Range<Time>, DynamicImage)>> {
        let Some(encoded) = self.next_frame()? else {
            return Ok(None);
        };
        let info = self.video_info();
        let width = info.width();
        let height = info.height();
        let samples = Vec::from(encoded.frame.data);
        let image = match info.format() {
            VideoFormat::Gray8 => {
                ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageLuma8)
            }
            VideoFormat::Rgb => {
                ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageRgb8)
            }
            VideoFormat::Rgba => {
                ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageRgba8)
            }
            _ => {
                let words = samples
                    .as_chunks()
                    .0
                    .iter()
                    .copied()
                    .map(u16::from_le_bytes);
                ImageBuffer::from_raw(width, height, words.collect()).map(DynamicImage::ImageRgba16)
            }
        };
        Ok(Some((
            encoded.time..encoded.time + encoded.duration,
            image.context("A frame has the wrong size.")?,
        )))
    }

    /// Adds to one of its images what is needed to show it as a player would.
    pub fn to_picture(&self, mut pixels: DynamicImage) -> VideoFrame {
        if pixels.has_alpha()
            && !FormatTraits::of(self.chain.normalizer.lock().first.format()).has_alpha
        {
            pixels = pixels.into_rgb16().into();
        }
        let aspect = self.video_info().par();
        VideoFrame {
            pixels,
            color: self.color(),
            pixel_aspect: f64::from(aspect.numer()) / f64::from(aspect.denom()),
        }
    }
}
