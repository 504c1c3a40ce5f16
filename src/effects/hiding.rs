//! How strong an effect must be to hide a face or text from a viewer.

use frame::Size;

use super::{Mode, Settings};
use crate::plan::{Bounds, Mask};

/// A face is at least this wide for its height. A box that the frame's edge cuts may be narrower.
const FACE_ASPECT: f64 = 0.7;
/// A smaller face is hidden like one of this width, which costs nothing.
const MIN_FACE_WIDTH: f64 = 64.0;
/// The limit of `sigma`, `radius` and `block-size`.
const MAX_STRENGTH: f64 = 1024.0;

/// The largest of each kind of thing that is to be hidden, in pixels. Zero means none.
#[derive(Clone, Copy, Debug, Default)]
pub struct Subjects {
    pub face_width: f64,
    pub text_height: f64,
}

impl Subjects {
    pub fn face_of_width(face_width: f64) -> Self {
        Self {
            face_width,
            text_height: 0.0,
        }
    }

    pub fn face([width, height]: [f64; 2]) -> Self {
        Self::face_of_width(width.max(FACE_ASPECT * height))
    }

    /// One line that fills a box of this size, along its longer side.
    pub fn text([width, height]: [f64; 2]) -> Self {
        Self {
            face_width: 0.0,
            text_height: width.min(height),
        }
    }

    /// What a frame may hold whose contents are unknown: a face that fills it.
    fn unknown([width, height]: Size) -> Self {
        Self::face_of_width(width.min(height).into())
    }

    /// The room behind a person: writing of 32 pixels at 720p.
    pub fn background([width, height]: Size) -> Self {
        Self::text([f64::from(width.min(height)) * 32.0 / 720.0; 2])
    }

    /// What `mask` hides in a frame of this `size`, where nothing is known of its `boxes`.
    pub fn under(mask: &Mask, boxes: &[Bounds], size: Size) -> Self {
        let mut all = Self::default();
        for &bounds in boxes {
            all = all.max(Self::text(size_within(bounds, size)));
        }
        if mask.image.is_some() || *mask == Mask::full() {
            all = all.max(Self::unknown(size));
        }
        all
    }

    pub fn max(self, other: Self) -> Self {
        Self {
            face_width: self.face_width.max(other.face_width),
            text_height: self.text_height.max(other.text_height),
        }
    }

    /// The least value of the mode's [strength](Settings::hiding_strength) that hides them.
    pub fn needed_strength(self, mode: Mode) -> f64 {
        let sigma = f64::max(self.face_width / 6.0, self.text_height / 2.0);
        let strength = match mode {
            Mode::Pixelate => f64::max(self.face_width / 4.0, self.text_height),
            // At this radius, a box blur has the Gaussian's variance.
            Mode::Box => 3f64.sqrt() * sigma,
            _ => sigma,
        };
        strength.ceil().min(MAX_STRENGTH)
    }
}

/// The size of a box, but no more than the frame's, and zero if it lies outside.
pub fn size_within(bounds: Bounds, frame: Size) -> [f64; 2] {
    if !bounds.overlaps(&Bounds::new([0; 2], frame.map(i64::from))) {
        return [0.0; 2];
    }
    [0, 1].map(|axis| (bounds.end[axis] - bounds.start[axis]).min(frame[axis].into()) as f64)
}

impl Settings {
    /// The property that decides how well this mode hides, and its value.
    pub(crate) fn hiding_strength(&self) -> Option<(&'static str, f64)> {
        let (strength, value) = self.strength()?;
        strength.is_automatic.then_some((strength.property, value))
    }

    /// Raises the mode's strength until it hides `subjects`.
    pub(crate) fn strengthen_for(&mut self, mut subjects: Subjects) {
        if subjects.face_width > 0.0 {
            subjects.face_width = subjects.face_width.max(MIN_FACE_WIDTH);
        }
        let needed = subjects.needed_strength(self.mode);
        match self.mode {
            Mode::Gaussian => self.sigma = self.sigma.max(needed),
            Mode::Box => self.radius = self.radius.max(needed),
            Mode::Pixelate => self.block_size = self.block_size.max(needed as u32),
            _ => {}
        }
    }
}
