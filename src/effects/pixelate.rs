//! A mosaic: one sample for each block, spread back over that block.

use std::iter;

use super::Settings;
use crate::plan::{Filter, Image, Plan, Window};

pub fn pixelate(plan: &mut Plan, source: Image, settings: &Settings) -> Image {
    if settings.block_size == 1 {
        return source;
    }
    let (mut gather, mut scatter) = (Vec::new(), Vec::new());
    for (size, pitch) in plan[source].sizes.iter().zip(&plan[source].subsampling) {
        let [[x_down, x_up], [y_down, y_up]] =
            [0, 1].map(|axis| filters(size[axis], pitch[axis], settings.block_size));
        gather.push([x_down, y_down]);
        scatter.push([x_up, y_up]);
    }
    let means = plan.separable(source, gather);
    plan.separable(means, scatter)
}

/// From samples that lie `pitch` pixels apart to the means of their blocks, and back.
fn filters(length: u32, pitch: u32, block_size: u32) -> [Filter; 2] {
    let samples: Vec<u32> = (0..length).collect();
    let blocks = samples.chunk_by(|a, b| a * pitch / block_size == b * pitch / block_size);
    let (mut means, mut copies) = (Vec::new(), Vec::new());
    for (index, block) in (0..).zip(blocks) {
        let (first, count) = (block[0] as i32, block.len());
        means.push(Window::normalised(first, iter::repeat_n(1.0, count)));
        copies.extend(iter::repeat_n(Window::normalised(index, [1.0]), count));
    }
    [means, copies].map(|windows| Filter::Resample(windows.into()))
}
