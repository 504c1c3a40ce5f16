//! Buffer layouts that other elements produce, and invalid buffers.

use gst::prelude::*;
use gst_video::{VideoMeta, VideoRegionOfInterestMeta};

use crate::support::{
    FORMATS, Fixture, Frame, Padding, add_video_meta, assert_matches, at_both_queue_depths, check,
    filter, run,
};

const PADDED: Padding = Padding {
    bytes_before_plane: 13,
    bytes_after_row: 61,
    extra_rows: 8,
    bottom_up: false,
};

#[test]
fn a_decoders_padding_changes_nothing() {
    let frame = Frame::pattern("I420", (1920, 1080), 1);
    let padded = filter("sigma=1", &frame.caps, frame.to_padded_buffer(PADDED));
    assert!(padded.components == check("sigma=1", &frame).components);
}

fn split_into_memories(whole: gst::Buffer) -> gst::Buffer {
    let mut split = whole.copy();
    split.make_mut().remove_all_memory();
    for piece in whole.map_readable().unwrap().chunks(1000) {
        (split.make_mut()).append_memory(gst::Memory::from_slice(piece.to_vec()));
    }
    split
}

#[test]
fn a_plane_that_is_converted_may_span_several_memories() {
    for (format, settings, output) in [("A420", "", "A420"), ("I420", "mode=none", "YUY2")] {
        let frame = Frame::pattern(format, (64, 48), 2);
        let (whole, accepted) = (
            frame.to_padded_buffer(Padding::default()),
            format!("video/x-raw,format={output}"),
        );
        let mut fixture = Fixture::with_output_caps(settings, &frame.caps, &accepted);
        let [split, whole] =
            [split_into_memories(whole.clone()), whole].map(|input| fixture.push(input));
        assert!(
            split.map_readable().unwrap() == whole.map_readable().unwrap(),
            "{format}"
        );
    }
}

#[test]
fn a_frame_may_be_split_over_several_memories() {
    let frame = Frame::pattern("I420", (64, 48), 2);
    let split = split_into_memories(frame.to_buffer());
    let mut fixture = Fixture::new("", &frame.caps);
    for _ in 0..3 {
        let output = fixture.push(split.clone());
        assert_matches("", &frame, &Frame::from_buffer(&frame.caps, &output));
    }
}

#[test]
fn a_short_buffer_is_an_error_that_gives_both_sizes() {
    for format in FORMATS {
        let frame = Frame::pattern(format, (64, 48), 3);
        for settings in ["mode=gaussian", "mode=none"] {
            for mut buffer in [
                frame.to_buffer(),
                frame.to_padded_buffer(Padding::default()),
            ] {
                let (size, needed) = (buffer.size() - 1, buffer.size());
                buffer.make_mut().set_size(size);
                assert_eq!(
                    Fixture::new(settings, &frame.caps).expect_error(buffer),
                    format!("A buffer holds {size} bytes, but its frame needs {needed}.")
                );
            }
        }
    }
}

#[test]
fn the_stream_can_go_on_after_a_bad_buffer() {
    let frame = Frame::pattern("NV12", (64, 48), 4);
    let mut fixture = Fixture::new("", &frame.caps);
    assert!(
        fixture
            .expect_error(gst::Buffer::new())
            .contains("holds 0 bytes")
    );
    assert_matches("", &frame, &fixture.filter(&frame));
}

