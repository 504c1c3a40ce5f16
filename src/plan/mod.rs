//! A plan: the steps that turn one frame into another, as plain data.
//!
//! Each step makes an image from earlier ones. An image has up to four channels, each with its
//! own size, and holds unrounded code values. Positions outside a channel are [`mirror`]ed.

mod borders;
mod mask;

use std::sync::Arc;

pub use borders::{hull, mirror, mirrored};
pub use mask::{Bounds, Mask};

use crate::frame::{Layout, PerAxis, Picture, Size};

/// The share of full alpha that rounds to none at 8 bits. Under less, colour that is weighted by
/// alpha is mostly rounding noise.
pub const FAINTEST_ALPHA: f32 = 0.5 / 255.0;

/// The image that a step makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image(usize);

impl Image {
    /// The place of its step in [`Plan::steps`].
    pub fn index(self) -> usize {
        self.0
    }
}

/// The weights of consecutive samples. None is negative, so a result stays within the range of codes.
#[derive(Clone, Debug, PartialEq)]
pub struct Window {
    pub first: i32,
    pub weights: Vec<f32>,
}

impl Window {
    /// Scales `weights` to a sum of one, so that a flat picture stays as it is.
    pub fn normalised(first: i32, weights: impl IntoIterator<Item = f64, IntoIter: Clone>) -> Self {
        let weights = weights.into_iter();
        let scale = weights.clone().sum::<f64>().recip();
        let weights = weights.map(|weight| (weight * scale) as f32).collect();
        Self { first, weights }
    }
}

/// A linear filter along one axis.
#[derive(Clone, Debug, PartialEq)]
pub enum Filter {
    /// One window, placed relative to each sample.
    Convolve(Window),
    /// A window for each sample of the result, which may have any length.
    Resample(Arc<[Window]>),
}

impl Filter {
    pub fn identity() -> Self {
        Self::Convolve(Window::normalised(0, [1.0]))
    }

    pub fn result_length(&self, source_length: u32) -> u32 {
        match self {
            Self::Convolve(_) => source_length,
            Self::Resample(windows) => windows.len() as u32,
        }
    }

