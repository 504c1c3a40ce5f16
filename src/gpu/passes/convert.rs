//! Parameters for `convert.wgsl`.

use bytemuck::{Pod, Zeroable};

use super::frame::{self, Format};
use super::{Dispatch, Shader};
use crate::frame::{Conversion, Field, Layout, PerAxis};

/// `WORKGROUP` in `convert.wgsl`.
const WORKGROUP: u32 = 128;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Params {
    format: Format,
    columns: [[f32; 4]; 4],
    offset: [f32; 4],
    site: PerAxis<f32>,
    components: u32,
    padding: u32,
}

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
    let params = Params {
        format: frame::describe(source, source.stream_sample, Field::PROGRESSIVE, false),
        columns,
        offset,
        site: (source.is_cosited).map(|is_cosited| if is_cosited { 0.0 } else { 0.5 }),
        components: source.format.components.len() as u32,
        padding: 0,
    };
    let workgroups = [source.size[0].div_ceil(WORKGROUP), source.size[1], 1];
    Dispatch::new(Shader::Convert, &params, workgroups)
}
