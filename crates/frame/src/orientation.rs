//! How a stored frame is rotated and mirrored to be shown.

/// The values of GStreamer's `image-orientation` tag, in the order of Exif's.
const TAGS: [&str; 8] = [
    "rotate-0",
    "flip-rotate-0",
    "rotate-180",
    "flip-rotate-180",
    "flip-rotate-270",
    "rotate-90",
    "flip-rotate-90",
    "rotate-270",
];

/// First the axes are swapped, then the shown axes are mirrored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Orientation {
    pub swaps_axes: bool,
    pub mirrors: [bool; 2],
    /// The angle is no multiple of 90°, so the other fields are only the nearest.
    pub is_oblique: bool,
}

impl Orientation {
    /// A stored point (x, y) is shown at (ax + cy, bx + dy).
    pub fn from_matrix([a, b, c, d]: [f64; 4]) -> Self {
        // FFmpeg rounds the angle to whole degrees.
        const TANGENT_OF_HALF_A_DEGREE: f64 = 0.0087;
        let swaps_axes = b.abs() > a.abs();
        let factors = if swaps_axes { [c, b] } else { [a, d] };
        let rest = if swaps_axes { [d, a] } else { [c, b] };
        Self {
            swaps_axes,
            mirrors: factors.map(|factor| factor < 0.0),
            is_oblique: (0..2).any(|i| rest[i].abs() > TANGENT_OF_HALF_A_DEGREE * factors[i].abs()),
        }
    }

    /// Flips the stored axes, and then rotates anticlockwise by `degrees`.
    pub fn from_flips_and_angle(flips: [bool; 2], degrees: f64) -> Self {
        let [x, y] = flips.map(|is_flipped| if is_flipped { -1.0 } else { 1.0 });
        let (sine, cosine) = degrees.to_radians().sin_cos();
        Self::from_matrix([x * cosine, -x * sine, y * sine, y * cosine])
    }

    /// Returns the flips, and whether a rotation by 90° anticlockwise follows them.
    pub fn to_flips_and_rotation(self) -> ([bool; 2], bool) {
        let [x, y] = self.mirrors;
        let flips = if self.swaps_axes { [!y, x] } else { [x, y] };
        (flips, self.swaps_axes)
    }

    pub fn from_exif(value: u32) -> Self {
        Self {
            swaps_axes: matches!(value, 5..=8),
            mirrors: [
                matches!(value, 2 | 3 | 6 | 7),
                matches!(value, 3 | 4 | 7 | 8),
            ],
            is_oblique: false,
        }
    }

    pub fn to_exif(self) -> u8 {
        let is_own = |&value: &u8| {
            let other = Self::from_exif(value.into());
            other.swaps_axes == self.swaps_axes && other.mirrors == self.mirrors
        };
        (1..=8).find(is_own).unwrap_or(1)
    }

    pub fn from_tag(tag: &str) -> Self {
        let index = TAGS.iter().position(|&each| each == tag);
        Self::from_exif(index.unwrap_or(0) as u32 + 1)
    }

    pub fn to_tag(self) -> &'static str {
        TAGS[usize::from(self.to_exif()) - 1]
    }

    /// The same with a further quarter turn, clockwise.
    pub fn turned(self) -> Self {
        let [x, y] = self.mirrors;
        Self {
            swaps_axes: !self.swaps_axes,
            mirrors: [!y, x],
            ..self
        }
    }

    pub fn inverse(self) -> Self {
        Self {
            mirrors: self.transpose(self.mirrors),
            ..self
        }
    }

    /// Swaps an (x, y) pair if the axes are swapped, which converts between stored and displayed
    /// axes.
    pub fn transpose<T>(self, [x, y]: [T; 2]) -> [T; 2] {
        if self.swaps_axes { [y, x] } else { [x, y] }
    }
}
