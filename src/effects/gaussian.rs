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

use super::{Canvas, Settings};
use crate::frame::PerAxis;
use crate::plan::{Filter, Image, Plan, Step, Window};

/// How closely the definition is followed. Both figures count sigmas.
#[derive(Clone, Copy)]
pub struct Precision {
    /// Where the weights are cut off.
    reach: f64,
    /// The distance between coarse samples.
    pitch: f64,
}

impl Precision {
    /// A fraction of an 8-bit code.
    pub const PICTURE: Self = Self {
        reach: 4.0,
        pitch: 0.8,
    };
    /// As close as 32-bit floats allow, because a gradient's gain magnifies every error.
    pub const GRADIENT: Self = Self {
        reach: 5.5,
        pitch: 0.5,
    };
}

/// Up to here, applying every weight is as fast as going through a coarse picture.
const WIDEST_DIRECT: f64 = 4.0;

/// Beyond here, a single reduction leaves too few samples to keep a GPU busy, so the picture is
/// first reduced by [`FIRST_REDUCTION`].
const WIDEST_SINGLE: f64 = 30.0;
const FIRST_REDUCTION: f64 = 8.0;

pub fn blur(canvas: &mut Canvas, source: Image, settings: &Settings) -> Image {
    let sigmas = canvas.in_samples(settings.spread.map(|spread| settings.sigma * spread));
    blur_channels(canvas.plan, source, &sigmas, Precision::PICTURE)
}

/// Blurs each channel by its sigmas, which count its own samples.
pub fn blur_channels(
    plan: &mut Plan,
    source: Image,
    sigmas: &[PerAxis<f64>],
    precision: Precision,
) -> Image {
    let widest = sigmas.as_flattened().iter().copied().fold(0.0, f64::max);
    if widest * precision.reach < 0.5 {
        return source;
    }
    // Once one channel pays for the extra passes, the others may as well use them.
    let widest_direct = if widest > WIDEST_DIRECT {
        WIDEST_DIRECT / 2.0
    } else {
        WIDEST_DIRECT
    };
    let channels: Vec<_> = plan.sizes(source).iter().zip(sigmas).collect();
    let mut chains: Vec<PerAxis<Vec<Filter>>> = Vec::new();
    for channel @ (size, sigma) in &channels {
        let twin = (channels.iter().zip(&chains)).find(|(other, _)| *other == channel);
        chains.push(match twin {
            Some((_, chains)) => chains.clone(),
            None => [0, 1].map(|axis| chain(size[axis], sigma[axis], widest_direct, precision)),
        });
    }

    let steps = chains.iter().flatten().map(Vec::len).max().unwrap_or(0);
    for chain in chains.iter_mut().flatten() {
        // Idle steps cost least in the middle, where the picture is smallest.
        while chain.len() < steps {
            chain.insert(chain.len() / 2, Filter::identity());
        }
    }
    (0..steps).fold(source, |source, _| {
        let next = |axes: &mut PerAxis<Vec<Filter>>| axes.each_mut().map(|chain| chain.remove(0));
        let filters = chains.iter_mut().map(next).collect();
        plan.push(Step::Separable { source, filters })
    })
}

/// Filters that together blur a row of `length` samples by `sigma`.
fn chain(length: u32, sigma: f64, widest_direct: f64, precision: Precision) -> Vec<Filter> {
    let Precision { reach, pitch } = precision;
    if length == 1 {
        // Mirrored, it is flat; and no reduction would bring its sigma down.
        return Vec::new();
    }
    if sigma <= widest_direct {
        return vec![Filter::Convolve(windows(sigma, reach)(0.0))];
    }
    let outer_sigma = if sigma > WIDEST_SINGLE {
        FIRST_REDUCTION / pitch
    } else {
        sigma
    };
    let coarse_length = (f64::from(length) / (pitch * outer_sigma)).ceil() as u32;
    let factor = f64::from(length) / f64::from(coarse_length);

    let mut filters = vec![resample(coarse_length, factor, outer_sigma / SQRT_2, reach)];
    if outer_sigma < sigma {
        let remainder = (sigma.powi(2) - outer_sigma.powi(2)).sqrt();
        filters.extend(chain(
            coarse_length,
            remainder / factor,
            widest_direct,
            precision,
        ));
    }
    filters.push(resample(
        length,
        1.0 / factor,
        outer_sigma / SQRT_2 / factor,
        reach,
    ));
    filters
}

/// Makes `length` samples that lie `pitch` source samples apart.
fn resample(length: u32, pitch: f64, sigma: f64, reach: f64) -> Filter {
    let centres = (0..length).map(|index| (f64::from(index) + 0.5) * pitch - 0.5);
    Filter::Resample(centres.map(windows(sigma, reach)).collect())
}

/// The window around any centre.
///
/// An animated sigma needs thousands for every frame. To spare an `exp` for each weight, this
/// uses that the ratio of neighbouring weights shrinks by a constant factor.
fn windows(sigma: f64, reach: f64) -> impl Fn(f64) -> Window {
    let curvature = sigma.powi(-2);
    let shrinkage = (-curvature).exp();
    move |centre| {
        let [first, last] = [-reach, reach].map(|end| (centre + end * sigma).round() as i32);
        let (mut weight, mut ratio) = (1.0, ((centre - f64::from(first) - 0.5) * curvature).exp());
        let weights = (first..last + 1).map(move |_| {
            let current = weight;
            (weight, ratio) = (weight * ratio, ratio * shrinkage);
            current
        });
        Window::normalised(first, weights)
    }
}
