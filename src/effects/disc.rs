//! The mean over a disc. A fractional radius mixes the discs of the whole radii on either side.

use frame::PerAxis;

use super::Settings;
use crate::plan::{Formula, Image, Plan, Step};

pub fn blur(plan: &mut Plan, source: Image, settings: &Settings) -> Image {
    let [smaller, larger] = [settings.radius.floor(), settings.radius.ceil()]
        .map(|radius| settings.spread.map(|spread| (radius * spread).round()));
    let inner = with_whole_radii(plan, source, smaller);
    if larger == smaller {
        return inner;
    }
    let outer = with_whole_radii(plan, source, larger);
    plan.pointwise(plan[source].clone(), |c| {
        Formula::new(inner.channel(c)).mix(outer.channel(c), settings.radius.fract())
    })
}

/// The outline lies half a pixel beyond the radii, and so never passes through a sample.
fn with_whole_radii(plan: &mut Plan, source: Image, radii: PerAxis<f64>) -> Image {
    if radii == [0.0; 2] {
        return source;
    }
    let heights = |[across, down]: PerAxis<f64>| {
        let height = |x: u16| (down * (1.0 - (f64::from(x) / across).powi(2)).sqrt()) as u16;
        (0..=across as u16).map(height).collect()
    };
    let semi_axes = plan[source].in_samples(radii.map(|radius| radius + 0.5));
    plan.filter(Step::ShapeMean(
        source,
        semi_axes.into_iter().map(heights).collect(),
    ))
}
