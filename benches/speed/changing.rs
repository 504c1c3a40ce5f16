//! The cases with regions, and with settings that change on every frame.

use gst::prelude::*;
use gst_video::VideoRegionOfInterestMeta;

use crate::player::Outcome;
use crate::report::table;
use crate::run::{Case, Prepare, TRANSFER_ONLY};

const ELLIPSES: &str = "sigma=20 region-shape=ellipse feather=16";

pub fn print() -> Outcome {
    let case = |name: &str, settings: &str, prepare: Prepare| Case {
        prepare,
        ..Case::new(name, &format!("frames-in-flight=1 {settings}"))
    };
    let detected = format!("{ELLIPSES} roi-type=face");
    let cases = [
        case("Whole frame, `sigma=20`", "sigma=20", |_, _, _| ()),
        case("64 feathered ellipses", ELLIPSES, list_boxes),
        case("The same as moving ROI boxes", &detected, attach_boxes),
        case("New `sigma` for each frame, to 40", "", |fx, _, n| {
            fx.set_property("sigma", 40.0 * scatter(n));
        }),
        case("New `sigma` for each frame, to 1024", "", |fx, _, n| {
            fx.set_property("sigma", 1024.0 * scatter(n));
        }),
        case("New `radius` for each frame", "mode=box", |fx, _, n| {
            fx.set_property("radius", 40.0 * scatter(n));
        }),
        case("New `mode` for each frame", "", |fx, _, n| {
            let modes = ["gaussian", "sobel", "pixelate", "sharpen", "dual"];
            fx.set_property_from_str("mode", modes[n as usize % modes.len()]);
        }),
    ];
    table("1080p, one frame in flight", cases)?;
    println!();
    let changing = Case {
        prepare: |fx, _, n| fx.set_property("sigma", 40.0 * scatter(n)),
        ..Case::new("New `sigma` for each frame, to 40", "")
    };
    let small = Case::new(
        "One region of 128×128, `sigma=2`",
        "sigma=2 regions=<<900,500,128,128>>",
    );
    table(
        "1080p",
        [Case::new("Transfer only", TRANSFER_ONLY), changing, small],
    )
}

fn list_boxes(filter: &gst::Element, _: &mut gst::Buffer, number: u32) {
    if number == 0 {
        let entry = |(x, y, w, h)| gst::Array::new([x, y, w, h]);
        filter.set_property("regions", gst::Array::new(boxes(0).map(entry)));
    }
}

fn attach_boxes(_: &gst::Element, buffer: &mut gst::Buffer, number: u32) {
    for rect in boxes(number % 32) {
        VideoRegionOfInterestMeta::add(buffer.make_mut(), "face", rect);
    }
}

/// An 8×8 grid whose feathers touch, so that little of the frame is left out.
fn boxes(shift: u32) -> impl Iterator<Item = (u32, u32, u32, u32)> {
    (0..64).map(move |index| (index % 8 * 240 + 16 + shift, index / 8 * 135 + 16, 208, 103))
}

/// Scattered from 0 to 1, so that a round of any length meets the whole range.
fn scatter(number: u32) -> f64 {
    f64::from(number * 77 % 200 + 1) / 200.0
}
