//! Halving an image, and doubling it back.

use crate::frame::Size;
use crate::plan::{Filter, Image, Plan, Window};

/// Sample i is the mean of samples 2i and 2i + 1.
pub fn halve(plan: &mut Plan, source: Image) -> Image {
    let half = |size: &Size| size.map(|length| length.div_ceil(2));
    let sizes = Vec::from_iter(plan[source].sizes.iter().map(half));
    resample(plan, source, &sizes, |i| {
        Window::normalised(2 * i, [1.0, 1.0])
    })
}

/// Back to the size of `original`. Sample i is read at (i + ½)/2 − ½.
pub fn double(plan: &mut Plan, source: Image, original: Image) -> Image {
    let sizes = plan[original].sizes.clone();
    resample(plan, source, &sizes, |i| match i % 2 {
        0 => Window::normalised(i / 2 - 1, [0.25, 0.75]),
        _ => Window::normalised(i / 2, [0.75, 0.25]),
    })
}

fn resample(plan: &mut Plan, source: Image, sizes: &[Size], window: fn(i32) -> Window) -> Image {
    let filter = |length: u32| Filter::Resample((0..length as i32).map(window).collect());
    let filters = sizes.iter().map(|size| size.map(filter)).collect();
    plan.separable(source, filters)
}
