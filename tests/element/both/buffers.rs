//! Buffer layouts that other elements produce, and frames after an invalid one.

use crate::support::{
    FORMATS, Fixture, Frame, Padding, add_video_meta, assert_matches, at_both_queue_depths, check,
    filter, numbered_frame,
};

pub const PADDED: Padding = Padding {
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
        let whole = frame.to_padded_buffer(Padding::default());
        let accepted = format!("video/x-raw,format={output}");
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

    let pattern = Frame::pattern("RGBA", (3 * TILE as u32, 3 * TILE as u32), 1);
    let small = pattern.map(|_, c, x, y| pattern.components[c].at(x % TILE, y % TILE));
    let input = gst::Buffer::from_slice(enlarge(&small));
    let expected = enlarge(&check("sigma=2", &small));
    let caps = "video/x-raw,format=RGBA,width=7680,height=4320,framerate=30/1";
    let output = Fixture::new("sigma=2", &caps.parse().unwrap()).push(input);
    assert!(*output.map_readable().unwrap() == expected);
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

#[test]
#[cfg(target_os = "linux")]
fn a_bad_buffer_is_one_error_after_the_frames_before_it() {
    type Bad = (&'static str, fn(Frame) -> gst::Buffer);
    const BUFFERS: [Bad; 3] = [
        ("holds 7 bytes", |_| gst::Buffer::from_slice([0; 7])),
        ("could not be mapped", |frame| {
            crate::support::file_buffer(
                std::fs::File::open("/dev/null").unwrap(),
                frame.info.size(),
            )
        }),
        ("plane 1 lies outside", |frame| {
            let mut buffer = frame.to_buffer();
            let info = &frame.info;
            add_video_meta(
                &mut buffer,
                info,
                info.height(),
                &[0, usize::MAX],
                info.stride(),
            );
            buffer
        }),
    ];
    at_both_queue_depths(|depth| {
        for (cause, make) in BUFFERS {
            let mut fixture = Fixture::streaming(depth, false);
            (1..=3).for_each(|number| fixture.send(number).unwrap());
            assert_eq!(
                fixture.harness.push(make(numbered_frame(4).0)),
                Err(gst::FlowError::Error)
            );
            assert_eq!(fixture.harness.buffers_in_queue(), 3);
            let errors = fixture.errors();
            assert!(
                matches!(&errors[..], [only] if only.contains(cause)),
                "{errors:?}"
            );
            (1..=3).for_each(|number| _ = fixture.expect_frame(number));

            fixture.restart();
            fixture.send(5).unwrap();
            fixture.expect_frame(5);
        }
    });
}
