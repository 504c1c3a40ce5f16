//! Settings and a frame layout in, a [`Plan`] out. Everything here is a pure function.
//!
//! An effect adds steps to a plan and returns its result, or its source if it has nothing to do.

mod box_blur;
mod edges;
mod fill;
mod gaussian;
mod kernels;
mod pixelate;
mod pyramid;
mod regions;
mod settings;
mod sharpen;

pub use regions::{RegionStyle, Shape};
pub use settings::{Mode, Settings};

use crate::frame::{Layout, PerAxis, Picture};
use crate::plan::{Image, Plan, Step};

/// All that a stream's plan depends on.
#[derive(Clone, PartialEq)]
pub struct Request {
    pub settings: Settings,
    pub interlaced: bool,
    /// Whether the frames come with a mask.
    pub masked: bool,
}

/// The plan for `request`, or `None` when it cannot change the frame.
pub fn plan(request: &Request, layout: &Layout) -> Option<Plan> {
    let settings = &request.settings;
    let draws_edges = matches!(settings.mode, Mode::Sobel | Mode::Outline);
    let weighted = !draws_edges && layout.format.has_alpha();

    let mut plan = Plan::new(layout);
    let mut changes = false;
    for picture in Picture::of_frame(request.interlaced) {
        let source = plan.push(Step::Read {
            picture,
            weight_by_alpha: weighted,
        });
        let result = apply(
            &mut Canvas {
                plan: &mut plan,
                picture,
            },
            source,
            settings,
        );
        changes |= result != source;
        let mask = request.masked.then(|| plan.push(Step::Mask { picture }));
        plan.push(Step::Write {
            picture,
            source: result,
            divide_by_alpha: weighted,
            mask,
        });
    }
    changes.then_some(plan)
}

fn apply(canvas: &mut Canvas, source: Image, settings: &Settings) -> Image {
    match settings.mode {
        Mode::None => source,
        Mode::Gaussian => gaussian::blur(canvas, source, settings),
        Mode::Box => box_blur::blur(canvas, source, settings),
        Mode::Mean2 => kernels::MEAN2.blur(canvas, source, settings),
        Mode::Cross => kernels::CROSS.blur(canvas, source, settings),
        Mode::Mean3 => kernels::MEAN3.blur(canvas, source, settings),
        Mode::Gaussian3 => kernels::GAUSSIAN3.blur(canvas, source, settings),
        Mode::Gaussian5 => kernels::GAUSSIAN5.blur(canvas, source, settings),
        Mode::Gaussian7 => kernels::GAUSSIAN7.blur(canvas, source, settings),
        Mode::Dual => kernels::dual(canvas, source, settings),
        Mode::Sobel => edges::sobel(canvas, source, settings),
        Mode::Outline => edges::outline(canvas, source, settings),
        Mode::Sharpen => sharpen::sharpen(canvas, source, settings),
        Mode::Pixelate => pixelate::pixelate(canvas, source, settings),
        Mode::Fill => fill::fill(canvas, source, settings),
    }
}

/// The plan that an effect adds to, and the picture that it works on.
struct Canvas<'a> {
    plan: &'a mut Plan,
    picture: Picture,
}

impl Canvas<'_> {
    /// For each channel, the pixels of the full frame from one sample to the next.
    fn pitches(&self) -> impl Iterator<Item = PerAxis<u32>> {
        let components = self.plan.layout().format.components.iter();
        components.map(|c| [c.subsampling[0], c.subsampling[1] * self.picture.row_step])
    }

    /// A distance in pixels of the full frame, counted in the samples of each channel.
    fn in_samples(&self, pixels: PerAxis<f64>) -> Vec<PerAxis<f64>> {
        let divide = |pitch: PerAxis<u32>| [0, 1].map(|axis| pixels[axis] / f64::from(pitch[axis]));
        self.pitches().map(divide).collect()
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
            (
                "NV12",
                with(|s| s.background_color = 0xfe << 24),
                false,
                false,
            ),
            ("NV12", with(|s| s.mode = Mode::Outline), false, false),
            ("NV12", with(|s| s.mode = Mode::Gaussian), false, false),
        ] {
            let request = Request {
                settings,
                interlaced: true,
                masked,
            };
            let plan = plan(&request, &Layout::example(format, [16, 8])).unwrap();
            assert_eq!(plan.needs_only_luma(), expected, "{plan:?}");
        }
    }
}
