//! `rustpostfxfaces`, with real weights on a real photo.

use std::cell::RefCell;

use gst::ClockTime;
use gst::prelude::*;
use gst_video::{VideoFormat, VideoInfo, VideoRegionOfInterestMeta};
use image::{RgbImage, imageops};

use crate::portrait::{CENTERFACE, Portrait, YUNET, damaged_model, on_backdrop, scene, test_data};
use crate::support::{Frame, TIMEOUT, gst_tool, launch, run_command};

#[derive(Debug)]
struct Found {
    id: i32,
    /// Left, top, right and bottom.
    edges: [f64; 4],
}

impl Found {
    fn has(&self, point: [f64; 2]) -> bool {
        (0..2).all(|i| (self.edges[i]..self.edges[i + 2]).contains(&point[i]))
    }

    fn holds(&self, portrait: Portrait) -> bool {
        portrait.features().into_iter().all(|point| self.has(point))
    }
}

fn faces_of(buffer: &gst::BufferRef) -> Vec<Found> {
    let read = |meta: gst::MetaRef<VideoRegionOfInterestMeta>| {
        assert_eq!(meta.roi_type(), "face");
        let confidence: f64 = meta.param("detection").unwrap().get("confidence").unwrap();
        assert!((0.0..=1.0).contains(&confidence));
        let (x, y, width, height) = meta.rect();
        Found {
            id: meta.id(),
            edges: [x, y, x + width, y + height].map(f64::from),
        }
    };
    buffer.iter_meta().map(read).collect()
}

/// Returns the id of the box that holds the eyes and the mouth, and is no larger than the head.
#[track_caller]
fn id_of(portrait: Portrait, faces: &[Found], case: &str) -> i32 {
    let fits = |face: &&Found| {
        face.holds(portrait) && face.edges[3] - face.edges[1] < 2.0 * portrait.height
    };
    let found = faces.iter().find(fits);
    found
        .unwrap_or_else(|| panic!("{case}: {portrait:?} is not in {faces:?}"))
        .id
}

struct Detection {
    pipeline: gst::Bin,
    source: gst_app::AppSrc,
    sink: gst_app::AppSink,
    /// Of the streams that have ended.
    warnings: RefCell<Vec<String>>,
}

impl Detection {
    /// `before` and `after` are elements around the detector, each followed by `!`.
    fn new(before: &str, settings: &str, after: &str) -> Self {
        let pipeline = launch(&format!(
            "appsrc name=in format=time ! {before} rustpostfxfaces name=faces {settings} ! {after} appsink name=out sync=false wait-on-eos=false"
        ));
        let [source, sink] = ["in", "out"].map(|name| pipeline.by_name(name).unwrap());
        let detection = Self {
            pipeline,
            source: source.downcast().unwrap(),
            sink: sink.downcast().unwrap(),
            warnings: RefCell::default(),
        };
        detection.element().set_property("model", test_data(YUNET));
        detection
    }

    fn element(&self) -> gst::Element {
        self.pipeline.by_name("faces").unwrap()
    }

    fn push_buffer(&self, caps: &gst::Caps, buffer: gst::Buffer) {
        // A failure to start is reported on the bus too.
        let _ = self.pipeline.set_state(gst::State::Playing);
        let _ =
            (self.source).push_sample(&gst::Sample::builder().caps(caps).buffer(&buffer).build());
    }

    fn push(&self, image: &RgbImage, time: ClockTime) {
        let info = VideoInfo::builder(VideoFormat::Rgba, image.width(), image.height()).fps(25);
        let pixels = image::DynamicImage::from(image.clone()).into_rgba8();
        let mut buffer = gst::Buffer::from_slice(pixels.into_raw());
        buffer.make_mut().set_pts(time);
        self.push_buffer(&info.build().unwrap().to_caps().unwrap(), buffer);
    }

