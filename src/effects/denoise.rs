//! The filters that smooth an image and keep its edges. They leave alpha as it is.

use frame::{ALPHA, PerAxis};

use super::Settings;
use crate::plan::{Image, Plan, Step};

/// Under this range sigma, in codes, only the samples that equal the centre have any weight.
const MIN_RANGE_SIGMA: f64 = 0.1;

pub fn median(plan: &mut Plan, source: Image, settings: &Settings) -> Image {
    let radii = distances(plan, source, settings.radius, settings);
    let radii = Vec::from_iter(
        radii
            .iter()
            .map(|axes| axes.map(|radius| radius.round() as u32)),
    );
    if radii[0] == [0; 2] {
        return source;
    }
    plan.filter(Step::Median(source, radii))
}

pub fn bilateral(plan: &mut Plan, source: Image, settings: &Settings) -> Image {
    let sigmas = distances(plan, source, settings.sigma, settings);
    let range_sigma = settings.range_sigma * f64::from(plan[source].range.max);
    if sigmas[0] == [0.0; 2] || range_sigma < MIN_RANGE_SIGMA {
        return source;
    }
    plan.filter(Step::Bilateral(source, sigmas, range_sigma))
}

fn distances(plan: &Plan, source: Image, pixels: f64, settings: &Settings) -> Vec<PerAxis<f64>> {
    let mut distances = plan[source].in_samples(settings.spread.map(|spread| pixels * spread));
    if let Some(alpha) = distances.get_mut(ALPHA) {
        *alpha = [0.0; 2];
    }
    distances
}
