//! The pixels under a mask image, and with `isolate`.

use fastrand::Rng;

use crate::both::random;
use crate::both::random::log_uniform;
use crate::support::{
    EFFECTS, FORMATS, Fixture, Frame, LONG_CHAINS, Padding, assert_matches,
    assert_matches_with_mask, blurs, check,
};

/// Sends `buffer` through a `rustpostfxmask` that has been given `mask`, or no mask at all.
pub fn attach(
    frame: &Frame,
    buffer: gst::Buffer,
    mask: Option<(&Frame, gst::Buffer)>,
) -> gst::Buffer {
    let element = gst::ElementFactory::make("rustpostfxmask").build().unwrap();
    let mut video = gst_check::Harness::with_element(&element, Some("video"), Some("src"));
    video.set_src_caps(frame.caps.clone());
    let _masks = mask.map(|(mask, buffer)| {
        let mut masks = gst_check::Harness::with_element(&element, Some("mask"), None);
        masks.set_src_caps(mask.caps.clone());
        masks.push(buffer).unwrap();
        masks
    });
    video.push_and_pull(buffer).unwrap()
}

pub fn masked(frame: &Frame, mask: &Frame) -> gst::Buffer {
    attach(frame, frame.to_buffer(), Some((mask, mask.to_buffer())))
}

fn check_with(fixture: &mut Fixture, settings: &str, frame: &Frame, mask: &Frame) -> Frame {
    let result = Frame::from_buffer(&frame.caps, &fixture.push(masked(frame, mask)));
    assert_matches_with_mask(settings, frame, Some(&mask.components[0]), &result);
    result
}

fn check_masked(settings: &str, frame: &Frame, mask: &Frame) -> Frame {
    check_with(
        &mut Fixture::new(settings, &frame.caps),
        settings,
        frame,
        mask,
    )
}

/// It has areas of 0, of 255 and of values between.
pub fn mask(size: (u32, u32), seed: u64) -> Frame {
    Frame::pattern("GRAY8", size, seed).map(|code, _, _, _| (3.0 * code - 255.0).clamp(0.0, 255.0))
}

#[test]
fn every_effect_and_every_format_follow_the_mask() {
    let effects = EFFECTS.iter().map(|&effect| ("NV12", effect));
    let formats = FORMATS.iter().map(|&format| (format, "sigma=2"));
    for (seed, (format, effect)) in (0..).zip(effects.chain(formats)) {
        let frame = Frame::pattern(format, (83, 47), seed);
        for options in ["", "isolate=true", "isolate=true invert-regions=true"] {
            check_masked(
                &format!("{effect} {options}"),
                &frame,
                &mask((30, 19), seed),
            );
        }
    }
}

#[test]
fn any_mask_matches_the_reference() {
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let mut size = || {
            (
                1 + log_uniform(rng, 300.0) as u32,
                1 + log_uniform(rng, 70.0) as u32,
            )
        };
        let (size, other_size) = (size(), size());
        let mask = mask(if seed % 5 == 0 { size } else { other_size }, seed);
        let mut format = rng.choice(FORMATS).unwrap().to_string();
        if rng.u8(..4) == 0 {
            format += ",interlace-mode=interleaved";
        }
        let options = format!("isolate={} invert-regions={}", rng.bool(), rng.bool());
        let settings = format!(
            "{options} {} {}",
            random::settings(rng),
            random::regions(rng, size)
        );
        println!("seed {seed}");

        let frame = Frame::pattern(&format, size, seed);
        let [buffer, mask_buffer] =
            [&frame, &mask].map(|frame| frame.to_padded_buffer(random::padding(rng)));
        let buffer = attach(&frame, buffer, Some((&mask, mask_buffer)));
        let result = Frame::from_buffer(
            &frame.caps,
            &Fixture::new(&settings, &frame.caps).push(buffer),
        );
        assert_matches_with_mask(&settings, &frame, Some(&mask.components[0]), &result);
    }
}

#[test]
fn long_chains_isolate_accurately() {
    for format in ["I420_10LE", "RGBA"] {
        let frame = Frame::pattern(format, (24, 260), 3);
        for effect in LONG_CHAINS {
            check_masked(
                &format!("{effect} isolate=true"),
                &frame,
                &mask((50, 70), 4),
            );
        }
    }
}

/// Few samples then share the weight of a wide blur, so an error in either sum is magnified.
#[test]
fn a_tiny_isolated_region_keeps_its_colour() {
    for format in ["NV12", "BGRx", "I420_10LE"] {
        let blank = Frame::new(format, (200, 120), |_, _, _| 0.0);
        let frame = blank.map(|_, c, x, y| {
            let (across, down) = blank.subsampling(c);
            let is_inside = (100..108).contains(&(x * across)) && (60..68).contains(&(y * down));
            (blank.max_code() * if is_inside { 0.3 } else { 0.9 }).round()
        });
        for sigma in [2, 6, 16] {
            let settings = format!("sigma={sigma} regions=<<100,60,8,8>> isolate=true");
            let result = check(&settings, &frame);
            for (before, after) in frame.components.iter().zip(&result.components) {
                let errors = before
                    .values
                    .iter()
                    .zip(&after.values)
                    .map(|(a, b)| (a - b).abs());
                let error = errors.fold(0.0, f64::max);
                assert!(
                    error <= blank.max_code() / 100.0,
                    "{settings} on {format}: {error}"
                );
            }
        }
    }
}

