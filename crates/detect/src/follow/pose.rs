//! Where a subject is, and how it is scaled, turned and slanted.

use frame::{Edges, PerAxis};

/// Maps a point of the subject, as an offset from its centre in the frame in which it was given,
/// into another frame.
#[derive(Clone, Copy, Debug)]
pub struct Pose {
    pub centre: PerAxis<f32>,
    /// A row for each axis of the frame.
    pub matrix: [PerAxis<f32>; 2],
}

impl Pose {
    pub fn at(centre: PerAxis<f32>) -> Self {
        let matrix = [[1.0, 0.0], [0.0, 1.0]];
        Self { centre, matrix }
    }

    #[inline(always)]
    pub fn point(&self, [x, y]: PerAxis<f32>) -> PerAxis<f32> {
        let [[a, b], [c, d]] = self.matrix;
        [
            self.centre[0] + a * x + b * y,
            self.centre[1] + c * x + d * y,
        ]
    }

    /// The pose that applies `inner` first.
    pub fn after(&self, inner: &Self) -> Self {
        let [top, bottom] = inner.matrix;
        let row = |[x, y]: PerAxis<f32>| [0, 1].map(|axis| x * top[axis] + y * bottom[axis]);
        Self {
            centre: self.point(inner.centre),
            matrix: self.matrix.map(row),
        }
    }

    fn determinant(&self) -> f32 {
        let [[a, b], [c, d]] = self.matrix;
        a * d - b * c
    }

    pub fn inverse(&self) -> Self {
        let [[a, b], [c, d]] = self.scaled(1.0 / self.determinant()).matrix;
        let linear = Self {
            centre: [0.0; 2],
            matrix: [[d, -b], [-c, a]],
        };
        linear.after(&Self::at(self.centre.map(|at| -at)))
    }

    pub fn scale(&self) -> f32 {
        self.determinant().abs().sqrt()
    }

    /// Whether a rigid thing can look like this: not mirrored, and not squeezed to under a third.
    pub fn is_plausible(&self) -> bool {
        let squares: f32 = self.matrix.as_flattened().iter().map(|x| x * x).sum();
        squares < (3.0 + 1.0 / 3.0) * self.determinant()
    }

    pub fn scaled(&self, factor: f32) -> Self {
        let matrix = self.matrix.map(|row| row.map(|entry| entry * factor));
        Self { matrix, ..*self }
    }

    /// The same place, with a matrix that has come this `share` of the way from that of `earlier`.
    pub fn shaped_between(&self, earlier: &Self, share: f32) -> Self {
        let entry = |row: usize, column: usize| {
            let from = earlier.matrix[row][column];
            from + share * (self.matrix[row][column] - from)
        };
        let matrix = [0, 1].map(|row| [0, 1].map(|column| entry(row, column)));
        Self { matrix, ..*self }
    }

    pub fn moved(&self, by: PerAxis<f32>) -> Self {
        let centre = [0, 1].map(|axis| self.centre[axis] + by[axis]);
        Self { centre, ..*self }
    }

    pub fn offset_to(&self, other: &Self) -> PerAxis<f32> {
        [0, 1].map(|axis| other.centre[axis] - self.centre[axis])
    }

    /// The upright box around a `part` of the subject.
    pub fn around(&self, part: Edges) -> Edges {
        let centre = self.point(part.centre().map(|at| at as f32));
        let [width, height] = part.size();
        let side = |[x, y]: PerAxis<f32>| f64::from(x.abs()) * width + f64::from(y.abs()) * height;
        Edges::around(centre.map(f64::from), self.matrix.map(side))
    }
}