    /// The first position, unmirrored, and the weights that make sample `index` of the result.
    pub fn window(&self, index: u32) -> (i32, &[f32]) {
        let (origin, window) = match self {
            Self::Convolve(window) => (index as i32, window),
            Self::Resample(windows) => (0, &windows[index as usize]),
        };
        (origin + window.first, &window.weights)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Tap {
    pub offset: PerAxis<i32>,
    pub weight: f32,
}

/// How a gradient, in code values, becomes an edge.
#[derive(Clone, Copy, Debug)]
pub enum Response {
    /// `min(1, gain · √(Gx² + Gy²))`
    Magnitude { gain: f64 },
    /// 1 where `|Gx| + |Gy| ≥ level`, else 0
    Threshold { level: f64 },
}

/// A colour to lay over an image.
#[derive(Clone, Debug)]
pub struct Coat {
    /// A value for each of the first channels; the others stay as they are.
    pub codes: Vec<f64>,
    pub opacity: f64,
}

impl Coat {
    /// For the colour channels, from `0xAARRGGBB`.
    pub fn new(layout: &Layout, argb: u32) -> Self {
        let [opacity, rgb @ ..] = argb.to_be_bytes().map(|byte| f64::from(byte) / 255.0);
        Self {
            codes: layout.colorimetry.encode(layout.format, rgb),
            opacity,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Step {
    /// A picture of the input frame, a channel for each component.
    Read {
        picture: Picture,
        weight_by_alpha: bool,
    },
    /// Filters each channel along both axes.
    Separable {
        source: Image,
        filters: Vec<PerAxis<Filter>>,
    },
    /// The mean over a centred window for each channel. A width is at least one sample, and may be
    /// fractional.
    Mean {
        source: Image,
        widths: Vec<PerAxis<f64>>,
    },
    /// The weighted sum of a few samples around each, in any pattern, for each channel.
    Taps { source: Image, taps: Vec<Vec<Tap>> },
    /// `source + amount · (source − blurred)`, leaving alpha as it is. If there is alpha, both
    /// images and the result are weighted by their own.
    Unsharp {
        source: Image,
        blurred: Image,
        amount: f64,
    },
    /// One channel: the weighted sum of the first channels, which have one size.
    Luma { source: Image, weights: Vec<f64> },
    /// One channel, from 0 to 1: the response to the first channel's Sobel gradient.
    Edges { source: Image, response: Response },
    /// Lays `background` over the source, then `foreground` as far as its coverage says. A
    /// subsampled channel takes the mean coverage of its pixels.
    Paint {
        source: Image,
        background: Coat,
        foreground: Option<(Coat, Image)>,
    },
    /// One channel: the [`Mask`] that came with the frame, at each pixel of a picture.
    Mask { picture: Picture },
    /// Rounds and clamps an image into a picture of the output frame. It makes no image.
    ///
    /// With a `mask`, it writes `input + m · (source − input)`, and the input's very bits where m
    /// is 0. For each sample, m is the largest among the pixels of its [`Layout::footprint`].
    Write {
        picture: Picture,
        source: Image,
        /// Below [`FAINTEST_ALPHA`], the colour is black.
        divide_by_alpha: bool,
        mask: Option<Image>,
    },
}

impl Step {
    pub fn sources(&self) -> Vec<Image> {
        match *self {
            Self::Read { .. } | Self::Mask { .. } => vec![],
            Self::Separable { source, .. }
            | Self::Mean { source, .. }
            | Self::Taps { source, .. }
            | Self::Luma { source, .. }
            | Self::Edges { source, .. } => vec![source],
            Self::Write { source, mask, .. } => [source].into_iter().chain(mask).collect(),
            Self::Unsharp {
                source, blurred, ..
            } => vec![source, blurred],
            Self::Paint {
                source,
                ref foreground,
                ..
            } => {
                let coverage = foreground.as_ref().map(|&(_, coverage)| coverage);
                [source].into_iter().chain(coverage).collect()
            }
        }
    }
}

#[derive(Debug)]
pub struct Plan {
    layout: Layout,
    steps: Vec<Step>,
    sizes: Vec<Vec<Size>>,
}

impl Plan {
    pub fn new(layout: &Layout) -> Self {
        Self {
            layout: layout.clone(),
            steps: Vec::new(),
            sizes: Vec::new(),
        }
    }

    /// The plan that gives every sample back as it came.
    pub fn copy(layout: &Layout, interlaced: bool) -> Self {
        let mut plan = Self::new(layout);
        for picture in Picture::of_frame(interlaced) {
            let source = plan.push(Step::Read {
                picture,
                weight_by_alpha: false,
            });
            plan.push(Step::Write {
                picture,
                source,
                divide_by_alpha: false,
                mask: None,
            });
        }
        plan
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn steps(&self) -> impl Iterator<Item = (Image, &Step)> {
        (0..).map(Image).zip(&self.steps)
    }

    /// The size of each channel.
    pub fn sizes(&self, image: Image) -> &[Size] {
        &self.sizes[image.0]
    }

    /// Whether the result depends on no channel of the input but the first.
    pub fn needs_only_luma(&self) -> bool {
        let is_input = |image: Image| matches!(self.steps[image.0], Step::Read { .. });
        self.steps.iter().all(|step| match step {
            Step::Edges { .. } => true,
            Step::Luma { weights, .. } if weights.len() == 1 => true,
            Step::Paint { background, .. } if background.opacity == 1.0 => {
                !self.layout.format.has_alpha()
            }
            Step::Write { mask: Some(_), .. } => false,
            _ => !step.sources().into_iter().any(is_input),
        })
    }

    pub fn push(&mut self, step: Step) -> Image {
        let sizes = match &step {
            Step::Read { picture, .. } => self.layout.component_sizes(*picture),
            Step::Separable { source, filters } => (self.sizes(*source).iter().zip(filters))
                .map(|(size, filter)| [0, 1].map(|axis| filter[axis].result_length(size[axis])))
                .collect(),
            Step::Mean { source, .. }
            | Step::Taps { source, .. }
            | Step::Unsharp { source, .. }
            | Step::Paint { source, .. } => self.sizes(*source).to_vec(),
            Step::Luma { source, .. } | Step::Edges { source, .. } => vec![self.sizes(*source)[0]],
            Step::Mask { picture } => vec![self.layout.component_sizes(*picture)[0]],
            Step::Write { .. } => vec![],
        };
        self.steps.push(step);
        self.sizes.push(sizes);
        Image(self.steps.len() - 1)
    }
}
