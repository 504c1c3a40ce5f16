//! How much of the effect each pixel gets.

use std::fmt;
use std::sync::Arc;

use frame::{PerAxis, Size};

use super::hull;

/// The most boxes that a detector or a caller may give one frame, which bounds the time for its mask.
pub const MAX_SHAPES: usize = 4096;

/// The edges of a box, in pixels of the full frame. They may lie outside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bounds {
    pub start: PerAxis<i64>,
    pub end: PerAxis<i64>,
}

impl Bounds {
    pub fn new(corner: PerAxis<i64>, size: PerAxis<i64>) -> Self {
        Self {
            start: corner,
            end: [0, 1].map(|axis| corner[axis] + size[axis]),
        }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        (0..2).all(|axis| self.end[axis] > other.start[axis] && self.start[axis] < other.end[axis])
    }
}

/// A mask as a grey image of any size, which is stretched over the frame.
#[derive(PartialEq, Eq)]
pub struct MaskImage {
    pub size: Size,
    /// 255 times each value, row by row, with no padding.
    pub codes: Vec<u8>,
}

impl fmt::Debug for MaskImage {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}×{}", self.size[0], self.size[1])
    }
}

/// An input that comes with each frame, so that it can change without a new plan.
///
/// A pixel gets 1 inside any shape, and otherwise `1 − smoothstep(0, feather, d)` for the least
/// distance d from its centre to one. To an ellipse, d runs along the line to its centre.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mask {
    pub shapes: Vec<Bounds>,
    /// Whether the shapes are the ellipses within their bounds.
    pub elliptical: bool,
    pub feather: f64,
    /// A pixel gets the larger of this image's value and the shapes' value. Pixel x of w reads a
    /// row of n samples at (x + ½)·n/w − ½, interpolating linearly, and likewise down the columns.
    pub image: Option<Arc<MaskImage>>,
    /// Whether each pixel gets one minus its value.
    pub inverted: bool,
}

impl Mask {
    pub fn full() -> Self {
        Self {
            inverted: true,
            ..Self::default()
        }
    }

    /// The pixels outside which every sample of the frame keeps its value.
    pub fn extent(&self) -> Bounds {
        // A chroma sample is affected by any of its pixels, which span up to four rows of a field.
        const CHROMA_REACH: i64 = 8;
        if self.image.is_some() || self.inverted {
            return Bounds::new([0; 2], [i32::MAX.into(); 2]);
        }
        let reach = self.feather.ceil() as i64 + CHROMA_REACH;
        let [x, y] = [0, 1].map(|axis| {
            hull(
                (self.shapes.iter())
                    .map(|shape| shape.start[axis] - reach..shape.end[axis] + reach),
            )
        });
        Bounds {
            start: [x.start, y.start],
            end: [x.end, y.end],
        }
    }

    pub fn is_empty(&self) -> bool {
        self.shapes.is_empty() && self.image.is_none() && !self.inverted
    }
}
