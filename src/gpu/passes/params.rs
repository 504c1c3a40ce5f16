//! The parameters of one dispatch. `params.wgsl` describes each field.

use bytemuck::{Pod, Zeroable};
use frame::{self, ALPHA, Field, Layout, PerAxis, Sample, Size};

use crate::gpu::shaders::{Shader, Variant};
use crate::plan::MIN_ALPHA;

const MAX_ENTRIES: usize = 256;

/// The size of `Params` in the shaders.
pub const PARAMS_BYTES: usize = size_of::<Params>() + MAX_ENTRIES * size_of::<Entry>();

pub type Entry = [u32; 4];

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Component {
    plane: u32,
    offset: u32,
    pub step: u32,
    last_input_row: u32,
    size: Size,
    pub subsampling: PerAxis<u32>,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Filter {
    pub kind: u32,
    pub step: i32,
    pub origin: i32,
    pub denominator: i32,
    pub radius: f32,
    pub exponent: f32,
    pub weights: u32,
    pub blocks: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Channel {
    pub filters: PerAxis<Filter>,
    pub size: Size,
    pub source_size: Size,
    pub taps: [u32; 2],
    pub operations: [u32; 2],
    pub tile_width: u32,
    pub tile_span: f32,
    pub halo: u32,
    pub action: u32,
    black: f32,
    pub factor: f32,
    pub centre: PerAxis<f32>,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Plane {
    channels: [u32; 4],
    pub count: u32,
    row_bytes: u32,
    rows: u32,
    pub segments: u32,
}

impl Plane {
    pub fn channels(self) -> impl Iterator<Item = usize> + Clone {
        (self.channels.into_iter().take(self.count as usize)).map(|index| index as usize)
    }

    pub fn first_channel(self) -> usize {
        self.channels[0] as usize
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Params {
    pub components: [Component; 4],
    pub channels: [Channel; 4],
    pub planes: [Plane; 4],
    frame_size: Size,
    pub footprint: PerAxis<u32>,
    first_row: u32,
    row_step: u32,
    shift: u32,
    max_code: u32,
    min_alpha: f32,
    pub gain_or_level: f32,
    pub response: u32,
    pub is_mean: u32,
    pub least_weight: f32,
    pub first_weight_layer: u32,
    /// The entries start at a multiple of 16 bytes.
    padding: [u32; 2],
}

pub struct Dispatch {
    pub variant: Variant,
    pub params: Params,
    entries: Vec<Entry>,
    pub workgroups: [u32; 3],
}

impl Dispatch {
    /// With the description of the frame, and no work yet.
    pub fn new(shader: Shader, layout: &Layout, sample: Sample, field: Field) -> Self {
        let mut params = Params {
            frame_size: layout.size,
            footprint: layout.stream_chroma,
            first_row: field.first_row,
            row_step: field.row_step,
            shift: sample.shift,
            max_code: sample.max_code(),
            min_alpha: MIN_ALPHA * sample.max_code() as f32,
            ..Params::zeroed()
        };
        let sizes = layout.component_sizes(field);
        for (index, component) in components(layout).enumerate() {
            params.components[index] = Component {
                plane: component.plane as u32,
                offset: component.offset / sample.bytes(),
                step: component.step / sample.bytes(),
                last_input_row: layout.rows(component.plane) - 1,
                size: *sizes.get(index).unwrap_or(&sizes[0]),
                subsampling: component.subsampling,
            };
        }
        for (channel, black) in params.channels.iter_mut().zip(layout.black()) {
            channel.black = black;
        }
        let variant = Variant {
            shader,
            sample_bytes: sample.bytes(),
            ..Variant::default()
        };
        Self {
            variant,
            params,
            entries: Vec::new(),
            workgroups: [0; 3],
        }
    }

    /// Gives a layer of workgroups to each plane of the frame. Only one that writes it has the x of RGBx.
    pub fn group_by_plane(&mut self, layout: &Layout, field: Field) {
        let count = if self.variant.writes_frame {
            4
        } else {
            layout.format.components.len()
        };
        let mut components = Vec::from_iter(components(layout).take(count).enumerate());
        components.sort_by_key(|&(index, _)| !(index == ALPHA && layout.format.has_alpha()));
        for (index, component) in components {
            let plane = &mut self.params.planes[component.plane];
            plane.channels[plane.count as usize] = index as u32;
            plane.count += 1;
            plane.row_bytes = layout.row_bytes(component.plane);
            plane.rows = field.height(layout.allocated_rows(component.plane));
            self.params.channels[index].size = self.params.components[index].size;
        }
        self.workgroups[2] = layout.planes.len() as u32;
    }

    /// Gives a layer of workgroups to each of `count` channels.
    pub fn group_by_channel(&mut self, count: usize) {
        for (index, plane) in (0..count as u32).zip(&mut self.params.planes) {
            (plane.channels[0], plane.count) = (index, 1);
        }
        self.workgroups[2] = count as u32;
    }

    /// The samples of the source from one of a channel's to the next, as the filters load them.
    pub fn interleaving(&self, channel: usize) -> u32 {
        if self.variant.is_interleaved() {
            self.params.components[channel].step
        } else {
            1
        }
    }

    /// Makes room for this many workgroups across and down.
    pub fn cover(&mut self, counts: PerAxis<u32>) {
        for (all, count) in self.workgroups.iter_mut().zip(counts) {
            *all = count.max(*all);
        }
    }

    /// Returns the range that they take. Channels with the same entries share them.
    pub fn append(&mut self, entries: impl IntoIterator<Item = Entry>) -> [u32; 2] {
        let (entries, end) = (Vec::from_iter(entries), self.entries.len());
        let found = (0..end).find(|&start| self.entries[start..].starts_with(&entries));
        let start = found.unwrap_or(end);
        if found.is_none() {
            self.entries.extend(&entries);
        }
        assert!(
            self.entries.len() <= MAX_ENTRIES,
            "wide filters are resamplings, which take no entries"
        );
        [start, start + entries.len()].map(|index| index as u32)
    }

    pub fn write_params(&self, bytes: &mut Vec<u8>) {
        bytes.extend_from_slice(bytemuck::bytes_of(&self.params));
        bytes.extend_from_slice(bytemuck::cast_slice(&self.entries));
    }
}

/// With the x of RGBx in the place of alpha.
fn components(layout: &Layout) -> impl Iterator<Item = frame::Component> {
    let own = layout.format.components;
    let padding =
        (layout.format.padding_byte()).map(|offset| frame::Component { offset, ..own[0] });
    own.iter().copied().chain(padding)
}
