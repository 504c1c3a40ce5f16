//! A plan made ready to run: its textures, parameters and bind groups.

use std::collections::HashMap;
use std::{iter, mem};

use frame::{Conversion, Size, TooLarge, check_limit};

use super::pass_timer::PassTimer;
use super::passes::{self, Images, LANES, PARAMS_BYTES, Pass, Slot};
use super::prerecorded::Prerecorded;
use super::shaders::{Group, IMAGE_FORMAT, Shader, Variant};
use super::transfer::{self, FrameBinding, ParamBuffer};
use super::{Error, Gpu};
use crate::plan::{Mask, Plan};

struct BoundPass {
    variant: Variant,
    bind_group: wgpu::BindGroup,
    params_offset: u32,
    workgroups: [u32; 3],
}

/// Textures, buffers and bind groups outlast a plan, so that the next one can use them.
#[derive(Default)]
pub struct Program {
    passes: Vec<BoundPass>,
    textures: HashMap<Slot, wgpu::TextureView>,
    bind_groups: HashMap<Images, wgpu::BindGroup>,
    params: Option<ParamBuffer>,
    /// Parameters that go to the GPU with the next frame.
    pending_params: Vec<u8>,
    mask_buffer: Option<ParamBuffer>,
    mask_group: Option<wgpu::BindGroup>,
    /// The mask that was last written to `mask_buffer`.
    mask: Option<Mask>,
    /// Takes the result, if it has yet to be converted to another format.
    unconverted: Option<FrameBinding>,
    /// `parents` in `hysteresis.wgsl`.
    labels: Option<FrameBinding>,
    /// Must be cleared when `passes` or `mask_group` change.
    pub prerecorded: Prerecorded,
}

impl Program {
    pub fn load(
        &mut self,
        gpu: &Gpu,
        plan: &Plan,
        conversion: Option<&Conversion>,
    ) -> Result<(), Error> {
        self.prerecorded = Prerecorded::default();
        let passes = passes::lower(plan, conversion);
        let layout = &plan.layout;
        if conversion.is_some() && self.unconverted.is_none() {
            self.unconverted = Some(transfer::intermediate(
                gpu,
                "unconverted",
                layout.bytes,
                &layout.planes,
            ));
        }
        let has_labels = |pass: &Pass| pass.dispatch.variant.shader == Shader::Hysteresis;
        if passes.iter().any(has_labels) && self.labels.is_none() {
            let bytes = (layout.size[0] * layout.size[1] + 1) as usize * size_of::<u32>();
            check_buffer(&gpu.device.limits(), layout.size, bytes)?;
            self.labels = Some(transfer::intermediate(gpu, "labels", bytes, &[]));
        }

        let alignment = gpu.device.limits().min_uniform_buffer_offset_alignment as usize;
        let (mut bytes, mut offsets) = (Vec::new(), Vec::new());
        for pass in &passes {
            bytes.resize(bytes.len().next_multiple_of(alignment), 0);
            offsets.push(bytes.len() as u32);
            pass.dispatch.write_params(&mut bytes);
        }
        // Each pass's binding has room for all entries, and so may reach past the last that is used.
        let (params, is_new) =
            ParamBuffer::with_room(gpu, &mut self.params, bytes.len() + PARAMS_BYTES);
        if is_new {
            self.bind_groups.clear();
        }
        self.pending_params = bytes;

        let mut bind = |images: Images| {
            let params = wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer: &params.buffer,
                offset: 0,
                size: wgpu::BufferSize::new(PARAMS_BYTES as u64),
            });
            let view = |slot| {
                (self.textures.entry(slot))
                    .or_insert_with(|| texture(gpu, plan.layout.size, slot))
                    .clone()
            };
            let views = Vec::from_iter(images.read.into_iter().chain([images.result]).map(view));
            gpu.bind(
                Group::Pass,
                iter::once(params).chain(views.iter().map(wgpu::BindingResource::TextureView)),
            )
        };
        let bound = passes
            .iter()
            .zip(offsets)
            .map(|(pass, params_offset)| BoundPass {
                variant: pass.dispatch.variant,
                bind_group: (self.bind_groups.entry(pass.images))
                    .or_insert_with(|| bind(pass.images))
                    .clone(),
                params_offset,
                workgroups: pass.dispatch.workgroups,
            });
        self.passes = bound.collect();
        Ok(())
    }

    pub fn is_compiled(&self, gpu: &Gpu) -> bool {
        self.passes
            .iter()
            .all(|pass| gpu.pipelines.has(pass.variant))
    }

    pub fn reads_mask(&self) -> bool {
        self.passes
            .iter()
            .any(|pass| pass.variant.shader == Shader::Mask)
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
            // Every pass has the binding, whether or not it reads it.
            && (self.reads_mask() || self.mask.is_none())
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
    ) -> Result<(), Error> {
        let written = self.unconverted.as_ref().unwrap_or(&output);
        timer.mark(encoder, None);
        let mut compute = encoder.begin_compute_pass(&Default::default());
        compute.set_bind_group(
            Group::Mask as u32,
            own_mask.or(self.mask_group.as_ref()),
            &[],
        );
        for pass in &self.passes {
            let frames = match pass.variant.shader {
                Shader::Convert => [written, &output],
                Shader::Hysteresis => [&input, self.labels.as_ref().expect("`load` made them")],
                _ => [&input, written],
            };
            let variant = pass.variant.with_alignment(frames[0].is_aligned());
            compute.set_pipeline(&gpu.pipelines.get(&gpu.errors, variant)?);
            compute.set_bind_group(Group::Pass as u32, &pass.bind_group, &[pass.params_offset]);
            FrameBinding::set(&mut compute, frames);
            let [x, y, z] = pass.workgroups;
            compute.dispatch_workgroups(x, y, z);
            timer.mark_in_pass(&mut compute, &variant);
        }
        Ok(())
    }

    fn write_mask(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        mask: &Mask,
    ) -> Result<(), Error> {
        let bytes = passes::mask_bytes(mask);
        let (mask_buffer, is_new) = ParamBuffer::with_room(gpu, &mut self.mask_buffer, bytes.len());
        if is_new {
            self.mask_group = Some(gpu.bind(Group::Mask, [mask_buffer.buffer.as_entire_binding()]));
            self.prerecorded = Prerecorded::default();
        }
        mask_buffer.write(encoder, &bytes)?;
        self.mask = Some(mask.clone());
        Ok(())
    }
}

/// Refuses a frame of this `size` if it needs a buffer that is too large.
pub fn check_buffer(device: &wgpu::Limits, size: Size, bytes: usize) -> Result<(), TooLarge> {
    let max_bytes = (device.max_storage_buffer_binding_size).min(device.max_buffer_size);
    check_limit(size, bytes as u64, max_bytes, "bytes on this adapter")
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
            width: size[0].div_ceil(LANES) * if slot.is_narrow { 1 } else { 2 },
            height: size[1].next_multiple_of(LANES),
            depth_or_array_layers: slot.layers.max(1),
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: IMAGE_FORMAT,
        usage: wgpu::TextureUsages::STORAGE_BINDING | wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(wgpu::TextureViewDimension::D2Array),
        ..Default::default()
    })
}
