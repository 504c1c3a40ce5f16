//! `rustpostfxperson`, with real weights on a real photo.

use std::path::Path;

use gst::prelude::*;
use gst_video::{VideoFormat, VideoInfo};
use image::{Rgb, RgbImage, imageops};

use crate::person::{Sitter, WALL, bricks, red_model, segmenter};
use crate::portrait::{YUNET, test_data};
use crate::support::{launch, play_to_end};

const SIZE: [u32; 2] = [640, 360];
const BLUR: &str = "rustpostfxperson name=person ! rustpostfx name=filter @preset=background-blur";
/// The result shows the mask: white on people, and black elsewhere.
const SHOW: &str =
    "rustpostfx mode=fill fill-color=0xffffffff ! rustpostfx mode=fill invert-regions=true";

struct Run {
    frames: Vec<RgbImage>,
    outcome: Result<(), String>,
}

/// Sends `frames` through `elements`, of which one is named `person`.
fn play(elements: &str, model: &Path, frames: &[RgbImage]) -> Run {
    let pipeline = launch(&format!(
        "appsrc name=in format=time max-bytes=0 ! {elements} ! videoconvert ! video/x-raw,format=RGBA ! appsink name=out sync=false wait-on-eos=false"
    ));
    let element = |name| pipeline.by_name(name).unwrap();
    element("person").set_property("model", model);
    let source: gst_app::AppSrc = element("in").downcast().unwrap();
    let (sender, results) = std::sync::mpsc::channel();
    let pad = element("out").static_pad("sink").unwrap();
    pad.add_probe(gst::PadProbeType::BUFFER, move |pad, probe| {
        let info = VideoInfo::from_caps(&pad.current_caps().unwrap()).unwrap();
        let bytes = probe.buffer().unwrap().map_readable().unwrap().to_vec();
        let image = image::RgbaImage::from_raw(info.width(), info.height(), bytes).unwrap();
        sender
            .send(image::DynamicImage::from(image).into_rgb8())
            .unwrap();
        gst::PadProbeReturn::Ok
    });
    // A failure to start is reported on the bus too.
    let _ = pipeline.set_state(gst::State::Paused);
    for (frame, index) in frames.iter().zip(0..) {
        let info = VideoInfo::builder(VideoFormat::Rgba, frame.width(), frame.height()).fps(25);
        let caps = info.build().unwrap().to_caps().unwrap();
        let pixels = image::DynamicImage::from(frame.clone()).into_rgba8();
        let mut buffer = gst::Buffer::from_slice(pixels.into_raw());
        buffer.make_mut().set_pts((40 * index).mseconds());
        let _ = source.push_sample(&gst::Sample::builder().caps(&caps).buffer(&buffer).build());
    }
    let _ = source.end_of_stream();
    let outcome = play_to_end(&pipeline);
    let frames = results.try_iter().collect();
    Run { frames, outcome }
}

/// `before` are elements that each end in `!`.
fn masks(before: &str, model: &Path, frames: &[RgbImage]) -> Vec<RgbImage> {
    let run = play(
        &format!("{before} rustpostfxperson name=person ! {SHOW}"),
        model,
        frames,
    );
    run.outcome.unwrap();
    assert_eq!(run.frames.len(), frames.len());
    run.frames
}

fn share(mask: &RgbImage, x: u32, y: u32) -> f64 {
    f64::from(mask[(x, y)][1]) / 255.0
}

/// The mean error of a mask within 20 pixels of the outline, as a distance in pixels.
fn outline_error(sitter: &Sitter, mask: &RgbImage) -> f64 {
    let outside = sitter.mean_at(0.0..20.0, |x, y| share(mask, x, y));
    let inside = sitter.mean_at(-20.0..0.0, |x, y| 1.0 - share(mask, x, y));
    20.0 * (outside + inside)
}

fn with_model<T>(model: Vec<u8>, test: impl FnOnce(&Path) -> T) -> T {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, model).unwrap();
    test(file.path())
}

#[test]
fn the_outline_follows_the_frames_own_edges_in_wide_and_upright_video() {
    for (size, limit) in [([1280, 720], 1.5), ([405, 720], 2.0)] {
        let sitter = Sitter::new(size, 0);
        let mask = &masks("", &segmenter(), &[sitter.before(|_, _| WALL)])[0];
        let error = outline_error(&sitter, mask);
        assert!(error < limit, "{size:?}: {error}");
        assert!(sitter.mean_at(20.0..1e4, |x, y| share(mask, x, y)) < 1e-3);
        assert!(sitter.mean_at(-1e4..-20.0, |x, y| share(mask, x, y)) > 0.99);
    }
}

