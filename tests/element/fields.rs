//! Interlaced video.

use gst_video::VideoBufferFlags;
use gst_video::prelude::*;

use crate::support::{EFFECTS, FORMATS, Picture, Rig, Spacing, assert_matches, blurs, check};

fn combed(_: usize, _: usize, y: usize) -> f64 {
    if y.is_multiple_of(2) { 200.0 } else { 0.0 }
}

#[test]
fn a_blur_keeps_the_fields_apart() {
    // The last two are not native.
    for format in FORMATS.iter().chain(&["NV61", "I420_12LE"]) {
        let format = format!("{format},interlace-mode=interleaved");
        let picture = Picture::new(&format, (24, 16), combed);
        let mut rig = Rig::new("", &picture.caps);
        for blur in blurs() {
            rig.set(blur);
            let unchanged = rig.filter(&picture).components == picture.components;
            assert!(unchanged, "{blur} on {format}");
        }
    }
}

#[test]
fn every_effect_matches_the_reference_at_every_kind_of_height() {
    for height in [1, 2, 3, 28, 29, 30, 31] {
        let picture = Picture::scene("I420,interlace-mode=interleaved", (22, height), 1);
        for effect in EFFECTS.iter().chain(&["mode=sobel pre-blur=2"]) {
            check(effect, &picture);
        }
    }
}

#[test]
fn a_mixed_stream_is_filtered_as_each_buffer_says() {
    for format in ["NV12", "NV61"] {
        let mut picture = Picture::new(&format!("{format},interlace-mode=mixed"), (24, 16), combed);
        let mut rig = Rig::new("", &picture.caps);
        for interlaced in [true, false, true] {
            let mut buffer = picture.to_buffer();
            if interlaced {
                buffer
                    .make_mut()
                    .set_video_flags(VideoBufferFlags::INTERLACED);
            }
            let output = rig.push(buffer);
            let flagged = output.video_flags().contains(VideoBufferFlags::INTERLACED);
            assert_eq!(flagged, interlaced);
            picture.interlaced = interlaced;
            assert_matches("", &picture, &Picture::from_buffer(&picture.caps, &output));
        }
    }
}

#[test]
fn a_conversion_leaves_interlaced_planes_alone_if_they_keep_their_size() {
    let formats = ["I420", "YV12", "Y42B", "Y444", "NV12", "YUY2"];
    for (from, to) in formats.iter().flat_map(|a| formats.map(|b| (a, b))) {
        let picture = Picture::scene(&format!("{from},interlace-mode=interleaved"), (34, 16), 2);
        let padded = picture.to_spaced_buffer(Spacing {
            bytes_after_row: 8,
            ..Spacing::default()
        });
        let mut rig = Rig::into_caps(
            "mode=none",
            &picture.caps,
            &format!("video/x-raw,format={to}"),
        );
        let output = rig.push(padded);
        let result = Picture::from_buffer(&rig.output_caps(), &output);
        for (before, after) in picture.components.iter().zip(&result.components) {
            let resized = before.values.len() != after.values.len();
            assert!(resized || before == after, "{from} to {to}");
        }
    }
}

#[test]
fn fields_that_are_stored_apart_are_refused() {
    let picture = Picture::scene("I420,interlace-mode=fields", (16, 16), 3);
    let error = Rig::new("", &picture.caps).refusal(picture.to_buffer());
    assert!(error.contains("interlace-mode=(string)fields"), "{error}");
}