    /// Ends the stream, and returns all its frames. The next frame starts another stream.
    fn finish(&self) -> Vec<gst::Buffer> {
        self.source.end_of_stream().unwrap();
        let bus = self.pipeline.bus().unwrap();
        loop {
            match bus
                .timed_pop(TIMEOUT)
                .expect("the stream did not end")
                .view()
            {
                gst::MessageView::Eos(_) => break,
                gst::MessageView::Error(error) => panic!("{error:?}"),
                gst::MessageView::Warning(warning) => {
                    self.warnings
                        .borrow_mut()
                        .push(warning.error().message().into());
                }
                _ => {}
            }
        }
        let samples = std::iter::from_fn(|| self.sink.try_pull_sample(ClockTime::ZERO));
        let frames = Vec::from_iter(samples.map(|sample| sample.buffer_owned().unwrap()));
        self.pipeline.set_state(gst::State::Ready).unwrap();
        frames
    }

    /// The first frame of the stream, which it ends.
    fn pull(&self) -> gst::Buffer {
        self.finish().remove(0)
    }

    fn search(&self, image: &RgbImage) -> Vec<Found> {
        self.push(image, ClockTime::ZERO);
        faces_of(&self.pull())
    }

    /// The faces of each frame, at 25 frames a second.
    fn search_video(&self, images: impl Iterator<Item = RgbImage>) -> Vec<Vec<Found>> {
        for (frame, image) in (0..).zip(Vec::from_iter(images)) {
            self.push(&image, (40 * frame).mseconds());
        }
        self.finish().iter().map(|frame| faces_of(frame)).collect()
    }

    fn count_warnings(&self, text: &str) -> usize {
        self.warnings
            .borrow()
            .iter()
            .filter(|warning| warning.contains(text))
            .count()
    }

    #[track_caller]
    fn fails_with(&self, cause: &str) {
        let message =
            (self.pipeline.bus().unwrap()).timed_pop_filtered(TIMEOUT, &[gst::MessageType::Error]);
        let gst::MessageView::Error(error) = message.as_ref().expect("no error came").view() else {
            unreachable!()
        };
        assert!(error.error().message().contains(cause), "{error:?}");
        assert!(
            self.sink
                .try_pull_preroll(ClockTime::from_mseconds(100))
                .is_none()
        );
    }
}

impl Drop for Detection {
    fn drop(&mut self) {
        let _ = self.pipeline.set_state(gst::State::Null);
    }
}

#[test]
fn a_face_is_found_in_every_raw_format_and_the_pixels_stay() {
    let portrait = Portrait::at(70.0, 50.0, 50.0);
    crate::support::init();
    for format in VideoFormat::iter_raw() {
        let converter =
            format!("videoconvert ! video/x-raw,format={format} ! identity name=stored !");
        let detection = Detection::new(&converter, "", "");
        let (sender, stored) = std::sync::mpsc::channel();
        let pad = detection
            .pipeline
            .by_name("stored")
            .unwrap()
            .static_pad("src");
        pad.unwrap()
            .add_probe(gst::PadProbeType::BUFFER, move |_, info| {
                sender
                    .send(info.buffer().unwrap().map_readable().unwrap().to_vec())
                    .unwrap();
                gst::PadProbeReturn::Ok
            });
        detection.push(&scene([128, 128], &[portrait]), ClockTime::ZERO);
        let buffer = detection.pull();
        id_of(portrait, &faces_of(&buffer), format.to_str());
        assert!(
            buffer.map_readable().unwrap()[..] == stored.try_recv().unwrap(),
            "{format}"
        );
    }
}

#[test]
fn both_models_find_faces_from_20_pixels_to_the_whole_frame() {
    for model in [YUNET, CENTERFACE] {
        let detection = Detection::new("", "", "");
        detection.element().set_property("model", test_data(model));
        for height in [20.0, 33.0, 75.0, 150.0, 290.0, 480.0] {
            let portrait = Portrait::at(250.0, 240.0, height);
            let faces = detection.search(&scene([512, 480], &[portrait]));
            id_of(portrait, &faces, model);
        }
        assert_eq!(detection.search(&scene([512, 480], &[])).len(), 0);
    }
}

