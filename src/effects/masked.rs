//! The two ways in which the mask can shape a blur itself, and not just its opacity.

use frame::Size;

use crate::plan::Operator::{Add, Divide, Multiply};
use crate::plan::{
    Filter, Formula, Image, ImageType, Kernel, Operand, Plan, Reduction, Resampling, ValueRange,
};

/// The weight of a sample where m is 0. It is too small to show beside masked samples. Where a
/// kernel's taps miss all of those, it gives the plain blur in place of 0 / 0.
const MIN_WEIGHT: f64 = 1.0 / 16384.0;

/// How many blurs a graded one interpolates between, besides the source.
const LEVELS: u32 = 4;

/// The inputs of a blur that reads only what the mask covers: `blur(m · source) / blur(m)`.
pub struct Isolated {
    source: Image,
    weighted: Image,
    weights: Image,
}

impl Isolated {
    pub fn new(plan: &mut Plan, source: Image, mask: Image) -> Self {
        let weights = weights(plan, source, mask, MIN_WEIGHT);
        let channels = plan[weights].sizes.len();
        let weighted = plan.pointwise(plan[source].clone(), |c| {
            Formula::new(source.channel(c)).then(Multiply, weight_of(weights, channels, c))
        });
        Self {
            source,
            weighted,
            weights,
        }
    }

    /// `blur` may give fewer rows, and the rest are then interpolated after the division.
    pub fn blur(&self, plan: &mut Plan, blur: impl Fn(&mut Plan, Image) -> Image) -> Image {
        let [sums, totals] = [self.weighted, self.weights].map(|image| blur(plan, image));
        if sums == self.weighted {
            return self.source;
        }
        let channels = plan[totals].sizes.len();
        let quotient = plan.pointwise(plan[sums].clone(), |c| {
            Formula::new(sums.channel(c)).then(Divide, weight_of(totals, channels, c))
        });
        let sizes = plan[quotient].sizes.iter().zip(&plan[self.source].sizes);
        if sizes.clone().all(|(own, full)| own == full) {
            return quotient;
        }
        let stretch = |(&[_, own], &[_, full]): (&Size, &Size)| {
            let linear = Resampling::scaling([own, full], full, Kernel::Box { width: 1.0 });
            [Filter::identity(), Filter::Resample(linear)]
        };
        let filters = sizes.map(stretch).collect();
        plan.separable(quotient, filters)
    }
}

/// A blur whose strength is m. `blur` gives the source blurred at a fraction of the full strength.
///
/// It also returns the mask to write the result with, which is 1 wherever m is not 0.
pub fn graded(
    plan: &mut Plan,
    source: Image,
    mask: Image,
    blur: impl Fn(&mut Plan, f64) -> Image,
) -> (Image, Image) {
    let (weights, levels) = (weights(plan, source, mask, 0.0), f64::from(LEVELS));
    let channels = plan[weights].sizes.len();
    let result = (1..=LEVELS).map(f64::from).fold(source, |weaker, level| {
        let stronger = blur(plan, level / levels);
        if stronger == source {
            return source;
        }
        plan.pointwise(plan[source].clone(), |c| {
            (Formula::new(weight_of(weights, channels, c).times(levels)).then(Add, 1.0 - level))
                .interpolate(weaker.channel(c), stronger.channel(c))
        })
    });
    // `interpolate` clamps, so the large factor turns any visible m into 1.
    let is_positive = Formula::new(mask.channel(0).times(1e9)).interpolate(0.0, 1.0);
    (
        result,
        plan.pointwise(plan[mask].clone(), |_| is_positive.clone()),
    )
}

/// m, raised to `least` where it is 0. It has a channel for pixels, and one for chroma if that differs.
fn weights(plan: &mut Plan, source: Image, mask: Image, least: f64) -> Image {
    let mask = plan.coverage(mask, source, Reduction::Max);
    let channels = if mask.chroma == mask.pixels { 1 } else { 2 };
    let image_type = ImageType {
        sizes: plan[source].sizes[..channels].to_vec(),
        subsampling: plan[source].subsampling[..channels].to_vec(),
        range: ValueRange::UNIT,
        is_premultiplied: false,
    };
    plan.pointwise(image_type, |c| {
        Formula::new(mask.of_component(c)).mix(1.0, least)
    })
}

fn weight_of(weights: Image, channels: usize, component: usize) -> Operand {
    match component {
        1 | 2 => weights.channel(channels - 1),
        _ => weights.channel(0),
    }
}
