//! How a player turns a stored picture to show it.

/// First the axes are swapped, then the shown axes are mirrored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Orientation {
    pub swaps_axes: bool,
    pub mirrors: [bool; 2],
}

impl Orientation {
    /// A stored point (x, y) is shown at (ax + cy, bx + dy).
    pub fn from_matrix([a, b, c, d]: [f64; 4]) -> Self {
        let swaps_axes = b.abs() > a.abs();
        let factors = if swaps_axes { [c, b] } else { [a, d] };
        Self {
            swaps_axes,
            mirrors: factors.map(|factor| factor < 0.0),
        }
    }

    pub fn from_exif(value: u32) -> Self {
        Self {
            swaps_axes: matches!(value, 5..=8),
            mirrors: [
                matches!(value, 2 | 3 | 6 | 7),
                matches!(value, 3 | 4 | 7 | 8),
            ],
        }
    }

    /// Turns a stored pair, one value for each axis, into a shown one, or back.
    pub fn turn<T>(self, [x, y]: [T; 2]) -> [T; 2] {
        if self.swaps_axes { [y, x] } else { [x, y] }
    }
}