#[test]
fn a_coarse_model_gives_an_edge_to_the_pixel() {
    let mut random = fastrand::Rng::with_seed(1);
    for shape in [[1, 3, 24, 32], [1, 40, 24, 3], [0, 3, 0, 0]] {
        let [left, top] = [random.u32(60..120), random.u32(40..90)];
        let is_red = |x: u32, y: u32| x >= left && y >= top;
        let color = |x, y| Rgb(if is_red(x, y) { [170, 40, 40] } else { [90; 3] });
        let frame = RgbImage::from_fn(201, 143, color);
        let mask = with_model(red_model(shape, 1, "Relu"), |model| {
            masks("", model, &[frame])
        });
        for (x, y, pixel) in mask[0].enumerate_pixels() {
            assert_eq!(
                pixel[1],
                255 * u8::from(is_red(x, y)),
                "{shape:?} at {x}, {y}"
            );
        }
    }
}

#[test]
fn the_person_leaves_no_halo_by_default() {
    let sitter = Sitter::new(SIZE, 0);
    let frames = [sitter.before(|_, _| WALL)];
    let halo = |settings: &str| {
        let elements = format!("rustpostfxperson name=person ! rustpostfx {settings}");
        let result = play(&elements, &segmenter(), &frames).frames.remove(0);
        let differences = |x, y| (0..3).map(|c| result[(x, y)][c].abs_diff(WALL[c])).max();
        sitter.mean_at(2.0..10.0, |x, y| differences(x, y).unwrap().into())
    };
    assert!(halo("@preset=background-blur") < 1.5);
    assert!(halo("invert-regions=true") < 1.5);
    assert!(halo("invert-regions=true isolate=false") > 10.0);
}

#[test]
fn the_strength_follows_the_frame_unless_it_is_given() {
    for (settings, size, expected) in [
        ("invert-regions=true", [1280, 720], 16.0),
        ("invert-regions=true", [360, 640], 8.0),
        ("invert-regions=true mode=pixelate", [1280, 720], 32.0),
        ("invert-regions=true sigma=4", [1280, 720], 4.0),
        ("@preset=background-blur", [640, 360], 16.0),
        ("@preset=background-blur", [1920, 1080], 24.0),
    ] {
        let elements = format!("rustpostfxperson name=person ! rustpostfx name=filter {settings}");
        let pipeline = launch(&format!(
            "videotestsrc num-buffers=1 ! video/x-raw,width={},height={} ! {elements} ! fakesink",
            size[0], size[1]
        ));
        let element = |name| pipeline.by_name(name).unwrap();
        element("person").set_property("model", segmenter());
        pipeline.set_state(gst::State::Paused).unwrap();
        pipeline.state(crate::support::TIMEOUT).0.unwrap();
        let stats: gst::Structure = element("filter").property("stats");
        assert_eq!(stats.get("strength"), Ok(expected), "{settings}");
        pipeline.set_state(gst::State::Null).unwrap();
    }
}

#[test]
fn noise_does_not_move_the_outline() {
    let sitter = Sitter::new([1280, 720], 0);
    let still = sitter.before(bricks);
    let mut random = fastrand::Rng::with_seed(2);
    let noisy = |_| {
        let mut frame = still.clone();
        frame
            .iter_mut()
            .for_each(|code| *code = code.saturating_add_signed(random.i8(-8..=8)));
        frame
    };
    let frames = Vec::from_iter((0..10).map(noisy));
    let flicker = |a: &RgbImage, b: &RgbImage| {
        20.0 * sitter.mean_at(-10.0..10.0, |x, y| (share(a, x, y) - share(b, x, y)).abs())
    };
    let all = masks("", &segmenter(), &frames);
    let alone = masks("", &segmenter(), &frames[9..]);
    // Frames 6 to 9 include one that the network sees.
    assert!(flicker(&all[6], &all[9]) < 0.02);
    assert!(flicker(&all[0], &alone[0]) > 0.1);
}

#[test]
fn the_mask_keeps_up_with_a_moving_person_and_goes_with_them() {
    for speed in [1, 2, 15] {
        let sitters = Vec::from_iter((0..6).map(|frame| Sitter::new(SIZE, speed * frame)));
        let mut frames = Vec::from_iter(sitters.iter().map(|sitter| sitter.before(bricks)));
        frames.push(RgbImage::from_fn(SIZE[0], SIZE[1], bricks));
        let masks = masks("", &segmenter(), &frames);
        for (sitter, mask) in sitters.iter().zip(&masks) {
            let error = outline_error(sitter, mask);
            assert!(error < 1.2, "{speed}: {error}");
        }
        assert!(masks[6].iter().all(|&code| code == 0));
    }
}

#[test]
fn a_patch_that_the_model_doubts_is_blurred() {
    let color = |x, y| match (x / 32, y / 32) {
        (1, 1) => Rgb([255, 0, 0]),
        (4, 1) => Rgb([190, 90, 90]),
        _ => Rgb([90; 3]),
    };
    let frame = RgbImage::from_fn(192, 96, color);
    let model = red_model([1, 3, 48, 96], 1, "Relu");
    let mask = with_model(model, |model| masks("", model, &[frame]));
    assert_eq!([48, 144].map(|x| mask[0][(x, 48)][1]), [255, 0]);
}

