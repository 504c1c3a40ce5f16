//! A detected face, and the geometry of its box.

use frame::PerAxis;

/// The left, top, right and bottom of a box, in pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edges(pub [f32; 4]);

#[derive(Clone, Copy, Debug)]
pub struct Face {
    /// From the forehead to the chin. It may reach past the frame.
    pub edges: Edges,
    /// From 0 to 1.
    pub confidence: f32,
}

impl Edges {
    fn from_fn(edge: impl FnMut(usize) -> f32) -> Self {
        Self(std::array::from_fn(edge))
    }

    pub fn around(centre: PerAxis<f32>, size: PerAxis<f32>) -> Self {
        Self::from_fn(|edge| centre[edge % 2] + size[edge % 2] * [-0.5, 0.5][edge / 2])
    }

    pub fn centre(self) -> PerAxis<f32> {
        [0, 1].map(|axis| (self.0[axis] + self.0[axis + 2]) / 2.0)
    }

    pub fn size(self) -> PerAxis<f32> {
        [0, 1].map(|axis| (self.0[axis + 2] - self.0[axis]).max(0.0))
    }

    pub fn area(self) -> f32 {
        self.size().iter().product()
    }

    pub fn moved(self, by: PerAxis<f32>) -> Self {
        Self::from_fn(|edge| self.0[edge] + by[edge % 2])
    }

    /// Adds this fraction of the size on each side.
    pub fn grown(self, margin: f32) -> Self {
        let size = self.size().map(|side| side * (1.0 + 2.0 * margin));
        Self::around(self.centre(), size)
    }

    /// The smallest box around both.
    pub fn union(self, other: Self) -> Self {
        Self::from_fn(|edge| [f32::min, f32::max][edge / 2](self.0[edge], other.0[edge]))
    }

    pub fn intersection(self, other: Self) -> Self {
        Self::from_fn(|edge| [f32::max, f32::min][edge / 2](self.0[edge], other.0[edge]))
    }

    /// The box that is this `share` of the way to `other`.
    pub fn towards(self, other: Self, share: f32) -> Self {
        Self::from_fn(|edge| self.0[edge] + share * (other.0[edge] - self.0[edge]))
    }

    /// The x, y, width and height of the pixels that it touches in a frame of this `size`, if any.
    pub fn pixels(self, [width, height]: PerAxis<u32>) -> Option<[u32; 4]> {
        let inside = self.intersection(Self([0.0, 0.0, width as f32, height as f32]));
        let [left, top, right, bottom] = inside.0;
        let ([x, y], [right, bottom]) = (
            [left, top].map(|edge| edge as u32),
            [right, bottom].map(|edge| edge.ceil() as u32),
        );
        (inside.area() > 0.0).then(|| [x, y, right - x, bottom - y])
    }
}
