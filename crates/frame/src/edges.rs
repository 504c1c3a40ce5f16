//! The geometry of a box.

use crate::{PerAxis, Size};

/// A box in a frame, in pixels. It may reach past the frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edges {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Edges {
    pub fn new([left, top]: PerAxis<f64>, [width, height]: PerAxis<f64>) -> Self {
        Self {
            left,
            top,
            right: left + width,
            bottom: top + height,
        }
    }

    pub fn around([x, y]: PerAxis<f64>, [width, height]: PerAxis<f64>) -> Self {
        Self::new([x - width / 2.0, y - height / 2.0], [width, height])
    }

    pub fn of_frame(size: Size) -> Self {
        Self::new([0.0; 2], size.map(f64::from))
    }

    pub fn centre(self) -> PerAxis<f64> {
        [self.left + self.right, self.top + self.bottom].map(|sum| sum / 2.0)
    }

    pub fn size(self) -> PerAxis<f64> {
        [self.right - self.left, self.bottom - self.top].map(|side| side.max(0.0))
    }

    pub fn area(self) -> f64 {
        self.size().iter().product()
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.intersection(other).area() > 0.0
    }

    pub fn moved(self, by: PerAxis<f64>) -> Self {
        self.map(|edge, axis| edge + by[axis])
    }

    /// The same box after its frame has been scaled from one size to another.
    pub fn scaled<T: Copy + Into<f64>>(self, from: PerAxis<T>, to: PerAxis<T>) -> Self {
        self.map(|edge, axis| edge * to[axis].into() / from[axis].into())
    }

    /// Adds this fraction of the size on each side.
    pub fn grown(self, margin: f64) -> Self {
        let size = self.size().map(|side| side * (1.0 + 2.0 * margin));
        Self::around(self.centre(), size)
    }

    /// The smallest box around both.
    pub fn union(self, other: Self) -> Self {
        self.combine(other, f64::min, f64::max)
    }

    pub fn intersection(self, other: Self) -> Self {
        self.combine(other, f64::max, f64::min)
    }

    /// Up to four boxes that together are this one without `hole`.
    pub fn minus(self, hole: Self) -> Vec<Self> {
        if !self.overlaps(hole) {
            return vec![self];
        }
        let hole = hole.intersection(self);
        #[rustfmt::skip]
        let parts = [
            Self { bottom: hole.top, ..self },
            Self { top: hole.bottom, ..self },
            Self { left: self.left, right: hole.left, ..hole },
            Self { left: hole.right, right: self.right, ..hole },
        ];
        parts.into_iter().filter(|part| part.area() > 0.0).collect()
    }

    /// The box that is this `share` of the way to `other`.
    pub fn towards(self, other: Self, share: f64) -> Self {
        let step = |from: f64, to: f64| from + share * (to - from);
        self.combine(other, step, step)
    }

    /// The whole pixels that it touches. An error in an edge's last digits adds none.
    pub fn rounded_out(self) -> Self {
        const ERROR: f64 = 1e-6;
        let down = |edge: f64, _| (edge + ERROR).floor();
        let up = |edge: f64, _| (edge - ERROR).ceil();
        self.combine(self, down, up)
    }

    /// The whole pixels that it touches in a frame of this `size`, if any.
    pub fn pixels_within(self, size: Size) -> Option<Self> {
        let inside = self.intersection(Self::of_frame(size)).rounded_out();
        (inside.area() > 0.0).then_some(inside)
    }

    /// The x, y, width and height of whole pixels, as GStreamer's metas take them. A negative x or
    /// y wraps around.
    pub fn to_rect(self) -> (u32, u32, u32, u32) {
        // The size then fits a signed number too.
        const FAR: f64 = 1e9;
        let near = self.map(|edge, _| edge.clamp(-FAR, FAR));
        let [x, y] = [near.left, near.top].map(|edge| (edge as i32).cast_unsigned());
        let [width, height] = near.size().map(|side| side as u32);
        (x, y, width, height)
    }

    /// `change` gets each edge and its axis.
    fn map(self, change: impl Fn(f64, usize) -> f64) -> Self {
        Self {
            left: change(self.left, 0),
            top: change(self.top, 1),
            right: change(self.right, 0),
            bottom: change(self.bottom, 1),
        }
    }

    /// Joins the left and top edges of two boxes with `start`, and the others with `end`.
    fn combine(
        self,
        other: Self,
        start: impl Fn(f64, f64) -> f64,
        end: impl Fn(f64, f64) -> f64,
    ) -> Self {
        Self {
            left: start(self.left, other.left),
            top: start(self.top, other.top),
            right: end(self.right, other.right),
            bottom: end(self.bottom, other.bottom),
        }
    }
}
