//! One colour over the whole picture.

use super::{Canvas, Settings};
use crate::plan::{Coat, Image, Step};

/// On colour that is weighted by alpha, "over" is the same mix in every channel, alpha included.
pub fn fill(canvas: &mut Canvas, source: Image, settings: &Settings) -> Image {
    let layout = canvas.plan.layout();
    let mut background = Coat::new(layout, settings.fill_color);
    if background.opacity == 0.0 {
        return source;
    }
    if layout.format.has_alpha() {
        (background.codes).push(layout.format.sample.max_code().into());
    }
    canvas.plan.push(Step::Paint {
        source,
        background,
        foreground: None,
    })
}
