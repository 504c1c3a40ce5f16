//! Parameters for `mask.wgsl`.

use bytemuck::{Pod, Zeroable};

use super::{Dispatch, Shader, workgroups};
use crate::frame::{Field, Layout, Size};
use crate::plan::Mask;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Params {
    size: Size,
    first_row: u32,
    row_step: u32,
    frame_size: Size,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Header {
    count: u32,
    elliptical: u32,
    feather: f32,
    inverted: u32,
    /// Zero without an image.
    image_size: Size,
}

pub fn dispatch(layout: &Layout, field: Field, size: Size) -> Dispatch {
    let params = Params {
        size,
        first_row: field.first_row,
        row_step: field.row_step,
        frame_size: layout.size,
    };
    Dispatch::new(Shader::Mask, &params, workgroups(&[size], 1))
}

pub fn mask_byte_count(mask: &Mask) -> usize {
    let codes = mask.image.as_ref().map_or(0, |image| image.codes.len());
    size_of::<Header>()
        + mask.shapes.len() * size_of::<[f32; 4]>()
        + codes.next_multiple_of(size_of::<u32>())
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
        image_size: mask.image.as_ref().map_or([0; 2], |image| image.size),
    };
    let mut bytes = Vec::with_capacity(mask_byte_count(mask));
    bytes.extend(bytemuck::bytes_of(&header));
    for bounds in &mask.shapes {
        let edges = [bounds.start, bounds.end].map(|corner| corner.map(|edge| edge as f32));
        bytes.extend(bytemuck::bytes_of(&edges));
    }
    if let Some(image) = &mask.image {
        bytes.extend_from_slice(&image.codes);
    }
    bytes.resize(mask_byte_count(mask), 0);
    bytes
}
