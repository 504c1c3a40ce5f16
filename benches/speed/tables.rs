//! The cases whose settings stay the same from frame to frame.

use std::iter;

use gst::prelude::*;

use crate::player::Outcome;
use crate::report::table;
use crate::run::{self, Case, HD, SIZES, TRANSFER_ONLY, UHD};

const BLUR: &str = "sigma=2";

fn over_the_floor(settings: impl IntoIterator<Item = String>) -> impl Iterator<Item = Case> {
    let named = |settings: String| Case::new(format!("`{settings}`"), &settings);
    iter::once(Case::new("Transfer only", TRANSFER_ONLY)).chain(settings.into_iter().map(named))
}

pub fn modes() -> Outcome {
    let filter = gst::ElementFactory::make("rustpostfx").build()?;
    let modes = (filter.find_property("mode"))
        .and_then(|mode| glib::EnumClass::with_type(mode.value_type()))
        .ok_or("The filter has no modes")?;
    let nicks = modes.values().iter().map(glib::EnumValue::nick);
    let settings = (nicks.filter(|&nick| nick != "none")).map(|nick| format!("mode={nick}"));
    table("1080p", over_the_floor(settings))
}

pub fn strengths() -> Outcome {
    for (name, size) in SIZES {
        let sigmas = [2, 4, 8, 20, 64, 256].map(|sigma| format!("sigma={sigma}"));
        let radii = [2, 8, 20, 64, 256].map(|radius| format!("mode=box radius={radius}"));
        let cases = over_the_floor(sigmas.into_iter().chain(radii));
        table(name, cases.map(|case| case.at(size)))?;
        println!();
    }
    Ok(())
}

fn converting(formats: [&'static str; 2]) -> Case {
    let name = match formats {
        [input, output] if input == output => input.to_owned(),
        _ => formats.join(" to "),
    };
    Case {
        formats,
        ..Case::new(name, BLUR)
    }
}

pub fn formats() -> Outcome {
    let kept = ["NV12", "I420", "YUY2", "P010_10LE", "BGRx", "RGBA", "v210"];
    let changed = [["YUY2", "BGRx"], ["NV12", "BGRx"], ["YUY2", "I420"]];
    let pairs = kept.map(|format| [format; 2]).into_iter().chain(changed);
    table("1080p", pairs.map(converting))
}

pub fn sizes() -> Outcome {
    let sizes = [(640, 360), (1280, 720), HD, UHD, (7680, 4320)];
    let cases = ["auto", "cpu"].into_iter().flat_map(|backend| {
        sizes.map(|size @ (width, height)| {
            let name = format!("{width}×{height}, `backend={backend}`");
            Case::new(name, &format!("{BLUR} backend={backend}")).at(size)
        })
    });
    table("Size", cases)
}

/// Memory that comes only once is never imported, and neither is a V4L2 driver's.
fn as_from_a_camera(case: Case) -> Case {
    Case {
        prepare: |_, buffer, _| {
            let once = buffer.peek_memory(0).share(..);
            buffer.make_mut().replace_all_memory(once);
        },
        ..case
    }
}

fn paths() -> [Case; 3] {
    let staged_input = as_from_a_camera(Case::new("Input staged, as from a camera", BLUR));
    let staged = Case::new("Both staged", &format!("{BLUR} zero-copy=false"));
    [Case::new("Zero copy", BLUR), staged_input, staged]
}

pub fn transfer_paths() -> Outcome {
    for (name, size) in SIZES {
        table(name, paths().map(|case| case.at(size)))?;
        println!();
    }
    Ok(())
}

pub fn depths() -> Outcome {
    for (name, size) in SIZES {
        let case = |depth| Case::new(depth, &format!("{BLUR} frames-in-flight={depth}")).at(size);
        table(name, [1, 2, 3, 4, 8].map(case))?;
        println!();
    }
    Ok(())
}

pub fn streams() -> Outcome {
    let case = |streams| Case {
        streams,
        ..Case::new(streams, BLUR)
    };
    table("Streams of 1080p", [1, 2, 8].map(case))
}

pub fn live() -> Outcome {
    run::cool_down();
    let eight = Case {
        streams: 8,
        ..Case::new("Eight streams", BLUR)
    };
    let others = [
        Case::new("Transfer only", TRANSFER_ONLY),
        Case::new("`sigma=20`", "sigma=20"),
        eight,
    ];
    table(
        "1080p at 60 Hz",
        paths().into_iter().chain(others).map(Case::live),
    )?;
    println!();
    let camera = [["YUY2"; 2], ["YUY2", "BGRx"]].map(converting);
    table("1080p at 60 Hz", camera.map(Case::live))
}
