//! Parameters for `read.wgsl` and `write.wgsl`.

use bytemuck::{Pod, Zeroable};

use super::{Dispatch, LANES, Shader, cover, four};
use crate::frame::{ALPHA, Layout, Picture, Size};

/// `WORKGROUP` in `write.wgsl`.
const SPAN_TEXELS: u32 = 128;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Component {
    channel: u32,
    offset: u32,
    step: u32,
    plane: u32,
    size: Size,
    padding: [u32; 2],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Plane {
    span_bytes: u32,
    row_bytes: u32,
    rows: u32,
    filler: u32,
    components: [u32; 2],
    last_frame_row: u32,
    padding: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Format {
    components: [Component; 4],
    planes: [Plane; 4],
    sample_bytes: u32,
    shift: u32,
    max_code: u32,
    weighted: u32,
    first_row: u32,
    row_step: u32,
    padding: [u32; 2],
}

pub fn dispatch(shader: Shader, layout: &Layout, picture: Picture, weighted: bool) -> Dispatch {
    let (format, sizes) = (layout.format, layout.component_sizes(picture));
    let mut channels: Vec<_> = format.components.iter().enumerate().collect();
    channels.sort_by_key(|&(channel, component)| (component.plane, channel != ALPHA));
    let before = |plane| channels.partition_point(|(_, c)| c.plane < plane) as u32;

    let planes = four((0..layout.planes.len()).map(|plane| {
        let finest_step = format.components_in(plane).map(|c| c.step).min();
        let frame_rows = match shader {
            Shader::Write => layout.allocated_rows(plane),
            _ => layout.rows(plane),
        };
        Plane {
            span_bytes: SPAN_TEXELS * LANES * finest_step.unwrap_or(1),
            row_bytes: layout.row_bytes(plane),
            rows: picture.share_of(frame_rows),
            filler: filler(layout, plane),
            components: [before(plane), before(plane + 1)],
            last_frame_row: frame_rows - 1,
            padding: 0,
        }
    }));
    let components = channels.iter().map(|&(channel, component)| Component {
        channel: channel as u32,
        offset: component.offset,
        step: component.step,
        plane: component.plane as u32,
        size: sizes[channel],
        padding: [0; 2],
    });
    let params = Format {
        components: four(components),
        planes,
        sample_bytes: format.sample.bytes(),
        shift: format.sample.shift,
        max_code: format.sample.max_code(),
        weighted: weighted.into(),
        first_row: picture.first_row,
        row_step: picture.row_step,
        padding: [0; 2],
    };
    // The first plane is never subsampled, so it has the most spans and rows.
    let spans = planes[0].row_bytes.div_ceil(planes[0].span_bytes);
    Dispatch {
        shader,
        params: bytemuck::bytes_of(&params).to_vec(),
        workgroups: match shader {
            Shader::Write => [spans, planes[0].rows, layout.planes.len() as u32],
            _ => cover(&sizes, 1),
        },
    }
}

/// Sets the x of RGBx, so that it is opaque to anyone who takes it for alpha.
fn filler(layout: &Layout, plane: usize) -> u32 {
    let sample_bytes = layout.format.sample.bytes();
    let in_use = |byte: u32| {
        (layout.format.components_in(plane))
            .any(|c| (byte + c.step - c.offset) % c.step < sample_bytes)
    };
    u32::from_le_bytes([0, 1, 2, 3].map(|byte| if in_use(byte) { 0 } else { 0xff }))
}
