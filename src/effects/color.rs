//! Effects that composite a colour over the image.

use frame::{ALPHA, Layout};

use super::Settings;
use crate::plan::{Formula, Image, Operand, Plan};

pub struct Color {
    /// For each colour component.
    codes: Vec<f64>,
    pub opacity: f64,
}

impl Color {
    pub fn from_argb(layout: &Layout, argb: u32) -> Self {
        let [opacity, rgb @ ..] = argb.to_be_bytes().map(|byte| f64::from(byte) / 255.0);
        let codes = layout.colorimetry.encode(layout.format, rgb);
        Self { codes, opacity }
    }

    /// Composites one component of the colour over `below`, with its opacity times `coverage`.
    pub fn over(&self, below: Formula, component: usize, coverage: impl Into<Operand>) -> Formula {
        below.mix(self.codes[component], coverage.into().times(self.opacity))
    }
}

/// On a premultiplied image, "over" is the same mix in every channel, alpha included.
pub fn fill(plan: &mut Plan, source: Image, settings: &Settings) -> Image {
    let mut color = Color::from_argb(&plan.layout, settings.fill_color);
    if color.opacity == 0.0 {
        return source;
    }
    color.codes.resize(ALPHA + 1, plan[source].range.max.into());
    plan.pointwise(plan[source].clone(), |channel| {
        color.over(Formula::new(source.channel(channel)), channel, 1.0)
    })
}
