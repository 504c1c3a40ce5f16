//! Edges from the Sobel gradient of luma.

use frame::{ALPHA, ColorModel, Layout, Matrix};

use super::Settings;
use super::color::Color;
use super::gaussian::{self, Precision};
use crate::plan::{Formula, Image, Operator, Plan, Reduction, Response};

const TRANSPARENT: u32 = 0;

pub fn sobel(plan: &mut Plan, source: Image, settings: &Settings) -> Image {
    let gain = settings.gain / luma_span(&plan.layout);
    let edge = if gain > 0.0 {
        settings.edge_color
    } else {
        TRANSPARENT
    };
    let edges = |plan: &mut Plan, luma| plan.gradient(luma, Response::Magnitude { gain });
    draw(
        plan,
        source,
        settings.pre_blur,
        edges,
        [settings.background_color, edge],
    )
}

pub fn outline(plan: &mut Plan, source: Image, settings: &Settings) -> Image {
    let level = settings.threshold * luma_span(&plan.layout);
    let edges = |plan: &mut Plan, luma| plan.gradient(luma, Response::Threshold { level });
    draw(
        plan,
        source,
        settings.pre_blur,
        edges,
        [TRANSPARENT, settings.edge_color],
    )
}

pub fn canny(plan: &mut Plan, source: Image, settings: &Settings) -> Image {
    let thresholds = [
        settings.low_threshold.min(settings.threshold),
        settings.threshold,
    ];
    let levels = thresholds.map(|threshold| threshold * luma_span(&plan.layout));
    let edges = |plan: &mut Plan, luma| plan.thin_edges(luma, levels);
    draw(
        plan,
        source,
        settings.pre_blur,
        edges,
        [settings.background_color, settings.edge_color],
    )
}

/// The codes from black to white. The code of black itself cancels out of a gradient.
fn luma_span(layout: &Layout) -> f64 {
    layout.colorimetry.luma_scale(layout.format).span
}

/// Composites the first colour over the source, and then the second where there are edges.
fn draw(
    plan: &mut Plan,
    source: Image,
    sigma: f64,
    edges_of: impl Fn(&mut Plan, Image) -> Image,
    colors: [u32; 2],
) -> Image {
    let [background, edge] = colors.map(|argb| Color::from_argb(&plan.layout, argb));
    if background.opacity == 0.0 && edge.opacity == 0.0 {
        return source;
    }
    let luma = blurred_luma(plan, source, sigma);
    let edges = edges_of(plan, luma);
    let edges = plan.coverage(edges, source, Reduction::Mean);
    plan.pointwise(plan[source].clone(), |c| {
        let below = Formula::new(source.channel(c));
        match c {
            ALPHA => below,
            _ => edge.over(background.over(below, c, 1.0), c, edges.of_component(c)),
        }
    })
}

/// An image whose first channel is luma, in code values.
fn blurred_luma(plan: &mut Plan, source: Image, sigma: f64) -> Image {
    let weights = match plan.layout.format.model {
        ColorModel::Rgb => &Matrix::BT709.luma_weights()[..],
        _ if sigma == 0.0 => return source,
        _ => &[1.0],
    };
    let terms = (0..)
        .zip(weights)
        .map(|(c, &weight)| source.channel(c).times(weight));
    let sum = terms.fold(Formula::new(0.0), |sum, term| sum.then(Operator::Add, term));
    let luma = plan.pointwise(plan[source].single(0, plan[source].range), |_| sum.clone());
    gaussian::blur_by(plan, luma, [sigma; 2], Precision::GRADIENT)
}