#[test]
fn every_raw_format_gets_a_mask() {
    crate::support::init();
    let sitter = Sitter::new([256, 144], 0);
    let frames = [sitter.before(|_, _| WALL)];
    for format in VideoFormat::iter_raw() {
        let converter = format!("videoconvert ! video/x-raw,format={format} !");
        let mask = &masks(&converter, &segmenter(), &frames)[0];
        // Palettes and 15 bits have no exact white, and the model sees less in grey.
        assert!(
            sitter.mean_at(8.0..1e4, |x, y| share(mask, x, y)) < 0.1,
            "{format}"
        );
        assert!(
            sitter.mean_at(-1e4..-8.0, |x, y| share(mask, x, y)) > 0.9,
            "{format}"
        );
    }
}

#[test]
fn frames_of_any_size_get_a_mask_even_when_the_size_changes() {
    let sizes = [
        [1, 1],
        [2, 301],
        [4001, 3],
        [257, 145],
        [2400, 1400],
        [64, 48],
    ];
    let frames = sizes.map(|[width, height]| RgbImage::from_pixel(width, height, Rgb([255, 0, 0])));
    let model = red_model([1, 3, 2, 5], 1, "Relu");
    for mask in with_model(model, |model| masks("", model, &frames)) {
        assert!(
            mask.iter().all(|&code| code == 255),
            "{:?}",
            mask.dimensions()
        );
    }
}

#[test]
fn the_model_sees_the_frame_as_it_is_shown() {
    let upright = Sitter::new([320, 180], 40).before(bricks);
    let expected = &masks("", &segmenter(), std::slice::from_ref(&upright))[0];
    type Turn = fn(&RgbImage) -> RgbImage;
    let turns: [(&str, Turn); 4] = [
        ("rotate-90", imageops::rotate270),
        ("rotate-180", imageops::rotate180),
        ("rotate-270", imageops::rotate90),
        ("flip-rotate-270", |image| {
            imageops::flip_horizontal(&imageops::rotate90(image))
        }),
    ];
    for (tag, store) in turns {
        let tagger = format!("taginject tags=image-orientation={tag} !");
        let mask = &masks(&tagger, &segmenter(), &[store(&upright)])[0];
        let wrong = mask
            .iter()
            .zip(&*store(expected))
            .filter(|(a, b)| a.abs_diff(**b) > 64)
            .count();
        assert!(wrong < 300, "{tag}: {wrong}");
    }
}

#[test]
fn a_frame_that_has_lost_its_mask_is_blurred_whole() {
    let frames = [Sitter::new([320, 180], 0).before(bricks)];
    let elements = "rustpostfxperson name=person ! videoflip video-direction=horiz ! rustpostfx mode=fill invert-regions=true";
    let run = play(elements, &segmenter(), &frames);
    assert!(run.frames[0].iter().all(|&code| code == 0));
}

#[test]
fn a_model_that_fails_stops_the_stream_before_that_frame() {
    let frames = [[200, 0, 0], [0, 0, 200], [200, 0, 0]]
        .map(|color| RgbImage::from_pixel(64, 48, Rgb(color)));
    let model = red_model([1, 3, 8, 8], 1, "Sqrt");
    let run = with_model(model, |model| play(BLUR, model, &frames));
    assert!(run.outcome.unwrap_err().contains("The person model failed"));
    assert!(run.frames.len() <= 1);
}

#[test]
fn a_mask_that_is_not_from_0_to_1_stops_the_stream() {
    let frames = [RgbImage::from_pixel(8, 8, Rgb([255, 0, 0]))];
    let run = with_model(red_model([1, 3, 8, 8], 1, "Exp"), |model| {
        play(BLUR, model, &frames)
    });
    assert!(run.outcome.unwrap_err().contains("must be from 0 to 1"));
}

#[test]
fn a_file_that_is_no_such_model_is_named_with_the_cause() {
    let real = std::fs::read(segmenter()).unwrap();
    for (model, cause) in [
        (real[..100_000].to_vec(), "no complete ONNX file"),
        (std::fs::read(test_data(YUNET)).unwrap(), "12 outputs"),
        (
            red_model([1, 3, 8, 8], 2, "Relu"),
            "[1, 2, 8, 8], which is not one mask",
        ),
        (red_model([1, 1, 8, 8], 1, "Relu"), "no RGB image"),
        (red_model([1, 3, 8, 9000], 1, "Relu"), "limit of 2048"),
        (red_model([1, 3, 8, 8], 1, "Unheard"), "Unheard"),
    ] {
        let run = with_model(model, |model| play(BLUR, model, &[RgbImage::new(8, 8)]));
        let error = run.outcome.unwrap_err();
        assert!(
            error.contains("The person model") && error.contains(cause),
            "{error}"
        );
        assert!(run.frames.is_empty());
    }
}
