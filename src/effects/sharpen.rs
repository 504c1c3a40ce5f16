//! The unsharp mask: `source + amount · (source − blurred)`, with alpha unchanged.

use frame::ALPHA;

use super::{Settings, gaussian};
use crate::plan::Operator::{Add, Divide, Multiply};
use crate::plan::{Formula, Image, Plan};

pub fn sharpen(plan: &mut Plan, source: Image, settings: &Settings) -> Image {
    let blurred = gaussian::blur(plan, source, settings);
    if settings.amount == 0.0 || blurred == source {
        return source;
    }
    let mut result = plan[source].clone();
    let overshoot = settings.amount as f32 * result.range.max;
    (result.range.min, result.range.max) = (-overshoot, result.range.max + overshoot);
    let alpha_ratio = match result.is_premultiplied {
        // This gives the blurred colour the source's alpha in place of its own.
        true => Formula::new(source.channel(ALPHA)).then(Divide, blurred.channel(ALPHA)),
        false => Formula::new(1.0),
    };
    plan.pointwise(result, |channel| match channel {
        ALPHA => Formula::new(source.channel(ALPHA)),
        _ => (alpha_ratio.clone().then(Multiply, blurred.channel(channel)))
            .then(Add, source.channel(channel).times(-1.0))
            .then(Multiply, -settings.amount)
            .then(Add, source.channel(channel)),
    })
}
