//! The weights of linear filters.

use std::sync::Arc;

use crate::frame::PerAxis;

/// The weights of consecutive samples. None is negative, so filtering keeps an image's range.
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
}

/// A linear filter along one axis.
#[derive(Clone, Debug, PartialEq)]
pub enum Filter {
    /// One window, placed relative to each sample.
    Convolve(Window),
    /// One window for each sample of the result. Their number is the result's length.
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
