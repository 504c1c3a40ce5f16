//! The mean over a window: a filter while it is narrow, and then `running_mean.wgsl`.

use super::LANES;
use super::params::Dispatch;
use crate::frame::{PerAxis, Size};

/// Up to this width, adding up the whole window is faster than keeping a running sum.
pub const MAX_DIRECT_WIDTH: f64 = 65.0;

/// `COLUMNS` in the shader.
const WORKGROUP_COLUMNS: u32 = 4;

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
