//! Opens a Vulkan device with the extensions and the queues that wgpu does not ask for.

mod buffers;
mod copy_commands;
mod copy_queues;
mod export;
mod import;
mod timelines;

use std::ffi::CStr;

use ash::ext::external_memory_host;
use ash::vk;
use buffers::Buffers;
pub use buffers::SharedBuffer;
pub use copy_commands::CopyCommands;
pub use copy_queues::CopyQueues;
pub use export::{ExportedBuffer, Exporter};
pub use import::Importer;
use wgpu::hal::api::Vulkan;
use wgpu::hal::vulkan as hal;

use super::OpenedDevice;
use crate::gpu::Error;

pub fn open_device(
    adapter: &wgpu::Adapter,
    descriptor: &wgpu::DeviceDescriptor,
) -> Result<OpenedDevice, Box<dyn std::error::Error>> {
    // SAFETY: the adapter is only queried and opened, never destroyed.
    let vulkan = unsafe { adapter.as_hal::<Vulkan>() };
    let has_features = adapter.features().contains(descriptor.required_features);
    let Some(vulkan) =
        vulkan.filter(|vulkan| has_features && api_version(vulkan) >= vk::API_VERSION_1_1)
    else {
        return OpenedDevice::without_extensions(adapter, descriptor);
    };
    let is_supported = |name: &&CStr| {
        vulkan
            .physical_device_capabilities()
            .supports_extension(name)
    };
    let extensions = [external_memory_host::NAME, Exporter::EXTENSION];
    let can_import = is_supported(&external_memory_host::NAME);
    let copy_family = copy_queues::Family::find(&vulkan).filter(|_| can_import);
    // SAFETY: the adapter has the features, the extensions and the queues, and nothing is taken away.
    let open = unsafe {
        vulkan.open_with_callback(
            descriptor.required_features,
            &descriptor.required_limits,
            &descriptor.memory_hints,
            Some(Box::new(|args| {
                args.extensions
                    .extend(extensions.into_iter().filter(is_supported));
                (args.queue_create_infos)
                    .extend(copy_family.and_then(copy_queues::Family::request));
            })),
        )
    }?;
    // SAFETY: the device was just opened from this adapter, with the descriptor's features.
    let (device, queue) = unsafe { adapter.create_device_from_hal(open, descriptor) }?;
    // SAFETY: the device is only queried, never destroyed.
    let raw = unsafe { device.as_hal::<Vulkan>() }.ok_or("it is not a Vulkan device")?;
    let buffers = Buffers::new(
        &device,
        &raw,
        copy_family.and_then(copy_queues::Family::dedicated_index),
    );
    Ok(OpenedDevice {
        importer: can_import.then(|| Importer::new(&raw, buffers.clone())),
        exporter: Exporter::new(&raw, buffers.clone()),
        copy_queues: (copy_family.map(|family| CopyQueues::new(&raw, family, buffers)))
            .transpose()?,
        device,
        queue,
    })
}

fn api_version(adapter: &hal::Adapter) -> u32 {
    let own = adapter
        .physical_device_capabilities()
        .properties()
        .api_version;
    own.min(adapter.shared_instance().instance_api_version())
}

impl From<vk::Result> for Error {
    fn from(error: vk::Result) -> Self {
        match error {
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_OUT_OF_HOST_MEMORY => {
                Self::OutOfMemory
            }
            other => Self::Lost(format!("the driver reports {other:?}")),
        }
    }
}