#[test]
fn faces_are_found_at_random_sizes_strides_and_settings() {
    let mut random = fastrand::Rng::with_seed(17);
    let detection = Detection::new("", "", "");
    for _ in 0..24 {
        let (size, min_size) = (
            [random.u32(100..300), random.u32(100..300)],
            random.u32(14..40),
        );
        let height = random.u32(min_size * 3 / 2..80);
        let [x, y] = size.map(|side| f64::from(random.u32(height / 2..side - height / 2)));
        let portrait = Portrait::at(x, y, height.into());
        let (image, format) = (
            scene(size, &[portrait]),
            *random
                .choice(&["RGB", "xBGR", "GRAY8", "ARGB64", "GRAY16_LE"])
                .unwrap(),
        );
        let frame = Frame::pattern(format, size.into(), 0);
        let frame = frame.map(|_, component, x, y| {
            let color = if format.starts_with("GRAY") {
                1
            } else {
                component.min(2)
            };
            (f64::from(image[(x as u32, y as u32)][color]) / 255.0 * frame.max_code()).round()
        });
        let padding = crate::both::random::padding(&mut random);
        detection.element().set_property("min-size", min_size);
        detection.push_buffer(&frame.caps, frame.to_padded_buffer(padding));
        id_of(
            portrait,
            &faces_of(&detection.pull()),
            &format!("{format} {size:?} {min_size}"),
        );
    }
    for size in [[1, 1], [1, 300], [4000, 2]] {
        assert_eq!(detection.search(&scene(size, &[])).len(), 0);
    }
}

#[test]
fn each_face_of_a_frame_that_is_searched_in_parts_is_found_with_its_own_id() {
    let portraits =
        Vec::from_iter((0..60).map(|i| Portrait::at(40.0 + 83.0 * f64::from(i), 50.0, 38.0)));
    let faces = Detection::new("", "", "").search(&scene([5000, 100], &portraits));
    let ids = portraits
        .iter()
        .map(|&portrait| id_of(portrait, &faces, ""));
    assert_eq!(std::collections::BTreeSet::from_iter(ids).len(), 60);
}

#[test]
fn the_threshold_and_the_minimum_size_leave_faces_out() {
    let (small, large) = (
        Portrait::at(40.0, 40.0, 20.0),
        Portrait::at(250.0, 120.0, 120.0),
    );
    let image = scene([384, 256], &[small, large]);
    for (settings, count) in [("", 2), ("min-size=100", 1), ("threshold=0.95", 0)] {
        assert_eq!(
            Detection::new("", settings, "").search(&image).len(),
            count,
            "{settings}"
        );
    }
}

#[test]
fn faces_are_found_upright_under_every_orientation_tag() {
    use imageops::{flip_horizontal, flip_vertical, rotate90, rotate180, rotate270};
    let portrait = Portrait::at(50.0, 40.0, 44.0);
    let upright = scene([200, 120], &[portrait]);
    let expected = Detection::new("", "", "").search(&upright).remove(0).edges;
    for (tag, stored) in [
        ("rotate-90", rotate270(&upright)),
        ("rotate-180", rotate180(&upright)),
        ("rotate-270", rotate90(&upright)),
        ("flip-rotate-0", flip_horizontal(&upright)),
        ("flip-rotate-270", flip_horizontal(&rotate90(&upright))),
        ("flip-rotate-180", flip_vertical(&upright)),
        ("flip-rotate-90", flip_vertical(&rotate90(&upright))),
    ] {
        let detection = Detection::new(
            &format!("taginject tags=image-orientation={tag} !"),
            "",
            "rustpostfx mode=fill fill-color=0xffff00ff roi-type=face roi-margin=0 ! videoflip video-direction=auto !",
        );
        detection.push(&stored, ClockTime::ZERO);
        let shown = detection.pull().into_mapped_buffer_readable().unwrap();
        let mut edges = [f64::MAX, f64::MAX, 0.0, 0.0];
        for (index, _) in shown
            .chunks(4)
            .enumerate()
            .filter(|(_, pixel)| *pixel == [255, 0, 255, 255])
        {
            let [x, y] = [index % 200, index / 200].map(|at| at as f64);
            edges = [
                edges[0].min(x),
                edges[1].min(y),
                edges[2].max(x + 1.0),
                edges[3].max(y + 1.0),
            ];
        }
        assert!(
            (0..4).all(|i| (edges[i] - expected[i]).abs() <= 1.0),
            "{tag}: {edges:?}, not {expected:?}"
        );
    }
}

