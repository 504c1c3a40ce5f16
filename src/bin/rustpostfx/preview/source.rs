//! The sources of the preview: a file, a camera or a test pattern.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use frame::DisplayTransform;
use gst::prelude::*;
use remux::{Container, still};

use crate::pipeline::Pipeline;
use crate::preview::camera;
use crate::preview::camera::Mode;
use crate::preview::playhead::Timing;
use crate::transcode::format::Reader;
use crate::{pipeline, transcode};

pub struct PreviewInput {
    pub description: String,
    /// For the window.
    pub title: String,
    pub kind: SourceKind,
    pub timing: Timing,
    /// The size that boxes count in, if the video is a smaller copy of another track.
    pub full_size: Option<[u32; 2]>,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
pub enum SourceKind {
    /// A file that can pause and seek.
    Video,
    Image,
    Live,
}

pub enum Origin {
    File {
        uri: glib::GString,
        /// How the frames are cropped and rotated, or `None` to follow their tags.
        transform: Option<DisplayTransform>,
    },
    Elements {
        pipeline: Pipeline,
        last: gst::Element,
    },
}

impl PreviewInput {
    pub fn file(path: &Path) -> Result<Self> {
        let metadata = fs::metadata(path).with_context(|| format!("{path:?} cannot be read"))?;
        ensure!(
            metadata.is_file(),
            "{path:?} is not a file. Name a camera with --device."
        );
        let source = transcode::MediaFile::open(path)
            .with_context(|| format!("{path:?} cannot be shown"))?;
        let format = source.format;
        let track = transcode::first_video(&source, Some(0)).ok();
        let full_size = track.as_ref().and_then(|track| track.full_size);
        let transform = match format.reader {
            Reader::Container(_) => track.and_then(|track| track.display_transform().ok()),
            Reader::Image(_) => Some(still::orientation(&source.source.read_whole()?).into()),
            _ => None,
        };
        let first_frame =
            transcode::decode_gray(&source, None, || transcode::first_video(&source, Some(0)))
                .ok()
                .and_then(|mut frames| frames.next()?.ok());
        Ok(Self {
            description: format!("{path:?}"),
            timing: Timing {
                first_time: first_frame.map_or(0, |frame| frame.time),
                counts_timestamps: matches!(
                    format.reader,
                    Reader::Container(Container::Matroska | Container::WebM)
                ),
            },
            title: path.file_name().unwrap_or_default().display().to_string(),
            kind: if format.is_image() {
                SourceKind::Image
            } else {
                SourceKind::Video
            },
            full_size,
            origin: Origin::File {
                uri: pipeline::uri_of(path)?,
                transform,
            },
        })
    }

    pub fn test_pattern() -> Result<Self> {
        let pattern = pipeline::make("videotestsrc")?;
        pattern.set_properties(&[("is-live", &true), ("horizontal-speed", &2)]);
        let caps = gst_video::VideoCapsBuilder::new().format(gst_video::VideoFormat::I420);
        let caps = caps.width(960).height(540).framerate(30.into()).build();
        let filter = pipeline::caps_filter(&caps)?;
        let pipeline = Pipeline::of(&[pattern, filter.clone()])?;
        Ok(Self::live("a test pattern".into(), pipeline, filter))
    }

    /// `output` is the device that gets the result.
    pub fn default_camera(output: Option<&str>) -> Result<Self> {
        let is_input =
            |camera: &gst::Device| output.is_none() || camera::path_of(camera).as_deref() != output;
        let camera = camera::all()
            .into_iter()
            .find(is_input)
            .context("No camera was found. Connect one, name a file, or try --test-pattern.")?;
        Self::camera(
            camera.create_element(None)?,
            &camera.display_name(),
            camera.caps(),
        )
    }

    pub fn camera_at(path: &str) -> Result<Self> {
        ensure!(
            Path::new(path).exists(),
            "There is no camera at {path:?}. `rustpostfx devices` lists them."
        );
        let camera = pipeline::make("v4l2src")?;
        camera.set_property("device", path);
        Self::camera(camera, path, None)
    }

    /// `modes` are those that the device lists. The sources for PipeWire and libcamera do not tell theirs.
    fn camera(camera: gst::Element, name: &str, modes: Option<gst::Caps>) -> Result<Self> {
        let pipeline = Pipeline::of(std::slice::from_ref(&camera))?;
        pipeline
            .start(gst::State::Ready)
            .with_context(|| format!("The camera {name} cannot be opened"))?;
        let pad = pipeline::pad(&camera, "src")?;
        let mode = Mode::best(&modes.unwrap_or_else(|| pad.query_caps(None)))?;
        let filter = pipeline::caps_filter(&mode.caps())?;
        let decoder = pipeline::make("decodebin")?;
        pipeline::chain(&*pipeline, &[filter.clone(), decoder.clone()])?;
        camera.link(&filter)?;
        Ok(Self::live(format!("{name}, {mode}"), pipeline, decoder))
    }

    fn live(description: String, pipeline: Pipeline, last: gst::Element) -> Self {
        Self {
            title: description.clone(),
            description,
            kind: SourceKind::Live,
            timing: Timing::default(),
            full_size: None,
            origin: Origin::Elements { pipeline, last },
        }
    }
}

impl Origin {
    /// Returns a pipeline that sends the frames, as they are displayed, to `sink`.
    pub fn play_into(self, sink: &gst::Element, kind: SourceKind) -> Result<Pipeline> {
        match self {
            Self::File { uri, transform } => {
                let player: gst::Pipeline = pipeline::make_as("playbin")?;
                let mut elements = pipeline::display_elements(transform)?;
                if kind == SourceKind::Image {
                    elements.push(pipeline::make("imagefreeze")?);
                }
                elements.push(sink.clone());
                player.set_property("video-sink", pipeline::bin_of(&elements)?);
                player.set_property("uri", uri);
                player.set_property_from_str("flags", "video+audio+native-video");
                Ok(player.into())
            }
            Self::Elements { pipeline, last } => {
                pipeline.add(sink)?;
                copy_frames(&pipeline::pad(sink, "sink")?);
                pipeline::link_when_ready(&last, sink);
                Ok(pipeline)
            }
        }
    }
}

/// The preview keeps a frame, while a camera needs its memory back, and PipeWire may even unmap that.
fn copy_frames(pad: &gst::Pad) {
    pad.add_probe(gst::PadProbeType::BUFFER, |_, info| {
        if let Some(buffer) = info.buffer_mut() {
            match buffer.copy_deep() {
                Ok(copy) => *buffer = copy,
                Err(_) => return gst::PadProbeReturn::Drop,
            }
        }
        gst::PadProbeReturn::Ok
    });
}
