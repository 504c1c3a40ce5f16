//! The compute shaders and their pipelines.
//!
//! In bind group 0 each shader takes its parameters, its sources and its result, in that order.
//! What comes with each frame follows: the input or the mask in group 1, the output in group 2.

pub const MASK_GROUP: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shader {
    Read,
    Write,
    Convert,
    Filter,
    RunningMean,
    Taps,
    Gradient,
    Pointwise,
    Subsample,
    Mask,
}

macro_rules! wgsl {
    ($($file:literal),+) => {
        concat!($(include_str!(concat!("../../../shaders/", $file, ".wgsl"))),+)
    };
}

const SOURCES: &[(Shader, &str)] = &[
    (Shader::Read, wgsl!("image", "frame", "read")),
    (Shader::Write, wgsl!("image", "frame", "write")),
    (Shader::Convert, wgsl!("frame", "convert")),
    (Shader::Filter, wgsl!("image", "transpose", "filter")),
    (
        Shader::RunningMean,
        wgsl!("image", "transpose", "running_mean"),
    ),
    (Shader::Taps, wgsl!("image", "taps")),
    (Shader::Gradient, wgsl!("image", "gradient")),
    (Shader::Pointwise, wgsl!("image", "pointwise")),
    (Shader::Subsample, wgsl!("image", "subsample")),
    (Shader::Mask, wgsl!("image", "mask")),
];

/// All are compiled when the device opens, so that no change of setting waits for one.
pub struct Pipelines(Vec<(Shader, wgpu::ComputePipeline)>);

impl Pipelines {
    pub fn new(device: &wgpu::Device) -> Self {
        let compile = |&(shader, source): &(Shader, &str)| {
            let label = format!("{shader:?}");
            let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
                label: Some(&label),
                source: wgpu::ShaderSource::Wgsl(source.into()),
            });
            let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(&label),
                layout: None,
                module: &module,
                entry_point: None,
                compilation_options: wgpu::PipelineCompilationOptions {
                    // The shaders write workgroup memory before they read it.
                    zero_initialize_workgroup_memory: false,
                    ..Default::default()
                },
                cache: None,
            });
            (shader, pipeline)
        };
        Self(SOURCES.iter().map(compile).collect())
    }

    pub fn get(&self, shader: Shader) -> &wgpu::ComputePipeline {
        let found = self.0.iter().find(|(name, _)| *name == shader);
        &found.expect("every shader has a source").1
    }
}

#[cfg(test)]
mod tests;
