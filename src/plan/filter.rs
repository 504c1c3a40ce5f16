//! Linear filters. No weight is negative, so filtering keeps an image's range.

use std::collections::BTreeMap;
use std::f64::consts::LOG2_E;
use std::iter;

use frame::PerAxis;

/// The weights of consecutive samples.
#[derive(Clone, Debug, PartialEq)]
pub struct Window {
    pub first: i32,
    pub weights: Vec<f32>,
}

impl Window {
    /// Scales `weights` to a sum of one, so that a flat image stays as it is.
    pub fn normalised(first: i32, weights: impl IntoIterator<Item = f64, IntoIter: Clone>) -> Self {
        let weights = weights.into_iter();
        let scale = weights.clone().sum::<f64>().recip();
        let weights = weights.map(|weight| (weight * scale) as f32).collect();
        Self { first, weights }
    }

    pub fn identity() -> Self {
        Self::normalised(0, [1.0])
    }

    /// The samples within `radius` of `centre`.
    ///
    /// A resampling has thousands of these. To spare an `exp` for each weight, this uses that the
    /// ratio of neighbouring weights shrinks by a constant factor.
    pub fn gaussian(centre: f64, sigma: f64, radius: f64) -> Self {
        let (first, last) = ((centre - radius).ceil(), (centre + radius).floor());
        let curvature = sigma.powi(-2);
        let shrinkage = (-curvature).exp();
        let (mut weight, mut ratio) = (1.0, ((centre - first - 0.5) * curvature).exp());
        let weights = (first as i32..last as i32 + 1).map(move |_| {
            let current = weight;
            (weight, ratio) = (weight * ratio, ratio * shrinkage);
            current
        });
        Self::normalised(first as i32, weights)
    }

    /// The mean over `width` samples around `centre`. A sample that it partly covers counts for that part.
    pub fn mean(centre: f64, width: f64) -> Self {
        let radius = (width + 1.0) / 2.0;
        let samples = (centre - radius).floor() as i32 + 1..(centre + radius).ceil() as i32;
        let share = |sample: i32| (radius - (f64::from(sample) - centre).abs()).min(1.0);
        Self::normalised(samples.start, samples.map(share))
    }

    /// The same window for results that are rounded to 8 bits at once. Its ends are moved inwards
    /// for as long as that changes no result by more than 0.28 of a code.
    pub fn shortened(&self) -> Self {
        const MAX_MOVED: f32 = 0.28 / 255.0;
        let Self {
            mut first,
            mut weights,
        } = self.clone();
        while let [start, second, .., second_last, end] = &mut weights[..]
            && *start + *end <= MAX_MOVED
        {
            (*second, *second_last) = (*second + *start, *second_last + *end);
            (first, weights) = (first + 1, weights[1..weights.len() - 1].to_vec());
        }
        Self { first, weights }
    }
}

/// The e for which a Gaussian's weight at distance d is `2^(e · d²)`. It is finite at any `sigma`.
pub fn gaussian_exponent(sigma: f64) -> f32 {
    (-LOG2_E / (2.0 * sigma * sigma)).max(-1e6) as f32
}

/// The weights around a position in the source.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kernel {
    /// A back end may also take samples beyond `radius`.
    Gaussian { sigma: f64, radius: f64 },
    /// As [`Window::mean`]. With a width of one, it is linear interpolation.
    Box { width: f64 },
    /// The mean from this result's position up to the next one's, both rounded down, or to the end
    /// of the source. It takes at least one sample.
    Blocks,
}

/// Makes `length` samples, of which sample i lies at `(i · step + origin) / denominator` in the source.
///
/// It holds no weights, so a plan costs the same to make at any size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Resampling {
    pub length: u32,
    pub step: i32,
    pub origin: i32,
    pub denominator: i32,
    pub kernel: Kernel,
}

impl Resampling {
    /// Each sample of the result covers `from` / `to` samples of the source, starting from the same edge.
    pub fn scaling([from, to]: [u32; 2], length: u32, kernel: Kernel) -> Self {
        let [from, to] = [from, to].map(u32::cast_signed);
        Self {
            length,
            step: 2 * from,
            origin: from - to,
            denominator: 2 * to,
            kernel,
        }
    }

    /// The source's samples from one result to the next.
    pub fn pitch(&self) -> f64 {
        f64::from(self.step) / f64::from(self.denominator)
    }

    pub fn window(&self, index: u32, source_length: u32) -> Window {
        let numerator = index as i32 * self.step + self.origin;
        let centre = f64::from(numerator) / f64::from(self.denominator);
        match self.kernel {
            Kernel::Gaussian { sigma, radius } => Window::gaussian(centre, sigma, radius),
            Kernel::Box { width } => Window::mean(centre, width),
            Kernel::Blocks => {
                let [start, end] = [0, self.step].map(|next| (numerator + next) / self.denominator);
                let count = (end.min(source_length as i32) - start).max(1);
                Window::normalised(start, iter::repeat_n(1.0, count as usize))
            }
        }
    }
}

/// A linear filter along one axis.
#[derive(Clone, Debug, PartialEq)]
pub enum Filter {
    /// One window, placed relative to each sample.
    Convolve(Window),
    Resample(Resampling),
}

impl Filter {
    pub fn identity() -> Self {
        Self::Convolve(Window::identity())
    }

    pub fn result_length(&self, source_length: u32) -> u32 {
        match self {
            Self::Convolve(_) => source_length,
            Self::Resample(resampling) => resampling.length,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Tap {
    pub offset: PerAxis<i32>,
    pub weight: f32,
}

impl Tap {
    /// The taps, row by row, for the weighted mean of points that may lie between samples.
    pub fn interpolating(points: impl IntoIterator<Item = (PerAxis<f64>, f64)>) -> Vec<Self> {
        let neighbours = |position: f64| {
            let (before, fraction) = (position.floor() as i32, position - position.floor());
            [(before, 1.0 - fraction), (before + 1, fraction)]
        };
        let (mut weights, mut total) = (BTreeMap::new(), 0.0);
        for ([x, y], weight) in points {
            total += weight;
            for (y, y_weight) in neighbours(y) {
                for (x, x_weight) in neighbours(x) {
                    *weights.entry((y, x)).or_insert(0.0) += weight * x_weight * y_weight;
                }
            }
        }
        let tap = |((y, x), weight): (_, f64)| Self {
            offset: [x, y],
            weight: (weight / total) as f32,
        };
        // A position that should be whole may be off in its last bit.
        (weights.into_iter().map(tap).filter(|tap| tap.weight > 1e-9)).collect()
    }
}

/// Sample p reads the source at `p + stretch · (p − centre)`, interpolating linearly.
#[derive(Clone, Copy, Debug)]
pub struct Scaling {
    pub stretch: PerAxis<f32>,
    pub weight: f32,
}
