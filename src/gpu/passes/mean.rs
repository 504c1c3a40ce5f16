//! The mean over a window: a filter while it is narrow, and then `running_mean.wgsl`.

use bytemuck::{Pod, Zeroable};

use super::{Dispatch, LANES, Shader, filter, four};
use crate::frame::{PerAxis, Size};
use crate::plan::{Filter, Window};

/// Up to this width, adding up the whole window is faster than keeping a running sum.
const MAX_DIRECT_WIDTH: f64 = 25.0;

/// `COLUMNS` in the shader.
const WORKGROUP_COLUMNS: u32 = 4;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Channel {
    size: Size,
    whole_radius: u32,
    fraction: f32,
}

pub fn both_axes(sizes: &[Size], widths: &[PerAxis<f64>]) -> [Dispatch; 2] {
    if (widths.as_flattened().iter()).all(|&width| width <= MAX_DIRECT_WIDTH) {
        let filters: Vec<_> = widths.iter().map(|widths| widths.map(direct)).collect();
        return filter::both_axes(sizes, &filters);
    }
    [1, 0].map(|along| {
        let channels = four(sizes.iter().zip(widths).map(|(size, width)| {
            let radius = (width[along] - 1.0) / 2.0;
            Channel {
                size: [size[1 - along], size[along]],
                whole_radius: radius as u32,
                fraction: radius.fract() as f32,
            }
        }));
        let widest = channels.iter().map(|c| c.size[0]).max().unwrap_or(0);
        let columns = widest.div_ceil(LANES * WORKGROUP_COLUMNS);
        Dispatch::new(
            Shader::RunningMean,
            &channels,
            [columns, 1, sizes.len() as u32],
        )
    })
}

fn direct(width: f64) -> Filter {
    let radius = (width - 1.0) / 2.0;
    let whole_radius = radius.ceil() as i32;
    let covered = |offset: i32| (radius + 1.0 - f64::from(offset.abs())).min(1.0);
    Filter::Convolve(Window::normalised(
        -whole_radius,
        (-whole_radius..=whole_radius).map(covered),
    ))
}
