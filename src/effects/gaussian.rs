//! A Gaussian blur whose cost does not grow with its width.
//!
//! Two Gaussians of σ/√2 make one of σ. The first leaves so little detail that its result needs
//! only one sample in every f; the second spreads those samples back over the full length. Each
//! weight of the pair is then off by at most 2·exp(−π²σ²/2f²), which is 0.1% at f = 0.8σ, and
//! the work for each sample is the same at every σ.
//!
//! The coarse samples divide the length evenly, so f is fractional and the coarse row mirrors
//! at the same borders as the full one. It therefore needs no margin.

use std::f64::consts::SQRT_2;

use frame::{PerAxis, Size};

use super::Settings;
use crate::plan::{Filter, Image, Kernel, Plan, Resampling, Window};

/// How closely the definition is followed. Distances are multiples of sigma.
#[derive(Clone, Copy)]
pub struct Precision {
    /// Where the weights are cut off.
    radius: f64,
    /// The distance between coarse samples.
    pitch: f64,
    /// Whether a wide blur may be split as [`MIN_NARROW_SIGMA`] describes.
    may_narrow: bool,
    /// The distance between the result's rows, if such a blur need not give all of them.
    row_pitch: Option<f64>,
}

impl Precision {
    /// Accurate to a fraction of an 8-bit code.
    pub const COLOR: Self = Self {
        radius: 4.0,
        pitch: 0.8,
        may_narrow: false,
        row_pitch: None,
    };
    /// As close as 32-bit floats allow, because a gradient's gain magnifies every error.
    pub const GRADIENT: Self = Self {
        radius: 5.5,
        pitch: 0.5,
        may_narrow: false,
        row_pitch: None,
    };
}

/// Up to this sigma, applying every weight is as fast as going through a coarse image.
const MAX_DIRECT_SIGMA: f64 = 4.0;

/// Above this sigma, a single reduction leaves too few samples to keep a GPU busy, so the image is
/// first reduced by [`FIRST_REDUCTION`].
const MAX_SINGLE_REDUCTION_SIGMA: f64 = 30.0;
const FIRST_REDUCTION: f64 = 8.0;

/// On a CPU, the weights at full size cost most, and a further pass little. From this sigma on,
/// the two Gaussians are therefore narrower, and a third makes up the rest on the coarse samples.
const MIN_NARROW_SIGMA: f64 = 8.0;

/// The sigma of such a narrow Gaussian in coarse samples, and its radius in sigmas.
const NARROW_SIGMA: f64 = 0.66;
const NARROW_RADIUS: f64 = 3.6;

/// The distance between its coarse samples, as a part of the whole sigma and at most.
const NARROW_PITCH: f64 = 0.5;
const MAX_NARROW_FACTOR: f64 = 16.0;

/// Rows this many sigmas apart are within a third of a code when they are interpolated linearly.
const SPARSE_ROW_PITCH: f64 = 0.2;

pub fn blur(plan: &mut Plan, source: Image, settings: &Settings) -> Image {
    blur_colors(plan, source, settings, None)
}

/// On a CPU, a wide blur gives only every few rows, for a step that is costly at full size.
pub fn blur_sparsely(plan: &mut Plan, source: Image, settings: &Settings) -> Image {
    blur_colors(plan, source, settings, Some(SPARSE_ROW_PITCH))
}

fn blur_colors(
    plan: &mut Plan,
    source: Image,
    settings: &Settings,
    row_pitch: Option<f64>,
) -> Image {
    let sigma = settings.spread.map(|spread| settings.sigma * spread);
    let precision = Precision {
        may_narrow: plan.is_for_cpu && plan.layout.format.sample.bits <= 10,
        row_pitch,
        ..Precision::COLOR
    };
    blur_by(plan, source, sigma, precision)
}

