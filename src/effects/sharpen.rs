//! The unsharp mask.

use super::{Canvas, Settings, gaussian};
use crate::plan::{Image, Step};

pub fn sharpen(canvas: &mut Canvas, source: Image, settings: &Settings) -> Image {
    let amount = settings.amount;
    if amount == 0.0 {
        return source;
    }
    match gaussian::blur(canvas, source, settings) {
        unchanged if unchanged == source => source,
        blurred => canvas.plan.push(Step::Unsharp {
            source,
            blurred,
            amount,
        }),
    }
}
