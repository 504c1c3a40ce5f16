//! The sources of the preview: a file, a camera or a test pattern.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use gst::prelude::*;

use crate::camera::{self, Mode};
use crate::display::DisplayTransform;
use crate::media::Media;
use crate::pipeline::{self, Pipeline};
use crate::still::Still;
use crate::{file, video};

pub struct Source {
    pub description: String,
    kind: Kind,
}

enum Kind {
    File {
        uri: glib::GString,
        is_still: bool,
        /// `None` for a format that only GStreamer can read.
        transform: Option<DisplayTransform>,
    },
    Live(Pipeline, gst::Element),
}

impl Source {
    pub fn file(path: &Path) -> Result<Self> {
        let metadata = fs::metadata(path).with_context(|| format!("{path:?} cannot be read"))?;
        ensure!(
            metadata.is_file(),
            "{path:?} is not a file. Name a camera with --device."
        );
        let source = file::Source {
            path: path.into(),
            monitor: Default::default(),
        };
        let media = Media::of(path).ok();
        let transform = match media {
            Some(Media::Video(container)) => video::display_transform(&source, container).ok(),
            Some(Media::Still(_)) => Some(Still::orientation(&source.read_whole()?).into()),
            None => None,
        };
        Ok(Self {
            description: format!("{path:?}"),
            kind: Kind::File {
                // A URI can carry a path that is not UTF-8.
                uri: glib::filename_to_uri(std::path::absolute(path)?, None)?,
                is_still: matches!(media, Some(Media::Still(_))),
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
            Kind::File {
                uri,
                is_still,
                transform,
            } => {
                let player: gst::Pipeline = pipeline::make_as("playbin")?;
                let mut elements = display_elements(transform)?;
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
                // `decodebin` adds its source pad only when the first frame arrives.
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

/// Returns elements that crop and rotate the frame, so that regions have the same coordinates as in
/// `batch`.
fn display_elements(transform: Option<DisplayTransform>) -> Result<Vec<gst::Element>> {
    let mut elements = vec![pipeline::make("videoconvertscale")?];
    if let Some(transform) = transform.filter(|transform| transform.is_cropped()) {
        let crop = pipeline::make("videocrop")?;
        for (side, pixels) in ["left", "top", "right", "bottom"]
            .iter()
            .zip(transform.crop.concat())
        {
            crop.set_property(side, i32::try_from(pixels).unwrap_or(0));
        }
        elements.push(crop);
    }
    let direction = transform.map_or("auto", |DisplayTransform { orientation, .. }| {
        let [x, y] = orientation.mirrors.map(usize::from);
        let directions = [
            "identity", "horiz", "vert", "180", "ul-lr", "90r", "90l", "ur-ll",
        ];
        directions[4 * usize::from(orientation.swaps_axes) + 2 * y + x]
    });
    let flip = pipeline::make("videoflip")?;
    flip.set_property_from_str("video-direction", direction);
    elements.push(flip);
    Ok(elements)
}
