//! Splits a pass into bands of rows, for the threads to take in turn.

use std::ops::Range;

use frame::Layout;

use super::area::Area;
use super::bands::{BAND_UNIT, RowsMut, useful_threads};
use super::encoding::Encoding;
use super::node::Node;
use super::pass::{Band, Pass};
use super::ring::LINE_BYTES;

/// The memory for stored channels and ring buffers, in frames. Threads whose ring buffers do not
/// fit stay idle, except the first two.
const MEMORY_BUDGET: f64 = 3.0;

/// The part of it that ring buffers get however much is stored.
const MIN_RING_MEMORY: f64 = 0.25;

/// With several bands each, other threads can take over from one that is descheduled.
const MAX_BANDS_PER_THREAD: usize = 4;

const MIN_BAND_HEIGHT: usize = 4 * BAND_UNIT;

pub struct Partition {
    pub threads: usize,
    bands: usize,
    rows: Range<usize>,
}

impl Partition {
    pub fn new(
        layout: &Layout,
        nodes: &[Node],
        peak_stored_bytes: usize,
        pass: &Pass,
        Area(area): &Area,
        available: usize,
    ) -> Self {
        let [all, least] =
            [MEMORY_BUDGET, MIN_RING_MEMORY].map(|frames| (frames * layout.bytes as f64) as usize);
        let memory = all.saturating_sub(peak_stored_bytes).max(least);
        let affordable = memory / (pass.lines() * LINE_BYTES);
        let first = &pass.targets[0];
        let size = [first.width(nodes), nodes[first.node].size[1]];
        let [across, down] =
            [0, 1].map(|axis| area[axis].len().min(size[axis]) as f64 / size[axis] as f64);
        let samples = pass.nodes(nodes).map(|node| node.size[0] * node.size[1]);
        let pixels = (samples.max().unwrap_or(0) as f64 * across * down) as usize;
        let threads = useful_threads(available, pixels).min(affordable.max(2));

        // Each band computes its halo again, so it should be several times as high as that.
        // Only the input's own bytes cost next to nothing.
        let is_free = |&id: &usize| nodes[id].is_cheap && nodes[id].encoding == Encoding::Byte;
        let computes_halo = |node: &&Node| !node.sources.iter().all(is_free);
        let halos = pass
            .nodes(nodes)
            .filter(computes_halo)
            .map(|node| node.halo);
        let least_height = MIN_BAND_HEIGHT.max(8 * halos.max().unwrap_or(0));
        let each = match threads {
            1 => 1,
            _ => (f64::from(layout.size[1]) * down) as usize / (threads * least_height),
        };
        let bands = threads * each.clamp(1, MAX_BANDS_PER_THREAD);
        let rows = area[1].clone();
        Self {
            threads,
            bands,
            rows,
        }
    }

    /// Bands of about the same height, from the rows of each plane.
    pub fn split<'a>(&self, pass: &Pass, planes: &'a mut [RowsMut]) -> Vec<Band<'a>> {
        let heights = planes.iter().zip(&pass.targets);
        let heights = heights.map(|(rows, target)| rows.count() << target.row_shift);
        let rows = self.rows.start..heights.max().unwrap_or(0).min(self.rows.end);
        let band_height = match rows.len().div_ceil(self.bands) {
            few @ ..BAND_UNIT => few.max(1).next_multiple_of(2),
            many => many.next_multiple_of(BAND_UNIT),
        };
        let mut rests = Vec::new();
        for (plane, target) in planes.iter_mut().zip(&pass.targets) {
            let mut rest = plane.narrowed(plane.length);
            rest.split_off(rows.start >> target.row_shift);
            rests.push((rest, band_height >> target.row_shift));
        }
        let band = |first: usize| Band {
            rows: first..rows.end.min(first + band_height),
            planes: rests
                .iter_mut()
                .map(|(rest, count)| rest.split_off(*count))
                .collect(),
        };
        rows.clone().step_by(band_height).map(band).collect()
    }
}
