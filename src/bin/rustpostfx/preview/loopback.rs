//! Sends frames to a v4l2loopback device, which other programs see as a camera.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use gst::prelude::*;
use gst_video::{VideoCapsBuilder, VideoFormat};

use crate::effect::Stack;
use crate::pipeline;
use crate::pipeline::Pipeline;

pub fn open(path: &str) -> Result<gst::Bin> {
    let digits = path.strip_prefix("/dev/video").unwrap_or_default();
    let number: u32 = digits.parse().unwrap_or(10);
    let advice = format!(
        "Install v4l2loopback (usually in the package v4l2loopback-dkms), and make /dev/video{number} with: \
         sudo modprobe v4l2loopback video_nr={number} card_label=rustpostfx exclusive_caps=1"
    );
    ensure!(
        Path::new(path).exists(),
        "There is no device {path:?}. {advice}"
    );
    let sink = pipeline::make("v4l2sink")?;
    sink.set_properties(&[("device", &path), ("sync", &false), ("async", &false)]);
    let trial = Pipeline::of(std::slice::from_ref(&sink))?;
    if let Err(error) = trial.start(gst::State::Ready) {
        bail!(
            "{path:?} does not take video, or another program is sending to it: {error:#} {advice}"
        );
    }
    trial
        .set_state(gst::State::Null)
        .context("The device cannot be closed.")?;
    trial.remove(&sink)?;

    // v4l2loopback has too few buffers to lend them to other elements.
    let copy = pipeline::make("identity")?;
    copy.set_property("drop-allocation", true);
    pipeline::bin_of(&[webcam_converters()?, vec![copy, sink]].concat())
}

/// Returns elements that give frames the size, format and colours of a common webcam's.
fn webcam_converters() -> Result<Vec<gst::Element>> {
    // Limited range and BT.601's matrix on sRGB. With `bt601`, which has other primaries,
    // GStreamer 1.26 and later fail on v4l2loopback 0.12.
    const COLORIMETRY: &str = "2:4:7:1";
    // Browsers take this format from any camera, and ignore a pixel aspect ratio.
    let caps = VideoCapsBuilder::new()
        .format(VideoFormat::Yuy2)
        .field("width", gst::IntRange::with_step(2, 16384, 2))
        .field("colorimetry", COLORIMETRY)
        .pixel_aspect_ratio((1, 1).into());
    Ok(vec![
        pipeline::make("videoscale")?,
        // `videoconvert` would only relabel an MJPEG camera's full range.
        Stack::conversion().element(0)?,
        pipeline::caps_filter(&caps.build())?,
    ])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_range_camera_of_an_odd_width_becomes_limited_range() {
        pipeline::init_for_tests();
        let caps = "video/x-raw,format=Y444,width=7,height=2,framerate=30/1,\
                    pixel-aspect-ratio=1/1,colorimetry=1:4:7:1";
        for (full, limited) in [(0, 16), (255, 235)] {
            let mut frame = Some(gst::Buffer::from_slice(
                [[full; 16], [128; 16], [128; 16]].concat(),
            ));
            let source =
                pipeline::app_src(&caps.parse().unwrap(), move || Ok(frame.take())).unwrap();
            let sink = pipeline::app_sink().unwrap();
            let mut elements = webcam_converters().unwrap();
            elements.insert(0, source.upcast());
            elements.push(sink.clone().upcast());
            let pipeline = Pipeline::of(&elements).unwrap();
            pipeline.start(gst::State::Playing).unwrap();
            let sample = sink
                .try_pull_sample(gst::ClockTime::from_seconds(60))
                .unwrap();
            let fields = sample.caps().unwrap().structure(0).unwrap();
            assert_eq!(fields.get("colorimetry"), Ok("2:4:7:1"));
            let bytes = sample.buffer().unwrap().map_readable().unwrap();
            assert_eq!(bytes[4..8], [limited, 128, limited, 128]);
        }
    }
}
