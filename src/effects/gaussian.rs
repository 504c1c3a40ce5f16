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

use crate::frame::PerAxis;
use crate::plan::{Filter, Image, Plan, Step, Window};

/// Weights are cut off this many sigmas out, which leaves 0.006% of their sum.
const REACH: f64 = 4.0;

/// The distance between coarse samples, in sigmas.
const PITCH: f64 = 0.8;

/// Up to here, applying every weight is as fast as going through a coarse picture.
const WIDEST_DIRECT: f64 = 4.0;

/// Beyond here, a single reduction leaves too few samples to keep a GPU busy, so the picture is
/// first reduced by [`FIRST_REDUCTION`].
const WIDEST_SINGLE: f64 = 30.0;
const FIRST_REDUCTION: f64 = 8.0;

/// Blurs each channel by its sigmas, which count its own samples.
pub fn blur(plan: &mut Plan, source: Image, sigmas: &[PerAxis<f64>]) -> Image {
    let widest = sigmas.as_flattened().iter().copied().fold(0.0, f64::max);
    if widest * REACH < 0.5 {
        return source;
    }
    // Once one channel pays for the extra passes, the others may as well use them.
    let widest_direct = if widest > WIDEST_DIRECT {
        WIDEST_DIRECT / 2.0
    } else {
        WIDEST_DIRECT
    };
    let mut chains: Vec<PerAxis<Vec<Filter>>> = (plan.sizes(source).iter().zip(sigmas))
        .map(|(size, sigma)| [0, 1].map(|axis| chain(size[axis], sigma[axis], widest_direct)))
        .collect();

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
fn chain(length: u32, sigma: f64, widest_direct: f64) -> Vec<Filter> {
    if sigma <= widest_direct {
        return vec![Filter::Convolve(window(0.0, sigma))];
    }
    let outer_sigma = if sigma > WIDEST_SINGLE {
        FIRST_REDUCTION / PITCH
    } else {
        sigma
    };
    let coarse_length = (f64::from(length) / (PITCH * outer_sigma)).ceil() as u32;
    let factor = f64::from(length) / f64::from(coarse_length);

    let mut filters = vec![resample(coarse_length, factor, outer_sigma / SQRT_2)];
    if outer_sigma < sigma {
        let remainder = (sigma.powi(2) - outer_sigma.powi(2)).sqrt();
        filters.extend(chain(coarse_length, remainder / factor, widest_direct));
    }
    filters.push(resample(
        length,
        1.0 / factor,
        outer_sigma / SQRT_2 / factor,
    ));
    filters
}

/// Makes `length` samples that lie `pitch` source samples apart.
fn resample(length: u32, pitch: f64, sigma: f64) -> Filter {
    let centres = (0..length).map(|index| (f64::from(index) + 0.5) * pitch - 0.5);
    Filter::Resample(centres.map(|centre| window(centre, sigma)).collect())
}

fn window(centre: f64, sigma: f64) -> Window {
    let [first, last] = [-REACH, REACH].map(|reach| (centre + reach * sigma).round() as i32);
    if first == last {
        return Window::normalised(first, [1.0]);
    }
    let weight = |position| (-0.5 * ((f64::from(position) - centre) / sigma).powi(2)).exp();
    Window::normalised(first, (first..=last).map(weight))
}
