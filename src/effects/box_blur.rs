//! The mean over a rectangle.

use super::{Canvas, Settings};
use crate::frame::PerAxis;
use crate::plan::{Filter, Image, Plan, Step, Window};

/// Up to this width, adding up the whole window is faster than keeping a running sum.
const WIDEST_DIRECT: f64 = 25.0;

pub fn blur(canvas: &mut Canvas, source: Image, settings: &Settings) -> Image {
    let widths = canvas.in_samples(
        settings
            .spread
            .map(|spread| 2.0 * settings.radius * spread + 1.0),
    );
    (0..settings.iterations).fold(source, |image, _| mean(canvas.plan, image, &widths))
}

fn mean(plan: &mut Plan, source: Image, widths: &[PerAxis<f64>]) -> Image {
    // A window that lies within one sample sees that sample alone.
    let widths: Vec<_> = widths.iter().map(|w| w.map(|w| w.max(1.0))).collect();
    let widest = widths.as_flattened().iter().copied().fold(1.0, f64::max);
    if widest == 1.0 {
        source
    } else if widest <= WIDEST_DIRECT {
        let filters = widths.iter().map(|widths| widths.map(filter)).collect();
        plan.push(Step::Separable { source, filters })
    } else {
        plan.push(Step::RunningMean { source, widths })
    }
}

fn filter(width: f64) -> Filter {
    let radius = (width - 1.0) / 2.0;
    let reach = radius.ceil() as i32;
    let covered = |offset: i32| (radius + 1.0 - f64::from(offset.abs())).min(1.0);
    Filter::Convolve(Window::normalised(-reach, (-reach..=reach).map(covered)))
}
