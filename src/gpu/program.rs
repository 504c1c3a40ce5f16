//! A plan made ready to run: its textures, parameters and bind groups.

use std::collections::HashMap;
use std::iter;

use super::Gpu;
use super::passes::{self, LANES, Slot};
use super::shaders::Shader;
use super::transfer::FrameBinding;
use crate::frame::Size;
use crate::plan::Plan;

struct BoundPass {
    shader: Shader,
    bind_group: wgpu::BindGroup,
    workgroups: [u32; 3],
}

/// Textures and the parameter buffer outlast a plan, so that the next one can use them.
#[derive(Default)]
pub struct Program {
    passes: Vec<BoundPass>,
    textures: HashMap<Slot, wgpu::TextureView>,
    params: Option<wgpu::Buffer>,
}

impl Program {
    pub fn load(&mut self, gpu: &Gpu, plan: &Plan) {
        let passes = passes::lower(plan);

        let limits = gpu.device.limits();
        let alignment = (limits.min_storage_buffer_offset_alignment)
            .max(limits.min_uniform_buffer_offset_alignment) as usize;
        let (mut bytes, mut offsets) = (Vec::new(), Vec::new());
        for pass in &passes {
            bytes.resize(bytes.len().next_multiple_of(alignment), 0);
            offsets.push(bytes.len() as u64);
            bytes.extend_from_slice(&pass.dispatch.params);
        }
        let params = self.write_params(gpu, &bytes);

        for &slot in passes.iter().flat_map(|pass| &pass.images) {
            (self.textures.entry(slot)).or_insert_with(|| texture(gpu, plan.layout().size, slot));
        }

        let bind = |(pass, offset): (&passes::Pass, u64)| {
            let dispatch = &pass.dispatch;
            let params = wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer: &params,
                offset,
                size: wgpu::BufferSize::new(dispatch.params.len() as u64),
            });
            let images = (pass.images.iter())
                .map(|slot| wgpu::BindingResource::TextureView(&self.textures[slot]));
            let resources = iter::once(params).chain(images);
            BoundPass {
                shader: dispatch.shader,
                bind_group: (gpu.pipelines).bind(&gpu.device, dispatch.shader, 0, resources),
                workgroups: dispatch.workgroups,
            }
        };
        self.passes = passes.iter().zip(offsets).map(bind).collect();
    }

    /// The queue orders the write after the frames already submitted, so they keep their values.
    fn write_params(&mut self, gpu: &Gpu, bytes: &[u8]) -> wgpu::Buffer {
        let size = bytes.len() as u64;
        self.params.take_if(|buffer| buffer.size() < size);
        let buffer = self.params.get_or_insert_with(|| {
            gpu.device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("parameters"),
                size: size.next_power_of_two(),
                usage: wgpu::BufferUsages::UNIFORM
                    | wgpu::BufferUsages::STORAGE
                    | wgpu::BufferUsages::COPY_DST,
                mapped_at_creation: false,
            })
        });
        gpu.queue.write_buffer(buffer, 0, bytes);
        buffer.clone()
    }

    pub fn encode(
        &self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        input: &FrameBinding,
        output: &FrameBinding,
    ) {
        let mut compute = encoder.begin_compute_pass(&Default::default());
        for pass in &self.passes {
            compute.set_pipeline(gpu.pipelines.get(pass.shader));
            compute.set_bind_group(0, &pass.bind_group, &[]);
            match pass.shader {
                Shader::Read => input.set(&mut compute),
                Shader::Write => output.set(&mut compute),
                _ => {}
            }
            let [x, y, z] = pass.workgroups;
            compute.dispatch_workgroups(x, y, z);
        }
    }
}

fn texture(gpu: &Gpu, mut size: Size, slot: Slot) -> wgpu::TextureView {
    if slot.transposed {
        size.reverse();
    }
    let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: Some(&format!("{slot:?}")),
        size: wgpu::Extent3d {
            width: size[0].div_ceil(LANES),
            height: size[1].next_multiple_of(LANES),
            depth_or_array_layers: slot.layers,
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        // Half floats are too coarse for 10-bit samples, and for colour under a faint alpha.
        format: wgpu::TextureFormat::Rgba32Float,
        usage: wgpu::TextureUsages::STORAGE_BINDING | wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(wgpu::TextureViewDimension::D2Array),
        ..Default::default()
    })
}
