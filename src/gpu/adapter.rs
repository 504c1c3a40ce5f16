//! Finds the machine's adapters, and chooses among them.

use wgpu::{Adapter, Backend, DeviceType};

use super::Error;

pub fn new_instance() -> wgpu::Instance {
    wgpu::Instance::new(wgpu::InstanceDescriptor {
        flags: wgpu::InstanceFlags::empty().with_env(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    })
}

fn all(instance: &wgpu::Instance) -> Vec<Adapter> {
    pollster::block_on(instance.enumerate_adapters(wgpu::Backends::PRIMARY))
}

pub struct AdapterDescription {
    pub name: String,
    pub kind: &'static str,
    pub api: Backend,
}

pub fn describe_adapters() -> Vec<AdapterDescription> {
    let describe = |adapter: &Adapter| {
        let info = adapter.get_info();
        let kind = match info.device_type {
            DeviceType::DiscreteGpu => "discrete GPU",
            DeviceType::IntegratedGpu => "integrated GPU",
            DeviceType::VirtualGpu | DeviceType::Other => "GPU",
            DeviceType::Cpu => "software",
        };
        AdapterDescription {
            name: info.name,
            kind,
            api: info.backend,
        }
    };
    all(&new_instance()).iter().map(describe).collect()
}

/// The best adapter that has `wanted` in its name, in any letter case.
pub fn choose(instance: &wgpu::Instance, wanted: &str) -> Result<Adapter, Error> {
    let mut adapters = all(instance);
    if adapters.is_empty() {
        return Err(Error::NoDriver);
    }
    adapters.sort_by_key(|adapter| {
        let info = adapter.get_info();
        rank(info.device_type, info.backend)
    });
    let names: Vec<String> = adapters.iter().map(|a| a.get_info().name).collect();
    let part = wanted.trim().to_lowercase();
    match names.iter().position(|n| n.to_lowercase().contains(&part)) {
        Some(index) => Ok(adapters.swap_remove(index)),
        None => Err(Error::NoSuchAdapter {
            wanted: wanted.to_owned(),
            found: names,
        }),
    }
}

/// True of an adapter that is emulated in software, and of Broadcom's, which is a Raspberry Pi's.
pub fn is_slower_than_cpu(adapter: &Adapter) -> bool {
    const BROADCOM: u32 = 0x14e4;
    let info = adapter.get_info();
    info.device_type == DeviceType::Cpu || info.vendor == BROADCOM
}

/// Lower is better. Vulkan wins a tie because only it can import frames.
fn rank(device_type: DeviceType, backend: Backend) -> impl Ord {
    let speed = match device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu => 2,
        DeviceType::Other => 3,
        DeviceType::Cpu => 4,
    };
    (speed, backend != Backend::Vulkan)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hardware_comes_before_software_and_vulkan_breaks_ties() {
        let best_first = [
            rank(DeviceType::DiscreteGpu, Backend::Vulkan),
            rank(DeviceType::DiscreteGpu, Backend::Dx12),
            rank(DeviceType::IntegratedGpu, Backend::Vulkan),
            rank(DeviceType::Other, Backend::Dx12),
            rank(DeviceType::Cpu, Backend::Vulkan),
        ];
        assert!(best_first.is_sorted_by(|a, b| a < b));
    }
}
