//! Halving an image, and doubling it back.

use frame::Size;

use crate::plan::{Filter, Image, Kernel, Plan, Resampling};

/// Sample i is the mean of samples 2i and 2i + 1.
pub fn halve(plan: &mut Plan, source: Image) -> Image {
    let half = |size: &Size| size.map(|length| length.div_ceil(2));
    let sizes = Vec::from_iter(plan[source].sizes.iter().map(half));
    resample(plan, source, &sizes, [2, 1])
}

/// Back to the size of `original`. Sample i is read at (i + ½)/2 − ½.
pub fn double(plan: &mut Plan, source: Image, original: Image) -> Image {
    let sizes = plan[original].sizes.clone();
    resample(plan, source, &sizes, [1, 2])
}

fn resample(plan: &mut Plan, source: Image, sizes: &[Size], ratio: [u32; 2]) -> Image {
    let kernel = Kernel::Box {
        width: ratio[0].into(),
    };
    let filter = |length| Filter::Resample(Resampling::scaling(ratio, length, kernel));
    let filters = sizes.iter().map(|size| size.map(filter)).collect();
    plan.separable(source, filters)
}
