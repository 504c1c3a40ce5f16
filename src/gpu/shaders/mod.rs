//! The compute shaders and their pipelines.

mod layout;
#[cfg(test)]
mod tests;
mod variant;

use std::collections::HashMap;

pub use layout::{Group, IMAGE_FORMAT, READ_IMAGES};
use parking_lot::Mutex;
pub use variant::{Neighbourhood, Shader, Variant};

use super::Error;
use super::error_tracker::ErrorTracker;

/// Each is compiled when it is first needed, and kept until the device closes.
pub struct Pipelines {
    compiled: Mutex<HashMap<Variant, wgpu::ComputePipeline>>,
    groups: [wgpu::BindGroupLayout; 4],
    layout: wgpu::PipelineLayout,
    device: wgpu::Device,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device) -> Self {
        let (groups, layout) = layout::layouts(device);
        Self {
            compiled: Mutex::default(),
            groups,
            layout,
            device: device.clone(),
        }
    }

    pub fn layout(&self, group: Group) -> &wgpu::BindGroupLayout {
        &self.groups[group as usize]
    }

    /// Whether it is there for some alignment of the input.
    pub fn has(&self, variant: Variant) -> bool {
        let compiled = self.compiled.lock();
        ([true, false].iter())
            .any(|&is_aligned| compiled.contains_key(&variant.with_alignment(is_aligned)))
    }

    pub fn get(
        &self,
        errors: &ErrorTracker,
        variant: Variant,
    ) -> Result<wgpu::ComputePipeline, Error> {
        if let Some(pipeline) = self.compiled.lock().get(&variant) {
            return Ok(pipeline.clone());
        }
        // Without the lock, so that other streams go on meanwhile.
        let pipeline = errors.scope(|| self.compile(variant))?;
        Ok(self
            .compiled
            .lock()
            .entry(variant)
            .or_insert(pipeline)
            .clone())
    }

    fn compile(&self, variant: Variant) -> wgpu::ComputePipeline {
        let label = variant.name();
        let descriptor = wgpu::ShaderModuleDescriptor {
            label: Some(&label),
            source: wgpu::ShaderSource::Wgsl(variant.source().into()),
        };
        let checks = wgpu::ShaderRuntimeChecks {
            // It would add a 64-bit counter to every inner loop.
            force_loop_bounding: false,
            ..wgpu::ShaderRuntimeChecks::checked()
        };
        // SAFETY: every loop in the shaders counts towards a fixed end, with two exceptions. The one
        // in `mirror` ends after one iteration, and those in `hysteresis.wgsl` move to ever smaller labels.
        let module = unsafe { self.device.create_shader_module_trusted(descriptor, checks) };
        self.device
            .create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(&label),
                layout: Some(&self.layout),
                module: &module,
                entry_point: None,
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: &variant.constants(),
                    // The shaders write workgroup memory before they read it.
                    zero_initialize_workgroup_memory: false,
                },
                cache: None,
            })
    }
}
