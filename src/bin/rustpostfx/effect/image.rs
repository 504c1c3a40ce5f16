//! Sends one still image through the element.

use anyhow::{Context, Result};
use frame::Orientation;
use frame::time::MILLISECOND;
use gst::prelude::*;
use gst_video::{VideoFormat, VideoInfo};
use image::{ColorType, DynamicImage};

use super::bin::FilterBin;
use super::settings::Effect;
use crate::effect::boxes::Position;
use crate::monitor::Monitor;
use crate::pipeline;
use crate::pipeline::{Pipeline, raw};

impl Effect {
    /// Filters one pixel, and returns the element's warnings about its settings.
    pub fn validate(&self) -> Result<Vec<crate::monitor::Warning>> {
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
        image: DynamicImage,
        orientation: Orientation,
        monitor: &Monitor,
    ) -> Result<DynamicImage> {
        filter(image, self, orientation, monitor)
    }
}

fn filter(
    image: DynamicImage,
    effect: &Effect,
    orientation: Orientation,
    monitor: &Monitor,
) -> Result<DynamicImage> {
    let (color, size) = (image.color(), [image.width(), image.height()]);
    let at_start = |_: &_, _: &_| vec![Position::new(0, 0, MILLISECOND)];
    let effect = effect.for_job(Some(u64::from(size[0]) * u64::from(size[1])));
    let element = FilterBin::new(&effect, orientation.into(), at_start)?
        .bin
        .upcast();
    let native = |little, big| {
        if cfg!(target_endian = "little") {
            little
        } else {
            big
        }
    };
    let run = |format, samples: &mut [u8]| run(&element, format, size, samples, monitor);
    Ok(match image {
        DynamicImage::ImageLuma8(mut grey) => {
            run(VideoFormat::Gray8, &mut grey).map(|()| grey)?.into()
        }
        DynamicImage::ImageRgb8(mut rgb) => run(VideoFormat::Rgb, &mut rgb).map(|()| rgb)?.into(),
        DynamicImage::ImageLuma16(mut grey) => {
            run(
                native(VideoFormat::Gray16Le, VideoFormat::Gray16Be),
                bytemuck::cast_slice_mut(&mut grey),
            )?;
            grey.into()
        }
        _ if matches!(color, ColorType::Rgba8 | ColorType::La8) => {
            let mut rgba = image.into_rgba8();
            run(VideoFormat::Rgba, &mut rgba)?;
            restore_color_type(color, rgba.into())
        }
        _ => {
            let mut rgba = image.into_rgba16();
            run(
                native(VideoFormat::Rgba64Le, VideoFormat::Rgba64Be),
                bytemuck::cast_slice_mut(&mut rgba),
            )?;
            restore_color_type(color, rgba.into())
        }
    })
}

/// Converts back to the colour types that GStreamer has no format for.
fn restore_color_type(color: ColorType, rgba: DynamicImage) -> DynamicImage {
    match color {
        ColorType::La8 => rgba.into_luma_alpha8().into(),
        ColorType::La16 => rgba.into_luma_alpha16().into(),
        ColorType::Rgb16 => rgba.into_rgb16().into(),
        _ => rgba,
    }
}

/// The rows of `samples` have no padding.
fn run(
    element: &gst::Element,
    format: VideoFormat,
    [width, height]: [u32; 2],
    samples: &mut [u8],
    monitor: &Monitor,
) -> Result<()> {
    let info = VideoInfo::builder(format, width, height).build()?;
    let (source, sink) = (
        pipeline::make_as::<gst_app::AppSrc>("appsrc")?,
        pipeline::app_sink()?,
    );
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
