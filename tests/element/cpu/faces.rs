//! `rustpostfxfaces`, with real weights on a real photo.

use gst::ClockTime;
use gst::prelude::*;
use gst_video::{VideoFormat, VideoInfo, VideoRegionOfInterestMeta};
use image::{RgbImage, imageops};

use crate::portrait::{CENTERFACE, Portrait, YUNET, damaged_model, scene, test_data};
use crate::support::{Frame, TIMEOUT, gst_tool, launch, run_command};

#[derive(Debug)]
struct Found {
    id: i32,
    /// Left, top, right and bottom.
    edges: [f64; 4],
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
    let fits = |Found { edges, .. }: &&Found| {
        let holds = |point: &[f64; 2]| (0..2).all(|i| (edges[i]..edges[i + 2]).contains(&point[i]));
        portrait.features().iter().all(holds) && edges[3] - edges[1] < 2.0 * portrait.height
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
}

impl Detection {
    /// `before` and `after` are elements around the detector, each followed by `!`.
    fn new(before: &str, settings: &str, after: &str) -> Self {
        let pipeline = launch(&format!(
            "appsrc name=in format=time ! {before} rustpostfxfaces name=faces {settings} ! {after} appsink name=out sync=false"
        ));
        let [source, sink] = ["in", "out"].map(|name| pipeline.by_name(name).unwrap());
        let detection = Self {
            pipeline,
            source: source.downcast().unwrap(),
            sink: sink.downcast().unwrap(),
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

    fn pull(&self) -> gst::Buffer {
        let sample = self.sink.try_pull_sample(TIMEOUT).expect("no frame came");
        sample.buffer_owned().unwrap()
    }

    fn search(&self, image: &RgbImage) -> Vec<Found> {
        self.push(image, ClockTime::ZERO);
        faces_of(&self.pull())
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
            detection.source.end_of_stream().unwrap();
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
            let bus = detection.pipeline.bus().unwrap();
            let losses = bus.iter().filter(|message| match message.view() {
                gst::MessageView::Warning(warning) => {
                    warning.error().message().contains("after rustpostfxfaces")
                }
                _ => false,
            });
            assert_eq!(losses.count(), usize::from(is_lost), "{between}");
        }
    }
}

#[test]
fn a_face_keeps_its_id_over_a_short_gap_and_not_over_a_long_one() {
    let (detection, mut ids) = (Detection::new("", "", ""), Vec::new());
    for (step, milliseconds) in (0..).zip([0, 40, 80, 900, 940, 2500]) {
        let shift = 10.0 * f64::from(step);
        let pair = [
            Portrait::at(50.0 + shift, 45.0, 40.0),
            Portrait::at(150.0 - shift, 135.0, 40.0),
        ];
        detection.push(
            &scene([200, 180], &pair),
            ClockTime::from_mseconds(milliseconds),
        );
        let faces = faces_of(&detection.pull());
        ids.push(pair.map(|portrait| id_of(portrait, &faces, "")));
    }
    assert_eq!(ids[..5], [ids[0]; 5]);
    assert_eq!(
        [ids[0][0] + ids[0][1], ids[5][0] + ids[5][1]],
        [1 + 2, 3 + 4]
    );
}

#[test]
fn the_frames_that_a_live_search_skips_wait_for_their_boxes() {
    let detection = Detection::new("", "", "");
    detection.source.set_is_live(true);
    // No machine searches a frame in a microsecond, so most are skipped.
    let moving = |frame: u64| Portrait::at(40.0 + frame as f64, 45.0, 44.0);
    let entering = Portrait::at(180.0, 45.0, 44.0);
    for frame in 0..40 {
        let portraits = &[moving(frame), entering][..1 + usize::from(frame >= 5)];
        detection.push(
            &scene([230, 90], portraits),
            ClockTime::from_useconds(frame),
        );
    }
    detection.source.end_of_stream().unwrap();
    for frame in 0..40 {
        let buffer = detection.pull();
        assert_eq!(buffer.pts(), Some(ClockTime::from_useconds(frame)));
        let faces = faces_of(&buffer);
        assert_eq!(id_of(moving(frame), &faces, "moving"), 1);
        // Only a frame that was skipped has the box of a face that comes later.
        assert_eq!(faces.len(), 1 + usize::from(frame > 0));
        assert!(frame == 0 || id_of(entering, &faces, "entering") == 2);
    }
    let mut query = gst::query::Latency::new();
    assert!(
        detection
            .element()
            .static_pad("src")
            .unwrap()
            .query(&mut query)
    );
    assert!(query.result().1 > ClockTime::ZERO);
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
    harness.push_and_pull(frame(0)).unwrap();
    harness.push(frame(1)).unwrap();
    harness.push_event(gst::event::FlushStart::new());
    harness.push_event(gst::event::FlushStop::new(true));
    harness.push_event(gst::event::Segment::new(
        &gst::FormattedSegment::<ClockTime>::new(),
    ));
    assert_eq!(
        harness.push_and_pull(frame(2)).unwrap().pts(),
        Some(ClockTime::from_nseconds(2))
    );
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
