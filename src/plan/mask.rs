//! How much of the effect each pixel gets.

use crate::frame::PerAxis;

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
    /// Whether each pixel gets one minus that.
    pub inverted: bool,
}

impl Mask {
    pub fn full() -> Self {
        Self {
            inverted: true,
            ..Self::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.shapes.is_empty() && !self.inverted
    }
}
