//! Chooses the scales at which a frame is searched, and splits large ones to bound the memory.

use std::ops::Range;

use frame::{DisplayTransform, Edges, Orientation, PerAxis, Size};

/// The height at which the networks find a face reliably. At 12 pixels YuNet misses clear ones.
pub(crate) const MIN_FACE: f32 = 20.0;
/// The networks find faces of up to 300 pixels. Each scale has to find only those up to this size.
const MAX_FACE: usize = 128;
const MAX_SIDE: usize = 1280;
/// The second scale, as a share of the first.
pub(crate) const SECOND_SCALE: f32 = 0.4;
/// Each later scale, as a share of the one before.
const LATER_SCALE: f32 = 0.25;

/// A part of the scaled frame.
pub(crate) struct Tile {
    /// The tile's pixels for each one of the frame.
    pub scale: PerAxis<f32>,
    pub spans: PerAxis<Range<usize>>,
    /// A smaller face, in the tile's pixels, is left to the scale before, which sees it better.
    pub min_face: f64,
}

impl Tile {
    /// Converts a box in the tile's upright image to the stored frame.
    pub fn to_frame(&self, edges: Edges, orientation: Orientation) -> Edges {
        let size = self.spans.each_ref().map(|span| span.len() as u32);
        let corner = self.spans.each_ref().map(|span| span.start as f64);
        let stored =
            DisplayTransform::from(orientation).to_stored(edges, orientation.transpose(size));
        stored.moved(corner).scaled(self.scale, [1.0; 2])
    }
}

/// Starts at `scale`, and goes down until a face that fills the frame is small enough. With
/// `windows`, the first scale covers only those.
pub(crate) fn cover(
    size: Size,
    mut scale: PerAxis<f32>,
    mut windows: Option<&[Edges]>,
) -> Vec<Tile> {
    let mut tiles = Vec::new();
    let mut min_face = 0.0;
    let mut step = SECOND_SCALE;
    loop {
        let scaled = [0, 1].map(|axis| (size[axis] as f32 * scale[axis]).round().max(1.0) as u32);
        let whole = [Edges::of_frame([u32::MAX; 2])];
        for window in windows.unwrap_or(&whole) {
            let Some(pixels) = window.scaled([1.0; 2], scale).pixels_within(scaled) else {
                continue;
            };
            let (x, y, width, height) = pixels.to_rect();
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
            min_face = f64::from(LATER_SCALE) * MAX_FACE as f64;
        }
        scale = scale.map(|scale| scale * step);
        step = LATER_SCALE;
    }
}

/// The parts overlap by a face, so that each face is whole in one of them.
fn split(start: u32, length: u32) -> impl Iterator<Item = Range<usize>> {
    let start = start as usize;
    let length = length as usize;
    let stepped = length.saturating_sub(MAX_FACE).max(1);
    let count = stepped.div_ceil(MAX_SIDE - MAX_FACE);
    (0..count).map(move |index| {
        let [from, next] = [index, index + 1].map(|index| index * stepped / count);
        start + from..start + (next + MAX_FACE).min(length)
    })
}
