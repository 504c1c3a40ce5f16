//! The mean over a window: a filter while it is narrow, and then `running_mean.wgsl`.

use super::LANES;
use super::params::Dispatch;
use crate::frame::{PerAxis, Size};
use crate::plan::{Filter, Window};

/// Up to this width, adding up the whole window is faster than keeping a running sum.
const MAX_DIRECT_WIDTH: f64 = 65.0;

/// `COLUMNS` in the shader.
const WORKGROUP_COLUMNS: u32 = 4;

/// `None` if a window is too wide for that.
pub fn as_filters(widths: &[PerAxis<f64>]) -> Option<Vec<PerAxis<Filter>>> {
    let direct =
        |widths: &PerAxis<f64>| widths.map(|width| Filter::Convolve(Window::mean(0.0, width)));
    let is_narrow = (widths.as_flattened().iter()).all(|&width| width <= MAX_DIRECT_WIDTH);
    is_narrow.then(|| widths.iter().map(direct).collect())
}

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
