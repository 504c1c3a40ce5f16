//! Settings and a frame layout in, a [`Plan`] out. Everything here is a pure function.

mod box_blur;
mod edges;
mod gaussian;
mod settings;

pub use settings::{Mode, Settings};

use crate::frame::{Layout, PerAxis};
use crate::plan::{Image, Plan, Step};

/// The plan for `settings`, or `None` when they cannot change the picture.
pub fn plan(settings: &Settings, layout: &Layout) -> Option<Plan> {
    let mut plan = Plan::new(layout);
    let subsampling: Vec<PerAxis<f64>> = (layout.format.components.iter())
        .map(|component| component.subsampling.map(f64::from))
        .collect();

    let weighted = layout.format.has_alpha() && settings.mode != Mode::Sobel;
    let source = plan.push(Step::Read {
        weight_by_alpha: weighted,
    });
    let result: Image = match settings.mode {
        Mode::None => source,
        Mode::Gaussian => {
            let sigmas = in_samples([settings.sigma; 2], &subsampling);
            gaussian::blur(&mut plan, source, &sigmas)
        }
        Mode::Box => {
            let widths = in_samples([2.0 * settings.radius + 1.0; 2], &subsampling);
            box_blur::blur(&mut plan, source, &widths)
        }
        Mode::Sobel => edges::sobel(&mut plan, source, settings),
    };
    plan.push(Step::Write {
        source: result,
        divide_by_alpha: weighted,
    });
    (result != source).then_some(plan)
}

/// A distance in pixels, counted in the samples of each channel.
fn in_samples(pixels: PerAxis<f64>, subsampling: &[PerAxis<f64>]) -> Vec<PerAxis<f64>> {
    let divide = |by: &PerAxis<f64>| [pixels[0] / by[0], pixels[1] / by[1]];
    subsampling.iter().map(divide).collect()
}
