//! An open device.

use super::Error;
use super::driver::{self, Exporter, Importer, OpenedDevice, Uuids};
use super::error_tracker::ErrorTracker;
use super::queue::Queue;
use super::shaders::{Group, Pipelines};

pub const TIMESTAMP_FEATURES: wgpu::Features = wgpu::Features::TIMESTAMP_QUERY
    .union(wgpu::Features::TIMESTAMP_QUERY_INSIDE_ENCODERS)
    .union(wgpu::Features::TIMESTAMP_QUERY_INSIDE_PASSES);

pub struct Gpu {
    pub(super) pipelines: Pipelines,
    pub(super) queue: Queue,
    pub(super) errors: ErrorTracker,
    pub(super) device: wgpu::Device,
    pub(super) importer: Option<Importer>,
    pub(super) exporter: Option<Exporter>,
    pub(super) info: wgpu::AdapterInfo,
}

impl Gpu {
    pub(super) fn open(adapter: &wgpu::Adapter) -> Result<Self, Error> {
        let info = adapter.get_info();
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("rustpostfx"),
            required_features: wgpu::Features::IMMEDIATES | adapter.features() & TIMESTAMP_FEATURES,
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let OpenedDevice {
            device,
            queue,
            importer,
            exporter,
            copy_queues,
        } = driver::open_device(adapter, &descriptor).map_err(|cause| Error::Open {
            adapter: info.name.clone(),
            cause: cause.to_string(),
        })?;

        let errors = ErrorTracker::new(&device);
        Ok(Self {
            pipelines: errors.scope(|| Pipelines::new(&device))?,
            queue: Queue::new(device.clone(), queue, copy_queues, errors.clone()),
            errors,
            device,
            importer,
            exporter,
            info,
        })
    }

    pub fn name(&self) -> &str {
        &self.info.name
    }

    /// `None` if the device exports no memory.
    pub fn uuids(&self) -> Option<Uuids> {
        self.exporter.as_ref().map(Exporter::uuids)
    }

    /// Intel's driver can lose the device when it imports read-only pages.
    pub fn can_import_read_only(&self) -> bool {
        const INTEL: u32 = 0x8086;
        self.info.vendor != INTEL
    }

    /// Binds `resources` to consecutive bindings of one group.
    pub(super) fn bind<'a>(
        &self,
        group: Group,
        resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
    ) -> wgpu::BindGroup {
        let entries: Vec<_> = (0..)
            .zip(resources)
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some(&format!("{group:?}")),
            layout: self.pipelines.layout(group),
            entries: &entries,
        })
    }

    pub(super) fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }
}

#[cfg(test)]
impl Gpu {
    pub fn counters(&self) -> wgpu::HalCounters {
        self.device.get_internal_counters().hal
    }

    pub fn destroy(&self) {
        self.device.destroy();
    }
}