#[test]
fn a_frame_whose_boxes_are_lost_or_no_longer_fit_is_filtered_whole() {
    let portrait = Portrait::at(100.0, 60.0, 50.0);
    for (between, is_lost) in [
        ("queue", false),
        (
            "videoconvert ! video/x-raw,format=Y444 ! videobalance hue=0.1 ! videoconvert",
            false,
        ),
        ("videoscale ! video/x-raw,width=100,height=60", false),
        ("videoscale ! video/x-raw,width=100", false),
        ("rustpostfx sigma=0.5", false),
        (
            "videoscale ! video/x-raw,width=400,height=120,pixel-aspect-ratio=1/1",
            true,
        ),
        (
            "videoscale ! video/x-raw,width=400,height=120,pixel-aspect-ratio=1/1 \
             ! videoscale ! video/x-raw,width=200,height=120,pixel-aspect-ratio=1/1",
            true,
        ),
        ("videoflip video-direction=horiz", true),
        ("videocrop left=20 top=12", true),
        ("videobox left=-20", true),
        ("deinterlace mode=interlaced", true),
        ("compositor", true),
        ("compositor ! rustpostfx sigma=0.5", true),
    ] {
        for portraits in [&[portrait][..], &[]] {
            let after = format!(
                "{between} ! rustpostfx mode=fill fill-color=0xffff00ff roi-type=face ! video/x-raw,format=RGBA !"
            );
            let detection = Detection::new("", "", &after);
            for frame in 0..3 {
                detection.push(&scene([200, 120], portraits), (40 * frame).mseconds());
            }
            let output = detection.pull().into_mapped_buffer_readable().unwrap();
            let is_filled = |pixel: &&[u8]| pixel[0] > 240 && pixel[1] < 16;
            let share =
                output.chunks(4).filter(is_filled).count() as f64 / (output.len() / 4) as f64;
            let expected = match (is_lost, portraits) {
                (true, _) => 1.0..=1.0,
                (false, []) => 0.0..=0.0,
                (false, _) => 0.05..=0.3,
            };
            assert!(expected.contains(&share), "{between}: {share}");
            let losses = detection.count_warnings("after rustpostfxfaces");
            assert_eq!(losses, usize::from(is_lost), "{between}");
        }
    }
}

#[test]
fn a_face_keeps_its_id_over_a_short_gap_and_not_over_a_long_one() {
    let detection = Detection::new("", "", "");
    let pair = |step: usize| {
        let shift = 10.0 * step as f64;
        [
            Portrait::at(50.0 + shift, 45.0, 40.0),
            Portrait::at(150.0 - shift, 135.0, 40.0),
        ]
    };
    for (step, milliseconds) in [0, 40, 80, 900, 940, 2500].into_iter().enumerate() {
        detection.push(&scene([200, 180], &pair(step)), milliseconds.mseconds());
    }
    let mut ids = Vec::new();
    for (step, frame) in detection.finish().iter().enumerate() {
        let faces = faces_of(frame);
        assert_eq!(faces.len(), 2);
        let holds = |portrait: Portrait| faces.iter().find(|face| face.holds(portrait)).unwrap().id;
        ids.push(pair(step).map(holds));
    }
    assert_eq!(ids[..5], [ids[0]; 5]);
    assert_eq!(
        [ids[0][0] + ids[0][1], ids[5][0] + ids[5][1]],
        [1 + 2, 3 + 4]
    );
}

#[test]
fn a_face_on_its_side_or_upside_down_is_covered_in_a_photo_and_in_every_frame() {
    let detection = Detection::new("", "", "");
    for height in [44.0, 200.0] {
        // In the middle of a square, its eyes and mouth lie within this however it is turned.
        let middle = [128.0 - 0.21 * height, 128.0 + 0.21 * height];
        let covers = |face: &Found| {
            (0..2).all(|i| face.edges[i] < middle[0] && face.edges[i + 2] > middle[1])
        };
        let mut image = scene([256, 256], &[Portrait::at(128.0, 128.0, height)]);
        for turn in 1..4 {
            image = imageops::rotate90(&image);
            assert!(
                detection.search(&image).iter().any(covers),
                "{height} {turn}"
            );
            let frames = detection.search_video(std::iter::repeat_n(image.clone(), 7));
            assert!(
                frames.iter().all(|faces| faces.iter().any(covers)),
                "{height} {turn}"
            );
        }
    }
}

