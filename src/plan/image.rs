//! Describes the images that a plan's steps pass to each other.

use frame::{PerAxis, Sample, Size};

use super::formula::{Image, Operand};

/// Bounds on an image's values. A back end may store them in fixed point within these bounds.
#[derive(Clone, Copy, Debug, Default)]
pub struct ValueRange {
    pub min: f32,
    pub max: f32,
}

impl ValueRange {
    pub const UNIT: Self = Self { min: 0.0, max: 1.0 };

    pub fn codes(sample: Sample) -> Self {
        let max = sample.max_code() as f32;
        Self { min: 0.0, max }
    }
}

#[derive(Clone, Debug, Default)]
pub struct ImageType {
    /// The size of each channel.
    pub sizes: Vec<Size>,
    /// For each channel, the frame's pixels from one sample to the next, before any resampling.
    pub subsampling: Vec<PerAxis<u32>>,
    pub range: ValueRange,
    /// Whether the colour channels are multiplied by alpha.
    pub is_premultiplied: bool,
}

impl ImageType {
    /// The type of an image that has only one of these channels.
    pub fn single(&self, channel: usize, range: ValueRange) -> Self {
        Self {
            sizes: vec![self.sizes[channel]],
            subsampling: vec![self.subsampling[channel]],
            range,
            is_premultiplied: false,
        }
    }

    /// Converts a distance in the frame's pixels to the samples of each channel.
    pub fn in_samples(&self, pixels: PerAxis<f64>) -> Vec<PerAxis<f64>> {
        let divide = |by: &PerAxis<u32>| [0, 1].map(|axis| pixels[axis] / f64::from(by[axis]));
        self.subsampling.iter().map(divide).collect()
    }
}

/// A value from 0 to 1 at each sample of a field, as two images of one channel.
#[derive(Clone, Copy, Debug)]
pub struct Coverage {
    pub pixels: Image,
    /// The same image as `pixels` if chroma is not subsampled.
    pub chroma: Image,
}

impl Coverage {
    pub fn of_component(self, index: usize) -> Operand {
        match index {
            1 | 2 => self.chroma.channel(0),
            _ => self.pixels.channel(0),
        }
    }
}
