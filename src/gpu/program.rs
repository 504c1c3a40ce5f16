//! A plan made ready to run: its textures, parameters and bind groups.

use std::collections::HashMap;
use std::{iter, mem};

use super::pass_timer::PassTimer;
use super::passes::{self, LANES, Slot};
use super::prerecorded::Prerecorded;
use super::shaders::{MASK_GROUP, Shader};
use super::transfer::{self, FrameBinding, Frames, ParamBuffer};
use super::{Error, Gpu};
use crate::frame::{Conversion, Size};
use crate::plan::{Mask, Plan};

struct BoundPass {
    shader: Shader,
    bind_group: wgpu::BindGroup,
    workgroups: [u32; 3],
}

/// Textures and buffers outlast a plan, so that the next one can use them.
#[derive(Default)]
pub struct Program {
    passes: Vec<BoundPass>,
    textures: HashMap<Slot, wgpu::TextureView>,
    params: Option<ParamBuffer>,
    /// Parameters that go to the GPU with the next frame.
    pending_params: Vec<u8>,
    mask_buffer: Option<ParamBuffer>,
    mask_group: Option<wgpu::BindGroup>,
    /// The mask that was last written to `mask_buffer`.
    mask: Option<Mask>,
    /// Takes the result, if it has yet to be converted to another format.
    unconverted: Option<FrameBinding>,
    /// Must be cleared when `passes` or `mask_group` change.
    pub prerecorded: Prerecorded,
}

impl Program {
    pub fn load(&mut self, gpu: &Gpu, plan: &Plan, conversion: Option<&Conversion>) {
        self.prerecorded = Prerecorded::default();
        let passes = passes::lower(plan, conversion);
        if conversion.is_some() && self.unconverted.is_none() {
            self.unconverted = Some(transfer::unconverted(gpu, &plan.layout));
        }

        let limits = gpu.device.limits();
        let alignment = (limits.min_storage_buffer_offset_alignment)
            .max(limits.min_uniform_buffer_offset_alignment) as usize;
        let (mut bytes, mut offsets) = (Vec::new(), Vec::new());
        for pass in &passes {
            bytes.resize(bytes.len().next_multiple_of(alignment), 0);
            offsets.push(bytes.len() as u64);
            bytes.extend_from_slice(&pass.dispatch.params);
        }
        let params = &ParamBuffer::with_room(gpu, &mut self.params, bytes.len()).buffer;
        self.pending_params = bytes;

        for &slot in passes.iter().flat_map(|pass| &pass.images) {
            (self.textures.entry(slot)).or_insert_with(|| texture(gpu, plan.layout.size, slot));
        }

        let bind = |(pass, offset): (&passes::Pass, u64)| {
            let dispatch = &pass.dispatch;
            let params = wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer: params,
                offset,
                size: wgpu::BufferSize::new(dispatch.params.len() as u64),
            });
            let images = (pass.images.iter())
                .map(|slot| wgpu::BindingResource::TextureView(&self.textures[slot]));
            let resources = iter::once(params).chain(images);
            BoundPass {
                shader: dispatch.shader,
                bind_group: gpu.bind(dispatch.shader, 0, resources),
                workgroups: dispatch.workgroups,
            }
        };
        self.passes = passes.iter().zip(offsets).map(bind).collect();
    }

    pub fn reads_mask(&self) -> bool {
        self.passes.iter().any(|pass| pass.shader == Shader::Mask)
    }

    /// Records the writes that must come before a frame's passes. `mask` is `None` if the frame
    /// has a mask buffer of its own.
    pub fn update(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        mask: Option<&Mask>,
    ) -> Result<(), Error> {
        if self.passes.is_empty() {
            // Otherwise the output would go downstream with whatever it held before.
            return Err(Error::Refused("no shader passes are loaded".into()));
        }
        if let Some(params) = &mut self.params {
            params.write(encoder, &mem::take(&mut self.pending_params))?;
        }
        if let Some(mask) = mask
            && self.reads_mask()
            && self.mask.as_ref() != Some(mask)
        {
            self.write_mask(gpu, encoder, mask)?;
        }
        Ok(())
    }

    pub fn encode(
        &self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        [input, output]: [FrameBinding; 2],
        own_mask: Option<&wgpu::BindGroup>,
        timer: &mut PassTimer,
    ) {
        let frames = Frames {
            input,
            unconverted: self.unconverted.as_ref(),
            output,
        };
        timer.mark(encoder, None);
        let mut compute = encoder.begin_compute_pass(&Default::default());
        for pass in &self.passes {
            compute.set_pipeline(gpu.pipelines.get(pass.shader));
            compute.set_bind_group(0, &pass.bind_group, &[]);
            match pass.shader {
                Shader::Mask => {
                    compute.set_bind_group(MASK_GROUP, own_mask.or(self.mask_group.as_ref()), &[])
                }
                shader => frames.set(&mut compute, shader),
            }
            let [x, y, z] = pass.workgroups;
            compute.dispatch_workgroups(x, y, z);
            timer.mark_in_pass(&mut compute, pass.shader);
        }
    }

    fn write_mask(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        mask: &Mask,
    ) -> Result<(), Error> {
        let bytes = passes::mask_bytes(mask);
        let before = self.mask_buffer.as_ref().map(|old| old.buffer.clone());
        let mask_buffer = ParamBuffer::with_room(gpu, &mut self.mask_buffer, bytes.len());
        if before.as_ref() != Some(&mask_buffer.buffer) {
            let resources = [mask_buffer.buffer.as_entire_binding()];
            self.mask_group = Some(gpu.bind(Shader::Mask, MASK_GROUP, resources));
            self.prerecorded = Prerecorded::default();
        }
        mask_buffer.write(encoder, &bytes)?;
        self.mask = Some(mask.clone());
        Ok(())
    }
}

fn texture(gpu: &Gpu, mut size: Size, slot: Slot) -> wgpu::TextureView {
    if slot.layers == 0 {
        size = [1, 1];
    } else if slot.transposed {
        size.reverse();
    }
    let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: Some(&format!("{slot:?}")),
        size: wgpu::Extent3d {
            width: size[0].div_ceil(LANES),
            height: size[1].next_multiple_of(LANES),
            depth_or_array_layers: slot.layers.max(1),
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