#[test]
fn a_wrong_video_meta_is_an_error_that_names_the_fault() {
    let frame = Frame::pattern("NV12", (64, 48), 5);
    for (height, offsets, strides, cause) in [
        (40, [0, 3072], [64, 64], "NV12 at 64×40"),
        (48, [0, 3072], [63, 64], "stride of 63"),
        (48, [0, 3072], [64, 0], "stride of 0"),
        (48, [0, 3072], [-64, 64], "plane 0 lies outside"),
        (48, [0, usize::MAX], [64, 64], "plane 1 lies outside"),
        (48, [0, 9000], [64, 64], "needs 10536"),
        (48, [0, 3072], [i32::MAX, 64], "holds 4608 bytes"),
    ] {
        let mut buffer = frame.to_buffer();
        add_video_meta(&mut buffer, &frame.info, height, &offsets, &strides);
        let error = Fixture::new("", &frame.caps).expect_error(buffer);
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_frame_past_the_size_limit_is_refused() {
    for (size, limit) in [
        ("width=20000,height=16", "16384 pixels a side"),
        ("width=16,height=16385", "16384 pixels a side"),
        ("width=9000,height=9000", "67108864 pixels"),
    ] {
        let outcome = run(&format!(
            "videotestsrc num-buffers=1 ! video/x-raw,format=GRAY8,{size} \
             ! rustpostfx name=fx ! fakesink"
        ));
        let error = outcome.err().unwrap();
        assert!(error.contains(limit), "{error}");
    }
}

#[test]
fn the_longest_sides_are_filtered() {
    for size in [(16384, 3), (3, 16384)] {
        let frame = Frame::pattern("NV12", size, 6);
        check("sigma=5", &frame);
        check("mode=box radius=20", &frame);
    }
}

/// The reference is too slow for 8K. So the frame repeats the middle tile of a small, checked
/// frame, and its output must repeat the middle tile of that frame's output.
#[test]
fn an_8k_rgba_frame_is_filtered() {
    const TILE: usize = 48;
    fn enlarge(small: &Frame) -> Vec<u8> {
        fn repeat_middle(bytes: &[u8], tiles: usize) -> Vec<u8> {
            let thirds = Vec::from_iter(bytes.chunks(bytes.len() / 3));
            [thirds[0], &thirds[1].repeat(tiles - 2), thirds[2]].concat()
        }
        let bytes = small.to_buffer().into_mapped_buffer_readable().unwrap();
        let rows = (bytes.chunks(3 * TILE * 4)).flat_map(|row| repeat_middle(row, 7680 / TILE));
        repeat_middle(&Vec::from_iter(rows), 4320 / TILE)
    }

    at_both_queue_depths(|depth| {
        let pattern = Frame::pattern("RGBA", (3 * TILE as u32, 3 * TILE as u32), 1);
        let small = pattern.map(|_, c, x, y| pattern.components[c].at(x % TILE, y % TILE));
        let settings = format!("{depth} sigma=2");
        let expected = enlarge(&check(&settings, &small));

        let caps = "video/x-raw,format=RGBA,width=7680,height=4320,framerate=30/1";
        let mut fixture = Fixture::new(&settings, &caps.parse().unwrap());
        let output = fixture.push(gst::Buffer::from_slice(enlarge(&small)));
        assert!(*output.map_readable().unwrap() == expected);
    });
}

#[test]
fn times_flags_and_regions_of_interest_stay_with_the_frame() {
    let frame = Frame::pattern("I420", (64, 48), 7);
    let mut input = frame.to_padded_buffer(PADDED);
    let buffer = input.make_mut();
    buffer.set_pts(5.seconds());
    buffer.set_duration(40.mseconds());
    buffer.set_flags(gst::BufferFlags::MARKER);
    VideoRegionOfInterestMeta::add(buffer, "face", (1, 2, 30, 40));

    let output = Fixture::new("", &frame.caps).push(input);
    assert_eq!(output.pts(), Some(5.seconds()));
    assert_eq!(output.duration(), Some(40.mseconds()));
    assert!(output.flags().contains(gst::BufferFlags::MARKER));
    let region = output.meta::<VideoRegionOfInterestMeta>().unwrap();
    assert_eq!((region.roi_type(), region.rect()), ("face", (1, 2, 30, 40)));
    assert!(output.meta::<VideoMeta>().is_none());
}

#[test]
fn unfiltered_padded_frames_are_repacked_without_loss() {
    for format in FORMATS {
        let frame = Frame::pattern(format, (67, 45), 8);
        let padded = frame.to_padded_buffer(PADDED);
        let repacked = Fixture::new("mode=none", &frame.caps).push(padded);
        assert!(repacked.meta::<VideoMeta>().is_none());
        let result = Frame::from_buffer(&frame.caps, &repacked);
        assert!(result.components == frame.components, "{format}");
    }
}

#[test]
fn padded_frames_pass_through_if_downstream_supports_video_meta() {
    let frame = Frame::pattern("I420", (64, 48), 8);
    let padded = frame.to_padded_buffer(PADDED);

    let mut fixture = Fixture::new("mode=none", &frame.caps);
    (fixture.harness).add_propose_allocation_meta(VideoMeta::meta_api(), None);
    fixture
        .harness
        .push_upstream_event(gst::event::Reconfigure::new());
    assert_eq!(fixture.push(padded.clone()).as_ptr(), padded.as_ptr());
}

#[test]
fn no_byte_of_an_output_is_left_from_an_earlier_frame() {
    let scans = ["progressive", "interleaved", "mixed"];
    for (format, scan) in FORMATS.iter().flat_map(|f| scans.map(|scan| (f, scan))) {
        for size in [(63, 6), (5, 1), (130, 17)] {
            let frame = Frame::pattern(&format!("{format},interlace-mode={scan}"), size, 1);
            let mut fixture = Fixture::new("sigma=1", &frame.caps);
            // The pool reuses the buffer that was just filled with `earlier`.
            let mut after = |earlier: u8| {
                let mut output = fixture.push(frame.to_buffer());
                output.make_mut().map_writable().unwrap().fill(earlier);
                drop(output);
                fixture
                    .push(frame.to_buffer())
                    .map_readable()
                    .unwrap()
                    .to_vec()
            };
            assert!(after(0x00) == after(0xff), "{}", frame.caps);
        }
    }
}

#[test]
fn frames_outlive_the_element() {
    let frame = Frame::pattern("NV12", (64, 48), 1);
    let input = frame.to_buffer();
    let mut fixture = Fixture::new("", &frame.caps);
    let outputs = [(); 3].map(|()| fixture.push(input.clone()));
    drop(fixture);
    for output in outputs {
        assert_matches("", &frame, &Frame::from_buffer(&frame.caps, &output));
    }
}

#[test]
fn upstream_is_offered_a_pool_and_video_meta() {
    let caps = Frame::pattern("NV12", (64, 48), 1).caps;
    let mut fixture = Fixture::new("", &caps);
    fixture.push(gst::Buffer::from_slice([0; 4608]));
    let mut query = gst::query::Allocation::new(Some(&caps), true);
    assert!(fixture.harness.srcpad().unwrap().peer_query(&mut query));
    assert!(
        query
            .find_allocation_meta::<gst_video::VideoMeta>()
            .is_some()
    );

    let pool = query.allocation_pools().next().unwrap().0.unwrap();
    pool.set_active(true).unwrap();
    let buffer = pool.acquire_buffer(None).unwrap();
    assert_eq!(buffer.map_readable().unwrap().as_ptr().addr() % 4096, 0);
    pool.set_active(false).unwrap();
}

#[test]
fn streams_that_share_a_device_do_not_disturb_each_other() {
    std::thread::scope(|threads| {
        for (seed, effect) in (0..).zip(crate::support::EFFECTS) {
            threads.spawn(move || {
                let frame = Frame::pattern("NV12", (90, 50), seed);
                let mut fixture = Fixture::new(effect, &frame.caps);
                let first = fixture.filter(&frame);
                assert_matches(effect, &frame, &first);
                for _ in 0..20 {
                    assert_eq!(fixture.filter(&frame).components, first.components);
                }
            });
        }
    });
}
