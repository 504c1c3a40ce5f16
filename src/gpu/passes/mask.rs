//! The dispatch of `mask.wgsl`, and the mask as the shaders read it.

use bytemuck::{Pod, Zeroable};
use frame::Size;

use super::LANES;
use crate::plan::Mask;

/// `TILE` in `mask.wgsl`.
const TILE: Size = [8, 16];

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Header {
    extent: [[f32; 2]; 2],
    count: u32,
    elliptical: u32,
    feather: f32,
    inverted: u32,
    /// Zero without an image.
    image_size: Size,
}

pub fn workgroups([width, height]: Size) -> [u32; 3] {
    [width.div_ceil(LANES * TILE[0]), height.div_ceil(TILE[1]), 1]
}

pub fn mask_byte_count(mask: &Mask) -> usize {
    let codes = mask.image.as_ref().map_or(0, |image| image.codes.len());
    size_of::<Header>()
        + mask.shapes.len() * size_of::<[f32; 4]>()
        + codes.next_multiple_of(size_of::<u32>())
}

/// `Mask` in `mask.wgsl`, which may change with every frame.
pub fn mask_bytes(mask: &Mask) -> Vec<u8> {
    let extent = mask.extent();
    let header = Header {
        extent: [extent.start, extent.end].map(|corner| corner.map(|edge| edge as f32)),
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