#[test]
fn half_a_face_at_any_edge_of_the_frame_is_found() {
    let detection = Detection::new("", "", "");
    for height in [40.0, 110.0] {
        for [x, y] in [[0.0, 100.0], [256.0, 100.0], [128.0, 0.0], [128.0, 200.0]] {
            let portrait = Portrait::at(x, y, height);
            let faces = detection.search(&scene([256, 200], &[portrait]));
            let is_inside =
                |&[x, y]: &[f64; 2]| (0.0..256.0).contains(&x) && (0.0..200.0).contains(&y);
            for point in portrait.features().into_iter().filter(is_inside) {
                assert!(
                    faces.iter().any(|face| face.has(point)),
                    "{portrait:?} {faces:?}"
                );
            }
        }
    }
}

#[test]
fn the_frames_of_a_file_wait_so_that_a_face_is_covered_before_it_is_found() {
    let portrait = Portrait::at(60.0, 50.0, 30.0);
    let shown = |frame| scene([200, 120], &[portrait][..usize::from(frame == 20)]);
    let frames = Detection::new("", "", "").search_video((0..40).map(shown));
    for (frame, faces) in frames.iter().enumerate() {
        let is_covered = faces.iter().any(|face| face.holds(portrait));
        assert_eq!(is_covered, (8..=32).contains(&frame), "{frame}");
    }
}

#[test]
fn no_box_reaches_past_a_cut_even_through_the_filters_hold() {
    let portrait = Portrait::at(60.0, 50.0, 40.0);
    let filter = "rustpostfx mode=fill fill-color=0xffff00ff roi-type=face roi-hold=900 !";
    let detection = Detection::new("", "", filter);
    for frame in 0..12 {
        let shot = frame / 4;
        let image = on_backdrop(
            scene([200, 120], &[portrait][..usize::from(shot == 1)]),
            shot,
        );
        detection.push(&image, u64::from(40 * frame).mseconds());
    }
    for (frame, buffer) in detection.finish().iter().enumerate() {
        let pixels = buffer.map_readable().unwrap();
        let is_filled = pixels[4 * (200 * 50 + 60)..][..4] == [255, 0, 255, 255];
        assert_eq!(is_filled, frame / 4 == 1, "{frame}");
    }
}

#[test]
fn a_live_frame_is_searched_or_dropped_and_the_drops_are_reported() {
    let detection = Detection::new("", "", "");
    detection.source.set_is_live(true);
    let portrait = |frame: u64| Portrait::at([60.0, 400.0][frame as usize % 2], 45.0, 44.0);
    let images = [0, 1].map(|frame| scene([640, 360], &[portrait(frame)]));
    // No machine searches a frame in a microsecond.
    for frame in 0..40 {
        detection.push(&images[frame as usize % 2], frame.useconds());
    }
    let frames = detection.finish();
    assert!(frames.len() < 40);
    assert_eq!(detection.count_warnings("cannot keep up"), 1);
    let mut next = 0;
    for buffer in frames {
        let frame = buffer.pts().unwrap().useconds();
        id_of(portrait(frame), &faces_of(&buffer), "live");
        assert!(frame == next || buffer.flags().contains(gst::BufferFlags::DISCONT));
        next = frame + 1;
    }
}

#[test]
fn an_application_that_waits_for_each_frame_gets_it() {
    for is_live in [true, false] {
        let detection = Detection::new("", "", "");
        detection.source.set_is_live(is_live);
        let portrait = Portrait::at(60.0, 50.0, 40.0);
        let image = scene([128, 96], &[portrait]);
        for frame in 0..8 {
            detection.push(&image, (40 * frame).mseconds());
            let sample = detection.sink.try_pull_sample(TIMEOUT).unwrap();
            id_of(portrait, &faces_of(sample.buffer().unwrap()), "");
        }
        let mut query = gst::query::Latency::new();
        assert!(
            detection
                .element()
                .static_pad("src")
                .unwrap()
                .query(&mut query)
        );
        assert_eq!(query.result().1 > ClockTime::ZERO, is_live);
        detection.push(&image, 320.mseconds());
        detection.finish();
        assert_eq!(
            detection.count_warnings("has stalled"),
            usize::from(!is_live)
        );
    }
}

