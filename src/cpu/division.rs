//! How a pass is shared among threads.

use super::graph::Node;
use super::pass::{Band, Pass};
use super::program::Program;
use super::ring::Line;
use crate::frame::Layout;

/// The frames' worth of memory for rings: what the stores leave of the first figure, and at least
/// the second. Threads that would need more stay idle, but for the first two.
const FRAMES_OF_MEMORY: [f64; 2] = [3.25, 0.25];

/// Fewer are filtered sooner than a thread wakes.
const LEAST_PIXELS_FOR_A_THREAD: usize = 1 << 15;

/// With several each, the others make up for a thread that is held up.
const MOST_BANDS_FOR_A_THREAD: usize = 4;

/// This many rows hold whole batches of every plane. Two are the least that can be shared out.
const BAND_UNIT: usize = 8;

pub fn useful_threads(available: usize, pixels: usize) -> usize {
    (pixels / LEAST_PIXELS_FOR_A_THREAD).clamp(1, available)
}

pub struct Division {
    pub threads: usize,
    bands: usize,
}

impl Division {
    pub fn new(layout: &Layout, program: &Program, pass: &Pass, available: usize) -> Self {
        let greatest = |measure: fn(&Node) -> usize| {
            (pass.nodes(&program.nodes).map(measure).max()).unwrap_or(0)
        };
        let [all, least] = FRAMES_OF_MEMORY.map(|frames| (frames * layout.bytes as f64) as usize);
        let memory = all.saturating_sub(program.most_stored_bytes).max(least);
        let affordable = memory / (pass.lines() * size_of::<Line>());
        let pixels = greatest(|node| node.size[0] * node.size[1]);
        let threads = useful_threads(available, pixels).min(affordable.max(2));

        // Each band makes the rows within reach again, so it should be several times as high.
        let least_height = 8 * greatest(|node| node.reach).max(BAND_UNIT);
        let each = match threads {
            1 => 1,
            _ => layout.size[1] as usize / (threads * least_height),
        };
        let bands = threads * each.clamp(1, MOST_BANDS_FOR_A_THREAD);
        Self { threads, bands }
    }

    /// Bands of about the same height, from the rows of each plane.
    pub fn split<'a, 'row>(
        &self,
        pass: &Pass,
        planes: &'a mut [Vec<&'row mut [u8]>],
    ) -> Vec<Band<'a, 'row>> {
        // Interlaced caps can give chroma a spare row that luma lacks.
        let heights = (planes.iter().zip(&pass.targets)).map(|(rows, t)| rows.len() << t.halvings);
        let height = heights.max().unwrap_or(0);
        let band_height = match height.div_ceil(self.bands) {
            few @ ..BAND_UNIT => few.max(1).next_multiple_of(2),
            many => many.next_multiple_of(BAND_UNIT),
        };
        let mut shares: Vec<_> = (planes.iter_mut().zip(&pass.targets))
            .map(|(rows, target)| rows.chunks_mut(band_height >> target.halvings))
            .collect();
        let band = |first: usize| Band {
            rows: first..height.min(first + band_height),
            planes: (shares.iter_mut().map(|s| s.next().unwrap_or_default())).collect(),
        };
        (0..height).step_by(band_height).map(band).collect()
    }
}
