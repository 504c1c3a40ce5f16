//! Chooses the scales at which a frame is searched, and splits large ones into tiles.

use std::ops::Range;

use frame::{DisplayTransform, Edges, Orientation, PerAxis, Size};

use crate::picture::SIDE_MULTIPLE;

/// The height at which the networks find a face reliably. At 12 pixels YuNet misses clear ones.
pub const MIN_FACE: f64 = 20.0;
/// The networks find faces of up to 400 pixels. The last scale's shorter side has at most these.
const LAST_SIDE: usize = 160;
/// Tiles overlap by this, so that a face is nearly whole in one of them, or large enough for a later scale.
const OVERLAP: usize = 96;
/// It bounds the memory, and takes a 720p frame in one piece.
const MAX_SIDE: usize = 1344;
/// At least these pixels past each edge of the frame show its mirror image. That completes a face
/// which the edge cuts.
const MIRRORED: usize = 8;

/// A part of the scaled frame.
pub struct Tile {
    /// Counts the scales from 0, which finds the smallest faces.
    pub level: usize,
    /// What it shows of the stored frame.
    pub part: Edges,
    pub size: PerAxis<usize>,
}

impl Tile {
    /// Whether a box of its picture is so small that a scale before sees it better.
    pub fn is_too_small(&self, edges: Edges) -> bool {
        let [width, height] = edges.size();
        let smallest = match self.level {
            0 => 0.0,
            1 => 0.8 * MIN_FACE,
            _ => 1.2 * MIN_FACE,
        };
        width.max(height) < smallest
    }

    /// Converts a box in the tile's picture, as it is shown with `orientation`, to the stored frame.
    pub fn to_frame(&self, edges: Edges, orientation: Orientation) -> Edges {
        let size = self.size.map(|side| side as u32);
        let transform = DisplayTransform::from(orientation);
        let stored = transform.to_stored(edges, orientation.transpose(size));
        let scaled = stored.scaled(size.map(f64::from), self.part.size());
        scaled.moved([self.part.left, self.part.top])
    }
}

/// Starts at `scale` and half of it, and goes on by quarters until a face that fills the frame is
/// small enough.
pub fn cover(size: Size, mut scale: PerAxis<f64>) -> Vec<Tile> {
    let mut tiles = Vec::new();
    for level in 0.. {
        let scaled = [0, 1].map(|axis| (f64::from(size[axis]) * scale[axis]).ceil() as usize);
        for rows in split(scaled[1]) {
            for columns in split(scaled[0]) {
                let corner = [columns.start, rows.start].map(|edge| edge as f64);
                let size = [columns.len(), rows.len()];
                let pixels = Edges::new(corner, size.map(|side| side as f64));
                let part = pixels.scaled(scale, [1.0; 2]);
                tiles.push(Tile { level, part, size });
            }
        }
        if level > 0 && scaled[0].min(scaled[1]) <= LAST_SIDE {
            break;
        }
        scale = scale.map(|scale| scale / if level == 0 { 2.0 } else { 4.0 });
    }
    tiles
}

/// Returns spans of one length, which together reach equally far past both ends of `length`.
fn split(length: usize) -> impl Iterator<Item = Range<isize>> {
    let stepped = (length + 2 * MIRRORED).saturating_sub(OVERLAP).max(1);
    let count = stepped.div_ceil(MAX_SIDE - OVERLAP);
    let needed = (length + 2 * MIRRORED + (count - 1) * OVERLAP).div_ceil(count);
    let side = needed.next_multiple_of(SIDE_MULTIPLE);
    let step = side.saturating_sub(OVERLAP);
    let beyond = (side + (count - 1) * step - length) / 2;
    (0..count).map(move |index| {
        let start = (index * step) as isize - beyond as isize;
        start..start + side as isize
    })
}
