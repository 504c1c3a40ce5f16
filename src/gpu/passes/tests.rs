//! Which steps share a pass, and how much the passes store.

use frame::Layout;

use super::{Pass, lower};
use crate::effects::{self, Mode, PlanParams, Settings};
use crate::gpu::shaders::Neighbourhood;

fn passes(layout: &Layout, mode: Mode, sigma: f64) -> Vec<Pass> {
    let settings = Settings {
        mode,
        sigma,
        ..Settings::default()
    };
    lower_with(layout, settings, false)
}

fn lower_with(layout: &Layout, settings: Settings, masked: bool) -> Vec<Pass> {
    let params = PlanParams {
        settings,
        interlaced: false,
        masked,
        force_plan: false,
        is_for_cpu: false,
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

/// Memory traffic limits a GPU's speed, and an image between passes is both written and read.
#[test]
fn a_wide_blur_stores_few_samples_between_its_passes_and_in_16_bits() {
    let layout = Layout::named("NV12", [1920, 1080]);
    let frame_samples = 1920 * 1080 * 3 / 2;
    for sigma in [20.0, 60.0, 240.0, 1024.0] {
        let mut stored_samples = 0;
        for Pass { dispatch, .. } in passes(&layout, Mode::Gaussian, sigma) {
            if dispatch.variant.writes_frame {
                continue;
            }
            assert!(dispatch.variant.is_narrow, "sigma {sigma}");
            for channel in &dispatch.params.channels {
                stored_samples += channel.size[0] * channel.size[1];
            }
        }
        assert!(
            (1..frame_samples / 5).contains(&stored_samples),
            "{stored_samples} samples at sigma {sigma}"
        );
    }
}

#[test]
fn isolating_a_wide_blur_takes_no_further_pass() {
    for format in ["NV12", "I420", "YUY2", "GRAY8", "RGBA", "P010_10LE"] {
        let layout = Layout::named(format, [1920, 1080]);
        for (mode, sigma) in [
            (Mode::Gaussian, 16.0),
            (Mode::Gaussian, 240.0),
            (Mode::Pixelate, 0.0),
        ] {
            let [plain, isolated] = [false, true].map(|isolate| {
                let settings = Settings {
                    mode,
                    sigma,
                    isolate,
                    ..Settings::default()
                };
                lower_with(&layout, settings, true)
            });
            assert_eq!(isolated.len(), plain.len(), "{format} {mode:?} {sigma}");
            assert!(isolated[0].dispatch.variant.has_narrow_mask);
        }
    }
}

#[test]
fn a_graded_blur_mixes_each_level_in_the_pass_that_finishes_it() {
    let settings = Settings {
        sigma: 8.0,
        graded: true,
        ..Settings::default()
    };
    let passes = lower_with(&Layout::named("NV12", [1920, 1080]), settings, true);
    let mixing = (passes.iter().map(|pass| pass.dispatch.variant)).filter(|variant| {
        variant.neighbourhood == Neighbourhood::Separable && variant.has_formulas
    });
    assert_eq!(mixing.count(), 4);
}
