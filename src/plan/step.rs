//! The primitives that every back end implements. Positions outside a channel are mirrored.

use super::{Filter, Formula, Image, Tap, Window};
use crate::frame::{Field, PerAxis};

/// Under this fraction of full alpha, which rounds to zero at 8 bits, premultiplied colour is
/// mostly rounding noise. It is written as black.
pub const MIN_ALPHA: f32 = 0.5 / 255.0;

/// How a gradient, in code values, becomes a value from 0 to 1.
#[derive(Clone, Copy, Debug)]
pub enum Response {
    /// `min(1, gain · √(Gx² + Gy²))`
    Magnitude { gain: f64 },
    /// 1 where `|Gx| + |Gy| ≥ level`, else 0
    Threshold { level: f64 },
}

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
    /// One channel: the response to the first channel's Sobel gradient.
    Gradient(Image, Response),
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
            | Self::Gradient(source, _)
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
