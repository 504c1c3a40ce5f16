//! Settings and a frame layout in, a [`Plan`] out. Everything here is a pure function.
//!
//! An effect adds steps to a plan and returns its result, or its source if it has nothing to do.

mod box_blur;
mod color;
mod edges;
mod gaussian;
mod isolate;
mod kernels;
mod pixelate;
mod pyramid;
mod regions;
mod settings;
mod sharpen;

pub use regions::{RegionStyle, Shape};
pub use settings::{Mode, Settings};

use crate::frame::{Field, Layout};
use crate::plan::{Image, Plan};

/// Everything that a plan depends on, besides the layout.
#[derive(Clone, Debug, PartialEq)]
pub struct PlanParams {
    pub settings: Settings,
    pub interlaced: bool,
    /// Whether the frames come with a mask.
    pub masked: bool,
    /// Whether to make a plan that copies the frame, if the effect cannot change it.
    pub force_plan: bool,
}

/// `None` if the frame can be passed through.
pub fn plan(params: &PlanParams, layout: &Layout) -> Option<Plan> {
    let settings = &params.settings;
    let premultiply = !matches!(settings.mode, Mode::Sobel | Mode::Outline);
    let (mut plan, mut is_identity) = (Plan::new(layout), true);
    for field in Field::of_frame(params.interlaced) {
        let source = plan.read(field, premultiply);
        let mask = params.masked.then(|| plan.mask(field));
        let effect = |plan: &mut Plan, source| apply(plan, source, settings);
        let result = match mask {
            Some(mask) if settings.isolate && Mode::LINEAR.contains(&settings.mode) => {
                isolate::blur(&mut plan, source, mask, effect)
            }
            _ => effect(&mut plan, source),
        };
        if result == source {
            // Premultiplying would lose the colour of transparent pixels.
            let copy = plan.read(field, false);
            plan.write(field, copy, None);
        } else {
            plan.write(field, result, mask);
            is_identity = false;
        }
    }
    (params.force_plan || !is_identity).then_some(plan)
}

fn apply(plan: &mut Plan, source: Image, settings: &Settings) -> Image {
    match settings.mode {
        Mode::None => source,
        Mode::Gaussian => gaussian::blur(plan, source, settings),
        Mode::Box => box_blur::blur(plan, source, settings),
        Mode::Mean2 => kernels::MEAN2.blur(plan, source, settings),
        Mode::Cross => kernels::CROSS.blur(plan, source, settings),
        Mode::Mean3 => kernels::MEAN3.blur(plan, source, settings),
        Mode::Gaussian3 => kernels::GAUSSIAN3.blur(plan, source, settings),
        Mode::Gaussian5 => kernels::GAUSSIAN5.blur(plan, source, settings),
        Mode::Gaussian7 => kernels::GAUSSIAN7.blur(plan, source, settings),
        Mode::Dual => kernels::dual(plan, source, settings),
        Mode::Sobel => edges::sobel(plan, source, settings),
        Mode::Outline => edges::outline(plan, source, settings),
        Mode::Sharpen => sharpen::sharpen(plan, source, settings),
        Mode::Pixelate => pixelate::pixelate(plan, source, settings),
        Mode::Fill => color::fill(plan, source, settings),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_opaque_background_can_do_without_chroma() {
        let sobel = Settings {
            mode: Mode::Sobel,
            ..Settings::default()
        };
        let with = |change: fn(&mut Settings)| {
            let mut settings = sobel.clone();
            change(&mut settings);
            settings
        };
        for (format, settings, masked, expected) in [
            ("NV12", with(|_| ()), false, true),
            ("I420", with(|s| s.pre_blur = 9.0), false, true),
            ("NV12", with(|s| s.mode = Mode::Fill), false, true),
            ("NV12", with(|_| ()), true, false),
            ("AYUV", with(|_| ()), false, false),
            ("BGRx", with(|_| ()), false, false),
            ("NV12", with(|s| s.background_color = 0), false, false),
            ("NV12", with(|s| s.mode = Mode::Outline), false, false),
            ("NV12", with(|s| s.mode = Mode::Gaussian), false, false),
        ] {
            let params = PlanParams {
                settings,
                interlaced: true,
                masked,
                force_plan: false,
            };
            let plan = plan(&params, &Layout::named(format, [16, 8])).unwrap();
            assert_eq!(plan.needs_only_luma(), expected, "{plan:?}");
        }
    }
}
