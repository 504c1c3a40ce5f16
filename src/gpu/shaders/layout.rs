//! The bindings that `params.wgsl` declares, which all shaders share.

use wgpu::{BindingType, BufferBindingType, TextureViewDimension};

/// A quad of 16-bit values, or half of one of floats.
pub const IMAGE_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rg32Uint;

/// Three sources and the drawn mask.
pub const READ_IMAGES: usize = 4;

/// The size of `Placements`.
const IMMEDIATE_BYTES: u32 = 64;

/// In the order of their numbers.
#[derive(Clone, Copy, Debug)]
pub enum Group {
    /// The parameters, the images that the pass reads, and the one that it makes.
    Pass,
    Input,
    Output,
    Mask,
}

pub fn layouts(device: &wgpu::Device) -> ([wgpu::BindGroupLayout; 4], wgpu::PipelineLayout) {
    let buffer = |ty| BindingType::Buffer {
        ty,
        has_dynamic_offset: ty == BufferBindingType::Uniform,
        min_binding_size: None,
    };
    let storage = |read_only| vec![buffer(BufferBindingType::Storage { read_only })];
    let view_dimension = TextureViewDimension::D2Array;
    let source = BindingType::Texture {
        sample_type: wgpu::TextureSampleType::Uint,
        view_dimension,
        multisampled: false,
    };
    let result = BindingType::StorageTexture {
        access: wgpu::StorageTextureAccess::WriteOnly,
        format: IMAGE_FORMAT,
        view_dimension,
    };
    let pass = [
        &[buffer(BufferBindingType::Uniform)][..],
        &[source; READ_IMAGES],
        &[result],
    ]
    .concat();
    let groups = [pass, storage(true), storage(false), storage(true)].map(|types| {
        let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty,
            count: None,
        };
        let entries = &Vec::from_iter((0..).zip(types).map(entry));
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries,
        })
    });
    let pipeline = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label: None,
        bind_group_layouts: &groups.each_ref().map(Some),
        immediate_size: IMMEDIATE_BYTES,
    });
    (groups, pipeline)
}
