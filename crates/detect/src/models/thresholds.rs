//! The confidences at which a model's candidates count as faces.

use frame::{Edges, Size};

use super::Face;

/// A confidence that rises with a box's share of the frame. A small false box costs little and a
/// large one spoils the picture, while a large true face is seldom in doubt.
#[derive(Clone, Copy)]
pub struct BySize {
    small: f32,
    large: f32,
}

/// A box is small or large if it has these shares of the frame's sides.
const SMALL: f64 = 0.04;
const LARGE: f64 = 0.25;

impl BySize {
    pub const fn new(small: f32, large: f32) -> Self {
        Self { small, large }
    }

    pub fn lowest(self) -> f32 {
        self.small
    }

    pub fn of(self, edges: Edges, frame: Size) -> f32 {
        let share = (edges.area() / Edges::of_frame(frame).area()).sqrt();
        let position = (share / SMALL).log(LARGE / SMALL).clamp(0.0, 1.0);
        self.small + position as f32 * (self.large - self.small)
    }
}

#[derive(Clone, Copy)]
pub struct Thresholds {
    /// A candidate needs this, and then another reason: a track that it continues, or a companion.
    pub doubtful: BySize,
    /// Makes a face in a photo.
    pub photo: BySize,
    /// Makes a face in a video, where a false one is held for a second.
    pub video: BySize,
    /// Needed in a picture that was turned. Most faces are upright, so most finds there are false.
    pub turned: BySize,
    /// Needed by a box's size in its tile, which counts as 1000 pixels a side. A true face that is
    /// large and in doubt there is found at a coarser scale.
    pub in_tile: BySize,
    /// A face with this is a companion for the doubtful ones of its size, as in a crowd.
    pub companion: f32,
}

impl Thresholds {
    /// Whether a box of a tile's picture reaches the confidence for its size there.
    pub fn passes_in_tile(&self, face: &Face) -> bool {
        face.confidence >= self.in_tile.of(face.edges, [1000; 2])
    }

    /// Those for a `threshold` that the user has chosen.
    pub fn flat(self, threshold: f32) -> Self {
        let flat = BySize::new(threshold, threshold);
        let half = BySize::new(threshold / 2.0, threshold / 2.0);
        Self {
            doubtful: half,
            in_tile: half,
            photo: flat,
            video: flat,
            turned: self.turned,
            companion: f32::INFINITY,
        }
    }
}
