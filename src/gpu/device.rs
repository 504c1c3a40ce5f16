//! An open device, shared by all who use its adapter.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::driver::{self, Importer, OpenedDevice};
use super::error_tracker::ErrorTracker;
use super::queue::Queue;
use super::shaders::{Pipelines, Shader};
use super::{Error, adapter};

pub const TIMESTAMP_FEATURES: wgpu::Features = wgpu::Features::TIMESTAMP_QUERY
    .union(wgpu::Features::TIMESTAMP_QUERY_INSIDE_ENCODERS)
    .union(wgpu::Features::TIMESTAMP_QUERY_INSIDE_PASSES);

struct Registry {
    /// Kept until the process exits: NVIDIA's driver can be loaded only a few dozen times.
    instance: Option<wgpu::Instance>,
    /// Weak, so that a device closes with its last user: some drivers crash when one closes at exit.
    devices: Vec<Weak<Gpu>>,
}

static REGISTRY: Mutex<Registry> = Mutex::new(Registry {
    instance: None,
    devices: Vec::new(),
});

impl Registry {
    fn choose(&mut self, name: &str) -> Result<wgpu::Adapter, Error> {
        let instance = self.instance.get_or_insert_with(adapter::new_instance);
        adapter::choose(instance, name).inspect_err(|error| self.forget_drivers_after(error))
    }

    fn find_or_open(&mut self, adapter: &wgpu::Adapter) -> Result<Arc<Gpu>, Error> {
        self.devices.retain(|gpu| gpu.strong_count() > 0);
        let suits = |gpu: &Arc<Gpu>| gpu.info == adapter.get_info() && gpu.errors.check().is_ok();
        if let Some(gpu) = self.devices.iter().filter_map(Weak::upgrade).find(suits) {
            return Ok(gpu);
        }
        let gpu = Arc::new(Gpu::open(adapter).inspect_err(|e| self.forget_drivers_after(e))?);
        self.devices.push(Arc::downgrade(&gpu));
        Ok(gpu)
    }

    /// Drops the instance, because only a new one sees a driver that is installed or reset later.
    fn forget_drivers_after(&mut self, error: &Error) {
        if matches!(error, Error::NoDriver | Error::Open { .. }) {
            self.instance = None;
        }
    }
}

pub struct Gpu {
    pub(super) pipelines: Pipelines,
    pub(super) queue: Queue,
    pub(super) errors: ErrorTracker,
    pub(super) device: wgpu::Device,
    pub(super) importer: Option<Importer>,
    info: wgpu::AdapterInfo,
}

impl Gpu {
    /// The device of the best adapter that has `name` in its name.
    pub fn shared(name: &str) -> Result<Arc<Self>, Error> {
        let mut registry = REGISTRY.lock();
        let adapter = registry.choose(name)?;
        registry.find_or_open(&adapter)
    }

    /// The device of the best adapter, unless there is none or it is emulated in software.
    pub fn shared_hardware() -> Result<Option<Arc<Self>>, Error> {
        let mut registry = REGISTRY.lock();
        let is_hardware = |a: &wgpu::Adapter| a.get_info().device_type != wgpu::DeviceType::Cpu;
        let adapter = registry.choose("").ok().filter(is_hardware);
        adapter.map(|a| registry.find_or_open(&a)).transpose()
    }

    fn open(adapter: &wgpu::Adapter) -> Result<Self, Error> {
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
            info,
        })
    }

    pub fn name(&self) -> &str {
        &self.info.name
    }

    /// Intel's driver can lose the device when it imports read-only pages.
    pub fn can_import_read_only(&self) -> bool {
        const INTEL: u32 = 0x8086;
        self.info.vendor != INTEL
    }

    /// Binds `resources` to consecutive bindings of one group.
    pub(super) fn bind<'a>(
        &self,
        shader: Shader,
        group: u32,
        resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
    ) -> wgpu::BindGroup {
        let entries: Vec<_> = (0..)
            .zip(resources)
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some(&format!("{shader:?}")),
            layout: &self.pipelines.get(shader).get_bind_group_layout(group),
            entries: &entries,
        })
    }

    pub(super) fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }
}

#[cfg(test)]
impl Gpu {
    /// A device that no other test uses.
    pub fn unshared(name: &str) -> Arc<Self> {
        let instance = adapter::new_instance();
        let adapter = adapter::choose(&instance, name).unwrap();
        Arc::new(Self::open(&adapter).unwrap())
    }

    pub fn counters(&self) -> wgpu::HalCounters {
        self.device.get_internal_counters().hal
    }

    pub fn destroy(&self) {
        self.device.destroy();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_of_one_adapter_share_its_device() {
        let first = Gpu::shared("").unwrap();
        let by_name = Gpu::shared(&first.name().to_uppercase()).unwrap();
        assert!(Arc::ptr_eq(&first, &by_name));
    }
}