/// `sigma` counts pixels of the frame.
pub fn blur_by(plan: &mut Plan, source: Image, sigma: PerAxis<f64>, precision: Precision) -> Image {
    let sigmas = plan[source].in_samples(sigma);
    let widest = sigmas.as_flattened().iter().copied().fold(0.0, f64::max);
    if widest * precision.radius < 0.5 {
        return source;
    }
    // Once one channel pays for the extra passes, the others may as well use them.
    let max_direct = if widest > MAX_DIRECT_SIGMA {
        MAX_DIRECT_SIGMA / 2.0
    } else {
        MAX_DIRECT_SIGMA
    };
    let axes = |(size, sigma): (&Size, PerAxis<f64>)| {
        let along_rows = Precision {
            row_pitch: None,
            ..precision
        };
        [
            chain(size[0], sigma[0], max_direct, along_rows),
            chain(size[1], sigma[1], max_direct, precision),
        ]
    };
    let mut chains = Vec::from_iter(plan[source].sizes.iter().zip(sigmas).map(axes));

    let steps = chains.iter().flatten().map(Vec::len).max().unwrap_or(0);
    for chain in chains.iter_mut().flatten() {
        // All chains need one length. Identity filters cost least where the image is smallest.
        while chain.len() < steps {
            chain.insert(chain.len() / 2, Filter::identity());
        }
    }
    (0..steps).fold(source, |source, _| {
        let next = |axes: &mut PerAxis<Vec<Filter>>| axes.each_mut().map(|chain| chain.remove(0));
        let filters = chains.iter_mut().map(next).collect();
        plan.separable(source, filters)
    })
}

/// Filters that together blur a row of `length` samples by `sigma`.
fn chain(length: u32, sigma: f64, max_direct: f64, precision: Precision) -> Vec<Filter> {
    let Precision {
        mut radius,
        pitch,
        may_narrow,
        row_pitch,
    } = precision;
    if length == 1 {
        // A single sample is flat once it is mirrored, and cannot be reduced any further.
        return Vec::new();
    }
    if sigma <= max_direct {
        return vec![Filter::Convolve(Window::gaussian(
            0.0,
            sigma,
            (radius * sigma).round(),
        ))];
    }
    let mut outer_sigma = sigma;
    let mut wanted_factor = pitch * sigma;
    let mut result_length = length;
    if may_narrow && sigma >= MIN_NARROW_SIGMA {
        if let Some(pitch) = row_pitch {
            result_length =
                (f64::from(length) / (pitch * sigma).min(MAX_NARROW_FACTOR)).ceil() as u32;
        }
        wanted_factor = (NARROW_PITCH * sigma).min(MAX_NARROW_FACTOR);
        outer_sigma = SQRT_2 * NARROW_SIGMA * wanted_factor;
        radius = NARROW_RADIUS;
    } else if sigma > MAX_SINGLE_REDUCTION_SIGMA {
        wanted_factor = FIRST_REDUCTION;
        outer_sigma = FIRST_REDUCTION / pitch;
    }
    let coarse_length = (f64::from(length) / wanted_factor).ceil() as u32;
    let factor = f64::from(length) / f64::from(coarse_length);

    let resample = |from, to, sigma: f64| {
        let kernel = Kernel::Gaussian {
            sigma,
            radius: radius * sigma,
        };
        Filter::Resample(Resampling::scaling([from, to], to, kernel))
    };
    let mut filters = vec![resample(length, coarse_length, outer_sigma / SQRT_2)];
    if outer_sigma < sigma {
        let remainder = (sigma.powi(2) - outer_sigma.powi(2)).sqrt();
        filters.extend(chain(
            coarse_length,
            remainder / factor,
            if may_narrow {
                MAX_DIRECT_SIGMA
            } else {
                max_direct
            },
            Precision {
                row_pitch: None,
                ..precision
            },
        ));
    }
    filters.push(resample(
        coarse_length,
        result_length,
        outer_sigma / SQRT_2 / factor,
    ));
    filters
}
