//! The primitives that every back end implements. Positions outside a channel are mirrored.

use frame::{Field, PerAxis};

use super::{Filter, Formula, Image, Scaling, Tap, Window};

/// Under this fraction of full alpha, which rounds to zero at 8 bits, premultiplied colour is
/// mostly rounding noise. It is written as black.
pub const MIN_ALPHA: f32 = 0.5 / 255.0;

/// How a gradient, in code values, becomes one value.
#[derive(Clone, Copy, Debug)]
pub enum Response {
    /// `min(1, gain · √(Gx² + Gy²))`
    Magnitude { gain: f64 },
    /// 1 where `|Gx| + |Gy| ≥ level`, else 0
    Threshold { level: f64 },
    /// `Gx² + Gy²`, as a float whose two lowest bits are the index of the nearest of [`DIRECTIONS`].
    /// Only [`Step::Hysteresis`] may read it.
    Directed,
}

/// The offsets to a pixel's next neighbour along a gradient. The previous one lies opposite.
pub const DIRECTIONS: [PerAxis<i32>; 4] = [[1, 0], [0, 1], [1, 1], [-1, 1]];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reduction {
    Mean,
    Max,
}

#[derive(Clone, Debug)]
pub enum Step {
    /// An input: one field of the frame, with a channel for each component.
    Read(Field),
    /// An input: the frame's [`Mask`](super::Mask), at each pixel of one field.
    Mask(Field),
    /// Filters each channel along both axes. Channels with the same subsampling along an axis have
    /// the same filter there.
    Separable(Image, Vec<PerAxis<Filter>>),
    /// The mean over a centred window of this size for each channel. A side is at least one
    /// sample, and may be fractional.
    Mean(Image, Vec<PerAxis<f64>>),
    /// For each channel, the weighted sum of the samples at a few offsets.
    Taps(Image, Vec<Vec<Tap>>),
    /// The weighted sum of a few scaled copies of the image, with each channel's centre in samples.
    Scaled(Image, Vec<PerAxis<f64>>, Vec<Scaling>),
    /// For each channel, the mean over a centred shape that is symmetric about both axes. Entry i
    /// is how many rows it reaches up and down, i columns from its centre. Entries never increase.
    ShapeMean(Image, Vec<Vec<u16>>),
    /// For each channel, the median of the whole codes that lie up to this far along each axis.
    Median(Image, Vec<PerAxis<u32>>),
    /// For each channel, the mean with the weights `exp(−x²/2σx² − y²/2σy² − Δ²/2ρ²)`, out to
    /// [`bilateral_reach`]. It has each channel's σ, and ρ. Δ is the difference from the centre.
    Bilateral(Image, Vec<PerAxis<f64>>, f64),
    /// One channel: the response to the first channel's Sobel gradient.
    Gradient(Image, Response),
    /// Canny's edges in a [`Response::Directed`] image, as 1 on 0. Of the pixels that exceed their
    /// previous neighbour and reach their next, it takes those that reach the second level, and
    /// those that reach the first and are connected to them. The levels are squared, like the image.
    Hysteresis(Image, [f32; 2]),
    /// A formula for each channel, over channels of the same size. The formulas together may read
    /// up to three images, and each formula up to four channels.
    Pointwise(Vec<Formula>),
    /// One channel at the size of the frame's chroma. Each sample reduces the pixels of the
    /// block that it lies in, which has the given size.
    Subsample(Image, Reduction, PerAxis<u32>),
    /// Rounds and clamps an image into one field of the output. It makes no image.
    ///
    /// With a mask m, it writes `input + m · (source − input)`, and copies the input's bits where
    /// m is 0. A chroma sample takes the largest m of the pixels that share it in the stream's own
    /// format, so that converting back to that cannot undo the effect.
    Write {
        field: Field,
        source: Image,
        mask: Option<Image>,
    },
}

pub fn bilateral_reach(sigma: f64) -> u32 {
    (2.0 * sigma).ceil() as u32
}

impl Step {
    /// The source and the filters of a separable step, or of a mean that is not over `max_mean_width`.
    pub fn as_separable(&self, max_mean_width: f64) -> Option<(Image, Vec<PerAxis<Filter>>)> {
        match self {
            Self::Separable(source, filters) => Some((*source, filters.clone())),
            Self::Mean(source, widths) => {
                let is_narrow =
                    (widths.as_flattened().iter()).all(|&width| width <= max_mean_width);
                let filter = |width| Filter::Convolve(Window::mean(0.0, width));
                is_narrow.then(|| {
                    (
                        *source,
                        widths.iter().map(|axes| axes.map(filter)).collect(),
                    )
                })
            }
            _ => None,
        }
    }

    pub fn sources(&self) -> Vec<Image> {
        match *self {
            Self::Read(_) | Self::Mask(_) => vec![],
            Self::Separable(source, _)
            | Self::Mean(source, _)
            | Self::Taps(source, _)
            | Self::Scaled(source, ..)
            | Self::ShapeMean(source, _)
            | Self::Median(source, _)
            | Self::Bilateral(source, ..)
            | Self::Gradient(source, _)
            | Self::Hysteresis(source, _)
            | Self::Subsample(source, ..) => vec![source],
            Self::Pointwise(ref formulas) => {
                let channels = formulas.iter().flat_map(Formula::channels);
                let mut images = Vec::from_iter(channels.map(|(image, _)| image));
                images.sort_by_key(|image| image.0);
                images.dedup();
                images
            }
            Self::Write { source, mask, .. } => [source].into_iter().chain(mask).collect(),
        }
    }
}
