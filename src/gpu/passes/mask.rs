//! Parameters for `mask.wgsl`.

use bytemuck::{Pod, Zeroable};

use super::{Dispatch, Shader, workgroups};
use crate::frame::{Field, Layout, Size};
use crate::plan::Mask;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Rows {
    size: Size,
    first_row: u32,
    row_step: u32,
    last_frame_row: u32,
    padding: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Header {
    count: u32,
    elliptical: u32,
    feather: f32,
    inverted: u32,
}

pub fn dispatch(layout: &Layout, field: Field, size: Size) -> Dispatch {
    let params = Rows {
        size,
        first_row: field.first_row,
        row_step: field.row_step,
        last_frame_row: layout.size[1] - 1,
        padding: 0,
    };
    Dispatch::new(Shader::Mask, &params, workgroups(&[size], 1))
}

/// `Mask` in `mask.wgsl`, which may change with every frame.
pub fn mask_bytes(mask: &Mask) -> Vec<u8> {
    let header = Header {
        count: mask.shapes.len() as u32,
        elliptical: mask.elliptical.into(),
        // A GPU may or may not take a subnormal number for zero.
        feather: Some(mask.feather as f32)
            .filter(|feather| feather.is_normal())
            .unwrap_or(0.0),
        inverted: mask.inverted.into(),
    };
    let mut bytes = bytemuck::bytes_of(&header).to_vec();
    for bounds in &mask.shapes {
        let edges = [bounds.start, bounds.end].map(|corner| corner.map(|edge| edge as f32));
        bytes.extend(bytemuck::bytes_of(&edges));
    }
    bytes
}
