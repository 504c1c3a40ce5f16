//! Edges from the Sobel gradient of luma.

use super::Settings;
use crate::frame::{ColorModel, Layout, Matrix};
use crate::plan::{Coat, Image, Plan, Step};

pub fn sobel(plan: &mut Plan, source: Image, settings: &Settings) -> Image {
    let layout = plan.layout();
    let background = coat(layout, settings.background_color);
    let foreground = coat(layout, settings.edge_color);
    if background.opacity == 0.0 && foreground.opacity * settings.gain == 0.0 {
        return source;
    }
    // The code of black cancels out of a gradient, so only the span matters.
    let gain = settings.gain / layout.colorimetry.luma_scale(layout.format).span;
    let luma = luma(plan, source);
    let coverage = plan.push(Step::Edges { source: luma, gain });
    plan.push(Step::Paint {
        source,
        coverage,
        background,
        foreground,
    })
}

/// An image whose first channel is luma, in code values.
fn luma(plan: &mut Plan, source: Image) -> Image {
    match plan.layout().format.model {
        ColorModel::Yuv | ColorModel::Gray => source,
        ColorModel::Rgb => plan.push(Step::Luma {
            source,
            weights: Matrix::BT709.luma_weights().to_vec(),
        }),
    }
}

fn coat(layout: &Layout, argb: u32) -> Coat {
    let [opacity, rgb @ ..] = argb.to_be_bytes().map(|byte| f64::from(byte) / 255.0);
    Coat {
        codes: layout.colorimetry.encode(layout.format, rgb),
        opacity,
    }
}
