//! The mean over a rectangle.

use super::Settings;
use crate::plan::{Image, Plan, Step};

pub fn blur(plan: &mut Plan, source: Image, settings: &Settings) -> Image {
    let pixels = (settings.spread).map(|spread| 2.0 * settings.radius * spread + 1.0);
    let mut widths = plan[source].in_samples(pixels);
    // A window that lies within one sample sees that sample alone.
    for width in widths.as_flattened_mut() {
        *width = width.max(1.0);
    }
    if widths.iter().all(|&widths| widths == [1.0; 2]) {
        return source;
    }
    (0..settings.iterations).fold(source, |image, _| {
        plan.filter(Step::Mean(image, widths.clone()))
    })
}
