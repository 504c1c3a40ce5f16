//! Settings and a frame layout in, a [`Plan`] out. Everything here is a pure function.
//!
//! An effect adds steps to a plan and returns its result, or its source if it has nothing to do.

mod box_blur;
mod color;
mod denoise;
mod disc;
mod edges;
mod gaussian;
mod hiding;
mod kernels;
mod lines;
mod masked;
mod pixelate;
mod pyramid;
pub mod ranges;
mod regions;
mod settings;
mod sharpen;

use frame::{Field, Layout};
pub use hiding::{Subjects, size_within};
pub use regions::{RegionStyle, Shape};
pub use settings::{Mode, Settings, Strength, nick, strengths};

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
    pub is_for_cpu: bool,
}

/// `None` if the frame can be passed through.
pub fn plan(params: &PlanParams, layout: &Layout) -> Option<Plan> {
    let settings = &params.settings;
    let premultiply = !matches!(
        settings.mode,
        Mode::Sobel | Mode::Outline | Mode::Median | Mode::Bilateral | Mode::Canny
    );
    let mut plan = Plan::new(layout);
    plan.is_for_cpu = params.is_for_cpu;
    let mut is_identity = true;
    for field in Field::of_frame(params.interlaced) {
        let source = plan.read(field, premultiply);
        let (result, mask) = if params.masked {
            let mask = plan.mask(field);
            let (result, mask) = apply_under(&mut plan, source, mask, settings);
            (result, Some(mask))
        } else {
            (apply(&mut plan, source, settings), None)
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

/// Returns the result, and the mask to write it with.
fn apply_under(plan: &mut Plan, source: Image, mask: Image, settings: &Settings) -> (Image, Image) {
    let isolates = settings.isolate && Mode::LINEAR.contains(&settings.mode);
    let isolated = isolates.then(|| masked::Isolated::new(plan, source, mask));
    let effect = |plan: &mut Plan, settings: &Settings| match &isolated {
        Some(isolated) if settings.mode == Mode::Gaussian => isolated.blur(plan, |plan, image| {
            gaussian::blur_sparsely(plan, image, settings)
        }),
        Some(isolated) => isolated.blur(plan, |plan, image| apply(plan, image, settings)),
        None => apply(plan, source, settings),
    };
    if !settings.graded || settings.mode != Mode::Gaussian {
        return (effect(plan, settings), mask);
    }
    masked::graded(plan, source, mask, |plan, fraction| {
        let sigma = settings.sigma * fraction;
        effect(plan, &Settings { sigma, ..*settings })
    })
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
        Mode::Motion => lines::motion(plan, source, settings),
        Mode::Zoom => lines::zoom(plan, source, settings),
        Mode::Disc => disc::blur(plan, source, settings),
        Mode::Median => denoise::median(plan, source, settings),
        Mode::Bilateral => denoise::bilateral(plan, source, settings),
        Mode::Canny => edges::canny(plan, source, settings),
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
                is_for_cpu: false,
            };
            let plan = plan(&params, &Layout::named(format, [16, 8])).unwrap();
            assert_eq!(plan.needs_only_luma(), expected, "{plan:?}");
        }
    }
}
