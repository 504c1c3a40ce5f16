//! The mean over a window: a filter while it is narrow, and then `running_mean.wgsl`. The mean over
//! any other shape is `shape_mean.wgsl`.

use frame::{PerAxis, Size};

use super::LANES;
use super::params::Dispatch;
use crate::plan::ImageType;

/// Up to this width, adding up the whole window is faster than keeping a running sum.
pub const MAX_DIRECT_WIDTH: f64 = 65.0;

/// `COLUMNS` and `SEGMENTS` in both shaders.
const WORKGROUP_COLUMNS: u32 = 4;
const WORKGROUP_SEGMENTS: u32 = 64;

/// Sets up a running mean along `axis`, which the dispatch finds down its source's columns.
pub fn set_running(dispatch: &mut Dispatch, sizes: &[Size], widths: &[PerAxis<f64>], axis: usize) {
    dispatch.group_by_channel(sizes.len());
    for (index, (size, widths)) in sizes.iter().zip(widths).enumerate() {
        let channel = &mut dispatch.params.channels[index];
        channel.size = [size[1 - axis], size[axis]];
        channel.filters[1].radius = ((widths[axis] - 1.0) / 2.0) as f32;
        dispatch.cover([size[1 - axis].div_ceil(LANES * WORKGROUP_COLUMNS), 1]);
    }
}

/// Sets up either phase of the mean over a shape.
pub fn set_shape(dispatch: &mut Dispatch, source: &ImageType, shapes: &[Vec<u16>]) {
    dispatch.group_by_channel(shapes.len());
    let limit = (source.range.max as u32).next_power_of_two();
    for (index, (&size, heights)) in source.sizes.iter().zip(shapes).enumerate() {
        let entry = |heights: &[u16]| {
            let height = |index| heights.get(index).map_or(0, |&height| u32::from(height));
            [0, 2, 4, 6].map(|index| height(index) | height(index + 1) << 16)
        };
        let entries = dispatch.append(heights.chunks(8).map(entry));
        let channel = &mut dispatch.params.channels[index];
        (channel.size, channel.taps) = (size, entries);
        // A sample gets as many bits as let the sum of the highest column fit an `i32`.
        let bits = 30 - (2 * heights[0] + 1).ilog2();
        channel.factor = ((1 << bits) / limit) as f32;
        channel.filters[0].radius = (heights.len() - 1) as f32;
        let down = match dispatch.variant.phase {
            0 => 1,
            _ => size[1].div_ceil(LANES * WORKGROUP_SEGMENTS),
        };
        dispatch.cover([size[0].div_ceil(LANES * WORKGROUP_COLUMNS), down]);
    }
}
