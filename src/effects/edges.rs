//! Edges from the Sobel gradient of luma.

use super::gaussian::{self, Precision};
use super::{Canvas, Settings};
use crate::frame::{ColorModel, Layout, Matrix};
use crate::plan::{Coat, Image, Response, Step};

const TRANSPARENT: u32 = 0;

pub fn sobel(canvas: &mut Canvas, source: Image, settings: &Settings) -> Image {
    let gain = settings.gain / luma_span(canvas.plan.layout());
    let edge = if gain == 0.0 {
        TRANSPARENT
    } else {
        settings.edge_color
    };
    let colors = [settings.background_color, edge];
    draw(
        canvas,
        source,
        settings.pre_blur,
        Response::Magnitude { gain },
        colors,
    )
}

pub fn outline(canvas: &mut Canvas, source: Image, settings: &Settings) -> Image {
    let level = settings.threshold * luma_span(canvas.plan.layout());
    let colors = [TRANSPARENT, settings.edge_color];
    draw(
        canvas,
        source,
        settings.pre_blur,
        Response::Threshold { level },
        colors,
    )
}

/// The codes from black to white. The code of black itself cancels out of a gradient.
fn luma_span(layout: &Layout) -> f64 {
    layout.colorimetry.luma_scale(layout.format).span
}

fn draw(
    canvas: &mut Canvas,
    source: Image,
    pre_blur: f64,
    response: Response,
    background_and_edge: [u32; 2],
) -> Image {
    let [background, foreground] =
        background_and_edge.map(|argb| Coat::new(canvas.plan.layout(), argb));
    if background.opacity == 0.0 && foreground.opacity == 0.0 {
        return source;
    }
    let luma = luma(canvas, source, pre_blur);
    let coverage = canvas.plan.push(Step::Edges {
        source: luma,
        response,
    });
    canvas.plan.push(Step::Paint {
        source,
        background,
        foreground: Some((foreground, coverage)),
    })
}

/// An image whose first channel is luma, in code values.
fn luma(canvas: &mut Canvas, source: Image, pre_blur: f64) -> Image {
    let model = canvas.plan.layout().format.model;
    let mut extract = |weights| canvas.plan.push(Step::Luma { source, weights });
    let alone = match model {
        ColorModel::Rgb => extract(Matrix::BT709.luma_weights().to_vec()),
        ColorModel::Yuv if pre_blur > 0.0 => extract(vec![1.0]),
        ColorModel::Yuv | ColorModel::Gray => source,
    };
    let sigmas = canvas.in_samples([pre_blur; 2]);
    gaussian::blur_channels(canvas.plan, alone, &sigmas[..1], Precision::GRADIENT)
}
