//! Parameters for `frame.wgsl`, and the dispatches that read and write a frame.

use bytemuck::{Pod, Zeroable};

use super::{Dispatch, LANES, Shader, cover, four};
use crate::frame::{ALPHA, Layout, PerAxis, Picture, Sample, Size};
use crate::plan::{FAINTEST_ALPHA, Plan};

/// `WORKGROUP` in `write.wgsl`.
const SPAN_TEXELS: u32 = 128;

/// `FILLER` in `write.wgsl`.
const FILLER: u32 = 4;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Component {
    channel: u32,
    offset: u32,
    step: u32,
    plane: u32,
    size: Size,
    subsampling: PerAxis<u32>,
    footprint: PerAxis<u32>,
    black: f32,
    padding: u32,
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
    weighted: u32,
    first_row: u32,
    row_step: u32,
    masked: u32,
    faintest_alpha: f32,
}

pub fn read(plan: &Plan, picture: Picture, weighted: bool) -> Dispatch {
    let layout = plan.layout();
    let mut sizes = layout.component_sizes(picture);
    if plan.needs_only_luma() {
        sizes.truncate(1);
    }
    let params = describe(layout, layout.format.sample, picture, weighted);
    Dispatch {
        shader: Shader::Read,
        params: bytemuck::bytes_of(&params).to_vec(),
        workgroups: cover(&sizes, 1),
    }
}

pub fn write(layout: &Layout, picture: Picture, weighted: bool, masked: bool) -> Dispatch {
    let params = Format {
        masked: masked.into(),
        ..describe(layout, layout.format.sample, picture, weighted)
    };
    // The first plane is never subsampled, so it has the most spans and rows.
    let first = params.planes[0];
    let spans = first.row_bytes.div_ceil(first.span_bytes);
    Dispatch {
        shader: Shader::Write,
        params: bytemuck::bytes_of(&params).to_vec(),
        workgroups: [spans, first.rows, layout.planes.len() as u32],
    }
}

pub fn describe(layout: &Layout, sample: Sample, picture: Picture, weighted: bool) -> Format {
    let (format, components) = (layout.format, components(layout, picture));
    let before = |plane| components.partition_point(|c| (c.plane as usize) < plane) as u32;
    let planes = (0..layout.planes.len()).map(|plane| {
        let finest_step = format.components_in(plane).map(|c| c.step).min();
        Plane {
            span_bytes: SPAN_TEXELS * LANES * finest_step.unwrap_or(1),
            row_bytes: layout.row_bytes(plane),
            rows: picture.share_of(layout.allocated_rows(plane)),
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
        weighted: weighted.into(),
        first_row: picture.first_row,
        row_step: picture.row_step,
        masked: 0,
        faintest_alpha: FAINTEST_ALPHA * sample.max_code() as f32,
    }
}

/// Plane by plane, with alpha first and the x of RGBx last.
fn components(layout: &Layout, picture: Picture) -> Vec<Component> {
    let black = layout.black();
    let sized = (layout.format.components.iter()).zip(layout.component_sizes(picture));
    let mut components: Vec<_> = (sized.enumerate())
        .map(|(channel, (component, size))| Component {
            channel: channel as u32,
            offset: component.offset,
            step: component.step,
            plane: component.plane as u32,
            size,
            subsampling: component.subsampling,
            footprint: layout.footprint(channel),
            black: black.get(channel).copied().unwrap_or_default(),
            padding: 0,
        })
        .collect();
    components.sort_by_key(|c| (c.plane, c.channel != ALPHA as u32));
    let filler = layout.format.unused_byte().map(|offset| Component {
        channel: FILLER,
        offset,
        ..components[0]
    });
    components.extend(filler);
    components
}