#[test]
fn a_wide_frame_reads_each_part_of_its_mask() {
    let frame = Frame::pattern("I420", (8000, 40), 5);
    for size in [(256, 9), (8000, 40), (16384, 3)] {
        check_masked("sigma=4 isolate=true", &frame, &mask(size, 6));
    }
}

#[test]
fn the_mask_may_change_its_pixels_and_size_or_be_missing_on_any_frame() {
    let (frame, settings) = (Frame::pattern("YUY2", (64, 40), 7), "mode=box isolate=true");
    let mut fixture = Fixture::new(settings, &frame.caps);
    for (seed, size) in (0..).zip([(9, 9), (9, 9), (300, 200), (1, 1), (64, 40)]) {
        check_with(&mut fixture, settings, &frame, &mask(size, seed));
        if seed % 2 == 1 {
            assert_matches(settings, &frame, &fixture.filter(&frame));
        }
    }
}

#[test]
fn a_frame_for_which_no_mask_has_come_is_filtered_whole() {
    let frame = Frame::pattern("NV12", (40, 24), 8);
    for regions in ["", "regions=<<2,2,9,9>>", "roi-type=face"] {
        for invert in [false, true] {
            let settings = format!("{regions} invert-regions={invert} isolate=true");
            let output =
                Fixture::new(&settings, &frame.caps).push(attach(&frame, frame.to_buffer(), None));
            let whole = if invert { "sigma=3" } else { "sigma=11" };
            assert_matches(whole, &frame, &Frame::from_buffer(&frame.caps, &output));
        }
    }
}

#[test]
fn a_mask_serves_every_later_filter_until_another_replaces_it() {
    let frame = Frame::pattern("I420", (40, 24), 10);
    let [first, second] = [11, 12].map(|seed| mask((20, 12), seed));
    let blurred = Fixture::new("", &frame.caps).push(masked(&frame, &first));
    let source = Frame::from_buffer(&frame.caps, &blurred);
    let replaced = attach(
        &frame,
        blurred.clone(),
        Some((&second, second.to_padded_buffer(Padding::default()))),
    );
    for (buffer, mask) in [(blurred, first), (replaced, second)] {
        let output = Fixture::new("mode=fill", &frame.caps).push(buffer);
        let result = Frame::from_buffer(&frame.caps, &output);
        assert_matches_with_mask("mode=fill", &source, Some(&mask.components[0]), &result);
    }
}

#[test]
fn an_isolated_background_gets_nothing_of_its_subject() {
    let is_subject = |x: usize, y: usize| (20..44).contains(&x) && (12..36).contains(&y);
    let frame = Frame::new(
        "RGB",
        (64, 48),
        |_, x, y| if is_subject(x, y) { 255.0 } else { 40.0 },
    );
    for blur in blurs() {
        let settings = format!("{blur} regions=<<20,12,24,24>> invert-regions=true");
        assert_ne!(
            check(&settings, &frame).components,
            frame.components,
            "{blur}"
        );
        let isolated = check(&format!("{settings} isolate=true"), &frame);
        assert_eq!(isolated.components, frame.components, "{blur}");
    }
}

/// The CPU divides such a blur at fewer rows, and stores its coarse rows, whose width may be odd.
#[test]
fn a_wide_isolated_blur_is_accurate_beside_the_hardest_edges() {
    let squares = |_, x: usize, y: usize| 255.0 * ((x / 70 + y / 45) % 2) as f64;
    for (format, size) in [("YUY2", (256, 200)), ("I420", (203, 257))] {
        let frame = Frame::new(format, size, squares);
        for sigma in [8, 11, 16, 27, 45] {
            let shape = "regions=<<60,50,90,200>> region-shape=ellipse invert-regions=true";
            check(&format!("sigma={sigma} {shape}"), &frame);
            check(&format!("sigma={sigma} {shape} isolate=true"), &frame);
        }
    }
}

/// `mean2` has no tap at its centre, so its taps miss a region of one pixel.
#[test]
fn a_pixel_with_no_masked_neighbour_gets_the_plain_blur() {
    let (frame, settings) = (
        Frame::pattern("RGB", (16, 16), 13),
        "mode=mean2 spacing=2 regions=<<8,8,1,1>>",
    );
    assert_matches(
        settings,
        &frame,
        &check(&format!("{settings} isolate=true"), &frame),
    );
}

#[test]
fn frames_in_flight_each_keep_their_own_mask() {
    let frame = Frame::pattern("NV12", (320, 180), 16);
    // The GPU uploads small masks with their frames, in one or more commands, and large ones apart.
    let masks = [(30, 19), (256, 144), (400, 300), (600, 500)].map(|size| mask(size, 17));
    let mut fixture = Fixture::new("mode=fill frames-in-flight=3", &frame.caps);
    let (input, rng) = (frame.to_buffer(), &mut Rng::with_seed(18));
    let order = Vec::from_iter((0..40).map(|_| rng.choice(&masks).unwrap()));
    let buffers = Vec::from_iter(
        order
            .iter()
            .map(|mask| attach(&frame, input.copy(), Some((mask, mask.to_buffer())))),
    );
    for buffer in buffers {
        fixture.harness.push(buffer).unwrap();
    }
    for mask in order {
        let result = Frame::from_buffer(&frame.caps, &fixture.harness.pull().unwrap());
        assert_matches_with_mask("mode=fill", &frame, Some(&mask.components[0]), &result);
    }
}
