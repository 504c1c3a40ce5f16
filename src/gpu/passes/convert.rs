//! The dispatch of `convert.wgsl`.

use frame::{Conversion, Field, Layout};

use super::WORKGROUP;
use super::params::Dispatch;
use crate::gpu::shaders::Shader;

pub fn dispatch(source: &Layout, conversion: &Conversion) -> Dispatch {
    // The x of RGBx is written as opaque, for anyone who takes it for alpha.
    let (mut columns, mut offset) = ([[0.0; 4]; 4], [255.0; 4]);
    for (channel, component) in conversion.target.format.components.iter().enumerate() {
        let byte = component.offset as usize;
        offset[byte] = conversion.offsets[channel] as f32;
        for (column, weight) in columns.iter_mut().zip(conversion.weights[channel]) {
            column[byte] = weight as f32;
        }
    }
    let [x, y] = (source.is_cosited).map(|is_cosited| if is_cosited { 0.0 } else { 0.5 });
    let mut dispatch = Dispatch::new(
        Shader::Convert,
        source,
        source.stream_sample,
        Field::PROGRESSIVE,
    );
    dispatch.append((columns.into_iter().chain([offset, [x, y, 0.0, 0.0]])).map(bytemuck::cast));
    dispatch.params.planes[0].count = source.format.components.len() as u32;
    dispatch.workgroups = [source.size[0].div_ceil(WORKGROUP), source.size[1], 1];
    dispatch
}
