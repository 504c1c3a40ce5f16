//! The pixels of frames in GL memory.

use fastrand::Rng;
use gst::prelude::*;
use gst::{SeekFlags, State};
use gst_gl::GLMemory;
use gst_video::VideoCropMeta;

use crate::both::{masks, random};
use crate::support::gl::{GL_CAPS, GL_FORMATS, Uploader, all_shared, gl_counts, with_gl};
use crate::support::{
    CheckedPipeline, EFFECTS, FRAME_TIME, Fixture, Frame, Padding, assert_matches,
    assert_matches_with_mask, at_both_queue_depths,
};

/// Filters `input` through shared memory and through a map, and checks that the samples are the same.
pub fn filter(settings: &str, frame: &Frame, input: &gst::Buffer) -> Frame {
    let mut fixture = Fixture::in_gl_memory(&format!("{settings} disable-passthrough=true"), frame);
    let [shared, mapped] = [true, false].map(|zero_copy| {
        fixture.element.set_property("zero-copy", zero_copy);
        let output = fixture.push(input.clone());
        assert!(
            output
                .iter_memories()
                .all(|memory| memory.is_memory_type::<GLMemory>())
        );
        Frame::from_buffer(&frame.caps, &output)
    });
    let [in_shared, in_mapped] = all_shared(1);
    assert_eq!(
        gl_counts(&fixture.element),
        [in_shared, in_mapped + 1],
        "{}",
        frame.caps
    );
    assert!(
        shared.components == mapped.components,
        "the ways differ for {settings} on {}",
        frame.caps
    );
    shared
}

pub fn check_every_effect_and_format() {
    let mut uploader = Uploader::new();
    for (seed, format) in (0..).zip(GL_FORMATS) {
        let frame = Frame::pattern(format, (83, 47), seed);
        let input = uploader.upload(&frame, frame.to_buffer());
        for effect in EFFECTS {
            assert_matches(effect, &frame, &filter(effect, &frame, &input));
        }
    }
}

#[test]
fn every_effect_matches_the_reference_in_every_format() {
    with_gl(check_every_effect_and_format);
}

#[test]
fn any_frame_matches_the_reference() {
    with_gl(|| {
        let mut uploader = Uploader::new();
        for seed in 0..90 {
            let rng = &mut Rng::with_seed(seed);
            let [width, height] = [300.0, 70.0].map(|max| 1 + random::log_uniform(rng, max) as u32);
            let interlacing = rng.choice(["", "", ",interlace-mode=interleaved"]).unwrap();
            let format = format!("{}{interlacing}", rng.choice(GL_FORMATS).unwrap());
            let frame = Frame::pattern(&format, (width, height), seed);
            let settings = format!(
                "{} {}",
                random::settings(rng),
                random::regions(rng, (width, height))
            );
            println!("seed {seed}");
            // `glupload` needs rows of whole words.
            let buffer = match width % 8 {
                0 => frame.to_padded_buffer(Padding {
                    bytes_after_row: 4 * rng.usize(1..9),
                    ..Padding::default()
                }),
                _ => frame.to_buffer(),
            };
            let input = uploader.upload(&frame, buffer);
            assert_matches(&settings, &frame, &filter(&settings, &frame, &input));
        }
    });
}

#[test]
fn a_mask_applies() {
    with_gl(|| {
        let mut uploader = Uploader::new();
        let mask = masks::mask((30, 19), 1);
        for format in GL_FORMATS {
            let frame = Frame::pattern(format, (83, 47), 2);
            let in_gl = Frame {
                caps: frame.gl_caps(),
                ..frame.clone()
            };
            let input = uploader.upload(&frame, frame.to_buffer());
            let input = masks::attach(&in_gl, input, Some((&mask, mask.to_buffer())));
            let settings = "sigma=6 isolate=true";
            assert_matches_with_mask(
                settings,
                &frame,
                Some(&mask.components[0]),
                &filter(settings, &frame, &input),
            );
        }
    });
}

#[test]
fn every_frame_is_right_across_seeks_states_and_caps() {
    with_gl(|| {
        at_both_queue_depths(|depth| {
            let caps = |format, width| {
                format!("{GL_CAPS},format={format},width={width},height=30,framerate=25/1")
            };
            let video = CheckedPipeline::new(
                &format!(
                    "videotestsrc horizontal-speed=3 ! video/x-raw,format=RGBA ! glupload ! glcolorconvert \
                     ! capsfilter name=caps caps-change-mode=delayed caps=\"{}\" ! rustpostfx name=fx ! fakesink",
                    caps("RGBA", 40)
                ),
                depth,
            );
            let rng = &mut Rng::with_seed(1);
            for _ in 0..60 {
                video.set_state(State::Playing);
                // Pending caps must settle before the next action.
                video.wait_for_frames(8);
                match rng.u8(..10) {
                    0..3 => {
                        video.seek(
                            1.0,
                            SeekFlags::ACCURATE,
                            [rng.u64(..999), 99_999].map(|frame| FRAME_TIME * frame),
                        );
                        video.wait_for_preroll();
                    }
                    3..6 => {
                        let caps = caps(rng.choice(GL_FORMATS).unwrap(), 2 * rng.u32(1..40));
                        video.by_name("caps").set_property_from_str("caps", &caps);
                    }
                    6 => video.set_state(rng.choice([State::Ready, State::Paused]).unwrap()),
                    _ => video.set(
                        rng.choice(["mode=none", "mode=sobel", "mode=gaussian"])
                            .unwrap(),
                    ),
                }
            }
            video.set("mode=gaussian");
            video.set_state(State::Playing);
            video.wait_for_frames(8);
            let counts = gl_counts(&video.element);
            assert_eq!(counts, all_shared(counts.iter().sum::<u64>().max(1)));
        });
    });
}

#[test]
fn textures_that_are_larger_than_the_frame_are_mapped() {
    with_gl(|| {
        // No offset into the planes describes the last crop, so it is copied.
        let interlaced = "NV12,interlace-mode=interleaved";
        for (format, x, y) in [("NV12", 0, 0), ("NV12", 4, 2), (interlaced, 4, 2)] {
            let stored = Frame::pattern(format, (64, 48), 1).map(|code, c, _, _| {
                if c > 0 && format == interlaced {
                    99.0
                } else {
                    code
                }
            });
            let part = |c: usize, at_x, at_y| {
                let (across, down) = stored.subsampling(c);
                stored.components[c].at(at_x + x / across, at_y + y / down)
            };
            let frame = Frame::new(format, (40, 30), part);
            let mut input = Uploader::new().upload(&stored, stored.to_buffer());
            VideoCropMeta::add(input.make_mut(), (x as u32, y as u32, 40, 30));
            for settings in ["sigma=3", "mode=none disable-passthrough=true"] {
                let mut fixture = Fixture::in_gl_memory(settings, &frame);
                let output = fixture.push(input.clone());
                assert_matches(settings, &frame, &Frame::from_buffer(&frame.caps, &output));
                assert_eq!(gl_counts(&fixture.element), [0, 1]);
            }
        }
    });
}
