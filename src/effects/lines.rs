//! Means along a line through each pixel, at a cost that grows with the logarithm of its length.
//!
//! n evenly spaced copies of a mean over n points are a mean over n² points, and so on.

use super::Settings;
use crate::plan::{Image, Plan, Scaling, Step, Tap};

/// More stages have fewer points in all, but each interpolates and so widens the line.
const MAX_STAGE_POINTS: u32 = 8;

/// A zoom leaves out the scales that are under this fraction of its largest.
const MIN_SCALE: f64 = 1.0 / 256.0;

/// At least `count` points from −1 to 1. Each is the sum of one number from every stage.
///
/// The widest stage comes first, because only the source's mirror image continues a slanted line.
fn stages(count: u32) -> Vec<Vec<f64>> {
    let depth = (count - 1).ilog(MAX_STAGE_POINTS) + 1;
    let each = (2..MAX_STAGE_POINTS)
        .find(|each| each.pow(depth) >= count)
        .unwrap_or(MAX_STAGE_POINTS);
    let stage = |level| {
        let half_step = f64::from(each.pow(level)) / f64::from(each.pow(depth) - 1);
        Vec::from_iter(
            (0..each).map(|point| (f64::from(2 * point + 1) - f64::from(each)) * half_step),
        )
    };
    (0..depth).rev().map(stage).collect()
}

pub fn motion(plan: &mut Plan, source: Image, settings: &Settings) -> Image {
    let (sin, cos) = settings.angle.to_radians().sin_cos();
    let [spread_x, spread_y] = settings.spread;
    // Rows count downwards.
    let end = [cos * spread_x, -sin * spread_y].map(|part| part * settings.radius);
    if end[0].hypot(end[1]) < 1e-9 {
        return source;
    }
    let ends = plan[source].in_samples(end);
    let count = (2.0 * settings.radius).ceil() as u32 + 1;
    stages(count).iter().fold(source, |image, stage| {
        let taps =
            |&[x, y]: &[f64; 2]| Tap::interpolating(stage.iter().map(|t| ([t * x, t * y], 1.0)));
        plan.filter(Step::Taps(image, ends.iter().map(taps).collect()))
    })
}

/// Scales multiply where offsets add, so the points are evenly spaced in the scale's logarithm. Each
/// then stands for a part of the line that is proportional to its scale, and has that weight.
pub fn zoom(plan: &mut Plan, source: Image, settings: &Settings) -> Image {
    let size = plan.layout.size.map(f64::from);
    let reach = 2.0 * settings.radius / size[0].hypot(size[1]);
    let (inner, outer) = (1.0 - reach, 1.0 + reach);
    let ratio = outer / inner.max(outer * MIN_SCALE);
    if ratio == 1.0 || settings.spread == [0.0; 2] {
        return source;
    }
    let centre = [0, 1].map(|axis| settings.center[axis] * size[axis]);
    let [far_x, far_y] = [0, 1].map(|axis| centre[axis].max(size[axis] - centre[axis]));
    let count = (far_x.hypot(far_y) * ratio.ln()).ceil() as u32 + 1;

    let mut stages = stages(count);
    for scale in stages.iter_mut().flatten() {
        *scale = ratio.powf(*scale / 2.0);
    }
    // The first stage puts the line in its place. A line that passes the centre has a part on each side.
    let ends = [outer].into_iter().chain((inner < 0.0).then_some(inner));
    stages[0] = (ends.flat_map(|end| {
        stages[0]
            .iter()
            .map(move |scale| scale * end / ratio.sqrt())
    }))
    .collect();

    let mut centres = plan[source].in_samples(centre);
    centres
        .as_flattened_mut()
        .iter_mut()
        .for_each(|edge| *edge -= 0.5);
    stages.iter().fold(source, |image, scales| {
        let total: f64 = scales.iter().map(|scale| scale.abs()).sum();
        let copy = |scale: &f64| Scaling {
            stretch: settings
                .spread
                .map(|spread| ((scale - 1.0) * spread) as f32),
            weight: (scale.abs() / total) as f32,
        };
        plan.filter(Step::Scaled(
            image,
            centres.clone(),
            scales.iter().map(copy).collect(),
        ))
    })
}
