//! A mosaic: one sample for each block, spread back over that block.

use super::Settings;
use crate::plan::{Filter, Image, Kernel, Plan, Resampling};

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
    // A block that holds no sample's first pixel is left out.
    let block_size = block_size.max(pitch);
    let blocks = (length - 1) * pitch / block_size + 1;
    // A block's samples start at the first whose pixel lies within it, so that position is rounded up.
    [
        (blocks, block_size, pitch - 1, pitch),
        (length, pitch, 0, block_size),
    ]
    .map(|(length, step, origin, denominator)| {
        let [step, origin, denominator] = [step, origin, denominator].map(u32::cast_signed);
        Filter::Resample(Resampling {
            length,
            step,
            origin,
            denominator,
            kernel: Kernel::Blocks,
        })
    })
}
