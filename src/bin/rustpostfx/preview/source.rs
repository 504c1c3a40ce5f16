//! What the preview shows.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use gst::prelude::*;

use crate::camera::{self, Mode};
use crate::media::Media;
use crate::pipeline::{self, Pipeline};

pub struct Source {
    pub description: String,
    kind: Kind,
}

enum Kind {
    File { uri: glib::GString, is_still: bool },
    Live(Pipeline, gst::Element),
}

impl Source {
    pub fn file(path: &Path) -> Result<Self> {
        let metadata = fs::metadata(path).with_context(|| format!("{path:?} cannot be read"))?;
        ensure!(
            metadata.is_file(),
            "{path:?} is not a file. Name a camera with --device."
        );
        let is_still = matches!(Media::of(path), Ok(Media::Still(_)));
        Ok(Self {
            description: format!("{path:?}"),
            kind: Kind::File {
                uri: pipeline::uri_of(path)?,
                is_still,
            },
        })
    }

    pub fn test_pattern() -> Result<Self> {
        let pattern = pipeline::make("videotestsrc")?;
        pattern.set_properties(&[("is-live", &true), ("horizontal-speed", &2)]);
        let caps = gst_video::VideoCapsBuilder::new().format(gst_video::VideoFormat::I420);
        let caps = caps.width(960).height(540).framerate(30.into()).build();
        let filter = pipeline::caps_filter(&caps)?;
        Ok(Self {
            description: "a test pattern".into(),
            kind: Kind::Live(Pipeline::of(&[pattern, filter.clone()])?, filter),
        })
    }

    pub fn default_camera() -> Result<Self> {
        let camera = (camera::all().into_iter().next())
            .context("No camera was found. Connect one, name a file, or try --test-pattern.")?;
        Self::camera(camera.create_element(None)?, &camera.display_name())
    }

    pub fn camera_at(path: &str) -> Result<Self> {
        ensure!(
            Path::new(path).exists(),
            "There is no camera at {path:?}. `rustpostfx devices` lists them."
        );
        let camera = pipeline::make("v4l2src")?;
        camera.set_property("device", path);
        Self::camera(camera, path)
    }

    fn camera(camera: gst::Element, name: &str) -> Result<Self> {
        let pipeline = Pipeline::of(std::slice::from_ref(&camera))?;
        pipeline
            .start(gst::State::Ready)
            .with_context(|| format!("The camera {name} cannot be opened"))?;
        let mode = Mode::best(&pipeline::pad(&camera, "src")?.query_caps(None))?;
        let (filter, decoder) = (
            pipeline::caps_filter(&mode.caps())?,
            pipeline::make("decodebin")?,
        );
        pipeline::chain(&*pipeline, &[filter.clone(), decoder.clone()])?;
        camera.link(&filter)?;
        Ok(Self {
            description: format!("{name}, {mode}"),
            kind: Kind::Live(pipeline, decoder),
        })
    }

    pub fn show_in(self, window: &gst::Bin) -> Result<Pipeline> {
        match self.kind {
            Kind::File { uri, is_still } => {
                let player: gst::Pipeline = pipeline::make_as("playbin")?;
                let mut elements = vec![
                    pipeline::make("videoconvertscale")?,
                    pipeline::make("videoflip")?,
                ];
                elements[1].set_property_from_str("video-direction", "auto");
                if is_still {
                    elements.push(pipeline::make("imagefreeze")?);
                }
                elements.push(window.clone().upcast());
                player.set_property("video-sink", pipeline::bin_of(&elements)?);
                player.set_property("uri", uri);
                player.set_property_from_str("flags", "video+audio+native-video");
                Ok(player.into())
            }
            Kind::Live(pipeline, last) => {
                pipeline.add(window)?;
                // A decoder gets its pad only when the first frame comes.
                if last.link(window).is_err() {
                    let window = window.clone();
                    last.connect_pad_added(move |decoder, _| {
                        decoder
                            .link(&window)
                            .unwrap_or_else(|error| pipeline::fail(decoder, &error.into()))
                    });
                }
                Ok(pipeline)
            }
        }
    }
}
