//! Sends one still image through the element.

#[cfg(target_endian = "big")]
use VideoFormat::{Gray16Be as GRAY16, Rgba64Be as RGBA64};
// The formats of `image`'s 16-bit samples, which are in the machine's byte order.
#[cfg(target_endian = "little")]
use VideoFormat::{Gray16Le as GRAY16, Rgba64Le as RGBA64};
use anyhow::{Context, Result};
use frame::time::MILLISECOND;
use frame::{Orientation, Size};
use gst::prelude::*;
use gst_video::{VideoFormat, VideoInfo};
use image::{ColorType, DynamicImage};

use super::bin::FilterBin;
use super::boxes::Position;
use super::settings::Effect;
use crate::monitor::{Monitor, Warning};
use crate::pipeline;
use crate::pipeline::{Pipeline, raw};

impl Effect {
    /// Filters one pixel, and returns the element's warnings about its settings.
    pub fn validate(&self) -> Result<Vec<Warning>> {
        let monitor = Monitor::default();
        let trial = Self {
            properties: self.properties.clone(),
            ..Self::default()
        };
        let pixel = image::GrayImage::new(1, 1).into();
        trial.apply(pixel, Default::default(), &monitor)?;
        Ok(monitor.warnings())
    }

    /// Filters an image that is shown with this `orientation`.
    pub fn apply(
        &self,
        mut image: DynamicImage,
        orientation: Orientation,
        monitor: &Monitor,
    ) -> Result<DynamicImage> {
        let color = image.color();
        let size = [image.width(), image.height()];
        let effect = self.for_job(Some(u64::from(size[0]) * u64::from(size[1])));
        let at_start = |_: &_, _: &_| vec![Position::new(0, 0, MILLISECOND)];
        let filter = FilterBin::new(&effect, orientation.into(), at_start)?
            .bin
            .upcast();
        let run = |format, samples: &mut [u8]| run(&filter, format, size, samples, monitor);
        match &mut image {
            DynamicImage::ImageLuma8(grey) => run(VideoFormat::Gray8, grey)?,
            DynamicImage::ImageRgb8(rgb) => run(VideoFormat::Rgb, rgb)?,
            DynamicImage::ImageLuma16(grey) => run(GRAY16, bytemuck::cast_slice_mut(grey))?,
            DynamicImage::ImageRgba8(_) | DynamicImage::ImageLumaA8(_) => {
                let mut rgba = image.into_rgba8();
                run(VideoFormat::Rgba, &mut rgba)?;
                image = rgba.into();
            }
            _ => {
                let mut rgba = image.into_rgba16();
                run(RGBA64, bytemuck::cast_slice_mut(&mut rgba))?;
                image = rgba.into();
            }
        }
        // GStreamer has no format for these.
        Ok(match color {
            ColorType::La8 => image.into_luma_alpha8().into(),
            ColorType::La16 => image.into_luma_alpha16().into(),
            ColorType::Rgb16 => image.into_rgb16().into(),
            _ => image,
        })
    }
}

/// The rows of `samples` have no padding.
fn run(
    element: &gst::Element,
    format: VideoFormat,
    [width, height]: Size,
    samples: &mut [u8],
    monitor: &Monitor,
) -> Result<()> {
    let info = VideoInfo::builder(format, width, height).build()?;
    let source: gst_app::AppSrc = pipeline::make_as("appsrc")?;
    let sink = pipeline::app_sink()?;
    source.set_caps(Some(&info.to_caps()?));
    source.set_format(gst::Format::Time);
    let pipeline = Pipeline::of(&[
        source.clone().upcast(),
        element.clone(),
        sink.clone().upcast(),
    ])?;
    pipeline.start(gst::State::Playing)?;
    source.push_buffer(raw::buffer_from_rows(&info, samples))?;
    source.end_of_stream()?;

    let sample = pipeline.pull(&sink, monitor)?;
    let buffer = sample.as_ref().and_then(|sample| sample.buffer());
    let rows = raw::rows_of(&info, buffer.context("The filter produced no output.")?)?;
    samples.copy_from_slice(&rows);
    // Some warnings come only at the end of the stream.
    pipeline.pull(&sink, monitor).map(drop)
}
