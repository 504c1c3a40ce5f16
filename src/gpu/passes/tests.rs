//! Which steps share a pass, and how much the passes store.

use frame::Layout;

use super::{Pass, lower};
use crate::effects::{self, Mode, PlanParams, Settings};

fn passes(layout: &Layout, mode: Mode, sigma: f64) -> Vec<Pass> {
    let settings = Settings {
        mode,
        sigma,
        ..Settings::default()
    };
    let params = PlanParams {
        settings,
        interlaced: false,
        masked: false,
        force_plan: false,
    };
    lower(&effects::plan(&params, layout).unwrap(), None)
}

#[test]
fn narrow_effects_take_one_pass_in_every_kind_of_format() {
    for format in ["NV12", "I420", "YUY2", "RGB", "RGBA", "P010_10LE"] {
        for mode in [
            Mode::Gaussian,
            Mode::Box,
            Mode::Mean2,
            Mode::Sharpen,
            Mode::Sobel,
            Mode::Outline,
        ] {
            let count = passes(&Layout::named(format, [1920, 1080]), mode, 2.0).len();
            assert_eq!(count, 1, "{format} {mode:?}");
        }
    }
}

/// The upload writes the frame, the passes read it and write the result, and the download reads
/// that. An image between passes is written and read once.
#[test]
fn a_1080p_blur_moves_under_15_megabytes_in_the_gpu() {
    let layout = Layout::named("NV12", [1920, 1080]);
    let stored_bytes = |Pass { dispatch, .. }: &Pass| {
        let samples: u32 = dispatch
            .params
            .channels
            .iter()
            .map(|c| c.size[0] * c.size[1])
            .sum();
        samples as usize * if dispatch.variant.is_narrow { 2 } else { 4 }
    };
    for (sigma, expected) in [(2.0, 12_441_600), (20.0, 13_584_000)] {
        let passes = passes(&layout, Mode::Gaussian, sigma);
        let storing = passes
            .iter()
            .filter(|pass| !pass.dispatch.variant.writes_frame);
        assert_eq!(
            4 * layout.bytes + 2 * storing.map(stored_bytes).sum::<usize>(),
            expected
        );
    }
}
