//! Parameters for `running_mean.wgsl`.

use bytemuck::{Pod, Zeroable};

use super::{Dispatch, LANES, Shader, four};
use crate::frame::{PerAxis, Size};

/// `COLUMNS` in the shader.
const WORKGROUP_COLUMNS: u32 = 4;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Channel {
    size: Size,
    reach: u32,
    fraction: f32,
}

pub fn both_axes(sizes: &[Size], widths: &[PerAxis<f64>]) -> [Dispatch; 2] {
    [1, 0].map(|along| {
        let channels = four(sizes.iter().zip(widths).map(|(size, width)| {
            let radius = (width[along] - 1.0) / 2.0;
            Channel {
                size: [size[1 - along], size[along]],
                reach: radius as u32,
                fraction: radius.fract() as f32,
            }
        }));
        let widest = channels.iter().map(|c| c.size[0]).max().unwrap_or(0);
        let columns = widest.div_ceil(LANES * WORKGROUP_COLUMNS);
        Dispatch {
            shader: Shader::RunningMean,
            params: bytemuck::bytes_of(&channels).to_vec(),
            workgroups: [columns, 1, sizes.len() as u32],
        }
    })
}
