//! A blur that reads only what the mask covers: `blur(m · source) / blur(m)`.

use crate::plan::Operator::{Divide, Multiply};
use crate::plan::{Formula, Image, ImageType, Plan, Reduction, ValueRange};

/// The weight of a sample where m is 0. It is too small to show beside masked samples. Where a
/// kernel's taps miss all of those, it gives the plain blur in place of 0 / 0.
const MIN_WEIGHT: f64 = 1.0 / 16384.0;

pub fn blur(
    plan: &mut Plan,
    source: Image,
    mask: Image,
    blur: impl Fn(&mut Plan, Image) -> Image,
) -> Image {
    let mask = plan.coverage(mask, source, Reduction::Max);
    // The weights have a channel for pixels, and one for chroma if its mask differs.
    let channels = if mask.chroma == mask.pixels { 1 } else { 2 };
    let weight_type = ImageType {
        sizes: plan[source].sizes[..channels].to_vec(),
        subsampling: plan[source].subsampling[..channels].to_vec(),
        range: ValueRange::UNIT,
        is_premultiplied: false,
    };
    let weight_of = |weights: Image, component| match component {
        1 | 2 => weights.channel(channels - 1),
        _ => weights.channel(0),
    };
    let weights = plan.pointwise(weight_type, |c| {
        Formula::new(mask.of_component(c)).mix(1.0, MIN_WEIGHT)
    });
    let weighted = plan.pointwise(plan[source].clone(), |c| {
        Formula::new(source.channel(c)).then(Multiply, weight_of(weights, c))
    });
    let [sums, total_weights] = [weighted, weights].map(|image| blur(plan, image));
    if sums == weighted {
        return source;
    }
    plan.pointwise(plan[source].clone(), |c| {
        Formula::new(sums.channel(c)).then(Divide, weight_of(total_weights, c))
    })
}
