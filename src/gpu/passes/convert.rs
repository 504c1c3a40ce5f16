//! Parameters for `convert.wgsl`.

use std::array;

use bytemuck::{Pod, Zeroable};

use super::frame::{self, Format};
use super::{Dispatch, Shader};
use crate::frame::{Conversion, Layout, PerAxis, Picture};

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
    let offset = conversion.pixel(source, [0.0; 4]);
    let column = |channel: usize| {
        let unit = conversion.pixel(source, array::from_fn(|c| f64::from(c == channel)));
        array::from_fn(|byte| (unit[byte] - offset[byte]) as f32)
    };
    let params = Params {
        format: frame::describe(source, Picture::WHOLE, false),
        columns: array::from_fn(column),
        offset: offset.map(|byte| byte as f32),
        site: (conversion.is_cosited).map(|is_cosited| if is_cosited { 0.0 } else { 0.5 }),
        components: source.format.components.len() as u32,
        padding: 0,
    };
    Dispatch {
        shader: Shader::Convert,
        params: bytemuck::bytes_of(&params).to_vec(),
        workgroups: [source.size[0].div_ceil(WORKGROUP), source.size[1], 1],
    }
}
