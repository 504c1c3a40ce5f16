//! Sends frames to a v4l2loopback device, which other programs see as a camera.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use gst::prelude::*;
use gst_video::{VideoCapsBuilder, VideoFormat};

use crate::pipeline::{self, Pipeline};

pub fn open(path: &str) -> Result<gst::Bin> {
    let number = (path
        .strip_prefix("/dev/video")
        .and_then(|number| number.parse().ok()))
    .unwrap_or(10u32);
    let advice = format!(
        "Install v4l2loopback (usually in the package v4l2loopback-dkms), and make /dev/video{number} with: \
         sudo modprobe v4l2loopback video_nr={number} card_label=rustpostfx exclusive_caps=1"
    );
    ensure!(
        Path::new(path).exists(),
        "There is no device {path:?}. {advice}"
    );
    let sink = pipeline::make("v4l2sink")?;
    sink.set_property("device", path);
    let trial = Pipeline::of(std::slice::from_ref(&sink))?;
    (trial.start(gst::State::Ready)).map_err(|error| {
        anyhow::anyhow!(
            "{path:?} does not take video, or another program is sending to it: {error:#} {advice}"
        )
    })?;
    trial
        .set_state(gst::State::Null)
        .context("The device cannot be closed.")?;
    trial.remove(&sink)?;

    // Browsers take this format from any camera, and ignore a pixel aspect ratio.
    let caps = VideoCapsBuilder::new()
        .format(VideoFormat::Yuy2)
        .field("width", gst::IntRange::with_step(2, 16384, 2))
        .pixel_aspect_ratio((1, 1).into());
    // v4l2loopback has too few buffers to lend them to other elements.
    let copy = pipeline::make("identity")?;
    copy.set_property("drop-allocation", true);
    pipeline::bin_of(&[
        pipeline::make("videoconvertscale")?,
        pipeline::caps_filter(&caps.build())?,
        copy,
        sink,
    ])
}
