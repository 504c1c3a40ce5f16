//! Chooses the scales at which a frame is searched, and splits large ones to bound the memory.

use std::ops::Range;

use frame::{PerAxis, Size};

use super::face::Edges;

/// The height at which the networks find a face reliably. At 12 pixels YuNet misses clear ones.
pub const MIN_FACE: f32 = 20.0;
/// The networks find faces of up to 300 pixels. Each scale has to find only those up to this size.
const MAX_FACE: usize = 128;
const MAX_SIDE: usize = 1280;
/// The second scale, as a share of the first.
pub const SECOND_SCALE: f32 = 0.4;
/// Each later scale, as a share of the one before.
const LATER_SCALE: f32 = 0.25;

/// A part of the scaled frame.
pub struct Tile {
    /// The tile's pixels for each one of the frame.
    pub scale: PerAxis<f32>,
    pub spans: PerAxis<Range<usize>>,
    /// A smaller face, in the tile's pixels, is left to the scale before, which sees it better.
    pub min_face: f32,
}

/// Starts at `scale`, and goes down until a face that fills the frame is small enough. With
/// `windows`, the first scale covers only those.
pub fn cover(size: Size, mut scale: PerAxis<f32>, mut windows: Option<&[Edges]>) -> Vec<Tile> {
    let (mut tiles, mut min_face, mut step) = (Vec::new(), 0.0, SECOND_SCALE);
    loop {
        let scaled = [0, 1].map(|axis| (size[axis] as f32 * scale[axis]).round().max(1.0) as u32);
        let whole = [Edges([0.0, 0.0, f32::MAX, f32::MAX])];
        for window in windows.unwrap_or(&whole) {
            let Some([x, y, width, height]) =
                Edges(std::array::from_fn(|edge| window.0[edge] * scale[edge % 2])).pixels(scaled)
            else {
                continue;
            };
            for rows in split(y, height) {
                let spans = split(x, width).map(|columns| [columns, rows.clone()]);
                tiles.extend(spans.map(|spans| Tile {
                    scale,
                    spans,
                    min_face,
                }));
            }
        }
        if windows.take().is_none() {
            if scaled[0].min(scaled[1]) as usize <= MAX_FACE {
                return tiles;
            }
            min_face = LATER_SCALE * MAX_FACE as f32;
        }
        scale = scale.map(|scale| scale * step);
        step = LATER_SCALE;
    }
}

/// The parts overlap by a face, so that each face is whole in one of them.
fn split(start: u32, length: u32) -> impl Iterator<Item = Range<usize>> {
    let (start, length) = (start as usize, length as usize);
    let stepped = length.saturating_sub(MAX_FACE).max(1);
    let count = stepped.div_ceil(MAX_SIDE - MAX_FACE);
    (0..count).map(move |index| {
        let [from, next] = [index, index + 1].map(|index| index * stepped / count);
        start + from..start + (next + MAX_FACE).min(length)
    })
}
