//! Parameters for `frame.wgsl`, and the dispatches that read and write a frame.

use bytemuck::{Pod, Zeroable};

use super::{Dispatch, LANES, Shader, four, workgroups};
use crate::frame::{ALPHA, Field, Layout, PerAxis, Sample, Size};
use crate::plan::{MIN_ALPHA, Plan};

/// `WORKGROUP` in `write.wgsl`.
const SPAN_TEXELS: u32 = 128;

/// `PADDING` in `write.wgsl`.
const PADDING: u32 = 4;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Component {
    channel: u32,
    offset: u32,
    step: u32,
    plane: u32,
    size: Size,
    subsampling: PerAxis<u32>,
    black: f32,
    padding: [u32; 3],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Plane {
    span_bytes: u32,
    row_bytes: u32,
    rows: u32,
    last_input_row: u32,
    components: [u32; 2],
    padding: [u32; 2],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Format {
    components: [Component; 4],
    planes: [Plane; 4],
    sample_bytes: u32,
    shift: u32,
    max_code: u32,
    premultiplied: u32,
    first_row: u32,
    row_step: u32,
    masked: u32,
    min_alpha: f32,
    pixels: Size,
    chroma_footprint: PerAxis<u32>,
}

pub fn read(plan: &Plan, field: Field, premultiplied: bool) -> Dispatch {
    let layout = &plan.layout;
    let mut sizes = layout.component_sizes(field);
    if plan.needs_only_luma() {
        sizes.truncate(1);
    }
    let params = describe(layout, layout.format.sample, field, premultiplied);
    Dispatch::new(Shader::Read, &params, workgroups(&sizes, 1))
}

pub fn write(layout: &Layout, field: Field, premultiplied: bool, masked: bool) -> Dispatch {
    let params = Format {
        masked: masked.into(),
        ..describe(layout, layout.format.sample, field, premultiplied)
    };
    // The first plane is never subsampled, so it has the most spans and rows.
    let first = params.planes[0];
    let spans = first.row_bytes.div_ceil(first.span_bytes);
    Dispatch::new(
        Shader::Write,
        &params,
        [spans, first.rows, layout.planes.len() as u32],
    )
}

pub fn describe(layout: &Layout, sample: Sample, field: Field, premultiplied: bool) -> Format {
    let (format, components) = (layout.format, components(layout, field));
    let before = |plane| components.partition_point(|c| (c.plane as usize) < plane) as u32;
    let planes = (0..layout.planes.len()).map(|plane| {
        let finest_step = format.components_in(plane).map(|c| c.step).min();
        Plane {
            span_bytes: SPAN_TEXELS * LANES * finest_step.unwrap_or(1),
            row_bytes: layout.row_bytes(plane),
            rows: field.height(layout.allocated_rows(plane)),
            last_input_row: layout.rows(plane) - 1,
            components: [before(plane), before(plane + 1)],
            padding: [0; 2],
        }
    });
    Format {
        planes: four(planes),
        components: four(components),
        sample_bytes: sample.bytes(),
        shift: sample.shift,
        max_code: sample.max_code(),
        premultiplied: premultiplied.into(),
        first_row: field.first_row,
        row_step: field.row_step,
        masked: 0,
        pixels: layout.component_sizes(field)[0],
        chroma_footprint: layout.stream_chroma,
        min_alpha: MIN_ALPHA * sample.max_code() as f32,
    }
}

/// The components plane by plane, with alpha first and the x of RGBx last.
fn components(layout: &Layout, field: Field) -> Vec<Component> {
    let black = layout.black();
    let sized = (layout.format.components.iter()).zip(layout.component_sizes(field));
    let mut components: Vec<_> = (sized.enumerate())
        .map(|(channel, (component, size))| Component {
            channel: channel as u32,
            offset: component.offset,
            step: component.step,
            plane: component.plane as u32,
            size,
            subsampling: component.subsampling,
            black: black.get(channel).copied().unwrap_or_default(),
            padding: [0; 3],
        })
        .collect();
    components.sort_by_key(|c| (c.plane, c.channel != ALPHA as u32));
    let padding = layout.format.padding_byte().map(|offset| Component {
        channel: PADDING,
        offset,
        ..components[0]
    });
    components.extend(padding);
    components
}
