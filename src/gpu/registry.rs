//! The open devices, each shared by all who use its adapter.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::{Error, Gpu, adapter};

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

impl Gpu {
    /// The device of the best adapter that has `name` in its name.
    pub fn shared(name: &str) -> Result<Arc<Self>, Error> {
        let mut registry = REGISTRY.lock();
        let adapter = registry.choose(name)?;
        registry.find_or_open(&adapter)
    }

    /// The device of the best adapter, unless there is none or the CPU is known to be faster.
    pub fn shared_if_fast() -> Result<Option<Arc<Self>>, Error> {
        let mut registry = REGISTRY.lock();
        let adapter =
            (registry.choose("").ok()).filter(|adapter| !adapter::is_slower_than_cpu(adapter));
        adapter.map(|a| registry.find_or_open(&a)).transpose()
    }

    /// A device that no other test uses.
    #[cfg(test)]
    pub fn unshared(name: &str) -> Arc<Self> {
        let instance = adapter::new_instance();
        let adapter = adapter::choose(&instance, name).unwrap();
        Arc::new(Self::open(&adapter).unwrap())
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
