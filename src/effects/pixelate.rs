//! A mosaic: one sample for each block, spread back over that block.

use std::iter;

use super::{Canvas, Settings};
use crate::plan::{Filter, Image, Step, Window};

pub fn pixelate(canvas: &mut Canvas, source: Image, settings: &Settings) -> Image {
    if settings.block_size == 1 {
        return source;
    }
    let (mut gather, mut scatter) = (Vec::new(), Vec::new());
    for (size, pitch) in canvas.plan.sizes(source).iter().zip(canvas.pitches()) {
        let [x, y] = [0, 1].map(|axis| filters(size[axis], pitch[axis], settings.block_size));
        gather.push([x.0, y.0]);
        scatter.push([x.1, y.1]);
    }
    [gather, scatter]
        .into_iter()
        .fold(source, |source, filters| {
            canvas.plan.push(Step::Separable { source, filters })
        })
}

/// From samples that lie `pitch` pixels apart to the means of their blocks, and back.
fn filters(length: u32, pitch: u32, block_size: u32) -> (Filter, Filter) {
    let samples: Vec<u32> = (0..length).collect();
    let blocks = samples.chunk_by(|a, b| a * pitch / block_size == b * pitch / block_size);
    let (mut means, mut copies) = (Vec::new(), Vec::new());
    for (index, block) in (0..).zip(blocks) {
        means.push(Window::normalised(
            block[0] as i32,
            iter::repeat_n(1.0, block.len()),
        ));
        copies.extend(iter::repeat_n(
            Window::normalised(index, [1.0]),
            block.len(),
        ));
    }
    (
        Filter::Resample(means.into()),
        Filter::Resample(copies.into()),
    )
}
