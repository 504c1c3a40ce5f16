//! Opens a Vulkan device with the extension and the queues that wgpu does not ask for.

mod buffers;
mod copy_commands;
mod copy_queues;
mod import;
mod timelines;

use ash::ext::external_memory_host;
use ash::vk;
use wgpu::hal::{api::Vulkan, vulkan as hal};

pub use buffers::SharedBuffer;
pub use copy_commands::CopyCommands;
pub use copy_queues::CopyQueues;
pub use import::Importer;

use super::OpenedDevice;
use crate::gpu::Error;
use buffers::Buffers;

pub fn open_device(
    adapter: &wgpu::Adapter,
    descriptor: &wgpu::DeviceDescriptor,
) -> Result<OpenedDevice, Box<dyn std::error::Error>> {
    // SAFETY: the adapter is only queried and opened, never destroyed.
    let vulkan = unsafe { adapter.as_hal::<Vulkan>() };
    let has_features = adapter.features().contains(descriptor.required_features);
    let Some(vulkan) = vulkan.filter(|vulkan| has_features && can_import(vulkan)) else {
        return OpenedDevice::without_extensions(adapter, descriptor);
    };
    let copy_family = copy_queues::Family::find(&vulkan);
    // SAFETY: the adapter has the features, the extension and the queues, and nothing is taken away.
    let open = unsafe {
        vulkan.open_with_callback(
            descriptor.required_features,
            &descriptor.required_limits,
            &descriptor.memory_hints,
            Some(Box::new(|args| {
                args.extensions.push(external_memory_host::NAME);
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
        importer: Some(Importer::new(&raw, buffers.clone())),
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

fn can_import(adapter: &hal::Adapter) -> bool {
    let capabilities = adapter.physical_device_capabilities();
    api_version(adapter) >= vk::API_VERSION_1_1
        && capabilities.supports_extension(external_memory_host::NAME)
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