#[test]
fn a_short_queue_in_another_branch_or_a_missing_link_does_not_hang_the_pipeline() {
    let faces = format!("rustpostfxfaces model={YUNET}");
    for (pipeline, code) in [
        (
            format!(
                "tee name=t ! queue ! {faces} ! fakesink t. ! queue max-size-buffers=6 ! fakesink"
            ),
            0,
        ),
        (faces, 1),
    ] {
        let source = "videotestsrc num-buffers=15 ! video/x-raw,width=64,height=64";
        let mut command = gst_tool("gst-launch-1.0", &format!("{source} ! {pipeline}"));
        command.current_dir(test_data(YUNET).parent().unwrap());
        let (status, log) = run_command(command);
        assert_eq!(status, Some(code), "{log}");
    }
}

#[test]
fn a_flush_discards_the_waiting_frames() {
    crate::support::init();
    let element = gst::ElementFactory::make("rustpostfxfaces").property("model", test_data(YUNET));
    let mut harness =
        gst_check::Harness::with_element(&element.build().unwrap(), Some("sink"), Some("src"));
    harness.set_src_caps_str("video/x-raw,format=GRAY8,width=32,height=32,framerate=25/1");
    let frame = |time| {
        let mut buffer = gst::Buffer::from_slice([0; 32 * 32]);
        buffer.make_mut().set_pts(ClockTime::from_nseconds(time));
        buffer
    };
    harness.set_live(false);
    harness.push(frame(0)).unwrap();
    harness.push(frame(1)).unwrap();
    harness.push_event(gst::event::FlushStart::new());
    harness.push_event(gst::event::FlushStop::new(true));
    harness.push_event(gst::event::Segment::new(
        &gst::FormattedSegment::<ClockTime>::new(),
    ));
    harness.push(frame(2)).unwrap();
    harness.push_event(gst::event::Eos::new());
    assert_eq!(harness.pull().unwrap().pts(), Some(2.nseconds()));
}

#[test]
fn a_detector_that_fails_lets_no_frame_out() {
    let folder = tempfile::tempdir().unwrap();
    let yunet = std::fs::read(test_data(YUNET)).unwrap();
    let mut other_outputs = yunet.clone();
    for at in memchr::memmem::find_iter(&yunet, b"cls_8") {
        other_outputs[at] = b'x';
    }
    for (contents, cause) in [
        (None, "No such file"),
        (Some(Vec::new()), "no complete ONNX file"),
        (
            Some(b"version https://git-lfs".into()),
            "no complete ONNX file",
        ),
        (Some(yunet[..100_000].into()), "no complete ONNX file"),
        (Some(other_outputs), "neither YuNet"),
        (Some(damaged_model()), "weights are damaged"),
    ] {
        let (detection, path) = (Detection::new("", "", ""), folder.path().join("é !.onnx"));
        contents.inspect(|contents| std::fs::write(&path, contents).unwrap());
        detection.element().set_property("model", path);
        detection.push(&scene([64, 64], &[]), ClockTime::ZERO);
        detection.fails_with(cause);
    }
    for (size, cause) in [(64, "A buffer holds 100 bytes"), (16385, "past the limit")] {
        let detection = Detection::new("", "", "");
        let info = VideoInfo::builder(VideoFormat::Gray8, size, 8)
            .build()
            .unwrap();
        detection.push_buffer(&info.to_caps().unwrap(), gst::Buffer::from_slice([0; 100]));
        detection.fails_with(cause);
    }
}

#[test]
fn the_default_model_is_the_one_in_the_cache() {
    let cache = tempfile::tempdir().unwrap();
    let launch = || {
        let mut command = gst_tool(
            "gst-launch-1.0",
            "videotestsrc num-buffers=2 ! rustpostfxfaces ! fakesink",
        );
        command.env("XDG_CACHE_HOME", cache.path());
        run_command(command)
    };
    let path = cache.path().join("rustpostfx").join(YUNET);
    let (code, log) = launch();
    assert!(
        code != Some(0) && log.contains(&format!("{YUNET} as {path:?}")),
        "{log}"
    );
    std::fs::create_dir(path.parent().unwrap()).unwrap();
    std::fs::copy(test_data(YUNET), path).unwrap();
    assert_eq!(launch().0, Some(0));
}
