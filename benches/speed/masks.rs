//! The cases with a mask that changes on every frame.

use gst::prelude::*;

use crate::player::Outcome;
use crate::report::table;
use crate::run::{Case, HD};

fn masked(settings: &str, (width, height): (u32, u32)) -> Case {
    let name = format!("`{settings}`, mask of {width}×{height}");
    Case {
        filter: format!(
            "m.video videotestsrc pattern=zone-plate kx2=20 ky2=20 num-buffers=1 \
             ! video/x-raw,format=GRAY8,width={width},height={height} ! imagefreeze \
             ! video/x-raw,framerate=60/1 ! m.mask rustpostfxmask name=m ! rustpostfx name=fx {settings}"
        ),
        prepare: change_every_mask,
        ..Case::new(name, "")
    }
}

/// A test source could not draw a new mask as fast as frames are filtered.
fn change_every_mask(filter: &gst::Element, _: &mut gst::Buffer, number: u32) {
    let find = || {
        filter
            .parent()
            .and_downcast::<gst::Bin>()?
            .by_name("m")?
            .static_pad("mask")
    };
    let Some(pad) = (number == 0).then(find).flatten() else {
        return;
    };
    pad.add_probe(gst::PadProbeType::BUFFER, |_, probe| {
        if let Some(buffer) = probe.buffer_mut() {
            let offset = buffer.offset().to_le_bytes();
            (buffer.make_mut().copy_from_slice(0, &offset)).expect("a mask has room for it");
        }
        gst::PadProbeReturn::Ok
    });
}

pub fn print() -> Outcome {
    let cases = || {
        [
            Case::new("`sigma=16`, no mask", "sigma=16"),
            masked("sigma=16", (256, 144)),
            masked("sigma=16 isolate=true", (256, 144)),
            masked("sigma=16", HD),
        ]
    };
    table("1080p", cases())?;
    println!();
    let alone = |case: Case| Case {
        filter: case.filter + " frames-in-flight=1",
        ..case
    };
    table("1080p, one frame in flight", cases().map(alone))?;
    println!();
    crate::run::cool_down();
    table("1080p at 60 Hz", cases().map(Case::live))
}
