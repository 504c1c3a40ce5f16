//! Sends one still image through the effects.

#[cfg(target_endian = "big")]
use VideoFormat::{Gray16Be as GRAY16, Rgba64Be as RGBA64};
// The formats of `image`'s 16-bit samples, which are in the machine's byte order.
#[cfg(target_endian = "little")]
use VideoFormat::{Gray16Le as GRAY16, Rgba64Le as RGBA64};
use anyhow::{Context, Result};
use bytemuck::Pod;
use frame::time::MILLISECOND;
use frame::{Orientation, Size};
use gst::prelude::*;
use gst_video::{
    VideoChromaSite, VideoColorMatrix, VideoColorPrimaries, VideoColorRange, VideoColorimetry,
    VideoFormat, VideoInfo, VideoTransferFunction,
};
use image::{ColorType, DynamicImage, ImageBuffer, Pixel};
use remux::still::{Planes, Subsampling};

use super::bin::FilterBin;
use super::boxes::Position;
use super::settings::Effect;
use super::stack::Stack;
use crate::monitor::{Monitor, Warning};
use crate::pipeline;
use crate::pipeline::{Pipeline, raw};

const NO_OUTPUT: &str = "The filter produced no output.";

impl Stack {
    /// Filters one pixel, and returns the elements' warnings about their settings.
    pub fn validate(&self) -> Result<Vec<Warning>> {
        let monitor = Monitor::default();
        let without_regions = |effect: &Effect| Effect {
            preset: effect.preset.clone(),
            properties: effect.properties.clone(),
            ..Effect::default()
        };
        let trial = Self {
            effects: self.effects.iter().map(without_regions).collect(),
            processor: self.processor.clone(),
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
        let color = image.color();
        let size = [image.width(), image.height()];
        let filter = ImageFilter::new(self, size, orientation, monitor)?;
        let image: DynamicImage = match image {
            DynamicImage::ImageLuma8(grey) => filter.run_packed(VideoFormat::Gray8, grey)?.into(),
            DynamicImage::ImageRgb8(rgb) => filter.run_packed(VideoFormat::Rgb, rgb)?.into(),
            DynamicImage::ImageLuma16(grey) => filter.run_packed(GRAY16, grey)?.into(),
            DynamicImage::ImageRgba8(_) | DynamicImage::ImageLumaA8(_) => filter
                .run_packed(VideoFormat::Rgba, image.into_rgba8())?
                .into(),
            _ => filter.run_packed(RGBA64, image.into_rgba16())?.into(),
        };
        // GStreamer has no format for these.
        Ok(match color {
            ColorType::La8 => image.into_luma_alpha8().into(),
            ColorType::La16 => image.into_luma_alpha16().into(),
            ColorType::Rgb16 => image.into_rgb16().into(),
            _ => image,
        })
    }

    /// Filters the planes of a JPEG file that is shown with this `orientation`.
    pub fn apply_to_planes(
        &self,
        planes: Planes,
        orientation: Orientation,
        monitor: &Monitor,
    ) -> Result<Planes> {
        let format = match planes.subsampling {
            Subsampling::Yuv420 => VideoFormat::I420,
            Subsampling::Yuv422 => VideoFormat::Y42b,
            Subsampling::Yuv444 => VideoFormat::Y444,
        };
        let colors = VideoColorimetry::new(
            VideoColorRange::Range0_255,
            VideoColorMatrix::Bt601,
            VideoTransferFunction::Srgb,
            VideoColorPrimaries::Bt709,
        );
        let [width, height] = planes.size;
        let info = VideoInfo::builder(format, width, height)
            .colorimetry(&colors)
            .chroma_site(VideoChromaSite::JPEG)
            .build()?;
        let filter = ImageFilter::new(self, planes.size, orientation, monitor)?;
        Ok(Planes {
            samples: filter.run(&info, planes.samples)?,
            ..planes
        })
    }
}

/// A pipeline for one image.
struct ImageFilter<'a> {
    pipeline: Pipeline,
    source: gst_app::AppSrc,
    sink: gst_app::AppSink,
    monitor: &'a Monitor,
}

impl<'a> ImageFilter<'a> {
    fn new(
        stack: &Stack,
        [width, height]: Size,
        orientation: Orientation,
        monitor: &'a Monitor,
    ) -> Result<Self> {
        let stack = stack.for_job(Some(u64::from(width) * u64::from(height)));
        let at_start = |_: &_| vec![Position::new(0, 0, MILLISECOND)];
        let filter = FilterBin::locating(&stack, orientation.into(), at_start)?;
        let source: gst_app::AppSrc = pipeline::make_as("appsrc")?;
        source.set_format(gst::Format::Time);
        let sink = pipeline::app_sink()?;
        let pipeline = Pipeline::of(&[source.clone().upcast(), filter, sink.clone().upcast()])?;
        Ok(Self {
            pipeline,
            source,
            sink,
            monitor,
        })
    }

    fn run_packed<P: Pixel<Subpixel: Pod + Send>>(
        self,
        format: VideoFormat,
        image: ImageBuffer<P, Vec<P::Subpixel>>,
    ) -> Result<ImageBuffer<P, Vec<P::Subpixel>>> {
        let (width, height) = image.dimensions();
        let info = VideoInfo::builder(format, width, height).build()?;
        let samples = self.run(&info, image.into_raw())?;
        ImageBuffer::from_raw(width, height, samples).context(NO_OUTPUT)
    }

    /// The rows of `samples` and of the result have no padding.
    fn run<T: Pod + Send>(self, info: &VideoInfo, samples: Vec<T>) -> Result<Vec<T>> {
        let mut frame = gst::Buffer::from_mut_slice(AsBytes(samples));
        raw::add_video_meta(frame.make_mut(), info);
        self.source.set_caps(Some(&info.to_caps()?));
        self.pipeline.start(gst::State::Playing)?;
        self.source.push_buffer(frame)?;
        self.source.end_of_stream()?;

        let sample = self.pipeline.pull(&self.sink, self.monitor)?;
        // Some warnings come only at the end of the stream.
        self.pipeline.pull(&self.sink, self.monitor)?;
        let buffer = sample.as_ref().and_then(|sample| sample.buffer());
        raw::rows_of(info, buffer.context(NO_OUTPUT)?)
    }
}

/// Lets a buffer own samples of any depth, without a copy.
struct AsBytes<T>(Vec<T>);

impl<T: Pod> AsMut<[u8]> for AsBytes<T> {
    fn as_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}
